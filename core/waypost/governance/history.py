"""`wp.history`: read the operation log, undo one operation, or return to a moment."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import ColumnElement
from sqlmodel import Session, and_, col, or_, select

from waypost.errors import InputError, NotFoundError, RefusedError
from waypost.events.workspace import Workspace
from waypost.pages.changing import page_operation
from waypost.pages.indexing import refresh
from waypost.refs import RefKind, parse_ref
from waypost.store.operations import (
    INDEXING,
    OBSERVED,
    Change,
    OpenOperation,
    Operation,
    Snapshot,
    load_operations,
    snapshot,
)
from waypost.store.tables import DECIDED
from waypost.store.tables.decided import ChangeRow, OperationRow

UNDO = "undo"


class History:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self, ref: str | None = None, *, limit: int | None = None) -> Sequence[Operation]:
        """Newest first: the project's operations, or those that touched one record."""
        if ref and _is_page(_decided(ref)):
            refresh(self._workspace)
        rows = self._rows(ref, limit)
        with self._workspace.store.read() as db:
            return load_operations(db, rows)

    def get(self, ref: str) -> Operation:
        with self._workspace.store.read() as db:
            return _operation(db, ref)

    def undone(self) -> set[str]:
        """The refs of the operations that an undo has reversed, and that were not redone."""
        return _undone(self._rows())

    def undo(self, ref: str | None = None, reason: str = "") -> Operation:
        """Reverse one operation; by default the latest that still stands, so undos walk back.

        What someone changed in a file is reversed only if its operation is named.
        """
        ref = ref or self._latest_standing()
        with self._going_back(UNDO, reason, ref) as op:
            undone = _operation(op.db, ref)
            if undone.action == INDEXING:
                raise RefusedError(
                    f"{undone.ref} only read a folder for the first time, and changed no file. "
                    "To stop searching a folder, use `waypost pages remove`."
                )
            for change in undone.changes:
                op.put(change.ref, _reverted(op.db, change, undone))
        return op.result

    def preview_restore(self, to: str, ref: str | None = None) -> Sequence[Change]:
        """What `restore` would change."""
        about = self._about(ref)
        refresh(self._workspace)
        with self._workspace.store.read() as db:
            return _way_back(db, to, about, ref)

    def restore(self, to: str, ref: str | None = None, reason: str = "") -> Operation:
        """Return one record, or the whole project, to its state just after the operation `to`."""
        about = self._about(ref)
        with self._going_back("restore", reason, to) as op:
            for change in _way_back(op.db, to, about, ref):
                op.put(change.ref, change.after)
        return op.result

    @contextmanager
    def _going_back(self, action: str, reason: str, target: str) -> Iterator[OpenOperation]:
        """A page's file goes back with its record."""
        with page_operation(self._workspace, action, reason, target=_number(target)) as pages:
            yield pages.op
            pages.stage()
            pages.write_drafts()

    def _rows(self, ref: str | None = None, limit: int | None = None) -> Sequence[OperationRow]:
        query = select(OperationRow).where(self._about(ref))
        with self._workspace.store.read() as db:
            return db.exec(query.order_by(col(OperationRow.id).desc()).limit(limit)).all()

    def _about(self, ref: str | None) -> ColumnElement[bool]:
        refs = [_decided(ref)] if ref else [RefKind.PROJECT.ref(n) for n in self._workspace.family]
        touched = select(ChangeRow.operation_id).where(col(ChangeRow.ref).in_(refs))
        if ref:
            return col(OperationRow.id).in_(touched)
        made_here = col(OperationRow.project_id).in_(self._workspace.family)
        return or_(made_here, col(OperationRow.id).in_(touched))

    def _latest_standing(self) -> str:
        rows = self._rows()
        undone = _undone(rows)
        for row in rows:
            ref = RefKind.OPERATION.ref(row.id)
            if row.action not in (UNDO, *OBSERVED) and ref not in undone:
                return ref
        raise RefusedError("There is nothing to undo in this project. `waypost history` shows why.")


def _undone(newest_first: Sequence[OperationRow]) -> set[str]:
    undone: set[int] = set()
    for row in newest_first:
        if row.action == UNDO and row.target and row.id not in undone:
            undone.add(row.target)
    return set(map(RefKind.OPERATION.ref, undone))


def _reverted(db: Session, change: Change, operation: Operation) -> Snapshot | None:
    """The record with this one change taken out, and whatever else changed since left in."""
    current = snapshot(db, change.ref)
    if current == change.after:
        return _absent(change.ref, current) if change.before is None else change.before
    if current == (change.before or _absent(change.ref, current)):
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
    """Each record's state after `to` is what the first later change to it found.

    A page was there before it was first indexed. Unless it is named, it goes back only as far as
    Waypost itself changed it.
    """
    passive = select(OperationRow.id).where(
        col(OperationRow.action).in_((INDEXING,) if ref else OBSERVED)
    )
    later = and_(
        col(ChangeRow.operation_id) > _row(db, to).id, col(ChangeRow.operation_id).not_in(passive)
    )
    ours = col(ChangeRow.operation_id).in_(select(OperationRow.id).where(about))
    wanted = {_decided(ref)} if ref else set(db.exec(select(ChangeRow.ref).where(later, ours)))
    then: dict[str, Snapshot | None] = {}
    for row in db.exec(select(ChangeRow).where(later).order_by(col(ChangeRow.id))):
        if row.ref in wanted:
            then.setdefault(row.ref, row.before or _absent(row.ref, snapshot(db, row.ref)))
    changes = (Change(name, snapshot(db, name), state) for name, state in then.items())
    return [change for change in changes if change.before != change.after]


def _absent(ref: str, current: Snapshot | None) -> Snapshot | None:
    """A page that is deleted keeps its record, so that its file can come back under its ref."""
    return current | {"version": ""} if current and _is_page(ref) else None


def _is_page(ref: str) -> bool:
    return parse_ref(ref)[0] is RefKind.PAGE


def _operation(db: Session, ref: str) -> Operation:
    return load_operations(db, [_row(db, ref)])[0]


def _row(db: Session, ref: str) -> OperationRow:
    row = db.get(OperationRow, _number(ref))
    if row is None:
        raise NotFoundError(f"There is no operation {ref}. `waypost history` lists them.")
    return row


def _number(ref: str) -> int:
    return RefKind.OPERATION.number(f"op{ref}" if ref.isdecimal() else ref)


def _decided(ref: str) -> str:
    kind, number = parse_ref(ref)
    if kind not in DECIDED:
        raise InputError(
            f"{ref} is {kind.noun}, which never changes. Name a belief, a rule or a page."
        )
    return kind.ref(number)
