"""The tables of the context cache. All are evidence: what a compaction took cannot be derived."""

from datetime import datetime

from sqlmodel import Field, SQLModel

from waypost.store.columns import big, moment, owner, serial
from waypost.store.tables.evidence import NEVER_RENUMBERED


class CompactionRow(SQLModel, table=True):
    """The audit of one run."""

    __tablename__ = "compaction"
    __table_args__ = NEVER_RENUMBERED

    id: int = serial()
    project_id: int = owner("project", index=True)
    at: datetime = moment()
    session: str = Field(default="", index=True)
    """The host's name for it, since a transcript can be compacted before it is imported."""
    source: str = ""
    live: bool = False
    strategy: str
    max_tokens: int = big()
    before: int = big()
    after: int = big()
    reason: str = ""


class PieceRow(SQLModel, table=True):
    """A part of a message that a run removed or shortened."""

    __tablename__ = "piece"
    __table_args__ = NEVER_RENUMBERED

    id: int = serial()
    compaction_id: int = big(index=True)
    message: int = big()
    kind: str = ""
    fate: str = ""
    why: str = ""
    label: str = ""
    file: str = ""
    """The file that it is a view of."""
    tokens: int = big()
    key: bytes = Field(default=b"", index=True)


class PieceTextRow(SQLModel, table=True):
    """A piece's text, once a session: compressed, or cited. With neither, it was forgotten."""

    __tablename__ = "piece_text"

    key: bytes = Field(primary_key=True)
    content: bytes | None = None
    event_id: int | None = big(None)
    is_output: bool = False


class FaultRow(SQLModel, table=True):
    """An agent fetched something that had left its context."""

    __tablename__ = "fault"

    id: int = serial()
    project_id: int = owner("project")
    session: str = Field(default="", index=True)
    at: datetime = moment()
    ref: str
    answered: bool = True
