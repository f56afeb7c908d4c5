"""The tables of markdown pages. Each says whether it is evidence, derived or decided."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index
from sqlmodel import Field

from waypost.kinds import RefKind
from waypost.store.columns import Row, big, json_list, json_object, moment, serial
from waypost.store.tables.decided import Decided
from waypost.store.tables.evidence import NEVER_RENUMBERED

_GIVEN = {"autoincrement": False}


class PageRow(Decided, table=True):
    """Which text a file has. A deleted file has no version, and keeps its ref for its return."""

    __tablename__ = "page"
    # PostgreSQL's usual index takes no value over 2.7 kB, and a path may be longer.
    # On PostgreSQL the migration makes it a hash index. To say so here would load that dialect.
    __table_args__ = (Index("ix_page_path", "path"), NEVER_RENUMBERED)
    ref_kind = RefKind.PAGE

    place_id: int = big(index=True)
    path: str
    version: str


class VersionRow(Row, table=True):
    """Evidence: a redacted text that some page has had, under its digest."""

    __tablename__ = "page_version"

    digest: str = Field(primary_key=True)
    text: str
    exact: bool
    """Whether it is the file byte for byte."""


class ErasedRow(Row, table=True):
    """Evidence: a forgotten text, which is not indexed again from the file that still has it."""

    __tablename__ = "page_erased"

    key: bytes = Field(primary_key=True)


class PendingRow(Row, table=True):
    """What a committed operation has yet to do to a file. It outlives a crash."""

    __tablename__ = "page_pending"

    id: int = serial()
    place_id: int = big()
    path: str
    draft: str
    """The file to move over the page; empty to delete the page."""
    replaces: str
    """The version that the page must still have."""


class EntryRow(Row, table=True):
    """Derived: a page as parsed. Its terms are in `PAGE_TEXT`, under the same number."""

    __tablename__ = "page_entry"

    page_id: int = big(primary_key=True, sa_column_kwargs=_GIVEN)
    place_id: int = big(index=True)
    path: str
    version: str
    stamp: str
    """How the file looked from outside; empty if it must be read again."""
    modified: datetime = moment()
    name: str
    title: str
    kind: str
    invalidated: bool
    tags: list[str] = json_list()
    aliases: list[str] = json_list()
    outline: dict[str, Any] = json_object()


class NameRow(Row, table=True):
    """Derived: one of the things that a page can be called."""

    __tablename__ = "page_name"

    page_id: int = big(primary_key=True, sa_column_kwargs=_GIVEN)
    naming: int = Field(primary_key=True)
    key: str = Field(primary_key=True, index=True)
    place_id: int = big()


class MentionRow(Row, table=True):
    """Derived: a name that a page links to or cites."""

    __tablename__ = "page_mention"

    page_id: int = big(primary_key=True, sa_column_kwargs=_GIVEN)
    key: str = Field(primary_key=True, index=True)
    place_id: int = big()
