"""Reads the store as the lines of an export. The same store gives the same lines on any engine."""

from collections.abc import Iterator, Mapping, Sequence
from heapq import merge
from itertools import chain
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, Select, exists, func, or_, select, true
from sqlmodel import Session

from waypost.beliefs.rules import Scope
from waypost.events.deduplicate import TWIN
from waypost.pages.model import FolderScope
from waypost.store.bulk import last_number, table_of
from waypost.store.columns import chunks
from waypost.store.table_specs import BY_NAME, TABLE_SPECS, TableSpec, is_text
from waypost.store.tables.work import LedgerRow
from waypost.transfer.layout import COUNTED, FORMAT, VERSION, Row, line_of

# --- Which rows make up one project: its own, and what holds in every project.

WORDLESS = ("tombstone", "page_erased")
"""Nothing says which project these were of, so each export has them all."""


class Selection:
    """A table that has no condition here and no link to one that has cannot be exported."""

    def __init__(self, db: Session, family: Sequence[int]) -> None:
        self._family = family
        self._conditions = self._special()
        run = db.connection().execute
        refs = {
            spec.kind.ref(number)
            for spec in TABLE_SPECS
            if spec.kind and spec not in (BY_NAME["event"], BY_NAME["operation"])
            for number in run(self._ours(spec.name, "id")).scalars()
        }
        places = set(run(self._ours("page_place", "id")).scalars())
        self._kept: dict[str, tuple[str, set[Any]]] = {
            "change": ("id", set()),
            "operation": ("id", set()),
            "page_version": ("digest", set(run(self._ours("page", "version")).scalars())),
            "imported": ("ref", refs),
            "import_run": ("id", set(run(self._ours("event", "import_id").distinct()).scalars())),
        }
        for change in run(BY_NAME["change"].table.select()):
            states = [state for state in (change.before, change.after) if state]
            # A record whose making was undone is in the history alone.
            if change.ref in refs or any(
                state.get("project_id") in family or state.get("place_id") in places
                for state in states
            ):
                refs.add(change.ref)
                self._kept["change"][1].add(change.id)
                self._kept["operation"][1].add(change.operation_id)
                self._kept["page_version"][1].update(state.get("version") for state in states)
        made = run(BY_NAME["imported"].table.select())
        self._kept["import_run"][1].update(row.import_id for row in made if row.ref in refs)

    def condition(self, spec: TableSpec) -> ColumnElement[bool]:
        if spec.name in self._conditions:
            return self._conditions[spec.name]
        if "project_id" in spec.links:
            return spec.table.c.project_id.in_(self._family)
        column, table = next(iter(spec.links.items()))
        return spec.table.c[column].in_(self._ours(table, "id"))

    def keeps(self, spec: TableSpec, row: Mapping[str, Any]) -> bool:
        """Beside the condition, for what only the history tells."""
        if spec.name not in self._kept:
            return True
        column, values = self._kept[spec.name]
        return row[column] in values

    def _ours(self, table: str, column: str) -> Select[Any]:
        spec = BY_NAME[table]
        return select(spec.table.c[column]).where(self.condition(spec)).correlate(None)

    def _special(self) -> dict[str, ColumnElement[bool]]:
        t = {spec.name: spec.table.c for spec in TABLE_SPECS}
        by_history = ("change", "operation", "page_version", "imported", "import_run")
        found: dict[str, ColumnElement[bool]] = dict.fromkeys((*WORDLESS, *by_history), true())
        self._conditions = found

        def own_or(table: str, shared: ColumnElement[bool]) -> None:
            found[table] = or_(t[table].project_id.in_(self._family), shared)

        found["project"] = t["project"].id.in_(self._family)
        own_or("rule", t["rule"].scope == Scope.GLOBAL.value)
        own_or("verdict", t["verdict"].everywhere.is_(True))
        own_or("belief", t["belief"].id.in_(self._ours("verdict", "id")))
        is_shared = t["page_folder"].scope == FolderScope.SHARED.value
        own_or("page_folder", is_shared)
        shared = select(t["page_folder"].location).where(is_shared)
        own_or("page_place", t["page_place"].location.in_(shared))
        event, arrival = t["event"], t["arrival"]
        # By their numbers, events are read in order. By their project, all would be sorted first.
        numbers = select(event.id).where(event.project_id.in_(self._family)).correlate(None)
        found["event"] = event.id.in_(numbers)

        def named_in(column: ColumnElement[Any], key: ColumnElement[Any]) -> ColumnElement[bool]:
            """`+ 0` keeps the planner on the column's index."""
            return exists().where(column == key, (event.project_id + 0).in_(self._family))

        found["transcript"] = named_in(event.transcript_id, t["transcript"].id)

        def is_first(report: Any) -> ColumnElement[bool]:
            return or_(report.event_id.is_(None), report.event_id.in_(numbers))

        other = _ARRIVAL.table.alias().c
        has_first = exists().where(other.likeness == arrival.likeness, is_first(other))
        found["arrival"] = or_(is_first(arrival), (arrival.event_id == TWIN) & has_first)
        ledger = table_of(LedgerRow).c
        worked = select(ledger.id).where(ledger.project_id.in_(self._family))
        found["ledger_key"] = t["ledger_key"].id.in_(worked)
        found["blob"] = or_(
            *(named_in(c, t["blob"].digest) for c in (event.whole_text, event.whole_output))
        )
        text = t["piece_text"]
        is_forgotten = text.content.is_(None) & text.event_id.is_(None)
        found["piece_text"] = or_(is_forgotten, text.key.in_(self._ours("piece", "key")))
        return found


