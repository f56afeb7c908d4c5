"""The consumer that keeps every session's digest current."""

from collections import Counter
from collections.abc import Sequence

from pydantic import TypeAdapter
from sqlmodel import Session, col, delete, select

from waypost.events.model import Event
from waypost.store.bulk import chunks
from waypost.store.tables.derived import DigestRow
from waypost.work.digest import Digest, advance

_DIGEST = TypeAdapter(Digest)


class Projector:
    name = "projector"
    version = 1

    def consume(self, db: Session, events: Sequence[Event]) -> None:
        counts = Counter(event.session_id for event in events if event.session_id)
        rows = {
            row.session_id: row
            for some in chunks(counts)
            for row in db.exec(select(DigestRow).where(col(DigestRow.session_id).in_(some)))
        }
        digests = {number: digest_of(row) for number, row in rows.items()}
        for event in events:
            if (number := event.session_id) is None:
                continue
            if number not in digests:
                digests[number] = Digest(event.host, event.session, event.at, event.at)
                rows[number] = DigestRow(
                    session_id=number, project_id=event.project_id, last_at=event.at
                )
            advance(digests[number], event)
        for number, row in rows.items():
            row.last_at, row.events = digests[number].last_at, row.events + counts[number]
            row.content = _DIGEST.dump_python(digests[number], mode="json", exclude_defaults=True)
            db.add(row)

    def reset(self, db: Session) -> None:
        db.exec(delete(DigestRow))


def digest_of(row: DigestRow) -> Digest:
    return _DIGEST.validate_python(row.content)


def recent_digests(db: Session, family: Sequence[int], limit: int | None) -> Sequence[DigestRow]:
    """The latest first."""
    query = select(DigestRow).where(col(DigestRow.project_id).in_(family)).limit(limit)
    latest_first = (col(DigestRow.last_at).desc(), col(DigestRow.session_id).desc())
    return db.exec(query.order_by(*latest_first)).all()
