"""A project in one line. `status` loads this without the store, so it needs no library."""

from __future__ import annotations

import os
from datetime import UTC, datetime
from typing import Any, NamedTuple

from waypost.anchors import first_gone
from waypost.checkout import Checkout

LIVE_SECONDS = 300

Figures = dict[str, Any]
"""What the store says of a project, as JSON. It holds in any worktree, and as time passes."""


class Glance(NamedTuple):
    """What fits in a prompt or a status bar."""

    project: str
    branch: str
    candidates: int = 0
    promoted: int = 0
    sessions: int = 0
    events: int = 0
    last_capture: datetime | None = None
    last_host: str = ""
    challenged: int = 0
    paused: bool = False
    """Whether capture is paused for the whole project."""
    live: int = 0
    """Sessions that were heard from in the last five minutes, and have not ended."""


def glance_at(figures: Figures | None, checkout: Checkout, now: datetime) -> Glance:
    """Without `figures`, of a folder that is no project."""
    if figures is None:
        return Glance(os.path.basename(checkout.repository), checkout.branch)
    gone = sum(bool(first_gone(checkout.root, anchors)) for anchors in figures["promoted"])
    last = figures["last_capture"]
    return Glance(
        project=figures["project"],
        branch=checkout.branch,
        candidates=figures["candidates"],
        promoted=len(figures["promoted"]) - gone,
        sessions=figures["sessions"],
        events=figures["events"],
        last_capture=last and datetime.fromisoformat(last).astimezone(UTC),
        last_host=figures["last_host"],
        challenged=figures["challenged"] + gone,
        paused=figures["paused"],
        live=sum(abs(at - now.timestamp()) <= LIVE_SECONDS for at in figures["unended"]),
    )