# --- Reads the store as the lines of an export. The same store gives the same lines on any engine.

_AT_ONCE = 200
_ARRIVAL, _EVENT = BY_NAME["arrival"], BY_NAME["event"]


def lines(db: Session, family: Sequence[int] | None) -> Iterator[Row]:
    """Of the projects in `family`, or of all."""
    selection = None if family is None else Selection(db, family)
    numbers = {spec.name: last_number(db, spec.table) for spec in COUNTED}
    spent = {name: number for name, number in numbers.items() if number}
    yield {"format": FORMAT, "version": VERSION, "numbers": spent}

    def of(spec: TableSpec) -> Iterator[Row]:
        names = [str(column.name) for column in spec.columns]  # SQLAlchemy's own encode slowly
        found = _rows(db, spec, selection.condition(spec) if selection else true())
        rows = (dict(zip(names, values, strict=True)) for values in found)
        kept = (row for row in rows if not selection or selection.keeps(spec, row))
        return (line_of(spec, row) for row in kept)

    tables = (
        merge(of(_ARRIVAL), of(_EVENT), key=_event_number) if spec is _EVENT else of(spec)
        for spec in TABLE_SPECS
        if spec is not _ARRIVAL
    )
    count = 0
    for line in chain.from_iterable(tables):
        count += 1
        yield line
    yield {"end": FORMAT, "rows": count}


def _event_number(line: Row) -> int:
    """Each event follows its arrival, so that a reader need not remember them all."""
    number = line["row"]["id" if line["table"] == _EVENT.name else "event_id"]
    return -1 if number is None else int(number)


def _rows(db: Session, spec: TableSpec, condition: ColumnElement[bool]) -> Iterator[Any]:
    """By primary key. Texts are sorted here, since each engine has its own idea of their order."""
    query, keys = select(*spec.columns).where(condition), list(spec.table.primary_key)
    run = db.connection().execute
    if any(map(is_text, keys)):
        firsts = run(select(keys[0]).where(condition).distinct()).scalars()
        for some in chunks(sorted(firsts)):
            rows = run(query.where(keys[0].in_(some)))
            yield from sorted(rows, key=attrgetter(*(key.name for key in keys)))
        return
    first = [func.coalesce(spec.table.c.event_id, -1)] if spec is _ARRIVAL else []
    yield from run(query.order_by(*first, *keys).execution_options(yield_per=_AT_ONCE))
