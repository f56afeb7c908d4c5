"""What each layer offers to the brief. To add one, write a function of `Sources` and list it."""

from collections.abc import Callable, Iterable

from waypost.reentry.compose import Item
from waypost.reentry.layers import instructions, orientation, record, work
from waypost.reentry.sources import Sources

GATHERERS: tuple[Callable[[Sources], Iterable[Item]], ...] = (
    orientation.identity,
    orientation.project,
    work.goal,
    instructions.rules,
    record.memories,
    work.decisions_and_errors,
    instructions.promoted_beliefs,
    record.advisories,
    work.handoff,
    orientation.readiness,
)


def gather(sources: Sources) -> list[Item]:
    return [item for gatherer in GATHERERS for item in gatherer(sources)]
