"""Brings a store to the current schema: backs it up first, and refuses a newer one."""

from pathlib import Path

from sqlalchemy import Engine

from waypost.errors import StoreError
from waypost.home import PRIVATE_FILE, Home, make_private_folder
from waypost.store import sqlite

# Known without loading Alembic, which would double the start-up time of every command.
REVISIONS = ("0001",)
MIGRATIONS = Path(__file__).parent / "migrations"


def refuse_newer(version: str | None, path: Path) -> None:
    if version is not None and version not in REVISIONS:
        raise StoreError(
            f"{path} was written by a newer Waypost (schema {version}; this one knows "
            f"{REVISIONS[-1]}). It was left as it is. Upgrade Waypost to open it."
        )


def make_current(engine: Engine, home: Home) -> None:
    if sqlite.schema_version(home.store) == REVISIONS[-1]:
        return
    from filelock import FileLock

    with FileLock(home.data / "schema.lock", mode=PRIVATE_FILE):
        version = sqlite.schema_version(home.store)
        refuse_newer(version, home.store)
        if version == REVISIONS[-1]:
            return
        if version is not None:
            make_private_folder(home.backups)
            kept = home.backups / f"schema-{version}.db"
            sqlite.copy(home.store, kept)
            sqlite.make_standalone(kept)
        sqlite.use_write_ahead_log(home.store)
        _upgrade(engine)


def _upgrade(engine: Engine) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with engine.execution_options(**{sqlite.WRITE_OPTION: True}).begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
