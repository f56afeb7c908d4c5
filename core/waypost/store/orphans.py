"""Rows whose project, session or import is gone, as an earlier release or damage may leave them.

Nothing tells whether their owner was forgotten or lost. So they get a stand-in that belongs to no
folder: all of them are kept, and no agent sees any until a person merges that project.
"""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Column, ColumnElement
from sqlmodel import Session, col, func, select, update

from waypost.kinds import RefKind
from waypost.store.bulk import insert_missing
from waypost.store.tables.catalog import metadata
from waypost.store.tables.decided import ProjectRow
from waypost.store.tables.evidence import EventRow, ImportRow, SessionRow

RECOVERED = "recovered"


def stand_in_for_project(number: int) -> dict[str, Any]:
    row = ProjectRow(id=number, name=f"{RECOVERED} {RefKind.PROJECT.ref(number)}")
    return row.model_dump()


def stand_ins(db: Session) -> list[str]:
    """The refs of those that nobody has yet merged, renamed or forgotten."""
    alone = db.exec(select(ProjectRow).where(col(ProjectRow.merged_into).is_(None))).all()
    leads = set(db.exec(select(ProjectRow.merged_into)))
    return [
        row.ref for row in alone if row.name == f"{RECOVERED} {row.ref}" and row.id not in leads
    ]


def count(db: Session) -> int:
    """How many references point at nothing."""
    counts = (select(func.count()).where(_is_orphan(column)) for column, _ in _keys())
    return sum(db.exec(query).one() for query in counts)


def adopt(db: Session) -> None:
    event = metadata.tables["event"].c
    owned = (column for column, owner in _keys() if owner == "project")
    lost = {n for c in owned for n in db.exec(select(c).where(_is_orphan(c)).distinct())}
    insert_missing(db, ProjectRow, [*map(stand_in_for_project, lost)])
    sessions = select(event.session_id, event.project_id).where(_is_orphan(event.session_id))
    for number, project in db.exec(sessions.distinct()).all():
        name = f"{RECOVERED} {RefKind.SESSION.ref(number)}"
        row = SessionRow(id=number, project_id=project, host=RECOVERED, name=name)
        insert_missing(db, SessionRow, [row.model_dump()])
    runs = select(event.import_id, func.max(event.at)).where(_is_orphan(event.import_id))
    last = db.exec(runs.group_by(event.import_id)).all()
    insert_missing(db, ImportRow, [{"id": number, "at": at} for number, at in last])
    db.exec(update(EventRow).where(_is_orphan(event.transcript_id)).values(transcript_id=None))
    leads = select(ProjectRow.id).correlate(None)
    db.exec(
        update(ProjectRow).where(col(ProjectRow.merged_into).not_in(leads)).values(merged_into=None)
    )


def _keys() -> Iterator[tuple[Column[Any], str]]:
    for table in metadata.sorted_tables:
        yield from ((key.parent, key.column.table.name) for key in table.foreign_keys)


def _is_orphan(column: Any) -> ColumnElement[bool]:
    (key,) = column.foreign_keys
    is_orphan: ColumnElement[bool] = column.is_not(None) & column.not_in(select(key.column))
    return is_orphan
