"""Gives the rows of an export their numbers in this store, and rewrites what points at them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from re import Match
from typing import Any

from sqlmodel import Session, func, select

from waypost.beliefs.detectors.proposals import part_of
from waypost.beliefs.scan import findings, keys_of
from waypost.events import queries, tombstones
from waypost.events.tombstones import CITATION, REF
from waypost.kinds import parse_ref
from waypost.store.bulk import last_number
from waypost.store.columns import chunks, digest
from waypost.store.table_specs import BY_NAME, NUMBERED, TableSpec
from waypost.transfer.imported import Imported
from waypost.transfer.layout import COUNTED, Row
from waypost.transfer.writing import Writer


class Numbering:
    def __init__(self, db: Session) -> None:
        self._db = db
        self.local: defaultdict[str, dict[int, int]] = defaultdict(dict)
        """By table, each number of the export with this store's."""
        self.new: defaultdict[str, set[int]] = defaultdict(set)
        """The export's numbers of the rows that this store did not have."""
        self.gone: defaultdict[str, set[int]] = defaultdict(set)
        """Those of the rows that it has forgotten."""
        self.used: defaultdict[str, set[int]] = defaultdict(set)
        """Those of the rows that something which was added points at."""
        self._last: dict[str, int] = {}
        self._stream: list[int] = []

    def allot(self, table: str, number: int) -> int:
        """A row keeps its number if this store has not counted that far."""
        if table not in self._last:
            spec = BY_NAME[table]
            highest = select(func.max(spec.table.c.id))
            is_counted = spec in COUNTED
            last = last_number(self._db, spec.table) if is_counted else self._db.exec(highest).one()
            self._last[table] = last or 0
        self._last[table] = self.local[table][number] = max(number, self._last[table] + 1)
        self.new[table].add(number)
        return self._last[table]

    def withdraw(self, table: str, number: int) -> None:
        """The row is not added after all, and its number is not spent."""
        self.new[table].discard(number)
        self.local[table].pop(number, None)

    def row(self, spec: TableSpec, row: Row) -> Row:
        """A row or a state of one. Where it pointed at something absent, it points at nothing."""
        own = {"id": spec.name} | spec.links
        moved = dict(row)
        for name, table in own.items():
            if isinstance(value := row.get(name), list):
                moved[name] = [number for n in value if (number := self._number(table, n))]
            elif value:
                absent = None if spec.table.c[name].nullable else 0
                moved[name] = self._number(table, value) or absent
        for name in row.keys() & spec.positions.split():
            moved[name] = self._position(row[name])
        for name in row.keys() & spec.refs.split():
            moved[name] = self.refs_in(row[name])
        if spec.is_decided:
            for name in row.keys() & {"text", "claim", "identity"}:
                moved[name] = self.citations_in(row[name])
        return moved

    def refs_in(self, value: Any) -> Any:
        """Of a list, an entry about something forgotten is left out: it may quote it."""
        if isinstance(value, dict):
            return {name: self.refs_in(each) for name, each in value.items()}
        if isinstance(value, list):
            return [self._entry(each) for each in value if not self.cites_gone(each)]
        found = REF.match(value) if isinstance(value, str) else None
        return self._ref(found) + value[found.end() :] if found else value

    def citations_in(self, text: str) -> str:
        return CITATION.sub(self._ref, text)

    def every_ref_in(self, text: str) -> str:
        return REF.sub(self._ref, text)

    def cites_gone(self, value: object) -> bool:
        if isinstance(value, list):
            return any(map(self.cites_gone, value))
        if not (isinstance(value, str) and REF.fullmatch(value)):
            return False
        kind, number = parse_ref(value)
        return number in self.gone[NUMBERED[kind].name]

    def _entry(self, entry: Any) -> Any:
        """A ref, or a ref with its words or with the kind of its link."""
        if not isinstance(entry, list):
            return self.refs_in(entry)
        return [self.refs_in(e) if REF.fullmatch(e) else self.citations_in(e) for e in entry]

    def _ref(self, found: Match[str]) -> str:
        """Number 0, which no record has, rather than one that another record has here."""
        kind, number = parse_ref(found[0])
        return kind.ref(self.local[NUMBERED[kind].name].get(number, 0))

    def _number(self, table: str, number: int) -> int | None:
        if table != "event":
            self.used[table].add(number)
        return self.local[table].get(number)

    def _position(self, number: int) -> int:
        events = self.local["event"]
        if len(self._stream) != len(events):
            self._stream = sorted(events)
        index = bisect_right(self._stream, number)
        return events[self._stream[index - 1]] if index else 0


# --- What the steps of one merge share.


@dataclass(frozen=True)
class Merge:
    db: Session
    numbering: Numbering
    writer: Writer
    result: Imported
    run: int
    """The number of the import by which it can be taken back."""
    revive: bool

    def note_made(self, ref: str, origin: Row | None = None) -> None:
        """So that forgetting the import finds it. `origin` is what first imported it elsewhere."""
        keys = origin or dict.fromkeys(("key", "slot"), digest("merged", ref))
        self.writer.add(BY_NAME["imported"], keys | {"import_id": self.run, "ref": ref})

    def buried(self, candidates: Iterable[bytes]) -> set[bytes]:
        return set() if self.revive else tombstones.buried(self.db, candidates)


# --- A belief is tied to its evidence by digests of row numbers, which a merge changes.
#
# A digest cannot be taken apart, so the detectors say again what each was made of.


def keys_here(merge: Merge, filed: Mapping[bytes, int]) -> dict[int, list[bytes]]:
    """For each belief of the export, the keys that it has under this store's numbers."""
    there = {new: old for old, new in merge.numbering.local["event"].items()}
    projects = defaultdict(list)
    for old, new in merge.numbering.local["project"].items():
        projects[new].append(old)
    keys = defaultdict(list)
    for some in chunks(sorted(there) if filed else ()):
        events = sorted(queries.by_number(merge.db, some).values(), key=lambda event: event.id)
        for event, finding in findings(merge.db, events):
            theirs = finding
            if finding.proposal:
                theirs = replace(finding, part=part_of(there.get(finding.proposal, 0)))
            for project in projects[event.project_id]:
                moved = replace(event, id=there.get(event.id, 0), project_id=project)
                for old_key, key in zip(
                    keys_of(moved, theirs), keys_of(event, finding), strict=True
                ):
                    if old_key in filed:
                        keys[filed[old_key]].append(key)
    return keys
