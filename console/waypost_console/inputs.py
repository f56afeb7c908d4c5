"""Files and times that the operator names, read alike by the console and the command line."""

import codecs
from collections.abc import Callable
from datetime import datetime
from typing import IO

from waypost import InputError, NotFoundError
from waypost.limits import LARGEST_DOCUMENT


def bytes_of(name: object, stream: IO[bytes], most: int = LARGEST_DOCUMENT) -> bytes:
    """A pipe may never end, so it is read only up to the limit."""
    parts, size = [], 0
    while part := stream.read(1 << 20):
        parts.append(part)
        if (size := size + len(part)) > most:
            raise InputError(f"{name} has over {most // 10**6:,} MB. Give a part of it.")
    return b"".join(parts)


def text_of(name: object, read: Callable[[], bytes]) -> str:
    try:
        data = read()
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # PowerShell's `>`
        return data.decode("utf-16" if is_wide else "utf-8")
    except OSError as error:
        raise NotFoundError(f"Cannot read {name}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 text. Save it again as UTF-8.") from error


def time_of(moment: str) -> datetime | None:
    """None for what names an operation instead. A time without a zone is local."""
    if "-" not in moment:
        return None
    try:
        return datetime.fromisoformat(moment).astimezone()
    except (ValueError, OverflowError):
        raise InputError(
            f"{moment!r} is neither an operation nor a time. Give op55, or 2026-03-01T14:30."
        ) from None
