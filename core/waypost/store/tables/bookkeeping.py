"""What has come in, what has been sent out, and what must not come again.

It is evidence without words: a record of the past, which no rebuild takes back.
"""

from datetime import datetime

from sqlmodel import Field

from waypost.store.columns import Row, big, moment

_BY_KEY_ALONE = {"sqlite_with_rowid": False}
_GIVEN = {"autoincrement": False}


class ArrivalRow(Row, table=True):
    """One report of an event. It outlives a forgotten event, and so keeps it from coming back."""

    __tablename__ = "arrival"
    __table_args__ = _BY_KEY_ALONE

    key: bytes = Field(primary_key=True)
    likeness: bytes = Field(index=True)
    channel: str
    event_id: int | None = big(None)


class BeliefKeyRow(Row, table=True):
    """Ties a topic, or a place in an event, to a belief, whatever words a detector finds for it."""

    __tablename__ = "belief_key"
    __table_args__ = _BY_KEY_ALONE

    key: bytes = Field(primary_key=True)
    belief_id: int = big()


class OutletRow(Row, table=True):
    """How far an outside store, or the chat model, has been sent the event stream."""

    __tablename__ = "outlet"

    project_id: int = big(primary_key=True, sa_column_kwargs=_GIVEN)
    name: str = Field(primary_key=True)
    mark: int = big()
    batch_end: int = big()
    batch_key: str = ""
    """These two are set before a batch is first sent, so that each retry is the same batch."""
    failures: int = 0
    passed_over: int = 0
    last_error: str = ""


class ReviewRow(Row, table=True):
    """How much of one session a model has read."""

    __tablename__ = "review"

    session_id: int = big(primary_key=True, sa_column_kwargs=_GIVEN)
    through: int = big()
    watched: bool = Field(default=False, index=True)
    """It grew while `distill.auto` was on, and the model has yet to read that."""


class ImportedRow(Row, table=True):
    """A decided record that an import made. An event names its import itself."""

    __tablename__ = "imported"

    key: bytes = Field(primary_key=True)
    """Stands for one wording of one thing in the source."""
    slot: bytes = Field(index=True)
    """Stands for that thing in any wording."""
    import_id: int = big(index=True)
    ref: str


class TombstoneRow(Row, table=True):
    """The mark of something that was forgotten: see `events.tombstones`."""

    __tablename__ = "tombstone"

    key: bytes = Field(primary_key=True)
    until: datetime | None = moment(default=None, index=True)
    """Of a session or a folder: all that happened in it up to this time was forgotten."""
