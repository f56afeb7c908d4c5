"""Assembles the areas into the `waypost` command."""

import os
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from waypost_console import VERSION
from waypost_console.cli.command import COMPLETING, Area, Call, ProjectOption
from waypost_console.usage import HELP

COMMANDS = {
    "overview": "demo web keys status brief state self-model",
    "reentry": "pin unpin mute unmute pins given brief-diff",
    "capture": "import imports record",
    "live": "install uninstall pause resume injection hook",
    "mcp": "mcp",
    "evidence": "events sessions show reopen",
    "beliefs": "beliefs",
    "distill": "distill stores",
    "rules": "rules",
    "recall": "remember recall receipts",
    "memories": "memories",
    "pages": "pages",
    "goals": "goal checkpoint",
    "work": "handoff rollover ledger decisions last-error causes",
    "context": "compact context",
    "history": "edit history undo restore",
    "projects": "projects",
    "config": "config",
    "completion": "completion",
    "data": "export trim forget",
    "documents": "docs",
    "reports": "report",
    "upkeep": "doctor backup sync rebuild",
    "store": "store",
}
"""Each file in `commands`, with the first words of its commands. Only the one in use is loaded."""
_FILE_OF = {word: file for file, words in COMMANDS.items() for word in words.split()}


def areas_in(file: str) -> list[Area]:
    module = import_module(f"waypost_console.cli.commands.{file}")
    return [each for each in vars(module).values() if isinstance(each, Area)]


def by_title() -> dict[str, dict[str, str]]:
    """Each command's summary, under its title. Areas may share one."""
    titled: dict[str, dict[str, str]] = {}
    for area in (area for file in COMMANDS for area in areas_in(file)):
        titled.setdefault(area.title, {}).update(area.summaries)
    return titled


def root(*files: str) -> TyperGroup:
    """The `waypost` command. Until it is named, a command outside `files` is only its name."""
    if COMPLETING in os.environ:
        from typer._completion_classes import completion_init

        completion_init()
    app = typer.Typer(
        cls=_Root,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    )
    app.callback(invoke_without_command=True)(_waypost)
    for area in (area for file in files for area in areas_in(file)):
        app.add_typer(area.commands, name=area.prefix or None)
    group = typer.main.get_group(app)
    group.commands = {word: TyperCommand(word) for word in _FILE_OF} | dict(group.commands)
    return group


class _Root(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        if file := _FILE_OF.get(args[0]):
            self.commands[args[0]] = root(file).commands[args[0]]
        return super().resolve_command(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        formatter.write(HELP)


def _list_all(ctx: typer.Context) -> None:
    formatter = ctx.make_formatter()
    titled = by_title()
    width = max(len(name) for summaries in titled.values() for name in summaries)
    for title, summaries in titled.items():
        with formatter.section(title):
            formatter.write_dl([(name.ljust(width), text) for name, text in summaries.items()])
    typer.echo(formatter.getvalue(), nl=False)


def _waypost(
    ctx: typer.Context,
    project: ProjectOption = None,
    debug: Annotated[bool, typer.Option("--debug", hidden=True)] = False,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    list_all: Annotated[bool, typer.Option("--help-all", hidden=True)] = False,
) -> None:
    """Memory across sessions for coding agents. With no command, open the console."""
    if list_all:
        _list_all(ctx)
        raise typer.Exit
    if show_version:
        typer.echo(f"waypost {VERSION}")
        raise typer.Exit
    if ctx.invoked_subcommand is None:
        from waypost_console.cli.commands.overview import open_console

        Call(project, debug=debug).perform(open_console)
    elif project or debug:
        ctx.fail(f"Options come after the command: waypost {ctx.invoked_subcommand} --project DIR")
