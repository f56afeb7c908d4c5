"""A session's rolling summary: a fold over its events, with no model."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from waypost.events.commands import Purpose, parse_command
from waypost.events.model import Event
from waypost.events.vocabulary import BOOKKEEPING, EDITS, TYPED, Cue, EventType, Outcome
from waypost.text import one_line
from waypost.work import prose
from waypost.work.checks import Check, checks_in, settles

_MOST_NOTES = 6
_MOST_CHECKS = 12
_MOST_FILES = 200
_RECENT_MOVES = 8
_REWRITES = re.compile(
    r"(?:sed|perl) (?:-\w+ )*(?:-\w*i|--in-place)|patch\b"
    r"|git (?:reset --hard|restore (?!--staged)|checkout (?:\S+ )?-- |stash(?: pop| apply|$)"
    r"|apply|merge|pull|rebase|revert|cherry-pick|mv|rm)"
)


class Phase(StrEnum):
    EXPLORING = "exploring"
    BUILDING = "building"
    DEBUGGING = "debugging"
    VERIFYING = "verifying"


@dataclass(frozen=True, slots=True)
class Note:
    """A few words, and the event that they come from."""

    ref: str
    at: datetime
    text: str


@dataclass(slots=True)
class Digest:
    host: str
    session: str
    started_at: datetime
    last_at: datetime
    last_ref: str = ""
    branch: str = ""
    phase: Phase | None = None
    moves: list[Phase] = field(default_factory=list)
    first_ask: Note | None = None
    last_ask: Note | None = None
    reply: Note | None = None
    offer: Note | None = None
    """The next step that the last reply named, or the question that it left open."""
    last_edit: Note | None = None
    changed_at: datetime | None = None
    """When a file last changed, by an edit or by a command."""
    files: list[str] = field(default_factory=list)
    """Changed files, the latest last."""
    checks: list[Check] = field(default_factory=list)
    commits: list[Note] = field(default_factory=list)
    decisions: list[Note] = field(default_factory=list)
    milestones: list[Note] = field(default_factory=list)
    todos: dict[str, Note] = field(default_factory=dict)

    @property
    def has_work(self) -> bool:
        return any(
            (self.last_ask, self.files, self.checks, self.commits, self.milestones, self.reply)
        )

    @property
    def changed_things(self) -> bool:
        return bool(self.files or self.commits or self.milestones)


def advance(digest: Digest, event: Event) -> None:
    """Take in one more event. It may be older than those before it: imports come late."""
    digest.started_at = min(digest.started_at, event.at)
    if event.type in BOOKKEEPING or not event.stands:
        return
    if event.at >= digest.last_at or not digest.last_ref:
        digest.last_at, digest.last_ref = event.at, event.ref
        if event.branch and not event.thread:
            digest.branch = event.branch
    if event.command and event.outcome in (Outcome.OK, Outcome.FAILED):
        _ran(digest, event)
    if event.type in EDITS:
        _edited(digest, event)
    take_in = _BY_TYPE.get(event.type)
    if take_in and (not event.thread or event.type is EventType.COMMIT):
        take_in(digest, event)


def note_of(event: Event, text: str = "") -> Note:
    return Note(event.ref, event.at, text or prose.gist(event.text) or event.summary)


def _is_latest(event: Event, note: Note | Check | None) -> bool:
    return note is None or event.at >= note.at


def _move(digest: Digest, event: Event, phase: Phase) -> None:
    """Editing or reading while a check fails is debugging; a glance does not end building."""
    if event.thread:
        return
    digest.moves = [*digest.moves, phase][-_RECENT_MOVES:]
    if any(not check.passed for check in digest.checks):
        digest.phase = Phase.DEBUGGING
    else:
        acts = [move for move in digest.moves if move is not Phase.EXPLORING]
        digest.phase = acts[-1] if acts else Phase.EXPLORING


def _asked(digest: Digest, event: Event) -> None:
    if event.cue is Cue.CHOICE:
        question = one_line(str(event.details.get("question", "")), 100)
        _keep(digest.decisions, note_of(event, f"{one_line(event.text, 80)} (asked: {question})"))
        return
    asked = prose.request(event.text)
    if prose.is_assent(event.text):
        # "yes" asks for whatever the agent had just offered.
        asked = f"{asked} (to: {digest.offer.text})" if digest.offer else ""
    if not asked:
        return
    if digest.first_ask is None or event.at < digest.first_ask.at:
        digest.first_ask = note_of(event, asked)
    if _is_latest(event, digest.last_ask):
        digest.last_ask = note_of(event, asked)


def _replied(digest: Digest, event: Event) -> None:
    if _is_latest(event, digest.reply):
        said, offer = prose.report(event.text), prose.next_step(event.text)
        digest.reply = note_of(event, said) if said else digest.reply
        digest.offer = note_of(event, offer) if offer else None


def _edited(digest: Digest, event: Event) -> None:
    inside = [path for path in event.files if prose.is_project_file(path)]
    if inside and not event.failed:
        digest.files = [*(f for f in digest.files if f not in inside), *inside][-_MOST_FILES:]
        if _is_latest(event, digest.last_edit):
            digest.last_edit = note_of(event, inside[0])
        _changed(digest, event)
        _move(digest, event, Phase.BUILDING)


def _changed(digest: Digest, event: Event) -> None:
    digest.changed_at = max(digest.changed_at or event.at, event.at)


def _ran(digest: Digest, event: Event) -> None:
    command = parse_command(event.command)
    checks = checks_in(event, command)
    if not event.failed and any(_REWRITES.match(step.text) for step in command.steps):
        _changed(digest, event)
    for check in checks:
        _checked(digest, check)
    if checks:
        _move(digest, event, Phase.VERIFYING)
    elif command.purpose is Purpose.INSPECT:
        _move(digest, event, Phase.EXPLORING)


def _checked(digest: Digest, check: Check) -> None:
    if not any(settles(known, check) and known.at > check.at for known in digest.checks):
        kept = [known for known in digest.checks if not settles(check, known)]
        # When there are too many, the oldest that passed goes first.
        if len(kept) >= _MOST_CHECKS:
            kept.remove(next((known for known in kept if known.passed), kept[0]))
        digest.checks = [*kept, check]


def _keep(notes: list[Note], note: Note) -> None:
    notes[:] = sorted([*notes, note], key=lambda kept: kept.at)[-_MOST_NOTES:]


def _planned(digest: Digest, event: Event) -> None:
    if (todos := event.details.get("todos")) is not None:
        left = list(filter(None, todos))[:_MOST_NOTES]
        digest.todos = {f"todo {n}": note_of(event, one_line(t, 120)) for n, t in enumerate(left)}
    elif task := event.details.get("task"):
        if task["done"]:
            digest.todos.pop(task["id"], None)
        elif task["text"]:
            digest.todos[task["id"]] = note_of(event, one_line(task["text"], 120))


_BY_TYPE: dict[EventType, Callable[[Digest, Event], None]] = {
    **dict.fromkeys(TYPED, _asked),
    EventType.ASSISTANT_MESSAGE: _replied,
    EventType.COMMIT: lambda digest, e: _keep(digest.commits, note_of(e, one_line(e.summary, 100))),
    EventType.DECISION: lambda digest, event: _keep(digest.decisions, note_of(event)),
    EventType.FILE_READ: lambda digest, event: _move(digest, event, Phase.EXPLORING),
    EventType.MILESTONE: lambda digest, event: _keep(digest.milestones, note_of(event)),
    EventType.TOOL_CALL: _planned,
}
