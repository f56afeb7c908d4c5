"""Brings the rest of the index up to date before a search: memories, episodes and beliefs."""

from collections.abc import Iterable, Mapping, Sequence

from sqlmodel import Session, col, func, select

from waypost.beliefs.model import Belief, Status
from waypost.beliefs.readings import Reading, by_session
from waypost.beliefs.standing import standing
from waypost.events.workspace import Workspace
from waypost.memory import index as memories
from waypost.memory.reading import entities
from waypost.memory.rows import episode_of
from waypost.refs import RefKind
from waypost.search import items
from waypost.search.items import Entry, Shelf
from waypost.store.bulk import chunks
from waypost.store.tables.decided import OperationRow
from waypost.store.tables.derived import ConsumerRow, DigestRow
from waypost.store.tables.evidence import BeliefRow, EventRow
from waypost.work.projector import Projector

_EPISODES = "episodes"


def refresh(workspace: Workspace, *, beliefs_anyway: bool = False) -> None:
    """Takes the write lock only if something is behind."""
    family = workspace.family
    with workspace.store.read() as db:
        beliefs_behind = beliefs_anyway or items.mark(db, _beliefs_of(family)) != _everything(db)
        episodes_behind = items.mark(db, _EPISODES) != str(_projected(db))
        if not (beliefs_behind or episodes_behind or memories.is_behind(db)):
            return
    with workspace.store.write() as db:
        memories.catch_up(db)
        if episodes_behind:
            _episodes(db)
        if beliefs_behind:
            _beliefs(db, workspace, family)
        if episodes_behind or beliefs_behind:
            _read_episodes(db, family)


def is_hidden(belief: Belief) -> bool:
    return not (belief.status.is_open or belief.status.is_held)


def _episodes(db: Session) -> None:
    done, projected = int(items.mark(db, _EPISODES) or 0), _projected(db)
    newer = select(EventRow.session_id).where(EventRow.id > done, EventRow.id <= projected)
    grown = db.exec(newer.distinct() if done else select(DigestRow.session_id))
    _index_episodes(db, filter(None, grown), {})
    items.set_mark(db, _EPISODES, str(projected))


def _read_episodes(db: Session, family: Sequence[int]) -> None:
    """Any event or operation may change what is left of a reading: a rewind, a rejection."""
    readings = by_session(db, family)
    _index_episodes(db, map(RefKind.SESSION.number, readings), readings)


def _index_episodes(db: Session, sessions: Iterable[int], readings: Mapping[str, Reading]) -> None:
    for some in chunks(sessions):
        rows = db.exec(select(DigestRow).where(col(DigestRow.session_id).in_(some)))
        entries = [
            memories.entry_of(episode, Shelf.EPISODE, row.session_id, row.project_id)
            for row in rows
            if (episode := episode_of(row, readings.get(RefKind.SESSION.ref(row.session_id))))
        ]
        items.replace(db, map(Shelf.EPISODE.key, some), entries)


def _beliefs(db: Session, workspace: Workspace, family: tuple[int, ...]) -> None:
    own = select(BeliefRow.id).where(col(BeliefRow.project_id).in_(family))
    numbers = set(db.exec(own))
    entries = [
        Entry(
            key=Shelf.BELIEF.key(number),
            scope=Shelf.BELIEF.scope(family[0], hidden=is_hidden(belief)),
            at=belief.last_seen or belief.promoted_at or workspace.clock(),
            text=belief.claim,
            labels=(
                *map(memories.signature_label, belief.signatures),
                *memories.entity_labels(entities(belief.claim)),
                memories.type_label(belief.kind),
            ),
        )
        for belief in standing(db, family, workspace.clock(), workspace.checkout.repository)
        if (number := RefKind.BELIEF.number(belief.ref)) in numbers
        and belief.status is not Status.MERGED
    ]
    items.replace(db, items.keys_in(db, Shelf.BELIEF.scopes(family, hidden=True)), entries)
    items.set_mark(db, _beliefs_of(family), _everything(db))


def _beliefs_of(family: tuple[int, ...]) -> str:
    return f"beliefs {family[0]}"


def _projected(db: Session) -> int:
    projector = db.get(ConsumerRow, Projector.name)
    return projector.mark if projector else 0


def _everything(db: Session) -> str:
    derived = db.exec(select(func.sum(ConsumerRow.mark))).one()
    return f"{derived} {db.exec(select(func.max(OperationRow.id))).one()}"
