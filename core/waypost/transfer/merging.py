"""An export into a store that has data: it adds what is missing, and removes nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from typing import Any

from sqlmodel import col, select

from waypost.events import tombstones
from waypost.kinds import RefKind, parse_ref
from waypost.pages.indexing import erased_key
from waypost.pages.places import may_be_one
from waypost.store import identity, orphans
from waypost.store.columns import Timestamp, chunks
from waypost.store.operations import Change, Snapshot, snapshot
from waypost.store.table_specs import BY_NAME, DECIDED, NUMBERED, TABLE_SPECS, TableSpec
from waypost.store.tables.bookkeeping import BeliefKeyRow, ImportedRow, ReviewRow
from waypost.store.tables.context import CompactionRow, PieceTextRow
from waypost.store.tables.decided import ChangeRow, OperationRow
from waypost.store.tables.evidence import BeliefRow, SessionRow
from waypost.store.tables.folders import PlaceRow
from waypost.store.tables.pages import ErasedRow
from waypost.store.tables.work import LedgerKeyRow
from waypost.transfer.imported import REPORTED
from waypost.transfer.layout import Row
from waypost.transfer.merging_events import EventMerge
from waypost.transfer.numbering import Merge, keys_here
from waypost.transfer.reading import ExportLine, ExportReader

# --- Tells which records of an export this store has, and which it has forgotten.


@dataclass
class _MergedRecord:
    """A row, or what the history has of one whose making was undone."""

    state: Mapping[str, Any]
    by_history: list[bytes] = field(default_factory=list)
    """The marks that stay true however it is edited."""
    by_content: list[bytes] = field(default_factory=list)


class Matcher:
    def __init__(self, merge: Merge) -> None:
        self._merge = merge
        self._theirs: defaultdict[str, dict[int, _MergedRecord]] = defaultdict(dict)
        self._ours: defaultdict[str, dict[int, _MergedRecord]] = defaultdict(dict)

    def learn_history(
        self,
        operations: Mapping[int, Row],
        changes: Iterable[ExportLine],
        made: Iterable[ExportLine],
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

    def match(self, spec: TableSpec, lines: Sequence[ExportLine]) -> list[int]:
        """Note each record as known or as gone. Returns the numbers of the others, in order."""
        numbering, table = self._merge.numbering, spec.links.get("id", spec.name)
        theirs, ours = self._records(spec, lines)
        local, claimed = numbering.local[table], set()
        owner = next((name for name in spec.same.split() if name in spec.links), "")
        owners = self._existing(spec.links[owner]) if owner else set()
        for way in ("by_history", "by_content"):
            index = defaultdict(list)
            for number, record in sorted(ours.items()):
                for mark in getattr(record, way):
                    index[mark].append(number)
            for number, record in sorted(theirs.items()):
                wanted = owner and numbering.local[spec.links[owner]].get(record.state[owner])
                for other in (n for mark in getattr(record, way) for n in index.get(mark, ())):
                    held = ours[other].state.get(owner)
                    # What holds everywhere may outlive its project, or be exported without it.
                    is_placed = not wanted or held == wanted or held not in owners
                    if is_placed and number not in local and other not in claimed:
                        local[number] = other
                        claimed.add(other)
        unknown = {number: record for number, record in theirs.items() if number not in local}
        telling = {number: _telling(spec, record) for number, record in unknown.items()}
        buried = self._merge.buried(mark for own in telling.values() for mark in own)
        for number, record in unknown.items():
            orphaned = owner and record.state[owner] in numbering.gone[spec.links[owner]]
            if orphaned or not buried.isdisjoint(telling[number]):
                numbering.gone[table].add(number)
        return sorted(unknown.keys() - numbering.gone[table])

    def _records(
        self, spec: TableSpec, lines: Sequence[ExportLine]
    ) -> tuple[dict[int, _MergedRecord], dict[int, _MergedRecord]]:
        kind = spec.kind if spec.is_decided and spec.kind else spec.name
        theirs, ours = self._theirs[kind], self._ours[kind]
        renumbered = spec.refs.split() and {*spec.refs.split()} & {*spec.same.split()}
        for line in lines:
            record = theirs.setdefault(line.row["id"], _MergedRecord(line.row))
            forms: Iterator[Row] = (
                form | {name: self._merge.numbering.refs_in(form[name]) for name in renumbered}
                for form in line.forms
            )
            record.by_content += (tombstones.of_record(spec, form) for form in forms)
        for row in self._merge.db.connection().execute(spec.table.select()).mappings():
            record = ours.setdefault(row["id"], _MergedRecord(dict(row)))
            record.by_content.append(tombstones.of_record(spec, dict(row)))
        return theirs, ours

    def _existing(self, table: str) -> set[int]:
        return set(self._merge.db.exec(select(BY_NAME[table].table.c.id)))


def change_of(row: Row) -> Change:
    return Change(row["ref"], row["before"], row["after"])


def _note(
    records: dict[str, dict[int, _MergedRecord]], at: Any, action: str, change: Change
) -> None:
    kind, number = parse_ref(change.ref)
    record = records[kind].setdefault(number, _MergedRecord(change.after or change.before or {}))
    record.by_history.append(tombstones.of_change(at, action, change))


def _telling(spec: TableSpec, record: _MergedRecord) -> list[bytes]:
    """The marks whose tombstones are its own. A rule in the same words may be a later one."""
    is_dated = any(isinstance(spec.table.c[name].type, Timestamp) for name in spec.same.split())
    return record.by_history + (record.by_content if is_dated or not record.by_history else [])


# --- Adds an export's operations. Those on a record that this store has are played onto it.

_OPERATION, _CHANGE = BY_NAME["operation"], BY_NAME["change"]


class HistoryMerge:
    """Call it when every record has its number, and the new ones are in."""

    def __init__(self, merge: Merge, operations: Mapping[int, Row]) -> None:
        self._merge = merge
        self._numbering = merge.numbering
        self._operations = operations
        self.versions: set[str] = set()
        """The texts of pages that the new entries lead to."""

    def add(self, lines: Sequence[ExportLine]) -> None:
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

    def _fresh(self, lines: Sequence[ExportLine]) -> list[ExportLine]:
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
        fresh: defaultdict[str, list[ExportLine]] = defaultdict(list)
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


# --- An export into a store that has data: it adds what is missing, and removes nothing.

_NAMES = [spec.name for spec in TABLE_SPECS]
_BEFORE_EVENTS = _NAMES[: _NAMES.index("arrival")]
_TEXTS = _NAMES[_NAMES.index("blob") :]
_AFTER_EVENTS = _NAMES[_NAMES.index("event") + 1 : -len(_TEXTS)]
_ON_DEMAND = ("page_place", "session", "transcript", "project")
"""Added only for something that points at them, or a forgotten thing's name would come back."""
_RECORDS = [
    spec
    for spec in map(BY_NAME.__getitem__, _AFTER_EVENTS)
    if spec.same and spec.name not in ("verdict", "fault")
]
_BY_OWN_STEPS = (
    "checkout import_run arrival event belief belief_key ledger_key verdict receipt_use fault "
    "operation change imported review page_erased tombstone blob page_version piece_text"
)
MERGED = {*_ON_DEMAND, *(spec.name for spec in _RECORDS), *_BY_OWN_STEPS.split()}
NOT_MERGED = {"outlet": "a place in the other store's stream, which says nothing about this one"}


