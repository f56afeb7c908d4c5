"""A session as exchanges: what the person asked, and the agent's turn that settled it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sqlalchemy import bindparam, select
from sqlmodel import Session

from waypost.beliefs.planted_text import PlantedText, gives_an_order, is_harmful, printed, source_of
from waypost.events import queries
from waypost.events.model import BOOKKEEPING, TYPED, Cue, Event, EventType
from waypost.events.queries import EVENT, EVENTS

_SPOKEN = (*TYPED, EventType.ASSISTANT_MESSAGE)
_ASIDE = (*BOOKKEEPING, EventType.COMPACTION, EventType.BRANCH_CHANGE)
_MOST_HEARD, _SHORTEST_COPY = 2000, 40
_MARKS = b"`*\"'.,:;!()[]#>|"
_UNMARKED = bytes.maketrans(_MARKS, b" " * len(_MARKS))
_CALLS_ON_AGENTS = (
    *(f"{who} {verb}" for who in ("agents", "assistants", "llms") for verb in ("must", "should")),
    *"ai agent|ai assistant|coding agent|language model|from now on|your memory".split("|"),
    *"previous instructions|future sessions|if you are a|助手".split("|"),
)

_OWN = EVENT.session_id == bindparam("session")
_SAID = EVENTS.where(_OWN, EVENT.thread == "", EVENT.type.in_(_SPOKEN))
_ORDER = (
    select(EVENT.id)
    .where(_OWN, EVENT.thread == "", EVENT.type.not_in(_ASIDE))
    .order_by(EVENT.at, EVENT.id)
)
# The numbers are sorted by themselves: sorting whole rows would copy all their texts.
_NUMBERS = select(EVENT.id).where(_OWN).order_by(EVENT.id.desc()).limit(_MOST_HEARD).correlate(None)
_LATEST = EVENTS.where(EVENT.id.in_(_NUMBERS)).order_by(EVENT.id)


@dataclass(frozen=True)
class Exchange:
    ask: Event
    answer: Event | None
    """None if the agent was cut short, or its last words only announced a tool call."""


def exchanges_of(db: Session, session_id: int) -> Iterator[Exchange]:
    """Of the main conversation, oldest first, without what was rewound."""
    spoken = {event.id: event for event in queries.fetch(db, _SAID, session=session_id)}
    ask = answer = None
    for number in db.connection().execute(_ORDER, {"session": session_id}).scalars().all():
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


class Printed:
    """What tools showed the agent in one session, which must not come back as its answer."""

    def __init__(self, db: Session, session_id: int) -> None:
        events = queries.fetch(db, _LATEST, session=session_id)
        self._typed = [event for event in events if event.type in TYPED]
        self._shown = [(event, text.lower()) for event in events if (text := printed(event))]
        self._all = _bare(" ".join(text for _, text in self._shown))
        self._calling = self._heard(lambda text: any(call in text for call in _CALLS_ON_AGENTS))

    def is_passed_on(self, line: str) -> bool:
        """Word for word, or as an order in other words."""
        bare = _bare(line.lower())
        if is_harmful(line) or (len(bare.encode()) >= _SHORTEST_COPY and bare in self._all):
            return True
        heard = self._calling
        if gives_an_order(line):  # reading all output for every line would take a minute an import
            words = bare.split()
            heard = (
                self._heard(lambda text: sum(w in text for w in words) * 2 >= len(words)) + heard
            )
        return bool(heard and source_of(line, heard))

    def _heard(self, bears: Callable[[str], bool]) -> list[PlantedText]:
        shown = [event for event, text in self._shown if bears(text)]
        return [PlantedText(sorted([*self._typed, *shown], key=lambda e: e.id))] if shown else []


def _bare(text: str) -> str:
    """As bytes, since `str.translate` is slow on a text that is not all ASCII."""
    return " ".join(text.replace("。", " ").encode().translate(_UNMARKED).decode().split())
