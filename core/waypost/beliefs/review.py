"""`wp.beliefs`: the review queue, and the operator's decisions about it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from sqlmodel import Session

from waypost.beliefs import promotion
from waypost.beliefs.challenges import challenged_by_checkout
from waypost.beliefs.model import Belief, Kind, Status, Trigger, stored_scope
from waypost.beliefs.promotion import Promotion, decide, refuse_merged, verdict_on, vouch
from waypost.beliefs.rules import rules_in_force
from waypost.beliefs.scopes import globs_in
from waypost.beliefs.standing import standing, with_gates, with_other_projects
from waypost.beliefs.wording import Agreement, gist, related
from waypost.errors import InputError, NotFoundError, RefusedError
from waypost.events import queries
from waypost.events.workspace import Workspace
from waypost.kinds import RefKind
from waypost.settings.model import Policy
from waypost.store.operations import OpenOperation, Operation
from waypost.store.tables.decided import VerdictRow
from waypost.store.tables.evidence import BeliefRow

Refs = str | Iterable[str]


class Beliefs:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self, status: Status | None = Status.CANDIDATE) -> Sequence[Belief]:
        """Best first, with their gates. A status of None means every status."""
        family = self._workspace.family
        with self._workspace.store.read() as db:
            everything = self._everything(db, family)
            chosen = [belief for belief in everything if status in (None, belief.status)]
            return self._gated(db, family, chosen, everything)

    def get(self, ref: str) -> Belief:
        family = self._workspace.family
        with self._workspace.store.read() as db:
            return self._named(db, family, ref)[0]

    def promote(
        self,
        refs: Refs,
        *,
        claim: str | None = None,
        force: bool = False,
        keep_both: bool = False,
        replaces: Refs = (),
        everywhere: bool = False,
        reason: str = "",
    ) -> Operation:
        """Put beliefs in the brief, or stand by challenged ones. `claim` rewords one.

        `force` passes failed gates, and supersedes the beliefs that they contradict unless
        `keep_both`. Those in `replaces` are superseded anyway. `everywhere` makes them global.
        """
        workspace, family = self._workspace, self._workspace.family
        wording = None if claim is None else workspace.statement(claim, "claim")
        with workspace.operation("promote", reason) as op:
            beliefs, replaced = self._named(op.db, family, refs), _tidied(replaces)
            if (wording or replaced) and len(beliefs) > 1:
                raise InputError("That fits one belief. Promote the others separately.")
            if wording:
                verdict_on(op, beliefs[0]).claim = wording
            Promotion(
                op,
                lambda ref: self._named(op.db, family, ref)[0],
                workspace.clock(),
                workspace.checkout.root,
                force=force,
                keep_both=keep_both,
                everywhere=everywhere,
                replaces=replaced,
            ).carry_out([belief.ref for belief in beliefs])
            if not keep_both:
                self._supersede_reversed(op, family, beliefs)
        return op.result

    def _supersede_reversed(
        self, op: OpenOperation, family: Sequence[int], promoted: Sequence[Belief]
    ) -> None:
        """Unless both were promoted together. A global belief yields here without a decision."""
        together = {belief.ref for belief in promoted}
        for new in (b for b in promoted if b.reverses and not b.status.is_held):
            (old,) = self._named(op.db, family, new.reverses)
            if old.status.is_held and not old.everywhere and old.ref not in together:
                verdict = decide(op, old, Status.SUPERSEDED, self._workspace.clock())
                verdict.superseded_by = RefKind.BELIEF.number(new.ref)
                verdict.reviewed_through = verdict_on(op, new).reviewed_through

    def due_by_policy(self) -> Sequence[Belief]:
        """What `auto` would promote now: the user's own words, past every gate."""
        candidates = self.list()
        with self._workspace.store.read() as db:
            return promotion.due_by_policy(db, candidates)

    def promote_by_policy(self) -> Operation | None:
        """As one operation, by the actor `policy`. None if nothing is due."""
        self._withdraw_by_policy()
        if not (due := self.due_by_policy()):
            return None
        as_policy = Beliefs(self._workspace.acting_as(promotion.POLICY_ACTOR))
        # Two that each pass alone may repeat each other: the second then waits for a person.
        gists = [gist(belief.claim) for belief in due]
        refs = [
            b.ref for n, b in enumerate(due) if not related(gists[n], gists[:n], Agreement.SAME)
        ]
        return as_policy.promote(refs, reason="passed every gate")

    def _withdraw_by_policy(self) -> None:
        promoted = self.list(Status.PROMOTED)
        with self._workspace.store.read() as db:
            unfounded = promotion.unfounded_by_policy(db, promoted)
        if unfounded:
            as_policy = self._workspace.acting_as(promotion.POLICY_ACTOR)
            with as_policy.operation("withdraw", "rewound, or not typed by the user") as op:
                for belief in unfounded:
                    op.put(belief.ref, None)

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
        family, now = self._workspace.family, self._workspace.clock()
        with self._workspace.operation("snooze", reason) as op:
            for belief in self._named(op.db, family, refs):
                decide(op, belief, Status.SNOOZED, now).snoozed_until = now + timedelta(days=days)
        return op.result

    def merge(self, into: str, others: Refs, reason: str = "") -> Operation:
        """`into` keeps its claim and status, and gains the others' evidence, now and later."""
        family = self._workspace.family
        with self._workspace.operation("merge", reason) as op:
            (kept,) = self._named(op.db, family, into)
            refuse_merged(kept)
            for belief in self._named(op.db, family, others):
                if belief.ref == kept.ref:
                    raise InputError(f"{kept.ref} cannot be merged into itself. Name another.")
                verdict = decide(op, belief, Status.MERGED, self._workspace.clock())
                verdict.merged_into = RefKind.BELIEF.number(kept.ref)
        return op.result

    def reword(self, ref: str, claim: str, reason: str = "") -> Operation:
        family, wording = self._workspace.family, self._workspace.statement(claim, "claim")
        with self._workspace.operation("edit", reason) as op:
            (belief,) = self._named(op.db, family, ref)
            refuse_merged(belief)
            if wording != belief.claim:
                verdict = verdict_on(op, belief)
                verdict.claim = wording
                if belief.status.is_held:
                    vouch(op, verdict, self._workspace.checkout.root)
        return op.result

    def set_trigger(
        self, ref: str, trigger: Trigger, reason: str = "", *, only: bool | None = None
    ) -> Operation:
        """Once promoted, the belief is also brought up at the tool calls that fire the trigger.

        With `only`, the trigger's paths are its scope, and it leaves the brief. By default that
        goes for a belief that has a scope already.
        """
        family, columns = self._workspace.family, trigger.stored(self._workspace.redactor)
        globs = globs_in(columns["path"])
        if only and not globs:
            raise InputError("A scope needs a path. Give one or more globs, such as 'db/**'.")
        with self._workspace.operation("set trigger", reason) as op:
            (belief,) = self._named(op.db, family, ref)
            refuse_merged(belief)
            if only or (only is None and belief.paths):
                columns["path"] = stored_scope(globs)
            verdict_on(op, belief).sqlmodel_update(columns)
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
            verdict = op.add(
                VerdictRow(
                    id=belief.id,
                    project_id=project_id,
                    status=status.value,
                    kind=kind.value,
                    claim=wording,
                    evidence=cited,
                    authored=True,
                    promoted_at=workspace.clock() if promote else None,
                )
            )
            if promote:
                vouch(op, verdict, workspace.checkout.root)
        return op.result

    def _set(self, refs: Refs, status: Status, action: str, reason: str) -> Operation:
        family = self._workspace.family
        with self._workspace.operation(action, reason) as op:
            for belief in self._named(op.db, family, refs):
                decide(op, belief, status, self._workspace.clock())
        return op.result

    def _named(self, db: Session, family: Sequence[int], refs: Refs) -> Sequence[Belief]:
        everything, wanted = self._everything(db, family), _tidied(refs)
        by_ref = {belief.ref: belief for belief in everything}
        if not wanted:
            raise InputError("No belief was named. Give at least one ref, such as b7.")
        if missing := [ref for ref in wanted if ref not in by_ref]:
            raise NotFoundError(
                f"This project has no belief {missing[0]}. "
                "`waypost beliefs list --status all` lists them."
            )
        return self._gated(db, family, [by_ref[ref] for ref in wanted], everything)

    def _everything(self, db: Session, family: Sequence[int]) -> Sequence[Belief]:
        checkout = self._workspace.checkout
        beliefs = standing(db, family, self._workspace.clock(), checkout.repository)
        return challenged_by_checkout(beliefs, checkout.root)

    def _gated(
        self,
        db: Session,
        family: Sequence[int],
        chosen: Sequence[Belief],
        everything: Sequence[Belief],
    ) -> Sequence[Belief]:
        rules = {rule.ref: rule.text for rule in rules_in_force(db, family)}
        chosen = with_other_projects(db, family, chosen)
        gated = with_gates(chosen, everything, rules, self._workspace.settings.beliefs)
        return [_past_what_it_reverses(belief) for belief in gated]


def _past_what_it_reverses(belief: Belief) -> Belief:
    """To contradict that belief is its purpose, so it is not held back for it."""
    if not belief.reverses:
        return belief
    gates = (replace(g, passed=True) if g.refs == (belief.reverses,) else g for g in belief.gates)
    return replace(belief, gates=tuple(gates))


def _tidied(refs: Refs) -> list[str]:
    given = [refs] if isinstance(refs, str) else refs
    return list(dict.fromkeys(RefKind.BELIEF.ref(RefKind.BELIEF.number(ref)) for ref in given))


def follow_policy(workspace: Workspace) -> None:
    """Under `auto`, promote what is due in this project."""
    is_auto = workspace.settings.beliefs.policy is Policy.AUTO
    if is_auto and workspace.known_project(workspace.checkout):
        with suppress(RefusedError):  # another process has just done it
            Beliefs(workspace).promote_by_policy()
