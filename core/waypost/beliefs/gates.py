"""What a candidate must show before it is promoted without `force`."""

from collections.abc import Sequence

from waypost.beliefs.model import Belief, Gate
from waypost.settings.model import BeliefSettings
from waypost.text import counted


def gates_for(
    belief: Belief, policy: BeliefSettings, *, opposed: Sequence[str], same: Sequence[str]
) -> tuple[Gate, ...]:
    return (
        confident_enough(belief, policy),
        seen_often_enough(belief, policy),
        seen_in_enough_sessions(belief, policy),
        cites_enough_evidence(belief, policy),
        _none_of("contradiction", opposed, "no contradiction", "contradicts"),
        _none_of("duplicate", same, "no duplicate", "repeats"),
    )


def confident_enough(belief: Belief, policy: BeliefSettings) -> Gate:
    have, need = belief.confidence, policy.min_confidence
    shortfall = "" if have >= need else f", needs {need:.2f}"
    return Gate("confidence", have >= need, have, need, f"confidence {have:.2f}{shortfall}")


def seen_often_enough(belief: Belief, policy: BeliefSettings) -> Gate:
    """Once may be chance."""
    need = _needed(belief, policy.min_reinforcements)
    return _at_least("reinforcements", belief.reinforcements, need, "sighting")


def seen_in_enough_sessions(belief: Belief, policy: BeliefSettings) -> Gate:
    """What happened in one session may belong to that session's task."""
    return _at_least("sessions", belief.sessions, _needed(belief, policy.min_sessions), "session")


def cites_enough_evidence(belief: Belief, policy: BeliefSettings) -> Gate:
    need = _needed(belief, policy.min_evidence)
    return _at_least("evidence", len(belief.evidence), need, "event")


def _needed(belief: Belief, usually: int) -> int:
    """A standing instruction needs saying only once."""
    return min(1, belief.reinforcements) if belief.explicit else usually


def _at_least(name: str, have: int, need: int, noun: str) -> Gate:
    figure = counted(have, noun) if have >= need else f"{have} of {counted(need, noun)}"
    return Gate(name, have >= need, have, need, figure)


def _none_of(name: str, refs: Sequence[str], clear: str, verb: str) -> Gate:
    figure = f"{verb} {', '.join(refs)}" if refs else clear
    return Gate(name, not refs, len(refs), 0, figure, tuple(refs))
