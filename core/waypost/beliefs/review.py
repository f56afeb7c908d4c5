"""`wp.beliefs`: the review queue, and the operator's decisions about it."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from sqlmodel import Session

from waypost.beliefs.assembly import assemble, with_gates
from waypost.beliefs.model import Belief, Kind, Status
from waypost.beliefs.rules import rules_in_force
from waypost.beliefs.triggers import Trigger
from waypost.errors import InputError, NotFoundError, RefusedError
from waypost.events import queries
from waypost.events.workspace import Workspace
from waypost.refs import RefKind
from waypost.store.operations import OpenOperation, Operation
from waypost.store.tables.decided import VerdictRow
from waypost.store.tables.evidence import BeliefRow

Refs = str | Iterable[str]

_UNDECIDED = (Status.CANDIDATE, Status.SNOOZED)
# The statuses from which each status can be reached.
_REACHED_FROM = {
    Status.PROMOTED: (*_UNDECIDED, Status.REJECTED, Status.RETIRED),
    Status.REJECTED: (*_UNDECIDED, Status.PROMOTED, Status.RETIRED),
    Status.SNOOZED: _UNDECIDED,
    Status.RETIRED: (Status.PROMOTED,),
    Status.MERGED: (*_UNDECIDED, Status.PROMOTED, Status.REJECTED, Status.RETIRED),
}


class Beliefs:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self, status: Status | None = Status.CANDIDATE) -> Sequence[Belief]:
        """Best first, with their gates. A status of None means every status."""
        family = self._workspace.family
        with self._workspace.store.read() as db:
            everything = assemble(db, family, self._workspace.clock())
            chosen = [belief for belief in everything if status in (None, belief.status)]
            return self._gated(db, family, chosen, everything)

    def counts(self) -> dict[Status, int]:
        family = self._workspace.family
        with self._workspace.store.read() as db:
            statuses = [belief.status for belief in assemble(db, family, self._workspace.clock())]
        return {status: statuses.count(status) for status in Status}

    def get(self, ref: str) -> Belief:
        family = self._workspace.family
        with self._workspace.store.read() as db:
            return self._named(db, family, ref)[0]

    def promote(
        self, refs: Refs, *, claim: str | None = None, force: bool = False, reason: str = ""
    ) -> Operation:
        """Put beliefs in the brief. `claim` rewords one; `force` passes failed gates."""
        family = self._workspace.family
        wording = None if claim is None else self._workspace.statement(claim, "claim")
        with self._workspace.operation("promote", reason) as op:
            beliefs = self._named(op.db, family, refs)
            if wording and len(beliefs) > 1:
                raise InputError("New wording fits one belief. Promote the others separately.")
            for ref in (belief.ref for belief in beliefs):
                if wording:
                    _verdict(op, beliefs[0]).claim = wording
                # Judged afresh, so that two which contradict each other cannot pass together.
                (belief,) = self._named(op.db, family, ref)
                _decide(op, belief, Status.PROMOTED)
                if belief.failed_gates and not force:
                    raise RefusedError(_held_back(belief))
        return op.result

    def reject(self, refs: Refs, reason: str = "") -> Operation:
        """It stays out of the queue, however often it is seen again."""
        return self._set(refs, Status.REJECTED, "reject", reason)

    def retire(self, refs: Refs, reason: str = "") -> Operation:
        """Take out of the brief what was once true."""
        return self._set(refs, Status.RETIRED, "retire", reason)

    def snooze(self, refs: Refs, *, days: int | None = None, reason: str = "") -> Operation:
        days = self._workspace.settings.beliefs.snooze_days if days is None else days
        if not 1 <= days <= 36500:
            raise InputError(f"Cannot snooze for {days} days. Give a number from 1 to 36500.")
        family, until = self._workspace.family, self._workspace.clock() + timedelta(days=days)
        with self._workspace.operation("snooze", reason) as op:
            for belief in self._named(op.db, family, refs):
                _decide(op, belief, Status.SNOOZED).snoozed_until = until
        return op.result

    def merge(self, into: str, others: Refs, reason: str = "") -> Operation:
        """`into` keeps its claim and status, and gains the others' evidence, now and later."""
        family = self._workspace.family
        with self._workspace.operation("merge", reason) as op:
            (kept,) = self._named(op.db, family, into)
            _refuse_merged(kept)
            for belief in self._named(op.db, family, others):
                if belief.ref == kept.ref:
                    raise InputError(f"{kept.ref} cannot be merged into itself. Name another.")
                _decide(op, belief, Status.MERGED).merged_into = RefKind.BELIEF.number(kept.ref)
        return op.result

    def reword(self, ref: str, claim: str, reason: str = "") -> Operation:
        family, wording = self._workspace.family, self._workspace.statement(claim, "claim")
        with self._workspace.operation("edit", reason) as op:
            (belief,) = self._named(op.db, family, ref)
            _refuse_merged(belief)
            if wording != belief.claim:
                _verdict(op, belief).claim = wording
        return op.result

    def set_trigger(self, ref: str, trigger: Trigger, reason: str = "") -> Operation:
        """Once promoted, the belief is also brought up at the tool calls that fire the trigger."""
        family, columns = self._workspace.family, trigger.stored(self._workspace.redactor)
        with self._workspace.operation("set trigger", reason) as op:
            (belief,) = self._named(op.db, family, ref)
            _refuse_merged(belief)
            _verdict(op, belief).sqlmodel_update(columns)
        return op.result

    def write(
        self,
        claim: str,
        *,
        kind: Kind = Kind.FACT,
        evidence: Iterable[str] = (),
        promote: bool = True,
        reason: str = "",
    ) -> Operation:
        """The operator's own belief, citing any events. Its ref is the operation's first."""
        workspace = self._workspace
        project_id, wording = workspace.project_id, workspace.statement(claim, "claim")
        cited = [RefKind.EVENT.number(ref) for ref in evidence]
        with workspace.operation("write", reason) as op:
            if missing := set(cited) - queries.by_number(op.db, cited).keys():
                raise NotFoundError(
                    f"There is no event e{min(missing)}. `waypost events` lists them."
                )
            belief = BeliefRow(project_id=project_id)
            op.db.add(belief)
            op.db.flush()
            status = Status.PROMOTED if promote else Status.CANDIDATE
            op.add(
                VerdictRow(
                    id=belief.id,
                    project_id=project_id,
                    status=status.value,
                    kind=kind.value,
                    claim=wording,
                    evidence=cited,
                    authored=True,
                )
            )
        return op.result

    def _set(self, refs: Refs, status: Status, action: str, reason: str) -> Operation:
        family = self._workspace.family
        with self._workspace.operation(action, reason) as op:
            for belief in self._named(op.db, family, refs):
                _decide(op, belief, status)
        return op.result

    def _named(self, db: Session, family: Sequence[int], refs: Refs) -> Sequence[Belief]:
        everything = assemble(db, family, self._workspace.clock())
        by_ref = {belief.ref: belief for belief in everything}
        given = [refs] if isinstance(refs, str) else refs
        wanted = dict.fromkeys(RefKind.BELIEF.ref(RefKind.BELIEF.number(ref)) for ref in given)
        if not wanted:
            raise InputError("No belief was named. Give at least one ref, such as b7.")
        if missing := [ref for ref in wanted if ref not in by_ref]:
            raise NotFoundError(
                f"This project has no belief {missing[0]}. "
                "`waypost beliefs list --status all` lists them."
            )
        return self._gated(db, family, [by_ref[ref] for ref in wanted], everything)

    def _gated(
        self,
        db: Session,
        family: Sequence[int],
        chosen: Sequence[Belief],
        everything: Sequence[Belief],
    ) -> Sequence[Belief]:
        rules = {rule.ref: rule.text for rule in rules_in_force(db, family)}
        return with_gates(chosen, everything, rules, self._workspace.settings.beliefs)


