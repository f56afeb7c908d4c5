"""`wp.pages.folders`: where a project's pages are."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from sqlmodel import col, select

from waypost.errors import InputError, NotFoundError, RefusedError
from waypost.events.workspace import Workspace
from waypost.files import read_json, short_key, write_json
from waypost.git import ask_git
from waypost.kinds import RefKind
from waypost.pages.catalog import current_catalog
from waypost.pages.files import is_hidden
from waypost.pages.indexing import refresh
from waypost.pages.model import FolderScope, PageFinding, PageFolder, is_page, slug
from waypost.pages.places import DEFAULT_FOLDER, visible_folders
from waypost.pages.seal import was_sealed
from waypost.pages.validation import not_indexed
from waypost.store import identity
from waypost.store.operations import Operation
from waypost.store.tables.folders import FolderRow

# --- Finds the folders of notes that a repository tracks: docs, decision records and plans.

_OF_NOTES = re.compile(
    r"(?i)docs?|documentation|adrs?|decisions|decision[-_]records|rfcs?|designs?|architecture"
    r"|plans?|specs?|proposals|notes|runbooks|postmortems|wiki|handbook"
)
_OF_OTHERS = re.compile(
    r"(?i)vendor(?:ed)?|(?:third|3rd)[-_]?party|external|deps|site-packages|pods|dist|build|target"
    r"|generated|tests?|testdata|fixtures|examples?|templates?"
)
_NOT_OWN = (":(exclude,attr:linguist-vendored)", ":(exclude,attr:linguist-generated)")
_DEEPEST = 3
_OPENING_BYTES = 1000


@dataclass(frozen=True)
class NoteFolder:
    location: str
    """From the repository's root."""
    root: Path
    notes: int


def tracked_notes(root: Path) -> Iterator[tuple[str, Path]]:
    """Each note, with the outermost folder of notes that it lies in."""
    for name in ask_git(str(root), "ls-files", "-z", "--", ".", *_NOT_OWN).split("\0"):
        folders = PurePosixPath(name).parts[:-1]
        depth = next((n for n, part in enumerate(folders, 1) if _OF_NOTES.fullmatch(part)), 0)
        if not (is_page(name) and 0 < depth <= _DEEPEST):
            continue
        is_others = any(map(_OF_OTHERS.fullmatch, folders[:depth])) or any(map(is_hidden, folders))
        if not is_others and _is_written_by_hand(root / name):
            yield "/".join(folders[:depth]), root / name


def _is_written_by_hand(file: Path) -> bool:
    with suppress(OSError):
        if file.is_file() and not file.is_symlink():
            with file.open("rb") as stream:
                return not was_sealed(stream.read(_OPENING_BYTES).decode(errors="replace"))
    return False


# --- `wp.pages.folders`: where a project's pages are.


@dataclass(frozen=True)
class AddedFolder:
    folder: PageFolder
    operation: Operation | None
    """None if its pages were already part of the project."""


