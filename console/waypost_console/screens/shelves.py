"""The lists of the Beliefs view."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from waypost import Belief, Rule, Status, Waypost


@dataclass(frozen=True)
class Shelf:
    title: str
    status: Status | None
    """None for the rules."""
    actions: Sequence[str]
    """For the key bar, the most useful first."""
    when_empty: str


SHELVES = (
    Shelf(
        "Candidates",
        Status.CANDIDATE,
        ("promote", "reword", "reject", "snooze", "mark", "undo"),
        "Nothing waits for review. Candidates appear as sessions are recorded.\n\n"
        "4 shows the brief, i imports past sessions, and w writes a belief of your own.",
    ),
    Shelf(
        "Promoted",
        Status.PROMOTED,
        ("reword", "retire", "write", "mark", "undo"),
        "No belief is in the brief yet. Promote a candidate with p, or write one with w.",
    ),
    Shelf(
        "Snoozed",
        Status.SNOOZED,
        ("promote", "reword", "reject", "mark", "undo"),
        "Nothing is snoozed. On a candidate, s puts the decision off.",
    ),
    Shelf(
        "Rejected",
        Status.REJECTED,
        ("promote", "reword", "mark", "undo"),
        "Nothing is rejected. On a candidate, x keeps it from coming back.",
    ),
    Shelf(
        "Retired",
        Status.RETIRED,
        ("promote", "reword", "mark", "undo"),
        "Nothing is retired. On a promoted belief, d takes it out of the brief.",
    ),
    Shelf(
        "Rules",
        None,
        ("write_rule", "reword", "switch", "undo"),
        "There are no rules. W writes one: it needs no evidence, and is the last to leave a brief.",
    ),
)
RULES = SHELVES[-1]

Stock = Mapping[Shelf, Sequence[Belief | Rule]]


def read_stock(wp: Waypost) -> Stock:
    beliefs, rules = wp.beliefs.list(None), wp.rules.list(include_off=True)
    return {
        shelf: rules if shelf is RULES else [b for b in beliefs if b.status is shelf.status]
        for shelf in SHELVES
    }
