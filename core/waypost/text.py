"""Decoding, measuring and shortening text. The hook imports this, so it needs only `re`."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from datetime import datetime

ELLIPSIS = "…"
_CONVERT = "If it is in another encoding, such as Windows-1252, save it as UTF-8."
NOT_UTF8 = f"not UTF-8 text. {_CONVERT}"
"""The reason for which an import skips a file or a line that cannot be decoded."""
_ASCII = bytes(range(128))
_CJK = (
    "[\u1100-\u11ff\u2e80-\u9fff\ua960-\ua97f\uac00-\ud7ff\uf900-\ufaff\uff00-\uffef"
    "\U00020000-\U0003ffff]"
)
_TERMINAL_CODE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]{0,2000}(?:\x07|\x1b\\))"
_INVISIBLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200e\u200f\u202a-\u202e\u2066-\u2069]"


def decoded(data: bytes, name: object, errors: str = "strict") -> str:
    """UTF-8, or what a BOM declares. Nothing else says what it is, so it raises `InputError`."""
    import webencodings

    from waypost.errors import InputError

    try:
        return str(webencodings.decode(data, "utf-8", errors)[0])
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name} is not {error.encoding.upper()[:6]} text: see line {line:,}. {_CONVERT}"
        ) from None


def beyond_ascii(text: str) -> str:
    """Its other characters, in their order. Most texts have few, which are quick to look at."""
    if text.isascii():
        return ""
    return text.encode(errors="replace").translate(None, _ASCII).decode()


def estimate_tokens(text: str) -> int:
    """Four characters a token, rounded up; a CJK character is a token of its own."""
    others = beyond_ascii(text)
    # Compiling the pattern takes a tenth of a hook's time, which a mere dash is not worth.
    is_narrow = not (others and any("\u1100" <= c < "\u1200" or c >= "\u2e80" for c in set(others)))
    wide = 0 if is_narrow else len(re.findall(_CJK, others))
    return wide + (len(text) - wide + 3) // 4


def printable(text: str) -> str:
    """Without terminal escape codes, control characters and overrides of the text's direction."""
    if text.isprintable():
        return text
    return re.sub(_INVISIBLE, "", re.sub(_TERMINAL_CODE, "", text))


def one_line(text: str, limit: int | None = None) -> str:
    """Printable text on a single line, cut at a word if it is longer than `limit`."""
    if limit is None:
        return " ".join(printable(text).split())
    line = one_line(text[: limit * 8])
    if len(line) <= limit:
        return line
    cut = line.rfind(" ", limit * 2 // 3, limit)
    return line[: cut if cut > 0 else limit - 1].rstrip(" ,;:") + ELLIPSIS


def excerpt(text: str, limit: int) -> str:
    """The start and the end of a long text, where its subject and its verdict are."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n{ELLIPSIS} {len(text) - 2 * half:,} characters more\n{text[-half:]}"


def local(time: datetime) -> datetime:
    """As the reader's clock showed it."""
    try:
        return time.astimezone()
    except (OverflowError, OSError, ValueError):  # a year that the system's clock cannot name
        return time


def day(time: datetime) -> str:
    """A local date, never "yesterday": the same store must give the same text tomorrow."""
    return local(time).date().isoformat()


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 event`, `2,048 events`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def how_to_add_extra(name: str) -> str:
    """Plain `pip` does not reach an installation that pipx or uv made."""
    return (
        f"In the clone, install Waypost again with the extra: `pipx install --force '.[{name}]'`, "
        "or the same with the tool that you used."
    )
