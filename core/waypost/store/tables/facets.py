"""What keeps filters and charts as quick on a long stream as on a short one. Derived."""

from datetime import datetime

from sqlalchemy import Index

from waypost.store.columns import Row, big, moment

_BY_KEY_ALONE = {"sqlite_with_rowid": False}


class FacetRow(Row, table=True):
    """A host, a file, a type or failure, and how many of a project's events have it."""

    __tablename__ = "facet"
    __table_args__ = (Index("ix_facet_kind", "kind", "project_id"),)

    key: int = big(primary_key=True, sa_column_kwargs={"autoincrement": False})
    project_id: int = big()
    kind: str
    value: str
    events: int = big()


class PostingRow(Row, table=True):
    """The events of each facet, in the stream's order."""

    __tablename__ = "facet_event"
    __table_args__ = _BY_KEY_ALONE

    key: int = big(primary_key=True)
    at: datetime = moment(primary_key=True)
    event_id: int = big(primary_key=True)


class WordBlockRow(Row, table=True):
    """A run of event numbers whose words are indexed: see `events.word_index`."""

    __tablename__ = "word_block"

    number: int = big(primary_key=True, sa_column_kwargs={"autoincrement": False})
    earliest: datetime = moment()
    latest: datetime = moment()


class WordBitsRow(Row, table=True):
    """Which of a block's events have one feature."""

    __tablename__ = "word_bits"
    __table_args__ = _BY_KEY_ALONE

    block: int = big(primary_key=True)
    feature: int = big(primary_key=True)
    bits: bytes


class ActivityRow(Row, table=True):
    """A quarter of an hour, since a day begins on one in every time zone."""

    __tablename__ = "activity"
    __table_args__ = _BY_KEY_ALONE

    project_id: int = big(primary_key=True)
    quarter: int = big(primary_key=True)
    events: int = big()
    failures: int = big()
    request_tokens: int = big()
    recorded_tokens: int = big()
