"""The store: transactions over the one database that a home uses."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

from sqlmodel import Session

from waypost.files import SCRUB_NOTE
from waypost.home import Home, make_private_file
from waypost.store import schema
from waypost.store.database import (
    SCRUB_WAIT_SECONDS,
    Database,
    OvertakenError,
    current_generation,
    is_postgres,
)
from waypost.store.machine import MACHINE, name_in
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
    if isinstance(place, Path):
        return SqliteFile(place)
    from waypost.store.postgres.server import PostgresServer

    return PostgresServer(place)


class Store:
    """Safe to share between threads: each transaction takes a connection of its own.

    It follows the home: after `store use` or a salvage, the next transaction is on the new store.
    """

    def __init__(self, home: Home) -> None:
        self.path = home.store
        self._home = home
        self._scrub_note = home.data / SCRUB_NOTE
        self._lock = Lock()
        self._opened = 0
        self._open()

    @property
    def database(self) -> Database:
        with self._lock:
            if _whereabouts(self._home) not in (self._found_at, None):
                former = self._database
                self._open()
                former.close()
            return self._database

    @property
    def machine(self) -> str:
        """This one's name on a server. A local store needs none."""
        return name_in(self._home.data) if self._database.is_shared else ""

    def read(self) -> AbstractContextManager[Session]:
        """One consistent view of the store."""
        return self.database.read()

    @contextmanager
    def write(self, since: str | None = None) -> Iterator[Session]:
        """All or nothing, one writer at a time. Refused unless the generation is still `since`."""
        while True:
            with (database := self.database).write() as db:
                db.connection()  # takes the turn
                if database is not self.database:
                    continue  # the home moved on while this waited for its turn
                if since is not None and since != self.generation(db):
                    raise OvertakenError
                db.info[MACHINE] = lambda: self.machine
                yield db
                return

    def generation(self, db: Session | None = None) -> str:
        """Row numbers that were read while it had this value hold for as long as it keeps it."""
        with nullcontext(db) if db else self.read() as view:
            return f"{self._opened} {current_generation(view)}"

    def _open(self) -> None:
        server = self._home.server
        database = database_at(server or self.path)
        found_at = server or _whereabouts(self._home)
        try:
            make_current(database, self._home)
        except BaseException:
            database.close()
            raise
        self._database, self._found_at = database, found_at
        self._opened += 1

    def info(self) -> StoreInfo:
        database = self.database
        with database.read() as db:
            engine = db.get_bind().dialect.name
            sifts = is_postgres(db) and distance_function(db) is not None
        version = database.schema_version() or ""
        return StoreInfo(database.name, engine, version, database.size(), database.is_shared, sifts)

    def damage(self) -> list[str]:
        return self.database.damage()

    def scrub(self, wait_seconds: float = SCRUB_WAIT_SECONDS) -> bool:
        """Leave no byte of what was deleted. False if another process kept that from finishing.

        It is then owed, as it is if this process is killed, and the next command tries again.
        """
        with suppress(OSError):  # on a full disk, trying matters more
            make_private_file(self._scrub_note)
        if is_done := self.database.scrub(wait_seconds):
            self._scrub_note.unlink(missing_ok=True)
        return is_done

    @property
    def owes_scrub(self) -> bool:
        return self._scrub_note.exists()

    def close(self) -> None:
        self._database.close()


def _whereabouts(home: Home) -> str | int | None:
    """A server's URL, or the file's own number. None while there is no file."""
    try:
        return home.server or home.store.stat().st_ino
    except OSError:
        return None


def make_current(database: Database, home: Home | None = None) -> None:
    """An older store is first copied into the home's backups. The migration is all or nothing."""
    if schema.is_current(database, database.schema_version()):
        return
    with database.migrating() as db:
        # Another process may have done it while this one waited for its turn.
        if schema.is_current(database, version := database.schema_version()):
            return
        if version and home:
            from waypost.store.copying import write_file

            write_file(database, home.backups / f"schema-{version}.db")
        schema.upgrade(db, schema.REVISIONS[-1])
