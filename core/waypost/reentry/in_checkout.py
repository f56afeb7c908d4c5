"""Fits a brief's items to the checkout that a session starts in, which only the hook can see."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from waypost.anchors import first_gone, read_text
from waypost.reentry.compose import Item

_IMPORTABLE = "AGENTS.md"


def in_checkout(items: Sequence[Item], root: str, files: Collection[str]) -> list[Item]:
    """Withhold what names a file that is gone, and what the host reads in `files` by itself."""
    texts = {name: _lines(root, name) for name in files}
    if any(f"@{_IMPORTABLE}" in text or f"@./{_IMPORTABLE}" in text for text in texts.values()):
        texts[_IMPORTABLE] = _lines(root, _IMPORTABLE)

    def reason_to_withhold(item: Item) -> str:
        if gone := first_gone(root, item.anchors):
            return f"challenged: {gone}"
        saying = (name for name, passage in item.said_in if passage in texts.get(name, ""))
        return next((f"{name} says it already" for name in saying), "")

    reasons = ("" if item.withheld else reason_to_withhold(item) for item in items)
    return [
        item._replace(withheld=True, reason=reason) if reason else item
        for item, reason in zip(items, reasons, strict=True)
    ]


def _lines(root: str, name: str) -> str:
    return "\n".join(map(str.strip, read_text(root, name).splitlines()))
