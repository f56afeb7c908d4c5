"""Defaults that the settings model and the hook, which cannot import that model, both need."""

BUDGET = 1500
INJECTION = "on"
GUARD_PHRASES = (
    "re-entry context alone",
    "re-entry context only",
    "only the re-entry context",
    "only from the re-entry context",
)
GUARD_SECONDS = 300
