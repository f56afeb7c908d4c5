"""Tells a new event from another report of one that is already stored.

A report's *key* catches the same report arriving twice. Its *likeness* catches one event arriving
by two channels, such as a hook and later the transcript: the nth report of a likeness on one
channel is the same event as the nth on another.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from sqlmodel import Session, col, delete, func, select

from waypost.events.model import Draft
from waypost.events.vocabulary import Channel
from waypost.store.bulk import chunks
from waypost.store.columns import digest
from waypost.store.tables.evidence import ArrivalRow

TWIN = 0
"""The event number of a report whose event had arrived by another channel."""


def key_of(draft: Draft, channel: Channel) -> bytes:
    return digest(draft.host, channel.value, draft.key)


def likeness_of(draft: Draft) -> bytes:
    if draft.call_id:
        return digest(draft.host, draft.session, draft.call_id)
    words = "".join((draft.text + draft.command).split())
    return digest(draft.host, draft.session, draft.tool or draft.type.value, words, *draft.files)


def known(db: Session, keys: Iterable[bytes]) -> dict[bytes, int | None]:
    """The event of each key that has arrived before; None where it has been forgotten."""
    query = select(ArrivalRow.key, ArrivalRow.event_id)
    return {
        key: event_id
        for some in chunks(keys)
        for key, event_id in db.connection().execute(query.where(col(ArrivalRow.key).in_(some)))
    }


def revive(db: Session, keys: Iterable[bytes]) -> None:
    """Let forgotten events arrive again, by any channel."""
    for some in chunks(keys):
        forgotten = select(ArrivalRow.likeness).where(
            col(ArrivalRow.key).in_(some), col(ArrivalRow.event_id).is_(None)
        )
        db.exec(
            delete(ArrivalRow).where(
                col(ArrivalRow.likeness).in_(forgotten),
                func.coalesce(ArrivalRow.event_id, TWIN) == TWIN,
            )
        )


class Twins:
    """How often each channel has reported each likeness."""

    def __init__(self, db: Session, likenesses: Collection[bytes]) -> None:
        self._counts: defaultdict[bytes, Counter[str]] = defaultdict(Counter)
        group = (col(ArrivalRow.likeness), col(ArrivalRow.channel))
        query = select(*group, func.count()).group_by(*group)
        for some in chunks(likenesses):
            rows = db.connection().execute(query.where(col(ArrivalRow.likeness).in_(some)))
            for likeness, channel, count in rows:
                self._counts[likeness][channel] = count

    def is_first(self, likeness: bytes, channel: Channel) -> bool:
        """Count one more report, and say whether no other channel was ahead with it."""
        counts = self._counts[likeness]
        is_first = counts[channel.value] == max(counts.values(), default=0)
        counts[channel.value] += 1
        return is_first
