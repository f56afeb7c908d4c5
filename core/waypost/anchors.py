"""What a belief leans on in the checkout: a file, a script, or a line of the agent's instructions.

The hook checks these as a session starts, so they need the standard library alone.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Sequence

Anchor = Sequence[str]
"""A path from the checkout's root; and a script that this file defines, or else empty."""

_LARGEST_FILE = 500_000


def is_there(root: str, anchor: Anchor) -> bool:
    path, script = anchor
    if not script:
        return os.path.exists(os.path.join(root, path))
    text = read_text(root, path)
    if path.endswith(".json"):
        return script in _json_scripts(text)
    # `lint:` in a Makefile, `lint *args:` in a justfile, `[tasks."lint"]` or `lint =` in TOML
    name = re.escape(script)
    defined = rf"""(?m)^(?:[ \t]*|[\w. -]* |\[[\w.]*\.)["'@]?{name}["']?(?:\]|(?: [^:=\n]*)?[:=])"""
    return bool(re.search(defined, text))


def first_gone(root: str, anchors: Iterable[Anchor]) -> str:
    """In words, the first of them that the checkout no longer has; empty if it has all."""
    for path, script in anchors:
        if not is_there(root, (path, script)):
            return f"the script `{script}` is gone from {path}" if script else f"{path} is gone"
    return ""


def read_text(root: str, path: str) -> str:
    """Empty for what is missing, or is no ordinary file: a pipe would never end."""
    file = os.path.join(root, path)
    if not os.path.isfile(file):
        return ""
    try:
        with open(file, encoding="utf-8-sig", errors="replace") as stream:
            return stream.read(_LARGEST_FILE)
    except OSError:
        return ""


def _json_scripts(text: str) -> Iterable[str]:
    try:
        manifest = json.loads(text)
        return [*manifest.get("scripts", ()), *manifest.get("tasks", ())]
    except (AttributeError, TypeError, ValueError, RecursionError):
        return re.findall(r'"([^"]+)"\s*:', text)  # half edited, or with comments
