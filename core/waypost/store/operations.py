"""The operation log: every decided change, with its record before and after."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from sqlmodel import Session, col, select

from waypost.errors import NotFoundError, RefusedError
from waypost.refs import RefKind, parse_ref
from waypost.store.tables import DECIDED
from waypost.store.tables.decided import ChangeRow, Decided, OperationRow

Snapshot = dict[str, Any]
Record = TypeVar("Record", bound=Decided)

_BOOKKEEPING = ("id", "project_id", "reviewed_through", "anchors", "promoted_at", "ended_at")


@dataclass(frozen=True)
class Difference:
    field: str
    before: Any
    after: Any


@dataclass(frozen=True)
class Change:
    """One record before and after; None where it did not exist."""

    ref: str
    before: Snapshot | None
    after: Snapshot | None

    @property
    def label(self) -> str:
        """The record's own words."""
        record = self.after or self.before or {}
        return next((record[key] for key in ("claim", "text", "name") if key in record), "")

    @property
    def differences(self) -> list[Difference]:
        before, after = self.before or {}, self.after or {}
        return [
            Difference(field, before.get(field), after.get(field))
            for field in after | before
            if field not in _BOOKKEEPING
            and (before.get(field) or None) != (after.get(field) or None)
        ]


@dataclass(frozen=True)
class Operation:
    ref: str
    at: datetime
    actor: str
    session: str
    action: str
    reason: str
    target: str | None
    """The operation that an undo reversed, or that a restore returned to."""
    changes: tuple[Change, ...]

    @property
    def refs(self) -> list[str]:
        return [change.ref for change in self.changes]

    @property
    def summary(self) -> str:
        first, *others = self.changes
        verb = f"{self.action} {self.target}:" if self.target else self.action
        more = f" and {len(others)} more" if others else ""
        return f"{verb} {first.ref}{more}: {first.label}"


class OpenOperation:
    """An operation in progress. Records fetched through it can simply be assigned to."""

    def __init__(self, db: Session, row: OperationRow) -> None:
        self.db = db
        self._row = row
        self._before: dict[str, Snapshot | None] = {}
        self.result: Operation

    def edit(self, table: type[Record], number: int) -> Record:
        record = self.db.get(table, number)
        if record is None:
            raise NotFoundError(f"There is no {table.ref_kind.ref(number)}. Check the ref.")
        self._before.setdefault(record.ref, record.model_dump(mode="json"))
        return record

    def add(self, record: Record) -> Record:
        self.db.add(record)
        self.db.flush()
        self._before.setdefault(record.ref, None)
        return record

    def put(self, ref: str, state: Snapshot | None) -> None:
        """Make a record what a snapshot says, or make it absent."""
        kind, number = parse_ref(ref)
        self._before.setdefault(ref, snapshot(self.db, ref))
        if state is not None:
            self.db.merge(DECIDED[kind].model_validate(state))
        elif record := self.db.get(DECIDED[kind], number):
            self.db.delete(record)
        self.db.flush()

    def close(self) -> None:
        changes = [Change(ref, was, snapshot(self.db, ref)) for ref, was in self._before.items()]
        changes = [change for change in changes if change.before != change.after]
        if not changes:
            raise RefusedError(f"Nothing to {self._row.action}: that is how things already are.")
        self.db.add(self._row)
        self.db.flush()
        self.db.add_all(ChangeRow(operation_id=self._row.id, **vars(c)) for c in changes)
        self.result = _operation(self._row, changes)


def snapshot(db: Session, ref: str) -> Snapshot | None:
    kind, number = parse_ref(ref)
    record = db.get(DECIDED[kind], number)
    return None if record is None else record.model_dump(mode="json")


def load_operations(db: Session, rows: Sequence[OperationRow]) -> list[Operation]:
    if not rows:
        return []
    numbers = [row.id for row in rows]
    span = col(ChangeRow.operation_id).between(min(numbers), max(numbers))
    changes = defaultdict(list)
    for change in db.exec(select(ChangeRow).where(span).order_by(col(ChangeRow.id))):
        changes[change.operation_id].append(Change(change.ref, change.before, change.after))
    return [_operation(row, changes[row.id]) for row in rows]


def _operation(row: OperationRow, changes: Sequence[Change]) -> Operation:
    return Operation(
        ref=RefKind.OPERATION.ref(row.id),
        at=row.at,
        actor=row.actor,
        session=row.session,
        action=row.action,
        reason=row.reason,
        target=RefKind.OPERATION.ref(row.target) if row.target else None,
        changes=tuple(changes),
    )
