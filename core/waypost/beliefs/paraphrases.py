"""Joins candidates that say the same in other words. It needs the model, and so may lag.

All that it leaves is in the candidates' own rows, or in the keys that hold no text, so `forget`
has nothing more to erase.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlmodel import Session, col, or_, select, update

from waypost.beliefs.model import Kind
from waypost.beliefs.tally import REMEMBERED, Tally
from waypost.beliefs.wording import are_compatible, gist, overlap
from waypost.events.coordinator import Coordinator
from waypost.events.workspace import Workspace
from waypost.search import embeddings
from waypost.store.tables.derived import CandidateRow

if TYPE_CHECKING:
    from waypost.search.embeddings import Embedder

BATCH = 200
ALIKE = 0.66
"""The least cosine at which a claim that only adds words to another is its paraphrase."""
REPHRASED = 0.8
"""The same, where several words on each side are different ones."""

_WORDED = (
    CandidateRow.topic == "",
    or_(col(CandidateRow.listed).is_(True), CandidateRow.setbacks == 0),  # not taken back
)


@dataclass(frozen=True)
class _Embedded:
    id: int
    project_id: int
    kind: str
    claim: str
    vector: bytes


def join_paraphrases(workspace: Workspace, coordinator: Coordinator) -> None:
    """Does nothing without the embedding model."""
    coordinator.catch_up()
    last = 0
    while embeddings.is_ready(workspace.home):
        with workspace.store.read() as db:
            waiting = _not_compared(db, last)
        if not waiting or not (model := embeddings.load(workspace.home)):
            return
        embedded = _embed(model, waiting)  # slow, so outside the write
        with workspace.store.write() as db:
            _compare(db, [each for each in embedded if _is_current(db, each)])
        workspace.changed()
        last = waiting[-1][0]


def is_paraphrase(one: str, other: str, cosine: float) -> bool:
    """The model puts "deploy to staging" closer to "deploy to production" than to most rewordings.

    So it decides only where no single word has been exchanged for another.
    """
    ours, theirs = gist(one), gist(other)
    shared, fewer, more = overlap(ours, theirs)
    if not (shared and embeddings.can_read(one)) or not are_compatible(ours, theirs):
        return False
    if fewer:
        return fewer > 1 and cosine >= REPHRASED
    return cosine >= ALIKE and (not more or more < shared)


def _not_compared(db: Session, after: int) -> Sequence[tuple[int, int, str, str]]:
    rows = select(CandidateRow.id, CandidateRow.project_id, CandidateRow.kind, CandidateRow.claim)
    rows = rows.where(*_WORDED, col(CandidateRow.vector).is_(None), CandidateRow.id > after)
    return db.exec(rows.order_by(col(CandidateRow.id)).limit(BATCH)).all()


def _embed(model: "Embedder", rows: Sequence[tuple[int, int, str, str]]) -> list[_Embedded]:
    vectors = model.embed([row[-1] for row in rows]).astype("<f2")
    return [_Embedded(*row, vector.tobytes()) for row, vector in zip(rows, vectors, strict=True)]


def _is_current(db: Session, embedded: _Embedded) -> bool:
    """Meanwhile it may have been forgotten, reworded, or compared by another process."""
    row = db.get(CandidateRow, embedded.id)
    stored = row and (row.project_id, row.claim, row.vector)
    return stored == (embedded.project_id, embedded.claim, None)


def _compare(db: Session, arrivals: Sequence[_Embedded]) -> None:
    import numpy as np

    known = {number: _compared(db, number) for number in {each.project_id for each in arrivals}}
    for each in arrivals:
        db.exec(update(CandidateRow).filter_by(id=each.id).values(vector=each.vector))
    tally, gone = Tally(db, ()), set()
    for project_id, earlier in known.items():
        rows = [*earlier, *(each for each in arrivals if each.project_id == project_id)]
        joined = np.frombuffer(b"".join(row.vector for row in rows), "<f2")
        vectors = joined.astype(np.float32).reshape(len(rows), -1)
        for place in range(len(earlier), len(rows)):
            cosines = vectors[:place] @ vectors[place]
            close = sorted(np.flatnonzero(cosines >= ALIKE), key=lambda n: -cosines[n])
            new = rows[place]
            for old, cosine in ((rows[n], float(cosines[n])) for n in close):
                same_sort = (old.kind == Kind.FACT) == (new.kind == Kind.FACT)
                if same_sort and old.id not in gone and is_paraphrase(old.claim, new.claim, cosine):
                    gone.add(tally.join(old.id, new.id))
                    break
    tally.save()


def _compared(db: Session, project_id: int) -> list[_Embedded]:
    """Those that are listed, and the latest of those that wait to be said again."""
    rows = select(CandidateRow.id, CandidateRow.kind, CandidateRow.claim, CandidateRow.vector)
    rows = rows.where(
        *_WORDED, CandidateRow.project_id == project_id, col(CandidateRow.vector).is_not(None)
    )
    latest = rows.order_by(col(CandidateRow.listed).desc(), col(CandidateRow.id).desc())
    return [
        _Embedded(number, project_id, kind, claim, vector or b"")
        for number, kind, claim, vector in db.exec(latest.limit(REMEMBERED))
    ]
