"""Drives all derivation: each consumer reads the event stream from its own mark."""

import logging
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol, TypeVar

from sqlmodel import Session, SQLModel, col, func, select

from waypost.events import queries
from waypost.events.loss import Loss
from waypost.events.model import Event
from waypost.events.workspace import Workspace
from waypost.progress import OnProgress
from waypost.redaction.redactor import Redactor
from waypost.store.bulk import delete_among, table_of
from waypost.store.columns import chunks
from waypost.store.tables.bookkeeping import OutletRow
from waypost.store.tables.derived import ConsumerRow
from waypost.store.tables.evidence import EventRow
from waypost.text import one_line

# --- The same for every consumer: how an attempt is logged and traced, and how it backs off.

PATIENCE = 10
"""After this many failures in a row, a consumer is tried only at every `BACKED_OFF`th request."""
BACKED_OFF = 3

logger = logging.getLogger("waypost.coordinator")


def takes_its_turn(state: ConsumerRow | OutletRow) -> bool:
    """Count one request against the back-off, and say whether it is to be tried."""
    state.passed_over = (state.passed_over + 1) % BACKED_OFF if state.failures >= PATIENCE else 0
    return state.passed_over == 0


def note_success(state: ConsumerRow | OutletRow) -> None:
    state.failures, state.passed_over, state.last_error = 0, 0, ""


def note_failure(state: ConsumerRow | OutletRow, cause: str) -> None:
    state.failures, state.last_error = state.failures + 1, cause


def cause_of(error: BaseException, redactor: Redactor) -> str:
    return one_line(redactor.text(f"{type(error).__name__}: {error}"), 300)


@contextmanager
def attempt(consumer: str, events: int, redactor: Redactor, key: str = "") -> Iterator[None]:
    """One log record and one span. Neither holds an event's text, nor a secret from an error."""
    facts: dict[str, str | int] = {"consumer": consumer, "events": events, "key": key}
    started = time.monotonic()
    with _span(facts) as fail:
        try:
            yield
        except BaseException as error:
            cause = cause_of(error, redactor)
            fail(cause)
            traceback = logger.isEnabledFor(logging.DEBUG)
            logger.warning("%s failed: %s", consumer, cause, exc_info=traceback, extra=facts)
            raise
    seconds = time.monotonic() - started
    logger.info("%s took %d events in %.3f s", consumer, events, seconds, extra=facts)


