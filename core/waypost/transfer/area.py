"""`wp.transfer`: export everything, and import whatever Waypost can read."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from sqlmodel import Session

from waypost.events.workspace import Workspace
from waypost.kinds import RefKind
from waypost.progress import OnProgress
from waypost.store import identity
from waypost.store.database import OvertakenError
from waypost.store.tables.decided import ProjectRow
from waypost.store.tables.evidence import ImportRow
from waypost.transfer.layout import Row, encoded

if TYPE_CHECKING:
    from waypost.events.coordinator import Coordinator
    from waypost.hosts.importer import Transcripts
    from waypost.transfer.imported import Imported
    from waypost.transfer.saving import Exported

Place = str | os.PathLike[str]


class Transfer:
    """The modules that do the work are imported at first use, which few commands come to."""

    def __init__(
        self,
        workspace: Workspace,
        coordinator: Callable[[], Coordinator],
        transcripts: Callable[[], Transcripts],
        drop_caches: Callable[[], None],
    ) -> None:
        self._workspace = workspace
        self._coordinator = coordinator
        self._transcripts = transcripts
        self._drop_caches = drop_caches

    def export(self, to: Place | IO[bytes], *, everything: bool = False) -> Exported:
        """Write this project, or every project, as JSONL to a file or a binary stream."""
        from waypost.transfer import saving

        lines = self._lines(everything)
        if isinstance(to, str | os.PathLike):
            return saving.save(lines, Path(to).expanduser(), self._workspace.home)
        return saving.write(lines, to)

    def lines(self, *, everything: bool = False) -> Iterator[dict[str, Any]]:
        """The lines of an export as objects, from one consistent view of the store."""
        yield from map(json.loads, map(encoded, self._lines(everything)))

    def _lines(self, everything: bool) -> Iterator[Row]:
        from waypost.transfer.exporting import lines

        workspace = self._workspace
        project = None if everything else workspace.known_project(workspace.checkout)
        with workspace.store.read() as db:
            family = identity.family(db, project) if project else ()
            yield from lines(db, None if everything else family)

    def import_(
        self,
        paths: Iterable[Place] | None = None,
        *,
        everywhere: bool = False,
        here: bool = False,
        revive: bool = False,
        memories: bool = False,
        on_progress: OnProgress | None = None,
    ) -> Imported:
        """Import exports, CSM databases, Claude Code's memory files and transcripts, as one run.

        With no `paths`, the transcripts in each host's usual place, or with `memories` Claude
        Code's memory files in theirs. The other arguments are those of `transcripts.import_`.
        """
        from waypost.transfer.imported import Imported
        from waypost.transfer.importing import Importing

        result = Imported()
        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        named = None if given is None else [Path(path).expanduser() for path in given]
        pinned = here and not (named is None and everywhere)
        importing = Importing(self._workspace, result, pinned, revive, on_progress)
        transcripts = named
        try:
            if named is None and memories:
                importing.take_usual_memories(everywhere=everywhere)
                transcripts = []
            elif named and all(map(Path.exists, named)):  # or else all are refused, below
                transcripts = [path for path in named if not importing.take(path)]
        finally:
            if not result.is_empty or result.known:  # a known event may have been retracted
                self._drop_caches()
                self._coordinator().catch_up()
                self._workspace.changed()
        if transcripts is None or transcripts:
            intake = self._transcripts().import_(
                transcripts,
                everywhere=everywhere,
                here=here,
                revive=revive,
                on_progress=on_progress,
                run=result.import_id,
            )
            result.add(intake)
        with self._workspace.store.read() as db:
            if not _still_stands(db, result):
                raise OvertakenError
        return result


def _still_stands(db: Session, result: Imported) -> bool:
    """A `forget` or a restore may have taken it away after its last write."""
    projects = (db.get(ProjectRow, RefKind.PROJECT.number(ref)) for ref in result.by_project)
    return all(projects) and not (result.import_id and db.get(ImportRow, result.import_id) is None)
