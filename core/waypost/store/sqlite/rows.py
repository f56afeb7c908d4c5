"""What `store.bulk` must say in SQLite's own words."""

from sqlalchemy import Connection, Insert, Table


def insert_or_ignore(table: Table) -> Insert:
    return table.insert().prefix_with("OR IGNORE")


def last_number(connection: Connection, table: Table) -> int:
    query = "SELECT seq FROM sqlite_sequence WHERE name = ?"
    return connection.exec_driver_sql(query, (table.name,)).scalar() or 0


def spend_numbers(connection: Connection, table: Table, through: int) -> None:
    if through > last_number(connection, table):
        connection.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table.name,))
        connection.exec_driver_sql(
            "INSERT INTO sqlite_sequence VALUES (?, ?)", (table.name, through)
        )


def drop_cached_pages(connection: Connection) -> None:
    connection.exec_driver_sql("PRAGMA shrink_memory")
