"""The hosts. To add one, give it a folder like the others and a line here."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from waypost.brief.in_checkout import BriefReader

HOSTS = {
    "claude-code": "claude_code",
    "codex": "codex",
    "gemini": "gemini",
    "opencode": "opencode",
}
# These have no hooks, no installer and no model to ask: only `transcript.py`.
IMPORTED_HOSTS = {
    "copilot": "copilot",
    "cursor": "cursor",
}
ALL_HOSTS = HOSTS | IMPORTED_HOSTS


def part_of(host: str, module: str, name: str) -> Any:
    """One name from a host's folder, loaded on demand: a hook pays for its own host alone."""
    path = f"waypost.hosts.{ALL_HOSTS[host]}.{module}"
    __import__(path)
    return getattr(sys.modules[path], name)


def why_not_a_host(name: str) -> str:
    """For a name that is not in `HOSTS`."""
    if name.lower() in IMPORTED_HOSTS:
        return (
            f"Waypost only imports the transcripts of {name.lower()}: run `waypost import`. "
            f"Hooks, briefs and `distill` work with {', '.join(HOSTS)}."
        )
    return f"{name} is not a host. The hosts are {', '.join(HOSTS)}."


def reader_of(host: str) -> BriefReader:
    """As a reader of the brief."""
    from waypost.brief.in_checkout import ANY_HOST, BriefReader
    from waypost.errors import InputError

    if not host:
        return ANY_HOST
    if host.lower() not in HOSTS:
        raise InputError(why_not_a_host(host))
    dialect = part_of(host.lower(), "payloads", "DIALECT")
    return BriefReader((dialect.host,), dialect.most_tokens, dialect.most_characters)
