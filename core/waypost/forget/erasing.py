"""Takes what the plan names out of the tables, and marks it, so that no import brings it back."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import union
from sqlmodel import Session, col, delete, func, or_, select, update

from waypost.events import tombstones
from waypost.events.queries import EVENT
from waypost.forget.erase_plan import ErasePlan, table_for
from waypost.forget.quoting import strike_from_checkpoints
from waypost.history.imports import IMPORTING
from waypost.kinds import RefKind, parse_ref
from waypost.memories.model import MemoryStatus
from waypost.store import identity
from waypost.store.bulk import delete_among, table_of
from waypost.store.columns import chunks, digest
from waypost.store.operations import Change, snapshot
from waypost.store.table_specs import DECIDED, TABLE_SPECS
from waypost.store.tables.bookkeeping import (
    ArrivalRow,
    ImportedRow,
    OutletRow,
    ReviewRow,
    TombstoneRow,
)
from waypost.store.tables.decided import ChangeRow, OperationRow, ProjectRow, VerdictRow
from waypost.store.tables.derived import (
    CandidateRow,
)
from waypost.store.tables.evidence import (
    BeliefRow,
    BlobRow,
    CheckoutRow,
    EventRow,
    ImportRow,
    SessionRow,
    TranscriptRow,
)
from waypost.store.tables.memories import MemoryRow, UseRow

# --- The part of `forget` that takes back an import's edits, and the projects that it made.

_OWNED = [
    spec
    for spec in TABLE_SPECS
    # A candidate goes with its events, and an operation with its changes.
    if spec.kind and "project_id" in spec.links and spec.model not in (BeliefRow, OperationRow)
]


def add_remains_of_imports(db: Session, to_erase: ErasePlan, here: int | None) -> None:
    """Call it last. The project `here` stays, even if it is left empty."""
    own = select(ImportedRow.ref).where(col(ImportedRow.import_id).in_(to_erase.imports))
    made = [*map(parse_ref, db.exec(own))]
    operations = {number for kind, number in made if kind is RefKind.OPERATION}
    filled = select(EventRow.project_id).where(col(EventRow.import_id).in_(to_erase.imports))
    projects = {number for kind, number in made if kind is RefKind.PROJECT}
    projects |= set(db.exec(filled.distinct()))
    _add_edits(db, to_erase, operations)
    empty = {n for n in projects - to_erase.projects - {here} if _is_left_empty(db, to_erase, n)}
    to_erase.emptied_projects = {n for n in empty if empty.issuperset(identity.family(db, n))}
    to_erase.projects |= to_erase.emptied_projects
    to_erase.pages.add_projects(db, to_erase.emptied_projects)
    to_erase.pieces.add_projects(db, to_erase.emptied_projects)


def revert(db: Session, to_erase: ErasePlan) -> None:
    for ref, state in to_erase.reverted.items():
        kind, number = parse_ref(ref)
        if row := db.get(DECIDED[kind].model, number):
            if state:
                db.merge(DECIDED[kind].model.model_validate(state))
            else:
                db.delete(row)
    db.flush()


def _add_edits(db: Session, to_erase: ErasePlan, operations: set[int]) -> None:
    """The latest first, for as long as each record is as the import left it."""
    gone = to_erase.refs | {*map(RefKind.FOLDER.ref, to_erase.pages.folders)}
    theirs = (
        select(ChangeRow).where(col(ChangeRow.operation_id).in_(s)) for s in chunks(operations)
    )
    changes = [row for query in theirs for row in db.exec(query) if row.ref not in gone]
    for change in sorted(changes, key=lambda row: -row.id):
        ref = change.ref
        if to_erase.reverted.get(ref, snapshot(db, ref)) == change.after:
            to_erase.reverted[ref] = change.before
            to_erase.changes.add(change.id)
        else:
            to_erase.kept_edits.add(change.operation_id)


def _is_left_empty(db: Session, to_erase: ErasePlan, project: int) -> bool:
    gone = to_erase.refs | {
        *map(RefKind.FOLDER.ref, to_erase.pages.folders),
        *map(RefKind.COMPACTION.ref, to_erase.pieces.runs),
    }
    for spec in _OWNED:
        columns = spec.table.c
        numbers = db.exec(select(columns.id).where(columns.project_id == project))
        if spec.kind and not gone.issuperset(map(spec.kind.ref, numbers)):
            return False
    about = select(ChangeRow.id).where(ChangeRow.ref == RefKind.PROJECT.ref(project))
    return to_erase.changes.issuperset(db.exec(about))


# --- Takes what the plan names out of the tables, and marks it, so that no import brings it back.


def erase(db: Session, to_erase: ErasePlan, now: datetime) -> None:
    numbers = to_erase.records | {
        RefKind.PROJECT: to_erase.projects,
        RefKind.PAGE: to_erase.pages.pages,
        RefKind.FOLDER: to_erase.pages.folders,
        RefKind.COMPACTION: to_erase.pieces.runs,
    }
    refs = {kind.ref(number) for kind, own in numbers.items() for number in own}
    tombstones.bury(db, _event_marks(db, to_erase))
    tombstones.bury(db, _record_marks(db, numbers))
    tombstones.bury(db, _history_marks(db, refs, to_erase.changes | to_erase.pages.changes))
    made = select(ImportedRow.key, ImportedRow.ref)
    tombstones.bury(db, [key for key, ref in db.exec(made) if ref in refs])
    if to_erase:  # by this one more, a teammate's cache notices even a forget that leaves no mark
        count = db.exec(select(func.count()).select_from(TombstoneRow)).one()
        tombstones.bury(db, [digest("forget", count, *sorted(to_erase.refs))])
    tombstones.bury_until(db, _cutoffs(db, to_erase, now))
    revert(db, to_erase)
    _erase_events(db, to_erase)
    to_erase.pages.erase(db)
    to_erase.pieces.erase(db)
    _erase_decided(db, to_erase, refs)
    strike_from_checkpoints(db, to_erase)
    runs = union(_used(EventRow.import_id), _used(ImportedRow.import_id))
    db.exec(delete(ImportRow).where(col(ImportRow.id).not_in(runs)))


def _cutoffs(db: Session, to_erase: ErasePlan, now: datetime) -> dict[bytes, datetime]:
    """A transcript holds more of a session, and more sessions of a project, than were stored."""
    marks: dict[bytes, datetime] = {}
    last = select(SessionRow.host, SessionRow.name, func.max(EventRow.at)).join(
        EventRow, EVENT.session_id == SessionRow.id
    )
    for some in chunks(to_erase.sessions & to_erase.named_sessions):
        own = last.where(col(SessionRow.id).in_(some)).group_by(SessionRow.host, SessionRow.name)
        marks |= {
            tombstones.of_session(host, name): max(at, now) for host, name, at in db.exec(own)
        }
    for some in chunks(to_erase.projects - to_erase.emptied_projects):
        paths = db.exec(select(CheckoutRow.path).where(col(CheckoutRow.project_id).in_(some)))
        marks |= dict.fromkeys(map(tombstones.of_folder, paths), now)
    return marks


def _event_marks(db: Session, to_erase: ErasePlan) -> Iterator[bytes]:
    names = dict(db.exec(select(SessionRow.id, SessionRow.name)).all())
    query = table_of(EventRow).select().where(EVENT.channel.not_in(tombstones.SELF_NAMING))
    for some in chunks(to_erase.events):
        for row in db.connection().execute(query.where(EVENT.id.in_(some))).mappings():
            yield tombstones.of_event(dict(row), names.get(row["session_id"], ""))


def _record_marks(db: Session, numbers: dict[RefKind, set[int]]) -> Iterator[bytes]:
    for kind, own in numbers.items():
        spec = table_for(kind)
        for some in chunks(own if spec.same else ()):
            query = spec.table.select().where(spec.table.c.id.in_(some))
            for row in map(dict, db.connection().execute(query).mappings()):
                yield tombstones.of_record(spec, row)
                yield from tombstones.of_lines(row.get("text") or row.get("claim") or "")
    for some in chunks(numbers[RefKind.BELIEF]):
        claims = select(CandidateRow.claim).where(col(CandidateRow.belief_id).in_(some))
        yield from map(tombstones.of_line, db.exec(claims))


def _history_marks(db: Session, refs: set[str], changes: set[int]) -> Iterator[bytes]:
    query = select(OperationRow.at, OperationRow.action, ChangeRow).join(
        OperationRow, col(OperationRow.id) == ChangeRow.operation_id
    )
    for column, values in ((col(ChangeRow.ref), refs), (col(ChangeRow.id), changes)):
        for some in chunks(values):
            for at, action, row in db.exec(query.where(column.in_(some))):
                yield tombstones.of_change(at, action, Change(row.ref, row.before, row.after))
                # A wording that the record was edited away from may still stand in its source.
                earlier = Change(row.ref, None, row.before).label
                if row.before and earlier != Change(row.ref, None, row.after).label:
                    yield tombstones.of_line(earlier)


def _erase_events(db: Session, to_erase: ErasePlan) -> None:
    numbers = to_erase.events
    files = db.exec(select(TranscriptRow.id, TranscriptRow.path)).all()
    tombstones.bury(
        db, (tombstones.of_path(path) for n, path in files if n in to_erase.transcripts)
    )
    delete_among(db, TranscriptRow.id, to_erase.transcripts)
    for some in chunks(to_erase.projects):
        db.exec(delete(SessionRow).where(col(SessionRow.project_id).in_(some)))
    if not numbers:
        return
    delete_among(db, EventRow.id, numbers)
    # The arrival stays, without its event: that is what keeps an import from bringing it back.
    its = col(ArrivalRow.event_id)
    gone = its.between(min(numbers), max(numbers)), its.not_in(select(EventRow.id))
    db.exec(update(ArrivalRow).where(*gone).values(event_id=None))
    long_texts = union(_used(EventRow.whole_text), _used(EventRow.whole_output))
    db.exec(delete(BlobRow).where(col(BlobRow.digest).not_in(long_texts)))
    delete_among(db, SessionRow.id, to_erase.sessions)
    delete_among(db, ReviewRow.session_id, to_erase.sessions | to_erase.unread)
    unused = col(TranscriptRow.id).not_in(_used(EventRow.transcript_id))
    db.exec(delete(TranscriptRow).where(unused))
    for record in (*db.exec(select(VerdictRow)), *db.exec(select(MemoryRow))):
        record.evidence = [number for number in record.evidence if number not in numbers]
    citing = (col(ChangeRow.ref).startswith(kind) for kind in (RefKind.BELIEF, RefKind.MEMORY))
    for change in db.exec(select(ChangeRow).where(or_(*citing))):
        change.before, change.after = (
            _uncited(change.before, numbers),
            _uncited(change.after, numbers),
        )
    db.flush()


def _erase_decided(db: Session, to_erase: ErasePlan, refs: set[str]) -> None:
    for some in chunks(to_erase.records[RefKind.BELIEF]):
        db.exec(update(BeliefRow).where(col(BeliefRow.id).in_(some)).values(forgotten=True))
    for blank in to_erase.blanks:
        table = blank.spec.table
        (key,) = table.primary_key
        emptied = table.update().where(key == blank.key).values({blank.column: blank.left})
        db.connection().execute(emptied)
    _reinstate_superseded(db, to_erase.records[RefKind.MEMORY])
    for kind, numbers in to_erase.records.items():
        delete_among(db, table_for(kind).table.c.id, numbers)
    delete_among(db, UseRow.receipt_id, to_erase.records[RefKind.RECEIPT])
    _keep_families_together(db, to_erase.projects)
    for column in (ProjectRow.id, CheckoutRow.project_id, OutletRow.project_id):
        delete_among(db, column, to_erase.projects)
    delete_among(db, ChangeRow.id, to_erase.changes)
    delete_among(db, ChangeRow.ref, refs)
    delete_among(db, ImportedRow.ref, refs)
    unused = col(OperationRow.id).not_in(select(ChangeRow.operation_id))
    without_changes = db.exec(select(OperationRow.id).where(unused))
    delete_among(db, ImportedRow.ref, map(RefKind.OPERATION.ref, without_changes))
    db.exec(delete(OperationRow).where(unused))


def _keep_families_together(db: Session, projects: set[int]) -> None:
    """A project that was merged into one that goes is still part of the one that leads."""
    for row in db.exec(select(ProjectRow).where(col(ProjectRow.merged_into).in_(projects))).all():
        if row.id not in projects:
            row.merged_into = identity.family(db, row.id)[0]
    db.flush()


def _reinstate_superseded(db: Session, memories: set[int]) -> None:
    """Taking an import back returns the memories that it had put newer wordings in place of."""
    imports = select(OperationRow.id).where(OperationRow.action == IMPORTING)
    for some in chunks(memories):
        replaced = select(MemoryRow).where(col(MemoryRow.replaced_by).in_(some))
        for row in db.exec(replaced).all():
            own = (ChangeRow.ref == row.ref, col(ChangeRow.operation_id).in_(imports))
            for change in db.exec(select(ChangeRow).where(*own)).all():
                if change.before and (change.after or {}).get("replaced_by") in memories:
                    row.status, row.replaced_by = MemoryStatus.ACTIVE, None
                    db.delete(change)
    db.flush()


def _uncited(state: dict[str, Any] | None, events: set[int]) -> dict[str, Any] | None:
    return state and state | {"evidence": [n for n in state["evidence"] if n not in events]}


def _used(column: Any) -> Any:
    return select(column).where(col(column).is_not(None))
