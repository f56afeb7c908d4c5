"""What a model drew from an erased event. It paraphrases, so it is found by what it was shown."""

import re
from collections.abc import Iterable, Sequence

from rapidfuzz import fuzz
from sqlmodel import Session, col, select

from waypost.beliefs.claims import ProposedClaim, claim_in
from waypost.beliefs.detectors.proposals import cited_by, proposed
from waypost.beliefs.tally import belief_of
from waypost.events import queries
from waypost.events.model import Event
from waypost.events.queries import EVENT, EVENTS
from waypost.events.vocabulary import BOOKKEEPING, Channel, EventType
from waypost.forget.erase_plan import Doomed
from waypost.refs import RefKind, parse_ref
from waypost.store.tables.decided import ChangeRow, VerdictRow

_STILL_THE_MODELS = 60
"""How alike, out of 100, a belief's wording must be to the proposal's."""
_WORD = re.compile(r"[^\W\u2e80-\ud7ff]{3,}|(?=([\u2e80-\ud7ff]{2}))")


def add_drawn(db: Session, doomed: Doomed) -> None:
    """A session's reading goes with any event that it saw, and a claim with any of its readings.

    A claim that the operator has decided on goes only if it shows a trace of what is erased.
    """
    made = EVENTS.where(
        EVENT.type.in_((EventType.PROPOSAL, EventType.READING)), EVENT.channel == Channel.JOURNAL
    )
    events = queries.fetch(db, made.order_by(EVENT.id))
    decided = _decided_on(db) if events else {}
    beliefs = doomed.records[RefKind.BELIEF]
    for event in events:
        claim, wordings = claim_in(event), decided.get(event.id, [])
        if claim and beliefs and _belief_of(db, event) in beliefs:
            doomed.events.add(event.id)
        elif claim and any(db.get(VerdictRow, number) for number, _ in wordings):
            if _shows_a_trace(db, event, claim, doomed):
                doomed.events.add(event.id)
        elif not doomed.events.isdisjoint(_drawn_from(event)):
            doomed.events.add(event.id)
        if event.id in doomed.events:
            alike = (n for n, text in wordings if fuzz.ratio(text, event.text) >= _STILL_THE_MODELS)
            beliefs.update(alike)
            if claim and not (wordings or claim.replaces):
                doomed.candidates.update(filter(None, [_belief_of(db, event)]))
            if event.type is EventType.READING and event.source_id:
                doomed.unread.add(RefKind.SESSION.number(event.source_id))


def _drawn_from(event: Event) -> set[int]:
    refs = map(parse_ref, filter(None, (event.source_id, *event.details.get("refs", ()))))
    return {number for kind, number in refs if kind is RefKind.EVENT}


def _decided_on(db: Session) -> dict[int, list[tuple[int, str]]]:
    """For each event, the beliefs that cite it or once did, each with its wording then."""
    states = [*db.exec(select(VerdictRow.id, VerdictRow.claim, VerdictRow.evidence))]
    for change in db.exec(select(ChangeRow).where(col(ChangeRow.ref).startswith(RefKind.BELIEF))):
        number = RefKind.BELIEF.number(change.ref)
        states += [(number, s["claim"], s["evidence"]) for s in (change.before, change.after) if s]
    found: dict[int, list[tuple[int, str]]] = {}
    for number, claim, evidence in states:
        for event in evidence:
            found.setdefault(event, []).append((number, claim))
    return found


def _belief_of(db: Session, proposal: Event) -> int | None:
    finding = proposed(proposal, queries.by_number(db, cited_by(proposal)))
    return belief_of(db, finding) if finding else None


def _shows_a_trace(db: Session, proposal: Event, claim: ProposedClaim, doomed: Doomed) -> bool:
    """It cites an erased event, or has a word that nothing else in its sessions has."""
    cited = queries.by_number(db, cited_by(proposal)).values()
    if any(event.id in doomed.events for event in cited):
        return True
    sessions = EVENT.session_id.in_({event.session_id for event in cited})
    if not claim.drawn_from or doomed.events.isdisjoint(db.exec(select(EVENT.id).where(sessions))):
        return False
    events = queries.fetch(db, EVENTS.where(sessions, EVENT.type.not_in(sorted(BOOKKEEPING))))
    own = _words([claim.text, claim.why, *claim.steps, *claim.paths])
    erased = own & _words_of([event for event in events if event.id in doomed.events])
    return bool(erased and erased - _words_of([e for e in events if e.id not in doomed.events]))


def _words_of(events: Sequence[Event]) -> set[str]:
    return _words(text for event in events for text in (event.text, event.command, event.output))


def _words(texts: Iterable[str]) -> set[str]:
    """Of a script without spaces, each two characters."""
    return {word[0] or word[1] for text in texts for word in _WORD.finditer(text.casefold())}
