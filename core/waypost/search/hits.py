"""Reads the records that items stand for, as hits that are not yet scored.

What words a session or weighs a belief is slow to load, and waits until one is among the hits.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from sqlmodel import Session, col, select

from waypost.events import queries
from waypost.events.model import RETRACTED, EventType, Retraction
from waypost.events.workspace import Workspace
from waypost.index.lexical import ItemKind, unkey
from waypost.kinds import RefKind
from waypost.memories.model import MemoryStatus
from waypost.search.event_index import text_of
from waypost.search.model import Hit, HitKind
from waypost.store.columns import chunks
from waypost.store.tables.derived import DigestRow
from waypost.store.tables.memories import MemoryRow

Found = Iterator[tuple[int, Hit]]

_TITLES = {
    EventType.USER_MESSAGE: "user",
    EventType.USER_CORRECTION: "correction",
    EventType.ASSISTANT_MESSAGE: "agent",
    EventType.COMMAND_RESULT: "command",
    EventType.VERIFICATION_EVIDENCE: "check",
    EventType.FILE_CREATED: "new file",
    EventType.FILE_MODIFIED: "edit",
}


class HitReader:
    def __init__(self, db: Session, workspace: Workspace, family: Sequence[int]) -> None:
        self._db, self._workspace, self._family = db, workspace, family

    def read(self, keys: Iterable[int]) -> dict[int, Hit]:
        """By key, without those whose record is gone. Pages are not read here."""
        readers: dict[ItemKind, Callable[[Sequence[int]], Found]] = {
            ItemKind.EVENT: self._events,
            ItemKind.MEMORY: self._memories,
            ItemKind.EPISODE: self._episodes,
            ItemKind.BELIEF: self._beliefs,
        }
        numbers = defaultdict(list)
        for item_kind, number in map(unkey, keys):
            numbers[item_kind].append(number)
        return {
            item_kind.key(number): hit
            for item_kind, read in readers.items()
            for some in chunks(numbers[item_kind])
            for number, hit in read(some)
        }

    def _events(self, numbers: Sequence[int]) -> Found:
        for number, event in queries.by_number(self._db, numbers).items():
            title = (
                "failure" if event.failed else _TITLES.get(event.type, event.type.replace("_", " "))
            )
            title += (
                "" if event.stands else f" ({event.details.get(RETRACTED, Retraction.NOT_TYPED)})"
            )
            text = text_of(self._db, event)
            hit = Hit(event.ref, HitKind.EVENT, title, text, event.at, source_id=event.source_id)
            session = RefKind.SESSION.ref(event.session_id) if event.session_id else None
            yield number, replace(hit, session=session)

    def _memories(self, numbers: Sequence[int]) -> Found:
        for row in self._db.exec(select(MemoryRow).where(col(MemoryRow.id).in_(numbers))):
            title = row.type if row.status == MemoryStatus.ACTIVE else f"{row.status} {row.type}"
            yield row.id, Hit(row.ref, HitKind.MEMORY, title, row.text, row.created_at)

    def _episodes(self, numbers: Sequence[int]) -> Found:
        from waypost.beliefs.readings import by_session
        from waypost.memories.episodes import episode_of

        for row in self._db.exec(select(DigestRow).where(col(DigestRow.session_id).in_(numbers))):
            ref = RefKind.SESSION.ref(row.session_id)
            if episode := episode_of(row, by_session(self._db, self._family, ref).get(ref)):
                text, at = episode.text, episode.created_at
                yield (
                    row.session_id,
                    Hit(episode.ref, HitKind.MEMORY, episode.type, text, at, session=ref),
                )

    def _beliefs(self, numbers: Sequence[int]) -> Found:
        from waypost.beliefs.standing import standing

        now, folder = self._workspace.clock(), self._workspace.checkout.repository
        for belief in standing(self._db, self._family, now, folder):
            if (number := RefKind.BELIEF.number(belief.ref)) in numbers:
                title, at = f"{belief.status} {belief.kind}", belief.last_seen or belief.promoted_at
                yield number, Hit(belief.ref, HitKind.BELIEF, title, belief.claim, at or now)
