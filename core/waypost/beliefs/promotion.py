"""One promotion: the gates that it must pass, and the beliefs that it replaces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from waypost.beliefs.model import Belief, Kind, Status
from waypost.beliefs.verdicts import decide, verdict_on, vouch
from waypost.errors import InputError, RefusedError
from waypost.store.operations import OpenOperation


@dataclass(frozen=True)
class Promotion:
    op: OpenOperation
    read: Callable[[str], Belief]
    """A belief with its gates, as the operation has left it so far."""
    now: datetime
    root: str
    force: bool = False
    keep_both: bool = False
    everywhere: bool = False
    replaces: Sequence[str] = ()

    def carry_out(self, refs: Sequence[str]) -> None:
        for ref in refs:
            # Judged afresh, so that two which contradict each other cannot pass together.
            self._promote(self.read(ref), refs)

    def _promote(self, belief: Belief, together: Sequence[str]) -> None:
        if self.everywhere and belief.kind is not Kind.PREFERENCE:
            raise InputError(
                f"{belief.ref} is a {belief.kind} of this project, and only a preference can be "
                "global. For anything else, use `waypost rules add --global`."
            )
        only_widens = self.everywhere and belief.status is Status.PROMOTED and not belief.everywhere
        if not belief.status.is_held and not self.force:
            self._check_gates(belief)
        if only_widens:
            verdict = verdict_on(self.op, belief)
        else:
            verdict = decide(self.op, belief, Status.PROMOTED, self.now)
        verdict.everywhere |= self.everywhere
        vouch(self.op, verdict, self.root)
        for other in map(self.read, self._replaced(belief, together)):
            # A global belief only yields within this project, which needs no decision.
            if verdict.everywhere or not other.everywhere:
                old = decide(self.op, other, Status.SUPERSEDED, self.now)
                old.superseded_by, old.reviewed_through = verdict.id, verdict.reviewed_through

    def _check_gates(self, belief: Belief) -> None:
        answered = set(self.replaces)
        failed = [g for g in belief.failed_gates if not (g.refs and answered.issuperset(g.refs))]
        if not failed:
            return
        gates = "; ".join(f"{gate.name}: {gate.figure}" for gate in failed)
        rivals = ", ".join(belief.rivals)
        outcome = f": it then supersedes {rivals}, unless you add --keep-both" if rivals else ""
        raise RefusedError(
            f"{belief.ref} does not pass its gates ({gates}). "
            f"To promote it anyway, add --force{outcome}."
        )

    def _replaced(self, belief: Belief, together: Sequence[str]) -> list[str]:
        if belief.ref in self.replaces:
            raise InputError(f"{belief.ref} cannot replace itself. Name the older belief.")
        chosen = belief.rivals if self.force and not self.keep_both else ()
        return [ref for ref in dict.fromkeys([*self.replaces, *chosen]) if ref not in together]
