"""Tells which records of an export this store has, and which it has forgotten."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlmodel import col, select

from waypost.events import tombstones
from waypost.refs import parse_ref
from waypost.store.columns import Moment
from waypost.store.operations import Change
from waypost.store.table_specs import BY_NAME, Holding
from waypost.store.tables.decided import ChangeRow, OperationRow
from waypost.store.tables.transfer import ImportedRow
from waypost.transfer.layout import Row
from waypost.transfer.merge import Merge
from waypost.transfer.reading import Line


@dataclass
class _Record:
    """A row, or what the history has of one whose making was undone."""

    state: Mapping[str, Any]
    by_history: list[bytes] = field(default_factory=list)
    """The marks that stay true however it is edited."""
    by_content: list[bytes] = field(default_factory=list)


class Matcher:
    def __init__(self, merge: Merge) -> None:
        self._merge = merge
        self._theirs: defaultdict[str, dict[int, _Record]] = defaultdict(dict)
        self._ours: defaultdict[str, dict[int, _Record]] = defaultdict(dict)

    def learn_history(
        self, operations: Mapping[int, Row], changes: Iterable[Line], made: Iterable[Line]
    ) -> None:
        db = self._merge.db
        for line in changes:
            if operation := operations.get(line.row["operation_id"]):
                for form in line.forms:
                    _note(self._theirs, operation["at"], operation["action"], change_of(form))
        stored = select(OperationRow.at, OperationRow.action, ChangeRow).join(
            OperationRow, col(OperationRow.id) == ChangeRow.operation_id
        )
        for at, action, row in db.exec(stored.order_by(col(ChangeRow.id))):
            _note(self._ours, at, action, Change(row.ref, row.before, row.after))
        sources = (
            (self._theirs, [(line.row["key"], line.row["ref"]) for line in made]),
            (self._ours, db.exec(select(ImportedRow.key, ImportedRow.ref)).all()),
        )
        for records, keys in sources:
            for key, ref in keys:
                found = tombstones.REF.fullmatch(ref) and parse_ref(ref)
                if found and (record := records[found[0]].get(found[1])):
                    record.by_history.append(key)

    def match(self, holding: Holding, lines: Sequence[Line]) -> list[int]:
        """Note each record as known or as gone. Returns the numbers of the others, in order."""
        numbering, table = self._merge.numbering, holding.links.get("id", holding.name)
        theirs, ours = self._records(holding, lines)
        local, claimed = numbering.local[table], set()
        owner = next((name for name in holding.same.split() if name in holding.links), "")
        owners = self._existing(holding.links[owner]) if owner else set()
        for way in ("by_history", "by_content"):
            index = defaultdict(list)
            for number, record in sorted(ours.items()):
                for mark in getattr(record, way):
                    index[mark].append(number)
            for number, record in sorted(theirs.items()):
                wanted = owner and numbering.local[holding.links[owner]].get(record.state[owner])
                for other in (n for mark in getattr(record, way) for n in index.get(mark, ())):
                    held = ours[other].state.get(owner)
                    # What holds everywhere may outlive its project, or be exported without it.
                    is_placed = not wanted or held == wanted or held not in owners
                    if is_placed and number not in local and other not in claimed:
                        local[number] = other
                        claimed.add(other)
        unknown = {number: record for number, record in theirs.items() if number not in local}
        telling = {number: _telling(holding, record) for number, record in unknown.items()}
        buried = self._merge.buried(mark for own in telling.values() for mark in own)
        for number, record in unknown.items():
            orphaned = owner and record.state[owner] in numbering.gone[holding.links[owner]]
            if orphaned or not buried.isdisjoint(telling[number]):
                numbering.gone[table].add(number)
        return sorted(unknown.keys() - numbering.gone[table])

    def _records(
        self, holding: Holding, lines: Sequence[Line]
    ) -> tuple[dict[int, _Record], dict[int, _Record]]:
        kind = holding.kind if holding.is_decided and holding.kind else holding.name
        theirs, ours = self._theirs[kind], self._ours[kind]
        renumbered = holding.refs.split() and {*holding.refs.split()} & {*holding.same.split()}
        for line in lines:
            record = theirs.setdefault(line.row["id"], _Record(line.row))
            forms: Iterator[Row] = (
                form | {name: self._merge.numbering.refs_in(form[name]) for name in renumbered}
                for form in line.forms
            )
            record.by_content += (tombstones.of_record(holding, form) for form in forms)
        for row in self._merge.db.connection().execute(holding.table.select()).mappings():
            record = ours.setdefault(row["id"], _Record(dict(row)))
            record.by_content.append(tombstones.of_record(holding, dict(row)))
        return theirs, ours

    def _existing(self, table: str) -> set[int]:
        return set(self._merge.db.exec(select(BY_NAME[table].table.c.id)))


def change_of(row: Row) -> Change:
    return Change(row["ref"], row["before"], row["after"])


def _note(records: dict[str, dict[int, _Record]], at: Any, action: str, change: Change) -> None:
    kind, number = parse_ref(change.ref)
    record = records[kind].setdefault(number, _Record(change.after or change.before or {}))
    record.by_history.append(tombstones.of_change(at, action, change))


def _telling(holding: Holding, record: _Record) -> list[bytes]:
    """The marks whose tombstones are its own. A rule in the same words may be a later one."""
    is_dated = any(isinstance(holding.table.c[name].type, Moment) for name in holding.same.split())
    return record.by_history + (record.by_content if is_dated or not record.by_history else [])
