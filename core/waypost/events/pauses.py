"""Times at which the operator had capture paused. They hold for a later import too."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session

from waypost.store.tables.decided import ProjectRow


@dataclass(frozen=True)
class Pause:
    session: str
    """Empty for the whole project."""
    since: datetime
    until: datetime | None = None

    def covers(self, session: str, at: datetime) -> bool:
        return self.session in ("", session) and self.since <= at <= (self.until or at)

    def stops(self, session: str, at: datetime, now: datetime) -> bool:
        """For a live report, whichever way the clock has jumped since.

        One that stands stops it. One that has ended stops only what was on its way by then.
        """
        if self.until is None:
            return self.session in ("", session) and (self.since <= at or now < self.since)
        return self.until <= now and self.covers(session, at)

    def stored(self) -> list[str]:
        return [self.session, self.since.isoformat(), self.until.isoformat() if self.until else ""]


def of_project(project: ProjectRow) -> list[Pause]:
    return [
        Pause(
            session, datetime.fromisoformat(since), datetime.fromisoformat(until) if until else None
        )
        for session, since, until in project.pauses
    ]


def of_family(db: Session, family: Sequence[int]) -> list[Pause]:
    return [pause for member in family for pause in of_project(db.get_one(ProjectRow, member))]
