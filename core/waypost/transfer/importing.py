"""Tells the formats apart, and imports each in its own way."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlmodel import select

from waypost.errors import InputError
from waypost.events.model import Skip
from waypost.events.placement import checkout_of
from waypost.events.workspace import Workspace
from waypost.progress import OnProgress
from waypost.store import identity
from waypost.store.tables.evidence import CheckoutRow
from waypost.transfer import claude_memory, csm, exports
from waypost.transfer.foreign_import import ForeignImport, ForeignSource
from waypost.transfer.imported import Imported
from waypost.transfer.layout import is_export


@dataclass(frozen=True)
class Importing:
    workspace: Workspace
    result: Imported
    here: bool
    revive: bool
    on_progress: OnProgress | None

    def take(self, path: Path) -> bool:
        """False for what is in none of these formats, and so may be a transcript."""
        try:
            if path.is_file() and is_export(path):
                self._export(path)
            elif path.is_file() and csm.is_database(path):
                self._adopt(csm.read(path))
            elif path.exists() and claude_memory.is_memory(path):
                self._memory_files(path, claude_memory.folder_of(path, self._known()))
            else:
                return False
        except PermissionError:
            return False  # the reader of transcripts reports it
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check the file.") from error
        return True

    def take_usual_memories(self, *, everywhere: bool) -> None:
        for path, folder in self._usual_memories(everywhere):
            self._memory_files(path, folder)

    def _usual_memories(self, everywhere: bool) -> Iterator[tuple[Path, str]]:
        workspace, known = self.workspace, self._known()
        if chosen := claude_memory.chosen_place(workspace.checkout.root):
            yield chosen, ""
        for path in claude_memory.usual_places():
            if folder := claude_memory.folder_of(path, known):
                family = () if everywhere else workspace.family
                if everywhere or workspace.known_project(checkout_of(folder)) in family:
                    yield path, folder
            elif everywhere:
                why = "memories of an unknown project: name the folder, with --project"
                self.result.skipped.append(Skip(str(path), 0, why))

    def _known(self) -> Sequence[str]:
        checkout = self.workspace.checkout
        with self.workspace.store.read() as db:
            return [checkout.repository, checkout.root, *db.exec(select(CheckoutRow.path))]

    def _memory_files(self, path: Path, folder: str) -> None:
        here = identity.fingerprint(self.workspace.checkout)
        self._adopt(claude_memory.read(path, folder, here.remote or here.path))

    def _adopt(self, source: ForeignSource) -> None:
        ForeignImport(self.workspace, source, self.result, here=self.here, revive=self.revive).run()

    def _export(self, path: Path) -> None:
        size, done, told = os.path.getsize(path), 0, 0

        def on_line(length: int) -> None:
            nonlocal done, told
            done += length
            if self.on_progress and done - told > size // 100:
                self.on_progress(told := min(done, size), size)

        exports.take_in(
            self.workspace, path, self.result, here=self.here, revive=self.revive, on_line=on_line
        )
