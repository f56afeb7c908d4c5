"""The hosts. To add one, give it a folder like the others and a line here."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HOSTS = {
    "claude-code": "claude_code",
    "codex": "codex",
    "gemini": "gemini",
    "opencode": "opencode",
}


def part_of(host: str, module: str, name: str) -> Any:
    """One name from a host's folder, loaded on demand: a hook pays for its own host alone."""
    path = f"waypost.hosts.{HOSTS[host]}.{module}"
    __import__(path)
    return getattr(sys.modules[path], name)
