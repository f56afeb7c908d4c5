"""Styled output, questions and progress bars. What has no style goes through `plain_output`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TextIO

from rich.text import Text

from waypost_console.cli.layout import OutputRow, View, as_text

if TYPE_CHECKING:
    from rich.console import Console

_NARROWEST_BODY = 24


def write(view: View) -> None:
    _write(view, sys.stdout)


def tell(view: View) -> None:
    """What is not the answer: errors, warnings and questions."""
    _write(view, sys.stderr)


def is_interactive() -> bool:
    return _is_terminal(sys.stdin) and _is_terminal(sys.stdout)


def can_ask() -> bool:
    return _is_terminal(sys.stdin) and _is_terminal(sys.stderr)


def ask(question: str) -> bool:
    sys.stderr.write(f"{as_text(question).plain} [y/N] ")
    sys.stderr.flush()
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def discard_typed() -> None:
    """Keys that were typed while something else went on are no answer to what is asked next."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        with suppress(OSError, termios.error):
            termios.tcflush(sys.stdin, termios.TCIFLUSH)


@contextmanager
def steps(words: Callable[[int, int], str]) -> Iterator[Callable[[int, int], None]]:
    """A bar for slow steps of unequal length: it names the step and shows the time so far."""
    if not _is_terminal(sys.stderr):
        yield lambda _done, _total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(24), TimeElapsedColumn(), "[dim]Ctrl-C stops")
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(
            task, completed=done, total=total, description=words(done, total)
        )


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on stderr, if that is a terminal, which is gone when the work is done."""
    if not _is_terminal(sys.stderr):
        yield lambda _done, _total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def _write(view: View, stream: TextIO) -> None:
    rows = (
        part if isinstance(part, OutputRow) else OutputRow(Text(), as_text(part)) for part in view
    )
    if not stream.isatty():
        stream.writelines(f"{line.plain}\n" for row in rows for line in _lines(row, None))
        return
    from rich.console import Console

    console = Console(file=stream)
    for row in rows:
        for line in _lines(row, console):
            console.print(line, soft_wrap=True)


def _lines(row: OutputRow, console: "Console | None") -> Iterator[Text]:
    """Fitted to a terminal, and whole for a pipe. Text with no lead is the terminal's to wrap."""
    room = console.width - row.lead.cell_len if console else 0
    if console and row.lead and room >= _NARROWEST_BODY:
        parts = list(row.body.wrap(console, room))
    else:
        parts = list(row.body.split(allow_blank=True)) if row.lead else [row.body]
    for number, part in enumerate(parts):
        line = Text.assemble(" " * row.lead.cell_len if number else row.lead, part)
        if row.lead:
            line.rstrip()
        yield line
