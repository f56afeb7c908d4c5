"""`wp.pages`: the project's markdown pages. Every answer is as the files are now."""

import difflib
import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import col, select

from waypost.errors import InputError, NotFoundError
from waypost.events.workspace import Workspace
from waypost.kinds import RefKind
from waypost.pages.catalog import Catalog, current_catalog
from waypost.pages.claims import Claims, SourceRegistry, SourceState, registered
from waypost.pages.entries import drop_entries
from waypost.pages.files import digest_of
from waypost.pages.folders import Folders
from waypost.pages.indexing import described, distrust, refresh
from waypost.pages.likeness import near_duplicates
from waypost.pages.model import (
    Citation,
    Happened,
    Page,
    PageChange,
    PageFinding,
    PageHit,
    WholePage,
    key_of,
    without_extension,
)
from waypost.pages.parsing import body_of, normalised
from waypost.pages.places import DEFAULT_FOLDER, visible_folders
from waypost.pages.ranking import PageSearch, has_tag
from waypost.pages.validation import findings_of, left_out, validate
from waypost.pages.watcher import OnChange, Watcher
from waypost.pages.writing import Block, Rewrite, Written, read_blocks, revision_of, write
from waypost.store.operations import INDEXING, Change
from waypost.store.tables.decided import ChangeRow, OperationRow
from waypost.store.tables.folders import PlaceRow
from waypost.store.tables.pages import EntryRow, PageRow, VersionRow
from waypost.text import one_line

# --- What `pages init` writes.

INDEX = "index.md"
INDEX_TEXT = """\
---
id: index
title: Index
---
Start here. Every markdown file in this folder is a page that agents can search and cite.

Link to a page with `[[its-name]]`. Register a document with `waypost pages source FILE`, and
cite it with `[^its-id#anchor]`. `waypost pages validate` checks both.
"""


# --- `wp.pages.versions`: the texts that a page has had. `wp.history` restores them.


@dataclass(frozen=True)
class PageVersion:
    ref: str
    op: str
    at: datetime
    actor: str
    reason: str
    what: Happened
    path: str
    digest: str
    """Empty once the page is deleted."""
    previous: str


class Versions:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self, name: str) -> Sequence[PageVersion]:
        """Newest first. A deleted page is named by its ref or its last path."""
        with current_catalog(self._workspace) as catalog:
            row = _page(catalog, self._workspace.redactor.text(name))
            logged = select(OperationRow, ChangeRow).where(
                ChangeRow.ref == row.ref, ChangeRow.operation_id == OperationRow.id
            )
            versions = []
            for op, change in catalog.db.exec(logged.order_by(col(OperationRow.id).desc())):
                folder, first = catalog.folders[row.place_id], op.action == INDEXING
                seen = described(Change(row.ref, change.before, change.after), folder, first=first)
                previous = (change.before or {}).get("version", "")
                made = (RefKind.OPERATION.ref(op.id), op.at, op.actor, op.reason)
                versions.append(
                    PageVersion(row.ref, *made, seen.what, seen.path, seen.digest, previous)
                )
        return versions

    def get(self, name: str, op: str) -> PageVersion:
        """The one that an operation left."""
        wanted = RefKind.OPERATION.ref(RefKind.OPERATION.number(op))
        for version in self.list(name):
            if version.op == wanted:
                return version
        raise NotFoundError(
            f"{wanted} did not change that page. `waypost pages history` shows which did."
        )

    def text(self, digest: str) -> str:
        """Redacted. Empty for no version, or a forgotten one."""
        with self._workspace.store.read() as db:
            stored = db.get(VersionRow, digest)
        return stored.text if stored else ""

    def diff(self, old: str, new: str) -> str:
        """The hunks between two digests, as in a change's `version` before and after."""
        before, after = (normalised(self.text(digest)).splitlines() for digest in (old, new))
        return "\n".join(tuple(difflib.unified_diff(before, after, lineterm=""))[2:])


def _page(catalog: Catalog, name: str) -> PageRow:
    with suppress(NotFoundError):
        return catalog.db.get_one(PageRow, catalog.find(name).number)
    deleted = select(PageRow).where(
        col(PageRow.place_id).in_(catalog.places), PageRow.version == ""
    )
    for row in catalog.db.exec(deleted.order_by(col(PageRow.id).desc())):
        paths = (row.path, catalog.folders[row.place_id].shown(row.path))
        if name.lower() == row.ref or name in paths or f"{name}.md" in paths:
            return row
    raise NotFoundError(f"There is no page {name}, and none was deleted. Check the name.")


# --- `wp.pages`: the project's markdown pages. Every answer is as the files are now.

LONGEST_OPENING = 1000


