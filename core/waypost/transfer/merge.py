"""What the steps of one merge share."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlmodel import Session

from waypost.events import tombstones
from waypost.store.columns import digest
from waypost.store.table_specs import BY_NAME
from waypost.transfer.layout import Row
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

    def note_made(self, ref: str, origin: Row | None = None) -> None:
        """So that forgetting the import finds it. `origin` is what first imported it elsewhere."""
        keys = origin or dict.fromkeys(("key", "slot"), digest("merged", ref))
        self.writer.add(BY_NAME["imported"], keys | {"import_id": self.run, "ref": ref})

    def buried(self, candidates: Iterable[bytes]) -> set[bytes]:
        return set() if self.revive else tombstones.buried(self.db, candidates)
