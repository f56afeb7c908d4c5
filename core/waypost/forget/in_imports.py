"""The part of `forget` that takes back an import's edits, and the projects that it made."""

from sqlmodel import Session, col, select

from waypost.forget.erase_plan import Doomed
from waypost.refs import RefKind, parse_ref
from waypost.store import identity
from waypost.store.bulk import chunks
from waypost.store.operations import snapshot
from waypost.store.table_specs import DECIDED, HOLDINGS
from waypost.store.tables.decided import ChangeRow, OperationRow
from waypost.store.tables.evidence import BeliefRow, EventRow
from waypost.store.tables.transfer import ImportedRow

_OWNED = [
    holding
    for holding in HOLDINGS
    # A candidate goes with its events, and an operation with its changes.
    if holding.kind
    and "project_id" in holding.links
    and holding.model not in (BeliefRow, OperationRow)
]


def add_remains_of_imports(db: Session, doomed: Doomed, here: int | None) -> None:
    """Call it last. The project `here` stays, even if it is left empty."""
    own = select(ImportedRow.ref).where(col(ImportedRow.import_id).in_(doomed.imports))
    made = [*map(parse_ref, db.exec(own))]
    operations = {number for kind, number in made if kind is RefKind.OPERATION}
    filled = select(EventRow.project_id).where(col(EventRow.import_id).in_(doomed.imports))
    projects = {number for kind, number in made if kind is RefKind.PROJECT}
    projects |= set(db.exec(filled.distinct()))
    _add_edits(db, doomed, operations)
    empty = {n for n in projects - doomed.projects - {here} if _is_left_empty(db, doomed, n)}
    doomed.emptied_projects = {n for n in empty if empty.issuperset(identity.family(db, n))}
    doomed.projects |= doomed.emptied_projects
    doomed.pages.add_projects(db, doomed.emptied_projects)
    doomed.pieces.add_projects(db, doomed.emptied_projects)


def revert(db: Session, doomed: Doomed) -> None:
    for ref, state in doomed.reverted.items():
        kind, number = parse_ref(ref)
        if row := db.get(DECIDED[kind].model, number):
            if state:
                db.merge(DECIDED[kind].model.model_validate(state))
            else:
                db.delete(row)
    db.flush()


def _add_edits(db: Session, doomed: Doomed, operations: set[int]) -> None:
    """The latest first, for as long as each record is as the import left it."""
    gone = doomed.refs | {*map(RefKind.FOLDER.ref, doomed.pages.folders)}
    theirs = (
        select(ChangeRow).where(col(ChangeRow.operation_id).in_(s)) for s in chunks(operations)
    )
    changes = [row for query in theirs for row in db.exec(query) if row.ref not in gone]
    for change in sorted(changes, key=lambda row: -row.id):
        ref = change.ref
        if doomed.reverted.get(ref, snapshot(db, ref)) == change.after:
            doomed.reverted[ref] = change.before
            doomed.changes.add(change.id)
        else:
            doomed.kept_edits.add(change.operation_id)


def _is_left_empty(db: Session, doomed: Doomed, project: int) -> bool:
    gone = doomed.refs | {
        *map(RefKind.FOLDER.ref, doomed.pages.folders),
        *map(RefKind.COMPACTION.ref, doomed.pieces.runs),
    }
    for holding in _OWNED:
        columns = holding.table.c
        numbers = db.exec(select(columns.id).where(columns.project_id == project))
        if holding.kind and not gone.issuperset(map(holding.kind.ref, numbers)):
            return False
    about = select(ChangeRow.id).where(ChangeRow.ref == RefKind.PROJECT.ref(project))
    return doomed.changes.issuperset(db.exec(about))
