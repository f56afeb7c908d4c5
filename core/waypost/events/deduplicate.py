"""Tells a new event from another report of one that is already stored.

A report's *key* catches the same report arriving twice. Its *likeness* catches one event arriving
by two channels, such as a hook and later the transcript: the nth report of a likeness on one
channel is the same event as the nth on another.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import product
from typing import Any

from sqlalchemy import bindparam
from sqlmodel import Session, col, delete, func, select, update

from waypost.events import blobs
from waypost.events.model import Channel, Draft
from waypost.events.own_text import strip_own_text
from waypost.redaction.redactor import MARKER
from waypost.store.bulk import rows_among
from waypost.store.columns import chunks, digest
from waypost.store.engine import Store
from waypost.store.tables.bookkeeping import ArrivalRow
from waypost.store.tables.evidence import EventRow, SessionRow

TWIN = 0
"""The event number of a report whose event had arrived by another channel."""
SALVAGED = "salvaged"
"""The channel of an arrival that stands in for one which a damaged store lost."""
SALVAGED_UNTIL = digest(SALVAGED)
"""Marks the time after which no event has such an arrival."""


def key_of(draft: Draft, channel: Channel) -> bytes:
    return digest(draft.host, channel.value, draft.key)


def likeness_of(draft: Draft) -> bytes:
    if draft.call_id:
        return digest(draft.host, draft.session, draft.call_id)
    return _of_words(draft, _words(draft.text, draft.command))


def _of_words(draft: Draft, words: str) -> bytes:
    return digest(draft.host, draft.session, draft.tool or draft.type.value, words, *draft.files)


def known(db: Session, keys: Iterable[bytes]) -> dict[bytes, int | None]:
    """The event of each key that has arrived before; None where it has been forgotten."""
    query = select(ArrivalRow.key, ArrivalRow.event_id)
    return dict(rows_among(db, query, ArrivalRow.key, keys))


def revive(db: Session, keys_or_likenesses: Iterable[bytes]) -> None:
    """Let forgotten events arrive again, by any channel."""
    for some in chunks(keys_or_likenesses):
        is_named = col(ArrivalRow.key).in_(some) | col(ArrivalRow.likeness).in_(some)
        forgotten = select(ArrivalRow.likeness).where(is_named, col(ArrivalRow.event_id).is_(None))
        db.exec(
            delete(ArrivalRow).where(
                col(ArrivalRow.likeness).in_(forgotten),
                func.coalesce(ArrivalRow.event_id, TWIN) == TWIN,
            )
        )


def resemblance(host: str, session: str, row: Mapping[str, Any]) -> bytes:
    """The likeness of a `SALVAGED` arrival: all that a stored event still tells of its report."""
    return digest(SALVAGED, host, session, row["type"], row["summary"])


def claim_salvaged(db: Session, likeness: bytes) -> int | None:
    """The earliest such event that is without a true arrival. The caller gives it one."""
    waiting = select(ArrivalRow.key, ArrivalRow.event_id).where(
        ArrivalRow.likeness == likeness, col(ArrivalRow.event_id).is_not(None)
    )
    if not (found := db.exec(waiting.order_by(col(ArrivalRow.event_id))).first()):
        return None
    db.exec(delete(ArrivalRow).where(col(ArrivalRow.key) == found[0]))
    return found[1]


def make_twin(db: Session, key: bytes) -> None:
    """Of a forgotten event's report, once another channel has brought the event back."""
    db.exec(update(ArrivalRow).where(col(ArrivalRow.key) == key).values(event_id=TWIN))


