"""The questions that a model has under way, so that another thread can stop them."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from waypost.errors import ModelError


class Call:
    """One question under way, which another thread can stop."""

    def __init__(self) -> None:
        self.is_stopped = False
        self._ends: list[Callable[[], None]] = []

    def stop(self) -> None:
        self.is_stopped = True
        for end in [*self._ends]:
            end()

    def check(self) -> None:
        if self.is_stopped:
            raise ModelError("The call was stopped.")

    def ends_by(self, end: Callable[[], None]) -> None:
        self._ends.append(end)
        if self.is_stopped:
            end()

    def let_go(self) -> None:
        self._ends.clear()


class Calls:
    """Those that one model has under way."""

    def __init__(self) -> None:
        self._open: set[Call] = set()
        self._changed = threading.Condition()

    def __len__(self) -> int:
        return len(self._open)

    @contextmanager
    def begin(self) -> Iterator[Call]:
        call = Call()
        with self._changed:
            self._open.add(call)
        try:
            yield call
        finally:
            with self._changed:
                self._open.remove(call)
                self._changed.notify_all()

    def stop(self, *, wait: float = 0) -> None:
        """`wait` is the seconds that they get to clear up after themselves."""
        with self._changed:
            for call in self._open:
                call.stop()
            self._changed.wait_for(lambda: not self._open, wait)
