"""On a server, a place is one machine's: a teammate's folder of the same path is another."""

import re
from pathlib import Path
from uuid import uuid4

from waypost.events.workspace import Workspace
from waypost.home import PRIVATE_FILE, make_private_folder, write_atomically

_TAGGED = re.compile(r"machine ([0-9a-f]{12}):(.*)", re.DOTALL)


class Machine:
    """Reads and writes `PlaceRow.root`. A local store takes every place for its own."""

    def __init__(self, workspace: Workspace) -> None:
        is_shared = workspace.store.database.is_shared
        self._name = _name_in(workspace.home.data) if is_shared else ""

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


def _name_in(data: Path) -> str:
    """A host's name would not do: a laptop's changes with its network."""
    file = data / "machine"
    if not file.exists():
        from filelock import FileLock

        make_private_folder(data)
        with FileLock(data / "machine.lock", mode=PRIVATE_FILE):
            if not file.exists():
                write_atomically(file, uuid4().hex[:12])
    return file.read_text(encoding="utf-8").strip()
