"""Fits a brief's items to the checkout that a session starts in, which only the hook can see."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence

from waypost import instructions
from waypost.anchors import first_gone, read_text
from waypost.reentry.compose import Item
from waypost.text import counted
from waypost.work.survival import PARTLY, REVERTED, SUPERSEDED, find, status_of

ANY_OTHER = "any other"
_FATES = {REVERTED: "reverted", SUPERSEDED: "rewritten", PARTLY: "partly rewritten"}


def strand_of(*, branch: str = "", session: str = "") -> str:
    return f"session {session}" if session else f"branch {branch}"


def in_checkout(
    items: Sequence[Item],
    root: str,
    hosts: Collection[str],
    *,
    branch: str,
    session: str,
    is_hooked: bool = True,
) -> list[Item]:
    """Keep one strand of the work, and say what has become of its changes.

    Withhold what names a file that is gone, and what any of `hosts` reads by itself. For an
    agent that `is_hooked`, withhold too what the hook will give at a tool call.
    """
    known = {item.strand for item in items}
    wanted = (strand_of(branch=branch, session=session), strand_of(branch=branch))
    strand = next((each for each in wanted if each in known), ANY_OTHER)
    items = [_as_it_stands(item, root) for item in items if item.strand in ("", strand)]
    texts = instructions.read_by(hosts, root) if any(item.said_in for item in items) else {}

    def reason_to_withhold(item: Item) -> str:
        if gone := first_gone(root, item.anchors):
            return f"challenged: {gone}"
        saying = (
            name for name, passage in item.said_in if instructions.holds(texts, name, passage)
        )
        return next((f"{name} says it already" for name in saying), "")

    reasons = ("" if item.withheld else reason_to_withhold(item) for item in items)
    items = [
        item._replace(withheld=True, reason=reason) if reason else item
        for item, reason in zip(items, reasons, strict=True)
    ]
    return _less_the_scoped(items) if is_hooked else items


def _less_the_scoped(items: Sequence[Item]) -> list[Item]:
    """The brief still tells of them, for a reader that no hook follows."""
    scoped = sum(bool(item.scope) and not item.withheld for item in items)
    notice = (
        f" {counted(scoped, 'belief')} for certain paths: `waypost beliefs list --status promoted`."
    )

    def placed(item: Item) -> Item:
        if item.scope and not item.withheld:
            return item._replace(withheld=True, reason=f"given when an agent touches {item.scope}")
        is_told = scoped and item.layer == "readiness"
        return item._replace(text=item.text + notice) if is_told else item

    return [*map(placed, items)]


def _as_it_stands(item: Item, root: str) -> Item:
    fates, missing = [], []
    for path, added, removed in item.traces:
        if not os.path.isfile(os.path.join(root, path)):
            missing.append(path)
            continue
        status = status_of(added, removed, find(read_text(root, path), added, removed))
        is_unsure = status == REVERTED and not removed
        fates += (
            [f"{path} was {'changed' if is_unsure else _FATES[status]}"] if status in _FATES else []
        )
    if missing and len(missing) == len(item.traces):
        absent = "" if item.vouches else " This checkout does not have those files."
        return item._replace(text=item.text + absent)
    fates += [f"{path} was moved or deleted" for path in missing]
    if item.vouches and fates:
        return item._replace(withheld=True, reason=f"since then, {fates[0]}")
    return item._replace(text=f"{item.text} Since then, {', '.join(fates)}.") if fates else item
