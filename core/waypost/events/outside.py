"""`wp.stores`: a program's own stores, which are sent the project's events as they come."""

import inspect
import re
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from uuid import uuid4

from sqlmodel import Session, col, delete, func, select

from waypost.errors import InputError, NotFoundError, StoreError
from waypost.events import coordinator
from waypost.events.coordinator import ConsumerHealth
from waypost.events.model import Event, EventType, is_message
from waypost.events.queries import EVENT, EventFilter
from waypost.events.stream import Events
from waypost.events.workspace import Workspace
from waypost.home import PRIVATE_FILE, Home, make_private_folder
from waypost.store import identity
from waypost.store.columns import digest
from waypost.store.tables.bookkeeping import OutletRow

if TYPE_CHECKING:
    from filelock import BaseFileLock


# --- What an outside store is given, and the words in which it says what it wants.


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


def _turns(events: Sequence[Event]) -> int:
    """However much the agent says before the user speaks again is one turn."""
    turns = 0
    answered: dict[int | None, bool] = {}
    for event in filter(is_message, events):
        is_reply = event.type is EventType.ASSISTANT_MESSAGE
        turns += is_reply and not answered.get(event.session_id)
        answered[event.session_id] = is_reply
    return turns


# --- Sends the stream to one outside store, on a thread of its own, so that it holds nobody up.

BATCH = 200
SHOWN_TO_A_TRIGGER = 2000
_WAITING_REQUESTS = 64
"""Beyond these the oldest is dropped, which loses nothing: a later one covers its events."""


@dataclass(frozen=True)
class OutsideStore:
    name: str
    save: Callable[[Batch], object]
    trigger: Callable[[Sequence[Event]], bool]
    keep: Callable[[Event], bool]
    extract: Extractor | None


@dataclass(frozen=True)
class _FeedRequest:
    end: int
    flush: bool
    context: Context = field(default_factory=copy_context)
    """The caller's, so that a span has the caller's as its parent."""


def lock_on(home: Home, *name: object) -> "BaseFileLock":
    """Keeps out other threads and other processes. The system frees it if its holder is killed."""
    from filelock import FileLock

    make_private_folder(home.data / "locks")
    return FileLock(home.data / "locks" / digest(*name).hex(), mode=PRIVATE_FILE)


