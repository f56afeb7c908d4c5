"""How sure a candidate is, and how much knowing it would save."""

from math import log2

from waypost.beliefs.model import Kind

# A missed preference costs the user a correction; a missed command costs the agent one look.
_WORTH = {
    Kind.PREFERENCE: 1.0,
    Kind.FIX: 1.0,
    Kind.CONVENTION: 0.95,
    Kind.PROCEDURE: 0.95,
    Kind.DECISION: 0.9,
    Kind.PITFALL: 0.9,
    Kind.FACT: 0.85,
    Kind.COMMAND: 0.55,
}
_REPEAT_IN_A_SESSION = 0.2
_MOST_CONFIDENCE = 0.99


def confidence(strength: float, *, sessions: int, reinforcements: int) -> float:
    """Each session is another chance to have been right; a repeat within one counts for little."""
    repeats = min(reinforcements - sessions, 5)
    doubt = (1 - strength) ** (1 + 0.6 * (sessions - 1) + _REPEAT_IN_A_SESSION * repeats)
    return round(min(float(1 - doubt), _MOST_CONFIDENCE), 2)


def score(kind: Kind, sureness: float, *, sessions: int, explicit: bool) -> float:
    recurrence = 1 + log2(min(max(sessions, 1), 8)) / 4
    return round(_WORTH[kind] * sureness * recurrence * (1.2 if explicit else 1), 3)


def weighed_score(worth: int, place: int) -> float:
    """Above any other, and in the order in which a model gave them."""
    return round(2 + worth - min(place, 999) / 1000, 3)
