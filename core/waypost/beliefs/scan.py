"""The consumer that runs the detectors over new events."""

from collections import deque
from collections.abc import Iterator, Sequence

from sqlmodel import Session, delete

from waypost.beliefs import detectors
from waypost.beliefs.detectors.finding import LOOKBACK, Finding
from waypost.beliefs.detectors.proposals import cited_by, proposed
from waypost.beliefs.tally import Tally
from waypost.events import queries
from waypost.events.model import Event
from waypost.events.vocabulary import EventType
from waypost.store.tables.derived import CandidateRow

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
            # Two detectors that see the same thing in one place have seen it once.
            best: dict[tuple[str, str], Finding] = {}
            for detect in detectors.DETECTORS:
                for finding in detect(event, before):
                    place = (finding.kind, finding.part)
                    if place not in best or finding.strength > best[place].strength:
                        best[place] = finding
            yield from ((event, finding) for finding in best.values())
        threads[thread].append(event if stands else None)
