"""Adds an export's operations. Those on a record that this store has are played onto it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

from sqlmodel import col, select

from waypost.events import tombstones
from waypost.refs import RefKind, parse_ref
from waypost.store.operations import Change, Snapshot, snapshot
from waypost.store.table_specs import BY_NAME, DECIDED, NUMBERED
from waypost.store.tables.decided import ChangeRow, OperationRow
from waypost.transfer.layout import Row
from waypost.transfer.matching import change_of
from waypost.transfer.merge import Merge
from waypost.transfer.reading import Line

_OPERATION, _CHANGE = BY_NAME["operation"], BY_NAME["change"]


class HistoryMerge:
    """Call it when every record has its number, and the new ones are in."""

    def __init__(self, merge: Merge, operations: Mapping[int, Row]) -> None:
        self._merge = merge
        self._numbering = merge.numbering
        self._operations = operations
        self.versions: set[str] = set()
        """The texts of pages that the new entries lead to."""

    def add(self, lines: Sequence[Line]) -> None:
        by_operation = defaultdict(list)
        for line in self._fresh(lines):
            by_operation[line.row["operation_id"]].append(line.row)
        numbering, writer = self._numbering, self._merge.writer
        for number, rows in sorted(by_operation.items()):
            changes = [(row["id"], change) for row in rows if (change := self._carried(row))]
            if not changes:
                continue
            own = numbering.allot("operation", number)
            writer.add(_OPERATION, numbering.row(_OPERATION, self._operations[number]))
            self._merge.note_made(RefKind.OPERATION.ref(own))
            self._merge.result.records["operation"] += 1
            for old, change in changes:
                row = {"id": numbering.allot("change", old), "operation_id": own}
                writer.add(_CHANGE, row | vars(change))
                self.versions.update(
                    s.get("version", "") for s in (change.before, change.after) if s
                )

    def _fresh(self, lines: Sequence[Line]) -> list[Line]:
        """Of each record, the entries after the last one that this store has."""
        stored = select(OperationRow.at, OperationRow.action, ChangeRow.ref, OperationRow.id).join(
            OperationRow, col(OperationRow.id) == ChangeRow.operation_id
        )
        held: defaultdict[tuple[datetime, str, str], list[int]] = defaultdict(list)
        for at, action, ref, number in self._merge.db.exec(stored.order_by(col(ChangeRow.id))):
            held[at, action, ref].append(number)
        dated = [
            (line, op) for line in lines if (op := self._operations.get(line.row["operation_id"]))
        ]
        own = [
            {tombstones.of_change(op["at"], op["action"], change_of(form)) for form in line.forms}
            for line, op in dated
        ]
        buried = self._merge.buried(mark for some in own for mark in some)
        fresh: defaultdict[str, list[Line]] = defaultdict(list)
        for (line, op), its_marks in zip(dated, own, strict=True):
            ref = self._numbering.refs_in(line.row["ref"])
            if known := held.get((op["at"], op["action"], ref)):
                self._numbering.local["operation"][op["id"]] = known.pop(0)
                fresh[ref] = []
            elif parse_ref(ref)[1] and buried.isdisjoint(its_marks):
                fresh[ref].append(line)
        return sorted((e for some in fresh.values() for e in some), key=lambda e: e.row["id"])

    def _carried(self, row: Row) -> Change | None:
        numbering = self._numbering
        kind, number = parse_ref(row["ref"])
        if number in numbering.gone[NUMBERED[kind].name]:
            return None
        before, after = (
            state and numbering.row(DECIDED[kind], state) for state in (row["before"], row["after"])
        )
        change = Change(numbering.refs_in(row["ref"]), before, after)
        if number in numbering.new[NUMBERED[kind].name]:
            return change
        # The file on this machine says what a page is.
        return None if kind is RefKind.PAGE else self._played(change)

    def _played(self, change: Change) -> Change | None:
        db, (kind, number) = self._merge.db, parse_ref(change.ref)
        now = snapshot(db, change.ref)
        if _agrees(now, change, change.after):
            return None
        if not _agrees(now, change, change.before):
            self._merge.result.conflicts += 1
            return None
        model, state = DECIDED[kind].model, change.after
        if now and state:
            state = now | {name: state[name] for name in _fields(change)}
        if state:
            db.merge(model.model_validate(state))
        else:
            db.delete(db.get_one(model, number))
        db.flush()
        return Change(change.ref, now, snapshot(db, change.ref))


def _fields(change: Change) -> list[str]:
    """Those that it set. Of a record that it made or removed, the ones that a person would see."""
    if not (change.before and change.after):
        return [difference.field for difference in change.differences]
    return [name for name, value in change.after.items() if change.before.get(name) != value]


def _agrees(now: Snapshot | None, change: Change, state: Snapshot | None) -> bool:
    if not (now and state):
        return now == state
    return all(now.get(name) == state.get(name) for name in _fields(change))
