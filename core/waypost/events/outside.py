"""`wp.stores`: a program's own stores, which are sent the project's events as they come."""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from sqlmodel import Session, col, delete, func, select

from waypost.errors import InputError, NotFoundError, StoreError
from waypost.events.batches import Batch, Extractor, is_message
from waypost.events.coordinator import ConsumerHealth, Coordinator
from waypost.events.delivery import Delivery, OutsideStore
from waypost.events.model import Event
from waypost.events.queries import EVENT
from waypost.events.stream import Events
from waypost.events.workspace import Workspace
from waypost.store import identity
from waypost.store.tables.outside import OutletRow

CLOSING_SECONDS = 30
_NAME = re.compile(r"\w[\w.-]{0,59}")


class OutsideStores:
    """A store's mark is kept under its name, so the next run of the program carries on from it."""

    def __init__(self, workspace: Workspace, coordinator: Coordinator) -> None:
        self._workspace = workspace
        self._deliveries: dict[str, Delivery] = {}
        coordinator.attach(self)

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
        self._deliveries[name] = Delivery(self._workspace, store, state)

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
