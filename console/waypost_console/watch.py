"""Notices what hooks, the command line or another console do to the store."""

from collections.abc import Callable

from textual.dom import DOMNode

from waypost import Glance, Waypost
from waypost_console.loading import Loader, OnFailure

POLL_SECONDS = 0.4


class StoreWatch:
    def __init__(
        self,
        owner: DOMNode,
        wp: Waypost,
        on_change: Callable[[Glance], None],
        on_failure: OnFailure,
    ) -> None:
        self._owner, self._wp, self._on_change = owner, wp, on_change
        self._looking = Loader(owner, on_failure)
        # Deriving can take long or wait for another writer, and must not hold up the looking.
        self._deriving = Loader(owner, on_failure)
        self._revision: object = None

    def start(self) -> None:
        self.look()
        self._owner.set_interval(POLL_SECONDS, self.look)

    def look(self) -> None:
        self._looking.request(self._read, self._tell)

    def _read(self) -> Glance | None:
        revision = self._wp.revision()
        if revision == self._revision:
            return None
        glance = self._wp.status()
        self._revision = revision
        return glance

    def _tell(self, glance: Glance | None) -> None:
        if glance:
            self._on_change(glance)
            self._deriving.request(self._wp.capture.drain, lambda _count: None)
