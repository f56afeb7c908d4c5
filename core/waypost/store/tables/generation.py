"""Tells a process that the row numbers which it remembers may no longer hold."""

from sqlmodel import Field

from waypost.store.columns import Row


class GenerationRow(Row, table=True):
    """At most one. It is of this database, not of its content, so no copy takes it along."""

    __tablename__ = "generation"

    token: str = Field(primary_key=True)
