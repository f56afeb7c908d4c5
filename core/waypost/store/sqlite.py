"""Everything that is true of SQLite alone."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event

from waypost.errors import StoreError
from waypost.home import make_private_file

WRITE_OPTION = "waypost_write"
LOCK_WAIT_SECONDS = 60

_PRAGMAS = (
    "synchronous = FULL",  # an acknowledged write survives a power cut
    "secure_delete = ON",  # a removed row leaves no bytes behind
    "cache_size = -32000",
    "temp_store = MEMORY",
)

_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))

_RESTORE = "It was left as it is. Restore a backup with `waypost backup --restore FILE`."
_WAYS_OUT = {
    "SQLITE_BUSY": "Another Waypost process holds it. Try again when that has finished.",
    "SQLITE_CANTOPEN": "Check that it is a file that you may write, or set WAYPOST_HOME.",
    "SQLITE_CORRUPT": _RESTORE,
    "SQLITE_FULL": "Free some disk space and try again; nothing that was saved is lost.",
    "SQLITE_NOTADB": _RESTORE,
    "SQLITE_READONLY": "Make it and its folder writable, or set WAYPOST_HOME.",
}


def limit_lock_wait(seconds: int) -> None:
    """For a whole process whose caller would give up long before `LOCK_WAIT_SECONDS`."""
    global LOCK_WAIT_SECONDS
    LOCK_WAIT_SECONDS = seconds


def make_engine(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        # No isolation level: the driver must not begin transactions on its own, as `_begin` does.
        connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None},
        json_serializer=_to_json,
        json_deserializer=_from_json,
        hide_parameters=True,
        max_overflow=-1,
    )
    event.listen(engine, "connect", _configure)
    event.listen(engine, "begin", _begin)
    return engine


# Most JSON columns of most events are empty, and that is worth a short cut in bulk.
def _to_json(value: object) -> str:
    return "[]" if value == [] else "{}" if value == {} else _ENCODER.encode(value)


def _from_json(text: str) -> object:
    return [] if text == "[]" else {} if text == "{}" else json.loads(text)


def _configure(connection: sqlite3.Connection, _record: Any) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    """A writer takes the lock before it reads: SQLite does not wait to upgrade a reader."""
    writes = connection.get_execution_options().get(WRITE_OPTION)
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")


def next_numbers(connection: Connection, table: str, count: int) -> range:
    """Row numbers that are free for the write in progress, so a batch is one statement."""
    spent = connection.exec_driver_sql("SELECT seq FROM sqlite_sequence WHERE name = ?", (table,))
    first = (spent.scalar() or 0) + 1
    return range(first, first + count)


def explain(error: BaseException, path: Path) -> StoreError:
    code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
    way_out = _WAYS_OUT.get(code, "Run `waypost doctor`.")
    return StoreError(f"Cannot use the store {path}: {error}. {way_out}")


@contextmanager
def _direct(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection outside any transaction, which maintenance statements need."""
    try:
        with closing(sqlite3.connect(path, LOCK_WAIT_SECONDS, isolation_level=None)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise explain(error, path) from error


def use_write_ahead_log(path: Path) -> None:
    with _direct(path) as connection:
        connection.execute("PRAGMA journal_mode = WAL")


def schema_version(path: Path) -> str | None:
    """The revision that the file is at; None if Waypost has not written to it."""
    with _direct(path) as connection:
        tables = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'")
        if not tables.fetchall():
            return None
        rows = connection.execute("SELECT version_num FROM alembic_version").fetchall()
    return str(rows[0][0]) if rows else None


def damage(path: Path) -> list[str]:
    """What the integrity check finds wrong."""
    with _direct(path) as connection:
        findings = connection.execute("PRAGMA integrity_check(5)").fetchall()
    return [finding for (finding,) in findings if finding != "ok"]


def copy(source: Path, target: Path) -> None:
    """A consistent copy, while others read and write either file."""
    make_private_file(target)
    with _direct(source) as origin, _direct(target) as destination:
        origin.backup(destination)


def make_standalone(path: Path) -> None:
    """One file that opens anywhere, with no log beside it."""
    with _direct(path) as connection:
        connection.execute("PRAGMA journal_mode = DELETE")


def scrub(path: Path) -> bool:
    """Rewrite the file without its free pages, and empty the log. False if a reader pins it."""
    with _direct(path) as connection:
        connection.execute("VACUUM")
        busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not busy
