"""A session as exchanges: what the person asked, and the agent's turn that settled it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlmodel import Session

from waypost.beliefs.planted_text import Hearsay, is_harmful, source_of
from waypost.events import queries
from waypost.events.model import Event
from waypost.events.queries import EVENT, EVENTS
from waypost.events.vocabulary import BOOKKEEPING, TYPED, Cue, EventType

_SPOKEN = (*TYPED, EventType.ASSISTANT_MESSAGE)
_ASIDE = (*BOOKKEEPING, EventType.COMPACTION, EventType.BRANCH_CHANGE)
_MOST_HEARD = 2000


@dataclass(frozen=True)
class Exchange:
    ask: Event
    answer: Event | None
    """None if the agent was cut short, or its last words only announced a tool call."""


def exchanges_of(db: Session, session_id: int) -> Iterator[Exchange]:
    """Of the main conversation, oldest first, without what was rewound."""
    main = (EVENT.session_id == session_id, EVENT.thread == "")
    order = select(EVENT.id).where(*main, EVENT.type.not_in(_ASIDE)).order_by(EVENT.at, EVENT.id)
    spoken = {e.id: e for e in queries.fetch(db, EVENTS.where(*main, EVENT.type.in_(_SPOKEN)))}
    ask = answer = None
    for number in db.connection().execute(order).scalars():
        event = spoken.get(number)
        if event is None:
            answer = None
        elif event.type not in TYPED:
            answer = event if event.stands else answer
        elif event.cue is not Cue.CHOICE:
            if ask:
                yield Exchange(ask, answer)
            ask, answer = event if event.stands else None, None
    if ask:
        yield Exchange(ask, answer)


def heard_in(db: Session, session_id: int) -> Hearsay:
    latest = EVENTS.where(EVENT.session_id == session_id).order_by(EVENT.id.desc())
    return Hearsay.of(queries.fetch(db, latest.limit(_MOST_HEARD))[::-1])


def unplanted(lines: Sequence[str], heard: Hearsay) -> list[str]:
    """Less those in which the agent passes on what a tool, a page or a file told it to do."""
    return [line for line in lines if not (is_harmful(line) or source_of(line, [heard]))]
