"""Reads one JSON object a line, as such files really are: cut off, glued together, re-saved."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import IO, Any

from waypost.limits import DEEPEST_NESTING, LONGEST_LINE, pruned

Json = dict[str, Any]
OnSkip = Callable[[int, str], None]
"""Told the number of a line that is left out, and why."""

_DECODER = json.JSONDecoder(strict=False)
_CONTENT = re.compile("[^ \t\r\n\ufeff\x00]")
_FIRST_KEY = re.compile(r'\{\s*("\w{1,40}")')
# For a line that is reversed, where a quote inside a string comes before its backslash.
_STRING_OR_BRACE = re.compile(r'"(?:[^"]++|"(?=\\))*+"?|[{}]')
_OVERLONG = "<a line that was too long>"
_STEP = 1 << 20
_MILLISECONDS_FROM = 1e11


def as_text(stream: IO[bytes]) -> io.TextIOWrapper:
    """UTF-8 whatever the locale. Only a line feed ends a line."""
    return io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace", newline="\n")


def lines_of(stream: IO[bytes]) -> Iterator[str]:
    """The same, but a line that is over the limit is never held whole: it comes as `_OVERLONG`."""
    while line := stream.readline(_STEP):
        parts, size = [line], len(line)
        while not line.endswith(b"\n") and (line := stream.readline(_STEP)):
            size += len(line)
            if size <= LONGEST_LINE + len(line) - len(line.rstrip(b"\r\n")):
                parts.append(line)
            else:
                parts.clear()
        yield b"".join(parts).decode("utf-8", "replace") if parts else _OVERLONG


def objects(lines: Iterable[str], skip: OnSkip) -> Iterator[tuple[int, Json]]:
    """Each object with the number of its line."""
    first_keys: set[str] = set()
    for number, line in enumerate(lines, 1):
        end = 0
        while start := _CONTENT.search(line, end):
            if key := _FIRST_KEY.match(line, start.start()):
                first_keys.add(key[1])
            try:
                value, end = decoded(line, start.start())
            except (ValueError, RecursionError, MemoryError) as error:
                skip(number, _fault(line, error))
                if isinstance(error, json.JSONDecodeError):
                    whole = _after_a_cut(line, start.start(), error.pos, first_keys)
                    yield from ((number, value) for value in whole)
                break
            if not isinstance(value, dict):
                skip(number, "not a JSON object")
                break
            yield number, value


def decoded(text: str, start: int) -> tuple[Any, int]:
    """The value that starts there, without what is nested too deeply, and where it ends."""
    value, end = _DECODER.raw_decode(text, start)
    brackets = text.count("{", start, end) + text.count("[", start, end)
    return pruned(value) if brackets > DEEPEST_NESTING else value, end


def _after_a_cut(line: str, cut: int, broke_at: int, first_keys: set[str]) -> list[Json]:
    """The whole records that follow one which starts at `cut` and was never finished.

    Nothing says where that one stops, so they are found from the line's end, in one pass.
    """
    backwards, found = line[:cut:-1], list[Json]()
    depth = position = end = 0
    for token in _STRING_OR_BRACE.finditer(backwards):
        if not depth and (token[0] != "}" or _CONTENT.search(backwards, position, token.start())):
            break
        end = end if depth else len(line) - token.start()
        depth += {"}": 1, "{": -1}.get(token[0], 0)
        if depth:
            continue
        position = token.end()
        start = len(line) - position
        # What reads as a value inside the unfinished record is one, unless it looks like a record.
        key = _FIRST_KEY.match(line, start)
        is_record = key and key[1] in first_keys and line.endswith("\n")
        if broke_at >= end and not is_record:
            break
        try:
            found.append(decoded(line, start)[0])
        except (ValueError, RecursionError):
            break
    return found[::-1]


def _fault(line: str, error: BaseException) -> str:
    if line is _OVERLONG:
        return f"a line of over {LONGEST_LINE // 10**6} MB: shorten it"
    if isinstance(error, MemoryError):
        return "too large for the memory that is free"
    if isinstance(error, RecursionError):
        return "nested too deeply to be read"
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
