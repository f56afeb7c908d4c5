"""Reading events back."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Select, String, cast, or_, select, tuple_
from sqlmodel import Session

from waypost.events import blobs
from waypost.events.model import OPERATOR_HOST, Actor, Channel, Event, EventType, Outcome
from waypost.limits import LONGEST_FILTER, MOST_FILTER_WORDS
from waypost.store.bulk import table_of
from waypost.store.columns import chunks
from waypost.store.tables.evidence import EventRow, SessionRow, TranscriptRow

EVENT = table_of(EventRow).c
_SESSION = table_of(SessionRow).c
_TRANSCRIPT = table_of(TranscriptRow).c

# In the order in which `_event` unpacks them.
_COLUMNS = (
    "id project_id session_id thread type at actor summary text output whole_text whole_output "
    "tool command exit_code outcome branch files signatures details channel source_id line"
)
EVENTS: Select[Any] = select(
    *(EVENT[name] for name in _COLUMNS.split()), _SESSION.name, _SESSION.host, _TRANSCRIPT.path
).select_from(
    table_of(EventRow)
    .outerjoin(table_of(SessionRow), _SESSION.id == EVENT.session_id)
    .outerjoin(table_of(TranscriptRow), _TRANSCRIPT.id == EVENT.transcript_id)
)
# Calling an enum costs more than all the rest of building an event.
_TYPES = {member.value: member for member in EventType}
_ACTORS = {member.value: member for member in Actor}
_OUTCOMES = {member.value: member for member in Outcome}
_CHANNELS = {member.value: member for member in Channel}

POSITION = tuple_(EVENT.at, EVENT.id)


@dataclass(frozen=True)
class EventFilter:
    """Events that meet every condition given."""

    types: tuple[EventType, ...] = ()
    session: str = ""
    """A session's ref, or the start of its host's name for it."""
    host: str = ""
    file: str = ""
    text: str = ""
    failed: bool = False


def conditions(where: EventFilter, session_ids: Sequence[int] | None) -> list[ColumnElement[bool]]:
    found: list[ColumnElement[bool]] = []
    if where.types:
        found.append(EVENT.type.in_([kind.value for kind in where.types]))
    if session_ids is not None:
        found.append(EVENT.session_id.in_(session_ids))
    if where.file:
        as_stored = json.dumps(where.file, ensure_ascii=False)[1:-1][:LONGEST_FILTER]
        found.append(cast(EVENT.files, String).icontains(as_stored, autoescape=True))
    if where.failed:
        found.append(EVENT.outcome == Outcome.FAILED.value)
    return [*found, *map(holds_word, words_of(where))]


def words_of(where: EventFilter) -> list[str]:
    words = dict.fromkeys(word[:LONGEST_FILTER] for word in where.text.split())
    return [*islice(words, MOST_FILTER_WORDS)]


def holds_word(word: str) -> ColumnElement[bool]:
    searched = (EVENT.summary, EVENT.text, EVENT.command, EVENT.output)
    # SQLite ignores the case of ASCII letters alone.
    forms = {word} if word.isascii() else {word, word.lower(), word.capitalize(), word.upper()}
    return or_(
        *(one.icontains(form, autoescape=True) for form in sorted(forms) for one in searched)
    )


def fetch(db: Session, query: Select[Any], **parameters: object) -> list[Event]:
    return [_event(row) for row in db.connection().execute(query, parameters).all()]


def by_number(db: Session, numbers: Iterable[int]) -> dict[int, Event]:
    return {
        event.id: event
        for some in chunks(set(numbers))
        for event in fetch(db, EVENTS.where(EVENT.id.in_(some)))
    }


def whole(db: Session, event: Event) -> Event:
    """The event with all of its text and output, however long."""
    if not event.shortened:
        return event
    row = db.get_one(EventRow, event.id)
    text = blobs.fetch(db, row.whole_text, event.text)
    output = blobs.fetch(db, row.whole_output, event.output)
    return replace(event, text=text, output=output, shortened=False)


def after_mark(db: Session, mark: int, limit: int) -> list[Event]:
    """The next events of the stream, of every project, in the order of their arrival."""
    return fetch(db, EVENTS.where(EVENT.id > mark).order_by(EVENT.id).limit(limit))


def thread_before(db: Session, event: Event, limit: int) -> list[Event]:
    """What arrived before `event` in its own conversation, oldest first."""
    query = _thread_of(event).where(EVENT.id < event.id).order_by(EVENT.id.desc())
    return fetch(db, query.limit(limit))[::-1]


def thread_after(db: Session, event: Event, limit: int) -> list[Event]:
    return fetch(db, _thread_of(event).where(EVENT.id > event.id).order_by(EVENT.id).limit(limit))


def _thread_of(event: Event) -> Select[Any]:
    return EVENTS.where(EVENT.session_id == (event.session_id or 0), EVENT.thread == event.thread)


def _event(row: Sequence[Any]) -> Event:
    (
        number, project_id, session_id, thread, kind, at, actor, summary, text, output,
        whole_text, whole_output, tool, command, exit_code, outcome, branch, files, signatures,
        details, channel, source_id, line, session, host, transcript,
    ) = row  # fmt: skip
    return Event(
        id=number,
        project_id=project_id,
        session_id=session_id,
        session=session or "",
        host=host or OPERATOR_HOST,
        thread=thread,
        type=_TYPES[kind],
        at=at,
        actor=_ACTORS[actor],
        summary=summary,
        text=text,
        output=output,
        shortened=bool(whole_text or whole_output),
        tool=tool,
        command=command,
        exit_code=exit_code,
        outcome=_OUTCOMES[outcome],
        branch=branch,
        files=tuple(files),
        signatures=tuple(signatures),
        details=details,
        channel=_CHANNELS[channel],
        source_id=source_id,
        transcript=transcript,
        line=line,
    )
