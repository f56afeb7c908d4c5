"""`wp.imports`: the runs of `import`, each of which `forget` can take back."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlmodel import col, func, select

from waypost.errors import NotFoundError
from waypost.events.workspace import Workspace
from waypost.refs import RefKind
from waypost.store.tables.evidence import EventRow, ImportRow, TranscriptRow


@dataclass(frozen=True)
class ImportRun:
    ref: str
    at: datetime
    events: int
    sessions: int


class Imports:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self) -> Sequence[ImportRun]:
        """Of every project, the latest first."""
        distinct_sessions = func.count(col(EventRow.session_id).distinct())
        query = (
            select(ImportRow.id, ImportRow.at, func.count(), distinct_sessions)
            .join(EventRow, col(EventRow.import_id) == ImportRow.id)
            .group_by(col(ImportRow.id))
            .order_by(col(ImportRow.id).desc())
        )
        with self._workspace.store.read() as db:
            return [
                ImportRun(RefKind.IMPORT.ref(number), at, events, sessions)
                for number, at, events, sessions in db.exec(query)
            ]

    def get(self, ref: str) -> ImportRun:
        wanted = RefKind.IMPORT.ref(RefKind.IMPORT.number(ref))
        for run in self.list():
            if run.ref == wanted:
                return run
        raise NotFoundError(f"There is no import {ref}. `waypost imports` lists them.")

    def holders(self, paths: Iterable[str | os.PathLike[str]]) -> Sequence[str]:
        """The refs of the projects that hold events from these files, or from these folders."""
        redact = self._workspace.redactor.text
        named = {Path(redact(os.path.realpath(os.path.expanduser(path)))) for path in paths}
        query = select(TranscriptRow.path, EventRow.project_id).join(
            EventRow, col(EventRow.transcript_id) == TranscriptRow.id
        )
        with self._workspace.store.read() as db:
            sources = [(Path(path), number) for path, number in db.exec(query.distinct())]
        numbers = {number for path, number in sources if named & {path, *path.parents}}
        return [RefKind.PROJECT.ref(number) for number in sorted(numbers)]
