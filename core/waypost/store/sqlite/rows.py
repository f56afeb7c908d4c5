"""What `store.bulk` must say in SQLite's own words."""

from sqlalchemy import Connection, Insert, Table


def insert_or_ignore(table: Table) -> Insert:
    return table.insert().prefix_with("OR IGNORE")


def last_number(connection: Connection, table: Table) -> int:
    return next_numbers(connection, table.name, 1).start - 1


def next_numbers(connection: Connection, table: str, count: int) -> range:
    """Row numbers that are free for the write in progress."""
    spent = connection.exec_driver_sql("SELECT seq FROM sqlite_sequence WHERE name = ?", (table,))
    first = (spent.scalar() or 0) + 1
    return range(first, first + count)


def spend_numbers(connection: Connection, table: Table, through: int) -> None:
    if through > last_number(connection, table):
        connection.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table.name,))
        connection.exec_driver_sql(
            "INSERT INTO sqlite_sequence VALUES (?, ?)", (table.name, through)
        )
