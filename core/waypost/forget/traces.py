"""How what is forgotten is known in a backup or an export, where it may have another number."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlmodel import Session, col, select

from waypost.forget.erase_plan import Doomed
from waypost.refs import RefKind
from waypost.store.bulk import chunks
from waypost.store.operations import Change
from waypost.store.tables import metadata
from waypost.store.tables.evidence import SessionRow
from waypost.transfer.layout import plain

TELLING = {
    "session": "id name",
    "event": "session_id type at",
    "checkout": "path",
    "candidate": "claim",
    "verdict": "claim",
    "rule": "text",
    "memory": "text",
    "goal": "text",
    "checkpoint": "at occasion",
    "receipt": "at query",
    "page_version": "digest",
    "compaction": "at session",
    "piece": "key",
    "change": "ref before after",
}
"""The columns that say which record a row is. Sessions come first, since events name them."""
_WORDED = ("candidate", "verdict", "rule", "memory", "goal")
_WORDED_KINDS = (RefKind.BELIEF, RefKind.RULE, RefKind.MEMORY, RefKind.GOAL)

Rows = Iterable[tuple[str, Mapping[str, Any]]]
"""Each with its table's name."""


@dataclass(frozen=True)
class Traces:
    marks: set[tuple[object, ...]] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.marks)

    def are_in(self, rows: Rows) -> bool:
        return any(mark in self.marks for mark in _marks(rows))


def traces_of(db: Session, doomed: Doomed) -> Traces:
    """Call it before the erasure."""
    records = doomed.records
    worded = [kind.ref(number) for kind in _WORDED_KINDS for number in records[kind]]
    pages = _among(db, "change", "ref", map(RefKind.PAGE.ref, doomed.pages.pages))
    versions = {(row["after"] or {}).get("version") for _, row in pages} | doomed.pages.versions
    sources = (
        [
            ("session", {"id": n, "name": name})
            for n, name in db.exec(select(col(SessionRow.id), SessionRow.name))
        ],
        _among(db, "event", "id", doomed.events),
        _among(db, "checkout", "project_id", doomed.projects),
        _among(db, "candidate", "belief_id", records[RefKind.BELIEF]),
        _among(db, "change", "ref", worded),
        _among(db, "checkpoint", "id", records[RefKind.CHECKPOINT]),
        _among(db, "receipt", "id", records[RefKind.RECEIPT]),
        _among(db, "page_version", "digest", filter(None, versions)),
        _among(db, "compaction", "id", doomed.pieces.runs),
        _among(db, "piece", "id", doomed.pieces.pieces),
    )
    return Traces(set(_marks(row for source in sources for row in source)))


def _among(db: Session, name: str, column: str, values: Iterable[object]) -> Rows:
    table = metadata.tables[name]
    query = table.select().with_only_columns(*(table.c[each] for each in TELLING[name].split()))
    for some in chunks(values):
        for row in db.connection().execute(query.where(table.c[column].in_(some))).mappings():
            yield name, dict(row)


def _marks(rows: Rows) -> Iterator[tuple[object, ...]]:
    sessions: dict[int, str] = {}
    for table, row in rows:
        if table == "session":
            sessions[row["id"]] = row["name"]
        elif table == "event":
            yield table, sessions.get(row["session_id"]), row["type"], plain(row["at"])
        elif table == "change":  # it has earlier wordings, and records whose making was undone
            states = filter(None, (row["before"], row["after"]))
            yield from (("words", Change(row["ref"], None, state).label) for state in states)
        elif table in _WORDED:
            yield "words", row[TELLING[table]]
        elif table in TELLING:
            yield table, *(plain(row[column]) for column in TELLING[table].split())
