"""A few specific warnings for the next session, each with its evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from waypost.beliefs.model import Belief, Kind, Status
from waypost.experience.packets import Capability, PacketKind
from waypost.experience.record import Experience
from waypost.experience.skills import wilson
from waypost.refs import RefKind
from waypost.text import counted

SESSIONS_READ = 10
MOST_ADVISORIES = 3
MOST_CHARACTERS = 600

_STILL_CURRENT = timedelta(days=30)
_WEAKNESSES = {
    Capability.SCHEMA_MIGRATION: (0.7, "migration runs failed"),
    Capability.CODE_EDITING: (0.85, "edits failed or were taken back"),
    Capability.TEST_REPAIR: (0.6, "failing test runs were left failing"),
    Capability.TOOL_USE: (0.8, "tool calls failed"),
}
"""Each is worth a warning once its rate of success is surely below the figure."""
_RELAPSES = {
    Kind.FIX: "The error that {ref} fixes came back on {day}, after {ref} was promoted.",
    Kind.PITFALL: "The pitfall {ref} was hit again on {day}, after it was promoted.",
    Kind.PREFERENCE: "The user had to repeat {ref} on {day}, after it was promoted.",
}


@dataclass(frozen=True)
class Advisory:
    ref: str
    text: str
    reason: str


def advisories(latest_first: Sequence[Experience], beliefs: Sequence[Belief]) -> list[Advisory]:
    """The most pressing first. As a brief's lines, they stay within `MOST_CHARACTERS`."""
    recent = [e for e in latest_first if latest_first[0].last_at - e.last_at <= _STILL_CURRENT]
    chosen: dict[str, Advisory] = {}
    room = MOST_CHARACTERS
    for advisory in (*_relapses(beliefs, recent), *_loops(recent), *_weaknesses(recent)):
        length = len(f"- {advisory.text} [{advisory.ref}]\n")
        if length <= room and len(chosen) < MOST_ADVISORIES and advisory.ref not in chosen:
            chosen[advisory.ref] = advisory
            room -= length
    return list(chosen.values())


def _relapses(beliefs: Sequence[Belief], recent: Sequence[Experience]) -> Iterator[Advisory]:
    """A promoted lesson that was learned once more did not get through."""
    for belief in beliefs:
        last = max(map(RefKind.EVENT.number, belief.evidence), default=0)
        seen, promoted = belief.last_seen, belief.promoted_at
        if belief.status is not Status.PROMOTED or belief.kind not in _RELAPSES:
            continue
        is_current = seen and not (recent and recent[0].last_at - seen > _STILL_CURRENT)
        if seen and promoted and is_current and seen > promoted and last > belief.reviewed_through:
            text = _RELAPSES[belief.kind].format(ref=belief.ref, day=f"{seen:%Y-%m-%d}")
            yield Advisory(RefKind.EVENT.ref(last), text, "a promoted belief was missed again")


def _loops(recent: Sequence[Experience]) -> Iterator[Advisory]:
    """A loop that one session got out of is just work. One that recurs or never ended is not."""
    packets = [
        (place, packet)
        for place, experience in enumerate(recent)
        for packet in reversed(experience.packets)
        if packet.capability is Capability.LOOP_RECOVERY
    ]
    for subject in dict.fromkeys(packet.subject for _, packet in packets):
        own = [(place, packet) for place, packet in packets if packet.subject == subject]
        loops = [(place, packet) for place, packet in own if packet.kind is PacketKind.LOOP]
        sessions = len({place for place, _ in loops})
        is_open = own[0][1].kind is PacketKind.LOOP and own[0][0] == 0
        if loops and (sessions > 1 or is_open):
            latest = loops[0][1]
            where = counted(sessions, "recent session") if sessions > 1 else "the last session"
            error = f" ({latest.error})" if latest.error else ""
            text = f"Retrying `{subject}` went in circles in {where}, on one error{error}."
            yield Advisory(latest.ref, text, "the same attempt failed three times running")


def _weaknesses(recent: Sequence[Experience]) -> Iterator[Advisory]:
    for capability, (floor, what) in _WEAKNESSES.items():
        tallies = [e.tallies[capability] for e in recent if capability in e.tallies]
        successes, failures = sum(t[0] for t in tallies), sum(t[1] for t in tallies)
        setbacks = [
            packet
            for experience in recent
            for packet in reversed(experience.packets)
            if packet.capability is capability and packet.kind is PacketKind.ATTEMPT
        ]
        is_pattern = failures >= 3 and sum(tally[1] > 0 for tally in tallies) > 1
        if is_pattern and setbacks and wilson(successes, failures)[1] < floor:
            errors = [packet.error for packet in setbacks]
            usual = max(setbacks, key=lambda packet: errors.count(packet.error))
            example = f"`{usual.subject}`" + (f" ({usual.error})" if usual.error else "")
            text = f"{failures} of the last {successes + failures} {what}, such as {example}."
            yield Advisory(usual.ref, text, f"a weak record in {capability}")
