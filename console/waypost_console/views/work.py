"""Goals, checkpoints, the ledger and causal chains, as rows and in full."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from rich.text import Text

from waypost import (
    Basis,
    Chain,
    Checkpoint,
    Event,
    Goal,
    GoalStatus,
    Handoff,
    SectionChange,
    Work,
    WorkStatus,
)
from waypost.describe.records import describe
from waypost.describe.times import ago
from waypost.describe.words import checkpoint_gist, extent, goal_state
from waypost_console.views.card import paragraphs
from waypost_console.views.display import line, plain
from waypost_console.views.document import (
    GAP,
    Paragraph,
    bullet,
    heading,
    labelled,
    link,
    prose,
    sentence,
)
from waypost_console.views.ink import Ink

_BASES = {
    Basis.DIRECT: ("●", Ink.GOOD),
    Basis.INFERRED: ("◐", Ink.WARNING),
    Basis.MISSING: ("○", Ink.MUTED),
}
_TITLES = {"goal": "Goal", "decisions": "Decisions and blockers", "handoff": "Handoff"}


@dataclass(frozen=True)
class Now:
    """The top of the timeline."""

    handoff: Handoff
    ref: str = "now"


@dataclass(frozen=True)
class Blocker:
    ref: str
    text: str
    at: datetime


Step = Now | Blocker | Goal | Checkpoint | Work | Chain | Event
"""An event here is a decision."""


def row(step: Step) -> Text:
    match step:
        case Now():
            return _row("now", plain("handoff", Ink.ACCENT), line("Where the work stopped"))
        case Goal():
            ink = Ink.GOOD if step.status is GoalStatus.ACTIVE and not step.inferred else Ink.MUTED
            state = plain("goal" if ink is Ink.GOOD else goal_state(step), ink)
            return _row(ago(step.set_at), state, sentence(step.text))
        case Checkpoint():
            label = plain("restored", Ink.WARNING) if step.restored_at else plain("checkpoint")
            return _row(ago(step.at), label, sentence(f"{step.ref} {checkpoint_gist(step)}"))
        case Work():
            ink = Ink.GOOD if step.status is WorkStatus.ACTIVE else Ink.WARNING
            word = "partly" if step.status is WorkStatus.PARTIALLY_SUPERSEDED else step.status
            words = Text.assemble(line(step.path), " ", plain(extent(step), Ink.MUTED))
            return _row(ago(step.at), plain(word, ink), words)
        case Chain():
            marks = Text.assemble(*(_BASES[each.basis] for each in step.links))
            return _row(ago(step.at), marks, line(step.links[0].text))
        case Blocker():
            return _row(ago(step.at), plain("blocked", Ink.BAD), sentence(step.text))
        case Event():
            return _row(ago(step.at), plain("decided", Ink.MUTED), sentence(step.text))


def terms(step: Step) -> str:
    """What a filter looks through."""
    whose = f"{step.session} {step.path}" if isinstance(step, Work) else ""
    return f"{step.ref} {whose} {row(step).plain}"


def peek(step: Step) -> list[Paragraph]:
    """The gist, where there is no room for the detail."""
    match step:
        case Now():
            own = [item for item in step.handoff.items if item.layer == "handoff"]
            card = [*_bullets("", [(item.ref, item.text) for item in own])][2:]
        case Checkpoint() | Work():
            card = paragraphs(describe(step))
        case Chain():
            found = (each for each in step.links if each.ref)
            card = [labelled(f"{each.stage}", sentence(each.text)) for each in found]
        case _:
            return [Paragraph(sentence(step.text))]
    return [replace(part, wrap=False) for part in card if part is not GAP]


def handoff_card(handoff: Handoff) -> list[Paragraph]:
    card: list[Paragraph] = []
    for layer, title in _TITLES.items():
        own = [(item.ref, item.text) for item in handoff.items if item.layer == layer]
        card += _bullets(title, own)
    return card[1:] or [prose("No work is recorded yet. w sets a goal.", Ink.MUTED)]


def changes_card(changes: Sequence[SectionChange]) -> list[Paragraph]:
    card: list[Paragraph] = []
    for change in changes:
        card += heading(change.title)
        card += [prose(text, Ink.BAD, "- ") for _, text in change.removed]
        card += [prose(text, Ink.GOOD, "+ ") for _, text in change.added]
    return card[1:] or [prose("They do not differ.", Ink.MUTED)]


def chain_card(chain: Chain) -> list[Paragraph]:
    card: list[Paragraph] = []
    for each in chain.links:
        mark = Text.assemble(_BASES[each.basis], " ")
        card += [
            GAP,
            Paragraph(Text.assemble((each.stage, Ink.STRONG), (f" {each.basis}", Ink.MUTED)), mark),
        ]
        if each.ref:
            card.append(
                Paragraph(Text.assemble(sentence(each.text), " ", link(each.ref)), Text("  "))
            )
    return card[1:]


def _row(when: str, label: Text, words: Text) -> Text:
    gap = " " * max(11 - label.cell_len, 1)
    return Text.assemble(plain(f"{when:<11}", Ink.MUTED), label, gap, words)


def _bullets(title: str, lines: Sequence[tuple[str, str]]) -> Iterator[Paragraph]:
    yield from heading(title) if lines else ()
    yield from (bullet(ref, text) for ref, text in lines)
