"""The records that hold a copy of another's words, and so must go or change when that is erased."""

from typing import Any

from sqlmodel import Session, col, select

from waypost.events.queries import EVENT
from waypost.events.vocabulary import EventType
from waypost.governance.doomed import Doomed
from waypost.refs import RefKind
from waypost.store.bulk import chunks
from waypost.store.tables.decided import ChangeRow
from waypost.store.tables.evidence import EventRow
from waypost.store.tables.work import CheckpointRow, GoalRow


def add_quoters(db: Session, doomed: Doomed) -> None:
    """In an order in which each finds what those before it have added."""
    for add in (_goals, _announcements, _proposals, _checkpoints, _injections):
        add(db, doomed)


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
    doomed.goals.update(goal.id for goal in db.exec(select(GoalRow)) if goal.source in gone)


def _announcements(db: Session, doomed: Doomed) -> None:
    """A rule, a goal or a page is named in the events that tell of changes to it."""
    doomed.events |= doomed.pages.events(db)
    refs = (*map(RefKind.RULE.ref, doomed.rules), *map(RefKind.GOAL.ref, doomed.goals))
    for some in chunks(refs):
        announced = (EVENT.session_id.is_(None), EVENT.source_id.in_(some))
        doomed.events.update(db.exec(select(EventRow.id).where(*announced)))


def _proposals(db: Session, doomed: Doomed) -> None:
    proposals = select(EventRow.id, EventRow.source_id).where(EVENT.type == EventType.PROPOSAL)
    gone = doomed.refs
    doomed.events.update(number for number, cited in db.exec(proposals) if cited in gone)


def _checkpoints(db: Session, doomed: Doomed) -> None:
    gone = set(map(RefKind.EVENT.ref, doomed.events))
    for checkpoint in db.exec(select(CheckpointRow)):
        if any(ref in gone for lines in checkpoint.sections.values() for ref, _ in lines):
            doomed.checkpoints.add(checkpoint.id)


def _injections(db: Session, doomed: Doomed) -> None:
    """Each brief and hint is kept in its exact text."""
    given = select(EventRow.id, EventRow.details).where(EVENT.type == EventType.INJECTION)
    gone = doomed.refs
    doomed.events.update(
        n for n, details in db.exec(given) if gone.intersection(details.get("refs", ()))
    )
