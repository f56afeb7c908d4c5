"""The records that hold a copy of another's words, and so must go or change when that is erased."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sqlmodel import Session, col, select

from waypost.events import blobs
from waypost.events.queries import EVENT
from waypost.events.vocabulary import BOOKKEEPING, EventType
from waypost.forget.erase_plan import Doomed, add_emptied_sessions
from waypost.forget.in_readings import add_drawn
from waypost.refs import RefKind
from waypost.store.bulk import chunks
from waypost.store.tables.decided import ChangeRow
from waypost.store.tables.evidence import EventRow
from waypost.store.tables.work import CheckpointRow, GoalRow

_TELLING = range(12, 41)
"""How much of an event's start must be found for a line to count as quoting it."""


def add_quoters(db: Session, doomed: Doomed) -> None:
    """In an order in which each finds what those before it have added."""
    for add in (add_emptied_sessions, _goals, _announcements, add_drawn, _checkpoints):
        add(db, doomed)
    _injections(db, doomed)
    add_emptied_sessions(db, doomed)


def strike_from_checkpoints(db: Session, doomed: Doomed) -> None:
    """Nearly every checkpoint cites the rules and the goal, and is worth keeping without them."""
    gone = doomed.refs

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


def _goals(db: Session, doomed: Doomed) -> None:
    gone = doomed.refs
    goals = db.exec(select(GoalRow.id, GoalRow.source))
    doomed.records[RefKind.GOAL].update(number for number, source in goals if source in gone)


def _announcements(db: Session, doomed: Doomed) -> None:
    """A rule, a goal or a page is named in the events that tell of changes to it."""
    doomed.events |= doomed.pages.events(db)
    refs = (kind.ref(n) for kind in (RefKind.RULE, RefKind.GOAL) for n in doomed.records[kind])
    for some in chunks(refs):
        announced = (EVENT.session_id.is_(None), EVENT.source_id.in_(some))
        doomed.events.update(db.exec(select(EventRow.id).where(*announced)))


def _checkpoints(db: Session, doomed: Doomed) -> None:
    gone = {*map(RefKind.EVENT.ref, doomed.events), *map(RefKind.SESSION.ref, doomed.sessions)}
    said = _said(db, doomed)
    for number, sections in db.exec(select(CheckpointRow.id, CheckpointRow.sections)):
        lines = (line for own in sections.values() for line in own)
        if any(ref in gone or _quotes(text, said.get(ref, ())) for ref, text in lines):
            doomed.records[RefKind.CHECKPOINT].add(number)


def _injections(db: Session, doomed: Doomed) -> None:
    """Each brief and hint is kept in its exact text."""
    given = select(EventRow.id, EventRow.details).where(EVENT.type == EventType.INJECTION)
    gone, said = doomed.refs, _said(db, doomed)
    for number, details in db.exec(given).all():
        cited = details.get("refs", ())
        if gone.intersection(cited):
            doomed.events.add(number)
        elif openings := [opening for ref in cited for opening in said.get(ref, ())]:
            row = db.get_one(EventRow, number)
            if _quotes(blobs.fetch(db, row.whole_text, row.text), openings):
                doomed.events.add(number)


def _said(db: Session, doomed: Doomed) -> dict[str, set[str]]:
    """How the doomed events start, by the ref of their session: a handoff cites only that."""
    said: defaultdict[str, set[str]] = defaultdict(set)
    query = select(EventRow.session_id, EventRow.summary, EventRow.command)
    for some in chunks(doomed.events):
        work = query.where(EVENT.id.in_(some), EVENT.type.not_in(sorted(BOOKKEEPING)))
        for session, *texts in db.exec(work):
            if session and session not in doomed.sessions:
                openings = (" ".join(text.split())[: _TELLING[-1]] for text in texts)
                said[RefKind.SESSION.ref(session)].update(o for o in openings if len(o) in _TELLING)
    return said


def _quotes(text: str, openings: Iterable[str]) -> bool:
    return any(opening in text for opening in openings)