def _decide(op: OpenOperation, belief: Belief, status: Status) -> VerdictRow:
    _refuse_merged(belief)
    if belief.status not in _REACHED_FROM[status]:
        if belief.status is status:
            raise RefusedError(f"{belief.ref} is already {status}.")
        way_out = "Retire it" if belief.status is Status.PROMOTED else "Promote or reject it"
        state = "a candidate" if belief.status is Status.CANDIDATE else belief.status
        raise RefusedError(f"{belief.ref} is {state}, so it cannot be {status}. {way_out} instead.")
    verdict = _verdict(op, belief)
    verdict.status, verdict.snoozed_until, verdict.merged_into = status.value, None, None
    return verdict


def _verdict(op: OpenOperation, belief: Belief) -> VerdictRow:
    """The first decision about a belief fixes its claim and its evidence as they then read."""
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
        )
    )


def _refuse_merged(belief: Belief) -> None:
    if belief.merged_into:
        raise RefusedError(
            f"{belief.ref} was merged into {belief.merged_into}. Use that one, or undo the merge."
        )


def _held_back(belief: Belief) -> str:
    gates = "; ".join(f"{gate.name}: {gate.figure}" for gate in belief.failed_gates)
    return f"{belief.ref} does not pass its gates ({gates}). To promote it anyway, add --force."
