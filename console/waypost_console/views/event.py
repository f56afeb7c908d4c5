"""Events, in the stream, as evidence and in full."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from rich.text import Text

from waypost import Actor, Event, EventType, Outcome, RefKind
from waypost.describe.records import describe
from waypost.describe.times import now
from waypost.describe.words import OUTCOME_MARKS, local, type_word
from waypost.text import one_line
from waypost_console.views.card import facts
from waypost_console.views.display import line, plain
from waypost_console.views.document import GAP, Paragraph, heading, labelled, link, prose
from waypost_console.views.ink import Ink

_NO_BRACKETS = str.maketrans("", "", '{}[]"')
_DEEPEST = 6
_INKS = {Outcome.OK: Ink.GOOD, Outcome.FAILED: Ink.BAD, Outcome.NONE: Ink.PLAIN}
MARKS = {outcome: (OUTCOME_MARKS[outcome], _INKS.get(outcome, Ink.WARNING)) for outcome in Outcome}


def moment(time: datetime) -> str:
    """Twelve characters: this week's times to the second, and older ones more roughly."""
    there, today = time.astimezone(), now().astimezone()
    if 0 <= (today.date() - there.date()).days < 6:
        return f"{there:%a %H:%M:%S}"
    return f"{there:%b %d %H:%M}" if there.year == today.year else f"{there:%Y %b %d} "


def event_row(event: Event, *, with_session: bool = False) -> Text:
    session = RefKind.SESSION.ref(event.session_id) if event.session_id else ""
    where = f"{moment(event.at)} {session:<4} " if with_session else f"{moment(event.at)} "
    return Text.assemble((where, Ink.MUTED), kind_and_outcome(event), _gist(event))


def evidence(events: Sequence[Event]) -> Iterator[Paragraph]:
    """Session by session: the user's words in full, and a line or two for each other step."""
    width = max((len(event.ref) for event in events), default=0) + 1
    sessions: dict[int | None, list[Event]] = {}
    for event in sorted(events, key=lambda event: (event.at, event.id)):
        sessions.setdefault(event.session_id, []).append(event)
    for number, steps in enumerate(sessions.values()):
        first = steps[0]
        if number:
            yield GAP
        where = " · ".join(filter(None, (local(first.at)[:16], first.host, first.branch)))
        yield Paragraph(line(where, Ink.MUTED), wrap=False)
        for event in steps:
            lead = Text.assemble(
                link(event.ref), " " * (width - len(event.ref)), kind_and_outcome(event)
            )
            words = event.text if event.actor is Actor.USER else ""
            yield Paragraph(line(words or event.command or event.summary, limit=320), lead)
            if event.error:
                yield Paragraph(line(event.error, Ink.BAD), Text(" " * lead.cell_len), wrap=False)


def event_card(event: Event, conversation: Sequence[Event] = ()) -> list[Paragraph]:
    card = [prose(event.command, Ink.STRONG, "$ ")] if event.command else []
    if event.text or not card:
        card += arguments(event) or [prose(event.text or event.summary)]
    card += [GAP, *_facts(event)]
    if event.output:
        card += [*heading("Output"), prose(event.output.rstrip())]
    if len(conversation) > 1:
        card += heading("In its conversation")
        width = max(len(other.ref) for other in conversation) + 1
        for other in conversation:
            name = plain(other.ref, Ink.HEADING) if other.id == event.id else link(other.ref)
            lead = Text.assemble(name, " " * (width - len(other.ref)), kind_and_outcome(other))
            card.append(Paragraph(_gist(other), lead, wrap=False))
    return [*card, GAP, labelled("source", plain(event.origin, Ink.MUTED))]


def _is_bare_call(event: Event) -> bool:
    """The call of a tool that Waypost does not know is recorded as its arguments, in JSON."""
    return event.type is EventType.TOOL_CALL and event.text.startswith('{"')


def arguments(event: Event) -> list[Paragraph]:
    if _is_bare_call(event):
        with suppress(ValueError, RecursionError):  # it was cut short, or only looks like JSON
            return [*_outline(json.loads(event.text))]
    return []


def _outline(value: object, name: str = "", depth: int = -1) -> Iterator[Paragraph]:
    lead = plain(f"{'  ' * min(depth, _DEEPEST)}{one_line(name, 30)}: ", Ink.MUTED)
    if isinstance(value, list) and any(isinstance(each, dict | list) for each in value):
        for each in value:
            yield from _outline(each, name, depth)
    elif isinstance(value, dict):
        yield from [Paragraph(lead)] if name else ()
        for key, each in value.items():
            yield from _outline(each, key, depth + 1)
    else:
        values = value if isinstance(value, list) else [value]
        words = (each if isinstance(each, str) else json.dumps(each) for each in values)
        yield prose(", ".join(words), lead=lead)


def _facts(event: Event) -> list[Paragraph]:
    shown = facts(describe(event))
    if event.outcome is not Outcome.NONE:
        mark, ink = MARKS[event.outcome]
        shown[0] = replace(shown[0], text=plain(f"{mark} {shown[0].text.plain}", ink))
    return shown


def kind_and_outcome(event: Event) -> Text:
    ink = Ink.ACCENT if event.actor is Actor.USER else Ink.MUTED
    return Text.assemble((f"{type_word(event.type):<8}", ink), MARKS[event.outcome], " ")


def _gist(event: Event) -> Text:
    words = event.summary.translate(_NO_BRACKETS) if _is_bare_call(event) else event.summary
    return line(words, Ink.STRONG if event.actor is Actor.USER else Ink.PLAIN, limit=300)
