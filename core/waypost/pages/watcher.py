"""Indexes changes as they happen. The file system only says when to look: `refresh` looks."""

import logging
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from waypost.errors import WaypostError
from waypost.events.workspace import Workspace
from waypost.pages.files import is_hidden
from waypost.pages.indexing import refresh
from waypost.pages.model import PageChange
from waypost.pages.places import visible_folders

OnChange = Callable[[Sequence[PageChange]], None]

LOOK_SECONDS = 1.0
"""How often it asks whether a folder was added, created or replaced."""
_QUIET_MILLISECONDS = 100
"""An editor's save takes several steps, which are over by then."""
_POLL_SECONDS = 3.0

logger = logging.getLogger(__name__)


class Watcher:
    def __init__(
        self, workspace: Workspace, stop: threading.Event, on_change: OnChange | None
    ) -> None:
        self._workspace = workspace
        self._stop = stop
        self._on_change = on_change

    def run(self) -> None:
        while not self._stop.is_set():
            try:
                self._follow(self._roots())
            except (WaypostError, OSError, RuntimeError) as error:
                # A busy store, or a system that has no watches left: this becomes polling.
                logger.warning("Cannot watch pages just now: %s", error)
                self._stop.wait(_POLL_SECONDS)

    def _follow(self, roots: dict[Path, tuple[int, int]]) -> None:
        """Until the folders are other ones."""
        self._look()
        if not roots:
            while not self._stop.wait(LOOK_SECONDS) and not self._roots():
                pass
            return
        import watchfiles

        def matters(_: object, path: str) -> bool:
            inside = (Path(path).relative_to(r) for r in roots if Path(path).is_relative_to(r))
            return not any(map(is_hidden, next(inside, Path()).parts))

        batches = watchfiles.watch(
            *roots,
            watch_filter=matters,
            step=_QUIET_MILLISECONDS,
            stop_event=self._stop,
            rust_timeout=int(LOOK_SECONDS * 1000),
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        # A change can slip in before a new folder's watch is set, so a last look follows each.
        is_due = True
        with closing(batches):
            for batch in batches:
                if batch or is_due:
                    self._look()
                is_due = bool(batch)
                if self._roots() != roots:
                    return

    def _look(self) -> None:
        changes = refresh(self._workspace).changes
        if changes and self._on_change:
            self._on_change(changes)

    def _roots(self) -> dict[Path, tuple[int, int]]:
        """A folder that was deleted and made again needs a new watch, and may reuse its inode."""
        existing = (f.root for f in visible_folders(self._workspace) if os.path.isdir(f.root))
        return {root: ((found := root.stat()).st_ino, found.st_ctime_ns) for root in existing}
