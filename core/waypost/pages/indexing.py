"""Brings the index in line with the files, and records what it finds changed."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from uuid import uuid4

from sqlmodel import Session, col, select, update

from waypost.events.model import OPERATOR_HOST, Actor, Channel, Draft, EventType
from waypost.events.recorder import Recorder
from waypost.events.workspace import Workspace
from waypost.kinds import RefKind
from waypost.pages import parsing, pending
from waypost.pages.entries import PageEntry, drop_entries, put_entries
from waypost.pages.files import Listing, UnreadableError, digest_of, list_pages, read_page, stamp_at
from waypost.pages.model import Happened, PageChange, PageFolder
from waypost.pages.places import may_hold_pages, place_of, visible_folders
from waypost.pages.seal import is_sealed
from waypost.redaction.redactor import RULES
from waypost.store.bulk import insert_all, next_numbers
from waypost.store.columns import chunks, digest
from waypost.store.operations import INDEXING, NOTICING, Change, Operation, log
from waypost.store.tables.decided import OperationRow
from waypost.store.tables.folders import PlaceRow
from waypost.store.tables.pages import EntryRow, ErasedRow, PageRow, PendingRow
from waypost.text import counted

# --- Works out which page each changed file is: the same, a renamed one, an old one or a new one.


@dataclass
class Noticed:
    present: dict[int, PageEntry] = field(default_factory=dict)
    gone: list[int] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)


def notice(db: Session, place: int, entries: Mapping[str, PageEntry | None]) -> Noticed:
    """Update the pages at these paths, each of which has an entry or no longer a file."""
    rows = pages_at(db, place, list(entries))
    vanished = [row for path, row in rows.items() if row.version and entries[path] is None]
    traces = _traces(db, vanished)
    noticed, new = Noticed(), []
    for path, entry in entries.items():
        if entry is None:
            continue
        row = rows.get(path)
        if not (row and row.version):
            moved = (*traces.get(entry.document.id, ()), *traces.get(entry.content.digest, ()))
            row = next((each for each in moved if each.id not in noticed.present), row)
        if row is None:
            new.append(entry)
        else:
            noticed.present[row.id] = entry
            noticed.changes += _changed(row, path, entry.content.digest)
    for row in vanished:
        if row.id not in noticed.present:
            noticed.gone.append(row.id)
            noticed.changes += _changed(row, row.path, "")
    db.flush()
    added = []
    for number, entry in zip(next_numbers(db, PageRow, len(new)), new, strict=True):
        state = {"id": number, "place_id": place, "path": entry.path}
        added.append(state | {"version": entry.content.digest})
        noticed.present[number] = entry
        noticed.changes.append(Change(RefKind.PAGE.ref(number), None, added[-1]))
    insert_all(db, PageRow, added)
    return noticed


def pages_at(db: Session, place: int, paths: list[str]) -> dict[str, PageRow]:
    """The page at each path, or else the last that was deleted there."""
    rows = [
        row
        for some in chunks(paths)
        for row in db.exec(
            select(PageRow).where(PageRow.place_id == place, col(PageRow.path).in_(some))
        )
    ]
    return {row.path: row for row in sorted(rows, key=lambda row: (bool(row.version), row.id))}


def _traces(db: Session, vanished: list[PageRow]) -> dict[str, list[PageRow]]:
    """A renamed page is known by its id, or by its text."""
    traces: dict[str, list[PageRow]] = {}
    for some in chunks(vanished):
        named = select(EntryRow.page_id, EntryRow.name)
        ids = dict(db.exec(named.where(col(EntryRow.page_id).in_([r.id for r in some]))).all())
        for row in some:
            for trace in (row.version, ids.get(row.id, "")):
                traces.setdefault(trace, []).append(row)
    return traces


def _changed(row: PageRow, path: str, version: str) -> list[Change]:
    if (row.path, row.version) == (path, version):
        return []
    before = row.model_dump(mode="json")
    row.path, row.version = path, version
    return [Change(row.ref, before, row.model_dump(mode="json"))]


# --- Puts what happened to pages into the event stream, outside any session.

MOST_EVENTS = 10
"""More changes at once than this, as in a branch switch, are one event."""


def described(change: Change, folder: PageFolder, *, first: bool = False) -> PageChange:
    before, after = change.before or {}, change.after or {}
    if not after.get("version"):
        what = Happened.DELETED
    elif not before.get("version"):
        what = Happened.INDEXED if first else Happened.CREATED
    else:
        what = Happened.EDITED if before["path"] == after["path"] else Happened.RENAMED
    path = folder.shown((after or before)["path"])
    return PageChange(change.ref, what, path, after.get("version", ""))


def in_words(changes: Sequence[PageChange]) -> str:
    """`edited 12 pages, deleted 1 page`."""
    counts = Counter(change.what for change in changes)
    return ", ".join(f"{what} {counted(count, 'page')}" for what, count in counts.most_common())


def announce(
    workspace: Workspace, db: Session, operation: Operation, changes: Sequence[PageChange]
) -> None:
    """Within the operation's own write, so that a crash leaves both or neither."""

    def draft(text: str, about: str, *files: str) -> Draft:
        return Draft(
            host=OPERATOR_HOST,
            session="",
            type=EventType.PAGE_CHANGED,
            at=operation.at,
            key=f"{operation.ref} {about}",
            actor=Actor.AGENT if operation.actor == Actor.AGENT else Actor.OPERATOR,
            text=text,
            files=files,
            branch=workspace.checkout.branch,
            details={"operation": operation.ref, "by": operation.actor},
            source_id=about,
        )

    if len(changes) > MOST_EVENTS or (changes[1:] and changes[0].what is Happened.INDEXED):
        drafts = [draft(in_words(changes), operation.ref)]
    else:
        drafts = [draft(f"{each.what} {each.path}", each.ref, each.path) for each in changes]
    Recorder(workspace, Channel.OPERATOR, pinned=True).append(drafts, within=db)


# --- Brings the index in line with the files, and records what it finds changed.

EDITOR, GIT = "editor", "git"
"""Who the history names for a change that Waypost did not make."""

Reading = tuple[str | None, PageEntry | None]
"""The stamp that a file had before it was read, and its entry if it is a page."""


@dataclass(frozen=True)
class Refreshed:
    folders: Sequence[PageFolder]
    changes: Sequence[PageChange]


def refresh(workspace: Workspace) -> Refreshed:
    """Costs a `stat` for each file, and writes nothing unless one has changed."""
    folders, changes = [], list[PageChange]()
    for folder in visible_folders(workspace):
        if may_hold_pages(folder):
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
        return stamp, PageEntry.of(path, content) if content and not is_sealed(
            content.raw
        ) else None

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
        entries: dict[str, PageEntry | None] = dict.fromkeys(sorted(gone))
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


def _erased_keys(entry: PageEntry, place: PlaceRow) -> set[bytes]:
    """It may have been forgotten because the rules of that time left a secret in it."""
    versions = {entry.content.digest, digest_of(entry.content.raw)}
    return {erased_key(v, *at) for v in versions for at in ((), (place.project_id, entry.path))}


def _no_listing() -> str:
    """Never the same twice, so that a refresh can tell that another has been there."""
    return f"unknown {uuid4().hex}"
