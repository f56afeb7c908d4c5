"""`wp.imports`: the runs of `import`, each of which `forget` can take back."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlmodel import col, func, select

from waypost.errors import NotFoundError
from waypost.events.workspace import Workspace
from waypost.kinds import RefKind, parse_ref
from waypost.store.tables.bookkeeping import ImportedRow
from waypost.store.tables.evidence import EventRow, ImportRow, TranscriptRow

IMPORTING = "import"
"""The action of the operations that bring in another tool's memories and rules."""
_NO_RECORDS = (RefKind.PROJECT, RefKind.OPERATION)


@dataclass(frozen=True)
class ImportRun:
    ref: str
    at: datetime
    events: int
    sessions: int
    records: int = 0
    """The memories, rules and other records that it made."""


class Imports:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self) -> Sequence[ImportRun]:
        """Of every project, the latest first."""
        distinct_sessions = func.count(col(EventRow.session_id).distinct())
        recorded = select(EventRow.import_id, func.count(), distinct_sessions)
        made = select(ImportedRow.import_id, ImportedRow.ref)
        with self._workspace.store.read() as db:
            counts = db.exec(recorded.group_by(col(EventRow.import_id)))
            events = {number: (count, sessions) for number, count, sessions in counts}
            kinds = [(number, parse_ref(ref)[0]) for number, ref in db.exec(made)]
            runs = db.exec(select(ImportRow).order_by(col(ImportRow.id).desc())).all()
        records = Counter(number for number, kind in kinds if kind not in _NO_RECORDS)
        used = events.keys() | {number for number, _ in kinds}
        return [
            ImportRun(
                RefKind.IMPORT.ref(run.id),
                run.at,
                *events.get(run.id, (0, 0)),
                records.get(run.id, 0),
            )
            for run in runs
            if run.id in used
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
