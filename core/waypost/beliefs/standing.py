"""Where each belief stands today: its verdict, weighed against what has happened since."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlmodel import Session, col, select

from waypost.beliefs.assembly import assemble
from waypost.beliefs.challenges import challenged_by_events
from waypost.beliefs.elsewhere import under_global_beliefs
from waypost.beliefs.gates import gates_for
from waypost.beliefs.guidance import with_passages
from waypost.beliefs.model import Belief, Kind, Status
from waypost.beliefs.wording import Relation, gist, related
from waypost.settings.model import BeliefSettings
from waypost.store.tables.evidence import SessionRow

_STATED = (Kind.PREFERENCE, Kind.CONVENTION)


def standing(db: Session, family: Sequence[int], now: datetime, repository: str) -> list[Belief]:
    """Every belief of a project, best first, without gates.

    Files that are gone are left to `challenged_by_checkout`, as each worktree has its own.
    """
    beliefs = under_global_beliefs(assemble(db, family, now))
    hosts = select(SessionRow.host).where(col(SessionRow.project_id).in_(family)).distinct()
    return with_passages(challenged_by_events(db, family, beliefs), repository, db.exec(hosts))


def with_gates(
    chosen: Sequence[Belief],
    everything: Sequence[Belief],
    rules: dict[str, str],
    policy: BeliefSettings,
) -> list[Belief]:
    """Judge beliefs against what is in force: the promoted beliefs, and `rules` by their refs.

    Two statements that both wait for review stand in each other's way too.
    """
    in_force = {b.ref: gist(b.claim) for b in everything if b.status.is_held}
    in_force |= {ref: gist(text) for ref, text in rules.items()}
    rivals = in_force | {b.ref: gist(b.claim) for b in everything if _is_waiting_statement(b)}

    def in_the_way(belief: Belief, others: dict[str, str], kind: Relation) -> list[str]:
        refs, found = list(others), related(gist(belief.claim), list(others.values()), kind)
        return [refs[index] for index in found if refs[index] != belief.ref]

    def judged(belief: Belief) -> Belief:
        opponents = rivals if _is_waiting_statement(belief) else in_force
        opposed = in_the_way(belief, opponents, Relation.OPPOSED)
        same = in_the_way(belief, in_force, Relation.SAME)
        return replace(belief, gates=gates_for(belief, policy, opposed=opposed, same=same))

    return list(map(judged, chosen))


def _is_waiting_statement(belief: Belief) -> bool:
    return belief.status is Status.CANDIDATE and belief.kind in _STATED
