"""What a `forget` has to do outside the store, noted first so that it survives a kill."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from waypost.errors import StoreError, cannot_write
from waypost.files import FORGET_NOTE, read_json, remove
from waypost.home import PRIVATE_FILE, Home, make_private_folder, write_atomically


@dataclass(frozen=True)
class Aftermath:
    """It holds refs, paths and digests, and none of the forgotten text."""

    generation: str
    """The store's before the erasure. While it still has that one, nothing was erased."""
    refs: list[str]
    by_text: bool
    projects_went: bool
    passing_files: list[str]
    documents: list[str]
    block_lines: dict[str, list[str]]


def note(home: Home, aftermath: Aftermath) -> None:
    try:
        write_atomically(_file(home), json.dumps(asdict(aftermath)))
    except OSError as error:
        raise StoreError(cannot_write(_file(home), error)) from error


def is_noted(home: Home) -> bool:
    return _file(home).exists()


def noted(home: Home) -> Aftermath | None:
    try:
        return Aftermath(**read_json(str(_file(home))))
    except TypeError:
        return None


def drop(home: Home) -> None:
    remove(str(_file(home)))


@contextmanager
def turn(home: Home, *, wait: bool) -> Iterator[bool]:
    """Gives whether this process has it. A note that it then finds is a killed one's."""
    from filelock import FileLock, Timeout

    lock = FileLock(home.data / "forgetting.lock", mode=PRIVATE_FILE)
    try:
        make_private_folder(home.data)
        lock.acquire(blocking=wait)
    except Timeout:
        yield False
        return
    except OSError as error:
        raise StoreError(cannot_write(lock.lock_file, error)) from error
    try:
        yield True
    finally:
        lock.release()


def _file(home: Home) -> Path:
    return home.data / FORGET_NOTE
