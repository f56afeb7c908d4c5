"""Changing a decision, and going back on one."""

from typing import Annotated

import typer

from waypost_console.cli import rows, shapes
from waypost_console.cli.command import Area, Call, Limit, Reason, Yes

area = Area("History")

Record = Annotated[
    str | None, typer.Argument(metavar="REF", help="One belief, rule or project alone.")
]


@area.command("edit")
def edit(
    call: Call,
    ref: Annotated[str, typer.Argument(metavar="REF", help="A belief or a rule.")],
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Its new wording.")],
    reason: Reason = "",
) -> None:
    """Reword a belief or a rule."""
    operation = call.wp.edit(ref, text, reason)
    call.decided(operation, f"Reworded {operation.refs[0]}", *rows.changes(operation.changes))


@area.command("history")
def history(call: Call, ref: Record = None, limit: Limit = 0) -> None:
    """List operations, the newest first."""
    found, undone = call.wp.history.list(ref, limit=limit or None), call.wp.history.undone()
    if ref and not found:
        call.wp.show(ref)  # a mistyped ref is an error, not an empty history
    call.answer(
        [shapes.operation(each) | {"undone": each.ref in undone} for each in found],
        rows.operations(found, undone) if found else ["Nothing has been decided yet."],
    )


@area.command("undo")
def undo(
    call: Call,
    op: Annotated[
        str | None, typer.Argument(metavar="OP", help="By default, the latest that stands.")
    ] = None,
    reason: Reason = "",
) -> None:
    """Reverse one operation, and keep those that came after it."""
    operation = call.wp.history.undo(op, reason)
    headline = f"Undid {operation.target}"
    call.decided(operation, headline, *rows.changes(operation.changes), target=operation.target)


@area.command("restore")
def restore(
    call: Call,
    to: Annotated[str, typer.Option(metavar="OP", help="The operation to return to.")],
    ref: Record = None,
    reason: Reason = "",
    yes: Yes = False,
) -> None:
    """Go back to how things were just after an operation.

    A restore can itself be undone, so it asks for no confirmation.
    """
    operation = call.wp.history.restore(to, ref, reason)
    headline = f"Restored {ref or 'the project'} to just after {operation.target}"
    call.decided(operation, headline, *rows.changes(operation.changes), target=operation.target)
