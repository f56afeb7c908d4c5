"""Everything that is true of SQLite alone."""

from waypost.store.database import limit_lock_wait
from waypost.store.sqlite.file import (
    SqliteFile,
    copy,
    damage,
    make_standalone,
    overwrite,
    schema_version,
    use_write_ahead_log,
)

__all__ = [
    "SqliteFile",
    "copy",
    "damage",
    "limit_lock_wait",
    "make_standalone",
    "overwrite",
    "schema_version",
    "use_write_ahead_log",
]
