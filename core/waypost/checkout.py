"""Finds the git checkout around a folder by reading `.git`, with no process started.

The hook imports this, so it needs only `os`.
"""

from __future__ import annotations

import os

from waypost.limits import fitted

_LONGEST_PATH = 4096


class Checkout:
    """A git working tree, or a plain folder when `git_dir` is empty."""

    __slots__ = ("git_dir", "root")

    def __init__(self, root: str, git_dir: str = "") -> None:
        self.root = root
        self.git_dir = git_dir

    @classmethod
    def around(cls, folder: str | os.PathLike[str]) -> Checkout:
        """The checkout that holds `folder`, which need not exist any more."""
        start = current = _real(os.fspath(folder))
        user_home = os.path.realpath(os.path.expanduser("~"))
        while True:
            # A home folder under git holds dotfiles; what lies below it is not that project.
            if (current != user_home or current == start) and (git_dir := _git_dir(current)):
                return cls(current, git_dir)
            parent = os.path.dirname(current)
            if parent == current:
                return cls(start)
            current = parent

    @classmethod
    def of_repository(cls, path: str) -> Checkout:
        """What now stands at a path that `repository` gave: that of a bare one has no `.git`."""
        is_bare = all(os.path.exists(os.path.join(path, name)) for name in ("HEAD", "objects"))
        found = cls(path, _git_dir(path) or (path if is_bare else ""))
        return found if found.repository == path else cls(path)

    @property
    def stamp(self) -> str:
        """Differs once the repository was replaced or its remotes were changed, and more often."""
        try:
            status = os.stat(os.path.join(self._common, "config") if self.git_dir else self.root)
        except (OSError, ValueError):
            return "gone"
        return f"{status.st_ino} {status.st_mtime_ns}" if self.git_dir else "plain"

    @property
    def first_move(self) -> str:
        """The oldest line of the reflog."""
        return _read(os.path.join(self._common, "logs", "HEAD")).partition("\n")[0]

    @property
    def cloned_at(self) -> int:
        """In seconds since 1970; 0 unless the reflog still opens with the cloning."""
        stamp, _, move = self.first_move.partition("\t")
        seconds = "".join(stamp.split()[-2:-1])
        return int(seconds) if move.startswith("clone: ") and seconds.isdecimal() else 0

    @property
    def _common(self) -> str:
        return os.path.join(self.git_dir, _read(os.path.join(self.git_dir, "commondir")))

    @property
    def repository(self) -> str:
        """The folder that this checkout shares with its worktrees."""
        if not self.git_dir:
            return self.root
        common = os.path.realpath(self._common)
        return os.path.dirname(common) if os.path.basename(common) == ".git" else common

    @property
    def branch(self) -> str:
        """Empty outside git and on a detached HEAD."""
        head = _read(os.path.join(self.git_dir, "HEAD")) if self.git_dir else ""
        branch = head.partition("ref: refs/heads/")[2]
        return "" if branch == ".invalid" else branch  # what a reftable repository leaves there

    @property
    def commit(self) -> str:
        """That of HEAD. Empty outside git, before the first commit, and with reftables."""
        head = _read(os.path.join(self.git_dir, "HEAD")) if self.git_dir else ""
        if not head.startswith("ref: "):
            return head
        name = head.removeprefix("ref: ")
        common = self._common
        if loose := _read(os.path.join(common, name)):
            return loose
        packed = _read(os.path.join(common, "packed-refs"), most=-1).splitlines()
        return next((line.split()[0] for line in packed if line.endswith(f" {name}")), "")


def _real(folder: str) -> str:
    """A recorded folder may be no path that this system could have."""
    if len(folder) > _LONGEST_PATH:
        folder = fitted(folder)
    try:
        return os.path.realpath(folder)
    except ValueError:
        return os.path.realpath(folder.replace("\0", "?").encode("ascii", "replace").decode())


def _git_dir(folder: str) -> str:
    marker = os.path.join(folder, ".git")
    if pointer := _read(marker).partition("gitdir: ")[2]:
        marker = os.path.realpath(os.path.join(folder, pointer))
    return marker if os.path.isfile(os.path.join(marker, "HEAD")) else ""


def _read(path: str, most: int = 4096) -> str:
    try:
        with open(path, "rb") as stream:
            return stream.read(most).decode("utf-8", "replace").strip()
    except OSError:
        return ""
