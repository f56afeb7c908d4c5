"""Brings what is derived in line with a forget, without starting again where that can be spared."""

from sqlmodel import Session, delete, select

from waypost.events import queries
from waypost.events.coordinator import Coordinator
from waypost.forget.erase_plan import ErasePlan, sessions_of
from waypost.index import lexical
from waypost.index.lexical import ItemKind
from waypost.kinds import RefKind, parse_ref
from waypost.memories import rows as memories
from waypost.store import fulltext
from waypost.store.bulk import delete_among
from waypost.store.columns import chunks
from waypost.store.tables.decided import ProjectRow
from waypost.store.tables.derived import ITEM_TEXT
from waypost.store.tables.memories import IndexMarkRow, VectorRow

MOST_MENDED = 10_000
"""Events. Mending holds them in memory, and keeps other writers waiting, as a rebuild does not."""


class Rederivation:
    """Make one before the erasure, and `finish` it afterwards, in the same write."""

    def __init__(self, db: Session, to_erase: ErasePlan) -> None:
        self._db = db
        self._to_erase = to_erase
        self._starts_again = bool(to_erase.projects) or len(to_erase.events) > MOST_MENDED
        self._events = queries.by_number(db, () if self._starts_again else to_erase.events)
        self.sessions = sessions_of(db, to_erase.events) | to_erase.unread
        """Those that lose events, or a model's reading."""
        memories.update_index(db)  # it follows the history, which is about to lose entries

    def finish(self, coordinator: Coordinator) -> None:
        if self._starts_again:
            coordinator.reset(self._db)
            return
        coordinator.mend(self._db, [self._events[number] for number in sorted(self._events)])
        self._drop_items()

    def _drop_items(self) -> None:
        """The next search indexes again what is missing, once the marks are gone."""
        db, to_erase = self._db, self._to_erase
        projects = db.exec(select(ProjectRow.id)).all()
        item_kinds = (ItemKind.BELIEF, ItemKind.PAGE) if to_erase.pages else (ItemKind.BELIEF,)
        scopes = (
            scope for item_kind in item_kinds for scope in item_kind.scopes(projects, hidden=True)
        )
        keys = [key for some in chunks(scopes) for key in lexical.keys_in(db, some)]
        keys += map(ItemKind.EVENT.key, to_erase.events)
        keys += map(ItemKind.MEMORY.key, to_erase.records[RefKind.MEMORY])
        reverted = (
            number for kind, number in map(parse_ref, to_erase.reverted) if kind is RefKind.MEMORY
        )
        keys += map(ItemKind.MEMORY.key, reverted)
        keys += map(ItemKind.EPISODE.key, self.sessions)
        lexical.remove(db, keys)
        delete_among(db, VectorRow.key, keys)
        db.exec(delete(IndexMarkRow))
        fulltext.purge(db, ITEM_TEXT)
