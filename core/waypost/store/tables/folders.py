"""The folders that hold pages. Every search looks at these, and few projects have any."""

from sqlmodel import Field

from waypost.kinds import RefKind
from waypost.store.columns import Row, big, serial
from waypost.store.tables.decided import Decided
from waypost.store.tables.evidence import NEVER_RENUMBERED


class FolderRow(Decided, table=True):
    """A folder that someone added. One inside the repository has a relative `location`."""

    __tablename__ = "page_folder"
    __table_args__ = NEVER_RENUMBERED
    ref_kind = RefKind.FOLDER

    project_id: int = big()
    name: str
    location: str
    scope: str
    active: bool = True


class PlaceRow(Row, table=True):
    """Evidence: where a folder was found on disk. Each worktree has a place of its own."""

    __tablename__ = "page_place"
    __table_args__ = NEVER_RENUMBERED

    id: int = serial()
    project_id: int = big()
    root: str = Field(unique=True)
    location: str
    worktree: bool = False
    branch: str = ""
    reader: str = ""
    """The parser and the redaction settings with which it was indexed."""
    listing: str = ""
    """A digest of the stamps of all its files, while the index is known to match them."""
