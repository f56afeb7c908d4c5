"""Sends the stream to one outside store, on a thread of its own, so that it holds nobody up."""

import inspect
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from uuid import uuid4

from waypost.errors import StoreError
from waypost.events import attempts
from waypost.events.batches import Batch, Extractor
from waypost.events.model import Event
from waypost.events.queries import EventFilter
from waypost.events.stream import Events
from waypost.events.vocabulary import EventType
from waypost.events.workspace import Workspace
from waypost.home import PRIVATE_FILE, Home, make_private_folder
from waypost.store.columns import digest
from waypost.store.tables.outside import OutletRow

if TYPE_CHECKING:
    from filelock import BaseFileLock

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
class _Request:
    end: int
    flush: bool
    context: Context = field(default_factory=copy_context)
    """The caller's, so that a span has the caller's as its parent."""


def lock_on(home: Home, *name: object) -> "BaseFileLock":
    """Keeps out other threads and other processes. The system frees it if its holder is killed."""
    from filelock import FileLock

    make_private_folder(home.data / "locks")
    return FileLock(home.data / "locks" / digest(*name).hex(), mode=PRIVATE_FILE)


class Delivery:
    def __init__(self, workspace: Workspace, store: OutsideStore, state: OutletRow) -> None:
        self._workspace = workspace
        self._events = Events(workspace)
        self._store = store
        self._id = (state.project_id, state.name)
        self._seen = state.mark
        self._since_trigger: deque[Event] = deque(maxlen=SHOWN_TO_A_TRIGGER)
        self._extracted: tuple[list[int], Batch] | None = None
        self._requests: deque[_Request] = deque(maxlen=_WAITING_REQUESTS)
        self._guard = threading.Condition()
        self._thread: threading.Thread | None = None

    def request(self, end: int, *, flush: bool = False) -> None:
        with self._guard:
            if len(self._requests) == _WAITING_REQUESTS:
                flush = flush or self._requests[0].flush
            self._requests.append(_Request(end, flush))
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

    def _next_request(self) -> _Request | None:
        with self._guard:
            if self._requests:
                return self._requests.popleft()
            self._thread = None
            self._guard.notify_all()
            return None

    def _serve(self, request: _Request) -> None:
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
            cause = attempts.cause_of(error, self._workspace.redactor)
            attempts.logger.debug("%s stays behind: %s", self._store.name, cause)
            with suppress(StoreError), self._workspace.store.write() as db:
                if state := db.get(OutletRow, self._id):
                    attempts.note_failure(state, cause)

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
            return state is not None and attempts.takes_its_turn(state)

    def _send_through(self, end: int) -> None:
        while state := self._open_batch(end):
            self._send(state.batch_key, self._between(state.mark, state.batch_end))
            with self._workspace.store.write() as db:
                if (stored := db.get(OutletRow, self._id)) and stored.batch_key == state.batch_key:
                    stored.mark, stored.batch_key = state.batch_end, ""
                    attempts.note_success(stored)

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
            with attempts.attempt(self._store.name, len(kept), self._workspace.redactor, key):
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
