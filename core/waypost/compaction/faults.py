"""Context faults: asking again for something that was compacted away."""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import Session, col, select

from waypost.compaction.model import Faults
from waypost.compaction.reading import events_of, file_read_in
from waypost.compaction.strategies.evidence.survey import SUPERSEDED
from waypost.events.model import Event
from waypost.events.vocabulary import EventType
from waypost.store.tables.context import CompactionRow, FaultRow, PieceRow


def count_faults(db: Session, session: str, family: Sequence[int]) -> Faults:
    own = (FaultRow.session == session, col(FaultRow.project_id).in_(family))
    asked = db.exec(select(FaultRow.answered).where(*own)).all()
    rereads = _rereads(events_of(db, session, family), _removed_views(db, session, family))
    return Faults(sum(asked), len(asked) - sum(asked), rereads)


def is_same_file(one: str, other: str) -> bool:
    """An event names a file within its project, and a call may name it in full."""
    short, long = sorted(
        (path.replace("\\", "/").removeprefix("./") for path in (one, other)), key=len
    )
    return bool(short) and (short == long or long.endswith(f"/{short}"))


def _removed_views(db: Session, session: str, family: Sequence[int]) -> list[tuple[datetime, str]]:
    """When a live run took a file out of the context. A superseded view was not the last."""
    query = select(CompactionRow.at, PieceRow.file).where(
        PieceRow.compaction_id == CompactionRow.id,
        CompactionRow.session == session,
        CompactionRow.live,
        col(CompactionRow.project_id).in_(family),
        PieceRow.file != "",
        PieceRow.why != SUPERSEDED,
    )
    return sorted(db.exec(query.distinct()))


def _rereads(events: Sequence[Event], removed: Sequence[tuple[datetime, str]]) -> int:
    count, cuts = 0, 0
    seen: dict[tuple[str, str], tuple[int, datetime]] = {}
    for event in events:
        cuts += event.type is EventType.COMPACTION
        if read := file_read_in(event):
            view = (read, event.output)
            if view in seen:
                cuts_then, then = seen[view]
                count += cuts_then < cuts or any(
                    then <= at <= event.at and is_same_file(file, view[0]) for at, file in removed
                )
            seen[view] = (cuts, event.at)
    return count
