"""Each record in brief, as the commands that list it and those that cite it both print it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from waypost import EventType, Mode, Outcome, Scope, Status
from waypost.describe.times import ago
from waypost.describe.words import (
    challenge_in_words,
    circumstances,
    field_value,
    occasion,
    page_fate,
    sightings,
)
from waypost.text import counted
from waypost_console.cli.layout import (
    BAD,
    GOOD,
    QUIET,
    REF,
    STRONG,
    WARN,
    Cell,
    OutputRow,
    columns,
    hint,
    joined,
    warning,
)
from waypost_console.views.display import MOST_CHANGES, line, plain, with_quotes

if TYPE_CHECKING:
    from waypost import Belief, Change, Event, Operation, Rule
    from waypost.describe.scenes import Scene

_QUOTED = f"{STRONG} {WARN}"
_SPOKEN = (EventType.USER_MESSAGE, EventType.USER_CORRECTION, EventType.ASSISTANT_MESSAGE)
_OUTCOMES = {
    Outcome.NONE: (" ", ""),
    Outcome.OK: ("✓", GOOD),
    Outcome.FAILED: ("✗", BAD),
    Outcome.REFUSED: ("⊘", WARN),
    Outcome.INTERRUPTED: ("⊘", WARN),
}


def events(events: Iterable[Event], *, indent: int = 0) -> Iterator[OutputRow]:
    """Columns have a least width, so that rows printed at different moments line up."""
    cells = (
        (
            plain(f"{event.ref:6}", REF),
            hint(f"{ago(event.at):7}"),
            hint(f"{event.host:11}"),
            plain(f"{event.type:17}"),
            plain(*_OUTCOMES[event.outcome]),
            line(f"({event.retraction}) {event.summary}" if event.retraction else event.summary),
        )
        for event in events
    )
    return columns(cells, indent=indent)


def scenes(told: Sequence[Scene]) -> Iterator[OutputRow | Cell]:
    for number, scene in enumerate(told):
        cells: list[tuple[Cell, ...]] = []
        for turn in scene.turns:
            event, style = turn.event, "" if turn.is_cited else QUIET
            kind = hint(event.actor if event.type in _SPOKEN else event.type)
            mark = plain(f"{'»' if turn.is_cited else ' '} {event.ref}", REF)
            cells.append(
                (
                    mark,
                    kind,
                    plain(*_OUTCOMES[event.outcome]),
                    with_quotes(turn.words, style, _QUOTED),
                )
            )
            cells += [
                ("", "", hint("│"), with_quotes(each, QUIET, _QUOTED)) for each in turn.output
            ]
        yield from [""] if number else ()
        yield hint(f"  {scene.where}")
        yield from columns(cells, indent=2)


def rule_terms(rule: Rule) -> str:
    """Whatever sets it apart from a plain rule of this project."""
    terms = (
        "" if rule.active else "off",
        "" if rule.scope is Scope.PROJECT else f"{rule.scope} {rule.session}".strip(),
        "" if rule.mode is Mode.AUGMENT else rule.mode,
        f"priority {rule.priority}" if rule.priority else "",
        f"when {rule.trigger}" if rule.trigger else "",
    )
    return " · ".join(term for term in terms if term)


def operations(
    operations: Iterable[Operation], undone: Iterable[str] = (), *, indent: int = 0
) -> Iterator[OutputRow]:
    gone = set(undone)
    cells = (
        (
            plain(operation.ref, REF),
            hint(ago(operation.at)),
            hint(operation.actor),
            joined(
                plain("(undone)", WARN) if operation.ref in gone else "",
                operation.summary,
                hint(f"({operation.reason})") if operation.reason else "",
            ),
        )
        for operation in operations
    )
    return columns(cells, indent=indent)


def changes(changes: Sequence[Change]) -> Iterator[OutputRow]:
    """Each record's words, and under them what became of it."""
    cells: list[tuple[Cell, Cell]] = []
    for change in changes[:MOST_CHANGES]:
        cells.append((plain(change.ref, REF), change.label))
        cells += [("", hint(difference)) for difference in _differences(change)]
    if more := len(changes[MOST_CHANGES:]):
        cells.append(("", hint(f"and {more:,} more; --json has them all")))
    return columns(cells, indent=2)


def _differences(change: Change) -> list[str]:
    if change.before and change.after:
        return [
            f"text: {page_fate(change)}"
            if each.field == "version"
            else f"{each.field.replace('_', ' ')}: "
            + " → ".join(_value(change, each.field, side) for side in (each.before, each.after))
            for each in change.differences
        ]
    # A belief has a record only from its first decision on.
    if change.after:
        return [change.after.get("status", "added")]
    was_detected = "claim" in (change.before or {}) and not (change.before or {}).get("authored")
    return ["a candidate again" if was_detected else "removed"]


def _value(change: Change, field: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return field_value(change, field, value)


# --- The review queue, as the command line prints it.


def challenged_rows(beliefs: Sequence[Belief]) -> Iterator[OutputRow | Cell]:
    if beliefs:
        yield warning(f"{counted(len(beliefs), 'promoted belief')} in doubt, and out of the brief:")
        yield from queue_rows(beliefs, Status.CHALLENGED)
        yield from (hint("To stand by one: waypost beliefs promote REF. Else retire it."), "")


def queue_rows(beliefs: Sequence[Belief], status: Status | None) -> Iterator[OutputRow | Cell]:
    if not beliefs:
        yield "No candidates are waiting." if status is Status.CANDIDATE else "No such beliefs."
        if status is Status.CANDIDATE:
            yield hint("Most lessons take a model to find. To have one read: waypost distill")
        return
    cells: list[tuple[Cell, ...]] = []
    for belief in beliefs:
        cells.append((plain(belief.ref, REF), belief.kind, belief.claim))
        cells += [("", "", hint(f"Why: {belief.why}"))] if belief.why else []
        cells += [("", "", f"{number}. {step}") for number, step in enumerate(belief.steps, 1)]
        cells.append(("", hint("" if status else belief.status), _standing(belief)))
    yield from columns(cells)
    if status is Status.CANDIDATE:
        yield from ("", hint("waypost show REF · waypost beliefs promote|reject|snooze REF"))


def _standing(belief: Belief) -> Cell:
    """Where it holds, how often it was seen, and what stands against it."""
    if belief.challenges:
        return plain("; ".join(map(challenge_in_words, belief.challenges)), WARN)
    scope = occasion(belief) if belief.paths else ""
    against = [f"✗ {gate.figure}" for gate in belief.failed_gates if not belief.status.is_held]
    against += [f"would supersede {belief.reverses}"] if belief.reverses in belief.rivals else []
    notes = map(hint, (sightings(belief), *circumstances(belief)))
    return joined(scope, *(plain(words, WARN) for words in against), *notes, by=" · ")
