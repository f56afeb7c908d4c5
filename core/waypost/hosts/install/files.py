"""Changes to the user's files: shown first, backed up, and written whole or not at all."""

import difflib
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from waypost.errors import RefusedError
from waypost.files import read_json, short_key, write_json
from waypost.home import PRIVATE_FILE, Home, make_private_folder, write_atomically
from waypost.store.columns import digest, now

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
    """Applies edits, and remembers how each file was before Waypost first touched it."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._folder = home.backups / "hosts"

    def original(self, path: Path, current: str | None) -> Edit | None:
        """The way back to the very bytes, if nobody else has changed the file since."""
        receipt = read_json(self._receipt(path))
        if not receipt or current is None or receipt["written"] != digest(current).hex():
            return None
        text = receipt["backup"] and read(Path(receipt["backup"]))
        return None if receipt["backup"] and text is None else Edit(path, current, text)

    def apply(self, edits: Sequence[Edit], *, installing: bool) -> list[Path]:
        """Returns the backups. If one file cannot be written, the others are put back."""
        for edit in edits:
            if read(edit.path) != edit.before:
                raise RefusedError(f"{edit.path} has just changed. Nothing was written; try again.")
        backups, done = [], []
        try:
            for edit in edits:
                backup = self._back_up(edit)
                made = _write(edit.path, edit.after)
                done.append(edit)
                self._note(edit, backup, made, installing=installing)
                backups += [backup] if backup else []
        except OSError as error:
            for written in done:
                with suppress(OSError):
                    _write(written.path, written.before)
            raise RefusedError(
                f"Cannot write {error.filename or edit.path}: {error.strerror}. "
                "Nothing was changed. Make it writable, then try again."
            ) from error
        return backups

    def _back_up(self, edit: Edit) -> Path | None:
        if edit.before is None:
            return None
        for folder in (self._home.data, self._home.backups, self._folder):
            make_private_folder(folder)
        name = f"{now():%Y%m%dT%H%M%S%f}-{edit.path.parent.name.lstrip('.')}-{edit.path.name}"
        write_atomically(self._folder / name, edit.before)
        return self._folder / name

    def _note(self, edit: Edit, backup: Path | None, made: list[str], *, installing: bool) -> None:
        path = self._receipt(edit.path)
        earlier = read_json(path)
        if not installing:
            Path(path).unlink(missing_ok=True)
            for folder in earlier["made"] if earlier else ():
                with suppress(OSError):
                    os.rmdir(folder)  # only if it is empty
            return
        receipt = earlier or {"backup": backup and str(backup), "made": made, "written": None}
        # Once the user has edited the file, its original is no longer the way back.
        untouched = not earlier or earlier["written"] == digest(edit.before).hex()
        write_json(path, receipt | {"written": digest(edit.after).hex() if untouched else None})

    def _receipt(self, path: Path) -> str:
        return str(self._home.data / "installs" / f"{short_key(str(path))}.json")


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