class StoreFeed:
    def __init__(self, workspace: Workspace, store: OutsideStore, state: OutletRow) -> None:
        self._workspace = workspace
        self._events = Events(workspace)
        self._store = store
        self._id = (state.project_id, state.name)
        self._seen = state.mark
        self._since_trigger: deque[Event] = deque(maxlen=SHOWN_TO_A_TRIGGER)
        self._extracted: tuple[list[int], Batch] | None = None
        self._requests: deque[_FeedRequest] = deque(maxlen=_WAITING_REQUESTS)
        self._guard = threading.Condition()
        self._thread: threading.Thread | None = None

    def request(self, end: int, *, flush: bool = False) -> None:
        with self._guard:
            if len(self._requests) == _WAITING_REQUESTS:
                flush = flush or self._requests[0].flush
            self._requests.append(_FeedRequest(end, flush))
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name=self._id[1], daemon=True)
                self._thread.start()

    def wait(self, seconds: float | None) -> bool:
        with self._guard:
            # A store that waits from inside its own `save` would wait for ever.
            is_own = self._thread is threading.current_thread()
            return not is_own and self._guard.wait_for(lambda: self._thread is None, seconds)

    def cancel(self) -> None:
        with self._guard:
            self._requests.clear()

    def _work(self) -> None:
        while request := self._next_request():
            request.context.run(self._serve, request)

    def _next_request(self) -> _FeedRequest | None:
        with self._guard:
            if self._requests:
                return self._requests.popleft()
            self._thread = None
            self._guard.notify_all()
            return None

    def _serve(self, request: _FeedRequest) -> None:
        """The boundary: not even `sys.exit` in a store goes further."""
        try:
            if request.flush:
                self._seen = max(self._seen, request.end)
                self._since_trigger.clear()
            elif not self._is_triggered(request.end):
                return
            with lock_on(self._workspace.home, *self._id):
                if request.flush or self._takes_its_turn():
                    self._send_through(request.end)
        except BaseException as error:  # noqa: BLE001
            cause = coordinator.cause_of(error, self._workspace.redactor)
            coordinator.logger.debug("%s stays behind: %s", self._store.name, cause)
            with suppress(StoreError), self._workspace.store.write() as db:
                if state := db.get(OutletRow, self._id):
                    coordinator.note_failure(state, cause)

    def _is_triggered(self, end: int) -> bool:
        while events := self._between(self._seen, end):
            self._seen = events[-1].id
            self._since_trigger += events
            if self._store.trigger(tuple(self._since_trigger)):
                self._seen = end
                self._since_trigger.clear()
                return True
        return False

    def _takes_its_turn(self) -> bool:
        with self._workspace.store.write() as db:
            state = db.get(OutletRow, self._id)
            return state is not None and coordinator.takes_its_turn(state)

    def _send_through(self, end: int) -> None:
        while state := self._open_batch(end):
            self._send(state.batch_key, self._between(state.mark, state.batch_end))
            with self._workspace.store.write() as db:
                if (stored := db.get(OutletRow, self._id)) and stored.batch_key == state.batch_key:
                    stored.mark, stored.batch_key = state.batch_end, ""
                    coordinator.note_success(stored)

    def _open_batch(self, end: int) -> OutletRow | None:
        """The batch that failed or was cut off; else the next one; None when all is sent."""
        with self._workspace.store.read() as db:
            state = db.get(OutletRow, self._id)
        if state is None or state.batch_key:
            return state
        if not (events := self._between(state.mark, end)):
            return None
        with self._workspace.store.write() as db:
            if state := db.get(OutletRow, self._id):
                state.batch_end, state.batch_key = events[-1].id, uuid4().hex
            return state

    def _send(self, key: str, events: Sequence[Event]) -> None:
        # A model's unreviewed notes could reach an agent from there.
        events = [event for event in events if event.type is not EventType.READING]
        whole = (self._events.whole(event.ref) if event.shortened else event for event in events)
        if kept := tuple(filter(self._store.keep, whole)):
            with coordinator.attempt(self._store.name, len(kept), self._workspace.redactor, key):
                batch = self._batch(key, kept)
                if (batch.events or batch.facts) and inspect.isawaitable(
                    saving := self._store.save(batch)
                ):
                    _finish(saving)

    def _batch(self, key: str, events: Sequence[Event]) -> Batch:
        if self._store.extract is None:
            return Batch(key, events=events)
        # Kept for a retry, which would otherwise pay a model again and get other words.
        numbers, kept = [event.id for event in events], self._extracted
        if kept is None or (kept[0], kept[1].key) != (numbers, key):
            kept = self._extracted = (numbers, Batch(key, facts=tuple(self._store.extract(events))))
        return kept[1]

    def _between(self, mark: int, end: int) -> list[Event]:
        arrived = self._events.arrived_after(mark, EventFilter(tuple(EventType)), limit=BATCH)
        return [event for event in arrived if event.id <= end]


def _finish(saving: Awaitable[object]) -> None:
    """An `async def save` has done nothing until it is awaited."""
    import asyncio

    async def finish() -> None:
        await saving

    asyncio.run(finish())


# --- `wp.stores`: a program's own stores, which are sent the project's events as they come.

CLOSING_SECONDS = 30
_NAME = re.compile(r"\w[\w.-]{0,59}")


