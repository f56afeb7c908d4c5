"""The part of `forget` that concerns pages. No file is touched."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from sqlmodel import Session, col, select

from waypost.errors import NotFoundError
from waypost.events.vocabulary import EventType
from waypost.pages.entries import drop_entries
from waypost.pages.indexing import erased_key
from waypost.pages.model import FolderScope
from waypost.refs import RefKind
from waypost.store import fulltext
from waypost.store.bulk import chunks, delete_among, insert_missing
from waypost.store.tables.decided import ChangeRow
from waypost.store.tables.evidence import EventRow
from waypost.store.tables.fulltext import PAGE_TEXT
from waypost.store.tables.pages import (
    ErasedRow,
    FolderRow,
    PageRow,
    PendingRow,
    PlaceRow,
    VersionRow,
)


@dataclass
class DoomedPages:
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
        """Those that tell of the doomed pages, and so name their files."""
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
