"""Output that has no style, and so needs no library: JSON, and text exactly as it is."""

import errno
import io
import json
import os
import re
import sys
from collections.abc import Iterator
from datetime import UTC, datetime

# JSON lets these through, and a terminal would act on them or a reader would split lines at them.
_UNSAFE_IN_JSON = "[\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069]"


def use_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def write_exactly(text: str) -> None:
    """A pipe gets these characters and no others; a terminal also gets its prompt back in place."""
    sys.stdout.write(f"{text}\n" if text and sys.stdout.isatty() else text)


def write_json(data: object) -> None:
    """An iterator becomes an array, without being held in memory."""
    if not isinstance(data, Iterator):
        sys.stdout.write(_encoded(data, indent=2) + "\n")
        return
    from textwrap import indent

    before = "["
    for item in data:
        sys.stdout.write(f"{before}\n{indent(_encoded(item, indent=2), '  ')}")
        before = ","
    sys.stdout.write("[]\n" if before == "[" else "\n]\n")


def write_json_line(data: object) -> None:
    sys.stdout.write(_encoded(data, indent=None) + "\n")


def is_closed_pipe(error: Exception) -> bool:
    """The reader has had enough, as `head` does. Windows reports that as an invalid argument."""
    on_windows = os.name == "nt" and isinstance(error, OSError) and error.filename is None
    return isinstance(error, BrokenPipeError) or (
        on_windows and getattr(error, "errno", None) == errno.EINVAL
    )


def discard_output() -> None:
    """Python flushes stdout as it exits, and would complain of the closed pipe again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _encoded(data: object, indent: int | None) -> str:
    text = json.dumps(data, indent=indent, ensure_ascii=False, default=_as_json)
    return re.sub(_UNSAFE_IN_JSON, lambda found: f"\\u{ord(found[0]):04x}", text)


def _as_json(value: object) -> str:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
    if isinstance(value, os.PathLike):
        return str(value)
    raise TypeError(f"{type(value).__name__} has no form in JSON")
