"""Everything that is true of SQLite alone."""

from waypost.store.database import WRITE_OPTION, Database, limit_lock_wait
from waypost.store.sqlite.file import (
    SqliteFile,
    copy,
    damage,
    explain,
    make_engine,
    make_standalone,
    schema_version,
    scrub,
    use_write_ahead_log,
)
from waypost.store.sqlite.rows import next_numbers

LOCK_WAIT_SECONDS = Database.lock_wait_seconds
"""The usual wait. `limit_lock_wait` shortens it."""

__all__ = [
    "LOCK_WAIT_SECONDS",
    "WRITE_OPTION",
    "SqliteFile",
    "copy",
    "damage",
    "explain",
    "limit_lock_wait",
    "make_engine",
    "make_standalone",
    "next_numbers",
    "schema_version",
    "scrub",
    "use_write_ahead_log",
]
