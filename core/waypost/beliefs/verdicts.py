"""How a decision about a belief is written down, and which decisions can follow which."""

from datetime import datetime

from sqlmodel import func, select

from waypost.beliefs.mentions import anchors_of
from waypost.beliefs.model import Belief, Kind, Status
from waypost.beliefs.triggers import stored_scope
from waypost.errors import RefusedError
from waypost.refs import RefKind
from waypost.store.operations import OpenOperation
from waypost.store.tables.decided import VerdictRow
from waypost.store.tables.evidence import BeliefRow, EventRow

_OPEN = tuple(status for status in Status if status.is_open)
_HELD = tuple(status for status in Status if status.is_held)
_ENDED = (Status.RETIRED, Status.SUPERSEDED)
# The statuses from which each status can be reached.
_REACHED_FROM = {
    Status.PROMOTED: (*_OPEN, *_ENDED, Status.CHALLENGED, Status.REJECTED),
    Status.REJECTED: (*_OPEN, *_HELD, *_ENDED),
    Status.SNOOZED: _OPEN,
    Status.RETIRED: _HELD,
    Status.SUPERSEDED: (*_OPEN, *_HELD),
    Status.MERGED: (*_OPEN, *_HELD, *_ENDED, Status.REJECTED),
}


def decide(op: OpenOperation, belief: Belief, status: Status, now: datetime) -> VerdictRow:
    refuse_merged(belief)
    if belief.status not in _REACHED_FROM[status]:
        if belief.status is status:
            raise RefusedError(f"{belief.ref} is already {status}.")
        way_out = "Retire it" if belief.status.is_held else "Promote or reject it"
        state = "a candidate" if belief.status is Status.CANDIDATE else belief.status
        raise RefusedError(f"{belief.ref} is {state}, so it cannot be {status}. {way_out} instead.")
    verdict = verdict_on(op, belief)
    verdict.status = status.value
    verdict.snoozed_until = verdict.merged_into = verdict.superseded_by = None
    if status is Status.PROMOTED and not belief.status.is_held:
        verdict.promoted_at, verdict.ended_at = now, None
    elif status is not Status.PROMOTED and belief.status.is_held:
        verdict.ended_at = now
    return verdict


def vouch(op: OpenOperation, verdict: VerdictRow, root: str) -> None:
    """It is true as things now stand: only what happens from here on can challenge it."""
    verdict.reviewed_through = op.db.exec(select(func.max(EventRow.id))).one() or 0
    # A decision names what was given up as often as what was chosen.
    is_loose = verdict.everywhere or verdict.kind == Kind.DECISION
    verdict.anchors = [] if is_loose else anchors_of(verdict.claim, root)


def verdict_on(op: OpenOperation, belief: Belief) -> VerdictRow:
    """The first decision about a belief fixes its claim, evidence and scope as they then read."""
    number = RefKind.BELIEF.number(belief.ref)
    if op.db.get(VerdictRow, number):
        return op.edit(VerdictRow, number)
    return op.add(
        VerdictRow(
            id=number,
            project_id=op.db.get_one(BeliefRow, number).project_id,
            status=Status.CANDIDATE.value,
            kind=belief.kind.value,
            claim=belief.claim,
            evidence=[RefKind.EVENT.number(ref) for ref in belief.evidence],
            path=stored_scope(belief.paths),
        )
    )


def refuse_merged(belief: Belief) -> None:
    if belief.merged_into:
        raise RefusedError(
            f"{belief.ref} was merged into {belief.merged_into}. Use that one, or undo the merge."
        )
