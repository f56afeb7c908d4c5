"""Many rows at a time, without the cost of an ORM object for each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Insert, Select, Table, bindparam, func, select
from sqlmodel import Session, SQLModel

from waypost.store.columns import chunks
from waypost.store.database import is_postgres
from waypost.store.postgres import rows as postgres
from waypost.store.sqlite import rows as sqlite


def table_of(model: type[SQLModel]) -> Table:
    return SQLModel.metadata.tables[str(model.__tablename__)]


def insert_all(db: Session, model: type[SQLModel], rows: Sequence[Mapping[str, Any]]) -> None:
    _insert(db, table_of(model).insert(), rows)


def insert_missing(db: Session, model: type[SQLModel], rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert the rows whose primary key is not there yet."""
    _insert(db, (postgres if is_postgres(db) else sqlite).insert_or_ignore(table_of(model)), rows)


def next_numbers(db: Session, model: type[SQLModel], count: int) -> Sequence[int]:
    """Row numbers that are free for the write in progress, so a batch is one statement."""
    first = last_number(db, table_of(model)) + 1
    return range(first, first + count)


def last_number(db: Session, table: Table) -> int:
    """The highest that was ever given out, of a table whose numbers are never used again."""
    last: int = (postgres if is_postgres(db) else sqlite).last_number(db.connection(), table)
    return last


def spend_numbers(db: Session, table: Table, through: int) -> None:
    """No later row gets a number up to this one."""
    if is_postgres(db):
        postgres.spend_numbers(db.connection(), table, through)
    elif _never_renumbered(table):
        sqlite.spend_numbers(db.connection(), table, through)


def carry_numbers(source: Session, target: Session, table: Table) -> None:
    """After a table was copied: what its source had spent is spent in the copy too."""
    if _is_numbered(table):
        highest = source.scalar(select(func.max(table.c.id))) or 0
        spend_numbers(target, table, max(highest, last_number(source, table)))


def rows_among(
    db: Session, query: "Select[*tuple[Any, ...]]", column: Any, values: Iterable[object]
) -> Iterator[Any]:
    """The rows whose `column` holds one of the values. `in_` would inspect each value first."""
    among = query.where(column.in_(bindparam("among", expanding=True)))
    for some in chunks(values):
        yield from db.connection().execute(among, {"among": some}).all()


def drop_cached_pages(db: Session) -> None:
    """Between the batches of a long write, which seldom returns to the pages that it filled."""
    if not is_postgres(db):
        sqlite.drop_cached_pages(db.connection())


def delete_among(db: Session, column: Any, values: Iterable[object]) -> None:
    """Delete the rows whose `column`, such as `EventRow.id`, holds one of the values."""
    for some in chunks(values):
        db.connection().execute(column.table.delete().where(column.in_(some)))


def _insert(db: Session, statement: Insert, rows: Sequence[Mapping[str, Any]]) -> None:
    if not rows:
        return
    db.connection().execute(statement, rows)
    table = statement.table
    # SQLite notices by itself when a row brings its own number.
    if is_postgres(db) and isinstance(table, Table) and _is_numbered(table) and "id" in rows[0]:
        spend_numbers(db, table, max(row["id"] for row in rows))


def _is_numbered(table: Table) -> bool:
    return table.autoincrement_column is not None and "id" in table.c


def _never_renumbered(table: Table) -> bool:
    return bool(table.dialect_options["sqlite"]["autoincrement"])
