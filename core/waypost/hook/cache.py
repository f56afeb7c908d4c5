"""What the hook knows without the store: files that other processes keep current for it."""

from __future__ import annotations

import os

from waypost import defaults
from waypost.files import read_json, write_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FORMAT = 1
"""In every file's name, so that an older and a newer Waypost never misread each other's."""
BRIEF, WATCH = "brief", "watch"
"""A project's brief items; and its mode, pauses, triggers and hints, which each call reads."""
EVERYWHERE = "everywhere"
"""The key of what holds in a folder that is no project yet."""

_DEFAULTS: dict[str, Any] = {
    "brief.budget": defaults.BUDGET,
    "hooks.injection": defaults.INJECTION,
    "hooks.guard_phrases": list(defaults.GUARD_PHRASES),
    "hooks.guard_seconds": defaults.GUARD_SECONDS,
    "redaction.patterns": [],
    "redaction.emails": False,
    "redaction.phones": False,
    "redaction.ip_addresses": False,
}


def cache_folder(data: str) -> str:
    return os.path.join(data, "cache")


def cache_file(data: str, key: str, part: str) -> str:
    return os.path.join(cache_folder(data), f"{key}.{part}.{FORMAT}.json")


def read_settings(data: str, config: str) -> tuple[dict[str, Any], str]:
    """The settings that the hook needs by their dotted keys, and what kept it from reading them.

    An edit holds from the very next call, which matters for redaction. Parsing TOML would cost
    more than all the rest, so each version of the file is parsed once.
    """
    path, copy = os.path.join(config, "settings.toml"), cache_file(data, EVERYWHERE, "settings")
    try:
        status = os.stat(path)
    except OSError:
        return _DEFAULTS, ""
    version, known = [status.st_mtime_ns, status.st_size], read_json(copy) or {}
    if known.get("version") == version:
        return known["values"], ""
    try:
        values = _parse(path)
    except (OSError, ValueError):
        fault = f"{path} cannot be read, so the last settings that could be still hold"
        return known.get("values", _DEFAULTS), fault
    try:
        write_json(copy, {"version": version, "values": values})
    except OSError as error:
        return values, str(error)
    return values, ""


def _parse(path: str) -> dict[str, Any]:
    import re
    import tomllib

    with open(path, encoding="utf-8-sig") as stream:
        document = tomllib.loads(stream.read())
    given = {
        f"{section}.{key}".lower().replace("-", "_"): value
        for section, table in document.items()
        if isinstance(table, dict)
        for key, value in table.items()
    }
    values = {key: given.get(key, default) for key, default in _DEFAULTS.items()}
    try:
        for key, value in values.items():
            if type(value) is not type(_DEFAULTS[key]):
                raise ValueError(key)
        for pattern in values["redaction.patterns"]:
            re.compile(pattern)
    except (re.error, TypeError) as error:
        raise ValueError(path) from error
    return values
