"""Tells apart the machines that share a store."""

from pathlib import Path
from uuid import uuid4

from waypost.home import PRIVATE_FILE, make_private_folder, write_atomically

MACHINE = "machine"
"""In the `info` of a write: gives the name of the machine that makes it."""


def name_in(data: Path) -> str:
    """A host's name would not do: a laptop's changes with its network."""
    file = data / "machine"
    if not file.exists():
        from filelock import FileLock

        make_private_folder(data)
        with FileLock(data / "machine.lock", mode=PRIVATE_FILE):
            if not file.exists():
                write_atomically(file, uuid4().hex[:12])
    return file.read_text(encoding="utf-8").strip()
