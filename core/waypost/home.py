"""Where Waypost keeps its files, and how it keeps them private."""

from __future__ import annotations

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

PRIVATE_FOLDER = 0o700
PRIVATE_FILE = 0o600


@dataclass(frozen=True)
class Home:
    """The data and settings folders: one and the same under `WAYPOST_HOME`."""

    data: Path
    config: Path

    @classmethod
    def locate(cls, folder: Home | str | os.PathLike[str] | None = None) -> Home:
        if isinstance(folder, Home):
            return folder
        if chosen := folder or os.environ.get("WAYPOST_HOME"):
            path = Path(chosen).expanduser().absolute()
            return cls(path, path)
        import platformdirs

        return cls(
            platformdirs.user_data_path("waypost", appauthor=False),
            platformdirs.user_config_path("waypost", appauthor=False),
        )

    @property
    def store(self) -> Path:
        return self.data / "waypost.db"

    @property
    def settings(self) -> Path:
        return self.config / "settings.toml"

    @property
    def backups(self) -> Path:
        return self.data / "backups"


def make_private_folder(path: Path) -> None:
    path.mkdir(mode=PRIVATE_FOLDER, parents=True, exist_ok=True)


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
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as stream:
            stream.write(text)
        os.chmod(draft, mode)
        os.replace(draft, target)
    finally:
        Path(draft).unlink(missing_ok=True)
