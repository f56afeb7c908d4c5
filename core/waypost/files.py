"""Small private files, written whole or not at all. The hook imports this: only `os`, `json`."""

from __future__ import annotations

import json
import os
from zlib import crc32

SETTINGS_FILE = "settings.toml"
SERVER_FILE = "server.url"
STORE_FILE = "waypost.db"
FORGET_NOTE, SCRUB_NOTE = "forgetting.json", "scrub-owed"
"""Each is there while a `forget` has left work for the next command."""


TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DRAFT = ".tmp"


def usual_folders() -> tuple[str, str]:
    """Those of the data and of the settings."""
    if chosen := os.environ.get("WAYPOST_HOME"):
        return (path := os.path.abspath(os.path.expanduser(chosen))), path
    from platformdirs import PlatformDirs

    folders = PlatformDirs("waypost", appauthor=False)
    return folders.user_data_dir, folders.user_config_dir


def short_key(text: str) -> str:
    """Stands for a path or an id in a file's name."""
    data = text.encode("utf-8", "replace")
    return f"{crc32(data):08x}{crc32(data[::-1]):08x}"


def open_private(path: str, flags: int) -> int:
    """Open a file for writing, creating it and its folders for their owner alone."""
    flags |= os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0)
    try:
        return os.open(path, flags, 0o600)
    except FileNotFoundError:
        folder = os.path.dirname(path)
        # `makedirs` gives its mode to the last folder only.
        for each in (os.path.dirname(folder), folder):
            os.makedirs(each, 0o700, exist_ok=True)
        return os.open(path, flags, 0o600)


def write_json(path: str, value: object) -> None:
    draft = f"{path}.{os.getpid()}{DRAFT}"
    try:
        with open(open_private(draft, os.O_TRUNC), "wb") as stream:
            stream.write(json.dumps(value).encode())
        os.replace(draft, path)
    except OSError:
        remove(draft)
        raise


def read_json(path: str) -> Any:
    """None if the file is absent or is not JSON."""
    try:
        with open(path, "rb") as stream:
            return json.loads(stream.read())
    except (OSError, ValueError, RecursionError):
        return None


def remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        return  # another process was quicker


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []
