"""What the steps of one merge share."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlmodel import Session

from waypost.events import tombstones
from waypost.transfer.model import Imported
from waypost.transfer.numbering import Numbering
from waypost.transfer.writing import Writer


@dataclass(frozen=True)
class Merge:
    db: Session
    numbering: Numbering
    writer: Writer
    result: Imported
    run: int
    """The number of the import by which it can be taken back."""
    revive: bool

    def buried(self, candidates: Iterable[bytes]) -> set[bytes]:
        return set() if self.revive else tombstones.buried(self.db, candidates)
