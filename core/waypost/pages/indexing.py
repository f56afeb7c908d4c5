"""Brings the index in line with the files, and records what it finds changed."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import uuid4

from sqlmodel import Session, col, select, update

from waypost.events.workspace import Workspace
from waypost.pages import parsing, pending
from waypost.pages.announcing import announce, described
from waypost.pages.entries import Entry, drop_entries, put_entries
from waypost.pages.files import Listing, UnreadableError, digest_of, list_pages, read_page, stamp_at
from waypost.pages.model import PageChange, PageFolder
from waypost.pages.noticing import Noticed, notice
from waypost.pages.places import place_of, visible_folders
from waypost.pages.seal import is_sealed
from waypost.redaction.redactor import RULES
from waypost.store.columns import digest
from waypost.store.operations import INDEXING, NOTICING, Operation, log
from waypost.store.tables.decided import OperationRow
from waypost.store.tables.pages import EntryRow, ErasedRow, PageRow, PendingRow, PlaceRow

EDITOR, GIT = "editor", "git"
"""Who the history names for a change that Waypost did not make."""

Reading = tuple[str | None, Entry | None]
"""The stamp that a file had before it was read, and its entry if it is a page."""


@dataclass(frozen=True)
class Refreshed:
    folders: Sequence[PageFolder]
    changes: Sequence[PageChange]


def refresh(workspace: Workspace) -> Refreshed:
    """Costs a `stat` for each file, and writes nothing unless one has changed."""
    folders, changes = [], list[PageChange]()
    for folder in visible_folders(workspace):
        if folder.place or os.path.isdir(folder.root):
            update = _Update(workspace, folder)
            changes += update.run()
            folder = update.folder
        folders.append(folder)
    return Refreshed(folders, changes)


def erased_key(version: str, project_id: int = 0, path: str = "") -> bytes:
    """Of a text that was forgotten wherever it stands, or as one page of one project."""
    return digest("page", version, project_id, path)


def reader_of(workspace: Workspace) -> str:
    return digest_of(f"{parsing.VERSION} {RULES} {workspace.settings.redaction.model_dump_json()}")


class _Update:
    """Of one folder."""

    def __init__(self, workspace: Workspace, folder: PageFolder) -> None:
        self.folder = folder
        self._workspace = workspace
        self._reader = reader_of(workspace)
        is_outside = os.path.isabs(folder.location)
        self._branch = "" if is_outside else workspace.redactor.text(workspace.checkout.branch)

    def run(self) -> list[PageChange]:
        workspace, store = self._workspace, self._workspace.store
        with store.read() as db:
            waiting = select(PendingRow.id).where(PendingRow.place_id == self.folder.place)
            is_interrupted = db.exec(waiting).first() is not None
        if is_interrupted:
            with store.write() as db:
                pending.settle(workspace, db)
        listing = self._listing()
        drafts = pending.own_drafts(workspace, listing.drafts)
        with store.read() as db:
            place = db.get(PlaceRow, self.folder.place)
            now = (listing.digest, self._reader, self._branch)
            if place and not drafts and (place.listing, place.reader, place.branch) == now:
                return []
            stale = self._stale(db, place, listing)
        # Read and parsed before the write, so that other writers get their turn.
        found = {path: self._read(path) for path in stale if path in listing.stamps}
        project_id, family = workspace.project_id, workspace.family
        with store.write() as db:
            self.folder = replace(self.folder, place=place_of(db, workspace, self.folder, family))
            pending.settle(workspace, db)
            pending.sweep(db, self.folder.root, drafts)
            operation = self._save(db, project_id, listing, stale, found, was=place)
            if operation is None:
                return []
            first = operation.action == INDEXING
            changes = [described(change, self.folder, first=first) for change in operation.changes]
            announce(workspace, db, operation, changes)
        return changes

    def _listing(self) -> Listing:
        listing, exclusion = list_pages(self.folder.root), self._workspace.exclusion
        root, stamps = str(self.folder.root), listing.stamps.items()
        listing.stamps = {path: stamp for path, stamp in stamps if not exclusion.covers(path, root)}
        return listing

    def _stale(self, db: Session, place: PlaceRow | None, listing: Listing) -> set[str]:
        if place is None:
            return set(listing.stamps)
        indexed = (
            select(PageRow.path, EntryRow.stamp)
            .outerjoin(EntryRow, col(EntryRow.page_id) == PageRow.id)
            .where(PageRow.place_id == place.id, PageRow.version != "")
        )
        known = {path: stamp or "" for path, stamp in db.connection().execute(indexed)}
        if place.reader != self._reader:
            return {*known, *listing.stamps}
        return {path for path, _ in known.items() ^ listing.stamps.items()}

    def _read(self, path: str) -> Reading:
        stamp = stamp_at(self.folder.root / path)
        try:
            content = read_page(self.folder.root, path, self._workspace.redactor)
        except UnreadableError:
            return stamp, None  # `validate` says why
        # A generated page only repeats the store, and would crowd out what it cites.
        return stamp, Entry.of(path, content) if content and not is_sealed(content.raw) else None

    def _save(
        self,
        db: Session,
        project_id: int,
        listing: Listing,
        stale: set[str],
        found: dict[str, Reading],
        was: PlaceRow | None,
    ) -> Operation | None:
        place = db.get_one(PlaceRow, self.folder.place)
        stale = stale if was else stale | self._stale(db, place, listing)
        unsettled = set(db.exec(select(PendingRow.path).where(PendingRow.place_id == place.id)))
        erased = set(db.exec(select(ErasedRow.key)))
        gone = self._gone(stale - unsettled - listing.stamps.keys())
        entries: dict[str, Entry | None] = dict.fromkeys(sorted(gone))
        is_whole = not unsettled
        for path in sorted(stale - unsettled - gone):
            stamp, entry = found.get(path, ("", None))
            if stamp != stamp_at(self.folder.root / path) or (entry and not entry.content.stamp):
                stamp, entry = self._read(path)
            is_whole &= (entry.content.stamp if entry else stamp) == listing.stamps.get(path)
            entries[path] = None if entry and erased & _erased_keys(entry, place) else entry
        noticed = notice(db, place.id, entries)
        drop_entries(db, noticed.gone)
        put_entries(db, place.id, noticed.present, self._workspace.clock())
        operation = (
            log(db, self._found(project_id, place, noticed), noticed.changes)
            if noticed.changes
            else None
        )
        # If another process got in between, this listing may not be what the index holds.
        is_whole &= was is None or was.listing == place.listing
        place.listing = listing.digest if is_whole else _no_listing()
        place.reader, place.branch = self._reader, self._branch
        return operation

    def _gone(self, unlisted: set[str]) -> set[str]:
        """A path that still opens has come back since, or is reached by a symlink or other case."""
        if any(stamp_at(self.folder.root / path) for path in unlisted):
            return unlisted - self._listing().stamps.keys()
        return unlisted

    def _found(self, project_id: int, place: PlaceRow, noticed: Noticed) -> OperationRow:
        row = OperationRow(
            project_id=project_id,
            at=self._workspace.clock(),
            actor=EDITOR,
            action=NOTICING if place.reader else INDEXING,
        )
        if place.reader and place.branch != self._branch and self._predate_head(noticed):
            switch = f"from {place.branch or 'a commit'} to {self._branch or 'a commit'}"
            row.actor, row.reason = GIT, f"switched {switch}"
        return row

    def _predate_head(self, noticed: Noticed) -> bool:
        """Git writes the files first. What was saved after it moved HEAD is someone's edit."""
        try:
            moved = os.path.getmtime(os.path.join(self._workspace.checkout.git_dir, "HEAD"))
        except OSError:
            return False
        times = (entry.content.modified for entry in noticed.present.values())
        return all(at and at.timestamp() <= moved for at in times)


def distrust(db: Session, places: Sequence[int]) -> None:
    """Make the next refresh compare these places file by file."""
    db.exec(update(PlaceRow).where(col(PlaceRow.id).in_(places)).values(listing=_no_listing()))


def _erased_keys(entry: Entry, place: PlaceRow) -> set[bytes]:
    """It may have been forgotten because the rules of that time left a secret in it."""
    versions = {entry.content.digest, digest_of(entry.content.raw)}
    return {erased_key(v, *at) for v in versions for at in ((), (place.project_id, entry.path))}


def _no_listing() -> str:
    """Never the same twice, so that a refresh can tell that another has been there."""
    return f"unknown {uuid4().hex}"
