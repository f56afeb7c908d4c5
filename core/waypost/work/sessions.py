"""`wp.sessions`: the project's sessions, each with its rolling summary."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from waypost.errors import NotFoundError
from waypost.events.journal import UNKNOWN, Author
from waypost.events.stream import session_name, sessions_named
from waypost.events.workspace import Workspace
from waypost.refs import RefKind
from waypost.store.tables.derived import DigestRow
from waypost.work.digest import Phase
from waypost.work.projector import digest_of, recent_digests
from waypost.work.situation import outline


@dataclass(frozen=True)
class SessionSummary:
    ref: str
    name: str
    """What its host calls it."""
    host: str
    branch: str
    started_at: datetime
    last_at: datetime
    events: int
    phase: Phase | None
    title: str
    """The first thing that was asked."""
    summary: str


class Sessions:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self, limit: int | None = None) -> Sequence[SessionSummary]:
        """The latest first."""
        family = self._workspace.family
        with self._workspace.store.read() as db:
            return [_summary(row) for row in recent_digests(db, family, limit)]

    def author(self, name: str) -> Author:
        """The session with this ref or name, to act for it. With no name, none."""
        if not name:
            return UNKNOWN
        family = self._workspace.family
        with self._workspace.store.read() as db:
            own = session_name(db, name, family)
            if rows := sessions_named(db, own, family):
                return Author(session=rows[0].name)
        raise NotFoundError(f"This project has no session {name}. `waypost sessions` lists them.")

    def get(self, ref: str) -> SessionSummary:
        with self._workspace.store.read() as db:
            row = db.get(DigestRow, RefKind.SESSION.number(ref))
        if row is None:
            raise NotFoundError(f"There is no session {ref}. `waypost sessions` lists them.")
        return _summary(row)


def _summary(row: DigestRow) -> SessionSummary:
    digest = digest_of(row)
    return SessionSummary(
        ref=RefKind.SESSION.ref(row.session_id),
        name=digest.session,
        host=digest.host,
        branch=digest.branch,
        started_at=digest.started_at,
        last_at=row.last_at,
        events=row.events,
        phase=digest.phase,
        title=digest.first_ask.text if digest.first_ask else "",
        summary=outline(digest).text if digest.has_work else "",
    )
