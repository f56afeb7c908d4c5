"""How well the beliefs that sessions are told to follow are borne out."""

from enum import StrEnum

from waypost.beliefs.model import Belief, Kind, Status
from waypost.reports.model import Case, Measure, Report, rated
from waypost.reports.records import Records


class Footing(StrEnum):
    RECURRING = "Seen in several sessions"
    STATED = "Laid down by a person"
    THIN = "Thin evidence"
    CHALLENGED = "Challenged"


def footing(belief: Belief) -> Footing:
    if belief.status is Status.CHALLENGED:
        return Footing.CHALLENGED
    if belief.explicit or (belief.verified and belief.kind is Kind.PREFERENCE):
        return Footing.RECURRING if belief.sessions > 1 else Footing.STATED
    return Footing.THIN if _shortfalls(belief) or belief.sessions < 2 else Footing.RECURRING


def evidence_strength(records: Records) -> Report:
    held = records.held
    on = {each: [belief for belief in held if footing(belief) is each] for each in Footing}
    waiting = [belief for belief in records.beliefs if belief.status is Status.CANDIDATE]
    ready = sum(belief.passes_every_gate for belief in waiting)
    weak = [*on[Footing.CHALLENGED], *on[Footing.THIN]]
    firm = Measure("firm", "Promoted beliefs on firm ground", len(held) - len(weak), len(held))
    return Report(
        "evidence",
        "Evidence strength",
        rated(enough=bool(held), good=not on[Footing.CHALLENGED] and len(weak) <= firm.count),
        f"{firm.figure} promoted beliefs recur, or are a person's word."
        if held
        else "No belief is promoted yet.",
        [
            firm,
            *(Measure(each.name.lower(), each, len(on[each]), len(held)) for each in Footing),
            Measure("ready", "Candidates past every gate", ready, len(waiting)),
        ],
        [Case(belief.ref, footing(belief), belief.claim, _why(belief)) for belief in weak],
        "`waypost show REF` has the evidence, and `waypost beliefs retire REF` takes one out."
        if weak
        else "",
    )


def _shortfalls(belief: Belief) -> list[str]:
    return [gate.figure for gate in belief.gates if gate.auto_only and not gate.passed]


def _why(belief: Belief) -> str:
    doubts = [challenge.reason for challenge in belief.challenges]
    return " · ".join(doubts or _shortfalls(belief)) or "seen in one session"
