"""The records that hold a copy of another's words, and so must go or change when that is erased."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from rapidfuzz import fuzz
from sqlalchemy import ColumnElement
from sqlmodel import Session, col, select

from waypost.beliefs.claims import ProposedClaim, claim_in
from waypost.beliefs.detectors.proposals import cited_by, proposed
from waypost.beliefs.scan import belief_of
from waypost.events import blobs, queries
from waypost.events.model import BOOKKEEPING, Channel, Event, EventType
from waypost.events.queries import EVENT, EVENTS
from waypost.forget.erase_plan import ErasePlan, add_emptied_sessions
from waypost.kinds import RefKind, parse_ref
from waypost.store.columns import chunks
from waypost.store.tables.decided import ChangeRow, VerdictRow
from waypost.store.tables.evidence import EventRow
from waypost.store.tables.work import CheckpointRow, GoalRow

# --- What a model drew from an erased event. It paraphrases, so it is found by what it was shown.

_STILL_THE_MODELS = 60
"""How alike, out of 100, a belief's wording must be to the proposal's."""
_WORD = re.compile(r"[^\W\u2e80-\ud7ff]{3,}|(?=([\u2e80-\ud7ff]{2}))")


def add_drawn(db: Session, to_erase: ErasePlan) -> None:
    """A session's reading goes with any event that it saw, and a claim with any of its readings.

    A claim that the operator has decided on goes only if it shows a trace of what is erased.
    """
    made = EVENTS.where(
        _of_type(EventType.PROPOSAL, EventType.READING), EVENT.channel == Channel.JOURNAL
    )
    events = queries.fetch(db, made.order_by(EVENT.id))
    decided = _decided_on(db) if events else {}
    beliefs = to_erase.records[RefKind.BELIEF]
    for event in events:
        claim, wordings = claim_in(event), decided.get(event.id, [])
        if claim and beliefs and _belief_of(db, event) in beliefs:
            to_erase.events.add(event.id)
        elif claim and any(db.get(VerdictRow, number) for number, _ in wordings):
            if _shows_a_trace(db, event, claim, to_erase):
                to_erase.events.add(event.id)
        elif not to_erase.events.isdisjoint(_drawn_from(event)):
            to_erase.events.add(event.id)
        if event.id in to_erase.events:
            alike = (n for n, text in wordings if fuzz.ratio(text, event.text) >= _STILL_THE_MODELS)
            beliefs.update(alike)
            if claim and not (wordings or claim.replaces):
                to_erase.candidates.update(filter(None, [_belief_of(db, event)]))
            if event.type is EventType.READING and event.source_id:
                to_erase.unread.add(RefKind.SESSION.number(event.source_id))


def _of_type(*types: EventType) -> ColumnElement[bool]:
    """In any project. Naming them all lets the engine use the index of types."""
    projects = select(EVENT.project_id).distinct().correlate(None)
    return EVENT.project_id.in_(projects) & EVENT.type.in_(types)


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


def _shows_a_trace(db: Session, proposal: Event, claim: ProposedClaim, to_erase: ErasePlan) -> bool:
    """It cites an erased event, or has a word that nothing else in its sessions has."""
    cited = queries.by_number(db, cited_by(proposal)).values()
    if any(event.id in to_erase.events for event in cited):
        return True
    sessions = EVENT.session_id.in_({event.session_id for event in cited})
    if not claim.drawn_from or to_erase.events.isdisjoint(
        db.exec(select(EVENT.id).where(sessions))
    ):
        return False
    events = queries.fetch(db, EVENTS.where(sessions, EVENT.type.not_in(sorted(BOOKKEEPING))))
    own = _words([claim.text, claim.why, *claim.steps, *claim.paths])
    erased = own & _words_of([event for event in events if event.id in to_erase.events])
    return bool(erased and erased - _words_of([e for e in events if e.id not in to_erase.events]))


def _words_of(events: Sequence[Event]) -> set[str]:
    return _words(text for event in events for text in (event.text, event.command, event.output))


def _words(texts: Iterable[str]) -> set[str]:
    """Of a script without spaces, each two characters."""
    return {word[0] or word[1] for text in texts for word in _WORD.finditer(text.casefold())}


# --- The records that hold a copy of another's words, and so must go or change when that is erased.

_TELLING = range(12, 41)
"""How much of an event's start must be found for a line to count as quoting it."""


