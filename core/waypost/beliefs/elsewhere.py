"""Preferences across projects: those worth making global, and those that are."""

from collections.abc import Sequence
from dataclasses import replace

from sqlmodel import Session, col, select

from waypost.beliefs.model import Belief, Kind, Status
from waypost.beliefs.wording import Relation, gist, related
from waypost.store import identity
from waypost.store.tables.decided import ProjectRow, VerdictRow
from waypost.store.tables.derived import CandidateRow

_TURNED_DOWN = (Status.REJECTED.value, Status.RETIRED.value, Status.SUPERSEDED.value)


def with_other_projects(
    db: Session, family: Sequence[int], beliefs: Sequence[Belief]
) -> list[Belief]:
    """Only the other projects' names cross over, and only to the operator."""
    if not any(map(_could_be_global, beliefs)):
        return list(beliefs)
    turned_down = select(VerdictRow.id).where(col(VerdictRow.status).in_(_TURNED_DOWN))
    said = select(CandidateRow.project_id, CandidateRow.claim).where(
        col(CandidateRow.project_id).in_(
            select(ProjectRow.id).where(col(ProjectRow.id).not_in(family))
        ),
        col(CandidateRow.listed).is_(True),
        CandidateRow.kind == Kind.PREFERENCE.value,
        col(CandidateRow.belief_id).not_in(turned_down),
    )
    rows = db.exec(said.order_by(col(CandidateRow.id))).all()
    gists = [gist(claim) for _, claim in rows]

    def names(belief: Belief) -> tuple[str, ...]:
        same = related(gist(belief.claim), gists, Relation.SAME)
        leads = sorted({identity.family(db, rows[index][0])[0] for index in same})
        return tuple(db.get_one(ProjectRow, lead).name for lead in leads)

    return [replace(b, also_in=names(b)) if _could_be_global(b) else b for b in beliefs]


def under_global_beliefs(beliefs: Sequence[Belief]) -> list[Belief]:
    """A global belief takes in this project's candidates for it, and yields to its exceptions."""
    shared = [b for b in beliefs if b.everywhere and b.status is Status.PROMOTED]
    if not shared:
        return list(beliefs)
    own = [b for b in beliefs if not b.everywhere and b.status is Status.PROMOTED]
    shared_gists, own_gists = [gist(b.claim) for b in shared], [gist(b.claim) for b in own]

    def placed(belief: Belief) -> Belief:
        words = gist(belief.claim)
        if belief.status.is_open and (same := related(words, shared_gists, Relation.SAME)):
            return replace(belief, status=Status.MERGED, merged_into=shared[same[0]].ref)
        if belief in shared and (opposed := related(words, own_gists, Relation.OPPOSED)):
            return replace(belief, status=Status.SUPERSEDED, superseded_by=own[opposed[0]].ref)
        return belief

    return list(map(placed, beliefs))


def _could_be_global(belief: Belief) -> bool:
    is_live = belief.status.is_open or belief.status.is_held
    return is_live and belief.kind is Kind.PREFERENCE and not belief.everywhere