class Pages:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.folders = Folders(workspace)
        self.sources = SourceRegistry(workspace)
        self.claims = Claims(workspace)
        self.versions = Versions(workspace)

    def refresh(self) -> Sequence[PageChange]:
        """Index what has changed on disk. All that reads pages does this first."""
        return refresh(self._workspace).changes

    def search(
        self, query: str, *, limit: int = 10, invalidated: bool = False, tag: str | None = None
    ) -> Sequence[PageHit]:
        """The best first. Any string is a query. `invalidated` lets such pages in too."""
        with current_catalog(self._workspace) as catalog:
            if not (catalog.places and one_line(query) and limit > 0):
                return []
            return PageSearch(catalog, query, invalidated=invalidated, tag=tag).hits(limit)

    def list(self, *, tag: str | None = None, kind: str | None = None) -> Sequence[Page]:
        """By folder and path, invalidated ones too."""
        with current_catalog(self._workspace) as catalog:
            pages = catalog.everything()
        tagged = (page for page in pages if not tag or has_tag(page, tag))
        return [page for page in tagged if not kind or page.kind == kind.lower()]

    def get(self, name: str) -> WholePage:
        """By ref, id, path or title."""
        with current_catalog(self._workspace) as catalog:
            page = self._find(catalog, name)
            (text,), links = catalog.texts([page]), catalog.links(page)
            body = body_of(text, catalog.outline(page).body_line)
            findings = findings_of(catalog, page, links)
            return WholePage(page, text, body, links, catalog.backlinks(page), findings)

    def left_out(self) -> Sequence[PageFinding]:
        """The files that look like pages but are not indexed, and why."""
        with current_catalog(self._workspace) as catalog:
            return left_out(catalog, catalog.everything(), self._workspace)

    def _find(self, catalog: Catalog, name: str) -> Page:
        redactor = self._workspace.redactor
        try:
            return catalog.find(redactor.text(name))
        except NotFoundError:
            for file in left_out(catalog, catalog.everything(), self._workspace):
                path, asked = (key_of(without_extension(each)) for each in (file.path, name))
                if f"/{path}".endswith(f"/{asked}"):
                    raise NotFoundError(f"{file.path} is not indexed. {file.message}") from None
            raise

    def resolve(self, citations: Iterable[str]) -> Sequence[Citation]:
        """What each id means here, as in `releases`, `handbook:releases` or `rfc-9110#caching`."""
        texts = [citations] if isinstance(citations, str) else citations
        with current_catalog(self._workspace) as catalog:
            return [catalog.resolve(self._workspace.redactor.text(text)) for text in texts]

    def validate(self, *, strict: bool = False) -> Sequence[PageFinding]:
        """The gravest first. With `strict`, every page needs an id and a title of its own."""
        with current_catalog(self._workspace) as catalog:
            sources = registered(catalog, self._workspace.checkout.root)
            changed = [each.page for each in sources if each.state is SourceState.CHANGED]
            return validate(catalog, self._workspace, changed, strict=strict)

    def alike(self, name: str) -> Sequence[tuple[Page, float]]:
        """The near-duplicates of a page, each with the share of text that they have in common."""
        with current_catalog(self._workspace) as catalog:
            return near_duplicates(catalog, self._find(catalog, name))

    def apply(
        self,
        blocks: str | Iterable[Block],
        *,
        reason: str = "",
        allow_duplicates: bool = False,
        dry_run: bool = False,
    ) -> Written:
        """Write every block as one operation, or none. The same blocks again change nothing."""
        given = read_blocks(blocks) if isinstance(blocks, str) else blocks
        return write(
            self._workspace,
            [revision_of(block) for block in given],
            reason=reason,
            allow_duplicates=allow_duplicates,
            dry_run=dry_run,
        )

    def init(self, folder: str | os.PathLike[str] | None = None) -> Written:
        """Start a page folder with an index page, by default `knowledge/`."""
        root = DEFAULT_FOLDER
        if folder is not None:
            try:
                os.makedirs(os.path.expanduser(folder), exist_ok=True)
            except OSError as error:
                raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
            self.folders.add(folder)
            root = os.path.realpath(os.path.expanduser(folder))
        index = Rewrite(f"{root}/{INDEX}", lambda present: present or INDEX_TEXT)
        return write(self._workspace, [index], action="init pages", allow_duplicates=True)

    def rebuild(self) -> None:
        """Drop the index of every folder. Each is read again when it is next used."""
        with self._workspace.store.write() as db:
            drop_entries(db, db.exec(select(EntryRow.page_id)).all())
            distrust(db, db.exec(select(PlaceRow.id)).all())

    def watch(self, stop: threading.Event, on_change: OnChange | None = None) -> None:
        """Index changes as they happen until `stop` is set, in folders that come later too."""
        with closing(Watcher(self._workspace, stop).changes()) as batches:
            for changes in batches:
                if on_change:
                    on_change(changes)

    def openings(self, *, invalidated: bool = False) -> Mapping[int, str]:
        """The digest of each searchable page, by its number, as of the last refresh."""
        places = [folder.place for folder in visible_folders(self._workspace) if folder.place]
        listed = select(EntryRow.page_id, EntryRow.version, EntryRow.invalidated)
        with self._workspace.store.read() as db:
            rows = db.exec(listed.where(col(EntryRow.place_id).in_(places))) if places else ()
            return {number: version for number, version, out in rows if invalidated or not out}

    def opened(self, numbers: Iterable[int]) -> Mapping[int, tuple[Page, str]]:
        """Each page with the start of its text, as of the last refresh."""
        workspace, folders = self._workspace, visible_folders(self._workspace)
        with workspace.store.read() as db:
            catalog = Catalog(db, folders, workspace.checkout.root)
            pages = catalog.pages(numbers)
            catalog.prepare(pages, links=False)
            starts = (catalog.outline(page).body_line for page in pages)
            bodies = map(body_of, catalog.texts(pages), starts)
            return {
                page.number: (page, one_line(body, LONGEST_OPENING))
                for page, body in zip(pages, bodies, strict=True)
            }

    def digest(self) -> str:
        """Of all that is visible, as of the last refresh; empty if there is no page."""
        versions = self.openings(invalidated=True)
        return digest_of(repr(sorted(versions.items()))) if versions else ""
