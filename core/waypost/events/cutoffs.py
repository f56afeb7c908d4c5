"""What happened in a forgotten session or project before it was forgotten stays out.

Only its transcript may have told of it, so there need be no arrival to keep it out.
"""

from collections.abc import Mapping
from datetime import datetime

from waypost.events import tombstones
from waypost.events.placement import checkout_of


class Cutoffs:
    def __init__(self, by_mark: Mapping[bytes, datetime]) -> None:
        self.by_mark = by_mark
        self._by_session: dict[tuple[str, str], list[datetime]] = {}

    def cover(
        self, host: str, session: str, folder: str, at: datetime, now: datetime | None = None
    ) -> bool:
        """Give `now` for a live event, which no time in the future stops."""
        if not self.by_mark:
            return False
        name = (host, session)
        if name not in self._by_session:
            marks = {tombstones.of_session(*name), *_marks_of(folder)}
            self._by_session[name] = [self.by_mark[mark] for mark in marks & self.by_mark.keys()]
        return any(at <= until <= (now or until) for until in self._by_session[name])


def _marks_of(folder: str) -> set[bytes]:
    if not folder:
        return set()
    checkout = checkout_of(folder)
    return {*map(tombstones.of_folder, (checkout.root, checkout.repository))}
