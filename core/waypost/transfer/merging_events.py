"""Adds the events of an export that this store neither has nor has forgotten."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlmodel import col, select

from waypost.events import deduplicate, queries, tombstones
from waypost.events.model import EDITS, RETRACTED, Channel, EventType
from waypost.events.placement import Cutoffs
from waypost.events.queries import EVENT
from waypost.hosts.revision import amend
from waypost.kinds import RefKind
from waypost.store.columns import chunks, digest
from waypost.store.table_specs import BY_NAME
from waypost.store.tables.bookkeeping import ArrivalRow
from waypost.store.tables.evidence import SessionRow
from waypost.transfer.layout import Row
from waypost.transfer.numbering import Merge
from waypost.transfer.reading import ExportLine

_BATCH = 500
_EVENT, _ARRIVAL = BY_NAME["event"], BY_NAME["arrival"]
_OWN = (Channel.JOURNAL, Channel.OPERATOR)
"""Their events name this store's records, in `source_id` and in the keys of their arrivals."""
_CITING = ("refs", "operation")
_NEW = -1


@dataclass(frozen=True, slots=True)
class _Incoming:
    row: Row
    arrival: Row
    marks: list[bytes]


class EventMerge:
    def __init__(self, merge: Merge, sessions: Mapping[int, Row]) -> None:
        self._merge = merge
        self._numbering = merge.numbering
        self._sessions = sessions
        self._own = self._own_events()
        self._cutoffs = Cutoffs({} if merge.revive else tombstones.cutoffs(merge.db))
        self._claimed: set[bytes] = set()
        self._loose: list[Row] = []
        self._citing: list[_Incoming] = []
        self._linked: list[Row] = []
        self._sessions_with_losses: set[int] = set()
        self._retracted: dict[int, str] = {}
        self.long_texts: set[bytes] = set()
        """The digests of those that the new events need."""
        self.ledger_keys: dict[bytes, bytes] = {}
        """Each as the export has it, and as this store would."""

    def add(self, lines: Iterable[ExportLine]) -> None:
        batch: list[_Incoming] = []
        for incoming in self._paired(lines):
            batch.append(incoming)
            if len(batch) == _BATCH:
                self._add_batch(batch)
                batch = []
        self._add_batch(batch)
        self._merge.writer.flush()
        emptied = self._sessions_with_losses - self._numbering.used["session"]
        self._numbering.gone["session"] |= emptied & self._numbering.new["session"]

    def finish(self) -> None:
        """Once every record has its number: the events that cite records, and other arrivals."""
        numbering = self._numbering
        for incoming in self._citing:
            row = incoming.row
            if numbering.cites_gone(_cited_by(row)):
                numbering.withdraw("event", row["id"])
                self._merge.result.forgotten += 1
            else:
                self._insert(incoming, self._with_refs(row))
        for row in self._linked:  # the beliefs that it names have their numbers only now
            details = row["details"] | {"refs": [*map(numbering.refs_in, row["details"]["refs"])]}
            own = _EVENT.table.update().where(EVENT.id == numbering.local["event"][row["id"]])
            self._merge.db.connection().execute(own.values(details=details))
        is_unmoved = all(old == new for old, new in numbering.local["project"].items())
        for arrival in self._loose:
            channel = arrival["channel"]
            if channel in tombstones.SELF_NAMING or (channel == Channel.RECORD and is_unmoved):
                self._merge.writer.add(_ARRIVAL, arrival)

    def retract(self) -> None:
        """Last of all: the other store may have learnt that an event here does not stand."""
        stored = queries.by_number(self._merge.db, self._retracted).values()
        standing = (event for event in stored if RETRACTED not in event.details)
        if details := {e.id: {**e.details, RETRACTED: self._retracted[e.id]} for e in standing}:
            amend(self._merge.db, details)

    def _paired(self, lines: Iterable[ExportLine]) -> Iterator[_Incoming]:
        last: Row = {}
        for line in lines:
            row = line.row
            if line.spec is _ARRIVAL:
                last = row
                if not row["event_id"]:
                    self._loose.append(row)
                continue
            name = self._sessions.get(row["session_id"], {}).get("name", "")
            is_named = (
                row["channel"] in tombstones.SELF_NAMING and last.get("event_id") == row["id"]
            )
            if is_named:
                yield _Incoming(row, last, [tombstones.of_report(last["key"])])
            else:
                marks = [tombstones.of_event(form, name) for form in line.forms]
                yield _Incoming(row, self._arrival(row, last, marks[0]), marks)

    def _arrival(self, event: Row, given: Row, mark: bytes) -> Row:
        """`record` names an event by its project's number, which may be another here."""
        key = given["key"] if given.get("event_id") == event["id"] else mark
        if event["channel"] in _OWN:
            key = digest("merged", self._merge.run, event["id"])
        elif session := self._sessions.get(event["session_id"]):
            there = event["project_id"]
            theirs, ours = (
                digest(session["host"], "record", repr((n, session["name"], event["source_id"])))
                for n in (there, self._numbering.local["project"].get(there))
            )
            key = ours if key == theirs else key
        return {"key": key, "likeness": key, "channel": event["channel"]}

    def _add_batch(self, batch: Sequence[_Incoming]) -> None:
        merge, numbering = self._merge, self._numbering
        keys = [each.arrival["key"] for each in batch]
        if merge.revive:
            deduplicate.revive(merge.db, {*keys, *(each.arrival["likeness"] for each in batch)})
        known = deduplicate.known(merge.db, keys)
        alike = self._alike(each.arrival["likeness"] for each in batch)
        buried = merge.buried(mark for each in batch for mark in each.marks)
        for incoming in batch:
            row = incoming.row
            number = self._find(incoming, known, alike)
            is_lost = not buried.isdisjoint(incoming.marks) or (
                row["channel"] == Channel.JOURNAL and numbering.cites_gone(_cited_by(row))
            )
            if not number or (number == _NEW and (is_lost or self._is_cut_off(row))):
                numbering.gone["event"].add(row["id"])
                self._sessions_with_losses.add(row["session_id"])
                merge.result.forgotten += 1
                continue
            self._note_edits(row)
            if number != _NEW:
                numbering.local["event"][row["id"]] = number
                merge.result.known += 1
                if why := row["details"].get(RETRACTED):
                    self._retracted[number] = why
                continue
            numbering.allot("event", row["id"])
            if row["type"] == EventType.INJECTION or row["channel"] == Channel.OPERATOR:
                self._citing.append(incoming)
            elif row["type"] == EventType.PROPOSAL and row["details"].get("links"):
                self._insert(incoming, self._with_refs(row))  # beliefs are matched by it
                self._linked.append(row)
            else:
                self._insert(incoming, self._with_refs(row) if row["channel"] in _OWN else row)

    def _is_cut_off(self, event: Row) -> bool:
        session = self._sessions.get(event["session_id"])
        if not session or event["channel"] not in tombstones.SELF_NAMING:
            return False
        return self._cutoffs.cover(session["host"], session["name"], session["folder"], event["at"])

    def _find(
        self,
        incoming: _Incoming,
        known: Mapping[bytes, int | None],
        alike: Mapping[bytes, list[Any]],
    ) -> int | None:
        """Its number here; None if it was forgotten."""
        row, arrival = incoming.row, incoming.arrival
        if row["channel"] in _OWN:
            project = self._numbering.local["project"].get(row["project_id"])
            same = (self._own.get((project, mark)) for mark in incoming.marks)
            return next((numbers.pop(0) for numbers in same if numbers), _NEW)
        self._claimed.add(key := arrival["key"])
        if known.get(key, deduplicate.TWIN) != deduplicate.TWIN:
            return known[key]
        for twin in alike.get(arrival["likeness"], ()):
            if twin.channel != arrival["channel"] and twin.key not in self._claimed:
                self._claimed.add(twin.key)
                self._merge.writer.add(_ARRIVAL, arrival | {"event_id": deduplicate.TWIN})
                number: int | None = twin.event_id
                return number
        return None if key in known else _NEW

    def _alike(self, likenesses: Iterable[bytes]) -> dict[bytes, list[Any]]:
        """The first reports of this store's events, which another channel may have told there."""
        found = defaultdict(list)
        query = _ARRIVAL.table.select().order_by(col(ArrivalRow.key))
        for some in chunks(set(likenesses)):
            same = query.where(col(ArrivalRow.likeness).in_(some))
            for row in self._merge.db.connection().execute(same):
                if row.event_id != deduplicate.TWIN:
                    found[row.likeness].append(row)
        return {key: sorted(rows, key=lambda row: row.event_id or 0) for key, rows in found.items()}

    def _own_events(self) -> dict[tuple[int | None, bytes], list[int]]:
        db, found = self._merge.db, defaultdict(list)
        names = dict(db.exec(select(SessionRow.id, SessionRow.name)).all())
        query = _EVENT.table.select().where(EVENT.channel.in_(_OWN)).order_by(EVENT.id)
        for row in db.connection().execute(query).mappings():
            mark = tombstones.of_event(dict(row), names.get(row["session_id"], ""))
            found[row["project_id"], mark].append(row["id"])
        return found

    def _with_refs(self, row: Row) -> Row:
        numbering, details = self._numbering, row["details"]
        cited = {name: numbering.refs_in(details[name]) for name in details.keys() & _CITING}
        row = row | {"details": details | cited, "text": numbering.citations_in(row["text"])}
        if row["type"] == EventType.INJECTION:
            return row | {"summary": numbering.every_ref_in(row["summary"])}
        return row | {"source_id": numbering.refs_in(row["source_id"])}

    def _insert(self, incoming: _Incoming, given: Row) -> None:
        merge = self._merge
        row: Row = self._numbering.row(_EVENT, given) | {"import_id": merge.run}
        merge.writer.add(_EVENT, row)
        merge.writer.add(_ARRIVAL, incoming.arrival | {"event_id": row["id"]})
        self.long_texts.update(filter(None, (row["whole_text"], row["whole_output"])))
        merge.result.events += 1
        merge.result.by_project[RefKind.PROJECT.ref(row["project_id"])] += 1

    def _note_edits(self, row: Row) -> None:
        here = self._numbering.local["session"].get(there := row["session_id"])
        for path in row["files"] if here and row["type"] in EDITS else ():
            self.ledger_keys[digest(there, path)] = digest(here, path)


def _cited_by(event: Row) -> list[object]:
    return [event["details"].get("refs"), event["source_id"]]
