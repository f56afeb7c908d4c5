"""A store in one file."""

import json
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.dialects import registry
from sqlalchemy.dialects.sqlite.pysqlite import SQLiteDialect_pysqlite
from sqlmodel import Session

from waypost.errors import FREE_SPACE, MEND_STORE, StoreError, way_out_of
from waypost.home import PRIVATE_FILE, make_private_file, make_private_folder
from waypost.store.database import (
    ENGINE_OPTIONS,
    WRITE_OPTION,
    Database,
    Interchangeable,
    take_time,
    to_json,
)

_PRAGMAS = (
    "synchronous = FULL",  # an acknowledged write survives a power cut
    "secure_delete = ON",  # a removed row leaves no bytes behind
    "foreign_keys = ON",
    "cache_size = -32000",
    "temp_store = MEMORY",
)

_LEAST_ROOM = 1 << 20
_PAGES_A_STEP = 16
_RESTORE = f"It was left as it is. {MEND_STORE}"
_WAYS_OUT = {
    "SQLITE_BUSY": "Another Waypost process holds it. Try again when that has finished.",
    "SQLITE_CANTOPEN": "Check that it is a file that you may write, or set WAYPOST_HOME.",
    "SQLITE_CORRUPT": _RESTORE,
    "SQLITE_FULL": FREE_SPACE,
    "SQLITE_NOTADB": _RESTORE,
    "SQLITE_READONLY": "Make it and its folder writable, or set WAYPOST_HOME.",
}


class SqliteDialect(Interchangeable, SQLiteDialect_pysqlite):
    supports_statement_cache = True


registry.register("sqlite.waypost", __name__, SqliteDialect.__name__)


class SqliteFile(Database):
    is_shared = False

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            make_private_folder(path.parent)
            make_private_file(path)
        except OSError as error:
            raise StoreError(
                f"Cannot create the store in {path.parent}: {error.strerror}. "
                + way_out_of(error, "Make that a folder that you may write, or set WAYPOST_HOME.")
            ) from error
        engine = create_engine(
            URL.create("sqlite+waypost", database=str(path)),
            # No isolation level: the driver must not begin transactions, as `_begin` does.
            connect_args={"timeout": self.lock_wait_seconds, "isolation_level": None},
            json_serializer=to_json,
            json_deserializer=_from_json,
            **ENGINE_OPTIONS,
        )
        event.listen(engine, "connect", _configure)
        event.listen(engine, "begin", _begin)
        super().__init__(str(path), engine, engine.execution_options(**{WRITE_OPTION: True}))

    def schema_version(self) -> str | None:
        return schema_version(self.path)

    @contextmanager
    def migrating(self) -> Iterator[Session]:
        from filelock import FileLock

        # SQLite does not wait for others when it changes the journal's mode.
        with FileLock(self.path.with_name("schema.lock"), mode=PRIVATE_FILE):
            use_write_ahead_log(self.path)
            with self.write() as db:
                take_time(db)
                yield db

    def size(self) -> int:
        return self.path.stat().st_size

    def damage(self) -> list[str]:
        return damage(self.path)

    def scrub(self, wait_seconds: float) -> bool:
        """Rewrite the file without its free pages, and empty the log, unless a reader pins it."""
        if not _empty_log(self.path, wait_seconds):
            return False  # a rewrite would only add the whole file to the log
        with _direct(self.path) as connection:
            connection.execute("VACUUM")
        return _empty_log(self.path, wait_seconds)

    def explain(self, error: BaseException) -> StoreError:
        return _explain(error, self.path)

    def _lacks_an_owner(self, error: BaseException | None) -> bool:
        return getattr(error, "sqlite_errorname", "") == "SQLITE_CONSTRAINT_FOREIGNKEY"


def _from_json(text: str) -> object:
    return [] if text == "[]" else {} if text == "{}" else json.loads(text)


def _configure(connection: sqlite3.Connection, _record: Any) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    """A writer takes the lock before it reads: SQLite does not wait to upgrade a reader."""
    writes = connection.get_execution_options().get(WRITE_OPTION)
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")


def _explain(error: BaseException, path: Path) -> StoreError:
    code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
    way_out = _WAYS_OUT.get(code, "Run `waypost doctor`.")
    # With no room for its log or that log's index, SQLite reports only that a write failed.
    if code in ("SQLITE_IOERR", "SQLITE_CANTOPEN") and _is_full(path.parent):
        way_out = FREE_SPACE
    return StoreError(f"Cannot use the store {path}: {error}. {way_out}")


def _is_full(folder: Path) -> bool:
    try:
        return shutil.disk_usage(folder).free < _LEAST_ROOM
    except OSError:
        return False


@contextmanager
def _direct(path: Path, wait_seconds: float | None = None) -> Iterator[sqlite3.Connection]:
    """A connection outside any transaction, which maintenance statements need."""
    try:
        wait = Database.lock_wait_seconds if wait_seconds is None else wait_seconds
        with closing(sqlite3.connect(path, timeout=wait, isolation_level=None)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise _explain(error, path) from error


def _empty_log(path: Path, wait_seconds: float) -> bool:
    with _direct(path, wait_seconds) as connection:
        busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not busy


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


def overwrite(source: Path, target: Path, first: Callable[[], None]) -> None:
    """As `copy`, but calls `first` once nobody else can write to `target`, still as it was."""
    due = [first]

    def on_step(status: int, _left: int, _pages: int) -> None:
        if status == sqlite3.SQLITE_OK and due:
            due.pop()()

    with _direct(source) as origin, _direct(target) as destination:
        # The first step takes the lock, and the last commits. Even an empty store needs several.
        origin.backup(destination, pages=_PAGES_A_STEP, progress=on_step)


def make_standalone(path: Path) -> None:
    """One file that opens anywhere, with no log beside it."""
    with _direct(path) as connection:
        connection.execute("PRAGMA journal_mode = DELETE")


# --- Tables in memory, for deriving something that is not to be kept.


@contextmanager
def scratch_tables() -> Iterator[Session]:
    """Every table of the store, empty. Nothing reaches the disk, whichever engine is in use."""
    from waypost.store.tables.catalog import metadata

    engine = create_engine("sqlite://", hide_parameters=True)
    try:
        metadata.create_all(engine)
        with Session(engine) as db:
            yield db
    finally:
        engine.dispose()
