"""`wp.history`: read the operation log, undo one operation, or return to a moment."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement
from sqlmodel import Session, and_, col, func, or_, select

from waypost.errors import ChangedError, InputError, NotFoundError, RefusedError
from waypost.events.stream import session_name
from waypost.events.workspace import Workspace
from waypost.kinds import RefKind, parse_ref
from waypost.pages.changing import page_operation
from waypost.pages.indexing import refresh
from waypost.store.columns import chunks
from waypost.store.operations import (
    INDEXING,
    OBSERVED,
    Change,
    OpenOperation,
    Operation,
    Snapshot,
    load_operations,
    snapshot,
    snapshots,
)
from waypost.store.tables.catalog import DECIDED
from waypost.store.tables.decided import ChangeRow, OperationRow, ProjectRow
from waypost.text import local

# --- The ways into a long history: by record, by actor and by session.


class GroupBy(StrEnum):
    RECORD = "record"
    ACTOR = "actor"
    SESSION = "session"


@dataclass(frozen=True)
class LogGroup:
    by: GroupBy
    name: str
    """A record's ref, an actor, or a host's name for a session."""
    operations: int
    last_at: datetime
    label: str = ""
    """A record's latest words."""


def groups(
    db: Session, about: ColumnElement[bool], by: GroupBy, limit: int | None
) -> Sequence[LogGroup]:
    if by is GroupBy.RECORD:
        return _records(db, about, limit)
    name = col(OperationRow.actor if by is GroupBy.ACTOR else OperationRow.session)
    query = select(name, func.count(), func.max(OperationRow.at)).where(about, name != "")
    query = query.group_by(name).order_by(func.max(OperationRow.id).desc()).limit(limit)
    return [LogGroup(by, *row) for row in db.exec(query)]


def _records(db: Session, about: ColumnElement[bool], limit: int | None) -> Sequence[LogGroup]:
    latest = func.max(ChangeRow.id)
    query = (
        select(ChangeRow.ref, func.count(), func.max(OperationRow.at), latest)
        .join(OperationRow, col(OperationRow.id) == ChangeRow.operation_id)
        .where(about)
        .group_by(col(ChangeRow.ref))
    )
    rows = db.exec(query.order_by(latest.desc()).limit(limit)).all()
    states = select(ChangeRow.ref, ChangeRow.before, ChangeRow.after)
    labels = {
        ref: Change(ref, *sides).label
        for some in chunks(row[-1] for row in rows)
        for ref, *sides in db.connection().execute(states.where(col(ChangeRow.id).in_(some)))
    }
    return [LogGroup(GroupBy.RECORD, ref, count, at, labels[ref]) for ref, count, at, _ in rows]


# --- `wp.history`: read the operation log, undo one operation, or return to a moment.

UNDO = "undo"
_PAGE = 500


