"""What `store.bulk` must say in PostgreSQL's own words."""

from sqlalchemy import Connection, Insert, Table

_SEQUENCE = "pg_get_serial_sequence(%(table)s, 'id')::regclass"
_LAST = f"coalesce(pg_sequence_last_value({_SEQUENCE}), 0)"


def insert_or_ignore(table: Table) -> Insert:
    from sqlalchemy.dialects.postgresql import insert

    return insert(table).on_conflict_do_nothing()


def last_number(connection: Connection, table: Table) -> int:
    return int(connection.exec_driver_sql(f"SELECT {_LAST}", {"table": table.name}).scalar_one())


def spend_numbers(connection: Connection, table: Table, through: int) -> None:
    connection.exec_driver_sql(
        f"SELECT setval({_SEQUENCE}, %(through)s) WHERE %(through)s > {_LAST}",
        {"table": table.name, "through": through},
    )
