"""Brings the rest of the index up to date before a search: memories, episodes and beliefs.

Mostly nothing is behind, so what each part is made from is loaded only when it is.
"""

import re
from collections.abc import Sequence
from operator import itemgetter
from typing import TYPE_CHECKING

from sqlmodel import Session, col, func, select

from waypost.events.model import Channel, EventType
from waypost.events.workspace import Workspace
from waypost.index import lexical
from waypost.index.embeddings import ENGLISH, MULTILINGUAL, Model, is_latin
from waypost.index.lexical import IndexItem, ItemKind
from waypost.index.terms import STOP_WORDS
from waypost.kinds import RefKind
from waypost.memories import rows as memories
from waypost.memories.model import Memory
from waypost.memories.reading import entities
from waypost.store import identity
from waypost.store.columns import chunks
from waypost.store.tables.decided import ChangeRow, OperationRow, ProjectRow
from waypost.store.tables.derived import PROJECTOR, ConsumerRow, DigestRow
from waypost.store.tables.evidence import BeliefRow, EventRow
from waypost.store.tables.memories import VectorRow

if TYPE_CHECKING:
    from waypost.beliefs.model import Belief

# --- Which embedding model suits a project. The larger one is for those that are not in English.

LEAST_FOREIGN = 0.2

_FOREIGN_WORDS = frozenset(
    """der die das und nicht ist ein eine mit für wir wird auf le la les des est une pas pour dans
    nous el los las una que por para con del não uma são il che non della sono het een niet van
    och att är inte nie się jest bir için ve değil yang dan tidak của và không""".split()
)
"""The commonest words of other languages that are written in Latin letters."""


def model_in_use(db: Session, family: Sequence[int]) -> Model:
    """A project that has gone over to the larger one stays with it."""
    scopes = [scope for item_kind in ItemKind for scope in item_kind.scopes(family, hidden=True)]
    made = select(VectorRow.id).where(
        VectorRow.model == MULTILINGUAL.name, col(VectorRow.scope).in_(scopes)
    )
    return MULTILINGUAL if db.exec(made.limit(1)).first() else ENGLISH


def model_suited_to(texts: Sequence[str]) -> Model:
    foreign = sum(map(_is_foreign, texts))
    return MULTILINGUAL if foreign and foreign >= LEAST_FOREIGN * len(texts) else ENGLISH


def _is_foreign(text: str) -> bool:
    words = re.findall(r"\w+", text[:2000].lower())
    foreign, english = (
        sum(word in some for word in words) for some in (_FOREIGN_WORDS, STOP_WORDS)
    )
    return (any(map(str.isalpha, text)) and not is_latin(text)) or foreign > max(english, 1)


# --- Brings the rest of the index up to date before a search: memories, episodes and beliefs.

_EPISODES = "episodes"


def refresh(workspace: Workspace, *, beliefs_anyway: bool = False) -> None:
    """Takes the write lock only if something is behind."""
    family = workspace.family
    with workspace.store.read() as db:
        beliefs_behind = beliefs_anyway or lexical.mark(db, _beliefs_of(family)) != _everything(db)
        episodes_behind = lexical.mark(db, _EPISODES) != f"{_projected(db)} {_last_verdict(db)}"
        if not (beliefs_behind or episodes_behind or memories.index_is_behind(db)):
            return
    with workspace.store.write() as db:
        memories.update_index(db)
        if episodes_behind:
            _episodes(db)
        if beliefs_behind:
            _beliefs(db, workspace, family)


def _episodes(db: Session) -> None:
    """A rejection, or its undo, may change which decisions are left of any model's reading."""
    from waypost.beliefs.readings import by_session
    from waypost.memories.episodes import episode_of

    mark, _, judged = lexical.mark(db, _EPISODES).partition(" ")
    done, projected, verdict = int(mark or 0), _projected(db), _last_verdict(db)
    newer = select(EventRow.session_id).where(EventRow.id > done, EventRow.id <= projected)
    grown = {*filter(None, db.exec(newer.distinct() if done else select(DigestRow.session_id)))}
    read = _last_readings(db)
    grown |= {session for session, last in read.items() if last > done or judged != verdict}

    def episode(row: DigestRow) -> Memory | None:
        family = identity.family(db, row.project_id) if row.session_id in read else ()
        ref = RefKind.SESSION.ref(row.session_id)
        return episode_of(row, by_session(db, family, ref).get(ref) if family else None)

    for some in chunks(grown):
        rows = db.exec(select(DigestRow).where(col(DigestRow.session_id).in_(some))).all()
        entries = [
            memories.entry_of(memory, ItemKind.EPISODE, row.session_id, row.project_id)
            for row in rows
            if (memory := episode(row))
        ]
        lexical.replace(db, map(ItemKind.EPISODE.key, some), entries)
    lexical.set_mark(db, _EPISODES, f"{projected} {verdict}")


def _last_readings(db: Session) -> dict[int, int]:
    """For each session that a model has read, the number of the latest such event."""
    readings = select(EventRow.source_id, EventRow.id).where(
        col(EventRow.project_id).in_(select(ProjectRow.id)),
        EventRow.type == EventType.READING,
        EventRow.channel == Channel.JOURNAL,
    )
    return {
        RefKind.SESSION.number(ref): n
        for ref, n in sorted(db.exec(readings), key=itemgetter(1))
        if ref
    }


def _last_verdict(db: Session) -> str:
    of_beliefs = col(ChangeRow.ref).startswith(RefKind.BELIEF)
    return str(db.exec(select(func.max(ChangeRow.operation_id)).where(of_beliefs)).one())


def _beliefs(db: Session, workspace: Workspace, family: tuple[int, ...]) -> None:
    from waypost.beliefs.model import Status
    from waypost.beliefs.standing import standing

    own = select(BeliefRow.id).where(col(BeliefRow.project_id).in_(family))
    numbers = set(db.exec(own))
    entries = [
        IndexItem(
            key=ItemKind.BELIEF.key(number),
            scope=ItemKind.BELIEF.scope(family[0], hidden=_is_hidden(belief)),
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
    lexical.replace(db, lexical.keys_in(db, ItemKind.BELIEF.scopes(family, hidden=True)), entries)
    lexical.set_mark(db, _beliefs_of(family), _everything(db))


def _is_hidden(belief: "Belief") -> bool:
    return not (belief.status.is_open or belief.status.is_held)


def _beliefs_of(family: tuple[int, ...]) -> str:
    return f"beliefs {family[0]}"


def _projected(db: Session) -> int:
    projector = db.get(ConsumerRow, PROJECTOR)
    return projector.mark if projector else 0


def _everything(db: Session) -> str:
    derived = db.exec(select(func.sum(ConsumerRow.mark))).one()
    return f"{derived} {db.exec(select(func.max(OperationRow.id))).one()}"
