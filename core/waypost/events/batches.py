"""What an outside store is given, and the words in which it says what it wants."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from waypost.errors import InputError
from waypost.events.model import Event
from waypost.events.vocabulary import TYPED, EventType


@dataclass(frozen=True)
class Fact:
    """One sentence drawn from an event, with the words there that bear it out."""

    claim: str
    kind: str = "fact"
    ref: str = ""
    quote: str = ""


@dataclass(frozen=True)
class Batch:
    key: str
    """The same at every retry of this batch, in any process, and never used for another."""
    events: Sequence[Event] = ()
    """Whole and redacted, in the order of their arrival. Empty for a store that takes facts."""
    facts: Sequence[Fact] = ()


Extractor = Callable[[Sequence[Event]], Iterable[Fact]]


@dataclass(frozen=True)
class EveryTurns:
    """A trigger: after so many turns, and when a session ends."""

    turns: int = 1
    session_end: bool = True

    def __post_init__(self) -> None:
        if self.turns < 1:
            raise InputError(f"A trigger cannot wait for {self.turns} turns. Give 1 or more.")

    def __call__(self, events: Sequence[Event]) -> bool:
        ended = any(event.type is EventType.SESSION_END for event in events)
        return (ended and self.session_end) or _turns(events) >= self.turns


def is_message(event: Event) -> bool:
    """What the user and the agent said to each other: no tool block, and no subagent."""
    return not event.thread and (event.type in TYPED or event.type is EventType.ASSISTANT_MESSAGE)


def _turns(events: Sequence[Event]) -> int:
    """However much the agent says before the user speaks again is one turn."""
    turns = 0
    answered: dict[int | None, bool] = {}
    for event in filter(is_message, events):
        is_reply = event.type is EventType.ASSISTANT_MESSAGE
        turns += is_reply and not answered.get(event.session_id)
        answered[event.session_id] = is_reply
    return turns