def add_quoters(db: Session, to_erase: ErasePlan) -> None:
    """In an order in which each finds what those before it have added."""
    for add in (add_emptied_sessions, _goals, _announcements, add_drawn, _checkpoints):
        add(db, to_erase)
    _injections(db, to_erase)
    add_emptied_sessions(db, to_erase)


def strike_from_checkpoints(db: Session, to_erase: ErasePlan) -> None:
    """Nearly every checkpoint cites the rules and the goal, and is worth keeping without them."""
    gone = to_erase.refs

    def struck(sections: dict[str, Any]) -> dict[str, Any]:
        return {
            name: [line for line in own if line[0] not in gone] for name, own in sections.items()
        }

    for checkpoint in db.exec(select(CheckpointRow)):
        checkpoint.sections = struck(checkpoint.sections)
    theirs = select(ChangeRow).where(col(ChangeRow.ref).startswith(RefKind.CHECKPOINT))
    for change in db.exec(theirs):
        change.before, change.after = (
            state and state | {"sections": struck(state["sections"])}
            for state in (change.before, change.after)
        )


def _goals(db: Session, to_erase: ErasePlan) -> None:
    gone = to_erase.refs
    goals = db.exec(select(GoalRow.id, GoalRow.source))
    to_erase.records[RefKind.GOAL].update(number for number, source in goals if source in gone)


def _announcements(db: Session, to_erase: ErasePlan) -> None:
    """A rule, a goal or a page is named in the events that tell of changes to it."""
    to_erase.events |= to_erase.pages.events(db)
    refs = (kind.ref(n) for kind in (RefKind.RULE, RefKind.GOAL) for n in to_erase.records[kind])
    for some in chunks(refs):
        announced = (EVENT.session_id.is_(None), EVENT.source_id.in_(some))
        to_erase.events.update(db.exec(select(EventRow.id).where(*announced)))


def _checkpoints(db: Session, to_erase: ErasePlan) -> None:
    gone = {*map(RefKind.EVENT.ref, to_erase.events), *map(RefKind.SESSION.ref, to_erase.sessions)}
    said = _said(db, to_erase)
    for number, sections in db.exec(select(CheckpointRow.id, CheckpointRow.sections)):
        lines = (line for own in sections.values() for line in own)
        if any(ref in gone or _quotes(text, said.get(ref, ())) for ref, text in lines):
            to_erase.records[RefKind.CHECKPOINT].add(number)


def _injections(db: Session, to_erase: ErasePlan) -> None:
    """Each brief and hint is kept in its exact text."""
    given = select(EventRow.id, EventRow.details).where(_of_type(EventType.INJECTION))
    gone, said = to_erase.refs, _said(db, to_erase)
    for number, details in db.exec(given).all():
        cited = details.get("refs", ())
        if gone.intersection(cited):
            to_erase.events.add(number)
        elif openings := [opening for ref in cited for opening in said.get(ref, ())]:
            row = db.get_one(EventRow, number)
            if _quotes(blobs.fetch(db, row.whole_text, row.text), openings):
                to_erase.events.add(number)


def _said(db: Session, to_erase: ErasePlan) -> dict[str, set[str]]:
    """How the erased events start, by the ref of their session: a handoff cites only that."""
    said: defaultdict[str, set[str]] = defaultdict(set)
    query = select(EventRow.session_id, EventRow.summary, EventRow.command)
    for some in chunks(to_erase.events):
        work = query.where(EVENT.id.in_(some), EVENT.type.not_in(sorted(BOOKKEEPING)))
        for session, *texts in db.exec(work):
            if session and session not in to_erase.sessions:
                openings = (" ".join(text.split())[: _TELLING[-1]] for text in texts)
                said[RefKind.SESSION.ref(session)].update(o for o in openings if len(o) in _TELLING)
    return said


def _quotes(text: str, openings: Iterable[str]) -> bool:
    return any(opening in text for opening in openings)
