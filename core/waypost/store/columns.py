"""Column types that read and sort alike on every engine."""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from sqlalchemy import (
    BigInteger,
    Dialect,
    ForeignKey,
    Integer,
    TypeDecorator,
)
from sqlmodel import JSON, Field, SQLModel

from waypost.store.digests import digest as digest

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

Clock = Callable[[], datetime]
LEAP = timedelta(days=60)
"""A clock that moves so far at once may be wrong."""

# SQLite numbers rows only through a column that is declared exactly INTEGER.
Serial = BigInteger().with_variant(Integer(), "sqlite")


class Row(SQLModel):
    """The base of tables that are never validated: building validators would slow every command."""

    model_config = SQLModel.model_config | {"defer_build": True}


class Timestamp(TypeDecorator[datetime]):
    """An aware time, stored as microseconds since the epoch."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else (value - _EPOCH) // _MICROSECOND

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else from_microseconds(value)


def from_microseconds(stored: int) -> datetime:
    return _EPOCH + stored * _MICROSECOND


def serial() -> Any:
    """A primary key that the engine fills in at the first flush."""
    return Field(default=None, primary_key=True, sa_type=Serial)


def big(default: int | None = 0, **options: Any) -> Any:
    return Field(default=default, sa_type=BigInteger, **options)


def owner(table: str, default: int | None = 0, **options: Any) -> Any:
    """The number of a row that must exist when the write commits, in whatever order it is made."""
    key = ForeignKey(f"{table}.id", deferrable=True, initially="DEFERRED")
    return big(default, sa_column_args=[key], **options)


def moment(**options: Any) -> Any:
    return Field(sa_type=Timestamp, **options)


def json_list() -> Any:
    return Field(default_factory=list, sa_type=JSON)


def json_object() -> Any:
    return Field(default_factory=dict, sa_type=JSON)


def now() -> datetime:
    return datetime.now(UTC)


Value = TypeVar("Value")
_MOST_PARAMETERS = 900


def chunks(values: Iterable[Value]) -> Iterator[list[Value]]:
    """Pieces small enough for an `IN (…)` on any engine."""
    everything = list(values)
    for start in range(0, len(everything), _MOST_PARAMETERS):
        yield everything[start : start + _MOST_PARAMETERS]
