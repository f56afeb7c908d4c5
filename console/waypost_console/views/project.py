"""The project at a glance: what waits, where the work stands, and how capture is doing.

The console paints a part of it before the store is imported, so nothing here may import that.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from rich.text import Text

from waypost.describe.times import ago
from waypost.text import counted
from waypost_console.views.chart import Chart, Series
from waypost_console.views.display import line, plain
from waypost_console.views.document import GAP, Paragraph, bullet, heading, link, prose, sentence
from waypost_console.views.ink import Ink

if TYPE_CHECKING:
    from waypost import (
        ActiveDay,
        Advisory,
        ConsumerHealth,
        Glance,
        Handoff,
        HostActivity,
        Item,
        Waypost,
    )
    from waypost.hook.fresh_cache import FreshCache

NOTHING_RECORDED = (
    prose("Nothing is recorded for this project yet.", Ink.STRONG),
    GAP,
    prose("Press i to import the sessions that your agents have kept on this machine."),
    prose("To record sessions as they happen, and brief them, run `waypost install`."),
    prose("Any other agent can send its events to `waypost record`."),
    prose("To look around first, quit and run `waypost demo`."),
)


@dataclass(frozen=True)
class Front:
    """The part that the hook's cache has too."""

    status: Glance
    queue: Sequence[tuple[str, str]]
    """The ref and the claim of the best candidates."""
    work: Sequence[Item]
    advisories: Sequence[Advisory] = ()

    @classmethod
    def cached(cls, current: FreshCache | None) -> Self | None:
        if current and (status := current.glance()):
            return cls(status, current.queue(), current.handoff())
        return None


@dataclass(frozen=True)
class OverviewState:
    front: Front
    handoff: Handoff
    consumers: Sequence[ConsumerHealth]
    hosts: Sequence[HostActivity]
    days: Sequence[ActiveDay]
    why_off: str
    hooked: Sequence[str]
    faults: Sequence[str]

    @classmethod
    def read(cls, wp: Waypost) -> Self:
        queue, handoff = [(each.ref, each.claim) for each in wp.beliefs.list()], wp.work.handoff()
        return cls(
            Front(wp.status(), queue, handoff.items, wp.self_model.advisories()),
            handoff,
            wp.health(),
            wp.capture.hosts(),
            wp.events.activity(),
            wp.capture.why_off(),
            wp.capture.hooked(),
            wp.capture.recent_faults(),
        )


def waiting(front: Front, key: str, *, most: int) -> Iterator[Paragraph]:
    """The `most` best candidates are named."""
    yield from heading("Waiting for you")
    status = front.status
    counts = (
        counted(status.candidates, "candidate") + " to review" if status.candidates else "",
        counted(status.challenged, "belief") + " in doubt" if status.challenged else "",
    )
    if any(counts):
        yield prose(f"{', and '.join(filter(None, counts))}. Press {key}.", Ink.STRONG)
    elif status.sessions:
        yield prose(f"Nothing. To have a model look for lessons, press {key}, then D.", Ink.MUTED)
    else:
        yield prose("Nothing.", Ink.MUTED)
    for ref, claim in front.queue[:most]:
        yield Paragraph(sentence(claim), _column(ref), wrap=False)


def standing(front: Front) -> Iterator[Paragraph]:
    """As the next session on this branch will be told."""
    yield from heading("Where the work stands")
    yield from (bullet(item.ref, item.text) for item in front.work)
    for advisory in front.advisories:
        text = Text.assemble(sentence(advisory.text), " ", link(advisory.ref))
        yield Paragraph(text, Text.assemble(("! ", Ink.WARNING)))
    if not front.work:
        at_rest = [prose("No work is open here.", Ink.MUTED)]
        yield from at_rest if front.status.sessions else NOTHING_RECORDED


def capture(state: OverviewState, *, in_short: bool = False) -> Iterator[Paragraph]:
    """Only what is amiss gets a line of its own."""
    yield from heading("Capture")
    warning, failure = plain("! ", Ink.WARNING), plain("✗ ", Ink.BAD)
    amiss = [
        prose(
            f"{each.name} is {counted(each.lag, 'event')} behind: {each.last_error}", lead=failure
        )
        for each in state.consumers
        if each.failures
    ]
    if state.faults:
        amiss.append(prose(f"{state.faults[-1]}. `waypost doctor` has more.", lead=failure))
    status = state.front.status
    if state.why_off:
        why = "Capture is paused" if status.paused else "This folder is excluded from capture"
        amiss.append(prose(f"{why}, so nothing is being recorded.", lead=warning))
    elif not (state.hooked or status.live):
        amiss.append(prose("No host has the hooks. To record live: waypost install", lead=warning))
    through = f" from {', '.join(state.hooked)}" if state.hooked else ""
    yield from amiss or [prose(f"Recording{through}.", lead=plain("✓ ", Ink.GOOD))]
    for host in () if in_short else state.hosts:
        figures = f"{counted(host.sessions, 'session')}, last {ago(host.last_capture)}"
        yield Paragraph(line(figures, Ink.MUTED), plain(f"  {host.host:<12}"), wrap=False)


def activity(days: Sequence[ActiveDay], height: int) -> Iterator[Paragraph]:
    """Tokens are those of the requests, or of what was recorded where no host reports them."""
    if not days:
        return
    sent = [day.request_tokens for day in days]
    tokens = sent if any(sent) else [day.recorded_tokens for day in days]
    series = (
        Series("events", [day.events for day in days], Ink.ACCENT, height),
        Series("failures", [day.failures for day in days], Ink.BAD),
        Series("tokens in requests" if any(sent) else "tokens recorded", tokens, Ink.MUTED),
    )
    yield from heading("Activity, by active day")
    yield Chart(Text(), series=series, labels=[f"{day.day:%b %d}" for day in days])


def _column(ref: str) -> Text:
    return link(ref) + " " * max(5 - len(ref), 1)
