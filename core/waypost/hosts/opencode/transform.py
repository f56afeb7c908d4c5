"""The hook's answer to OpenCode's message transform. While that is off, it loads little."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def answer(payload: dict[str, Any], data: str, config: str) -> dict[str, Any]:
    """It always tells the limit, so that the plugin need not ask again while under it."""
    context = _settings(os.path.join(config, "settings.toml"))
    limit, strategy = int(context.get("opencode_limit", 0)), context.get("strategy", "evidence")
    told: dict[str, Any] = {"limit": max(limit, 0)}
    if limit > 0 and payload.get("messages"):
        from waypost.hosts.opencode.live import transformed

        told |= transformed(payload, limit, strategy, data, config)
    return {"hookSpecificOutput": told}


def _settings(path: str) -> dict[str, Any]:
    if not os.path.isfile(path):
        return {}
    import tomllib

    with open(path, encoding="utf-8-sig") as stream:
        sections = {name.lower(): keys for name, keys in tomllib.loads(stream.read()).items()}
    return {key.lower().replace("-", "_"): v for key, v in sections.get("context", {}).items()}
