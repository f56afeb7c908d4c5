"""What every command shares: its options, its store, its way of answering and of failing."""

import inspect
import logging
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Concatenate, ParamSpec

import typer

from waypost.errors import (
    InputError,
    NotFoundError,
    RefusedError,
    StoreError,
    WaypostError,
    way_out_of,
)
from waypost_console.cli import plain_output, streams
from waypost_console.cli.layout import BAD, Cell, OutputRow, View, done, hint, joined
from waypost_console.views.display import plain

if TYPE_CHECKING:
    from waypost import Operation, Waypost

ProjectOption = Annotated[
    Path | None,
    typer.Option("--project", metavar="DIR", help="The project's folder, if not the current one."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
DebugOption = Annotated[bool, typer.Option("--debug", help="Show logs and tracebacks.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Answer yes to any confirmation.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")]
Reason = Annotated[str, typer.Option("--reason", metavar="TEXT", help="Why, for the history.")]
Limit = Annotated[
    int, typer.Option("--limit", "-n", metavar="N", min=0, max=10**9, help="At most N; 0 is all.")
]
ToolOption = Annotated[str, typer.Option(metavar="NAME", help="Only when using this tool.")]
PathOption = Annotated[str, typer.Option(metavar="GLOB", help="Only when touching such a path.")]
CommandOption = Annotated[
    str, typer.Option(metavar="REGEX", help="Only when running such a command.")
]

_SHARED = [
    inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=option, default=default)
    for name, option, default in (
        ("project", ProjectOption, None),
        ("as_json", JsonOption, False),
        ("debug", DebugOption, False),
    )
]
INTERRUPTED = 130
COMPLETING = "_WAYPOST_COMPLETE"
"""Set when a shell asks what may follow."""
_NOT_A_BYTE = re.compile("[\ud800-\udc7f\udd00-\udfff]")

Own = ParamSpec("Own")


class Call:
    """One run of one command."""

    def __init__(self, project: Path | None, *, as_json: bool = False, debug: bool = False) -> None:
        self.project = project
        self.as_json = as_json
        self._debug = debug
        self._opened = ExitStack()

    @cached_property
    def wp(self) -> "Waypost":
        """Opened at first use, so that a command which needs no store runs on a broken one."""
        from waypost import Waypost

        return self._opened.enter_context(Waypost.open(self.project))

    def answer(self, data: object, view: View) -> None:
        """Print `data` for a script, or `view` for a person."""
        if self.as_json:
            plain_output.write_json(data)
        else:
            streams.write(view)

    def decided(
        self, operation: "Operation", headline: Cell, *rest: OutputRow, **more: object
    ) -> None:
        """Answer for a decision: what was done, and how to take it back."""
        self.answer(
            {"op": operation.ref, "refs": operation.refs, **more},
            [done(headline), *rest, hint(f"To undo: waypost undo {operation.ref}")],
        )
        # Some decisions are events too. Left underived, they would slow the prompt's `status`.
        with suppress(StoreError):
            self.wp.derive()

    def confirm(self, question: str, *, yes: bool) -> None:
        if yes:
            return
        if not streams.can_ask():
            raise RefusedError(f"{question} There is no terminal to ask on. To agree, add --yes.")
        if not streams.ask(question):
            raise RefusedError("Nothing was changed.")

    def perform(self, action: Callable[["Call"], None], *, checked: bool = True) -> None:
        """The boundary: whatever goes wrong inside becomes a sentence and an exit code."""
        try:
            with _logs_shown(self._debug), self._opened:
                if checked:
                    self._check_project()
                action(self)
                sys.stdout.flush()
        except (typer.Exit, typer.TyperException):
            raise
        except KeyboardInterrupt:
            streams.tell(["", "Interrupted. What was already saved is kept."])
            raise typer.Exit(INTERRUPTED) from None
        except Exception as error:  # noqa: BLE001
            if plain_output.is_closed_pipe(error):
                plain_output.discard_output()
                return
            if self._debug:
                streams.tell([traceback.format_exc()])
            streams.tell([joined(plain("error:", BAD), _explained(error))])
            raise typer.Exit(1) from None

    def _check_project(self) -> None:
        if self.project and not self.project.expanduser().is_dir() and not self.wp.is_project:
            raise NotFoundError(
                f"There is no folder {self.project}. Give --project a folder that exists, or the "
                "folder of a project in `waypost projects list`."
            )


class Area:
    """Commands that belong together: under one title in the help, and perhaps one prefix."""

    def __init__(self, title: str, *, prefix: str = "", about: str = "") -> None:
        self.title = title
        self.prefix = prefix
        self.summaries: dict[str, str] = {}
        self.commands = typer.Typer(help=about, no_args_is_help=True)

    def command(
        self, name: str, *, checked: bool = True
    ) -> Callable[[Callable[Concatenate[Call, Own], None]], None]:
        """Register a function of a `Call` and its own parameters. Its docstring is its help.

        Checking --project may open the usual store, so a command with a --home is not `checked`.
        """

        def register(function: Callable[..., None]) -> None:
            def entry(project: Path | None, as_json: bool, debug: bool, **own: object) -> None:
                def act(call: Call) -> None:
                    function(call, **{key: _as_utf8(value) for key, value in own.items()})

                Call(project, as_json=as_json, debug=debug).perform(act, checked=checked)

            _call, *own = inspect.signature(function).parameters.values()
            # Typer reads the first for names and defaults, and the second for types.
            vars(entry)["__signature__"] = inspect.Signature([*own, *_SHARED])
            entry.__annotations__ = {each.name: each.annotation for each in (*own, *_SHARED)}
            about = inspect.getdoc(function) or ""
            self.commands.command(name, help=about)(entry)
            self.summaries[f"{self.prefix} {name}".strip()] = about.partition("\n")[0]

        return register


def _as_utf8(value: object) -> object:
    """Text as UTF-8, whatever the locale made of its bytes. A path keeps the bytes that it has."""
    if isinstance(value, list):
        return [_as_utf8(each) for each in value]
    if type(value) is not str:
        return value
    typed = _NOT_A_BYTE.sub("\ufffd", value).encode("utf-8", "surrogateescape")
    try:
        return typed.decode()
    except UnicodeDecodeError:
        raise InputError(
            "An argument is not UTF-8 text. If the terminal or the script uses another encoding, "
            "such as Windows-1252, set it to UTF-8."
        ) from None


def _explained(error: Exception) -> str:
    if isinstance(error, WaypostError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for that. What was already saved is kept."
    if way_out := way_out_of(error, ""):
        return way_out
    cause = f"{type(error).__name__}: {error}".partition("\n")[0]
    return f"Unexpected {cause}. `waypost doctor` checks the installation; --debug shows more."


@contextmanager
def _logs_shown(shown: bool) -> Iterator[None]:
    logger, handler = logging.getLogger("waypost"), logging.StreamHandler()
    level = logger.level
    if shown:
        logger.addHandler(handler)
        logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
