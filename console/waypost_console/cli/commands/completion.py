"""Completion in the shell, which is Typer's."""

from enum import StrEnum
from typing import Annotated

import typer
from typer._completion_shared import get_completion_script

from waypost_console.cli import plain_output
from waypost_console.cli.command import COMPLETING, Area, Call

area = Area("Settings")


class Shell(StrEnum):
    BASH = "bash"
    ZSH = "zsh"
    FISH = "fish"


@area.command("completion")
def completion(
    call: Call,
    shell: Annotated[
        Shell, typer.Argument(metavar="SHELL", case_sensitive=False, help="bash, zsh or fish.")
    ],
) -> None:
    """Print a script that completes commands and options.

    Save it to a file that your shell's start-up file sources.
    """
    text = get_completion_script(prog_name="waypost", complete_var=COMPLETING, shell=shell) + "\n"
    if call.as_json:
        plain_output.write_json({"text": text})
    else:
        plain_output.write_exactly(text)
