"""OpenCode, in both its generations."""

HOST = "opencode"
