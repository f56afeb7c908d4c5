"""Many rows at a time, without the cost of an ORM object for each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from sqlalchemy import Table
from sqlmodel import Session, SQLModel

from waypost.store import sqlite

Value = TypeVar("Value")

_MOST_PARAMETERS = 900


def table_of(model: type[SQLModel]) -> Table:
    return SQLModel.metadata.tables[str(model.__tablename__)]


def chunks(values: Iterable[Value]) -> Iterator[list[Value]]:
    """Pieces small enough for an `IN (…)` on any engine."""
    everything = list(values)
    for start in range(0, len(everything), _MOST_PARAMETERS):
        yield everything[start : start + _MOST_PARAMETERS]


def insert_all(db: Session, model: type[SQLModel], rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        db.connection().execute(table_of(model).insert(), rows)


def insert_missing(db: Session, model: type[SQLModel], rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert the rows whose primary key is not there yet."""
    if rows:
        db.connection().execute(table_of(model).insert().prefix_with("OR IGNORE"), rows)


def next_numbers(db: Session, model: type[SQLModel], count: int) -> Sequence[int]:
    return sqlite.next_numbers(db.connection(), table_of(model).name, count)
