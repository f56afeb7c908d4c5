"""What `forget` erases among pages and in the context cache. No page's file is touched."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlmodel import Session, col, delete, select

from waypost.compaction import pieces
from waypost.compaction.parts import PartKind, unescaped
from waypost.errors import NotFoundError
from waypost.events import blobs
from waypost.events.model import EventType
from waypost.events.queries import EVENT
from waypost.kinds import RefKind
from waypost.pages.entries import drop_entries
from waypost.pages.indexing import erased_key
from waypost.pages.model import FolderScope
from waypost.store import fulltext
from waypost.store.bulk import delete_among, insert_missing
from waypost.store.columns import chunks
from waypost.store.tables.context import CompactionRow, FaultRow, PieceRow, PieceTextRow
from waypost.store.tables.decided import ChangeRow
from waypost.store.tables.derived import PAGE_TEXT
from waypost.store.tables.evidence import EventRow, SessionRow
from waypost.store.tables.folders import FolderRow, PlaceRow
from waypost.store.tables.pages import ErasedRow, PageRow, PendingRow, VersionRow

# --- The part of `forget` that concerns pages. No file is touched.


@dataclass
class PagesToErase:
    """Row numbers, by what they number."""

    pages: set[int] = field(default_factory=set)
    changes: set[int] = field(default_factory=set)
    """Entries of the history that lead to an earlier version of a page that is otherwise kept."""
    versions: set[str] = field(default_factory=set)
    folders: set[int] = field(default_factory=set)
    places: set[int] = field(default_factory=set)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def add_page(self, db: Session, number: int) -> None:
        """With its copies in the project's other worktrees."""
        row = db.get(PageRow, number)
        if row is None:
            ref = RefKind.PAGE.ref(number)
            raise NotFoundError(f"There is no {ref}, so nothing was forgotten. Check the ref.")
        place = db.get_one(PlaceRow, row.place_id)
        alike = select(PlaceRow.id).where(
            PlaceRow.project_id == place.project_id, PlaceRow.location == place.location
        )
        same = (col(PageRow.place_id).in_(alike), PageRow.path == row.path)
        self.pages.update(db.exec(select(PageRow.id).where(*same)))

    def add_projects(self, db: Session, numbers: Iterable[int]) -> None:
        """Their folders, except those that are shared or that another project has added too."""
        projects, kept = set(numbers), set()
        for folder in db.exec(select(FolderRow)):
            if folder.project_id in projects and folder.scope != FolderScope.SHARED:
                self.folders.add(folder.id)
            else:
                kept.add(folder.location)
        for place in db.exec(select(PlaceRow).where(col(PlaceRow.project_id).in_(projects))).all():
            if place.root.replace("\\", "/") not in kept:
                self._add_place(db, place.id)

    def add_matching(self, db: Session, holds: Callable[..., bool]) -> None:
        """Every version that holds a text, and each page whose present version or name does."""
        folders = [row for row in db.exec(select(FolderRow)) if holds(row.name, row.location)]
        self.folders.update(folder.id for folder in folders)
        for number, location in db.exec(select(PlaceRow.id, PlaceRow.location)).all():
            if holds(location):
                self._add_place(db, number)
        stored = select(VersionRow.digest, VersionRow.text).execution_options(yield_per=200)
        texts = db.connection().execute(stored)
        self.versions.update(digest for digest, text in texts if holds(text))
        for number, path, version in db.exec(select(PageRow.id, PageRow.path, PageRow.version)):
            if version in self.versions or holds(path):
                self.pages.add(number)
        for number, states in _history(db):
            if any(state["version"] in self.versions or holds(state["path"]) for state in states):
                self.changes.add(number)

    def events(self, db: Session) -> set[int]:
        """Those that tell of the pages to erase, and so name their files."""
        told = select(EventRow.id).where(EventRow.type == EventType.PAGE_CHANGED)
        return {
            number
            for some in chunks(map(RefKind.PAGE.ref, self.pages))
            for number in db.exec(told.where(col(EventRow.source_id).in_(some)))
        }

    def erase(self, db: Session) -> None:
        """Call it before operations that have no change left are removed.

        A forgotten page is not indexed again until its file has other text.
        """
        if not self:
            return
        projects = dict(db.exec(select(PlaceRow.id, PlaceRow.project_id)).all())
        keys = [
            erased_key(row.version, projects[row.place_id], row.path)
            for row in db.exec(select(PageRow))
            if row.id in self.pages and row.place_id not in self.places
        ]
        # Switching to an older branch must not bring a version back.
        keys += map(erased_key, self.versions)
        insert_missing(db, ErasedRow, [{"key": key} for key in keys])
        drop_entries(db, self.pages)
        refs = (*map(RefKind.PAGE.ref, self.pages), *map(RefKind.FOLDER.ref, self.folders))
        delete_among(db, ChangeRow.ref, refs)
        delete_among(db, ChangeRow.id, self.changes)
        delete_among(db, PageRow.id, self.pages)
        delete_among(db, FolderRow.id, self.folders)
        delete_among(db, PendingRow.place_id, self.places)
        delete_among(db, PlaceRow.id, self.places)
        used = {state["version"] for _, states in _history(db) for state in states}
        used.update(db.exec(select(PageRow.version)))
        delete_among(db, VersionRow.digest, set(db.exec(select(VersionRow.digest))) - used)
        fulltext.purge(db, PAGE_TEXT)

    def _add_place(self, db: Session, number: int) -> None:
        self.places.add(number)
        self.pages.update(db.exec(select(PageRow.id).where(PageRow.place_id == number)))


def _history(db: Session) -> list[tuple[int, list[Mapping[str, str]]]]:
    changes = select(ChangeRow.id, ChangeRow.before, ChangeRow.after)
    rows = db.exec(changes.where(col(ChangeRow.ref).startswith(RefKind.PAGE)))
    return [(number, [state for state in states if state]) for number, *states in rows]


# --- The part of `forget` that concerns the context cache.

_SHORTEST_TELLING = 12


@dataclass
class PiecesToErase:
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
        """Call it last, with the events to erase. Returns those with an erased piece's text."""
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
