"""Goals and checkpoints."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Annotated

import typer

from waypost import GoalStatus, Operation, SectionChange
from waypost.describe.times import ago
from waypost.describe.words import checkpoint_gist, goal_state
from waypost_console.cli import shapes
from waypost_console.cli.command import Area, Call, Limit, Reason
from waypost_console.cli.commands.work import SessionOption
from waypost_console.cli.layout import (
    BAD,
    GOOD,
    REF,
    Cell,
    OutputRow,
    cited,
    done,
    hint,
    listing,
    section,
)
from waypost_console.cli.shapes import checkpoint_shape
from waypost_console.views.display import line, plain

goals = Area("Goals", prefix="goal", about="Set and end goals, and say what blocks them.")
checkpoints = Area("Checkpoints", prefix="checkpoint", about="Save, compare and restore the state.")

GoalRef = Annotated[str, typer.Argument(metavar="REF", help="If not this branch's active goal.")]
CheckpointRef = Annotated[str, typer.Argument(metavar="REF", help="A checkpoint, such as c3.")]


@goals.command("set")
def set_(
    call: Call,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What the work is for.")],
    reason: Reason = "",
) -> None:
    """Set this branch's goal, in place of your last one."""
    operation = call.wp.goals.set(text, reason=reason)
    new, *old = operation.changes
    replaced = cited((change.ref, f"is abandoned: {change.label}") for change in old)
    call.decided(operation, "Set a goal", *cited([(new.ref, new.label)]), *replaced, ref=new.ref)


@goals.command("achieve")
def achieve(call: Call, ref: GoalRef = "", reason: Reason = "") -> None:
    """Mark a goal as achieved."""
    _ended(call, call.wp.goals.achieve(ref, reason=reason), "Achieved")


@goals.command("abandon")
def abandon(call: Call, ref: GoalRef = "", reason: Reason = "") -> None:
    """Give a goal up."""
    _ended(call, call.wp.goals.abandon(ref, reason=reason), "Abandoned")


@goals.command("block")
def block(
    call: Call, text: Annotated[str, typer.Argument(metavar="TEXT", help="What is in the way.")]
) -> None:
    """Record a blocker on this branch."""
    event = call.wp.goals.block(text)
    call.answer(shapes.event(event), [done(f"Blocked, as {event.ref}")])


@goals.command("unblock")
def unblock(
    call: Call,
    which: Annotated[
        str, typer.Argument(metavar="WHICH", help="Its ref or words of it; else the latest.")
    ] = "",
) -> None:
    """Record that a blocker is gone."""
    event = call.wp.goals.unblock(which)
    call.answer(shapes.event(event), [done(f"No longer blocked: {event.summary}")])


@goals.command("list")
def list_goals(call: Call) -> None:
    """List the goals of every branch, the active ones first."""
    found = call.wp.goals.list()
    cells: list[Sequence[Cell]] = []
    for goal in found:
        state = plain(goal_state(goal), GOOD if goal.status is GoalStatus.ACTIVE else "dim")
        cells.append((plain(goal.ref, REF), state, goal.branch, line(goal.text)))
        cells += [("", "", "", line(f"blocked: {note.text}", BAD)) for note in goal.blockers]
        cells += [("", "", "", line(f"to do: {note.text}", "dim")) for note in goal.todos]
    empty = "No goal yet. `waypost goal set TEXT` sets one."
    call.answer(
        [*map(asdict, found)], listing(("ref", "status", "branch", "goal"), cells, empty=empty)
    )


@checkpoints.command("create")
def create(
    call: Call,
    note: Annotated[str, typer.Argument(metavar="NOTE", help="A line of your own.")] = "",
    session: SessionOption = "",
    reason: Reason = "",
) -> None:
    """Save the state of the work: goal, decisions, files, tests, risks and next steps."""
    operation = call.wp.checkpoints.create(note, call.wp.sessions.author(session), reason)
    made = call.wp.checkpoints.get(operation.refs[0])
    call.decided(operation, made.text, ref=made.ref, text=made.text)


@checkpoints.command("list")
def list_checkpoints(call: Call, limit: Limit = 50) -> None:
    """List checkpoints, the latest first."""
    found = call.wp.checkpoints.list(limit or None)
    cells = (
        (plain(c.ref, REF), hint(ago(c.at)), c.occasion, c.branch, line(checkpoint_gist(c)))
        for c in found
    )
    titles, empty = ("ref", "when", "taken", "branch", "about"), "No checkpoint yet."
    call.answer([*map(checkpoint_shape, found)], listing(titles, cells, empty=empty))


@checkpoints.command("diff")
def diff(
    call: Call,
    old: CheckpointRef,
    new: Annotated[
        str | None, typer.Argument(metavar="OTHER", help="Another; else how things are now.")
    ] = None,
) -> None:
    """Show what differs between two checkpoints."""
    changes = call.wp.checkpoints.diff(old, new)
    view = [row for change in changes for row in section(change.title, _changed(change))]
    call.answer([*map(asdict, changes)], view[1:] or ["They do not differ."])


@checkpoints.command("restore")
def restore(call: Call, ref: CheckpointRef, reason: Reason = "") -> None:
    """Make a checkpoint what the next session resumes from. Your files are left alone."""
    operation = call.wp.checkpoints.restore(ref, reason)
    restored = operation.refs[0]
    call.decided(
        operation, f"The next session on this branch resumes from {restored}", ref=restored
    )


def _ended(call: Call, operation: Operation, verb: str) -> None:
    change = operation.changes[0]
    call.decided(operation, f"{verb} a goal", *cited([(change.ref, change.label)]), ref=change.ref)


def _changed(change: SectionChange) -> Iterator[OutputRow]:
    for mark, style, lines in (("- ", BAD, change.removed), ("+ ", GOOD, change.added)):
        yield from (OutputRow(plain(mark, style), plain(text, style)) for _, text in lines)
