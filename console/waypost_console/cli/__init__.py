"""The command line. `app` lists its areas, and `command` is what each command is built on."""

from waypost_console.cli.app import run

__all__ = ["run"]
