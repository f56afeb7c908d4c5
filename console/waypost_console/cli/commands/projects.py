"""Every project in the store."""

from dataclasses import asdict
from typing import Annotated

import typer

from waypost.describe.times import ago
from waypost.describe.words import size
from waypost_console.cli import rows
from waypost_console.cli.command import Area, Call, Reason
from waypost_console.cli.layout import REF, STRONG, cited, listing
from waypost_console.views.display import line, plain

area = Area("Projects", prefix="projects", about="List, merge and name projects.")


@area.command("list")
def list_(call: Call) -> None:
    """List projects; a star marks the current one."""
    found = call.wp.projects.list()
    cells = (
        (
            plain(project.ref, REF),
            line(f"{project.name} *", STRONG) if project.current else line(project.name),
            f"{project.sessions:8,}",
            f"{project.events:8,}",
            ago(project.last_capture) if project.last_capture else "never",
            "\n".join(project.folders),
        )
        for project in found
    )
    titles = ("ref", "name", "sessions", "  events", "last", "folders")
    view = listing(titles, cells, empty="No projects yet. Run `waypost import` in a repository.")
    call.answer([asdict(project) for project in found], view)


@area.command("merge")
def merge(
    call: Call,
    names: Annotated[
        list[str], typer.Argument(metavar="SOURCE", help="Projects, by ref, name or folder.")
    ],
    into: Annotated[str | None, typer.Option(metavar="TARGET", help="The one to keep.")] = None,
    reason: Reason = "",
) -> None:
    """Treat several projects as one.

    Without --into, the last of two or more names is kept; a single one joins the current project.
    """
    if into is None and len(names) > 1:
        *names, into = names
    operation = call.wp.projects.merge(names, into, reason)
    kept = call.wp.projects.get(operation.refs[0])
    headline = f"Merged {', '.join(operation.refs)} into {kept.ref}"
    summary = cited([(kept.ref, f"{kept.name}: {size(kept)}")])
    call.decided(operation, headline, *summary, ref=kept.ref)


@area.command("rename")
def rename(
    call: Call,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Its new name.")],
    reason: Reason = "",
) -> None:
    """Rename the current project."""
    operation = call.wp.projects.rename(name, reason=reason)
    changes = rows.changes(operation.changes)
    call.decided(operation, "Renamed the project", *changes, ref=operation.refs[0])


@area.command("identity")
def identity(
    call: Call,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Empty brings back Waypost's own.")],
    reason: Reason = "",
) -> None:
    """Set the line or two that open the brief."""
    operation = call.wp.projects.set_identity(text, reason=reason)
    changes = rows.changes(operation.changes)
    call.decided(operation, "Set the identity", *changes, ref=operation.refs[0])
