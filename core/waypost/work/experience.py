"""The consumer that tallies each session's packets."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from pydantic import TypeAdapter
from sqlmodel import Session, col, delete, select

from waypost.events.coordinator import by_session, replay_sessions
from waypost.events.loss import Loss
from waypost.events.model import BOOKKEEPING, EDITS, TYPED, Event, EventType, Outcome
from waypost.events.own_text import DENIAL
from waypost.limits import LOOP_LENGTH
from waypost.shell.analysis import parse_command
from waypost.shell.model import CHECKS, Purpose
from waypost.store.tables.derived import ExperienceRow
from waypost.text import one_line

# --- Reads a session's events as packets of experience, each of which counts for or against.

_MOST_OPEN = 20
_EDITING_TOOL = re.compile(r"(?i)(?:multi|notebook)?edit|write(?:_file)?|replace|(?:apply_)?patch")
_MIGRATES = re.compile(
    r"""(?x) (?<![\w/.-]) (?: (?:db:)?(?:make)?migrat(?:e|ions?) (?::\w+)? (?![\w/.-])  # db:migrate
      | alembic\ (?:up|down)grade | (?:db|drizzle-kit)[ :]push | ef\ database\ update
      | (?:goose|dbmate|liquibase)\ .*\b(?:up|update|down)\b | flywayMigrate )"""
)


class Capability(StrEnum):
    TOOL_USE = "tool use"
    CODE_EDITING = "code editing"
    TEST_REPAIR = "test repair"
    SCHEMA_MIGRATION = "schema migration"
    RECALL = "recall"
    LOOP_RECOVERY = "loop recovery"
    INJECTION_AWARENESS = "injection awareness"
    CONTEXT_BUDGETING = "context budgeting"


class PacketKind(StrEnum):
    ATTEMPT = "attempt"
    """It failed."""
    OUTCOME = "outcome"
    """It worked."""
    LOOP = "loop"
    CORRECTION = "correction"
    """Work that had counted as done was reverted or objected to."""
    RECOVERY = "recovery"
    """What had counted as a failure was put right."""


@dataclass(frozen=True, slots=True)
class Packet:
    kind: PacketKind
    capability: Capability
    ref: str
    subject: str = ""
    error: str = ""


@dataclass(slots=True)
class OpenFailure:
    """One thing that has failed, and not yet worked since."""

    attempt: str
    error: str
    repeats: int = 0
    is_test: bool = False
    loop: str = ""
    """The subject of the loop that it ran into."""
    hinted: bool = False


@dataclass(slots=True)
class Thread:
    """What must be remembered of a conversation to read its next event."""

    troubles: dict[str, OpenFailure] = field(default_factory=dict)
    just_edited: bool = False
    denied: list[str] = field(default_factory=list)


def packets_of(event: Event, thread: Thread) -> Iterator[Packet]:
    """Also brings `thread` up to date."""
    if event.type is EventType.INJECTION:
        yield from _told(event, thread)
        return
    if event.type in (EventType.USER_CORRECTION, EventType.FAILED_APPROACH) and thread.just_edited:
        thread.just_edited = False
        yield Packet(
            PacketKind.CORRECTION, Capability.CODE_EDITING, event.ref, _short(event.summary)
        )
    if event.type in TYPED:
        thread.just_edited = False
    elif event.outcome in (Outcome.OK, Outcome.FAILED) or event.type in EDITS:
        yield from _attempted(event, thread)


def _attempted(event: Event, thread: Thread) -> Iterator[Packet]:
    step = parse_command(event.command).main if event.command else None
    capability = _capability(event, step.purpose if step else None, step.text if step else "")
    goal = step.family if step else f"{event.tool} {event.files[:1]}"
    if not event.failed:
        thread.just_edited |= capability is Capability.CODE_EDITING
        if capability:
            yield Packet(PacketKind.OUTCOME, capability, event.ref)
        if trouble := thread.troubles.pop(goal, None):
            yield from _recovered(event, trouble)
        return
    subject = _short(step.text if step else " ".join((event.tool, *event.files[:1])))
    error = _short(event.error)
    if capability:
        yield Packet(PacketKind.ATTEMPT, capability, event.ref, subject, error)
    trouble = thread.troubles.pop(goal, None) or OpenFailure(subject, error)
    thread.troubles = dict([*thread.troubles.items(), (goal, trouble)][-_MOST_OPEN:])
    is_test = event.type is EventType.TEST_RUN or bool(step and step.purpose is Purpose.TEST)
    if is_test and not trouble.is_test:
        trouble.is_test = True
        yield Packet(PacketKind.ATTEMPT, Capability.TEST_REPAIR, event.ref, subject, error)
    yield from _failed_again(event, trouble, subject, error)


def _capability(event: Event, purpose: Purpose | None, command: str) -> Capability | None:
    """A check that fails has found something out: that is no failure to use a tool."""
    if not event.command:
        edits = event.type in EDITS or _EDITING_TOOL.fullmatch(event.tool)
        return Capability.CODE_EDITING if edits else Capability.TOOL_USE
    if purpose in (Purpose.INSTALL, Purpose.OTHER) and _MIGRATES.search(command[:200]):
        return Capability.SCHEMA_MIGRATION
    is_check = purpose in CHECKS or event.type is EventType.TEST_RUN
    return None if is_check else Capability.TOOL_USE


def _failed_again(event: Event, trouble: OpenFailure, subject: str, error: str) -> Iterator[Packet]:
    def packet(kind: PacketKind, capability: Capability) -> Packet:
        return Packet(kind, capability, event.ref, subject, error)

    is_same = (trouble.attempt, trouble.error) == (subject, error)
    trouble.attempt, trouble.error = subject, error
    trouble.repeats = trouble.repeats + 1 if is_same else 1
    if trouble.hinted:
        trouble.hinted = False
        kind = PacketKind.ATTEMPT if is_same else PacketKind.OUTCOME
        yield packet(kind, Capability.INJECTION_AWARENESS)
    if trouble.repeats >= LOOP_LENGTH and not trouble.loop:
        trouble.loop = subject
        yield packet(PacketKind.LOOP, Capability.LOOP_RECOVERY)


def _recovered(event: Event, trouble: OpenFailure) -> Iterator[Packet]:
    if trouble.is_test:
        yield Packet(PacketKind.RECOVERY, Capability.TEST_REPAIR, event.ref, trouble.attempt)
    if trouble.loop:
        yield Packet(PacketKind.RECOVERY, Capability.LOOP_RECOVERY, event.ref, trouble.loop)
    if trouble.hinted:
        yield Packet(PacketKind.OUTCOME, Capability.INJECTION_AWARENESS, event.ref)


def _told(event: Event, thread: Thread) -> Iterator[Packet]:
    """A hint is heeded if the next try fares otherwise; a rule, if it need deny only once."""
    kind, refs = event.details.get("kind"), event.details.get("refs", ())
    if kind == "hint" and event.details.get("sent") and thread.troubles:
        next(reversed(thread.troubles.values())).hinted = True
    for ref in refs if kind == DENIAL else ():
        if (times := thread.denied.count(ref)) < 2:
            thread.denied.append(ref)
            heeded = PacketKind.CORRECTION if times else PacketKind.OUTCOME
            yield Packet(heeded, Capability.INJECTION_AWARENESS, event.ref, ref)


def _short(text: str) -> str:
    return one_line(text, 100)


# --- The consumer that tallies each session's packets.

_MOST_PACKETS = 30
_MOST_THREADS = 8
_COUNTS = {
    PacketKind.ATTEMPT: (0, 1),
    PacketKind.OUTCOME: (1, 0),
    PacketKind.LOOP: (0, 1),
    PacketKind.CORRECTION: (-1, 1),
    PacketKind.RECOVERY: (1, -1),
}
"""What a packet adds to the successes and to the failures."""


@dataclass(slots=True)
class Experience:
    """Of one session."""

    last_at: datetime
    tallies: dict[Capability, tuple[int, int]] = field(default_factory=dict)
    """Successes and failures."""
    packets: list[Packet] = field(default_factory=list)
    """The latest, without plain successes."""
    threads: dict[str, Thread] = field(default_factory=dict)

    def take_in(self, event: Event) -> None:
        if event.type not in BOOKKEEPING:
            self.last_at = max(self.last_at, event.at)
        if not event.stands:
            return
        thread = self.threads[event.thread] = self.threads.pop(event.thread, Thread())
        if len(self.threads) > _MOST_THREADS:
            del self.threads[next(name for name in self.threads if name)]
        for packet in packets_of(event, thread):
            successes, failures = self.tallies.get(packet.capability, (0, 0))
            won, lost = _COUNTS[packet.kind]
            self.tallies[packet.capability] = (successes + won, failures + lost)
            if packet.kind is not PacketKind.OUTCOME:
                self.packets = [*self.packets, packet][-_MOST_PACKETS:]


_EXPERIENCE = TypeAdapter(Experience)


class ExperienceRecord:
    name = "experience"
    version = 2

    def consume(self, db: Session, events: Sequence[Event]) -> None:
        db.add_all([_advanced(row, own) for row, own in by_session(db, ExperienceRow, events)])

    def reset(self, db: Session) -> None:
        db.exec(delete(ExperienceRow))

    def mend(self, loss: Loss) -> None:
        replay_sessions(self, ExperienceRow, loss)


def _advanced(row: ExperienceRow | None, events: Sequence[Event]) -> ExperienceRow:
    first = events[0]
    experience = _EXPERIENCE.validate_python(row.content) if row else Experience(first.at)
    for event in events:
        experience.take_in(event)
    row = row or ExperienceRow(
        session_id=first.session_id or 0, project_id=first.project_id, last_at=first.at
    )
    row.last_at = experience.last_at
    row.content = _EXPERIENCE.dump_python(experience, mode="json", exclude_defaults=True)
    return row


def recent_experience(db: Session, family: Sequence[int], limit: int) -> list[Experience]:
    """The latest first, without the sessions in which nothing was tried."""
    query = select(ExperienceRow).where(col(ExperienceRow.project_id).in_(family))
    latest_first = (col(ExperienceRow.last_at).desc(), col(ExperienceRow.session_id).desc())
    rows = db.exec(query.order_by(*latest_first).limit(limit * 3))
    tried = [row.content for row in rows if row.content.get("tallies")]
    return [_EXPERIENCE.validate_python(content) for content in tried[:limit]]
