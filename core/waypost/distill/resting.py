"""How long the background leaves a model alone, after a used-up quota or a failure."""

from contextlib import suppress
from dataclasses import asdict, dataclass

from waypost.events.workspace import Workspace
from waypost.files import read_json, remove, short_key, write_json

_FOR_A_QUOTA = 1800
"""Seconds, where the model does not say when it resets. A refused call costs nothing."""
_AFTER_A_FAILURE, _LONGEST = 300, 86_400


@dataclass(frozen=True)
class Rest:
    until: float = 0
    why: str = ""
    failures: int = 0
    """In a row. A used-up quota is none."""


class Resting:
    def __init__(self, workspace: Workspace, who: str) -> None:
        self._clock = workspace.clock
        self._file = str(workspace.home.data / "logs" / f"rest-{short_key(who)}.json")

    @property
    def last(self) -> Rest:
        try:
            return Rest(**read_json(self._file))
        except TypeError:
            return Rest()

    @property
    def is_on(self) -> bool:
        return 0 < self.last.until - self._clock().timestamp() <= _LONGEST

    def for_quota(self, why: str, seconds: float | None) -> None:
        self._begin(seconds or _FOR_A_QUOTA, why, 0)

    def after_failure(self, why: str) -> None:
        failures = self.last.failures
        self._begin(_AFTER_A_FAILURE * 2 ** min(failures, 6), why, failures + 1)

    def end(self) -> None:
        remove(self._file)

    def _begin(self, seconds: float, why: str, failures: int) -> None:
        until = self._clock().timestamp() + min(seconds, _LONGEST)
        with suppress(OSError):  # it is then only asked sooner
            write_json(self._file, asdict(Rest(until, why, failures)))
