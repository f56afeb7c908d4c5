"""Drives all derivation: each consumer reads the event stream from its own mark."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from sqlmodel import Session, func, select

from waypost.events import queries
from waypost.events.model import Event
from waypost.events.workspace import Workspace
from waypost.store.tables.derived import ConsumerRow
from waypost.store.tables.evidence import EventRow
from waypost.text import one_line

BATCH = 2000
PATIENCE = 10
"""After this many failures in a row, a consumer is tried only at every `BACKED_OFF`th request."""
BACKED_OFF = 3

OnProgress = Callable[[int, int], None]
"""Told how much is done, and out of how much."""

logger = logging.getLogger(__name__)


class Consumer(Protocol):
    """Derives tables from events. The result may not depend on how they are cut into batches."""

    name: str
    version: int
    """Raise it when the result changes: the consumer then starts again by itself."""

    def consume(self, db: Session, events: Sequence[Event]) -> None: ...

    def reset(self, db: Session) -> None:
        """Drop all that it derived."""


@dataclass(frozen=True)
class ConsumerHealth:
    name: str
    lag: int
    failures: int
    last_error: str


class Coordinator:
    def __init__(self, workspace: Workspace, consumers: Sequence[Consumer]) -> None:
        self._workspace = workspace
        self._store = workspace.store
        self._consumers = consumers

    def catch_up(self, *, flush: bool = False, on_progress: OnProgress | None = None) -> None:
        """Derive from all that is recorded. A failing consumer holds up no other, and never raises.

        `flush` tries even a consumer that is backing off.
        """
        with self._store.read() as db:
            end = _end_of_stream(db)
            states = [(consumer, _state(db, consumer)) for consumer in self._consumers]
        behind = [(c, s) for c, s in states if s.mark < end or s.version < c.version]
        marks = {c: _start(c, state) for c, state in behind if flush or self._is_due(state)}
        total = sum(end - mark for mark in marks.values())
        while marks:
            # Consumers that are level read a batch once between them. Reading it before the
            # write also leaves other writers a gap.
            mark = min(marks.values())
            with self._store.read() as db:
                events = queries.after_mark(db, mark, BATCH)
            for consumer in [consumer for consumer, at in marks.items() if at == mark]:
                moved = self._step(consumer, mark, events, end)
                if moved is None or moved >= end:
                    del marks[consumer]
                else:
                    marks[consumer] = moved
            if on_progress:
                on_progress(max(total - sum(end - at for at in marks.values()), 0), total)
        if behind:
            self._workspace.changed()

    def reset(self, db: Session) -> None:
        """Drop all derived state, within the caller's write. The next `catch_up` rebuilds it."""
        for consumer in self._consumers:
            _reset(db, consumer)

    def health(self) -> list[ConsumerHealth]:
        with self._store.read() as db:
            return [
                ConsumerHealth(state.name, _lag(db, state), state.failures, state.last_error)
                for state in (_state(db, consumer) for consumer in self._consumers)
            ]

    def _step(self, consumer: Consumer, mark: int, events: Sequence[Event], end: int) -> int | None:
        """Save one batch and return the new mark; None if the consumer failed."""
        try:
            with self._store.write() as db:
                state = _state(db, consumer)
                if state.version < consumer.version:
                    state = _reset(db, consumer)
                if state.mark != mark:
                    return state.mark  # another process got here first, or began a rebuild
                if _count_between(db, mark, events) != len(events):
                    return mark  # some were forgotten meanwhile: read again
                consumer.consume(db, events)
                state.mark = events[-1].id if events else max(mark, end)
                state.failures, state.passed_over, state.last_error = 0, 0, ""
                db.add(state)
        except Exception as error:
            logger.exception("The consumer %s failed after event %d", consumer.name, mark)
            self._note_failure(consumer, error)
            return None
        return state.mark

    def _is_due(self, state: ConsumerRow) -> bool:
        if state.failures < PATIENCE:
            return True
        with self._store.write() as db:
            stored = db.get_one(ConsumerRow, state.name)
            stored.passed_over = (stored.passed_over + 1) % BACKED_OFF
        return stored.passed_over == 0

    def _note_failure(self, consumer: Consumer, error: Exception) -> None:
        cause = self._workspace.redactor.text(f"{type(error).__name__}: {error}")
        with self._store.write() as db:
            state = _state(db, consumer)
            state.failures += 1
            state.last_error = one_line(cause, 300)
            db.add(state)


def _state(db: Session, consumer: Consumer) -> ConsumerRow:
    stored = db.get(ConsumerRow, consumer.name)
    return stored or ConsumerRow(name=consumer.name, version=consumer.version)


def _start(consumer: Consumer, state: ConsumerRow) -> int:
    return 0 if state.version < consumer.version else state.mark


def _reset(db: Session, consumer: Consumer) -> ConsumerRow:
    consumer.reset(db)
    return db.merge(ConsumerRow(name=consumer.name, version=consumer.version))


def _end_of_stream(db: Session) -> int:
    return db.exec(select(func.max(EventRow.id))).one() or 0


def _lag(db: Session, state: ConsumerRow) -> int:
    return db.exec(select(func.count()).where(EventRow.id > state.mark)).one()


def _count_between(db: Session, mark: int, events: Sequence[Event]) -> int:
    last = events[-1].id if events else mark
    return db.exec(select(func.count()).where(EventRow.id > mark, EventRow.id <= last)).one()
