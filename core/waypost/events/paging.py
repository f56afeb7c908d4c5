"""Finds a page of events by the narrowest index that a filter allows.

Left to itself, the engine walks the stream in order until the page is full. For a rare host or
file, that is the whole stream.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, select, tuple_
from sqlmodel import Session

from waypost.events import queries
from waypost.events.facets import Facet, FacetIndex
from waypost.events.model import Event
from waypost.events.queries import EVENT, EventFilter
from waypost.limits import LONGEST_FILTER
from waypost.store.bulk import table_of
from waypost.store.columns import chunks
from waypost.store.tables.derived import ConsumerRow
from waypost.store.tables.facets import FacetRow, PostingRow

_FACET, _POSTING = table_of(FacetRow).c, table_of(PostingRow).c
_MOST_WALKED = 16
"""So many facets are each read in order. More are read together, and sorted."""
_MOST_SORTED = 20_000
"""Events that are so many are common enough to be met soon in the stream itself."""

Conditions = Sequence[ColumnElement[bool]]


@dataclass(frozen=True)
class Stretch:
    """Which page: `limit` events beyond `edge`, or from an end."""

    limit: int
    edge: Event | None
    newest_first: bool

    def of(self, places: Select[Any]) -> Select[Any]:
        """`places` selects a time and an event's number."""
        order = [*places.selected_columns]
        if self.edge:
            place, edge = tuple_(*order), (self.edge.at, self.edge.id)
            places = places.where(place < edge if self.newest_first else place > edge)
        return places.order_by(*(c.desc() if self.newest_first else c for c in order)).limit(
            self.limit
        )


def page(
    db: Session, family: Sequence[int], where: EventFilter, conditions: Conditions, stretch: Stretch
) -> Sequence[Event]:
    """`conditions` are all those of the filter but its types."""
    places = {
        tuple(place)
        for source in _sources(db, family, where, conditions)
        for place in db.connection().execute(stretch.of(source))
    }
    numbers = [n for _, n in sorted(places, reverse=stretch.newest_first)[: stretch.limit]]
    found = queries.by_number(db, numbers)
    return tuple(found[number] for number in numbers if number in found)


def _sources(
    db: Session, family: Sequence[int], where: EventFilter, conditions: Conditions
) -> Iterator[Select[Any]]:
    """Queries that between them hold every match. `+ 0` keeps the planner off an index."""
    typed = queries.conditions(EventFilter(types=where.types), None)
    matches = select(EVENT.at, EVENT.id).where(*conditions)
    unindexed = matches.where(*typed, (EVENT.project_id + 0).in_(family))
    if where.session:
        yield unindexed
        return
    # The mark is read first: whatever is filed after that is found twice, and not never.
    state = db.get(ConsumerRow, FacetIndex.name)
    keys = _rarest(db, family, where) if state else None
    if state is None or keys is None:
        # One query for each reads an index in order; one for all would sort everything.
        by_type = [matches.where(EVENT.type == kind.value) for kind in where.types]
        for source in by_type or [matches]:
            yield from (source.where(EVENT.project_id == project) for project in family)
        return
    holds = select(EVENT.id).where(EVENT.id == _POSTING.event_id, *typed, *conditions).exists()
    filed = select(_POSTING.at, _POSTING.event_id).where(holds)
    groups = chunks(keys) if len(keys) > _MOST_WALKED else ([key] for key in keys)
    yield from (filed.where(_POSTING.key.in_(some)) for some in groups)
    yield unindexed.where(EVENT.id > state.mark)


def _rarest(db: Session, family: Sequence[int], where: EventFilter) -> list[int] | None:
    """The facets of the condition that fewest events meet; None if the stream is the better way."""
    file = where.file[:LONGEST_FILTER]
    asked = {
        Facet.HOST: _FACET.value == where.host.lower() if where.host else None,
        Facet.FILE: _FACET.value.icontains(file, autoescape=True) if file else None,
        Facet.FAILED: _FACET.value == "" if where.failed else None,
        Facet.TYPE: _FACET.value.in_([kind.value for kind in where.types]) if where.types else None,
    }
    ours = select(_FACET.key, _FACET.events).where(_FACET.project_id.in_(family))
    choices: list[tuple[int, list[int] | None]] = []
    for kind, condition in asked.items():
        if condition is not None:
            rows = db.connection().execute(ours.where(_FACET.kind == kind.value, condition)).all()
            events = sum(count for _, count in rows)
            if kind is Facet.TYPE:
                choices.append((events, None))
            elif len(rows) <= _MOST_WALKED or events <= _MOST_SORTED:
                choices.append((events, [key for key, _ in rows]))
    return min(choices, key=lambda choice: choice[0])[1] if choices else None
