"""The pages that a project sees, within one transaction, and what their names resolve to."""

import os
import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlmodel import Session, col, select

from waypost.errors import InputError, NotFoundError
from waypost.events.workspace import Workspace
from waypost.kinds import RefKind, parse_ref
from waypost.pages.entries import keys_in
from waypost.pages.indexing import refresh
from waypost.pages.model import (
    SOURCE_KIND,
    Citation,
    Naming,
    Page,
    PageFolder,
    PageLink,
    Relation,
    Resolved,
    anchor_key,
    key_of,
    names_of,
)
from waypost.pages.parsing import URL, PageOutline, Reference, cited
from waypost.store.bulk import table_of
from waypost.store.columns import chunks
from waypost.store.tables.folders import PlaceRow
from waypost.store.tables.pages import EntryRow, MentionRow, NameRow, PageRow, VersionRow
from waypost.text import one_line

_MOST_FORMS, _LONGEST_FORM = 8, 120
_ENTRY = table_of(EntryRow)
_WITHOUT_OUTLINE = _ENTRY.select().with_only_columns(*(c for c in _ENTRY.c if c.name != "outline"))


class Catalog:
    def __init__(self, db: Session, folders: Sequence[PageFolder], base: str) -> None:
        """`base` is the project's folder."""
        self.db = db
        self.folders = {folder.place: folder for folder in folders if folder.place}
        self.places = list(self.folders)
        self._base = base
        self._pages: dict[int, Page] = {}
        self._outlines: dict[int, PageOutline] = {}
        self._named: dict[str, list[tuple[Naming, int]]] = {}

    def everything(self) -> list[Page]:
        found = self._load(_ENTRY.c.place_id.in_(self.places))
        return sorted(found, key=lambda p: (self.places.index(p.folder.place), p.inner_path))

    def pages(self, numbers: Iterable[int]) -> list[Page]:
        """Those that are visible, in the order given."""
        wanted = list(numbers)
        for some in chunks(set(wanted) - self._pages.keys()):
            self._load(_ENTRY.c.page_id.in_(some))
        return [self._pages[number] for number in wanted if number in self._pages]

    def outline(self, page: Page) -> PageOutline:
        self.prepare([page], links=False)
        return self._outlines[page.number]

    def texts(self, pages: Sequence[Page]) -> list[str]:
        stored = select(VersionRow.digest, VersionRow.text)
        found: dict[str, str] = {}
        for some in chunks({page.digest for page in pages}):
            found.update(self.db.exec(stored.where(col(VersionRow.digest).in_(some))).all())
        return [found[page.digest] for page in pages]

    def prepare(self, pages: Sequence[Page], *, links: bool = True) -> None:
        """Fetch at once what following the links of these pages will need."""
        for some in chunks({page.number for page in pages} - self._outlines.keys()):
            stored = select(EntryRow.page_id, EntryRow.outline)
            for number, outline in self.db.exec(stored.where(col(EntryRow.page_id).in_(some))):
                self._outlines[number] = PageOutline.load(outline)
        if links:
            references = (each for p in pages for each in self._outlines[p.number].references)
            self._look_up(key for r in references for text in r.readings for key in keys_in(text))

    def prepare_names(self, pages: Sequence[Page]) -> None:
        self._look_up(key_of(name) for page in pages for name in (page.id, page.title))

    def named(self, name: str) -> list[tuple[Naming, Page]]:
        """Every page that goes by a name, which may start with `folder:` or the folder's path."""
        forms: list[tuple[str, int]] = [(key_of(name), 0)]
        for folder in self.folders.values():
            for prefix in (f"{folder.name}:", f"{folder.location}/", f"{folder.root.as_posix()}/"):
                if name[: len(prefix)].lower() == prefix.lower():
                    forms.append((key_of(name[len(prefix) :]), folder.place))
        self._look_up(key for key, _ in forms)
        return [
            (naming, self._pages[number])
            for key, place in forms
            for naming, number in self._named[key]
            if place in (0, self._pages[number].folder.place)
        ]

    def resolve(self, text: str) -> Citation:
        """A citation is never guessed at: if it could mean two pages, it is ambiguous."""
        pages, anchor = self._meanings(cited(text))
        if len(pages) > 1:
            forms = _qualified(pages)
            some = [one_line(form, _LONGEST_FORM) for form in forms[:_MOST_FORMS]]
            more = [f"{len(forms) - _MOST_FORMS} more"] if forms[_MOST_FORMS:] else []
            problem = f"{text} could mean {' or '.join((*some, *more))}. Use one of these."
            return Citation(text, Resolved.AMBIGUOUS, None, anchor, forms, problem)
        if not pages:
            problem = f"No page or source is called {text}."
            return Citation(text, Resolved.MISSING, None, anchor, (), problem)
        if anchor and not self.has_anchor(pages[0], anchor):
            problem = f"{pages[0].path} has no heading or anchor {anchor}."
            return Citation(text, Resolved.MISSING, pages[0], anchor, (), problem)
        return Citation(text, Resolved.FOUND, pages[0], anchor)

    def has_anchor(self, page: Page, anchor: str) -> bool:
        anchors = self.outline(page).anchors
        # A source that was registered by its address alone may be cited anywhere.
        return anchor_key(anchor) in anchors or (page.kind == SOURCE_KIND and not anchors)

    def find(self, name: str) -> Page:
        """By ref, id, path or title."""
        if pages := self._by_ref(name.strip()):
            return pages[0]
        citation = self.resolve(name)
        if citation.status is Resolved.AMBIGUOUS:
            raise InputError(citation.problem)
        if citation.page is None:
            raise NotFoundError(f"There is no page {name}. `waypost pages list` shows them.")
        return citation.page

    def links(self, page: Page) -> list[PageLink]:
        self.prepare([page])
        return [
            PageLink(each.relation, each.label, each.line, self._follow(page, each))
            for each in self.outline(page).references
        ]

    def mentioning(self, keys: Iterable[str]) -> list[Page]:
        asked = select(MentionRow.page_id).where(col(MentionRow.place_id).in_(self.places))
        numbers = {
            number
            for some in chunks(keys)
            for number in self.db.exec(asked.where(col(MentionRow.key).in_(some)))
        }
        return self.pages(sorted(numbers))

    def backlinks(self, page: Page) -> list[Page]:
        keys = {key for _, key in names_of(page.inner_path, page.id, page.title, page.aliases)}
        others = [other for other in self.mentioning(keys) if other.number != page.number]
        self.prepare(others, links=False)
        return [
            other
            for other in others
            if any(
                self._follow(other, each).page == page
                for each in self.outline(other).references
                if any(keys & keys_in(reading) for reading in each.readings)
            )
        ]

    def _follow(self, page: Page, reference: Reference) -> Citation:
        text = reference.readings[0]
        if reference.relation is not Relation.LINK:
            citation = self.resolve(text)
            is_unknown = citation.status is Resolved.MISSING and not citation.page
            may_be_outside = reference.relation in (Relation.SOURCE, Relation.CITES)
            if is_unknown and may_be_outside and (URL.match(text) or self._is_file(page, text)):
                return Citation(text, Resolved.FOUND)
            return citation
        for reading in reference.readings:
            pages, anchor = self._meanings(self._across_folders(page, reading), near=page)
            if pages:
                nearest = min(pages, key=lambda other: _distance(page, other))
                return Citation(reading, Resolved.FOUND, nearest, anchor)
        name = text.partition("#")[0]
        if self._is_file(page, name) or self._is_file(page, f"{name}.md"):  # a generated page
            return Citation(text, Resolved.FOUND)
        return Citation(text, Resolved.MISSING, problem=f"No page is called {text}.")

    def _meanings(self, text: str, near: Page | None = None) -> tuple[list[Page], str]:
        name, _, anchor = text.partition("#")
        # A title such as `C# notes` holds no anchor.
        found, anchor = (whole, "") if (whole := self.named(text)) else (self.named(name), anchor)
        found = [each for each in found if near and each[1].folder == near.folder] or found
        best = min((naming for naming, _ in found), default=None)
        pages = {page.number: page for naming, page in found if naming is best}
        return [pages[number] for number in sorted(pages)], anchor.strip()

    def _across_folders(self, page: Page, reading: str) -> str:
        if reading.startswith("../"):
            return posixpath.normpath(f"{page.folder.root.as_posix()}/{reading}")
        return reading

    def _is_file(self, page: Page, text: str) -> bool:
        name = text.partition("#")[0]
        roots = (page.folder.root, self._base)
        return bool(name) and any(os.path.exists(os.path.join(root, name)) for root in roots)

    def _by_ref(self, name: str) -> list[Page]:
        """A ref from another worktree means the same file here."""
        try:
            kind, number = parse_ref(name)
        except InputError:
            return []
        row = self.db.get(PageRow, number) if kind is RefKind.PAGE else None
        if row is None or row.place_id in self.folders:
            return self.pages([number] if row else [])
        there = self.db.get_one(PlaceRow, row.place_id)
        return [
            page
            for _, page in self.named(f"{there.location}/{row.path}")
            if page.inner_path == row.path
            and self.db.get_one(PlaceRow, page.folder.place).project_id == there.project_id
        ]

    def _look_up(self, keys: Iterable[str]) -> None:
        for some in chunks({key for key in keys if key not in self._named}):
            self._named.update({key: [] for key in some})
            asked = select(NameRow.key, NameRow.naming, NameRow.page_id).where(
                col(NameRow.key).in_(some), col(NameRow.place_id).in_(self.places)
            )
            rows = sorted(self.db.exec(asked))
            self.pages(number for *_, number in rows)
            for key, naming, number in rows:
                self._named[key].append((Naming(naming), number))

    def _load(self, which: Any) -> list[Page]:
        loaded = [
            Page(
                number=row.page_id,
                id=row.name,
                title=row.title,
                folder=self.folders[row.place_id],
                inner_path=row.path,
                kind=row.kind,
                tags=tuple(row.tags),
                aliases=tuple(row.aliases),
                invalidated=row.invalidated,
                modified=row.modified,
                digest=row.version,
            )
            for row in self.db.connection().execute(_WITHOUT_OUTLINE.where(which))
            if row.place_id in self.folders
        ]
        self._pages.update((page.number, page) for page in loaded)
        return loaded


@contextmanager
def current_catalog(workspace: Workspace) -> Iterator[Catalog]:
    """As the files are now."""
    folders = refresh(workspace).folders
    with workspace.store.read() as db:
        yield Catalog(db, folders, workspace.checkout.root)


def _qualified(pages: Sequence[Page]) -> list[str]:
    by_id = [f"{page.folder.name}:{page.id}" for page in pages]
    times = Counter(map(key_of, by_id))
    return [
        form if times[key_of(form)] == 1 else f"{page.folder.name}:{page.inner_path}"
        for form, page in zip(by_id, pages, strict=True)
    ]


def _distance(page: Page, other: Page) -> tuple[bool, int, str]:
    """Of several pages of one name, a link means the one beside it, then the least nested."""
    return other.file.parent != page.file.parent, other.inner_path.count("/"), other.inner_path
