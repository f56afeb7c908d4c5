"""The operation log: every decided change, with its record before and after."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from sqlmodel import Session, col, select

from waypost.errors import NotFoundError, RefusedError
from waypost.kinds import RefKind, parse_ref
from waypost.store.bulk import insert_all
from waypost.store.columns import chunks
from waypost.store.machine import MACHINE
from waypost.store.tables.decided import ChangeRow, Decided, OperationRow

Snapshot = dict[str, Any]
Record = TypeVar("Record", bound=Decided)

INDEXING, NOTICING = "index", "file change"
OBSERVED = (INDEXING, NOTICING)
"""The actions that record what was found in files. Nobody asked Waypost to do them."""

_BOOKKEEPING = "id project_id place_id reviewed_through anchors promoted_at ended_at".split()
_LABELS = ("claim", "text", "name", "path")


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
        return next((record[key] for key in _LABELS if key in record), "")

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
    def is_file_change(self) -> bool:
        """It records what someone did to pages' files, and not what Waypost was asked to do."""
        return self.action == NOTICING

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
        self._sequels: list[Callable[[Operation], None]] = []
        self.result: Operation

    def then(self, sequel: Callable[[Operation], None]) -> None:
        """Do this once the operation has its ref, and before it commits."""
        self._sequels.append(sequel)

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
            self.db.merge(_table_of(kind).model_validate(state))
        elif record := self.db.get(_table_of(kind), number):
            self.db.delete(record)
        self.db.flush()

    @property
    def changes(self) -> list[Change]:
        """So far."""
        changes = [Change(ref, was, snapshot(self.db, ref)) for ref, was in self._before.items()]
        return [change for change in changes if change.before != change.after]

    def close(self) -> None:
        if not (changes := self.changes):
            raise RefusedError(f"Nothing to {self._row.action}: that is how things already are.")
        self.result = log(self.db, self._row, changes)
        for sequel in self._sequels:
            sequel(self.result)


def log(db: Session, row: OperationRow, changes: Sequence[Change]) -> Operation:
    """Record changes that this transaction has made."""
    row.machine = db.info.get(MACHINE, str)()
    db.add(row)
    db.flush()
    insert_all(db, ChangeRow, [{"operation_id": row.id, **vars(change)} for change in changes])
    return _operation(row, changes)


def snapshot(db: Session, ref: str) -> Snapshot | None:
    kind, number = parse_ref(ref)
    record = db.get(_table_of(kind), number)
    return None if record is None else record.model_dump(mode="json")


def snapshots(db: Session, refs: Iterable[str]) -> dict[str, Snapshot]:
    """A query for each kind of record, since a far restore names thousands."""
    numbers = defaultdict(list)
    for kind, number in map(parse_ref, refs):
        numbers[_table_of(kind)].append(number)
    return {
        record.ref: record.model_dump(mode="json")
        for table, own in numbers.items()
        for some in chunks(own)
        for record in db.exec(select(table).where(col(table.id).in_(some)))
    }


def load_operations(db: Session, rows: Sequence[OperationRow]) -> list[Operation]:
    stored = select(ChangeRow.operation_id, ChangeRow.ref, ChangeRow.before, ChangeRow.after)
    changes = defaultdict(list)
    for some in chunks(row.id for row in rows):
        theirs = stored.where(col(ChangeRow.operation_id).in_(some)).order_by(col(ChangeRow.id))
        for number, *change in db.connection().execute(theirs):
            changes[number].append(Change(*change))
    return [_operation(row, changes[row.id]) for row in rows]


def _table_of(kind: RefKind) -> type[Decided]:
    from waypost.store.tables.catalog import DECIDED

    return DECIDED[kind]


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
