"""Online backup, and a restore that checks the file first and keeps what it replaces."""

import os
import tempfile
from pathlib import Path

from waypost.errors import NotFoundError, RefusedError, StoreError
from waypost.home import Home, make_private_folder
from waypost.store import schema, sqlite
from waypost.store.columns import Clock, now


def back_up(home: Home, target: Path) -> Path:
    """Write a verified copy of the store. An older file at `target` survives a failure."""
    if target.resolve() == home.store.resolve():
        raise RefusedError(f"{target} is the store itself. Name another file.")
    if target.is_dir():
        raise RefusedError(f"{target} is a folder. Name a file, such as {target / 'waypost.db'}.")
    try:
        make_private_folder(target.parent)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".waypost-") as scratch:
            draft = Path(scratch, "backup.db")
            sqlite.copy(home.store, draft)
            sqlite.make_standalone(draft)
            _verify(draft, called=home.store)
            os.replace(draft, target)
    except OSError as error:
        raise StoreError(f"Cannot write {target}: {error.strerror}. Name another file.") from error
    return target


def restore_backup(home: Home, source: Path, clock: Clock = now) -> Path | None:
    """Make `source` the store, and return where the store that it replaced is kept."""
    if not source.is_file():
        raise NotFoundError(f"There is no file {source}. Name one that `waypost backup` wrote.")
    if source.resolve() == home.store.resolve():
        raise RefusedError(f"{source} is the store itself. Name a backup.")
    _verify(source, called=source)
    make_private_folder(home.data)
    kept = _keep_current(home, f"replaced-{clock():%Y%m%dT%H%M%S%f}.db")
    sqlite.copy(source, home.store)
    sqlite.use_write_ahead_log(home.store)
    return kept


def _verify(path: Path, called: Path) -> None:
    try:
        version, damage = sqlite.schema_version(path), sqlite.damage(path)
    except StoreError:
        version, damage = None, []
    if version is None or damage:
        problem = f"is damaged ({damage[0]})" if damage else "is not a readable Waypost store"
        raise StoreError(f"{called} {problem}. Nothing was changed. Try another backup.")
    schema.refuse_newer(version, called)


def _keep_current(home: Home, name: str) -> Path | None:
    if not home.store.exists():
        return None
    make_private_folder(home.backups)
    kept = home.backups / name
    try:
        sqlite.copy(home.store, kept)
        sqlite.make_standalone(kept)
    except StoreError:
        # Too damaged to copy as a database: move its bytes aside instead.
        for suffix in ("", "-wal", "-shm"):
            if (part := Path(f"{home.store}{suffix}")).exists():
                os.replace(part, f"{kept}{suffix}")
    return kept
