"""Marks: digests by which a record is known in any store, under any number.

An import finds by them what it has already. `forget` leaves them behind as tombstones.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from sqlmodel import Session, col, select

from waypost.events.model import Channel
from waypost.kinds import RefKind, parse_ref
from waypost.store.bulk import delete_among, insert_missing, rows_among
from waypost.store.columns import digest
from waypost.store.operations import Change
from waypost.store.tables.bookkeeping import TombstoneRow

if TYPE_CHECKING:
    from waypost.store.table_specs import TableSpec

REF = re.compile(rf"\b(?:{'|'.join(RefKind)})[0-9]{{1,15}}\b")
CITATION = re.compile(rf"(?<=\[){REF.pattern}(?=\])")
SELF_NAMING = (Channel.TRANSCRIPT, Channel.HOOK)
"""The host names the events of these channels, so their arrivals are the same in any store."""
SHORTEST_LINE = 16

_WORD = re.compile(r"\w+")
_BULLET = re.compile(r"^\s*\d+[.)]\s")


def of_event(row: Mapping[str, Any], session: str) -> bytes:
    """For the other channels, whose arrivals are named with one store's numbers."""
    own = row["source_id"] if row["channel"] == Channel.RECORD else ""
    return digest(
        "event", session, own, row["type"], _plain(row["at"]), REF.sub("", row["summary"])
    )


def of_change(at: datetime, action: str, change: Change) -> bytes:
    kind, _ = parse_ref(change.ref)
    return digest("change", _plain(at), action, kind, _plain(change.label))


def of_record(spec: "TableSpec", row: Mapping[str, Any]) -> bytes:
    own = (name for name in spec.same.split() if name not in spec.links)
    return digest(spec.name, *(_plain(row[name]) for name in own))


def of_path(path: str) -> bytes:
    return digest("path", path)


def of_session(host: str, name: str) -> bytes:
    return digest("session", host, name)


def of_folder(path: str) -> bytes:
    return digest("folder", path)


def of_report(key: bytes) -> bytes:
    """Of one that never arrived. An arrival would count as the twin of a later one like it."""
    return digest("report", key.hex())


def of_line(line: str) -> bytes:
    """Case, markup and punctuation make no difference."""
    return digest("line", *_WORD.findall(_BULLET.sub("", _plain(line)).casefold()))


def of_lines(text: str) -> Iterator[bytes]:
    """A short line says too little to be kept out of other texts."""
    yield of_line(text)
    yield from (of_line(line) for line in text.splitlines() if len(line.strip()) >= SHORTEST_LINE)


def bury(db: Session, marks: Iterable[bytes]) -> None:
    insert_missing(db, TombstoneRow, [{"key": mark} for mark in sorted(set(marks))])


def bury_until(db: Session, marks: Mapping[bytes, datetime]) -> None:
    """Of two times for one mark, the later holds."""
    earlier = cutoffs(db)
    rows = [{"key": key, "until": max(at, earlier.get(key, at))} for key, at in marks.items()]
    delete_among(db, TombstoneRow.key, marks)
    insert_missing(db, TombstoneRow, rows)


def cutoffs(db: Session) -> dict[bytes, datetime]:
    timed = select(TombstoneRow.key, TombstoneRow.until).where(col(TombstoneRow.until).is_not(None))
    return {key: until for key, until in db.exec(timed) if until}


def buried(db: Session, marks: Iterable[bytes]) -> set[bytes]:
    return {key for (key,) in rows_among(db, select(TombstoneRow.key), TombstoneRow.key, {*marks})}


def has_any(db: Session) -> bool:
    return db.exec(select(TombstoneRow.key).limit(1)).first() is not None


def _plain(value: object) -> str:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat()
    return value.hex() if isinstance(value, bytes) else CITATION.sub("", str(value))
