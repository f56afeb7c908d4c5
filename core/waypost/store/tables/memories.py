"""The tables of memories and recall. Each says whether it is evidence, derived or decided."""

from datetime import datetime

from sqlalchemy import Index
from sqlmodel import Field, SQLModel

from waypost.kinds import RefKind
from waypost.store.columns import Row, big, json_list, moment, owner, serial
from waypost.store.tables.decided import Decided
from waypost.store.tables.evidence import NEVER_RENUMBERED


class MemoryRow(Decided, table=True):
    __tablename__ = "memory"
    __table_args__ = (
        Index("ix_memory_weight", "project_id", "status", "importance", "id"),
        Index("ix_memory_time", "project_id", "created_at"),
        NEVER_RENUMBERED,
    )
    ref_kind = RefKind.MEMORY

    project_id: int = owner("project")
    text: str
    type: str
    status: str
    tags: list[str] = json_list()
    importance: float
    confidence: float
    reinforcements: int = 1
    created_at: datetime = moment()
    author: str
    session: str = ""
    branch: str = ""
    evidence: list[int] = json_list()
    links: list[list[str]] = json_list()
    """The kind and the ref of each link that someone made."""
    replaced_by: int | None = big(None)


class ItemRow(Row, table=True):
    """Derived: one thing that recall can find. Its terms are in `ITEM_TEXT`, under the same key."""

    __tablename__ = "item"
    __table_args__ = (
        Index("ix_item_turn", "session_id", "thread", "key"),
        Index("ix_item_scope", "scope", "at"),
        Index("ix_item_unembedded", "scope", "model", "at"),
    )

    key: int = big(primary_key=True, sa_column_kwargs={"autoincrement": False})
    scope: int = big()
    at: datetime = moment()
    session_id: int | None = big(None)
    thread: str = ""
    version: bytes = b""
    """Differs whenever its text does."""
    model: str | None = None
    """That of its vector. Empty while it waits for one, and None if it is not to have one."""


class VectorRow(Row, table=True):
    """Derived, and may lag. A changed vector is a new row, so a reader need only catch up."""

    __tablename__ = "vector"
    __table_args__ = (
        Index("ix_vector_signs", "model", "scope", "id", "key", "signs"),
        NEVER_RENUMBERED,
    )

    id: int = serial()
    key: int = big(unique=True)
    scope: int = big()
    model: str
    signs: bytes
    """One bit for each dimension, by which all rows are sifted."""
    values: bytes
    """One byte for each."""


AMENDED = "amended "
"""With a project's number, the mark that changes when its stored events do."""


class IndexMarkRow(Row, table=True):
    """Derived: how things stood when one part of a project's items was last brought up to date."""

    __tablename__ = "index_mark"

    name: str = Field(primary_key=True)
    mark: str


class ReceiptRow(SQLModel, table=True):
    """Evidence: one search."""

    __tablename__ = "receipt"
    __table_args__ = NEVER_RENUMBERED

    id: int = serial()
    project_id: int = owner("project", index=True)
    at: datetime = moment()
    actor: str
    session: str = ""
    query: str
    hits: list[str] = json_list()
    milliseconds: float
    visible: str
    model: str = ""


class UseRow(Row, table=True):
    """Evidence: what a caller last said of one hit."""

    __tablename__ = "receipt_use"

    receipt_id: int = big(primary_key=True)
    ref: str = Field(primary_key=True)
    at: datetime = moment()
    use: str
    helped: bool
