"""The cheapest looks at a store: a project in one line, and whether anything has changed."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from sqlalchemy import Select
from sqlmodel import Session, col, func, select
from sqlmodel.sql.expression import SelectOfScalar

from waypost.beliefs.model import Belief, Status
from waypost.beliefs.standing import standing
from waypost.events import pauses
from waypost.events.facets import Facet
from waypost.events.model import EventType
from waypost.events.workspace import Workspace
from waypost.history.glance import LIVE_SECONDS, Figures
from waypost.store.tables.context import CompactionRow
from waypost.store.tables.decided import OperationRow, ProjectRow
from waypost.store.tables.derived import ConsumerRow, DigestRow
from waypost.store.tables.evidence import EventRow, SessionRow
from waypost.store.tables.facets import FacetRow
from waypost.store.tables.work import CheckpointRow

_FIRST_IN_QUEUE = 3


def read_figures(workspace: Workspace) -> Figures:
    family, now = workspace.family, workspace.clock()
    with workspace.store.read() as db:
        return figures_of(db, family, standing(db, family, now, workspace.checkout.repository), now)


def figures_of(
    db: Session, family: Sequence[int], beliefs: Sequence[Belief], now: datetime
) -> Figures:
    ours = col(DigestRow.project_id).in_(family)
    tally = select(func.count(), func.sum(DigestRow.events), func.max(DigestRow.last_at))
    sessions, events, last = db.exec(tally.where(ours)).one()
    hosts = select(SessionRow.host).join(DigestRow, col(DigestRow.session_id) == SessionRow.id)
    latest = hosts.where(ours, DigestRow.last_at == last).order_by(col(SessionRow.id).desc())
    queue = [belief for belief in beliefs if belief.status is Status.CANDIDATE]
    return {
        "project": db.get_one(ProjectRow, family[0]).name,
        "candidates": len(queue),
        "queue": [(belief.ref, belief.claim) for belief in queue[:_FIRST_IN_QUEUE]],
        "promoted": [belief.anchors for belief in beliefs if belief.status is Status.PROMOTED],
        "challenged": sum(belief.status is Status.CHALLENGED for belief in beliefs),
        "sessions": sessions,
        "events": int(events or 0),
        "last_capture": last and last.isoformat(),
        "last_host": db.exec(latest).first() or "",
        "paused": any(not (p.session or p.until) for p in pauses.of_family(db, family)),
        "unended": [at.timestamp() for at in db.exec(_unended(now).where(ours))],
    }


def _unended(now: datetime) -> SelectOfScalar[datetime]:
    """When each session that may yet count as live was last heard from."""
    last_word = (
        select(EventRow.type)
        .where(EventRow.session_id == DigestRow.session_id, EventRow.thread == "")
        .order_by(col(EventRow.id).desc())
        .limit(1)
        .scalar_subquery()
    )
    return select(DigestRow.last_at).where(
        DigestRow.last_at >= now - timedelta(seconds=2 * LIVE_SECONDS),
        last_word != EventType.SESSION_END.value,
    )


def revision(workspace: Workspace) -> tuple[int, ...]:
    with workspace.store.read() as db:
        return tuple(int(figure or 0) for figure in db.connection().execute(_revision()).one())


@cache
def _revision() -> Select[Any]:
    """Built once: an open console asks several times a second."""
    growing = (EventRow, OperationRow, CheckpointRow, CompactionRow)
    figures = (
        *(select(func.max(table.id)) for table in growing),
        select(func.count()).select_from(OperationRow),
        select(func.sum(ConsumerRow.mark)),
        select(func.sum(ConsumerRow.failures)),
        # Forgetting an old event moves nothing else.
        select(func.sum(FacetRow.events)).where(FacetRow.kind == Facet.TYPE.value),
    )
    return Select(*(figure.scalar_subquery() for figure in figures))