class OutsideStores:
    """A store's mark is kept under its name, so the next run of the program carries on from it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._deliveries: dict[str, StoreFeed] = {}

    def register(
        self,
        name: str,
        save: Callable[[Batch], object],
        *,
        trigger: Callable[[Sequence[Event]], bool] = bool,
        keep: Callable[[Event], bool] = is_message,
        extract: Extractor | None = None,
        history: bool = False,
    ) -> None:
        """Have `save` called with each batch, at least once. It fails by raising.

        `trigger` is shown the events since it last fired, and by default fires at any. `keep`
        chooses those to send, and `extract` turns them into facts. A new name starts from now,
        or with `history` from the project's first event.
        """
        if not _NAME.fullmatch(name):
            raise InputError("A store's name is up to 60 letters, digits, dots and dashes.")
        if name in self._deliveries:
            raise InputError(f"A store named {name} is registered already. Choose another name.")
        if not all(map(callable, (save, trigger, keep, extract or bool))):
            raise InputError("A store's save, trigger, keep and extract must each be callable.")
        project_id = self._workspace.project_id
        start = 0 if history else Events(self._workspace).latest_number()
        with self._workspace.store.write() as db:
            state = db.get(OutletRow, (project_id, name))
            db.add(state := state or OutletRow(project_id=project_id, name=name, mark=start))
        store = OutsideStore(name, save, trigger, keep, extract)
        self._deliveries[name] = StoreFeed(self._workspace, store, state)

    def request(self) -> None:
        """Show each trigger what is new. Recording does so; call it for other processes' events."""
        self._request(flush=False)

    def wait(self, timeout: float | None = None) -> bool:
        """Until the saves that were requested have been tried. False if time ran out."""
        started, done = time.monotonic(), True
        for delivery in list(self._deliveries.values()):
            left = None if timeout is None else max(started + timeout - time.monotonic(), 0)
            done = delivery.wait(left) and done
        return done

    def flush(self, timeout: float | None = None) -> Sequence[ConsumerHealth]:
        """Send all that waits, whatever the triggers and the back-off say, and wait for it."""
        self._request(flush=True)
        self.wait(timeout)
        return self.health()

    def remove(self, name: str) -> None:
        """Drop a store and its mark, whichever program registered it."""
        if delivery := self._deliveries.pop(name, None):
            delivery.cancel()
        named = (col(OutletRow.project_id).in_(self._family()), col(OutletRow.name) == name)
        with self._workspace.store.write() as db:
            if not db.exec(delete(OutletRow).where(*named)).rowcount:
                raise NotFoundError(f"This project has no store {name}. See `waypost stores`.")

    def health(self) -> Sequence[ConsumerHealth]:
        """Every store of the project, whether or not its program is running."""
        with self._workspace.store.read() as db:
            if db.exec(select(OutletRow.name).limit(1)).first() is None:
                return []
        family = self._family()
        query = select(OutletRow).where(col(OutletRow.project_id).in_(family))
        with self._workspace.store.read() as db:
            return [_health(db, state, family) for state in db.exec(query.order_by(OutletRow.name))]

    def close(self) -> None:
        """What is not sent in time waits for the program's next run."""
        self.wait(CLOSING_SECONDS)
        while self._deliveries:
            self._deliveries.popitem()[1].cancel()

    def _request(self, *, flush: bool) -> None:
        if self._deliveries:
            with suppress(StoreError):  # the next request covers these events too
                end = Events(self._workspace).latest_number()
                for delivery in list(self._deliveries.values()):
                    delivery.request(end, flush=flush)

    def _family(self) -> tuple[int, ...]:
        """Looking does not make the folder a project."""
        known = self._workspace.known_project(self._workspace.checkout)
        with self._workspace.store.read() as db:
            return identity.family(db, known) if known else ()


def _health(db: Session, state: OutletRow, family: tuple[int, ...]) -> ConsumerHealth:
    unsent = select(func.count()).where(EVENT.id > state.mark, (EVENT.project_id + 0).in_(family))
    lag = db.exec(unsent).one()
    return ConsumerHealth(state.name, lag, state.failures, state.last_error, outside=True)
