"""For consumers that keep one row for each session."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeVar

from sqlmodel import Session, SQLModel, select

from waypost.events.model import Event
from waypost.store.bulk import chunks, table_of

Kept = TypeVar("Kept", bound=SQLModel)


def by_session(
    db: Session, table: type[Kept], events: Sequence[Event]
) -> Iterator[tuple[Kept | None, list[Event]]]:
    """Each session's row, if it has one yet, with its events of the batch."""
    groups = defaultdict(list)
    for event in events:
        if event.session_id is not None:
            groups[event.session_id].append(event)
    key = table_of(table).c.session_id
    for some in chunks(groups):
        rows: dict[int, Kept] = dict(db.exec(select(key, table).where(key.in_(some))).all())
        yield from ((rows.get(number), groups[number]) for number in some)
