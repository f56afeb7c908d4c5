"""Reading what was recorded."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from itertools import islice
from typing import Annotated

import typer

from waypost import Event, EventFilter, EventType, words_to_find
from waypost.describe.times import ago
from waypost.describe.words import thousands
from waypost.text import one_line
from waypost_console.cli import plain_output, rows, shapes, streams
from waypost_console.cli.command import Area, Call, Limit
from waypost_console.cli.details import detail
from waypost_console.cli.layout import QUIET, REF, Cell, OutputRow, hint, listing, warning
from waypost_console.views.display import line, plain

area = Area("Evidence")
_POLL_SECONDS = 0.3
_ROWS_AT_ONCE = 1000


@area.command("events")
def events(
    call: Call,
    types: Annotated[
        list[EventType] | None,
        typer.Option(
            "--type", metavar="TYPE", case_sensitive=False, help="Of this type; may be repeated."
        ),
    ] = None,
    session: Annotated[
        str, typer.Option(metavar="NAME", help="In this session: its ref, or its name's start.")
    ] = "",
    host: Annotated[str, typer.Option(metavar="NAME", help="From this host.")] = "",
    file: Annotated[str, typer.Option(metavar="PATH", help="About a path that holds this.")] = "",
    failed: Annotated[bool, typer.Option("--failed", help="Failures only.")] = False,
    matching: Annotated[str, typer.Option(metavar="TEXT", help="Holding all these words.")] = "",
    limit: Limit = 50,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Keep printing events as they arrive.")
    ] = False,
) -> None:
    """List events, the newest first.

    With --follow the oldest come first, until Ctrl-C; --json then prints one object a line.
    """
    where = EventFilter(
        types=tuple(types or ()),
        session=session,
        host=host,
        file=file,
        text=matching,
        failed=failed,
    )
    if follow:
        with suppress(KeyboardInterrupt):
            _follow(call, where, limit)
    else:
        found = call.wp.events.list(where, limit=limit) if limit else call.wp.events.all(where)
        call.answer(map(shapes.event, found), _in_pages(found, where))


@area.command("sessions")
def sessions(
    call: Call,
    matching: Annotated[
        str, typer.Option(metavar="TEXT", help="Holding all these words; the best comes first.")
    ] = "",
    everywhere: Annotated[bool, typer.Option("--all", help="Of every project.")] = False,
    limit: Limit = 0,
) -> None:
    """List sessions, the latest first."""
    found = call.wp.sessions.list(limit or None, matching=matching, everywhere=everywhere)
    words, cells, shown = words_to_find(matching), list[tuple[Cell, ...]](), []
    in_project = cache(call.wp.in_project)
    for each in found:
        cells.append(
            (
                plain(each.ref, REF),
                each.project if everywhere else "",
                ago(each.last_at),
                each.host,
                f"{each.events:6,}",
                f"{thousands(each.tokens):>6}",
                each.outcome + ", failing" * bool(each.failing),
                line(each.title or each.summary),
            )
        )
        match = (
            in_project(each.project_ref).sessions.first_match(each.ref, words)[1] if words else None
        )
        if match:
            cells.append((*[""] * 7, line(f"{match.ref} {_around(match, words)}", QUIET)))
        shown.append(asdict(each) | {"match": match.ref if match else None})
    titles = ("ref", "project" * everywhere, "last", "host", "events", "tokens", "outcome", "about")
    none = "None match." if matching.strip() else "No sessions yet. Run `waypost import`."
    call.answer(shown, listing(titles, cells, empty=none))


@area.command("show")
def show(
    call: Call,
    ref: Annotated[str, typer.Argument(metavar="REF", help="Such as e812, b7 or s3.")],
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print a session's conversation, as Markdown.")
    ] = False,
) -> None:
    """Print any record in full, with its evidence."""
    if not markdown:
        call.answer(*detail(call.wp.show(ref), call.wp))
        return
    from waypost.describe.transcript import as_markdown

    session = call.wp.sessions.named(ref)
    text = as_markdown(call.wp, session)
    if call.as_json:
        plain_output.write_json({"ref": session.ref, "text": text})
    else:
        plain_output.write_exactly(text)


@area.command("reopen")
def reopen(
    call: Call,
    session: Annotated[
        str, typer.Argument(metavar="SESSION", help="Its ref, or the start of its name.")
    ],
    only_print: Annotated[
        bool, typer.Option("--print", help="Print the command, and do not run it.")
    ] = False,
) -> None:
    """Take a session up again in its own host, in its folder.

    With --json, the command is printed and not run.
    """
    way = call.wp.reopening(session)
    if way.note:
        streams.tell([warning(way.note)])
    if call.as_json:
        plain_output.write_json({"command": way.command, "folder": way.folder, "text": way.text})
    elif only_print:
        sys.stdout.write(f"{way.text}\n")
    else:
        call.wp.close()
        raise typer.Exit(way.run())


def _around(event: Event, words: Sequence[str]) -> str:
    """From just before the first of the words."""
    text = one_line(" ".join((event.text, event.command, event.output)))
    at = min((at for word in words if (at := text.lower().find(word.lower())) >= 0), default=0)
    start = text.rfind(" ", 0, max(at - 15, 0)) + 1
    start = max(start, at - 30)
    return "…" * bool(start) + one_line(text[start:], 100)


def _in_pages(found: Iterable[Event], where: EventFilter) -> Iterator[OutputRow | Cell]:
    remaining = iter(found)
    page = list(islice(remaining, _ROWS_AT_ONCE))
    if not page:
        yield "No events yet. Run `waypost import`." if where == EventFilter() else "None match."
    while page:
        yield from rows.events(page)
        page = list(islice(remaining, _ROWS_AT_ONCE))


def _follow(call: Call, where: EventFilter, limit: int) -> None:
    stream = call.wp.events
    mark = stream.latest_number()
    earlier = [event for event in islice(stream.all(where), limit or None) if event.id <= mark]
    _print_now(call, earlier[::-1])
    if streams.is_interactive():
        streams.tell([hint("Waiting for events. Ctrl-C stops.")])
    while True:
        if arrived := stream.arrived_after(mark, where):
            _print_now(call, arrived)
            mark = arrived[-1].id
        else:
            time.sleep(_POLL_SECONDS)


def _print_now(call: Call, found: Sequence[Event]) -> None:
    if call.as_json:
        for event in found:
            plain_output.write_json_line(shapes.event(event))
    else:
        streams.write(rows.events(found))
    sys.stdout.flush()