class Merger:
    def __init__(self, merge: Merge, reader: ExportReader, into: int | None) -> None:
        """If the export is of one project, that becomes part of the project `into`."""
        self._merge = merge
        self._reader = reader
        self._into = into
        self._db, self._numbering = merge.db, merge.numbering
        self._matcher = Matcher(merge)
        self._lines: defaultdict[str, list[ExportLine]] = defaultdict(list)

    def run(self) -> None:
        self._hold(_BEFORE_EVENTS)
        self._place_projects()
        self._stand_in_for_projects(_BEFORE_EVENTS)
        for name in ("transcript", "session"):
            self._place(BY_NAME[name])
        events = EventMerge(self._merge, self._by_number("session"))
        events.add(self._reader.take("arrival", "event"))
        self._hold(_AFTER_EVENTS)
        self._stand_in_for_projects(_AFTER_EVENTS)
        operations = self._by_number("operation")
        self._matcher.learn_history(operations, self._lines["change"], self._lines["imported"])
        self._merge_beliefs()
        self._merge_ledger(events.ledger_keys)
        for spec in _RECORDS:
            self._place(spec)
        self._add_records()
        history = HistoryMerge(self._merge, operations)
        history.add(self._lines["change"])
        events.finish()
        self._add_on_demand()
        self._add_dependants()
        self._add_texts(events.long_texts, history.versions)
        self._merge.writer.flush()
        events.retract()

    def _hold(self, tables: Sequence[str]) -> None:
        for name in tables:
            self._lines[name] += self._reader.take(name)

    def _rows(self, table: str) -> list[Row]:
        return [line.row for line in self._lines[table]]

    def _by_number(self, table: str) -> dict[int, Row]:
        return {row["id"]: row for row in self._rows(table)}

    def _new(self, table: str) -> list[Row]:
        new = self._numbering.new[BY_NAME[table].links.get("id", table)]
        return [row for row in self._rows(table) if row["id"] in new]

    def _add(self, table: str, row: Row) -> Row:
        moved = self._numbering.row(BY_NAME[table], row)
        self._merge.writer.add(BY_NAME[table], moved)
        return moved

    def _place_projects(self) -> None:
        local = self._numbering.local["project"]
        for row in self._rows("checkout"):
            found = identity.Fingerprint(row["path"], row["remote"], row["root_commit"])
            if number := identity.recognise(self._db, found):
                local.setdefault(row["project_id"], number)
        leading = [row["id"] for row in self._rows("project") if not row["merged_into"]]
        if self._into and len(leading) == 1:
            local[leading[0]] = self._into
        for number in sorted(self._by_number("project").keys() - local.keys()):
            self._numbering.allot("project", number)

    def _stand_in_for_projects(self, tables: Sequence[str]) -> None:
        """An earlier release could export rows of a project that was gone."""
        owned = (name for name in tables if BY_NAME[name].table.foreign_keys)
        owners = {row["project_id"] for name in owned for row in self._rows(name)}
        for number in sorted(owners - self._numbering.local["project"].keys()):
            here = self._numbering.allot("project", number)
            row = orphans.stand_in_for_project(here) | {"id": number}
            self._lines["project"].append(ExportLine(BY_NAME["project"], row, row))

    def _place(self, spec: TableSpec) -> None:
        numbering, name = self._numbering, spec.name
        unknown = self._matcher.match(spec, self._lines[name])
        if name == "page_place":
            unknown = [number for number in unknown if not self._adopt_place(number)]
        rows, lost = self._by_number(name), self._lost_texts(name)
        for number in unknown:
            row = rows.get(number, {})
            if numbering.cites_gone(row.get("source")) or number in lost:
                numbering.gone[name].add(number)
            else:
                numbering.allot(name, number)
        if name in REPORTED:
            known = numbering.local[name].keys() - numbering.new[name]
            self._merge.result.records_known += len(rows.keys() & known)
            self._merge.result.records_forgotten += len(rows.keys() & numbering.gone[name])

    def _adopt_place(self, number: int) -> bool:
        """A folder stays the same one when its store moves to a server, or back."""
        local = self._numbering.local["page_place"]
        root = self._by_number("page_place")[number]["root"]
        places = select(PlaceRow.id, PlaceRow.root).order_by(col(PlaceRow.id))
        for own, other in self._db.exec(places):
            if own not in local.values() and may_be_one(root, other):
                local[number] = own
                break
        return number in local

    def _lost_texts(self, table: str) -> set[int]:
        """The pieces and pages whose text this store has forgotten, wherever it stood."""
        if self._merge.revive or table not in ("piece", "page"):
            return set()
        if table == "page":
            erased = set(self._db.exec(select(ErasedRow.key)))
            return {row["id"] for row in self._rows(table) if erased_key(row["version"]) in erased}
        empty = (col(PieceTextRow.content).is_(None), col(PieceTextRow.event_id).is_(None))
        erased = set(self._db.exec(select(PieceTextRow.key).where(*empty)))
        return {row["id"] for row in self._rows(table) if row["key"] in erased}

    def _merge_beliefs(self) -> None:
        """One is known by its history, or else by the evidence that it rests on."""
        numbering, result = self._numbering, self._merge.result
        local, gone = numbering.local["belief"], numbering.gone["belief"]
        decided = set(self._matcher.match(BY_NAME["verdict"], self._lines["verdict"]))
        keys = keys_here(self._merge, {r["key"]: r["belief_id"] for r in self._rows("belief_key")})
        filed = self._among(BeliefKeyRow.key, BeliefKeyRow.belief_id, chain(*keys.values()))
        forgotten = set(self._db.exec(select(BeliefRow.id).where(BeliefRow.forgotten)))
        for row in self._rows("belief"):
            number, own = row["id"], keys.get(row["id"], [])
            if here := local.get(number) or next((filed[k] for k in own if k in filed), None):
                local[number] = here
                if here in forgotten:
                    gone.add(number)
                result.records_known += here not in forgotten
            elif own or number in decided:
                numbering.allot("belief", number)
                is_forgotten = row["forgotten"] or number in gone
                self._add("belief", row | {"forgotten": is_forgotten})
                result.records["belief"] += not is_forgotten
            for key in (key for key in own if key not in filed):
                filed[key] = local[number]
                self._merge.writer.add(BY_NAME["belief_key"], {"key": key, "belief_id": filed[key]})
        result.records_forgotten += len(gone)

    def _merge_ledger(self, moved: dict[bytes, bytes]) -> None:
        held = self._among(LedgerKeyRow.key, LedgerKeyRow.id, moved.values())
        for row in self._rows("ledger_key"):
            if (key := moved.get(row["key"])) in held:
                self._numbering.local["ledger_key"][row["id"]] = held[key]
            elif key:
                held[key] = self._numbering.allot("ledger_key", row["id"])
                self._add("ledger_key", row | {"key": key})

    def _add_records(self) -> None:
        merge = self._merge
        origins = {row["ref"]: row for row in self._rows("imported")}
        taken = self._among(ImportedRow.key, ImportedRow.ref, (r["key"] for r in origins.values()))
        for spec in (BY_NAME["verdict"], *_RECORDS):
            if spec.name in _ON_DEMAND:
                continue
            gone = self._numbering.gone[spec.links.get("id", spec.name)]
            for row in (row for row in self._new(spec.name) if row["id"] not in gone):
                number = self._add(spec.name, row)["id"]
                if spec.name in REPORTED:
                    merge.result.records[spec.name] += 1
                if spec.kind and spec.name != "piece":
                    ref, origin = spec.kind.ref(number), origins.get(spec.kind.ref(row["id"]))
                    merge.note_made(ref, origin if origin and origin["key"] not in taken else None)
        merge.writer.flush()

    def _add_on_demand(self) -> None:
        numbering = self._numbering
        for table in _ON_DEMAND:
            used = numbering.used[table]
            for row in self._new(table) if table == "project" else ():
                if row["id"] in used or row["merged_into"] in used:
                    used.update(filter(None, (row["id"], row["merged_into"])))
            rows = self._new(table)
            for row in rows:
                if row["id"] not in used:
                    numbering.withdraw(table, row["id"])
            for row in (row for row in rows if row["id"] in used):
                # A transcript here is read again, since some of its events may be left out.
                number = self._add(table, row | {"fingerprint": ""} if "path" in row else row)["id"]
                if table == "session":
                    self._merge.result.new_sessions.add(number)
                elif table == "project":
                    self._merge.note_made(RefKind.PROJECT.ref(number))
        self._merge.writer.flush()

    def _add_dependants(self) -> None:
        numbering, db = self._numbering, self._db
        reviewed = set(db.exec(select(ReviewRow.session_id)))
        unread = {old for old, new in numbering.local["session"].items() if new not in reviewed}
        owners = {
            "checkout": (
                "project_id",
                numbering.used["project"] & numbering.local["project"].keys(),
            ),
            "receipt_use": ("receipt_id", numbering.new["receipt"]),
            "review": ("session_id", unread - numbering.gone["session"]),
        }
        for table, (column, wanted) in owners.items():
            for row in [row for row in self._rows(table) if row[column] in wanted]:
                self._add(table, row)
        sessions = {"", *db.exec(select(SessionRow.name)), *db.exec(select(CompactionRow.session))}
        faults = self._by_number("fault")
        for number in self._matcher.match(BY_NAME["fault"], self._lines["fault"]):
            row = faults[number]
            if row["session"] in sessions and row["project_id"] in numbering.local["project"]:
                numbering.allot("fault", number)
                self._add("fault", row)
        marks = {row["key"]: row["until"] for row in self._rows("tombstone")}
        tombstones.bury(db, marks)
        tombstones.bury_until(db, {key: until for key, until in marks.items() if until})
        for row in self._rows("page_erased"):
            self._add("page_erased", row)

    def _add_texts(self, long_texts: set[bytes], versions: set[str]) -> None:
        """Only those that a new row needs, so that what retention dropped stays dropped."""
        wanted: dict[str, tuple[str, set[Any]]] = {
            "blob": ("digest", long_texts),
            "page_version": ("digest", versions | {row["version"] for row in self._new("page")}),
            "piece_text": ("key", {row["key"] for row in self._new("piece")}),
        }
        for table in _TEXTS:
            column, keys = wanted[table]
            for line in self._reader.take(table):
                row = line.row
                is_tombstone = table == "piece_text" and not (row["content"] or row["event_id"])
                if row[column] in keys or is_tombstone:
                    self._add(table, row)

    def _among(self, key: Any, value: Any, keys: Iterable[bytes]) -> dict[Any, Any]:
        found = (self._db.exec(select(key, value).where(key.in_(some))) for some in chunks(keys))
        return {name: held for some in found for name, held in some}
