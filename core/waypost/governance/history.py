"""`wp.history`: read the operation log, undo one operation, or return to a moment."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, or_, select

from waypost.errors import InputError, NotFoundError, RefusedError
from waypost.events.workspace import Workspace
from waypost.refs import RefKind, parse_ref
from waypost.store.operations import Change, Operation, Snapshot, load_operations, snapshot
from waypost.store.tables import DECIDED
from waypost.store.tables.decided import ChangeRow, OperationRow

UNDO = "undo"


class History:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self, ref: str | None = None, *, limit: int | None = None) -> Sequence[Operation]:
        """Newest first: the project's operations, or those that touched one record."""
        query = select(OperationRow).where(self._about(ref))
        with self._workspace.store.read() as db:
            rows = db.exec(query.order_by(col(OperationRow.id).desc()).limit(limit)).all()
            return load_operations(db, rows)

    def get(self, ref: str) -> Operation:
        with self._workspace.store.read() as db:
            return _operation(db, ref)

    def undone(self) -> set[str]:
        """The refs of the operations that an undo has reversed, and that were not redone."""
        return _undone(self.list())

    def undo(self, ref: str | None = None, reason: str = "") -> Operation:
        """Reverse one operation; by default the latest that still stands, so undos walk back."""
        ref = ref or self._latest_standing()
        with self._workspace.operation(UNDO, reason, target=_number(ref)) as op:
            undone = _operation(op.db, ref)
            for change in undone.changes:
                op.put(change.ref, _reverted(op.db, change, undone))
        return op.result

    def preview_restore(self, to: str, ref: str | None = None) -> Sequence[Change]:
        """What `restore` would change."""
        about = self._about(ref)
        with self._workspace.store.read() as db:
            return _way_back(db, to, about, ref)

    def restore(self, to: str, ref: str | None = None, reason: str = "") -> Operation:
        """Return one record, or the whole project, to its state just after the operation `to`."""
        about = self._about(ref)
        with self._workspace.operation("restore", reason, target=_number(to)) as op:
            for change in _way_back(op.db, to, about, ref):
                op.put(change.ref, change.after)
        return op.result

    def _about(self, ref: str | None) -> ColumnElement[bool]:
        refs = [_decided(ref)] if ref else [RefKind.PROJECT.ref(n) for n in self._workspace.family]
        touched = select(ChangeRow.operation_id).where(col(ChangeRow.ref).in_(refs))
        if ref:
            return col(OperationRow.id).in_(touched)
        made_here = col(OperationRow.project_id).in_(self._workspace.family)
        return or_(made_here, col(OperationRow.id).in_(touched))

    def _latest_standing(self) -> str:
        operations = self.list()
        undone = _undone(operations)
        for operation in operations:
            if operation.action != UNDO and operation.ref not in undone:
                return operation.ref
        raise RefusedError("There is nothing to undo in this project. `waypost history` shows why.")


def _undone(newest_first: Sequence[Operation]) -> set[str]:
    undone: set[str] = set()
    for operation in newest_first:
        if operation.action == UNDO and operation.target and operation.ref not in undone:
            undone.add(operation.target)
    return undone


def _reverted(db: Session, change: Change, operation: Operation) -> Snapshot | None:
    """The record with this one change taken out, and whatever else changed since left in."""
    current = snapshot(db, change.ref)
    if current == change.after:
        return change.before
    if current == change.before:
        raise RefusedError(f"{operation.ref} is already undone. `waypost history` shows by what.")
    if current and change.before and change.after:
        fields = [name for name, was in change.before.items() if change.after[name] != was]
        if all(current[name] == change.after[name] for name in fields):
            return current | {name: change.before[name] for name in fields}
    touched = select(ChangeRow.operation_id).where(ChangeRow.ref == change.ref)
    later = RefKind.OPERATION.ref(max(db.exec(touched)))
    raise RefusedError(
        f"{change.ref} was changed again by {later}, which undoing {operation.ref} would "
        f"overwrite. Undo {later} first, or use `waypost restore {change.ref} --to OP`."
    )


def _way_back(db: Session, to: str, about: ColumnElement[bool], ref: str | None) -> list[Change]:
    """Each record's state after `to` is what the first later change to it found."""
    later = ChangeRow.operation_id > _number(_operation(db, to).ref)
    ours = col(ChangeRow.operation_id).in_(select(OperationRow.id).where(about))
    wanted = {_decided(ref)} if ref else set(db.exec(select(ChangeRow.ref).where(later, ours)))
    then: dict[str, Snapshot | None] = {}
    for row in db.exec(select(ChangeRow).where(later).order_by(col(ChangeRow.id))):
        if row.ref in wanted:
            then.setdefault(row.ref, row.before)
    changes = (Change(name, snapshot(db, name), state) for name, state in then.items())
    return [change for change in changes if change.before != change.after]


def _operation(db: Session, ref: str) -> Operation:
    row = db.get(OperationRow, _number(ref))
    if row is None:
        raise NotFoundError(f"There is no operation {ref}. `waypost history` lists them.")
    return load_operations(db, [row])[0]


def _number(ref: str) -> int:
    return RefKind.OPERATION.number(f"op{ref}" if ref.isdecimal() else ref)


def _decided(ref: str) -> str:
    kind, number = parse_ref(ref)
    if kind not in DECIDED:
        raise InputError(
            f"{ref} is {kind.noun}, which never changes. Name a belief, a rule or a project."
        )
    return kind.ref(number)
