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
LOOP_LENGTH = 3
"""The same attempt, failing in the same way so many times running, is a loop."""
SERVER_FILE = "server.url"
