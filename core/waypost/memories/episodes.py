"""A session's digest as an episodic memory."""

from sqlmodel import Session

from waypost.beliefs.readings import Reading
from waypost.kinds import RefKind
from waypost.memories.model import (
    EPISODE_IMPORTANCE,
    Entity,
    EntityKind,
    Memory,
    MemoryStatus,
    MemoryType,
)
from waypost.store import identity
from waypost.store.tables.derived import DigestRow
from waypost.text import one_line
from waypost.work.digest import Remark, RollingSummary
from waypost.work.outcome import checks_passed, left_failing
from waypost.work.projector import digest_of, going_on_after
from waypost.work.sessions import decisions_in
from waypost.work.situation import changes, failure_in_words

_EPISODE_FILES = 12


def episode_of(row: DigestRow, reading: Reading | None = None) -> Memory | None:
    """None for a session that only talked, and that no model read: its messages say all."""
    digest, told = digest_of(row), _lines_of(reading) if reading else []
    if not (digest.changed_things or digest.checks or told):
        return None
    failing = _still_failing(row, digest)
    notes = {
        "Asked": digest.first_ask,
        "Decided": digest.decisions[-1] if digest.decisions else None,
        "Done": changes(digest),
        "Checked": checks_passed(digest),
        "Reported": digest.reply,
        "Left failing": failing,
    }
    lines = [f"{label}: {one_line(note.text, 300)}" for label, note in notes.items() if note]
    return Memory(
        ref=RefKind.SESSION.ref(row.session_id),
        text="\n".join((*told, *lines)),
        type=MemoryType.EPISODIC,
        status=MemoryStatus.ACTIVE,
        tags=(),
        importance=EPISODE_IMPORTANCE,
        confidence=1.0,
        reinforcements=1,
        entities=tuple(Entity(EntityKind.FILE, path) for path in digest.files[-_EPISODE_FILES:]),
        created_at=digest.last_at,
        author=digest.host,
        session=digest.session,
        branch=digest.branch,
        evidence=tuple(dict.fromkeys(each.ref for each in notes.values() if each)),
    )


def _still_failing(row: DigestRow, digest: RollingSummary) -> Remark | None:
    """Later sessions may have settled it."""
    if not (left_failing(digest) and isinstance(db := Session.object_session(row), Session)):
        return None
    later = going_on_after(db, identity.family(db, row.project_id), digest)
    return next(map(failure_in_words, left_failing(digest, later)), None)


def _lines_of(reading: Reading) -> list[str]:
    about = ": ".join(filter(None, (reading.title, reading.summary)))
    summary = [f"{about} [{reading.quotes[-1].ref}]"] if about else []
    return [*summary, *(f"Decided: {each} [{each.evidence[0]}]" for each in decisions_in(reading))]
