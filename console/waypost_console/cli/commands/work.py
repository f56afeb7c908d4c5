"""Where the work stands: the handoff, the ledger, decisions, errors and their causes."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

import typer

from waypost import Chain
from waypost.describe.times import ago
from waypost.describe.words import extent, fate
from waypost_console.cli import rows, shapes, streams
from waypost_console.cli.command import Area, Call, Limit, Reason
from waypost_console.cli.details import detail
from waypost_console.cli.layout import (
    REF,
    Cell,
    OutputRow,
    columns,
    hint,
    listing,
    section,
    warning,
)
from waypost_console.views.display import line, plain

area = Area("Work")

SessionOption = Annotated[
    str, typer.Option("--session", metavar="NAME", help="Of this session: its ref or its name.")
]


@area.command("handoff")
def handoff(call: Call, session: SessionOption = "") -> None:
    """Print where the work on this branch stopped."""
    found = call.wp.work.handoff(session)
    items = [{"ref": item.ref, "layer": item.layer, "text": item.text} for item in found.items]
    call.answer({"text": found.text, "items": items}, [found.text])


@area.command("rollover")
def rollover(call: Call, session: SessionOption = "", reason: Reason = "") -> None:
    """Have the next session continue this one, with a checkpoint and its last two turns.

    It prints the brief that the next session will get.
    """
    author = call.wp.sessions.author(session)
    operation = call.wp.checkpoints.roll_over(author, reason=reason)
    text = call.wp.brief().text
    call.answer({"ref": operation.refs[0], "op": operation.ref, "text": text}, [text])
    streams.tell([hint(f"Start a fresh session now. To undo: waypost undo {operation.ref}")])


@area.command("ledger")
def ledger(
    call: Call,
    session: SessionOption = "",
    path: Annotated[str, typer.Option(metavar="TEXT", help="On files whose path holds this.")] = "",
    limit: Limit = 200,
) -> None:
    """List which session changed which file, and whether that work is still there."""
    found = call.wp.ledger.list(session=session, path=path, limit=limit or None)
    cells = (
        (
            plain(w.ref, REF),
            hint(ago(w.at)),
            line(w.session, limit=12),
            extent(w),
            fate(w),
            line(w.path),
        )
        for w in found
    )
    titles = ("ref", "when", "session", "lines", "now", "file")
    call.answer(
        [asdict(work) for work in found], listing(titles, cells, empty="No edit is recorded.")
    )


@area.command("decisions")
def decisions(call: Call, limit: Limit = 50) -> None:
    """List the decisions that sessions recorded, the latest first."""
    found = call.wp.work.decisions(limit or 10**6)
    shaped = [shapes.event(event) | {"text": event.text} for event in found]
    empty = ["No decision is recorded. Agents record theirs once `waypost install` connects them."]
    call.answer(shaped, rows.events(found) if found else empty)


@area.command("last-error")
def last_error(call: Call, session: SessionOption = "") -> None:
    """Print the latest failure in full, and whether its command then passed."""
    if (error := call.wp.work.last_error(session)) is None:
        call.answer(None, ["No failure is recorded."])
        return
    shape, view = detail(error.event, call.wp)
    since = f"A later run passed: {error.passed_in}" if error.passed_in else ""
    unmended = warning("No later run of it has passed.")
    call.answer(shape | {"passed_in": error.passed_in}, [*view, "", since or unmended])


@area.command("causes")
def causes(
    call: Call,
    ref: Annotated[str | None, typer.Argument(metavar="REF", help="One failure.")] = None,
    limit: Limit = 10,
) -> None:
    """Follow errors to their diagnosis, correction, lesson, later recall and outcome."""
    chains = [call.wp.causes.get(ref)] if ref else call.wp.causes.list(limit or 10**6)
    view = [row for chain in chains for row in section(ago(chain.at), _links(chain))]
    call.answer([asdict(chain) for chain in chains], view[1:] or ["No failure is recorded."])


def _links(chain: Chain) -> Iterator[OutputRow | Cell]:
    cells = ((k.stage, hint(k.basis), plain(k.ref or "", REF), line(k.text)) for k in chain.links)
    return columns(cells, indent=2)
