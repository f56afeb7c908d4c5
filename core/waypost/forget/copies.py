"""What may hold a forgotten thing outside the store: Waypost's other files, and the backups."""

import shutil
import sqlite3
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import chain
from pathlib import Path

from waypost.files import remove
from waypost.forget.erase_plan import Doomed, table_for
from waypost.forget.text_match import Needle
from waypost.home import Home
from waypost.hook.spool import Spool
from waypost.refs import RefKind
from waypost.store import backup
from waypost.store.bulk import chunks

_PASSING = ("spool", "marks", "logs", "headless")
_DRAFTS = ".waypost-*"
"""What a backup that was killed leaves behind."""
_DRAFTS_IN_THE_HOME = (_DRAFTS, "cache/*.tmp", "marks/*.tmp", ".backups.json.????????")
_ABANDONED_SECONDS = 10
_BLOCK, _OVERLAP = 1 << 22, 1 << 14


def sweep(home: Home, holds: Needle | None) -> None:
    """Remove the passing files that hold the text, or that nothing can vouch for."""
    remove_leftovers(home, _ABANDONED_SECONDS)
    if holds is None:
        Spool(str(home.data)).clear_faults()  # an error's message may quote an event
        return
    for file in passing_files_holding(home, holds):
        remove(str(file))


def passing_files_holding(home: Home, holds: Needle | None) -> list[Path]:
    files = (file for folder in _PASSING for file in (home.data / folder).rglob("*"))
    return sorted(file for file in files if _file_holds(file, holds)) if holds else []


def leftovers(home: Home, untouched_seconds: float) -> list[Path]:
    """The drafts of processes that were killed."""
    drafts = chain(home.backups.glob(_DRAFTS), *map(home.data.glob, _DRAFTS_IN_THE_HOME))
    return [
        *map(Path, Spool(str(home.data)).abandoned(untouched_seconds)),
        *(draft for draft in drafts if _untouched_for(draft) > untouched_seconds),
    ]


def remove_leftovers(home: Home, untouched_seconds: float) -> None:
    for path in leftovers(home, untouched_seconds):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            remove(str(path))


def backups_holding(home: Home, doomed: Doomed, holds: Needle | None) -> list[Path]:
    """Those that Waypost keeps, and those that `waypost backup` wrote elsewhere."""
    drafts = (home.data.glob(f"{_DRAFTS}/*.db"), home.backups.glob(f"{_DRAFTS}/*.db"))
    stores = {*backup.known(home), *chain(*drafts)}
    found = {path for path in stores if _store_holds(path, doomed, holds)}
    if holds:
        found |= {path for path in {*home.backups.rglob("*")} - stores if _file_holds(path, holds)}
    return sorted(found)


def _untouched_for(draft: Path) -> float:
    try:
        touched = max(path.stat().st_mtime for path in (draft, *draft.glob("*")))
    except OSError:
        return 0  # its writer has just finished
    return abs(time.time() - touched)


def _store_holds(path: Path, doomed: Doomed, holds: Needle | None) -> bool:
    """One that cannot be read may hold anything."""
    try:
        address = f"{path.resolve().as_uri()}?immutable=1"
        with closing(sqlite3.connect(address, uri=True)) as db:
            db.text_factory = lambda text: text.decode("utf-8", "replace")
            listed = db.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage")
            tables = [name for (name,) in listed]
            if any(_has_rows(db, *rows) for rows in _rows(doomed).items() if rows[0] in tables):
                return True
            if _has_history(db, doomed):
                return True
            return bool(holds and any(map(holds, _texts(db, tables))))
    except (sqlite3.Error, OSError):
        return True


def _rows(doomed: Doomed) -> Mapping[str, set[int]]:
    """A number is never given twice, so a row that has it is the same record."""
    return {table_for(kind).name: numbers for kind, numbers in doomed.records.items()} | {
        "belief": doomed.records[RefKind.BELIEF],
        "event": doomed.events,
        "project": doomed.projects,
        "page": doomed.pages.pages,
        "piece": doomed.pieces.pieces,
        "compaction": doomed.pieces.runs,
    }


def _has_rows(db: sqlite3.Connection, table: str, numbers: set[int]) -> bool:
    queries = (
        f"SELECT 1 FROM {table} WHERE id IN ({','.join(map(str, s))})" for s in chunks(numbers)
    )
    return any(db.execute(query).fetchone() for query in queries)


def _has_history(db: sqlite3.Connection, doomed: Doomed) -> bool:
    """A record whose making was undone has no row."""
    refs = doomed.refs
    return any(ref in refs for (ref,) in db.execute("SELECT DISTINCT ref FROM change"))


def _texts(db: sqlite3.Connection, tables: list[str]) -> Iterator[str]:
    for table in tables:
        quoted = table.replace('"', '""')
        for row in db.execute(f'SELECT * FROM "{quoted}"'):
            yield "\0".join(map(_as_text, row))


def _as_text(value: object) -> str:
    if not isinstance(value, bytes):
        return value if isinstance(value, str) else ""
    try:
        return zlib.decompress(value).decode("utf-8", "replace")
    except zlib.error:
        return value.decode("utf-8", "replace")


def _file_holds(path: Path, holds: Needle) -> bool:
    try:
        with path.open("rb") as stream:
            tail = b""
            while block := stream.read(_BLOCK):
                if holds((tail + block).decode("utf-8", "replace")):
                    return True
                tail = block[-_OVERLAP:]
    except OSError:
        return False  # a folder, or gone meanwhile
    return False
