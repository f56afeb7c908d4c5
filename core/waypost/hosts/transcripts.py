"""What the importer needs to know about a host."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from waypost.events.jsonl import OnSkip
from waypost.events.model import Draft

READING = 2
"""Part of each fingerprint. Raise it when readers learn to correct what they stored before."""


@dataclass(frozen=True)
class Header:
    """What a transcript's first lines say about it."""

    folder: str
    """Where the session was started; empty if the file does not say."""
    started: datetime | None
    is_subagent: bool = False
    folder_hash: str = ""
    """The SHA-256 of the folder's path, from a host that may give nothing else."""
    remote: str = ""
    """That of its repository, where the host notes it."""


@dataclass(frozen=True)
class Log:
    """One conversation that a host keeps. Its functions raise `OSError` if it cannot be read."""

    header: Header
    measure: Callable[[], tuple[int, str]]
    """Its size in bytes, and a fingerprint that changes when it does."""
    read: Callable[[OnSkip], Iterator[Draft]]
    member: str = ""
    """Its name within a file that holds many."""
    erases: bool = False
    """Its host deletes the turns that are taken back."""


LogsIn = Callable[[Path], Sequence[Log] | None]


@dataclass(frozen=True)
class TranscriptFormat:
    host: str
    usual_place: Callable[[], Iterable[Path]]
    """Every transcript that the host keeps on this machine."""
    logs_in: LogsIn
    """None for a file that is not in this format; empty for one that is a piece of another."""


def one_a_file(
    header: Callable[[Path], Header | None], read: Callable[[Path, OnSkip], Iterator[Draft]]
) -> LogsIn:
    """For a host that gives each conversation a file. `header` is None for any other file."""

    def logs_in(path: Path) -> Sequence[Log] | None:
        found = header(path)
        return [Log(found, partial(measure, path), partial(read, path))] if found else None

    return logs_in


def files_under(top: Path) -> Iterator[Path]:
    """Through links too. Each folder is entered once, and none that `top` itself lies in."""
    entered = set(Path(os.path.realpath(top)).parents)
    waiting = deque([top])
    while waiting:
        folder = waiting.popleft()
        if (real := Path(os.path.realpath(folder))) in entered:
            continue
        entered.add(real)
        _, folders, files = next(os.walk(folder), ("", [], []))
        yield from (folder / name for name in sorted(files) if os.path.isfile(folder / name))
        for inner in (folder / name for name in sorted(folders)):
            # Links wait, so that a folder which is also here under its own name keeps that.
            (waiting.append if inner.is_symlink() else waiting.appendleft)(inner)


def measure(*paths: Path) -> tuple[int, str]:
    statuses = [path.stat() for path in paths]
    size = sum(status.st_size for status in statuses)
    return size, f"{READING} {size} {max(status.st_mtime_ns for status in statuses)}"
