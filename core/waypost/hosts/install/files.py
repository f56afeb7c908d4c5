"""Changes to the user's files: shown first, and written whole or not at all."""

import difflib
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from waypost.errors import RefusedError
from waypost.files import read_json, short_key, write_json
from waypost.home import PRIVATE_FILE, Home, write_atomically
from waypost.store.columns import digest

BOM = "\ufeff"


@dataclass(frozen=True)
class Edit:
    """None stands for a file that does not exist."""

    path: Path
    before: str | None
    after: str | None

    @property
    def diff(self) -> str:
        """With no lines of context: the lines around a change may hold the user's keys."""
        before, after = (self.before or "").splitlines(), (self.after or "").splitlines()
        name = str(self.path)
        return "\n".join(difflib.unified_diff(before, after, name, name, n=0, lineterm=""))


def read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode("utf-8")
    except FileNotFoundError:
        return None
    except UnicodeDecodeError as error:
        raise RefusedError(
            f"{path} is not UTF-8 text. Save it as UTF-8, then try again."
        ) from error
    except OSError as error:
        raise RefusedError(f"Cannot read {path}: {error.strerror}. Nothing was changed.") from error


class Keeper:
    """Applies edits, and remembers how each file was before Waypost first touched it.

    A host's settings hold keys, so no copy is kept. Installing only adds text, and a receipt
    says which spans of the new file were there before.
    """

    def __init__(self, home: Home) -> None:
        self._home = home

    def original(self, path: Path, current: str | None) -> Edit | None:
        """The way back to the very bytes, if nobody else has changed the file since."""
        receipt = read_json(self._receipt(path))
        if not receipt or current is None or receipt["written"] != digest(current).hex():
            return None
        if copy := receipt.get("backup"):  # the receipt of an earlier release
            return Edit(path, current, text) if (text := read(Path(copy))) is not None else None
        spans = receipt.get("spans")
        text = None if spans is None else "".join(current[start:end] for start, end in spans)
        return Edit(path, current, text)

    def apply(self, edits: Sequence[Edit], *, installing: bool) -> None:
        """If one file cannot be written, the others are put back."""
        for edit in edits:
            if read(edit.path) != edit.before:
                raise RefusedError(f"{edit.path} has just changed. Nothing was written; try again.")
        done = []
        try:
            for edit in edits:
                made = _write(edit.path, edit.after)
                done.append(edit)
                self._note(edit, made, installing=installing)
        except OSError as error:
            for written in done:
                with suppress(OSError):
                    _write(written.path, written.before)
            raise RefusedError(
                f"Cannot write {error.filename or edit.path}: {error.strerror}. "
                "Nothing was changed. Make it writable, then try again."
            ) from error
        remove_old_copies(self._home)

    def _note(self, edit: Edit, made: list[str], *, installing: bool) -> None:
        path = self._receipt(edit.path)
        earlier = read_json(path)
        if not installing:
            Path(path).unlink(missing_ok=True)
            for folder in earlier["made"] if earlier else ():
                with suppress(OSError):
                    os.rmdir(folder)  # only if it is empty
            return
        # Once the user has edited the file, its original is no longer the way back.
        way_back = self.original(edit.path, edit.before) if earlier else None
        original = way_back.after if way_back else edit.before
        spans = None if original is None else _spans_of(original, edit.after or "")
        is_exact = (way_back or not earlier) and (original is None or spans is not None)
        written = digest(edit.after).hex() if is_exact else None
        made = earlier["made"] if earlier else made
        write_json(path, {"spans": spans, "made": made, "written": written})

    def _receipt(self, path: Path) -> str:
        return str(self._home.data / "installs" / f"{short_key(str(path))}.json")


def old_copies(home: Home) -> list[Path]:
    """Of hosts' settings, keys and all, which earlier releases kept."""
    return sorted((home.backups / "hosts").glob("*"))


def remove_old_copies(home: Home) -> None:
    shutil.rmtree(home.backups / "hosts", ignore_errors=True)


def _spans_of(part: str, whole: str) -> list[list[int]] | None:
    """Spans of `whole` that spell `part`; None if there are none."""
    spans: list[list[int]] = []
    end = 0
    for character in part:
        if (at := whole.find(character, end)) < 0:
            return None
        if not spans or at > end:
            spans.append([at, at])
        spans[-1][1] = end = at + 1
    return spans


def _write(path: Path, text: str | None) -> list[str]:
    """Returns the folders that had to be made, the innermost first."""
    target = path.resolve()
    if text is None:
        target.unlink(missing_ok=True)
        return []
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(13, "it is read-only", str(path))
    made = [str(folder) for folder in target.parents if not folder.exists()]
    target.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(target, text, mode=PRIVATE_FILE)
    return made
