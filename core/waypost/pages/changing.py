"""Makes the files follow an operation, be it a write, an undo or a restore."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path

from waypost.errors import RefusedError, cannot_write
from waypost.events.workspace import Workspace
from waypost.kinds import RefKind
from waypost.pages import pending
from waypost.pages.entries import PageEntry, drop_entries, put_entries
from waypost.pages.files import Content, UnreadableError, read_page
from waypost.pages.indexing import announce, described, distrust, refresh
from waypost.pages.model import FolderScope, PageChange, PageFolder
from waypost.pages.places import Machine
from waypost.store.operations import Change, OpenOperation
from waypost.store.tables.folders import PlaceRow
from waypost.store.tables.pages import PendingRow, VersionRow

# --- Stored text has marks where a file has secrets. Writing it back must not cost the secrets.

MARK = re.compile(r"\[redacted:[a-z-]{1,24}\]")


@dataclass(frozen=True)
class _Secret:
    line: int
    marked: tuple[str, ...]
    """Its lines as they are stored, without their ends."""
    above: str
    raw: str


def with_secrets(text: str, present: Content | None, path: str, *, whole: bool) -> str:
    """`text` with the present file's own lines wherever it has their redacted form.

    Refuses if a secret would be lost, or if `text` is not `whole` and a mark would be left.
    """
    lines = text.splitlines(keepends=True)
    bare = [line.rstrip("\r\n") for line in lines]
    secrets = _secrets(present) if present and present.raw != present.text else []
    alike = Counter(secret.marked for secret in secrets)
    used: set[int] = set()
    for secret in secrets:
        size = len(secret.marked)
        fits = [at for at in range(len(bare)) if tuple(bare[at : at + size]) == secret.marked]
        # Two passwords look the same once redacted, and must not change places.
        if len(fits) > 1 or alike[secret.marked] > 1:
            fits = [at for at in fits if _above(bare, at) == secret.above]
        if not (free := [at for at in fits if at not in used]):
            raise RefusedError(
                f"Line {secret.line} of {path} holds a secret. Waypost keeps no copy of it, and "
                "this change would lose it. Keep that line as it is, or change it in an editor."
            )
        start, last = free[0], free[0] + size - 1
        ending = lines[last][len(bare[last]) :]
        lines[start : last + 1] = [secret.raw + ending, *[""] * (size - 1)]
        used.update(range(start, last + 1))
    left = next((at for at, line in enumerate(lines) if at not in used and MARK.search(line)), None)
    if left is not None and not whole:
        raise RefusedError(
            f"Line {left + 1} of that version of {path} held a secret, of which Waypost kept no "
            "copy. `waypost pages history` prints the rest, to copy by hand."
        )
    return "".join(lines)


def _secrets(content: Content) -> list[_Secret]:
    raw, stored = content.raw.splitlines(keepends=True), content.text.splitlines(keepends=True)
    bare = [line.rstrip("\r\n") for line in stored]
    return [
        _Secret(a + 1, tuple(bare[c:d]), _above(bare, c), "".join(raw[a:b]).rstrip("\r\n"))
        for a, b, c, d in _differing(raw, stored)
    ]


def _differing(raw: Sequence[str], stored: Sequence[str]) -> list[tuple[int, int, int, int]]:
    spans: list[tuple[int, int, int, int]] = []
    if len(raw) == len(stored):
        return [(at, at + 1, at, at + 1) for at, line in enumerate(raw) if line != stored[at]]
    for kind, a, b, c, d in SequenceMatcher(None, raw, stored).get_opcodes():
        if kind == "equal":
            continue
        if c == d and spans:  # lines of a long secret that happen to occur elsewhere too
            a, _, c, _ = spans.pop()
        spans.append((a, b, c, d))
    return spans


def _above(lines: Sequence[str], at: int) -> str:
    return next((line for line in reversed(lines[:at]) if line.strip()), "")


# --- Makes the files follow an operation, be it a write, an undo or a restore.

_UNREADABLE = "\ufffd"


class UnrecordedError(RefusedError):
    """A file is not as the history has it."""


@dataclass
class PageOperation:
    """An operation in progress, some of whose records may be pages."""

    workspace: Workspace
    op: OpenOperation
    folders: Sequence[PageFolder]
    changes: list[PageChange] = field(default_factory=list)
    drafts: list[Path] = field(default_factory=list)
    _texts: list[tuple[PageFolder, PendingRow, str]] = field(default_factory=list)

    def present(self, folder: PageFolder, path: str, version: str) -> Content | None:
        """The file that is about to be replaced, which must be the recorded `version`."""
        shown, file = folder.shown(path), folder.root / path
        if Path(os.path.realpath(file)) != file:
            raise RefusedError(f"{shown} leads through a symlink. Name the file itself.")
        if self.workspace.exclusion.covers(str(file)):
            raise RefusedError(f"{shown} is kept out by the setting capture.exclude.")
        try:
            content = read_page(folder.root, path, self.workspace.redactor)
        except UnreadableError as error:
            raise RefusedError(f"{self.workspace.redactor.text(shown)}: {error}") from error
        if (content.digest if content else "") != version:
            raise UnrecordedError(
                f"{shown} holds text that is not in this page's history, and so was left as it "
                "is. Look at it, and try again or move it away."
            )
        if content and not content.is_utf8 and _UNREADABLE in content.raw:
            raise RefusedError(
                f"{shown} holds a NUL character, which the history lacks. Take it out."
            )
        return content

    def stage(self, *, whole: bool = False) -> None:
        """Check and index each changed page. `whole` says that no text had secrets taken out."""
        for change in self.op.changes:
            if change.ref.startswith(RefKind.PAGE):
                self._stage(change, whole)

    def write_drafts(self) -> None:
        """The first step that touches a folder."""
        for folder, move, text in self._texts:
            try:
                move.draft = pending.write_draft(self.workspace, folder.root, move.path, text)
            except OSError as error:
                cause = cannot_write(folder.shown(move.path), error)
                raise RefusedError(f"{cause} Nothing was changed.") from error
            self.drafts.append(folder.root / move.draft)

    def _stage(self, change: Change, whole: bool) -> None:
        db, number = self.op.db, RefKind.PAGE.number(change.ref)
        state = change.after or change.before or {}
        folder, path = self._folder(state["place_id"]), state["path"]
        old_path, old = ((change.before or {}).get(key, "") for key in ("path", "version"))
        present = self.present(folder, old_path, old) if old else None
        new = (change.after or {}).get("version", "")
        if not (old or new):
            return
        if new:
            replaces = old if old_path == path else ""
            if not replaces:
                self.present(folder, path, "")
            content = self._content(new, present, folder.shown(path), whole)
            move = PendingRow(place_id=folder.place, path=path, draft="", replaces=replaces)
            db.add(move)
            self._texts.append((folder, move, content.raw))
            put_entries(
                db, folder.place, {number: PageEntry.of(path, content)}, self.workspace.clock()
            )
        else:
            with_secrets("", present, folder.shown(path), whole=True)
            drop_entries(db, [number])
        if old and not (new and old_path == path):
            db.add(PendingRow(place_id=folder.place, path=old_path, draft="", replaces=old))
        distrust(db, [folder.place])
        self.changes.append(described(change, folder))

    def _content(self, version: str, present: Content | None, shown: str, whole: bool) -> Content:
        stored = self.op.db.get(VersionRow, version)
        if stored is None or (not (whole or stored.exact) and _UNREADABLE in stored.text):
            raise RefusedError(f"That version of {shown} was not kept whole. Choose another.")
        raw = with_secrets(stored.text, present, shown, whole=whole or stored.exact)
        return Content(raw, stored.text, exact=raw == stored.text)

    def _folder(self, place: int) -> PageFolder:
        """One that is out of sight, as in another worktree, can still have a write undone."""
        root = Machine(self.workspace).path(self.op.db.get_one(PlaceRow, place).root)
        if root is None:
            raise RefusedError(
                "The page is in a teammate's folder, so nothing was changed. Ask them to do this."
            )
        folder = next((each for each in self.folders if each.place == place), None)
        if folder and folder.scope is FolderScope.INHERITED:
            raise RefusedError(f"{folder.location} is inherited, so Waypost never writes there.")
        if not (folder or os.path.isdir(root)):
            raise RefusedError(f"The page was in {root}, which is gone. Nothing was changed.")
        return folder or PageFolder(None, "", FolderScope.PROJECT, root.as_posix(), root, place)


@contextmanager
def page_operation(
    workspace: Workspace, action: str, reason: str = "", *, target: int | None = None
) -> Iterator[PageOperation]:
    """First records any edit, so none is overwritten unseen. Call `stage`, then `write_drafts`."""
    folders = refresh(workspace).folders
    with workspace.operation(action, reason, target=target) as op:
        pending.settle(workspace, op.db)
        change = PageOperation(workspace, op, folders)
        op.then(lambda operation: announce(workspace, op.db, operation, change.changes))
        try:
            yield change
        except BaseException:
            for draft in change.drafts:
                with suppress(OSError):
                    draft.unlink()
            raise
    if not change.changes:
        return
    with workspace.store.write() as db:
        stuck = pending.settle(workspace, db)
    for file, cause in stuck.items():
        raise RefusedError(
            f"{op.result.ref} is recorded, but {file} cannot be replaced: {cause}. "
            "Once it can, the next command that reads pages finishes the write."
        )
