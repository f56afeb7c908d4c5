"""Shows that a backup can be restored: does so in a scratch place, and compares every row."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from sqlmodel import select

from waypost.home import Home, make_private_folder
from waypost.store import backup, sqlite
from waypost.store.copying import Fingerprint, fingerprints, write_file
from waypost.store.database import Database, take_time
from waypost.store.engine import Store
from waypost.store.tables.evidence import EventRow


@dataclass(frozen=True)
class TableCheck:
    name: str
    restored: int
    current: int
    """Rows in the restored copy, and in the store."""
    same: bool


@dataclass(frozen=True)
class Drill:
    file: Path | None
    """None if the backup was taken for the drill."""
    schema: str
    tables: Sequence[TableCheck]

    @property
    def differences(self) -> list[TableCheck]:
        return [table for table in self.tables if not table.same]

    @property
    def passed(self) -> bool:
        """An earlier backup may differ, since the store has moved on. A new one may not."""
        return self.file is not None or not self.differences


def drill(home: Home, database: Database, file: Path | None) -> Drill:
    """Nothing of the store, or of any repository, is changed."""
    make_private_folder(home.data)
    with tempfile.TemporaryDirectory(dir=home.data, prefix=".waypost-") as folder:
        source = file or Path(folder, "backup.db")
        if file:
            backup.verify(file)
            with database.read() as db:
                current = fingerprints(db)
        else:
            current = _back_up_and_tally(database, source)
        scratch = Home.locate(Path(folder, "home"))
        backup.restore_backup(scratch, source)
        with closing(Store(scratch)) as store, store.read() as db:
            restored = fingerprints(db)
        return Drill(file, sqlite.schema_version(source) or "", _compared(restored, current))


def _back_up_and_tally(database: Database, file: Path) -> dict[str, Fingerprint]:
    """Both of one moment. Writers wait for the backup alone."""
    with ExitStack() as stack:
        with database.write() as turn:
            take_time(turn)
            view = stack.enter_context(database.read())
            view.exec(select(EventRow.id).limit(1)).all()  # a view begins at its first read
            write_file(database, file)
        return fingerprints(view)


def _compared(
    restored: Mapping[str, Fingerprint], current: Mapping[str, Fingerprint]
) -> list[TableCheck]:
    return [
        TableCheck(name, restored[name].rows, fingerprint.rows, restored[name] == fingerprint)
        for name, fingerprint in sorted(current.items())
    ]
