"""Where Waypost keeps its files, and how it keeps them private."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from waypost.errors import SettingsError, cannot_write
from waypost.files import SERVER_FILE, SETTINGS_FILE, STORE_FILE, usual_folders

PRIVATE_FOLDER = 0o700
PRIVATE_FILE = 0o600


@dataclass(frozen=True)
class Home:
    """The data and settings folders: one and the same under `WAYPOST_HOME`."""

    data: Path
    config: Path
    database: str = field(default="", repr=False, compare=False)
    """What `WAYPOST_DB` says."""

    @classmethod
    def locate(cls, folder: Home | str | os.PathLike[str] | None = None) -> Home:
        """`WAYPOST_DB` holds for the home that the environment names, so another stays apart."""
        if isinstance(folder, Home):
            return folder
        if folder:
            path = Path(folder).expanduser().absolute()
            is_usual = "WAYPOST_DB" in os.environ and path == cls.locate().data
            return cls.installed(path, path) if is_usual else cls(path, path)
        return cls.installed(*map(Path, usual_folders()))

    @classmethod
    def installed(cls, data: Path, config: Path) -> Home:
        """The user's own home, as a host's command names it: `WAYPOST_DB` holds for it."""
        return cls(data, config, os.environ.get("WAYPOST_DB", "").strip())

    @property
    def server(self) -> str:
        """The URL of the store's server, which may hold a password; empty for a local store."""
        return self.database or self.saved_server

    @property
    def saved_server(self) -> str:
        try:
            return self.server_file.read_text(encoding="utf-8-sig").strip()
        except (FileNotFoundError, NotADirectoryError):
            return ""
        except (OSError, UnicodeDecodeError) as error:
            raise SettingsError(
                f"Cannot read {self.server_file}. Write it again with `waypost store use URL`."
            ) from error

    def save_server(self, url: str) -> None:
        try:
            make_private_folder(self.config)
            write_atomically(self.server_file, f"{url}\n")
        except OSError as error:
            raise SettingsError(cannot_write(self.server_file, error)) from error

    @property
    def server_file(self) -> Path:
        """Apart from the settings, which people print and share."""
        return self.config / SERVER_FILE

    @property
    def has_store(self) -> bool:
        return bool(self.server) or self.store.exists()

    @property
    def store(self) -> Path:
        return self.data / STORE_FILE

    @property
    def settings(self) -> Path:
        return self.config / SETTINGS_FILE

    @property
    def backups(self) -> Path:
        return self.data / "backups"


def make_private_folder(path: Path) -> None:
    """Its missing parents too, to which `mkdir` would give the usual mode: one may be the home."""
    for folder in (*(parent for parent in reversed(path.parents) if not parent.exists()), path):
        folder.mkdir(mode=PRIVATE_FOLDER, exist_ok=True)


def make_private_file(path: Path) -> None:
    """Create `path` for its owner alone. An existing file is not even opened.

    Closing any descriptor of a file drops the POSIX locks that SQLite holds on it.
    """
    try:
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, PRIVATE_FILE))
    except FileExistsError:
        return


def write_atomically(path: Path, text: str, *, mode: int = PRIVATE_FILE) -> None:
    """Readers see the old text or the new. A symlink is followed, and a file keeps its mode."""
    target = path.resolve()
    if target.exists():
        mode = target.stat().st_mode & 0o777
    with replacing(target, mode) as stream:
        stream.write(text.encode())


@contextmanager
def replacing(target: Path, mode: int = PRIVATE_FILE) -> Iterator[IO[bytes]]:
    """A draft beside `target`, which takes its place once it is whole and on the disk."""
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with os.fdopen(descriptor, "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.chmod(draft, mode)
        os.replace(draft, target)
    finally:
        Path(draft).unlink(missing_ok=True)
