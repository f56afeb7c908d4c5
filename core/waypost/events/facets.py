"""The consumer that files events by host, file, failure and words, and counts them over time."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from enum import StrEnum

from sqlalchemy import bindparam
from sqlmodel import Session, col, delete, select

from waypost.events import word_index
from waypost.events.loss import Loss
from waypost.events.model import Event, EventType
from waypost.store.bulk import insert_all, table_of
from waypost.store.columns import chunks, digest
from waypost.store.tables.facets import ActivityRow, FacetRow, PostingRow, WordBitsRow, WordBlockRow
from waypost.text import local

# --- How much happened on each day.

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_QUARTER = timedelta(minutes=15)
_QUARTERS_A_DAY = 100
"""On the day on which the clocks go back."""
_ACTIVITY = table_of(ActivityRow).c
_FIGURES = ("events", "failures", "request_tokens", "recorded_tokens")
_COLUMNS = [_ACTIVITY.quarter, *(_ACTIVITY[name] for name in _FIGURES)]


@dataclass(frozen=True)
class ActiveDay:
    day: date
    """In the local time zone."""
    events: int
    failures: int
    request_tokens: int
    """The sum of the requests to the model, where hosts reported their sizes."""
    recorded_tokens: int
    """An estimate for the words and output that were recorded."""


def count_activity(db: Session, events: Sequence[Event], sign: int = 1) -> None:
    projects: dict[int, dict[int, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for event in (event for event in events if event.type is not EventType.READING):
        sums = projects[event.project_id][(event.at - _EPOCH) // _QUARTER]
        sums["events"] += sign
        sums["failures"] += sign * event.failed
        sums["request_tokens"] += sign * event.request_tokens
        sums["recorded_tokens"] += sign * event.recorded_tokens
    for project, quarters in projects.items():
        for some in chunks(quarters):
            theirs = (_ACTIVITY.project_id == project, _ACTIVITY.quarter.in_(some))
            for quarter, *figures in db.exec(select(*_COLUMNS).where(*theirs)).all():
                quarters[quarter].update(dict(zip(_FIGURES, figures, strict=True)))
            db.exec(delete(ActivityRow).where(*theirs))
        rows = [{"project_id": project, "quarter": n, **sums} for n, sums in quarters.items()]
        insert_all(db, ActivityRow, [row for row in rows if row["events"]])


def active_days(db: Session, family: Sequence[int], limit: int) -> list[ActiveDay]:
    days: dict[date, Counter[str]] = defaultdict(Counter)
    latest = select(*_COLUMNS).order_by(_ACTIVITY.quarter.desc()).limit(limit * _QUARTERS_A_DAY)
    for project in family:
        seen = set()
        for quarter, *figures in db.exec(latest.where(_ACTIVITY.project_id == project)).all():
            seen.add(day := local(_EPOCH + quarter * _QUARTER).date())
            if len(seen) > limit:
                break
            days[day].update(dict(zip(_FIGURES, figures, strict=True)))
    return [ActiveDay(day, **days[day]) for day in sorted(days)[-limit:]]


# --- The consumer that files events by host, file and failure, and counts them over time.


class Facet(StrEnum):
    TYPE = "type"
    """Only counted: the events' own table has an index for it."""
    HOST = "host"
    FILE = "file"
    FAILED = "failed"


class FacetIndex:
    name = "filters"
    version = 2

    def consume(self, db: Session, events: Sequence[Event]) -> None:
        insert_all(db, PostingRow, _count(db, events, 1))
        word_index.extend(db, events[-1].id if events else 0)

    def reset(self, db: Session) -> None:
        for table in (FacetRow, PostingRow, ActivityRow, WordBlockRow, WordBitsRow):
            db.exec(delete(table))

    def mend(self, loss: Loss) -> None:
        if postings := _count(loss.db, loss.events, -1):
            table = table_of(PostingRow)
            one = table.delete().where(*(column == bindparam(column.name) for column in table.c))
            loss.db.connection().execute(one, postings)
        word_index.mend(loss)


def _count(db: Session, events: Sequence[Event], sign: int) -> list[dict[str, object]]:
    """Counts them in or out, and gives their postings."""
    holders: dict[tuple[int, Facet, str], list[Event]] = defaultdict(list)
    for event in events:
        for kind, value in _facets(event):
            holders[event.project_id, kind, value].append(event)
    facets = {_key(*facet): facet for facet in holders}
    counts = Counter({key: sign * len(holders[facet]) for key, facet in facets.items()})
    for some in chunks(facets):
        theirs = col(FacetRow.key).in_(some)
        counts.update(dict(db.exec(select(FacetRow.key, FacetRow.events).where(theirs)).all()))
        db.exec(delete(FacetRow).where(theirs))
    rows = [
        {"key": key, "project_id": project, "kind": kind, "value": value, "events": counts[key]}
        for key, (project, kind, value) in facets.items()
        if counts[key]
    ]
    insert_all(db, FacetRow, rows)
    count_activity(db, events, sign)
    return [
        {"key": key, "at": event.at, "event_id": event.id}
        for key, facet in facets.items()
        if facet[1] is not Facet.TYPE
        for event in holders[facet]
    ]


def recount(db: Session, event: Event, kind: EventType) -> None:
    """For an event that was counted, and now has another type."""
    for value, change in ((event.type.value, -1), (kind.value, 1)):
        key = _key(event.project_id, Facet.TYPE, value)
        row = db.get(FacetRow, key) or FacetRow(
            key=key, project_id=event.project_id, kind=Facet.TYPE, value=value, events=0
        )
        row.events += change
        db.add(row)
        db.flush()
        if not row.events:
            db.delete(row)


def _facets(event: Event) -> Iterator[tuple[Facet, str]]:
    yield Facet.TYPE, event.type.value
    if event.session_id:
        yield Facet.HOST, event.host
    if event.failed:
        yield Facet.FAILED, ""
    yield from ((Facet.FILE, path) for path in set(event.files))


def _key(*facet: object) -> int:
    return int.from_bytes(digest(*facet)[:8], signed=True)
