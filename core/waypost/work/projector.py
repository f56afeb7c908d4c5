"""The consumer that keeps every session's digest current."""

from collections.abc import Sequence

from pydantic import TypeAdapter
from sqlmodel import Session, col, delete, select

from waypost.events.coordinator import by_session, replay_sessions
from waypost.events.loss import Loss
from waypost.events.model import BOOKKEEPING, Channel, Event
from waypost.store.columns import LEAP
from waypost.store.tables.derived import PROJECTOR, DigestRow
from waypost.store.tables.evidence import EventRow
from waypost.work.checks import CheckResult
from waypost.work.digest import RollingSummary, advance

_DIGEST = TypeAdapter(RollingSummary)
_LATER_SESSIONS = 30


class Projector:
    name = PROJECTOR
    version = 7

    def consume(self, db: Session, events: Sequence[Event]) -> None:
        db.add_all([_advanced(row, own) for row, own in by_session(db, DigestRow, events)])

    def reset(self, db: Session) -> None:
        db.exec(delete(DigestRow))

    def mend(self, loss: Loss) -> None:
        replay_sessions(self, DigestRow, loss)


def digest_of(row: DigestRow) -> RollingSummary:
    return _DIGEST.validate_python(row.content)


def recent_digests(db: Session, family: Sequence[int], limit: int | None) -> Sequence[DigestRow]:
    """The latest first."""
    query = select(DigestRow).where(col(DigestRow.project_id).in_(family)).limit(limit)
    latest_first = (col(DigestRow.last_at).desc(), col(DigestRow.session_id).desc())
    return db.exec(query.order_by(*latest_first)).all()


def recent_work(db: Session, family: Sequence[int], limit: int) -> list[RollingSummary]:
    """The sessions in which anything happened, by when it last did."""
    query = select(DigestRow).where(col(DigestRow.project_id).in_(family), DigestRow.work > 0)
    latest_first = (col(DigestRow.worked_at).desc(), col(DigestRow.session_id).desc())
    rows = db.exec(query.order_by(*latest_first).limit(limit)).all()
    newest = db.exec(query.order_by(col(DigestRow.session_id).desc()).limit(1)).first()
    if newest and newest.worked_at and rows[0].last_at > (bound := newest.worked_at + LEAP):
        # Captured live before the newest, yet dated long after it: the clock was wrong for one.
        now = _last_captured(db, newest)
        ahead = (row for row in rows if row.worked_at and row.worked_at > bound)
        believed = [row for row in ahead if not 0 < _last_captured(db, row) < now]
        earlier = query.where(col(DigestRow.worked_at) <= bound).order_by(*latest_first)
        rows = [*believed, *db.exec(earlier.limit(limit - len(believed)))]
    return [digest_of(row) for row in rows]


def going_on_after(
    db: Session, family: Sequence[int], digest: RollingSummary
) -> list[RollingSummary]:
    """The other sessions that could have settled what this one left failing."""
    failures = [check.at for check in digest.checks if check.result is CheckResult.FAILED]
    if not failures:
        return []
    later = select(DigestRow).where(
        col(DigestRow.project_id).in_(family), col(DigestRow.worked_at) > min(failures)
    )
    rows = db.exec(later.order_by(col(DigestRow.worked_at)).limit(_LATER_SESSIONS))
    return [other for other in map(digest_of, rows) if other != digest]


def _last_captured(db: Session, row: DigestRow) -> int:
    """The number of a session's last event, if a hook brought it; otherwise 0."""
    own = select(EventRow.id, EventRow.channel).where(
        EventRow.session_id == row.session_id, EventRow.thread == ""
    )
    last = db.exec(own.order_by(col(EventRow.id).desc()).limit(1)).first()
    return last[0] if last and last[1] == Channel.HOOK else 0


def _advanced(row: DigestRow | None, events: Sequence[Event]) -> DigestRow:
    first = events[0]
    digest = (
        digest_of(row) if row else RollingSummary(first.host, first.session, first.at, first.at)
    )
    for event in events:
        advance(digest, event)
        digest.recorded_tokens += event.recorded_tokens
        digest.largest_request = max(digest.largest_request, event.request_tokens)
    row = row or DigestRow(
        session_id=first.session_id or 0, project_id=first.project_id, last_at=first.at
    )
    row.last_at = max(row.last_at, *(event.at for event in events))
    row.events += len(events)
    row.work += sum(event.type not in BOOKKEEPING and event.stands for event in events)
    row.worked_at = digest.last_at if row.work else None
    row.content = _DIGEST.dump_python(digest, mode="json", exclude_defaults=True)
    return row