class Twins:
    """How often each channel has reported each likeness."""

    def __init__(self, db: Session, likenesses: Collection[bytes]) -> None:
        self._counts: defaultdict[bytes, dict[str, int]] = defaultdict(dict)
        self._forgotten: defaultdict[bytes, list[tuple[str, bytes]]] = defaultdict(list)
        group = (col(ArrivalRow.likeness), col(ArrivalRow.channel))
        counts = select(*group, func.count()).group_by(*group)
        forgotten = select(*group, ArrivalRow.key).where(col(ArrivalRow.event_id).is_(None))
        for likeness, channel, count in rows_among(db, counts, ArrivalRow.likeness, likenesses):
            self._counts[likeness][channel] = count
        for likeness, channel, key in rows_among(db, forgotten, ArrivalRow.likeness, self._counts):
            self._forgotten[likeness].append((channel, key))

    def take_forgotten(self, likeness: bytes, channel: Channel) -> bytes | None:
        """The key of another channel's report of such an event that was forgotten, once each."""
        reports = self._forgotten.get(likeness, [])
        if other := next((report for report in reports if report[0] != channel.value), None):
            reports.remove(other)
        return other and other[1]

    def is_first(self, likeness: bytes, channel: Channel) -> bool:
        """Count one more report, and say whether no other channel was ahead with it."""
        counts = self._counts[likeness]
        earlier = counts.get(channel, 0)
        is_first = earlier == max(counts.values(), default=0)
        counts[channel] = earlier + 1
        return is_first


# --- Recognises an event that a hook reported while redaction had other rules or patterns.
#
# An event with no id is matched with its twin by its redacted words. If those came out differently
# then, an import would store it a second time, or bring it back after it was forgotten.

_MOST_COMBINED = 5
_MARKED = (
    select(EventRow.text, EventRow.whole_text, EventRow.command)
    .join(SessionRow, col(SessionRow.id) == EventRow.session_id)
    .where(SessionRow.host == bindparam("host"), SessionRow.name == bindparam("name"))
    .where(EventRow.channel == Channel.HOOK)
    .where(
        (col(EventRow.text) + EventRow.command).contains("[redacted:")
        | col(EventRow.whole_text).is_not(None)
    )
)


class EarlierWordings:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._marked: dict[tuple[str, str], set[str]] = {}

    def likeness(self, draft: Draft, clean: Draft) -> bytes:
        """The one under which a transcript's event has arrived before, or else today's."""
        if clean.call_id:
            return likeness_of(clean)
        said, today = (
            _words(strip_own_text(draft.text), draft.command),
            _words(clean.text, clean.command),
        )
        stored = (words for words in self._marked_in(clean) if _behind(words, said) is not None)
        wordings = dict.fromkeys([today, *stored, *_less_redacted(today, said)])
        likenesses = [_of_words(clean, words) for words in wordings]
        if len(likenesses) == 1:
            return likenesses[0]
        query, among = select(ArrivalRow.likeness), col(ArrivalRow.likeness).in_
        with self._store.read() as db:
            known = {
                each for some in chunks(likenesses) for each in db.exec(query.where(among(some)))
            }
        return next(filter(known.__contains__, likenesses), likenesses[0])

    def _marked_in(self, draft: Draft) -> set[str]:
        """The words of the session's hook events that have a marker."""
        if (name := (draft.host, draft.session)) not in self._marked:
            with self._store.read() as db:
                rows = db.connection().execute(_MARKED, {"host": name[0], "name": name[1]}).all()
                self._marked[name] = {_words(blobs.fetch(db, key, a), b) for a, key, b in rows}
        return self._marked[name]


def _words(*texts: str) -> str:
    return "".join("".join(texts).split())


def _behind(redacted: str, said: str) -> list[str] | None:
    """What each marker stands for, if the rest is the same."""
    first, *pieces = re.split(MARKER, redacted)
    if not (pieces and said.startswith(first) and said.endswith(pieces[-1])):
        return None
    hidden, at = [], len(first)
    for index, piece in enumerate(pieces, 1):
        end = len(said) - len(piece) if index == len(pieces) else said.find(piece, at + 1)
        if end <= at:
            return None
        hidden.append(said[at:end])
        at = end + len(piece)
    return hidden


def _less_redacted(today: str, said: str) -> list[str]:
    """The words with any of today's markers missing. A forgotten event has only its digest left."""
    hidden = _behind(today, said) or []
    if not hidden or len(hidden) > _MOST_COMBINED:
        return [said]
    pieces = re.split(f"({MARKER})", today)
    choices = [(piece, hidden[at // 2]) if at % 2 else (piece,) for at, piece in enumerate(pieces)]
    return [*map("".join, product(*choices))]
