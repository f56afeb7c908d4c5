"""What a `forget` took out of the stream, for a consumer that mends its tables in place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlmodel import Session

from waypost.events import queries
from waypost.events.model import Event
from waypost.events.queries import EVENT, EVENTS


@dataclass(frozen=True)
class Loss:
    db: Session
    events: Sequence[Event]
    """The erased ones that the consumer had read, in the order of their arrival."""
    mark: int
    """How far it has read."""

    @cached_property
    def numbers(self) -> set[int]:
        return {event.id for event in self.events}

    @cached_property
    def sessions(self) -> dict[int, int]:
        """Those that lost events, each with the number of the first."""
        return {event.session_id: event.id for event in self.events[::-1] if event.session_id}

    def remains(self) -> Iterator[Sequence[Event]]:
        """Session by session, the events that it has read and that are left."""
        return (self.left_of(session) for session in sorted(self.sessions))

    def left_of(self, session: int, after: int = 0) -> Sequence[Event]:
        own = EVENTS.where(EVENT.session_id == session, EVENT.id > after, EVENT.id <= self.mark)
        return queries.fetch(self.db, own.order_by(EVENT.id))
