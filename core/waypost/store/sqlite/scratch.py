"""Tables in memory, for deriving something that is not to be kept."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import create_engine
from sqlmodel import Session, SQLModel


@contextmanager
def scratch_tables() -> Iterator[Session]:
    """Every table of the store, empty. Nothing reaches the disk, whichever engine is in use."""
    engine = create_engine("sqlite://", hide_parameters=True)
    try:
        SQLModel.metadata.create_all(engine)
        with Session(engine) as db:
            yield db
    finally:
        engine.dispose()
