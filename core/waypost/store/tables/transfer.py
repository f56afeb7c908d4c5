"""What imports brought, and what they must not bring again. Both are evidence, without words."""

from datetime import datetime

from sqlmodel import Field

from waypost.store.columns import Row, big, moment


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
