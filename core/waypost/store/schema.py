"""Brings a store to the current schema: backs it up first, and refuses a newer one."""

from pathlib import Path

from sqlmodel import Session

from waypost.errors import StoreError
from waypost.home import Home
from waypost.store.database import Database

# Known without loading Alembic, which would double the start-up time of every command.
REVISIONS = ("0001", "0002", "0003")
MIGRATIONS = Path(__file__).parent / "migrations"


def refuse_newer(version: str | None, name: Path | str) -> None:
    if version is not None and version not in REVISIONS:
        raise StoreError(
            f"{name} was written by a newer Waypost (schema {version}; this one knows "
            f"{REVISIONS[-1]}). It was left as it is. Upgrade Waypost to open it."
        )


def make_current(database: Database, home: Home | None = None) -> None:
    """An older store is first copied into the home's backups. The migration is all or nothing."""
    if _is_current(database, database.schema_version()):
        return
    with database.migrating() as db:
        # Another process may have done it while this one waited for its turn.
        if _is_current(database, version := database.schema_version()):
            return
        if version and home:
            from waypost.store.copying import write_file

            write_file(database, home.backups / f"schema-{version}.db")
        upgrade(db, REVISIONS[-1])


def upgrade(db: Session, revision: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    config.attributes["connection"] = db.connection()
    command.upgrade(config, revision)


def _is_current(database: Database, version: str | None) -> bool:
    refuse_newer(version, database.name)
    return version == REVISIONS[-1]
