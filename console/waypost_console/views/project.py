"""The project at a glance: what waits, where the work stands, and how capture is doing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from rich.text import Text

from waypost import (
    ActiveDay,
    Advisory,
    Belief,
    ConsumerHealth,
    Glance,
    Handoff,
    HostActivity,
    Waypost,
)
from waypost.describe.times import ago
from waypost.text import counted
from waypost_console.views.card import bullet
from waypost_console.views.chart import Chart, Series
from waypost_console.views.display import line, plain
from waypost_console.views.document import GAP, Paragraph, heading, link, prose, sentence
from waypost_console.views.ink import Ink

NOTHING_RECORDED = (
    prose("Nothing is recorded for this project yet.", Ink.STRONG),
    GAP,
    prose("Press i to import the sessions that your agents have kept on this machine."),
    prose("To record sessions as they happen, and brief them, run `waypost install`."),
    prose("Any other agent can send its events to `waypost record`."),
    prose("To look around first, quit and run `waypost demo`."),
)


@dataclass(frozen=True)
class OverviewState:
    status: Glance
    candidates: Sequence[Belief]
    handoff: Handoff
    advisories: Sequence[Advisory]
    consumers: Sequence[ConsumerHealth]
    hosts: Sequence[HostActivity]
    days: Sequence[ActiveDay]
    why_off: str
    hooked: Sequence[str]
    faults: Sequence[str]

    @classmethod
    def read(cls, wp: Waypost) -> Self:
        return cls(
            wp.status(),
            wp.beliefs.list(),
            wp.work.handoff(),
            wp.self_model.advisories(),
            wp.health(),
            wp.capture.hosts(),
            wp.events.activity(),
            wp.capture.why_off(),
            wp.capture.hooked(),
            wp.capture.recent_faults(),
        )


def waiting(state: OverviewState, key: str, *, most: int) -> Iterator[Paragraph]:
    """The `most` best candidates are named."""
    yield from heading("Waiting for you")
    counts = (
        counted(len(state.candidates), "candidate") + " to review" if state.candidates else "",
        counted(state.status.challenged, "belief") + " in doubt" if state.status.challenged else "",
    )
    if any(counts):
        yield prose(f"{', and '.join(filter(None, counts))}. Press {key}.", Ink.STRONG)
    elif state.hosts:
        yield prose(f"Nothing. To have a model look for lessons, press {key}, then D.", Ink.MUTED)
    else:
        yield prose("Nothing.", Ink.MUTED)
    for belief in state.candidates[:most]:
        yield Paragraph(sentence(belief.claim), _column(belief.ref), wrap=False)


def standing(state: OverviewState) -> Iterator[Paragraph]:
    """As the next session on this branch will be told."""
    yield from heading("Where the work stands")
    yield from (bullet(item.ref, item.text) for item in state.handoff.items)
    for advisory in state.advisories:
        text = Text.assemble(sentence(advisory.text), " ", link(advisory.ref))
        yield Paragraph(text, Text.assemble(("! ", Ink.WARNING)))
    if not state.handoff.items:
        yield from [prose("No work is open here.", Ink.MUTED)] if state.hosts else NOTHING_RECORDED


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
    if state.why_off:
        why = "Capture is paused" if state.status.paused else "This folder is excluded from capture"
        amiss.append(prose(f"{why}, so nothing is being recorded.", lead=warning))
    elif not (state.hooked or state.status.live):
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
