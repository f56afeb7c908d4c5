"""Which folders a project sees from its checkout, and under which number each is indexed."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sqlmodel import Session, col, select

from waypost.events.workspace import Workspace
from waypost.pages.model import FolderScope, PageFolder
from waypost.store import identity
from waypost.store.tables.folders import FolderRow, PlaceRow

# --- On a server, a place is one machine's: a teammate's folder of the same path is another.

_TAGGED = re.compile(r"machine ([0-9a-f]{12}):(.*)", re.DOTALL)


class Machine:
    """Reads and writes `PlaceRow.root`. A local store takes every place for its own."""

    def __init__(self, workspace: Workspace) -> None:
        self._name = workspace.store.machine

    def stored(self, root: Path) -> str:
        return f"machine {self._name}:{root}" if self._name else str(root)

    def path(self, stored: str) -> Path | None:
        """None if it is on another machine. One from before the move to a server is anyone's."""
        if not (tagged := _TAGGED.fullmatch(stored)):
            return Path(stored)
        return Path(tagged[2]) if self._name in ("", tagged[1]) else None

    def owns(self, stored: str) -> bool:
        """Whether this machine can tell that the folder is gone."""
        return not self._name or stored.startswith(f"machine {self._name}:")


def may_be_one(root: str, other: str) -> bool:
    """Whether two stored roots differ only in that a server has since named one's machine."""
    tagged = (_TAGGED.fullmatch(each) for each in (root, other))
    return any(found and found[2] in (root, other) for found in tagged)


# --- Which folders a project sees from its checkout, and under which number each is indexed.

DEFAULT_FOLDER = "knowledge"


def visible_folders(workspace: Workspace) -> list[PageFolder]:
    """Whether or not they exist. Asking creates nothing, not even the project."""
    with workspace.store.read() as db:
        rows = db.exec(select(FolderRow).where(FolderRow.active).order_by(col(FolderRow.id))).all()
        places = _places(db, Machine(workspace))
        project_id = workspace.known_project(workspace.checkout) if rows else None
        family = identity.family(db, project_id) if project_id else ()
    base = Path(workspace.checkout.root)
    folders = [
        PageFolder(row.ref, row.name, FolderScope(row.scope), row.location, base / row.location)
        for row in rows
        if row.project_id in family or row.scope == FolderScope.SHARED
    ]
    default = PageFolder(
        None, DEFAULT_FOLDER, FolderScope.PROJECT, DEFAULT_FOLDER, base / DEFAULT_FOLDER
    )
    found = [replace(each, root=Path(os.path.realpath(each.root))) for each in (*folders, default)]
    # A repository cannot lead Waypost out of itself by a symlink.
    safe = [f for f in found if os.path.isabs(f.location) or f.root.is_relative_to(base)]
    ordered = sorted(
        _outermost(safe), key=lambda f: (list(FolderScope).index(f.scope), bool(f.ref))
    )
    return [replace(each, place=places.get(each.root, 0)) for each in _named_apart(ordered)]


def may_hold_pages(folder: PageFolder) -> bool:
    """It is there, or it was indexed once."""
    return bool(folder.place) or os.path.isdir(folder.root)


def place_of(db: Session, workspace: Workspace, folder: PageFolder, family: Sequence[int]) -> int:
    """A new checkout takes over the place of one that is gone, so a move keeps refs and history."""
    checkout, machine = workspace.checkout, Machine(workspace)
    root = machine.stored(folder.root)
    place = db.get(PlaceRow, _places(db, machine).get(folder.root, 0))
    if place is None:
        is_worktree = checkout.repository != checkout.root
        alike = select(PlaceRow).where(
            PlaceRow.location == folder.location,
            PlaceRow.worktree == is_worktree,
            col(PlaceRow.project_id).in_(family),
        )
        rows = db.exec(alike.order_by(col(PlaceRow.id)))
        place = next((row for row in rows if _is_abandoned(row, machine)), None) or PlaceRow(
            project_id=family[0], root=root, location=folder.location, worktree=is_worktree
        )
    place.root = root
    db.add(place)
    db.flush()
    return place.id


def _places(db: Session, machine: Machine) -> dict[Path, int]:
    """Those on this machine. Of two with one path, that which it wrote itself."""
    rows = db.exec(select(PlaceRow.root, PlaceRow.id).order_by(col(PlaceRow.id).desc()))
    here = [(path, root, number) for root, number in rows if (path := machine.path(root))]
    here.sort(key=lambda each: each[1] == machine.stored(each[0]))
    return {path: number for path, _, number in here}


def _is_abandoned(place: PlaceRow, machine: Machine) -> bool:
    """Its whole checkout is gone: a branch may lack the folder alone."""
    if not (machine.owns(place.root) and (root := machine.path(place.root))):
        return False
    depth = len(Path(place.location).parts)
    return not os.path.isdir(Path(*root.parts[: -depth or None]))


def _outermost(folders: Sequence[PageFolder]) -> list[PageFolder]:
    """No file is a page twice."""
    kept: list[PageFolder] = []
    for folder in sorted(folders, key=lambda each: len(each.root.parts)):
        if not any(folder.root.is_relative_to(outer.root) for outer in kept):
            kept.append(folder)
    return [folder for folder in folders if folder in kept]


def _named_apart(folders: Sequence[PageFolder]) -> list[PageFolder]:
    """A folder that another project shares may be called what one of this project's is."""
    named: dict[str, PageFolder] = {}
    for folder in folders:
        name = f"{folder.name}-{folder.ref}" if folder.name in named else folder.name
        named[name] = replace(folder, name=name)
    return list(named.values())
