"""Beliefs as the operator sees them."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from waypost.beliefs.triggers import NO_TRIGGER, Trigger


class Kind(StrEnum):
    PREFERENCE = "preference"
    FIX = "fix"
    COMMAND = "command"
    PITFALL = "pitfall"
    CONVENTION = "convention"
    FACT = "fact"


class Status(StrEnum):
    CANDIDATE = "candidate"
    PROMOTED = "promoted"
    SNOOZED = "snoozed"
    REJECTED = "rejected"
    RETIRED = "retired"
    MERGED = "merged"


@dataclass(frozen=True)
class Gate:
    """One condition for promotion, with the figure that decides it."""

    name: str
    passed: bool
    have: float
    need: float
    figure: str
    """In words: `3 sessions`, `1 of 2 sessions`, `clashes with b3`."""
    refs: tuple[str, ...] = ()
    """The beliefs or rules that stand in the way."""


@dataclass(frozen=True)
class Belief:
    ref: str
    kind: Kind
    claim: str
    status: Status
    confidence: float
    evidence: tuple[str, ...]
    reinforcements: int = 0
    sessions: int = 0
    explicit: bool = False
    """The user or the operator laid it down, so once is enough."""
    score: float = 0.0
    """What knowing it would save; the order of the queue."""
    command: str = ""
    signatures: tuple[str, ...] = ()
    trigger: Trigger = NO_TRIGGER
    last_seen: datetime | None = None
    snoozed_until: datetime | None = None
    merged_into: str | None = None
    gates: tuple[Gate, ...] = ()
    detected: str = ""
    """The claim as its detector words it, whatever the operator has made of it since."""

    @property
    def failed_gates(self) -> tuple[Gate, ...]:
        return tuple(gate for gate in self.gates if not gate.passed)