class Folders:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self) -> Sequence[PageFolder]:
        """The project's own first. `knowledge/` is listed once it exists."""
        return [f for f in refresh(self._workspace).folders if f.ref or os.path.isdir(f.root)]

    def get(self, name: str) -> PageFolder:
        """By ref, name or path."""
        root = Path(os.path.realpath(os.path.expanduser(name)))
        folders = visible_folders(self._workspace)
        named = [f for f in folders if name.lower() in (f.ref, f.name)]
        if found := named or [f for f in folders if f.root == root]:
            return found[0]
        raise NotFoundError(f"{name} is no page folder. `waypost pages folders` lists them.")

    def for_writing(self, name: str = "") -> PageFolder:
        """The one named, or else the project's first that exists, or else `knowledge/`."""
        if name:
            return self.get(name)
        own = [f for f in visible_folders(self._workspace) if f.scope is FolderScope.PROJECT]
        if not own:
            raise NotFoundError("This project has no page folder of its own. Name one: --folder.")
        return next((folder for folder in own if os.path.isdir(folder.root)), own[0])

    def add(
        self,
        folder: str | os.PathLike[str],
        *,
        scope: FolderScope = FolderScope.PROJECT,
        name: str = "",
        reason: str = "",
    ) -> AddedFolder:
        """Index a folder or a vault where it is. Nothing in it is changed."""
        workspace, root = self._workspace, Path(os.path.realpath(os.path.expanduser(folder)))
        if not os.path.isdir(root):
            raise NotFoundError(f"There is no folder {folder}. `waypost pages init` makes one.")
        if workspace.redactor.text(str(root)) != str(root):
            raise InputError("That folder's path holds a secret, or is not UTF-8. Rename it.")
        known = visible_folders(workspace)
        outer = next((each for each in known if root.is_relative_to(each.root)), None)
        if outer and outer.scope is scope and name in ("", outer.name):
            return AddedFolder(self._holding(root), None)
        if outer and outer.root != root:
            raise RefusedError(f"{folder} is part of {outer.location}. Add that folder instead.")
        base = Path(workspace.checkout.root)
        is_inside = root.is_relative_to(base) and scope is not FolderScope.SHARED
        location = (root.relative_to(base) if is_inside else root).as_posix()
        taken = {each.name for each in known if each is not outer}
        called, project_id = _name(workspace.redactor.text(name), root, taken), workspace.project_id
        with workspace.operation("add folder", reason) as op:
            if outer and outer.ref:
                row = op.edit(FolderRow, RefKind.FOLDER.number(outer.ref))
                row.name, row.location, row.scope = called, location, scope.value
                row.project_id = project_id
            else:
                op.add(
                    FolderRow(project_id=project_id, name=called, location=location, scope=scope)
                )
        added = AddedFolder(self._holding(root), op.result)
        workspace.changed()  # now that its pages are indexed
        return added

    def suggested(self) -> Sequence[NoteFolder]:
        """The repository's own folders of notes that are not pages, the fullest first.

        One that was ever added, or that was declined, is not suggested again.
        """
        workspace, base = self._workspace, Path(self._workspace.checkout.root)
        project = workspace.known_project(workspace.checkout)
        if project is None:
            return []
        with workspace.store.read() as db:
            own = col(FolderRow.project_id).in_(identity.family(db, project))
            added = [base / each for each in db.exec(select(FolderRow.location).where(own))]
        known = [*added, *(folder.root for folder in visible_folders(workspace))]
        declined = read_json(self._declined) or ()
        counts = Counter(
            folder
            for folder, file in tracked_notes(base)
            if short_key(folder) not in declined
            and not any(map(file.is_relative_to, known))
            and not workspace.exclusion.covers(str(file))
        )
        return [NoteFolder(name, base / name, notes) for name, notes in counts.most_common()]

    def decline(self, suggested: Iterable[NoteFolder]) -> None:
        with suppress(OSError):  # they are then suggested once more
            keys = {short_key(folder.location) for folder in suggested}
            write_json(self._declined, sorted(keys.union(read_json(self._declined) or ())))

    @property
    def _declined(self) -> str:
        repository = short_key(self._workspace.checkout.repository)
        return str(self._workspace.home.data / "declined" / f"{repository}.json")

    def left_out(self, folder: PageFolder) -> Sequence[PageFinding]:
        """Its files that could not be indexed, and why."""
        with current_catalog(self._workspace) as catalog:
            return not_indexed(folder, catalog.everything(), self._workspace)

    def remove(self, name: str, reason: str = "") -> Operation:
        """Stop searching a folder. Its files and their history stay."""
        folder = self.get(name)
        if folder.ref is None:
            raise RefusedError(f"{DEFAULT_FOLDER}/ is always searched. Rename it to leave it out.")
        with self._workspace.operation("remove folder", reason) as op:
            op.edit(FolderRow, RefKind.FOLDER.number(folder.ref)).active = False
        return op.result

    def _holding(self, root: Path) -> PageFolder:
        return next(f for f in refresh(self._workspace).folders if root.is_relative_to(f.root))


def _name(given: str, root: Path, taken: set[str]) -> str:
    if given and slug(given) in taken:
        raise RefusedError(f"A folder is already called {slug(given)}. Choose another --name.")
    usual = slug(given or root.name)
    numbered = (f"{usual}-{number}" for number in range(2, len(taken) + 3))
    choices = (usual, slug(f"{root.parent.name} {root.name}"), *numbered)
    return next(choice for choice in choices if choice not in taken)