class History:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(
        self,
        ref: str | None = None,
        *,
        limit: int | None = None,
        actor: str = "",
        session: str = "",
        words: str = "",
        before: str | None = None,
    ) -> Sequence[Operation]:
        """Newest first: the project's operations, or those that touched one record.

        `words` must all occur in an operation's own facts or in the wording of its records.
        `before` continues from the last operation of an earlier page.
        """
        if ref and _is_page(_decided(ref)):
            refresh(self._workspace)
        conditions, family = [self._about(ref)], self._workspace.family
        if actor:
            conditions.append(col(OperationRow.actor) == actor)
        if session:
            with self._workspace.store.read() as db:
                conditions.append(col(OperationRow.session) == session_name(db, session, family))
        wanted = words.casefold().split()
        found = self._paged(conditions, before, _PAGE if wanted else min(limit or _PAGE, _PAGE))
        return [*islice((op for op in found if not wanted or _holds(op, wanted)), limit)]

    def by(self, by: GroupBy, *, limit: int | None = None) -> Sequence[LogGroup]:
        """The records, actors or sessions of the history, the latest to be active first."""
        about = self._about(None)
        with self._workspace.store.read() as db:
            return groups(db, about, GroupBy(by), limit)

    def at(self, time: datetime) -> str:
        """The ref of the last operation made by then: `restore` to it returns to that moment.

        An import adds operations with old times after newer ones, and they were not here then.
        """
        about, at, time = self._about(None), col(OperationRow.at), time.astimezone()
        latest = select(func.max(OperationRow.id)).where(about, at <= time)
        since = select(func.min(OperationRow.id)).where(about, at > time)
        with self._workspace.store.read() as db:
            # One that is dated in the future had a wrong clock, and marks no moment.
            if first := db.exec(since.where(at <= self._workspace.clock())).one():
                latest = latest.where(col(OperationRow.id) < first)
            number = db.exec(latest).one()
        if number is None:
            raise NotFoundError(
                f"Nothing had been decided by {local(time):%Y-%m-%d %H:%M}. "
                "Give a later time, or restore to just before the first operation."
            )
        return RefKind.OPERATION.ref(number)

    def diff(self, old: str, new: str | None = None, ref: str | None = None) -> Sequence[Change]:
        """What differs between just after `old` and just after `new`, or else now."""
        about = self._about(ref)
        refresh(self._workspace)
        with self._workspace.store.read() as db:
            then = {c.ref: c for c in _way_back(db, old, about, ref, with_files=True)}
            way = _way_back(db, new, about, ref, with_files=True) if new else []
            later = {c.ref: c for c in way}
        # Each leads from now to its moment, and a record that it does not name was as it is now.
        changes = (
            Change(
                name,
                then[name].after if name in then else later[name].before,
                later[name].after if name in later else then[name].before,
            )
            for name in then | later
        )
        return [change for change in changes if change.before != change.after]

    def get(self, ref: str) -> Operation:
        with self._workspace.store.read() as db:
            return _operation(db, ref)

    def undone(self) -> set[str]:
        """The refs of the operations that an undo has reversed, and that were not redone."""
        undos = select(OperationRow.id, OperationRow.target).where(
            self._about(None), col(OperationRow.action) == UNDO
        )
        undone: set[int] = set()
        with self._workspace.store.read() as db:
            for number, target in db.exec(undos.order_by(col(OperationRow.id).desc())):
                if target and number not in undone:
                    undone.add(target)
        return set(map(RefKind.OPERATION.ref, undone))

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
                state = _reverted(op.db, change, undone)
                op.put(change.ref, _possible(op.db, change.ref, state))
        return op.result

    def preview_restore(
        self, to: str, ref: str | None = None, *, before: bool = False
    ) -> Sequence[Change]:
        """What `restore` would change."""
        about = self._about(ref)
        refresh(self._workspace)
        with self._workspace.store.read() as db:
            return _way_back(db, to, about, ref, before)

    def restore(
        self,
        to: str,
        ref: str | None = None,
        reason: str = "",
        *,
        before: bool = False,
        previewed: Sequence[Change] | None = None,
    ) -> Operation:
        """Return one record, or the whole project, to its state just after the operation `to`.

        Or to just `before` it. It is refused if it would do other than was `previewed`.
        """
        about = self._about(ref)
        with self._going_back("restore before" if before else "restore", reason, to) as op:
            changes = _way_back(op.db, to, about, ref, before)
            if previewed is not None and changes != [*previewed]:
                raise ChangedError("More was decided meanwhile. Close this, and preview again.")
            for change in changes:
                op.put(change.ref, change.after)
        return op.result

    @contextmanager
    def _going_back(self, action: str, reason: str, target: str) -> Iterator[OpenOperation]:
        """A page's file goes back with its record."""
        with page_operation(self._workspace, action, reason, target=_number(target)) as pages:
            yield pages.op
            pages.stage()
            pages.write_drafts()

    def _paged(
        self, conditions: Sequence[ColumnElement[bool]], before: str | None, size: int
    ) -> Iterator[Operation]:
        query = select(OperationRow).where(*conditions).order_by(col(OperationRow.id).desc())
        while True:
            older = query.where(col(OperationRow.id) < _number(before)) if before else query
            with self._workspace.store.read() as db:
                page = load_operations(db, db.exec(older.limit(size)).all())
            yield from page
            if len(page) < size:
                return
            before = page[-1].ref

    def _about(self, ref: str | None) -> ColumnElement[bool]:
        refs = [_decided(ref)] if ref else [RefKind.PROJECT.ref(n) for n in self._workspace.family]
        touched = select(ChangeRow.operation_id).where(col(ChangeRow.ref).in_(refs))
        if ref:
            return col(OperationRow.id).in_(touched)
        made_here = col(OperationRow.project_id).in_(self._workspace.family)
        return or_(made_here, col(OperationRow.id).in_(touched))

    def _latest_standing(self) -> str:
        undone = self.undone()
        decided = select(OperationRow.id).where(
            self._about(None), col(OperationRow.action).not_in((UNDO, *OBSERVED))
        )
        shared = self._workspace.store.database.is_shared
        if shared:
            decided = decided.where(OperationRow.actor == self._workspace.actor)
            if not self._workspace.settings.team.operator:  # two people may have the same login
                machine = col(OperationRow.machine)
                decided = decided.where(machine.in_(("", self._workspace.store.machine)))
        latest = decided.order_by(col(OperationRow.id).desc()).limit(len(undone) + 1)
        with self._workspace.store.read() as db:
            for ref in map(RefKind.OPERATION.ref, db.exec(latest).all()):
                if ref not in undone:
                    return ref
        if shared:
            raise RefusedError(
                "There is nothing to undo among your own changes. To undo what a teammate, "
                "an agent or the policy did, name its operation from `waypost history`."
            )
        raise RefusedError("There is nothing to undo in this project. `waypost history` shows why.")


