"""What a detector is, and what it reports."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from waypost.beliefs.model import Kind
from waypost.events.model import Event

LOOKBACK = 80
"""How many earlier events of the same conversation a detector is shown."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """One sighting of something worth believing. Sightings of the same thing add up."""

    kind: Kind
    claim: str
    """One sentence that stands alone."""
    evidence: tuple[Event, ...]
    strength: float
    """The confidence, from 0 to 1, that this sighting alone deserves."""
    topic: str = ""
    """Findings of one kind and topic are the same belief. Without one, their wording decides."""
    wording: str = ""
    """The words to compare, where the claim adds a frame to them."""
    part: str = ""
    """Tells apart findings of one kind in one event. It must not depend on the claim's words."""
    explicit: bool = False
    """A standing instruction from the user, which needs saying only once."""
    listed_from: int = 1
    """The number of distinct sessions from which it is worth the operator's time."""
    proposal: int = 0
    """The event in which a model or an agent proposed it."""
    reverses: bool = False
    """The proposal goes against a belief, which its words may well resemble."""
    replaces: int = 0
    """The belief that the proposal words better, or withdraws."""
    withdraws: bool = False
    """It takes its candidate off the queue, until that is seen again."""
    command: str = ""
    signatures: tuple[str, ...] = ()


Detector = Callable[[Event, Sequence[Event]], Iterable[Finding]]
"""A pure function of an event and of what came before it in its conversation, oldest first."""
