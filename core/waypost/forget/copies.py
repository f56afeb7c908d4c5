"""What may hold a forgotten thing outside the store: Waypost's other files, backups, exports."""

import json
import shutil
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any

from waypost.files import remove
from waypost.forget.text_match import Needle
from waypost.forget.traces import TELLING, Rows, Traces
from waypost.home import Home
from waypost.hook.spool import Spool
from waypost.store import backup
from waypost.store.columns import from_microseconds
from waypost.transfer.layout import is_export

_PASSING = ("spool", "marks", "logs", "headless")
_DRAFTS = ".waypost-*"
"""What a backup that was killed leaves behind."""
_DRAFTS_IN_THE_HOME = (_DRAFTS, "cache/*.tmp", "marks/*.tmp", ".backups.json.????????")
_ABANDONED_SECONDS = 10
_BLOCK, _OVERLAP = 1 << 22, 1 << 14


def sweep(home: Home, files: Iterable[Path], *, by_text: bool) -> None:
    """Remove the passing files that hold the text, or that nothing can vouch for."""
    remove_leftovers(home, _ABANDONED_SECONDS)
    if not by_text:
        Spool(str(home.data)).clear_faults()  # an error's message may quote an event
    for file in files:
        remove(str(file))


def passing_files_holding(home: Home, holds: Needle | None) -> list[Path]:
    files = (file for folder in _PASSING for file in (home.data / folder).rglob("*"))
    return sorted(file for file in files if file_holds(file, holds)) if holds else []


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


def holding(home: Home, traces: Traces, holds: Needle | None) -> tuple[list[Path], list[Path]]:
    """The backups and the exports, wherever Waypost wrote them."""
    drafts = (home.data.glob(f"{_DRAFTS}/*.db"), home.backups.glob(f"{_DRAFTS}/*.db"))
    copies = {*backup.known(home), *chain(*drafts)}
    exports = set(filter(_is_export, copies))
    backups = {path for path in copies - exports if _store_holds(path, traces, holds)}
    if holds:
        backups |= {path for path in {*home.backups.rglob("*")} - copies if file_holds(path, holds)}
    return sorted(backups), sorted(path for path in exports if _export_holds(path, traces, holds))


def _untouched_for(draft: Path) -> float:
    try:
        touched = max(path.stat().st_mtime for path in (draft, *draft.glob("*")))
    except OSError:
        return 0  # its writer has just finished
    return abs(time.time() - touched)


def _is_export(path: Path) -> bool:
    try:
        return is_export(path)
    except OSError:
        return False


def _export_holds(path: Path, traces: Traces, holds: Needle | None) -> bool:
    """One that cannot be read may hold anything."""

    def rows() -> Iterator[tuple[str, Any]]:
        with path.open("rb") as stream:
            lines = (json.loads(line) for line in stream if line.strip())
            yield from ((line["table"], line["row"]) for line in lines if "table" in line)

    try:
        is_traced = traces and traces.are_in(rows())
        return bool(is_traced or (holds and any(holds(*row.values()) for _, row in rows())))
    except (AttributeError, LookupError, OSError, RecursionError, TypeError, ValueError):
        return True


def _store_holds(path: Path, traces: Traces, holds: Needle | None) -> bool:
    """So may a backup."""
    try:
        address = f"{path.resolve().as_uri()}?immutable=1"
        with closing(sqlite3.connect(address, uri=True)) as db:
            db.text_factory = lambda text: text.decode("utf-8", "replace")
            listed = db.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage")
            tables = [name for (name,) in listed]
            is_traced = traces and traces.are_in(_telling_rows(db, tables))
            return bool(is_traced or (holds and any(map(holds, _texts(db, tables)))))
    except (sqlite3.Error, ArithmeticError, OSError, TypeError, ValueError):
        return True


def _telling_rows(db: sqlite3.Connection, tables: list[str]) -> Rows:
    for table in (name for name in TELLING if name in tables):
        columns = TELLING[table].split()
        listed = ", ".join(f'"{column}"' for column in columns)
        for values in db.execute(f"SELECT {listed} FROM {table}"):
            row = dict(zip(columns, values, strict=True))
            yield table, row | {name: _READERS[name](row[name]) for name in row.keys() & _READERS}


def _from_json(text: str | None) -> object:
    return text and json.loads(text)


_READERS: Mapping[str, Callable[[Any], object]] = {
    "at": from_microseconds,
    "before": _from_json,
    "after": _from_json,
}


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


def file_holds(path: Path, holds: Needle) -> bool:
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
