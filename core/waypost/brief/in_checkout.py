"""Fits a brief's items to the checkout that a session starts in, which only the hook can see."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from waypost.anchors import first_gone, read_text
from waypost.brief.compose import Brief, Item, Tokenizer, compose
from waypost.checkout import Checkout
from waypost.instructions import ANY, holds, read_by
from waypost.text import counted, estimate_tokens
from waypost.work.shipping import (
    ACTIVE,
    PARTLY,
    SHIPPED,
    UNSHIPPED,
    Repository,
    find_lines,
    status_of,
)

ANY_OTHER = "any other"
HANDOFF_LAYERS = ("goal", "decisions", "handoff")
_UNLIMITED = 10**6


class BriefReader(NamedTuple):
    """What sets one host's brief apart."""

    hosts: Sequence[str] = ANY
    most_tokens: int | None = None
    most_characters: int | None = None
    is_hooked: bool = True
    """A hook gives it each scoped belief when it touches the paths, so the brief need not."""


ANY_HOST = BriefReader()


def brief_for(
    reader: BriefReader,
    items: Sequence[Item],
    checkout: Checkout,
    budget: int,
    session: str = "",
    count: Tokenizer = estimate_tokens,
) -> Brief:
    """The hook and every preview end here, so they cannot differ."""
    root, branch, hooked = checkout.root, checkout.branch, reader.is_hooked
    return compose(
        in_checkout(items, root, reader.hosts, branch=branch, session=session, is_hooked=hooked),
        budget=min(budget, reader.most_tokens or budget),
        session=session,
        most_characters=reader.most_characters,
        count=count,
    )


def handoff_in(items: Sequence[Item], checkout: Checkout, session: str = "") -> list[Item]:
    """The brief's part on the work, with no budget."""
    work = [item for item in items if item.layer in HANDOFF_LAYERS]
    own = in_checkout(work, checkout.root, (), branch=checkout.branch, session=session)
    return compose(own, budget=_UNLIMITED).items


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
    own = _by_git([item for item in items if item.strand in ("", strand)], root, branch)
    items = [_as_it_stands(item, root) for item in own]
    texts = read_by(hosts, root) if any(item.said_in for item in items) else {}

    def reason_to_withhold(item: Item) -> str:
        if gone := first_gone(root, item.anchors):
            return f"challenged: {gone}"
        saying = (name for name, passage in item.said_in if holds(texts, name, passage))
        return next((f"{name} says it already" for name in saying), "")

    reasons = ("" if item.withheld else reason_to_withhold(item) for item in items)
    items = [
        item._replace(withheld=True, reason=reason) if reason else item
        for item, reason in zip(items, reasons, strict=True)
    ]
    return _less_the_scoped(items) if is_hooked else [it for it in items if it.layer != "readiness"]


def _less_the_scoped(items: Sequence[Item]) -> list[Item]:
    """The brief still tells of them, for a reader that no hook follows."""
    scoped = sum(bool(item.scope) and not item.withheld for item in items)

    def placed(item: Item) -> Item:
        if item.scope and not item.withheld:
            return item._replace(withheld=True, reason=f"given when an agent touches {item.scope}")
        is_notice = item.layer == "readiness"
        return item._replace(text=f"{counted(scoped, 'belief')} {item.text}") if is_notice else item

    return [placed(item) for item in items if scoped or item.layer != "readiness"]


def _by_git(items: Sequence[Item], root: str, checked_out: str) -> list[Item]:
    """A branch may have been merged or deleted since the items were made."""
    repository = Repository(root, checked_out)
    traces = {item.branch: item.traces for item in items if item.once_shipped}
    branches = {item.branch for item in items}
    fates = {branch: repository.fate(branch, traces.get(branch, ())) for branch in branches}

    def judged(item: Item) -> Item:
        if item.once_shipped:
            return item._replace(text=f"{item.text} to {repository.default}.", traces=())
        if item.withheld or (fate := fates[item.branch]) == UNSHIPPED:
            return item
        return item._replace(withheld=True, reason=f"the branch {item.branch} is {fate}")

    return [judged(it) for it in items if not it.once_shipped or fates[it.branch] == SHIPPED]


def _as_it_stands(item: Item, root: str) -> Item:
    """Why lines are not there is unknown: they may be reverted, rewritten or in another clone."""
    statuses = {
        path: status_of(added, removed, find_lines(read_text(root, path), added, removed))
        for path, added, removed in item.traces
        if added or removed
    }
    changed = [path for path, status in statuses.items() if status != ACTIVE]
    if item.withheld or not changed:
        return item
    if item.vouches:
        return item._replace(withheld=True, reason=f"{changed[0]} has changed since")
    if lost := [path for path in changed if statuses[path] != PARTLY]:
        return item._replace(
            text=f"{item.text} This checkout lacks the changes to {', '.join(lost)}."
        )
    return item
