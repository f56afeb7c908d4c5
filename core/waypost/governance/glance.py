"""The cheapest looks at a store: a project in one line, and whether anything has changed."""

from dataclasses import dataclass
from datetime import datetime

from sqlmodel import func, select

from waypost.events.workspace import Workspace
from waypost.store.tables.context import CompactionRow
from waypost.store.tables.decided import OperationRow
from waypost.store.tables.derived import ConsumerRow
from waypost.store.tables.evidence import EventRow
from waypost.store.tables.work import CheckpointRow


@dataclass(frozen=True)
class Glance:
    """What fits in a prompt or a status bar."""

    project: str
    branch: str
    candidates: int = 0
    promoted: int = 0
    sessions: int = 0
    events: int = 0
    last_capture: datetime | None = None
    last_host: str = ""
    challenged: int = 0
    paused: bool = False
    """Whether capture is paused for the whole project."""


def revision(workspace: Workspace) -> tuple[int, ...]:
    growing = (EventRow, OperationRow, CheckpointRow, CompactionRow)
    with workspace.store.read() as db:
        latest = [db.exec(select(func.max(table.id))).one() or 0 for table in growing]
        decided = db.exec(select(func.count()).select_from(OperationRow)).one()
        derived = db.exec(select(func.sum(ConsumerRow.mark))).one()
    return (*latest, decided, derived or 0)
