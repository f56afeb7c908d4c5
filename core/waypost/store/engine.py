"""The store: transactions over the one database that a home uses."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from sqlmodel import Session

from waypost.home import Home
from waypost.store import schema
from waypost.store.database import Database, is_postgres
from waypost.store.postgres.server import PostgresServer
from waypost.store.postgres.vectors import distance_function
from waypost.store.sqlite import SqliteFile


@dataclass(frozen=True)
class StoreInfo:
    name: str
    """A path, or a URL without its password."""
    engine: str
    schema: str
    bytes: int
    shared: bool
    pgvector: bool = False


def database_at(place: Path | str) -> Database:
    """A file, or a server's URL. Its schema is as it was left."""
    return SqliteFile(place) if isinstance(place, Path) else PostgresServer(place)


class Store:
    """Safe to share between threads: each transaction takes a connection of its own."""

    def __init__(self, home: Home) -> None:
        self.path = home.store
        self.database = database_at(home.server or home.store)
        try:
            schema.make_current(self.database, home)
        except BaseException:
            self.close()
            raise

    def read(self) -> AbstractContextManager[Session]:
        """One consistent view of the store."""
        return self.database.read()

    def write(self) -> AbstractContextManager[Session]:
        """All or nothing, one writer at a time."""
        return self.database.write()

    def info(self) -> StoreInfo:
        database = self.database
        with database.read() as db:
            engine = db.get_bind().dialect.name
            sifts = is_postgres(db) and distance_function(db) is not None
        version = database.schema_version() or ""
        return StoreInfo(database.name, engine, version, database.size(), database.is_shared, sifts)

    def damage(self) -> list[str]:
        return self.database.damage()

    def scrub(self) -> bool:
        """Leave no byte of what was deleted. False if another process kept that from finishing."""
        return self.database.scrub()

    def close(self) -> None:
        self.database.close()
