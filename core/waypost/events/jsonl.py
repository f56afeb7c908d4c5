"""Reads one JSON object a line, as such files really are: cut off, glued together, re-saved."""

import io
import json
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import IO, Any

Json = dict[str, Any]
OnSkip = Callable[[int, str], None]
"""Told the number of a line that is left out, and why."""

_DECODER = json.JSONDecoder(strict=False)
_PADDING = " \t\r\n\ufeff\x00"
_MILLISECONDS_FROM = 1e11


def as_text(stream: IO[bytes]) -> io.TextIOWrapper:
    """UTF-8 whatever the locale. Only a line feed ends a line."""
    return io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace", newline="\n")


def objects(lines: Iterable[str], skip: OnSkip) -> Iterator[tuple[int, Json]]:
    """Each object with the number of its line."""
    for number, line in enumerate(lines, 1):
        rest = line.lstrip(_PADDING)
        while rest:
            try:
                value, end = _DECODER.raw_decode(rest)
            except (ValueError, RecursionError):
                skip(number, _fault(line))
                break
            if not isinstance(value, dict):
                skip(number, "not a JSON object")
                break
            yield number, value
            rest = rest[end:].lstrip(_PADDING)


def _fault(line: str) -> str:
    if "\x00" in line[:8]:
        return "not UTF-8: save the file as UTF-8"
    return "not valid JSON" if line.endswith("\n") else "half-written last line"


def read_time(value: object) -> datetime | None:
    """ISO 8601 (UTC where it names no zone), or seconds or milliseconds since 1970."""
    try:
        if isinstance(value, str):
            time = datetime.fromisoformat(value.strip().upper())
            time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        elif isinstance(value, int | float) and not isinstance(value, bool):
            time = datetime.fromtimestamp(
                value / 1000 if value > _MILLISECONDS_FROM else value, UTC
            )
        else:
            return None
    except (ValueError, OverflowError, OSError):
        return None
    # Outside these years, converting to local time fails on some systems.
    return time if 1971 <= time.year <= 2999 else None
