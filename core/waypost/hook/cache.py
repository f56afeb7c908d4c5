"""What the hook knows without the store: files that other processes keep current for it."""

from __future__ import annotations

import os

FORMAT = 1
"""In every file's name, so that an older and a newer Waypost never misread each other's."""
BRIEF, WATCH = "brief", "watch"
"""A project's brief items; and its mode, pauses, triggers and hints, which each call reads."""
EVERYWHERE = "everywhere"
"""The key of what holds in a folder that is no project yet."""


def cache_folder(data: str) -> str:
    return os.path.join(data, "cache")


def cache_file(data: str, key: str, part: str) -> str:
    return os.path.join(cache_folder(data), f"{key}.{part}.{FORMAT}.json")