@contextmanager
def _span(facts: dict[str, str | int]) -> Iterator[Callable[[str], None]]:
    # A program that collects traces has imported this. No other should pay for the import.
    if "opentelemetry.trace" not in sys.modules:
        yield lambda _cause: None
        return
    from opentelemetry import trace

    with trace.get_tracer("waypost").start_as_current_span(
        "waypost.consume",
        attributes={f"waypost.{name}": value for name, value in facts.items()},
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        yield lambda cause: span.set_status(trace.StatusCode.ERROR, cause)


# --- For consumers that keep one row for each session.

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


# --- Drives all derivation: each consumer reads the event stream from its own mark.

BATCH = 2000


class Consumer(Protocol):
    """Derives tables from events. The result may not depend on how they are cut into batches."""

    name: str
    version: int
    """Raise it when the result changes: the consumer then starts again by itself."""

    def consume(self, db: Session, events: Sequence[Event]) -> None: ...

    def reset(self, db: Session) -> None:
        """Drop all that it derived."""

    def mend(self, loss: Loss) -> None:
        """Leave what it would have derived had the lost events never been there."""


def replay_sessions(consumer: Consumer, table: type[SQLModel], loss: Loss) -> None:
    """How to mend a table in which each row is made from one session alone."""
    delete_among(loss.db, table_of(table).c.session_id, loss.sessions)
    for events in loss.remains():
        consumer.consume(loss.db, events)
        loss.db.flush()


@dataclass(frozen=True)
class ConsumerHealth:
    name: str
    lag: int
    failures: int
    last_error: str
    outside: bool = False
    """It sends events out of Waypost, whose own tables are whole however it fares."""


class Outlet(Protocol):
    """Sends events elsewhere. It shares no transaction, and no rebuild moves its marks."""

    def request(self) -> None:
        """There may be new events. It neither blocks nor raises."""

    def health(self) -> Sequence[ConsumerHealth]: ...


class Coordinator:
    def __init__(
        self, workspace: Workspace, consumers: Sequence[Consumer], outlets: Sequence[Outlet] = ()
    ) -> None:
        self._workspace = workspace
        self._store = workspace.store
        self._consumers = consumers
        self._outlets = outlets

    def catch_up(self, *, flush: bool = False, on_progress: OnProgress | None = None) -> None:
        """Derive from all that is recorded. A failing consumer holds up no other, and never raises.

        `flush` tries even a consumer that is backing off.
        """
        with self._store.read() as db:
            end = _end_of_stream(db)
            states = _states(db, self._consumers)
        behind = [(c, s) for c, s in states if _is_behind(c, s, end)]
        marks = {c: _start(c, state) for c, state in behind if flush or self._is_due(state)}
        self._advance(marks, end, on_progress)
        if behind:
            self._workspace.changed()
        for outlet in self._outlets:
            outlet.request()

    def keep_up(self) -> None:
        """Derive whole batches amid a long intake, which must end with `catch_up`.

        The last events are left for that, so that it is the one to tell the listeners and outlets.
        So is a consumer that has failed or must start again.
        """
        latest = select(EventRow.id).order_by(col(EventRow.id).desc())
        with self._store.read() as db:
            end = db.exec(latest.offset(BATCH).limit(1)).first() or 0
            states = _states(db, self._consumers)
        sound = [(c, s) for c, s in states if s.version >= c.version and not s.failures]
        self._advance({c: state.mark for c, state in sound if state.mark < end}, end, None)

    def is_caught_up(self) -> bool:
        """Whether all that is recorded has been derived."""
        with self._store.read() as db:
            end = _end_of_stream(db)
            return not any(_is_behind(*pair, end) for pair in _states(db, self._consumers))

    def reset(self, db: Session) -> None:
        """Drop all derived state, within the caller's write. The next `catch_up` rebuilds it."""
        for consumer in self._consumers:
            _reset(db, consumer)
        _strip_errors(db)

    def mend(self, db: Session, erased: Sequence[Event]) -> None:
        """Take these out of all derived state, within the write that has just erased them."""
        _strip_errors(db)
        for consumer, state in _states(db, self._consumers):
            read = [event for event in erased if event.id <= state.mark]
            if erased and state.version != consumer.version:
                _reset(db, consumer)
            elif read:
                self._mend(consumer, Loss(db, read, state.mark))

    def health(self) -> list[ConsumerHealth]:
        with self._store.read() as db:
            own = [
                ConsumerHealth(state.name, _lag(db, state), state.failures, state.last_error)
                for _, state in _states(db, self._consumers)
            ]
        return own + [each for outlet in self._outlets for each in outlet.health()]

    def _advance(
        self, marks: dict[Consumer, int], end: int, on_progress: OnProgress | None
    ) -> None:
        total = sum(end - mark for mark in marks.values())
        while marks:
            # Consumers that are level read a batch once between them. Reading it before the
            # write also leaves other writers a gap.
            mark = min(marks.values())
            with self._store.read() as db:
                events = queries.after_mark(db, mark, BATCH)
                read_in = self._store.generation(db)
            for consumer in [consumer for consumer, at in marks.items() if at == mark]:
                moved = self._step(consumer, mark, events, end, read_in)
                if moved is None or moved >= end:
                    del marks[consumer]
                else:
                    marks[consumer] = moved
            if on_progress:
                on_progress(max(total - sum(end - at for at in marks.values()), 0), total)

    def _step(
        self, consumer: Consumer, mark: int, events: Sequence[Event], end: int, read_in: str
    ) -> int | None:
        """Save one batch and return the new mark; None if the consumer failed."""
        redactor = self._workspace.redactor
        try:
            with attempt(consumer.name, len(events), redactor), self._store.write() as db:
                state = _state(db, consumer)
                if state.version < consumer.version:
                    state = _reset(db, consumer)
                if state.mark != mark:
                    return state.mark  # another process got here first, or began a rebuild
                if self._store.generation(db) != read_in:
                    return mark  # they may have been forgotten or replaced meanwhile: read again
                consumer.consume(db, events)
                state.mark = events[-1].id if events else mark
                note_success(state)
                db.add(state)
        except Exception as error:  # noqa: BLE001 - `attempt` has logged it
            self._note_failure(consumer, error)
            return None
        return state.mark if events else end

    def _mend(self, consumer: Consumer, loss: Loss) -> None:
        """One that fails starts again: it may neither stop a forget nor keep what is forgotten."""
        db = loss.db
        try:
            with db.begin_nested():
                consumer.mend(loss)
        except Exception as error:  # noqa: BLE001 - its message may quote what is being forgotten
            logger.warning("%s starts again after a %s", consumer.name, type(error).__name__)
            _reset(db, consumer)

    def _is_due(self, state: ConsumerRow) -> bool:
        if state.failures < PATIENCE:
            return True
        with self._store.write() as db:
            return takes_its_turn(db.get_one(ConsumerRow, state.name))

    def _note_failure(self, consumer: Consumer, error: Exception) -> None:
        with self._store.write() as db:
            state = _state(db, consumer)
            note_failure(state, cause_of(error, self._workspace.redactor))
            db.add(state)


def _state(db: Session, consumer: Consumer) -> ConsumerRow:
    return db.get(ConsumerRow, consumer.name) or _new_state(consumer)


def _states(db: Session, consumers: Sequence[Consumer]) -> list[tuple[Consumer, ConsumerRow]]:
    stored = {row.name: row for row in db.exec(select(ConsumerRow))}
    return [(each, stored.get(each.name) or _new_state(each)) for each in consumers]


def _new_state(consumer: Consumer) -> ConsumerRow:
    return ConsumerRow(name=consumer.name, version=consumer.version)


def _is_behind(consumer: Consumer, state: ConsumerRow, end: int) -> bool:
    return state.mark < end or state.version < consumer.version


def _start(consumer: Consumer, state: ConsumerRow) -> int:
    return 0 if state.version < consumer.version else state.mark


def _reset(db: Session, consumer: Consumer) -> ConsumerRow:
    consumer.reset(db)
    return db.merge(_new_state(consumer))


def _strip_errors(db: Session) -> None:
    """Only an error's type stays: its message may quote what is being forgotten."""
    states: list[ConsumerRow | OutletRow] = [*db.exec(select(ConsumerRow))]
    states += db.exec(select(OutletRow))
    for state in states:
        state.last_error = state.last_error.partition(":")[0]


def _end_of_stream(db: Session) -> int:
    return db.exec(select(func.max(EventRow.id))).one() or 0


def _lag(db: Session, state: ConsumerRow) -> int:
    return db.exec(select(func.count()).where(EventRow.id > state.mark)).one()
