"""What the importer needs to know about a host."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from waypost.errors import NotFoundError
from waypost.events.jsonl import OnSkip
from waypost.events.model import Draft, Skip
from waypost.hook.registry import ALL_HOSTS, part_of

logger = logging.getLogger(__name__)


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
    """One conversation that a host keeps. Its functions raise `OSError` if it cannot be read.

    It may be sent to another process, so they must be fit for `pickle`: no lambda or closure.
    """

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
    resume: Sequence[str] = ()
    """The command that takes a session up again. `{}` stands for its name."""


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


# --- Finds the conversations in the hosts' usual places or at given paths, reading only headers.

_SEARCHED_SUFFIXES = (".jsonl", ".json", ".zst", ".db", ".sqlite", ".sqlite3")
_READ_WITH_THEIR_DATABASE = ("-wal", "-shm")


class FoundLog(NamedTuple):
    path: Path
    host: str
    log: Log


def in_usual_places(here: str, skipped: list[Skip]) -> list[FoundLog]:
    """Of every project. `here` is the current one's folder."""
    found: list[FoundLog] = []
    for form in formats():
        for path in _each_once(form.usual_place()):
            # A file that is not the host's own may be any project's, so it is not worth a word.
            found += _open(path, [form], skipped) or ()
    # These come from all over the machine: one that names no folder must not land in this project.
    return [
        one if one.log.header.folder else _moved(one, unknown_folder(one.host))
        for one in _with_folders(found, here)
    ]


def found_at(
    paths: Iterable[str | os.PathLike[str]], here: str, skipped: list[Skip]
) -> list[FoundLog]:
    """In files and folders of any format."""
    found: list[FoundLog] = []
    known = formats()
    files = list(_expand(paths))
    worth_opening = {os.path.realpath(path) for path, is_likely in files if is_likely}
    for path in _each_once(path for path, _ in files):
        inside = _open(path, known if os.path.realpath(path) in worth_opening else (), skipped)
        if inside is not None:
            found += inside
        elif not path.name.endswith(_READ_WITH_THEIR_DATABASE):
            skipped.append(Skip(str(path), 0, _why_not(path)))
    return _with_folders(found, here)


class ReadResult(NamedTuple):
    """How the reading of a conversation went."""

    skips: list[tuple[int, str]]
    failure: Skip | None


Read = Callable[[Path, Log], Iterator[Draft | ReadResult]]


def read_through(path: Path, log: Log) -> Iterator[Draft | ReadResult]:
    """Its drafts, and last of all its ending. It never raises."""
    skips: list[tuple[int, str]] = []
    try:
        for draft in log.read(lambda *skip: skips.append(skip)):
            draft.folder = draft.folder or log.header.folder
            yield draft
    except Exception as error:  # noqa: BLE001 - one file must not stop the others
        yield ReadResult(skips, unreadable(path / log.member, error))
    else:
        yield ReadResult(skips, None)


def unreadable(path: Path, error: Exception) -> Skip:
    """Only an OSError's message is sure to hold nothing of the file."""
    if isinstance(error, OSError):
        return Skip(str(path), 0, f"unreadable: {error.strerror or error}")
    if isinstance(error, MemoryError):
        return Skip(str(path), 0, "too large for the memory that is free")
    logger.debug("Reading %s failed", path, exc_info=error)
    return Skip(str(path), 0, f"could not be read to its end ({type(error).__name__})")


def unknown_folder(host: str) -> str:
    """Stands for the folder of a session that must not be taken for the current project's."""
    return f"{host}-unknown-folder"


def folder_hash(folder: str) -> str:
    return sha256(folder.encode("utf-8", "replace")).hexdigest()


def formats() -> list[TranscriptFormat]:
    return [part_of(host, "transcript", "TRANSCRIPTS") for host in ALL_HOSTS]


def _each_once(paths: Iterable[Path]) -> Iterable[Path]:
    """A file that has several names goes by one that is no link, if it has one."""
    named: dict[str, Path] = {}
    for path in paths:
        if (real := os.path.realpath(path)) not in named or named[real].is_symlink():
            named[real] = path
    return named.values()


def _open(
    path: Path, formats: Sequence[TranscriptFormat], skipped: list[Skip]
) -> list[FoundLog] | None:
    """None for a file in none of the formats."""
    try:
        if not path.stat().st_size:
            return []
        for form in formats:
            if (logs := form.logs_in(path)) is not None:
                return [FoundLog(path, form.host, log) for log in logs]
    except Exception as error:  # noqa: BLE001 - one file must not stop the others
        skipped.append(unreadable(path, error))
        return []
    return None


def _with_folders(found: list[FoundLog], here: str) -> list[FoundLog]:
    """A bare hash stands for a folder that something else names, or for a project of its own."""
    headers = [one.log.header for one in found]
    known = {header.folder_hash: header.folder for header in headers if header.folder}
    known |= {folder_hash(folder): folder for folder in {here, *(h.folder for h in headers)}}
    return [
        _moved(one, known.get(header.folder_hash) or f"{one.host}-{header.folder_hash[:8]}")
        if header.folder_hash and not header.folder
        else one
        for one, header in zip(found, headers, strict=True)
    ]


def _moved(found: FoundLog, folder: str) -> FoundLog:
    return found._replace(log=replace(found.log, header=replace(found.log.header, folder=folder)))


def _expand(paths: Iterable[str | os.PathLike[str]]) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether it is worth opening: named itself, or with a likely suffix."""
    for path in (Path(given).expanduser() for given in paths):
        if path.is_dir():
            inside = sorted(files_under(path))
            yield from ((found, found.suffix.lower() in _SEARCHED_SUFFIXES) for found in inside)
        elif path.is_file():
            yield path, True
        else:
            raise NotFoundError(f"There is no file or folder {path}. Check the path.")


def _why_not(path: Path) -> str:
    if path.suffix.lower() in (".jsonl", ".zst"):
        return f"not a transcript of a known host ({', '.join(ALL_HOSTS)})"
    return "not a transcript"
