"""Where a project's work stands, in the words that the brief and the front page share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from sqlmodel import Session

from waypost.events import queries
from waypost.events.model import Event
from waypost.events.queries import EVENT, EVENTS
from waypost.events.vocabulary import EventType
from waypost.text import one_line
from waypost.work.checks import Check, settles
from waypost.work.digest import Digest, Note, note_of
from waypost.work.projector import recent_work

_SESSIONS_READ = 20
_STILL_CURRENT = timedelta(days=14)
"""A failure or a decision this much older than the latest work is no longer news."""
_FILES_NAMED = 4


@dataclass(frozen=True)
class Situation:
    sessions: Sequence[Digest]
    """Recent sessions in which something happened, the latest first."""
    goal: Note | None
    blockers: Sequence[Note]
    loose_decisions: Sequence[Note]
    """Recorded by an agent whose session could not be told."""

    @property
    def latest(self) -> Digest | None:
        return self.sessions[0] if self.sessions else None

    @property
    def current(self) -> list[Digest]:
        """The sessions that the latest one may be continuing: recent, and on its branch."""
        return [
            digest
            for digest in self.sessions
            if self.sessions[0].last_at - digest.last_at <= _STILL_CURRENT
            and (digest.branch == self.sessions[0].branch or not digest.branch)
        ]

    @property
    def failing(self) -> list[Note]:
        """Checks whose last run failed, the latest first."""
        checks = [check for digest in self.current for check in digest.checks]
        later = [check for digest in self.sessions for check in digest.checks]
        still = [
            check
            for check in checks
            if not check.passed
            and not any(other.at > check.at and settles(other, check) for other in later)
        ]
        return [self._failure(check) for check in sorted(still, key=lambda c: c.at, reverse=True)]

    @property
    def decisions(self) -> list[Note]:
        notes = [note for digest in self.current for note in digest.decisions]
        notes += [
            note
            for note in self.loose_decisions
            if not self.latest or self.latest.last_at - note.at <= _STILL_CURRENT
        ]
        return sorted(notes, key=lambda note: note.at, reverse=True)

    @property
    def next_action(self) -> Note | None:
        digest = self.latest
        if digest is None:
            return None
        if todos := list(digest.todos.values()):
            return replace(todos[0], text="; ".join(todo.text for todo in todos[:3]))
        asked, reply = digest.last_ask, digest.reply
        if digest.offer and not (asked and asked.at > digest.offer.at):
            return digest.offer
        if failing := [check for check in digest.checks if not check.passed]:
            return Note(failing[-1].ref, failing[-1].at, f"Get `{failing[-1].command}` to pass.")
        if self.blockers:
            return replace(self.blockers[0], text=f"Clear the blocker: {self.blockers[0].text}")
        acted = [note.at for note in (reply, digest.last_edit, *digest.commits) if note]
        if asked and all(at < asked.at for at in (*acted, *(c.at for c in digest.checks))):
            return replace(asked, text="Take up the last request; no answer to it is recorded.")
        if digest.last_edit and digest.checks and not checks_passed(digest):
            whole = [check for check in digest.checks if not check.targets]
            again = "Check the last edits; nothing was run after them."
            if whole:
                again = f"Run `{whole[-1].command}` again; files changed after it ran."
            return replace(digest.last_edit, text=again)
        return None

    def _failure(self, check: Check) -> Note:
        edited = any(d.last_edit and d.last_edit.at > check.at for d in self.current)
        text = f"`{check.command}` failed" + (f": {check.error}" if check.error else "")
        return Note(
            check.ref, check.at, text + (" (not rerun since later edits)" if edited else "")
        )


def situation(db: Session, family: Sequence[int]) -> Situation:
    digests = recent_work(db, family, _SESSIONS_READ)
    goals = _latest(db, family, EventType.GOAL_SET, EventType.GOAL_ACHIEVED)
    return Situation(
        sessions=[digest for digest in digests if digest.has_work or digest.decisions],
        goal=note_of(goals[-1]) if goals and goals[-1].type is EventType.GOAL_SET else None,
        blockers=_open(_latest(db, family, EventType.BLOCKER_FOUND, EventType.BLOCKER_RESOLVED)),
        loose_decisions=[
            note_of(event)
            for event in _latest(db, family, EventType.DECISION)
            if event.session_id is None
        ],
    )


def changes(digest: Digest) -> Note | None:
    """What a session changed, by its commits and its files."""
    parts = [note.text.rstrip(".") for note in digest.milestones[-2:]]
    if digest.files:
        parts.append(f"changed {_named(digest.files[::-1])}")
    if digest.commits:
        parts.append("committed " + " and ".join(f'"{c.text}"' for c in digest.commits[-2:]))
    sources = [note for note in (digest.last_edit, *digest.milestones, *digest.commits) if note]
    if not sources:
        return None
    return replace(max(sources, key=lambda note: note.at), text="; ".join(parts) + ".")


def checks_passed(digest: Digest) -> Note | None:
    """Only a run after the last edit says anything about the code as it was left."""
    edit = digest.last_edit
    fresh = [c for c in digest.checks if c.passed and (edit is None or c.at >= edit.at)][-3:]
    if not fresh:
        return None
    commands = ", ".join(f"`{check.command}`" for check in fresh)
    return Note(
        fresh[-1].ref, fresh[-1].at, f"{commands} passed{' after the last edit' * bool(edit)}."
    )


def outline(digest: Digest) -> Note:
    """A whole session in one line."""
    asked, changed = digest.first_ask, changes(digest)
    parts = [f'asked "{one_line(asked.text, 120)}"'] if asked else []
    if outcome := changed or digest.reply or checks_passed(digest):
        parts.append(one_line(outcome.text, 200))
    ref = asked.ref if asked else digest.last_ref
    return Note(ref, digest.last_at, "; ".join(parts) or "ran commands.")


def _named(files: Sequence[str]) -> str:
    shown = [one_line(path, 80) for path in files[:_FILES_NAMED]]
    more = len(files) - len(shown)
    return ", ".join(shown) + (f" and {more} more" if more else "")


def _latest(db: Session, family: Sequence[int], *types: EventType) -> list[Event]:
    """The last few events of these types, oldest first."""
    newest = EVENTS.order_by(EVENT.at.desc(), EVENT.id.desc()).limit(_SESSIONS_READ)
    events = [
        event
        for project_id in family
        for kind in types
        for event in queries.fetch(
            db, newest.where(EVENT.project_id == project_id, EVENT.type == kind.value)
        )
    ]
    return sorted(events, key=lambda event: (event.at, event.id))


def _open(events: Sequence[Event]) -> list[Note]:
    """A resolution closes the blocker that shares most of its words, or else the latest."""
    blockers: list[Note] = []
    for event in events:
        if event.type is EventType.BLOCKER_FOUND:
            blockers.insert(0, note_of(event))
        elif blockers:
            words = set(event.text.lower().split())
            shared = [len(words.intersection(note.text.lower().split())) for note in blockers]
            del blockers[shared.index(max(shared))]
    return blockers
