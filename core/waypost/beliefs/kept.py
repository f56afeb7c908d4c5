"""What a decision rests on outlasts the detector that found it."""

import re
from collections.abc import Mapping, Sequence

from sqlmodel import Session

from waypost.beliefs.detectors.attempts import main_step, spelled
from waypost.beliefs.mentions import advised_steps
from waypost.beliefs.model import Kind
from waypost.beliefs.wording import gist
from waypost.events import queries
from waypost.events.model import Event
from waypost.events.vocabulary import TYPED, EventType
from waypost.store.tables.decided import VerdictRow
from waypost.store.tables.derived import CandidateRow

STRENGTH = 0.6

_OF_AN_ERROR = (Kind.FIX, Kind.PITFALL)
_KEEPS_FAILING = re.compile(r"`[^`]+` keeps failing")


def kept_tallies(
    db: Session, decided: Sequence[VerdictRow], candidates: Mapping[int, CandidateRow]
) -> dict[int, CandidateRow]:
    """For each decided belief, a tally of the cited sessions in which no detector sees it now."""
    verdicts = {verdict.id: verdict for verdict in decided}
    missed = {
        number: [n for n in verdict.evidence if not row or n not in row.evidence]
        for number, verdict in verdicts.items()
        if not verdict.authored and not ((row := candidates.get(number)) and row.earlier_sessions)
    }
    events = queries.by_number(db, {n for cited in missed.values() for n in cited})
    tallies = {}
    for number, cited in missed.items():
        counted = candidates[number].sessions if number in candidates else ()
        seen = [events[n] for n in cited if n in events and _is_a_sighting(events[n])]
        if seen := [event for event in seen if event.session_id not in counted]:
            tallies[number] = _tally(verdicts[number], seen)
    return tallies


def _is_a_sighting(event: Event) -> bool:
    return event.stands and event.type is not EventType.PROPOSAL


def _tally(verdict: VerdictRow, seen: Sequence[Event]) -> CandidateRow:
    sessions = list(dict.fromkeys(event.session_id for event in seen if event.session_id))
    errors = (e for e in seen if e.failed and e.signatures and verdict.kind in _OF_AN_ERROR)
    failure = next(errors, None)
    step = failure and main_step(failure)
    advised = advised_steps(verdict.claim) if verdict.kind in (Kind.FIX, Kind.COMMAND) else ()
    return CandidateRow(
        belief_id=verdict.id,
        project_id=verdict.project_id,
        # Unlisted, it is challenged once its command passes. No detector watches for that now.
        listed=not _KEEPS_FAILING.match(verdict.claim),
        kind=verdict.kind,
        claim=verdict.claim,
        gist=gist(verdict.claim),
        strength=STRENGTH,
        explicit=all(event.type in TYPED for event in seen),
        command=" && ".join(each.text for each in advised) or (spelled(step) if step else ""),
        signatures=list(failure.signatures) if failure else [],
        reinforcements=max(len(sessions), 1),
        sessions=sessions,
        first_seen=min(event.at for event in seen),
        last_seen=max(event.at for event in seen),
    )
