"""The store: transactions over one database."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session

from waypost.errors import StoreError
from waypost.home import Home, make_private_file, make_private_folder
from waypost.store import schema, sqlite


class Store:
    """Safe to share between threads: each transaction takes a connection of its own."""

    def __init__(self, home: Home) -> None:
        self.path = home.store
        self._reader = sqlite.make_engine(self.path)
        self._writer = self._reader.execution_options(**{sqlite.WRITE_OPTION: True})
        try:
            make_private_folder(home.data)
            make_private_file(self.path)
            schema.make_current(self._reader, home)
        except OSError as error:
            raise StoreError(
                f"Cannot create the store in {home.data}: {error.strerror}. "
                "Make that a folder that you may write, or set WAYPOST_HOME."
            ) from error
        except DBAPIError as error:
            raise sqlite.explain(error.orig or error, self.path) from error

    def read(self) -> AbstractContextManager[Session]:
        """One consistent view of the store."""
        return self._transaction(self._reader)

    def write(self) -> AbstractContextManager[Session]:
        """All or nothing, one writer at a time."""
        return self._transaction(self._writer)

    def damage(self) -> list[str]:
        return sqlite.damage(self.path)

    def scrub(self) -> bool:
        """Leave no byte of what was deleted. False if another process kept that from finishing."""
        return sqlite.scrub(self.path)

    def close(self) -> None:
        self._reader.dispose()

    @contextmanager
    def _transaction(self, engine: Engine) -> Iterator[Session]:
        try:
            with Session(engine, expire_on_commit=False) as db, db.begin():
                yield db
        except DBAPIError as error:
            raise sqlite.explain(error.orig or error, self.path) from error
