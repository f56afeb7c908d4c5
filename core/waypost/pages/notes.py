"""Finds the folders of notes that a repository tracks: docs, decision records and plans."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from waypost.git import ask_git
from waypost.pages.files import is_hidden
from waypost.pages.names import is_page
from waypost.pages.seal import was_sealed

_OF_NOTES = re.compile(
    r"(?i)docs?|documentation|adrs?|decisions|decision[-_]records|rfcs?|designs?|architecture"
    r"|plans?|specs?|proposals|notes|runbooks|postmortems|wiki|handbook"
)
_OF_OTHERS = re.compile(
    r"(?i)vendor(?:ed)?|(?:third|3rd)[-_]?party|external|deps|site-packages|pods|dist|build|target"
    r"|generated|tests?|testdata|fixtures|examples?|templates?"
)
_NOT_OWN = (":(exclude,attr:linguist-vendored)", ":(exclude,attr:linguist-generated)")
_DEEPEST = 3
_OPENING_BYTES = 1000


@dataclass(frozen=True)
class NoteFolder:
    location: str
    """From the repository's root."""
    root: Path
    notes: int


def tracked_notes(root: Path) -> Iterator[tuple[str, Path]]:
    """Each note, with the outermost folder of notes that it lies in."""
    for name in ask_git(str(root), "ls-files", "-z", "--", ".", *_NOT_OWN).split("\0"):
        folders = PurePosixPath(name).parts[:-1]
        depth = next((n for n, part in enumerate(folders, 1) if _OF_NOTES.fullmatch(part)), 0)
        if not (is_page(name) and 0 < depth <= _DEEPEST):
            continue
        is_others = any(map(_OF_OTHERS.fullmatch, folders[:depth])) or any(map(is_hidden, folders))
        if not is_others and _is_written_by_hand(root / name):
            yield "/".join(folders[:depth]), root / name


def _is_written_by_hand(file: Path) -> bool:
    with suppress(OSError):
        if file.is_file() and not file.is_symlink():
            with file.open("rb") as stream:
                return not was_sealed(stream.read(_OPENING_BYTES).decode(errors="replace"))
    return False
