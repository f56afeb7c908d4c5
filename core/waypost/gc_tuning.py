"""Keeps Python's garbage collector from costing a short process a quarter of its time."""

import atexit
import gc

_WHILE_LOADING, _AT_WORK = 300_000, 50_000
"""New objects before it runs. Loading the store makes fewer than the first, and no garbage."""


def defer_gc() -> None:
    """For a process of Waypost's own. What is there at the first collection is never looked at."""
    gc.set_threshold(_WHILE_LOADING)
    gc.callbacks.append(_settle)
    atexit.register(gc.freeze)  # nor is anything looked at on the way out


class FrozenGc:
    """For long work in any process, whose batches would have all that is loaded walked again."""

    def __enter__(self) -> None:
        self._is_needed = gc.get_threshold()[0] < _AT_WORK and not gc.get_freeze_count()
        if self._is_needed:
            gc.freeze()

    def __exit__(self, *_: object) -> None:
        if self._is_needed:
            gc.unfreeze()


def _settle(_phase: str, _info: object) -> None:
    gc.callbacks.remove(_settle)
    gc.freeze()
    gc.set_threshold(_AT_WORK)
