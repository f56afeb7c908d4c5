"""The hook's answer to OpenCode's message transform. While that is off, it loads little."""

from __future__ import annotations

from waypost.settings.read import in_force

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def answer(payload: dict[str, Any], data: str, config: str) -> dict[str, Any]:
    """It always tells the limit, so that the plugin need not ask again while under it."""
    settings, _ = in_force(data, config)
    limit, strategy = settings["context.opencode_limit"], settings["context.strategy"]
    told: dict[str, Any] = {"limit": limit}
    if limit > 0 and payload.get("messages"):
        from waypost.hosts.opencode.live import transformed

        told |= transformed(payload, limit, strategy, data, config)
    return {"hookSpecificOutput": told}
