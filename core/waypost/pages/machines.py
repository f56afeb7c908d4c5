"""On a server, a place is one machine's: a teammate's folder of the same path is another."""

import re
from pathlib import Path

from waypost.events.workspace import Workspace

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
