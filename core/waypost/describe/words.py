"""Times, figures and single fields in words, the same for every face."""

from __future__ import annotations

from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING

from waypost.describe.times import ago
from waypost.kinds import RefKind, parse_ref
from waypost.text import counted

if TYPE_CHECKING:  # the console's frame uses this before the store is imported
    from waypost.beliefs.model import Belief, Challenge
    from waypost.compaction.compaction import Piece
    from waypost.compaction.model import CompactionRun
    from waypost.events.model import Event
    from waypost.history.imports import ImportRun
    from waypost.history.projects import Project
    from waypost.memories.model import MemoryLink
    from waypost.store.operations import Change
    from waypost.work.checkpoints import Checkpoint
    from waypost.work.goals import Goal
    from waypost.work.ledger import Work

# A type that is not named here goes by the first word of its name.
_TYPE_WORDS = {
    "session_start": "start",
    "session_end": "end",
    "assistant_message": "agent",
    "file_read": "read",
    "file_created": "create",
    "file_modified": "edit",
    "file_deleted": "delete",
    "command_result": "run",
    "user_correction": "correct",
    "failed_approach": "dead end",
    "verification_evidence": "verify",
    "compaction": "compact",
    "injection": "inject",
    "milestone": "reached",
    "goal_achieved": "achieve",
    "rule_off": "rule off",
    "blocker_resolved": "unblock",
}
OUTCOME_MARKS = {"": " ", "ok": "✓", "failed": "✗", "refused": "⊘", "interrupted": "■"}


def local(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M:%S}"


def thousands(figure: int) -> str:
    """`950`, `12k`, `1.2M`."""
    if figure >= 999_500:
        return f"{figure / 1_000_000:.1f}M"
    return f"{figure / 1000:.0f}k" if figure >= 1000 else f"{figure}"


def type_word(kind: str) -> str:
    return _TYPE_WORDS.get(kind) or kind.split("_")[0]


def delivery(injection: Event) -> str:
    """`brief`, or `hint, previewed and not sent`."""
    kind = injection.details.get("kind", "text")
    return f"{kind}" if injection.details.get("sent", True) else f"{kind}, previewed and not sent"


def challenge_in_words(challenge: Challenge) -> str:
    return f"{challenge.reason} ({challenge.ref})" if challenge.ref else challenge.reason


def link_in_words(link: MemoryLink) -> str:
    words = {
        "causal": "follows from this" if link.incoming else "is its cause",
        "reference": "refers to this" if link.incoming else "is referred to",
        "shared entity": f"also names {link.about}",
        "temporal": "was saved in the same sitting",
    }
    return words[link.relation]


def occasion(belief: Belief) -> str:
    """When an agent is told a promoted belief."""
    if not belief.paths:
        return "in every brief" + (f", and again when {belief.trigger}" if belief.trigger else "")
    paths = ", ".join(f"`{path}`" for path in belief.paths)
    return f"only when touching {paths}" + (f" and {belief.trigger}" if belief.trigger else "")


def sightings(belief: Belief) -> str:
    """Empty for one of the operator's own."""
    last = belief.last_seen
    return f"{counted(belief.sessions, 'session')}, last {ago(last)}" if last else ""


def circumstances(belief: Belief) -> list[str]:
    """What sets a belief apart, beyond its status."""
    until = f" until {local(belief.ended_at)[:10]}" if belief.ended_at else ""
    others = ", ".join(belief.also_in)
    notes = (
        f"in force from {local(belief.promoted_at)[:10]}{until}" if belief.promoted_at else "",
        f"superseded by {belief.superseded_by}" if belief.superseded_by else "",
        "holds in every project" if belief.everywhere else "",
        f"also said in {others}, so it could be global" if others else "",
        *(f"{passage.file} says it already" for passage in belief.said_in),
    )
    return [note for note in notes if note]


def size(record: Project | ImportRun) -> str:
    return f"{counted(record.events, 'event')} in {counted(record.sessions, 'session')}"


def run_in_words(run: CompactionRun) -> str:
    figures = f"{run.before:,} → {run.after:,} tokens, {counted(run.removed, 'piece')} removed"
    return f"{run.strategy}: {figures}" + ("" if run.fits else ", over the limit")


def piece_line(piece: Piece) -> tuple[str, str]:
    return piece.ref, f"{piece.label} ({piece.kind}, {piece.fate}: {piece.why})"


def goal_state(goal: Goal) -> str:
    return "inferred" if goal.inferred else goal.status


def checkpoint_gist(checkpoint: Checkpoint) -> str:
    first = (line.text for lines in checkpoint.sections.values() for line in lines)
    return checkpoint.note or next(first, "").removeprefix("Inferred from the first request: ")


def extent(work: Work) -> str:
    return f"+{work.added} -{work.removed}" if work.added or work.removed else ""


def fate(work: Work) -> str:
    absence = "" if work.exists else ", as a deletion" if work.status == "active" else ", no file"
    return work.status.replace("_", " ") + (", moved" if work.moved_to else absence)


def ranges(numbers: tuple[int, ...]) -> str:
    """`3–5, 9`."""
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    return ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else f"{run[0]}" for run in runs)


POINTERS = ("merged_into", "superseded_by", "replaced_by")
"""Fields that hold the number of another record of the same kind."""


def page_versions(change: Change) -> tuple[str, str]:
    """The digests of a page's text before and after; empty where it had none."""
    return (change.before or {}).get("version", ""), (change.after or {}).get("version", "")


def page_fate(change: Change) -> str:
    """What became of a page's text, in a word; empty if nothing did."""
    old, new = page_versions(change)
    return "" if old == new else "edited" if old and new else "deleted" if old else "added"


def field_value(change: Change, field: str, value: object) -> str:
    if field == "active":
        return "on" if value else "off"
    if value in (None, "", []):
        return "none"
    if field == "path" and str(value).endswith("\n"):
        return f"only {', '.join(str(value).splitlines())}"
    if field in POINTERS:
        return f"{parse_ref(change.ref)[0]}{value}"
    if field == "snoozed_until":
        return local(datetime.fromisoformat(str(value)))[:16]
    if isinstance(value, list) and field == "evidence":
        return ", ".join(map(RefKind.EVENT.ref, value))
    if isinstance(value, list):
        return ", ".join(" ".join(part) if isinstance(part, list) else part for part in value)
    return str(value)
