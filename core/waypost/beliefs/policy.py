"""Which candidates the policy `auto` promotes without being asked."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from waypost.beliefs.model import Belief, Status
from waypost.events import queries
from waypost.events.model import Event
from waypost.events.vocabulary import TYPED, EventType
from waypost.refs import RefKind
from waypost.store.bulk import chunks
from waypost.store.tables.decided import ChangeRow

ACTOR = "policy"


def due(db: Session, beliefs: Sequence[Belief]) -> list[Belief]:
    """One that a person has ever decided on, even by an undo, is left to them."""
    passing = [b for b in beliefs if b.status is Status.CANDIDATE and not b.failed_gates]
    touched = {
        ref
        for some in chunks(belief.ref for belief in passing)
        for ref in db.exec(select(ChangeRow.ref).where(col(ChangeRow.ref).in_(some)))
    }
    return [b for b in passing if b.ref not in touched and _is_the_users_word(_evidence(db, b))]


def _evidence(db: Session, belief: Belief) -> list[Event]:
    return list(queries.by_number(db, map(RefKind.EVENT.number, belief.evidence)).values())


def _is_the_users_word(evidence: Sequence[Event]) -> bool:
    """Tool output can say anything, and so can a model that words a proposal."""
    typed = any(event.type in TYPED and not event.thread for event in evidence)
    return typed and not any(event.type is EventType.PROPOSAL for event in evidence)
