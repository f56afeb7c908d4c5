"""The console, and where a project stands."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from waypost import Brief, FrontPage, Home, RefusedError, Waypost, load_settings
from waypost.text import counted, how_to_add_extra
from waypost_console.cli import plain_output, streams
from waypost_console.cli.command import Area, Call
from waypost_console.cli.layout import (
    GOOD,
    REF,
    STRONG,
    WARN,
    Cell,
    OutputRow,
    View,
    cited,
    columns,
    done,
    hint,
    listing,
    section,
    warning,
)
from waypost_console.cli.quick import brief_shape, status_line
from waypost_console.views.display import line, plain

area = Area("Overview")


def open_console(call: Call) -> None:
    _need_a_terminal()
    _run_console(call.wp)


@area.command("demo")
def demo(call: Call) -> None:
    """Open the console on a throwaway sample project."""
    _need_a_terminal()
    from waypost_console.cli.demo import demo

    with demo() as wp:
        _run_console(wp)


@area.command("web")
def web(
    call: Call,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="By default, any free one.")
    ] = 0,
) -> None:
    """Serve the console to a browser on this machine.

    The address that it prints holds a token for this run. Whoever has it can use the console.
    """
    try:
        from waypost_console.tui.web import serve
    except ModuleNotFoundError as error:
        raise RefusedError(
            f"The browser console needs the extra `web`, and {error.name} is not installed. "
            + how_to_add_extra("web")
        ) from error

    def announce(address: str) -> None:
        call.answer({"url": address}, [address])
        sys.stdout.flush()
        streams.tell([hint("Open this address, and keep it to yourself. Ctrl+C stops serving.")])

    call.wp.status()  # a store that does not open is explained here, and not in a blank tab
    serve((call.project or Path()).expanduser().absolute(), port, announce)


@area.command("keys")
def keys(call: Call) -> None:
    """List the console's actions, with the ids by which console.keys gives them other keys."""
    from waypost_console.tui import preferences
    from waypost_console.tui.app import WaypostApp

    chosen, problems = preferences.resolve_keys(
        WaypostApp, load_settings(Home.locate().settings).console.keys
    )
    actions = preferences.actions(WaypostApp, chosen)
    cells = (
        (each.id, " ".join(each.keys), ", ".join(each.views) or "all", hint(each.description))
        for each in actions
    )
    view = listing(("id", "keys", "views", "does"), cells, empty="")
    call.answer([asdict(each) for each in actions], view)
    streams.tell(map(warning, problems))


@area.command("status")
def status(call: Call) -> None:
    """Print one line for a prompt or a status bar."""
    glance = call.wp.status()
    call.answer(glance._asdict(), [Text.assemble(*status_line(glance))])


@area.command("brief")
def brief(
    call: Call,
    budget: Annotated[
        int | None,
        typer.Option(metavar="TOKENS", min=0, help="In place of the setting brief.budget."),
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Also say why each item is in or out.")
    ] = False,
    session: Annotated[
        str, typer.Option(metavar="NAME", help="Include the rules that are for this session.")
    ] = "",
    host: Annotated[
        str, typer.Option(metavar="NAME", help="As this host gets it, with its own limits.")
    ] = "",
) -> None:
    """Print exactly what the next session will be told."""
    composed = call.wp.brief(budget, session=session, host=host)
    if call.as_json or explain:
        call.answer(brief_shape(composed), _explanation(composed))
    else:
        plain_output.write_exactly(composed.text)


@area.command("state")
def state(
    call: Call,
    write: Annotated[
        bool, typer.Option("--write", help="Keep it in AGENTBOOK_STATE.md, from now on.")
    ] = False,
) -> None:
    """Print the front page: where the work stands."""
    page = call.wp.reentry.front_page()
    path = call.wp.reentry.write_front_page() if write else None
    written: View = [done(f"Wrote {path}"), hint("It is kept current until you delete it.")]
    call.answer(asdict(page) | {"text": page.text, "path": path}, written if path else _page(page))


@area.command("self-model")
def self_model(call: Call) -> None:
    """Show what agents have proved good and bad at here, and the advisories from it."""
    skills, advisories = call.wp.self_model.skills(), call.wp.self_model.advisories()
    cells = (
        (skill.capability, skill.figure, plain(" ".join(p.ref for p in skill.packets), REF))
        for skill in skills
    )
    view = [
        *listing(("capability", "worked (95% interval)", "latest setbacks"), cells, empty=""),
        *section("Advisories", cited((each.ref, each.text) for each in advisories)),
    ]
    call.answer({"skills": [*map(asdict, skills)], "advisories": [*map(asdict, advisories)]}, view)


def _need_a_terminal() -> None:
    if not streams.is_interactive():
        raise RefusedError(
            "The console needs a terminal. Run it in one, or see `waypost --help` for the "
            "commands that need none."
        )


def _run_console(wp: Waypost) -> None:
    from waypost_console.tui.app import WaypostApp

    app = WaypostApp(wp)
    app.run()
    raise typer.Exit(app.return_code or 0)


def _explanation(brief: Brief) -> Iterator[OutputRow | Cell]:
    yield from (brief.text, "", plain(f"{brief.tokens:,} of {brief.budget:,} tokens", STRONG))
    for layer in brief.layers:
        cells: list[tuple[Cell, ...]] = []
        for item in layer.items:
            cells.append((plain("in ", GOOD), plain(item.ref, REF), line(item.text)))
            cells.append(("", "", hint(f"{item.reason} ({counted(item.tokens, 'token')})")))
        for item in layer.dropped:
            cells.append((plain("out", WARN), plain(item.ref, REF), line(item.text)))
            cells.append(("", "", hint(item.reason)))
        yield from section(layer.name.capitalize(), columns(cells, indent=2))


def _page(page: FrontPage) -> Iterator[OutputRow | Cell]:
    yield plain(f"Project: {page.project}", STRONG)
    for title, lines in page.sections.items():
        body = list(cited((each.ref, each.text) for each in lines))
        yield from section(title, body or [hint("  None recorded.")])
