"""The consumer that makes events searchable."""

from collections.abc import Sequence

from sqlmodel import Session

from waypost.events import blobs
from waypost.events.commands import Purpose, parse_command
from waypost.events.model import Event
from waypost.events.vocabulary import BOOKKEEPING, Channel, EventType
from waypost.memory.index import entity_label, signature_label
from waypost.search import items
from waypost.search.items import Entry, Shelf
from waypost.store.tables.evidence import EventRow
from waypost.text import excerpt

ASIDE = "-"
"""The thread of what is not a turn of the conversation."""
ASKS = "@asks"
"""The label of a turn that holds a question."""

_UNSEARCHED = BOOKKEEPING | {EventType.FILE_READ}
_IDLE = (Purpose.INSPECT, Purpose.WAYPOST)
_LONGEST_PROSE, _LONGEST_FAILURE, _LONGEST_OTHER = 50_000, 1200, 300


class EventIndex:
    name = "search"
    version = 1

    def consume(self, db: Session, events: Sequence[Event]) -> None:
        items.add(db, [_entry(db, e) for e in events if _is_searched(e)], versioned=False)

    def reset(self, db: Session) -> None:
        items.clear(db)


def is_prose(event: Event) -> bool:
    return bool(event.text) and not (event.tool or event.command)


def text_of(db: Session, event: Event) -> str:
    """The part of an event that is searched."""
    if is_prose(event):
        whole = db.get_one(EventRow, event.id).whole_text if event.shortened else None
        return excerpt(blobs.fetch(db, whole, event.text), _LONGEST_PROSE)
    shown = event.output if event.command or event.failed or not event.tool else ""
    output = excerpt(shown, _LONGEST_FAILURE if event.failed else _LONGEST_OTHER)
    parts = (
        excerpt(event.command, _LONGEST_OTHER) or event.summary,
        "" if event.error in output else event.error,
        output,
    )
    return "\n".join(filter(None, parts))


def _is_searched(event: Event) -> bool:
    """Not looking around, which would match every word that an agent ever looked for."""
    if event.type in _UNSEARCHED or event.channel is Channel.OPERATOR:
        return False
    if event.failed or is_prose(event):
        return True
    if event.command:
        return parse_command(event.command).purpose not in _IDLE
    return event.type is not EventType.TOOL_CALL


def _entry(db: Session, event: Event) -> Entry:
    names = {name for path in event.files[:20] for name in (path, path.rpartition("/")[2])}
    prose = is_prose(event)
    asks = [ASKS] if prose and ("?" in event.text or "？" in event.text) else []
    return Entry(
        key=Shelf.EVENT.key(event.id),
        scope=Shelf.EVENT.scope(event.project_id),
        at=event.at,
        text=text_of(db, event),
        labels=(*map(signature_label, event.signatures), *map(entity_label, sorted(names)), *asks),
        is_prose=prose,
        session_id=event.session_id,
        thread=event.thread if prose or event.failed else ASIDE,
    )
