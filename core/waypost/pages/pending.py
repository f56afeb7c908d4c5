"""How several files change as one, across a crash too.

New texts are first written as hidden drafts. The operation commits together with a list of the
moves to make, and whoever finds that list makes them. Without the commit, the drafts are swept up.
"""

import logging
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from sqlmodel import Session, col, select

from waypost.events.workspace import Workspace
from waypost.pages.files import DRAFT_PREFIX, UnreadableError, digest_of, read_page
from waypost.pages.places import Machine
from waypost.store.tables.folders import PlaceRow
from waypost.store.tables.pages import PendingRow

logger = logging.getLogger(__name__)


def write_draft(workspace: Workspace, root: Path, path: str, text: str) -> str:
    """As near to its page as folders exist, which also shows that the page can be written."""
    file = root / path
    root.mkdir(parents=True, exist_ok=True)
    nearest = next(folder for folder in file.parents if folder.exists())
    draft = nearest / f"{_own_prefix(workspace)}{uuid4().hex}"
    try:
        with draft.open("xb") as stream:
            if file.exists():
                shutil.copymode(file, draft)
            stream.write(text.encode())
            stream.flush()
            os.fsync(stream.fileno())
    except OSError:
        with suppress(OSError):
            draft.unlink()
        raise
    _sync(nearest)
    return draft.relative_to(root).as_posix()


def settle(workspace: Workspace, db: Session) -> dict[Path, str]:
    """Make the moves, within a write. Returns those that must wait, each with the cause."""
    stuck, touched = {}, set()
    for move in db.exec(select(PendingRow).order_by(col(PendingRow.id))).all():
        if not (root := Machine(workspace).path(db.get_one(PlaceRow, move.place_id).root)):
            continue
        try:
            _make(workspace, root, move)
        except OSError as error:
            logger.warning("Cannot replace %s: %s", root / move.path, error)
            stuck[root / move.path] = str(error.strerror)
        else:
            touched.add((root / move.path).parent)
            db.delete(move)
    for folder in touched:
        _sync(folder)
    db.flush()
    return stuck


def own_drafts(workspace: Workspace, drafts: Iterable[str]) -> list[str]:
    """Another store may be writing in the same folder."""
    return [path for path in drafts if Path(path).name.startswith(_own_prefix(workspace))]


def sweep(db: Session, root: Path, drafts: Iterable[str]) -> None:
    """Remove the drafts of writes that never committed. Call it within a write."""
    for draft in set(drafts) - set(db.exec(select(PendingRow.draft))):
        with suppress(OSError):
            (root / draft).unlink()


def _make(workspace: Workspace, root: Path, move: PendingRow) -> None:
    file = root / move.path
    if move.draft and not (root / move.draft).exists():
        return  # made already
    try:
        present = read_page(root, move.path, workspace.redactor)
        is_as_left = (present.digest if present else "") == move.replaces
    except UnreadableError:
        is_as_left = False
    if not is_as_left:
        # Someone has edited it since. Their text stays, and ours is in the history.
        if move.draft:
            (root / move.draft).unlink()
    elif move.draft:
        file.parent.mkdir(parents=True, exist_ok=True)
        os.replace(root / move.draft, file)
    else:
        file.unlink(missing_ok=True)


def _own_prefix(workspace: Workspace) -> str:
    return f"{DRAFT_PREFIX}{digest_of(str(workspace.home.data))[:8]}-"


def _sync(folder: Path) -> None:
    with suppress(OSError):  # Windows cannot open a folder, and has no need to
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
