"""The consumer that runs the detectors over new events."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial

from sqlmodel import Session, delete

from waypost.beliefs import detectors
from waypost.beliefs.detectors.finding import LOOKBACK, Finding
from waypost.beliefs.detectors.proposals import cited_by, proposed
from waypost.beliefs.detectors.reversals import reversals
from waypost.beliefs.tally import Tally
from waypost.events import queries
from waypost.events.model import Event
from waypost.events.queries import EVENT, EVENTS
from waypost.events.vocabulary import TYPED, EventType
from waypost.store.tables.derived import CandidateRow

MOST_TURNS = 200
"""How many of the user's messages back an instruction can be taken back."""

_NOT_EVIDENCE = (EventType.INJECTION, EventType.RECALL, EventType.PROPOSAL, EventType.READING)


class BeliefScan:
    name = "beliefs"
    version = detectors.VERSION

    def consume(self, db: Session, events: Sequence[Event]) -> None:
        found = list(findings(db, events))
        tally = Tally(db, found)
        for event, finding in found:
            tally.add(event, finding)
        tally.save()

    def reset(self, db: Session) -> None:
        db.exec(delete(CandidateRow))


def findings(db: Session, events: Sequence[Event]) -> Iterator[tuple[Event, Finding]]:
    threads: dict[tuple[int, str], deque[Event | None]] = {}
    for event in events:
        # A proposal is a sighting where its evidence is, not in the session that made it.
        cited = cited_by(event)
        if cited and (claimed := proposed(event, queries.by_number(db, cited))):
            yield claimed.evidence[0], claimed
        if event.session_id is None:
            continue
        thread = (event.session_id, event.thread)
        if thread not in threads:
            # One that does not stand keeps its place, so that batches make no difference.
            earlier = queries.thread_before(db, event, LOOKBACK)
            threads[thread] = deque((one if one.stands else None for one in earlier), LOOKBACK)
        stands = event.stands
        if stands and event.type not in _NOT_EVIDENCE:
            before = tuple(filter(None, threads[thread]))
            for detect in detectors.DETECTORS:
                yield from ((event, finding) for finding in detect(event, before))
            taken_back = reversals(event, partial(_typed_before, db, event))
            yield from ((event, finding) for finding in taken_back)
        threads[thread].append(event if stands else None)


def _typed_before(db: Session, event: Event) -> list[Event]:
    typed = EVENTS.where(
        EVENT.session_id == event.session_id,
        EVENT.thread == event.thread,
        EVENT.type.in_(TYPED),
        EVENT.id < event.id,
    )
    latest = queries.fetch(db, typed.order_by(EVENT.id.desc()).limit(MOST_TURNS))
    return [earlier for earlier in reversed(latest) if earlier.stands]
