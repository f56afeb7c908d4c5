"""What Waypost would have known at each moment, learned again in the order of time.

The real detectors and tally run over tables in memory, so nothing in the store changes.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from heapq import heappop, heappush
from itertools import count

from sqlmodel import Session

from waypost.beliefs.assembly import assemble
from waypost.beliefs.detectors.faults import fault
from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.gates import gates_for
from waypost.beliefs.model import Belief
from waypost.beliefs.tally import Known, Tally
from waypost.events.model import Event
from waypost.refs import RefKind
from waypost.settings.model import BeliefSettings

Sighting = tuple[Event, Finding]


@dataclass(frozen=True)
class Earlier:
    """What came before one repeat."""

    event: int
    """The number of the event in which it first happened."""
    candidate: Belief | None
    """What the review queue then had about it. Its ref is the replay's own."""


class Hindsight:
    def __init__(self, scratch: Session, project_id: int, policy: BeliefSettings) -> None:
        self._scratch, self._project_id, self._policy = scratch, project_id, policy
        self._ahead: list[tuple[datetime, int, Event, Finding | None]] = []
        self._order = count()
        self._first_failure: dict[str, int] = {}
        self._now = datetime.min  # noqa: DTZ901 - nothing is known, so it is never compared

    def expect(self, failures: Iterable[Event], sightings: Iterable[Sighting]) -> None:
        """These become known as their time comes. Sessions overlap, so that is not at once."""
        for event, finding in (*((failure, None) for failure in failures), *sightings):
            heappush(self._ahead, (event.at, next(self._order), self._own(event), finding))

    def advance_to(self, moment: datetime) -> None:
        found: list[Sighting] = []
        while self._ahead and self._ahead[0][0] < moment:
            *_, event, finding = heappop(self._ahead)
            if finding:
                found.append((event, finding))
            else:
                for signature in event.signatures:
                    self._first_failure.setdefault(signature, event.id)
        if found:
            tally = Tally(self._scratch, found)
            for sighting in found:
                tally.add(*sighting)
            tally.save()
            self._scratch.expire_all()
            self._now = moment
            vars(self).pop("_queue", None)

    def of_failure(self, failure: Event) -> Earlier | None:
        """A candidate fits as a hook's hint does: by any signature."""
        fitting = (b for b in self._queue.values() if {*b.signatures} & {*failure.signatures})
        candidate = min(fitting, key=lambda belief: not belief.passes_every_gate, default=None)
        first = self._first_failure.get(fault(failure))
        if candidate and not first:
            first = RefKind.EVENT.number(candidate.evidence[0])
        return Earlier(first, candidate) if first else None

    def of_instructions(self, sightings: Sequence[Sighting]) -> list[Earlier | None]:
        tally = Tally(self._scratch, ())
        return [self._earlier(tally.known(self._own(e), finding)) for e, finding in sightings]

    def _earlier(self, known: Known | None) -> Earlier | None:
        return Earlier(known.first_event, self._queue.get(known.belief_id or 0)) if known else None

    @cached_property
    def _queue(self) -> Mapping[int, Belief]:
        """By number, best first."""
        return {
            RefKind.BELIEF.number(belief.ref): replace(
                belief, gates=gates_for(belief, self._policy, opposed=(), same=())
            )
            for belief in assemble(self._scratch, [self._project_id], self._now)
        }

    def _own(self, event: Event) -> Event:
        """Projects that were merged since learn as one."""
        is_own = event.project_id == self._project_id
        return event if is_own else replace(event, project_id=self._project_id)
