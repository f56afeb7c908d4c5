"""What happened, where it came from, and the refs that were handed out for it."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index, column
from sqlmodel import Field

from waypost.store.columns import Row, big, json_list, json_object, moment, owner, serial

# A ref is a row's number, so a number must stay spent after its row is gone.
NEVER_RENUMBERED = {"sqlite_autoincrement": True}


class CheckoutRow(Row, table=True):
    """A place where a project has been seen, and what identified it there."""

    __tablename__ = "checkout"

    path: str = Field(primary_key=True)
    project_id: int = owner("project", index=True)
    remote: str = ""
    root_commit: str = ""
    birth: str = ""


class SessionRow(Row, table=True):
    __tablename__ = "session"
    __table_args__ = (
        Index("ix_session_name", "name", "host", "project_id", unique=True),
        NEVER_RENUMBERED,
    )

    id: int = serial()
    project_id: int = owner("project", index=True)
    host: str
    name: str
    folder: str = ""


class ImportRow(Row, table=True):
    """One run of `import`, so that it can be taken back."""

    __tablename__ = "import_run"
    __table_args__ = NEVER_RENUMBERED

    id: int = serial()
    at: datetime = moment()


class TranscriptRow(Row, table=True):
    """A file that was imported, and how it looked then."""

    __tablename__ = "transcript"

    id: int = serial()
    path: str = Field(unique=True)
    fingerprint: str = ""


def _of_long_texts(name: str) -> Index:
    """Tells which blobs are in use without a scan of all events."""
    has_one = column(name).is_not(None)
    return Index(f"ix_event_{name}", name, sqlite_where=has_one, postgresql_where=has_one)


class EventRow(Row, table=True):
    __tablename__ = "event"
    __table_args__ = (
        Index("ix_event_time", "project_id", "at", "id"),
        Index("ix_event_type", "project_id", "type", "at", "id"),
        Index("ix_event_thread", "session_id", "thread", "id"),
        # Without these, each owner that is deleted costs a scan of all events.
        Index("ix_event_import", "import_id"),
        Index("ix_event_transcript", "transcript_id"),
        *map(_of_long_texts, ("whole_text", "whole_output")),
        NEVER_RENUMBERED,
    )

    id: int = serial()
    project_id: int = owner("project")
    session_id: int | None = owner("session", None)
    thread: str = ""
    type: str
    at: datetime = moment()
    actor: str
    summary: str
    text: str = ""
    output: str = ""
    whole_text: bytes | None = None
    whole_output: bytes | None = None
    tool: str = ""
    command: str = ""
    exit_code: int | None = big(None)
    outcome: str = ""
    branch: str = ""
    files: list[str] = json_list()
    signatures: list[str] = json_list()
    details: dict[str, Any] = json_object()
    channel: str
    source_id: str | None = None
    import_id: int | None = owner("import_run", None)
    transcript_id: int | None = owner("transcript", None)
    line: int | None = big(None)


class BlobRow(Row, table=True):
    """A long text, compressed, stored once however many events hold it."""

    __tablename__ = "blob"

    digest: bytes = Field(primary_key=True)
    content: bytes


class BeliefRow(Row, table=True):
    """A belief's ref, which no rebuild takes back."""

    __tablename__ = "belief"
    __table_args__ = NEVER_RENUMBERED

    id: int = serial()
    project_id: int = big(index=True)
    forgotten: bool = False


# --- Tells a process that the row numbers which it remembers may no longer hold.


class GenerationRow(Row, table=True):
    """At most one. It is of this database, not of its content, so no copy takes it along."""

    __tablename__ = "generation"

    token: str = Field(primary_key=True)
