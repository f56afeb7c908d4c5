"""What the coordinator's consumers make of the events."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Index
from sqlmodel import Field

from waypost.store.columns import Row, big, json_list, json_object, moment, serial

PROJECTOR = "projector"
"""The name of the consumer that writes each session's digest."""


class ConsumerRow(Row, table=True):
    """How far one consumer has read the event stream, and how it is faring."""

    __tablename__ = "consumer"

    name: str = Field(primary_key=True)
    version: int = 0
    mark: int = big()
    failures: int = 0
    passed_over: int = 0
    last_error: str = ""


class DigestRow(Row, table=True):
    """The rolling summary of one session."""

    __tablename__ = "digest"
    __table_args__ = (
        Index("ix_digest_recent", "project_id", "last_at"),
        Index("ix_digest_worked", "project_id", "worked_at"),
    )

    session_id: int = big(primary_key=True, sa_column_kwargs={"autoincrement": False})
    project_id: int = big()
    last_at: datetime = moment()
    events: int = big()
    worked_at: datetime | None = moment(default=None)
    work: int = big()
    """These two leave out bookkeeping, such as the session's start and its brief."""
    content: dict[str, Any] = json_object()


class CandidateRow(Row, table=True):
    """The tally of every finding that says the same thing."""

    __tablename__ = "candidate"
    __table_args__ = (
        Index("ix_candidate_topic", "project_id", "topic", "id"),
        Index("ix_candidate_listed", "project_id", "listed"),
    )

    id: int = serial()
    project_id: int = big()
    belief_id: int | None = big(None, unique=True)
    listed: bool = False
    kind: str
    topic: str = ""
    gist: str = ""
    claim: str
    typed: bool = False
    """The claim is in the user's own words."""
    proposed: str = ""
    """A model's wording of the claim, from the event `proposal`."""
    proposal: int = big()
    vector: bytes | None = None
    repeats: int | None = big(None)
    """Unused, like `vector` and `setbacks`: dropping them is not worth a migration."""
    strength: float = 0.0
    explicit: bool = False
    command: str = ""
    signatures: list[str] = json_list()
    reinforcements: int = 0
    setbacks: int = 0
    sessions: list[int] = json_list()
    """The latest of them. The others are only counted, so that a row does not grow for ever."""
    earlier_sessions: int = 0
    evidence: list[int] = json_list()
    unfiled_keys: list[str] = json_list()
    first_seen: datetime = moment()
    last_seen: datetime = moment()


class SightingRow(Row, table=True):
    """What the detectors found in one event. Most events have none."""

    __tablename__ = "sighting"

    event_id: int = big(primary_key=True, sa_column_kwargs={"autoincrement": False})
    findings: list[dict[str, Any]] = json_list()


class RunRow(Row, table=True):
    """How one command has lately fared in one project."""

    __tablename__ = "run"

    key: bytes = Field(primary_key=True)
    last_at: datetime = moment()
    passed: int = big()
    failures: list[int] = json_list()


# --- How each session fared. Derived.


class ExperienceRow(Row, table=True):
    __tablename__ = "experience"
    __table_args__ = (Index("ix_experience_recent", "project_id", "last_at"),)

    session_id: int = big(primary_key=True, sa_column_kwargs={"autoincrement": False})
    project_id: int = big()
    last_at: datetime = moment()
    content: dict[str, Any] = json_object()


# --- The full-text indexes. All are derived; `store.fulltext` reads and writes them.

Entry = tuple[int, int, Sequence[str]]
"""A row's number, its scope, and for each column its terms with spaces between."""


@dataclass(frozen=True)
class TextIndex:
    name: str
    columns: tuple[str, ...]
    weights: tuple[float, ...]


PAGE_TEXT = TextIndex("text_page", ("title", "path", "body"), (3, 2, 1))
ITEM_TEXT = TextIndex("text_item", ("body",), (1,))
ALL = (PAGE_TEXT, ITEM_TEXT)
