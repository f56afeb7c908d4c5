"""The part of `forget` that concerns the context cache."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from sqlmodel import Session, col, delete, select

from waypost.compaction import pieces
from waypost.compaction.calls import unescaped
from waypost.compaction.parts import PartKind
from waypost.errors import NotFoundError
from waypost.events import blobs
from waypost.events.queries import EVENT
from waypost.refs import RefKind
from waypost.store.bulk import chunks, delete_among, insert_missing
from waypost.store.tables.context import CompactionRow, FaultRow, PieceRow, PieceTextRow
from waypost.store.tables.evidence import EventRow, SessionRow

_SHORTEST_TELLING = 12


@dataclass
class DoomedPieces:
    pieces: set[int] = field(default_factory=set)
    runs: set[int] = field(default_factory=set)
    keys: set[bytes] = field(default_factory=set)
    """Texts that stay forgotten, though the host sends them again with its next request."""
    projects: set[int] = field(default_factory=set)
    sessions: set[str] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.pieces or self.runs or self.keys)

    def add_ref(self, db: Session, kind: RefKind, number: int) -> None:
        """A piece, or a compaction with all of its pieces."""
        row = db.get(PieceRow if kind is RefKind.PIECE else CompactionRow, number)
        if row is None:
            ref = kind.ref(number)
            raise NotFoundError(f"There is no {ref}, so nothing was forgotten. Check the ref.")
        if isinstance(row, PieceRow):
            self.keys.add(row.key)
        else:
            self.runs.add(number)

    def add_projects(self, db: Session, numbers: Iterable[int]) -> None:
        self.projects.update(numbers)
        self.runs.update(_where(db, CompactionRow.id, CompactionRow.project_id, self.projects))

    def add_matching(self, db: Session, holds: Callable[..., bool]) -> None:
        stored = select(PieceTextRow.key, PieceTextRow.content).execution_options(yield_per=200)
        for key, content in db.connection().execute(stored):
            if content is not None and holds(blobs.unpack(content)):
                self.keys.add(key)
        for key, label, file in db.exec(select(PieceRow.key, PieceRow.label, PieceRow.file)):
            if holds(label, file):
                self.keys.add(key)
        runs = db.exec(select(CompactionRow))
        self.runs.update(run.id for run in runs if holds(run.session, run.source))

    def close_over(self, db: Session, events: set[int]) -> set[int]:
        """Call it last, with the doomed events. Returns those that hold a doomed piece's text."""
        twins: set[int] = set()
        for session in db.exec(select(CompactionRow.session).distinct()).all():
            named = col(SessionRow.name) == session
            recorded = list(pieces.event_keys(db, session))
            twins.update(number for key, number, _ in recorded if key in self.keys)
            self.keys.update(key for key, number, _ in recorded if number in events)
            own = select(EventRow.id).join(SessionRow, col(SessionRow.id) == EVENT.session_id)
            numbers = set(db.exec(own.where(named)))
            if numbers and numbers <= events:
                self.sessions.add(session)
            elif numbers & events:
                self._add_quotes(db, session, numbers & events)
        self.runs.update(_where(db, CompactionRow.id, CompactionRow.session, self.sessions))
        self.pieces.update(_where(db, PieceRow.id, PieceRow.compaction_id, self.runs))
        self.pieces.update(_where(db, PieceRow.id, PieceRow.key, self.keys))
        return twins

    def erase(self, db: Session) -> None:
        delete_among(db, PieceRow.id, self.pieces)
        delete_among(db, CompactionRow.id, self.runs)
        delete_among(db, FaultRow.project_id, self.projects)
        delete_among(db, FaultRow.session, self.sessions)
        delete_among(db, PieceTextRow.key, self.keys)
        has_text = col(PieceTextRow.content).is_not(None) | col(PieceTextRow.event_id).is_not(None)
        unused = col(PieceTextRow.key).not_in(select(PieceRow.key))
        db.exec(delete(PieceTextRow).where(has_text, unused))
        insert_missing(db, PieceTextRow, [{"key": key, "is_output": False} for key in self.keys])

    def _add_quotes(self, db: Session, session: str, events: set[int]) -> None:
        """A host words a call or a result its own way, around what the event holds."""
        said = {
            " ".join(wording.split())[:100]
            for column in (EventRow.text, EventRow.command, EventRow.output)
            for text in _where(db, column, EventRow.id, events)
            for wording in (text, *_sides(text))
        }
        telling = [text for text in said if len(text) >= _SHORTEST_TELLING]
        runs = select(CompactionRow.id).where(CompactionRow.session == session)
        own = select(PieceRow.key, PieceRow.label).where(col(PieceRow.compaction_id).in_(runs))
        for key, label in set(db.exec(own)):
            words = " ".join(f"{label} {unescaped(pieces.text_of(db, key))}".split())
            if any(text in words or unescaped(text) in words for text in telling):
                self.keys.add(key)
        # The event of a call that failed holds only the result, which comes straight after it.
        rows = db.exec(select(PieceRow).where(col(PieceRow.compaction_id).in_(runs))).all()
        calls = {(row.id + 1, row.label): row.key for row in rows if row.kind == PartKind.CALL}
        answered = [(row.id, row.label) for row in rows if row.key in self.keys]
        self.keys.update(calls[result] for result in answered if result in calls)


def _sides(text: str) -> list[str]:
    """An edit's event holds a diff, and its call the old text and the new."""
    hunks = [hunk.splitlines() for hunk in text.split("\n@@\n")]
    if not all(line.startswith(("-", "+")) for line in hunks[0][:2]):
        return []
    return [" ".join(ln[1:] for ln in hunk if ln[:1] == sign) for hunk in hunks for sign in "-+"]


def _where(db: Session, wanted: Any, column: Any, values: Iterable[object]) -> list[Any]:
    return [v for some in chunks(values) for v in db.exec(select(wanted).where(column.in_(some)))]
