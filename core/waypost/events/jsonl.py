"""Reads one JSON object a line, as such files really are: cut off, glued together, re-saved."""

import codecs
import gc
import json
import re
import string
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from typing import IO, Any

from waypost.limits import DEEPEST_NESTING, LONGEST_LINE, LONGEST_TEXT, MOST_VALUES, pruned
from waypost.text import NOT_UTF8

Json = dict[str, Any]
OnSkip = Callable[[int, str], None]
"""Told the number of a line that is left out, and why."""

_DECODER = json.JSONDecoder(strict=False)
_CONTENT = re.compile("[^ \t\r\n\ufeff\x00]")
_FIRST_KEY = re.compile(r'\{\s*("\w{1,40}")')
# For a line that is reversed, where a quote inside a string comes before its backslash.
_STRING_OR_BRACE = re.compile(r'"(?:[^"]++|"(?=\\))*+"?|[{}]')
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_IN_A_WORD, _LONGEST_WORD = string.ascii_letters + string.digits + string.punctuation, 4000
_STEP = 1 << 20
_MILLISECONDS_FROM = 1e11
_MARKING, _MARK = "waypost-mark", "\udcff"
"""No bytes decode to this, so it shows where some could not be decoded."""
codecs.register_error(_MARKING, lambda error: (_MARK, getattr(error, "end", 0)))


class Unread(str):
    """Stands for a line that cannot be used, and says why."""


def lines_of(stream: IO[bytes], *, strict: bool = False) -> Iterator[str]:
    """UTF-8, or what a BOM declares. A line that is over the limit is never held whole.

    Hosts write UTF-8, in which a stray byte costs only itself. In a file that is read `strict`,
    it is a sign of another encoding, and its line is `Unread`.
    """
    import webencodings

    decoder = webencodings.IncrementalDecoder("utf-8", _MARKING if strict else "replace")
    parts, size = list[str](), 0
    while data := stream.readline(_STEP):
        text = decoder.decode(data)
        is_whole = not any(parts) and 0 <= text.find("\n") == len(text) - 1
        if is_whole and size + len(data) <= min(LONGEST_LINE, MOST_VALUES) and _MARK not in text:
            size = 0
            yield text  # as nearly every line is: it needs no copy and no closer look
            continue
        size += len(data.rstrip(b"\r\n"))
        *ends, rest = text.split("\n")
        for end in ends:
            parts += end, "\n"
            yield _line(parts, size)
            size = 0
        if size <= LONGEST_LINE:
            parts.append(rest)
        else:
            parts.clear()
    # A character that the file's end cuts off is no sign of another encoding.
    parts.append(decoder.decode(b"", final=True).replace(_MARK, "\ufffd"))
    if size > LONGEST_LINE or any(parts):
        yield _line(parts, size)


def _line(parts: list[str], size: int) -> str:
    """Empties `parts`, so that a long line is not held twice."""
    line = "".join(parts)
    parts.clear()
    if size > LONGEST_LINE:
        return Unread(f"a line of over {LONGEST_LINE // 10**6} MB: shorten it")
    if _MARK in line:
        return Unread(NOT_UTF8)
    if size > MOST_VALUES and _values(line) > MOST_VALUES < _values(_STRING.sub("", line)):
        return Unread(f"a line of over {MOST_VALUES:,} values: shorten it")
    return line


def _values(text: str) -> int:
    return sum(map(text.count, "[{,"))


def objects(lines: Iterable[str], skip: OnSkip) -> Iterator[tuple[int, Json]]:
    """Each object with the number of its line."""
    first_keys: set[str] = set()
    for number, line in enumerate(lines, 1):
        if isinstance(line, Unread):
            skip(number, str(line))
            continue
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
            if end > LONGEST_TEXT:
                within_limit(value, end - start.start(), partial(skip, number))
            yield number, value


def within_limit(record: Json, size: int, complain: Callable[[str], None]) -> Json:
    """Cuts overlong texts in a record of `size` characters: redacting takes ten times theirs."""
    if size > LONGEST_TEXT and _cut_texts(record):
        complain(f"a text of over {LONGEST_TEXT:,} characters, of which the start was kept")
    return record


def _cut_texts(holder: Any) -> int:
    count = 0
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(value, dict | list):
            count += _cut_texts(value)
        elif isinstance(value, str) and len(value) > LONGEST_TEXT:
            # Not inside a word: half of a secret would not be recognised.
            last = LONGEST_TEXT - min(_LONGEST_WORD, LONGEST_TEXT)
            kept = value[:last] + value[last:LONGEST_TEXT].rstrip(_IN_A_WORD)
            holder[key] = f"{kept}\n… {len(value) - len(kept):,} characters more were not kept"
            count += 1
    return count


def decoded(text: str, start: int) -> tuple[Any, int]:
    """The value that starts there, without what is nested too deeply, and where it ends."""
    value, end = _DECODER.raw_decode(text, start)
    return pruned(value) if _is_deep(value) else value, end


def _is_deep(value: object) -> bool:
    """The collector lists a level's members at once, where a loop costs as much as the parsing."""
    level, depth = [value], 0
    while level and depth <= DEEPEST_NESTING:
        level, depth = gc.get_referents(*level), depth + 1
    return depth > DEEPEST_NESTING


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
    if isinstance(error, MemoryError):
        return "too large for the memory that is free"
    if isinstance(error, RecursionError):
        return "nested too deeply to be read"
    if "\x00" in line[:8]:
        return NOT_UTF8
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
