"""Finds a page of events by the narrowest index that a filter allows.

Left to itself, the engine walks the stream in order until the page is full. For a rare host,
file or word, that is the whole stream.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, select, tuple_
from sqlmodel import Session

from waypost.events import queries, word_index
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
_FIRST_TRIED, _THEN_TIMES = 500, 8

Conditions = Sequence[ColumnElement[bool]]
Place = tuple[datetime, int]


@dataclass(frozen=True)
class Stretch:
    """Which page: `limit` events beyond `edge`, or from an end."""

    limit: int
    edge: Event | None
    newest_first: bool
    horizon: Place | None = None
    """Nothing beyond it is looked at."""

    def of(self, places: Select[Any]) -> Select[Any]:
        """`places` selects a time and an event's number."""
        order = [*places.selected_columns]
        place, back = tuple_(*order), self.newest_first
        if self.edge:
            edge = self.edge.at, self.edge.id
            places = places.where(place < edge if back else place > edge)
        if self.horizon:
            places = places.where(place >= self.horizon if back else place <= self.horizon)
        return places.order_by(*(c.desc() if back else c for c in order)).limit(self.limit)

    def nearest(self, places: Iterable[Place]) -> list[Place]:
        return sorted(set(places), reverse=self.newest_first)[: self.limit]


def page(
    db: Session, family: Sequence[int], where: EventFilter, conditions: Conditions, stretch: Stretch
) -> Sequence[Event]:
    """`conditions` are all those of the filter but its types and its words."""
    if queries.words_of(where) and not where.session and _is_indexed(db):
        places = _by_words(db, family, where, conditions, stretch)
    else:
        places = _places(db, _sources(db, family, where, _with_words(where, conditions)), stretch)
    found = queries.by_number(db, (number for _, number in places))
    return tuple(found[number] for _, number in places if number in found)


def _with_words(where: EventFilter, conditions: Conditions) -> Conditions:
    return [*conditions, *map(queries.holds_word, queries.words_of(where))]


def _places(db: Session, sources: Iterable[Select[Any]], stretch: Stretch) -> list[Place]:
    rows = (db.connection().execute(stretch.of(source)).all() for source in sources)
    return stretch.nearest(tuple(row) for some in rows for row in some)


def _is_indexed(db: Session) -> bool:
    """Blocks that are about to be made anew may be wrong."""
    state = db.get(ConsumerRow, FacetIndex.name)
    return bool(state and state.version == FacetIndex.version and word_index.unindexed_from(db))


def _by_words(
    db: Session, family: Sequence[int], where: EventFilter, conditions: Conditions, stretch: Stretch
) -> list[Place]:
    """The stream soon fills a page with a common word, and the index with a rare one.

    Nothing says beforehand which a word is, so they take turns, each trying ever more events.
    """
    every, tried = _with_words(where, conditions), max(_FIRST_TRIED, stretch.limit)
    others, sources = ([*_sources(db, family, where, some)] for some in (conditions, every))
    while True:
        ends = _places(db, (source.offset(tried) for source in others), replace(stretch, limit=1))
        places = _places(db, sources, replace(stretch, horizon=ends[0] if ends else None))
        if not ends or len(places) == stretch.limit:
            return places
        if (indexed := _from_index(db, family, where, every, stretch, tried)) is not None:
            return indexed
        tried *= _THEN_TIMES


def _from_index(
    db: Session,
    family: Sequence[int],
    where: EventFilter,
    conditions: Conditions,
    stretch: Stretch,
    most_tried: int,
) -> list[Place] | None:
    """Block by block, the nearest in time first, until none could have a nearer match."""
    back, edge = stretch.newest_first, stretch.edge
    ahead = [
        block
        for block in word_index.every(db)
        if not edge or (block.earliest <= edge.at if back else block.latest >= edge.at)
    ]
    ahead.sort(key=lambda block: block.latest if back else block.earliest, reverse=back)
    matches = _unindexed(family, where, conditions)

    def among(numbers: Sequence[int]) -> Iterator[Select[Any]]:
        return (matches.where(EVENT.id.in_(some)) for some in chunks(numbers))

    places: list[Place] = []
    unread: list[int] = []
    for block, numbers in word_index.candidates(db, ahead, family, where):
        last = places[-1][0] if places[stretch.limit - 1 :] else None
        if last and (block.latest < last if back else block.earliest > last):
            break
        if (most_tried := most_tried - len(numbers)) < 0:
            return None
        unread += numbers
        if len(unread) >= stretch.limit:
            places, unread = stretch.nearest(places + _places(db, among(unread), stretch)), []
    rest = (*among(unread), matches.where(EVENT.id >= word_index.unindexed_from(db)))
    return stretch.nearest(places + _places(db, rest, stretch))


def _unindexed(family: Sequence[int], where: EventFilter, conditions: Conditions) -> Select[Any]:
    """For a caller that says which events to look at. `+ 0` keeps the planner off an index."""
    typed = queries.conditions(EventFilter(types=where.types), None)
    return select(EVENT.at, EVENT.id).where((EVENT.project_id + 0).in_(family), *typed, *conditions)


def _sources(
    db: Session, family: Sequence[int], where: EventFilter, conditions: Conditions
) -> Iterator[Select[Any]]:
    """Queries that between them hold every match."""
    typed = queries.conditions(EventFilter(types=where.types), None)
    matches = select(EVENT.at, EVENT.id).where(*conditions)
    unindexed = _unindexed(family, where, conditions)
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
