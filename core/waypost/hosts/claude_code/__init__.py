"""Claude Code."""

HOST = "claude-code"
