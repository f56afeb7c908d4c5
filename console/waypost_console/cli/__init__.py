"""The command line. `app` lists its areas, and `command` is what each command is built on."""

import sys
from collections.abc import Sequence

from waypost_console.cli import plain_output, quick


def run(arguments: Sequence[str]) -> None:
    """Run one command line, and leave by `SystemExit`."""
    plain_output.use_utf8()
    if quick.answer(arguments):
        sys.exit(0)
    from waypost_console.cli.app import root

    root().main(arguments, prog_name="waypost")
