"""Steering the brief, and reading what sessions were given."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Annotated

import typer

from waypost import Delivery, LineChange, NotFoundError, Operation
from waypost.describe.times import ago
from waypost_console.cli import plain_output
from waypost_console.cli.command import Area, Call, Limit, Reason
from waypost_console.cli.layout import (
    BAD,
    GOOD,
    REF,
    Cell,
    OutputRow,
    cited,
    hint,
    listing,
    section,
    warning,
)
from waypost_console.views.display import line, plain

area = Area("Re-entry")

Items = Annotated[
    list[str],
    typer.Argument(metavar="REF", help="What ends its line, such as b7; or LAYER:REF."),
]
_NONE_GIVEN = "No session has been given anything yet. `waypost install` connects your agents."


@area.command("pin")
def pin(call: Call, items: Items, reason: Reason = "") -> None:
    """Keep items in the brief when room is short. Any memory can be pinned."""
    _report(call, call.wp.pins.pin(items, reason), "Pinned")


@area.command("unpin")
def unpin(call: Call, items: Items, reason: Reason = "") -> None:
    """Let pinned items take their chances again."""
    _report(call, call.wp.pins.unpin(items, reason), "Unpinned")


@area.command("mute")
def mute(call: Call, items: Items, reason: Reason = "") -> None:
    """Leave items out of the brief. Rules are still enforced, and hints still given."""
    _report(call, call.wp.pins.mute(items, reason), "Muted")


@area.command("unmute")
def unmute(call: Call, items: Items, reason: Reason = "") -> None:
    """Let muted items back into the brief."""
    _report(call, call.wp.pins.unmute(items, reason), "Unmuted")


@area.command("pins")
def pins(call: Call) -> None:
    """List what is pinned or muted."""
    found = call.wp.pins.list()
    items = [item for layer in call.wp.brief().layers for item in (*layer.items, *layer.dropped)]
    words = {pin: line(item.text) for pin in found for item in items if pin.covers(item)}
    absent = hint("not offered to this brief")
    cells = ((plain(p.item, REF), p.status, p.layer, words.get(p, absent)) for p in found)
    empty = "Nothing is pinned or muted. `waypost brief --explain` lists the items."
    view = listing(("ref", "state", "layer", "text"), cells, empty=empty)
    call.answer([asdict(each) for each in found], view)


@area.command("given")
def given(
    call: Call,
    ref: Annotated[
        str | None, typer.Argument(metavar="REF", help="Print this one exactly, such as e812.")
    ] = None,
    session: Annotated[str, typer.Option(metavar="S", help="Only this session's.")] = "",
    limit: Limit = 50,
) -> None:
    """List the briefs, hints and denials that sessions were given, the latest first."""
    if ref:
        delivery = call.wp.reentry.delivery(ref)
        if call.as_json:
            call.answer(asdict(delivery), [])
        else:
            plain_output.write_exactly(delivery.text)
        return
    call.wp.sessions.author(session)  # a mistyped session is an error, not an empty list
    found = call.wp.reentry.deliveries(session, limit=limit or None)
    titles = ("ref", "when", "session", "host", "tokens", "what")
    empty = "This session was given nothing." if session else _NONE_GIVEN
    call.answer([asdict(each) for each in found], listing(titles, map(_row, found), empty=empty))


@area.command("brief-diff")
def brief_diff(
    call: Call,
    since: Annotated[
        str,
        typer.Option(metavar="S", help="A session's ref or name; by default the last briefed."),
    ] = "",
) -> None:
    """Show how the next brief differs from the one that the last session got."""
    call.wp.sessions.author(since)
    if (last := call.wp.reentry.last_brief(since)) is None:
        raise NotFoundError(
            f"{since} was given no brief. See `waypost given`." if since else _NONE_GIVEN
        )
    changes = call.wp.brief_since(last)
    whom = " ".join(filter(None, (last.session, last.host)))
    opening = hint(f"Since {last.ref}, given to {whom} {ago(last.at)}")
    view = [opening, *(_changes(changes) if changes else ["Nothing has changed."])]
    call.answer({"since": last.ref, "changes": [asdict(each) for each in changes]}, view)


def _report(call: Call, operation: Operation, verb: str) -> None:
    changed = [call.wp.pins.get(ref) for ref in operation.refs]
    layers = call.wp.brief().layers
    items = (item for layer in layers for item in (*layer.items, *layer.dropped))
    covered = [item for item in items if any(pin.covers(item) for pin in changed)]
    citing = Counter(item.ref for item in covered)
    shown = cited(
        (item.ref + f"/{item.line}" * (citing[item.ref] > 1), line(item.text)) for item in covered
    )
    unfit = (
        warning(f"{item.ref} is left out of the brief all the same: {item.reason}")
        for layer in layers
        for item in layer.dropped
        if item in covered and operation.action == "pin"
    )
    named = ", ".join(change.label for change in operation.changes)
    call.decided(operation, f"{verb} {named}", *shown, *unfit, items=[p.item for p in changed])


def _row(delivery: Delivery) -> Sequence[Cell]:
    what = delivery.kind + " (by MCP)" * (delivery.via == "mcp")
    return (
        plain(delivery.ref, REF),
        hint(ago(delivery.at)),
        delivery.session,
        delivery.host,
        f"{delivery.tokens:6,}",
        what if delivery.sent else f"{what}, previewed and not sent",
    )


def _changes(changes: Sequence[LineChange]) -> Iterator[OutputRow | Cell]:
    for heading, own in groupby(changes, key=lambda change: change.heading):
        marked = ((("+ ", GOOD) if c.added else ("- ", BAD), c.text) for c in own)
        rows = (OutputRow(plain(mark, style), plain(text, style)) for (mark, style), text in marked)
        yield from section(heading or "Opening", rows)
