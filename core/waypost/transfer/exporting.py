"""Reads the store as the lines of an export. The same store gives the same lines on any engine."""

from collections.abc import Iterator, Sequence
from heapq import merge
from itertools import chain
from typing import Any

from sqlalchemy import ColumnElement, func, select, true
from sqlmodel import Session

from waypost.store.bulk import chunks, last_number
from waypost.store.table_specs import BY_NAME, HOLDINGS, Holding, is_text
from waypost.transfer.layout import COUNTED, FORMAT, VERSION, Row, line_of
from waypost.transfer.selection import Selection

_AT_ONCE = 200
_ARRIVAL, _EVENT = BY_NAME["arrival"], BY_NAME["event"]


def lines(db: Session, family: Sequence[int] | None) -> Iterator[Row]:
    """Of the projects in `family`, or of all."""
    selection = None if family is None else Selection(db, family)
    numbers = {holding.name: last_number(db, holding.table) for holding in COUNTED}
    spent = {name: number for name, number in numbers.items() if number}
    yield {"format": FORMAT, "version": VERSION, "numbers": spent}

    def of(holding: Holding) -> Iterator[Row]:
        rows = _rows(db, holding, selection.condition(holding) if selection else true())
        kept = (row for row in rows if not selection or selection.keeps(holding, row))
        return (line_of(holding, row) for row in kept)

    tables = (
        merge(of(_ARRIVAL), of(_EVENT), key=_event_number) if holding is _EVENT else of(holding)
        for holding in HOLDINGS
        if holding is not _ARRIVAL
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


def _rows(db: Session, holding: Holding, condition: ColumnElement[bool]) -> Iterator[Any]:
    """By primary key. Texts are sorted here, since each engine has its own idea of their order."""
    query, keys = select(*holding.columns).where(condition), list(holding.table.primary_key)
    run = db.connection().execute
    if any(map(is_text, keys)):
        firsts = run(select(keys[0]).where(condition).distinct()).scalars()
        for some in chunks(sorted(firsts)):
            rows = run(query.where(keys[0].in_(some))).mappings()
            yield from sorted(rows, key=lambda row: [row[key.name] for key in keys])
        return
    first = [func.coalesce(holding.table.c.event_id, -1)] if holding is _ARRIVAL else []
    yield from run(query.order_by(*first, *keys).execution_options(yield_per=_AT_ONCE)).mappings()
