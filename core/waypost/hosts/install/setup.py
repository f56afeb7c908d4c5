"""What each host's `install.py` provides."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # every command loads this file, and `parts` is slow to load
    from waypost.hosts.install.launcher import Launcher
    from waypost.hosts.install.parts import Part

HOOK_SECONDS = 10


@dataclass(frozen=True)
class Setup:
    """How Waypost is installed in one host, at one scope."""

    parts: Sequence[Part]
    """The one with the hooks comes first."""
    steps: Sequence[str] = ()
    """What is left for the user to do."""
    switched_off: Callable[[str], str] = lambda _text: ""
    """Given the text of the first part's file: the setting there that silences hooks, if any."""


@dataclass(frozen=True)
class Installer:
    title: str
    program: str
    folder: Callable[[], Path]
    """Where the host keeps the user's settings."""
    setup: Callable[[Launcher, Path | None], Setup]
    """For the user, or for the project in a folder."""


def folder_from(variable: str, otherwise: str) -> Path:
    return Path(os.environ.get(variable) or otherwise).expanduser()