def _holds(operation: Operation, words: Sequence[str]) -> bool:
    records = (f"{change.ref} {change.label}" for change in operation.changes)
    about = (operation.ref, operation.actor, operation.session, operation.action, operation.reason)
    text = " ".join((*about, *records)).casefold()
    return all(word in text for word in words)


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


def _way_back(
    db: Session,
    to: str,
    about: ColumnElement[bool],
    ref: str | None,
    before: bool = False,
    *,
    with_files: bool = False,
) -> list[Change]:
    """Each record's state after `to` is what the first later change to it found.

    A page was there before it was first indexed. Unless it is named, or `with_files`, it goes back
    only as far as Waypost itself changed it.
    """
    passive = select(OperationRow.id).where(
        col(OperationRow.action).in_((INDEXING,) if ref or with_files else OBSERVED)
    )
    last_kept = _row(db, to).id - before
    later = and_(
        col(ChangeRow.operation_id) > last_kept, col(ChangeRow.operation_id).not_in(passive)
    )
    ours = col(ChangeRow.operation_id).in_(select(OperationRow.id).where(about))
    wanted = [_decided(ref)] if ref else select(ChangeRow.ref).where(later, ours).correlate(None)
    firsts = select(func.min(ChangeRow.id)).where(later, col(ChangeRow.ref).in_(wanted))
    firsts = firsts.group_by(col(ChangeRow.ref)).correlate(None)
    found = select(ChangeRow.ref, ChangeRow.before).where(col(ChangeRow.id).in_(firsts))
    then: dict[str, Any] = dict(db.exec(found.order_by(col(ChangeRow.id))).all())
    now = snapshots(db, then)
    changes = (
        Change(name, now.get(name), _possible(db, name, state) or _absent(name, now.get(name)))
        for name, state in then.items()
    )
    return [change for change in changes if change.before != change.after]


def _possible(db: Session, ref: str, state: Snapshot | None) -> Snapshot | None:
    """A project cannot rejoin one that was forgotten since, or that its export left behind."""
    if not (state and parse_ref(ref)[0] is RefKind.PROJECT and state["merged_into"]):
        return state
    return state if db.get(ProjectRow, state["merged_into"]) else state | {"merged_into": None}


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
