"""All that the brief and the front page are made from, read in one view of the store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import col, func, select

from waypost.beliefs.model import Belief
from waypost.beliefs.rules import Rule, rules_in_force
from waypost.beliefs.standing import standing
from waypost.events.workspace import Workspace
from waypost.experience.advisories import SESSIONS_READ
from waypost.experience.record import Experience, recent_experience
from waypost.memory.relevance import weighty_memories
from waypost.store.tables.decided import ProjectRow
from waypost.store.tables.derived import DigestRow
from waypost.store.tables.recall import MemoryRow
from waypost.work.digest import Digest
from waypost.work.situation import Situation, situation
from waypost.work.toolchain import toolchain
from waypost.work.traces import Trace, traces_of


@dataclass(frozen=True)
class Sources:
    project_ref: str
    project_name: str
    identity: str
    toolchain: Sequence[str]
    rules: Sequence[Rule]
    beliefs: Sequence[Belief]
    memories: Sequence[MemoryRow]
    work: Situation
    experience: Sequence[Experience]
    traces: Mapping[tuple[str, str], Sequence[Trace]]
    """By host and session: what it left in the files that it changed last."""
    sessions: int
    last_capture: datetime | None


def read_sources(
    workspace: Workspace,
    family: Sequence[int] = (),
    folder: str = "",
    session_id: int | None = None,
) -> Sources:
    """Of the current project, or of another `family` whose repository is in `folder`."""
    family, folder = family or workspace.family, folder or workspace.checkout.repository
    with workspace.store.read() as db:
        project = db.get_one(ProjectRow, family[0])
        work = situation(db, family, session_id)
        tally = select(func.count(), func.max(DigestRow.worked_at)).where(DigestRow.work > 0)
        sessions, last_capture = db.exec(tally.where(col(DigestRow.project_id).in_(family))).one()
        return Sources(
            project_ref=project.ref,
            project_name=project.name,
            identity=project.identity,
            toolchain=toolchain(folder, work.sessions),
            rules=rules_in_force(db, family),
            beliefs=standing(db, family, workspace.clock(), folder),
            memories=weighty_memories(db, family),
            work=work,
            experience=recent_experience(db, family, SESSIONS_READ),
            traces=traces_of(db, family, _handing_off(work)),
            sessions=sessions,
            last_capture=last_capture,
        )


def _handing_off(work: Situation) -> list[Digest]:
    latest = (work.on(branch).latest for branch in work.branches)
    return [digest for digest in (*work.resumable, *latest) if digest and digest.files]


def day(time: datetime) -> str:
    """A date, never "yesterday": the same store must give the same text tomorrow."""
    return f"{time:%Y-%m-%d}"
