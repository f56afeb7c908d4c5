"""Finds the secrets of a text, by every rule for which it has a cue.

The hook runs this at every tool call, and most texts have no cue. So each family of rules is
imported, and each regex compiled, only when it is first needed.
"""

from __future__ import annotations

from waypost.redaction import names, secret_files
from waypost.redaction.cues import Haystack
from waypost.redaction.patterns import CONTEXTS, by_cue, regex
from waypost.redaction.programs import CALLS, COMMAND_CUES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from waypost.redaction.patterns import Span

_UNSEEN = "\x9b\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\xad"
_ESCAPE_CUES = ("\\n", '\\"', "\\'", "\\/", "\\u00", "%3d", "%3a", "%22", "&quot;", "[0m")
_LAYERS = 3  # of escapes or base64, one inside the other
_CONTEXTS = by_cue(CONTEXTS)
_WORD_SHAPE = bytes(
    ord("w" if byte < 128 and (chr(byte).isalnum() or chr(byte) in "-_+") else " ")
    for byte in range(256)
)
_PASSWORD_SHAPE = bytes(
    ord("!" if byte in b"!@#$%^&*" else "w" if _WORD_SHAPE[byte] != 32 or byte in b".?" else " ")
    for byte in range(256)
)
_CAPITALS = bytes(range(65, 91))
_RUN = b"w" * 16  # every key holds an unbroken run this long


def secrets_in(text: str, layers: int = _LAYERS) -> list[Span]:
    if len(text) < 6:
        return []
    if "\x1b" in text or (not text.isascii() and any(map(text.__contains__, _UNSEEN))):
        from waypost.redaction.decoding import UNSEEN, through

        return list(through(UNSEEN, text, lambda seen: _in_layers(seen, layers)))
    return _in_layers(text, layers)


def private_spans(lowered: str) -> Iterator[Span]:
    """Each outermost <private> passage. One that is never closed runs to the end."""
    if "<private" not in lowered:
        return
    depth = start = 0
    for tag in regex(r"<(\\?/)?private(?:\s[^<>]{0,80})?>").finditer(lowered):
        if not tag[1]:
            start = start if depth else tag.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                yield start, tag.end(), "private"
    if depth:
        yield start, len(lowered), "private"


def _in_layers(text: str, layers: int) -> list[Span]:
    haystack = Haystack(text)
    spans = [*_by_shape(text, layers), *_by_context(text, haystack), *_by_name(text, haystack)]
    if lines := layers and sorted(haystack.lines_with(_ESCAPE_CUES)):
        spans += _escaped(text, lines, layers - 1)
    return spans


def _escaped(text: str, lines: list[tuple[int, int]], layers: int) -> Iterator[Span]:
    from waypost.redaction.decoding import ESCAPES, escaped_parts, through

    for start, end in (part for line in lines for part in escaped_parts(text, *line)):
        inner = through(ESCAPES, text[start:end], lambda plain: secrets_in(plain, layers))
        yield from ((start + first, start + last, kind) for first, last, kind in inner)


def _by_shape(text: str, layers: int) -> Iterator[Span]:
    data = text.encode("ascii", "replace")
    if signed := _signed_runs(text, data):
        from waypost.redaction.unnamed import password_spans

        yield from password_spans(text, signed)
    runs = [run for run in _long_runs(data) if not _is_familiar(text, *run)]
    if not runs:
        return
    from waypost.redaction.keys import key_spans

    yield from key_spans(text, runs)
    runs = [(start, end) for start, end in runs if not _is_a_name(text[start:end])]
    if not runs:
        return
    from waypost.redaction.unnamed import argument_spans

    yield from argument_spans(text, runs)
    if any("=" in text[max(start - 20, 0) : start] for start, _ in runs):
        yield from secret_files.dotenv_spans(text)
    if layers:
        yield from _encoded(text, runs, layers - 1)


def _is_familiar(text: str, start: int, end: int) -> bool:
    """A UUID, or short words in lower case. Each call of the hook has both."""
    word = text[start:end]
    parts = word.replace("_", "-").split("-")
    if [*map(len, parts)] == [8, 4, 4, 4, 12]:
        return not text.endswith((" -t ", " -k "), 0, start)
    is_short = all(len(part) < 12 and (part.isalpha() or len(part) < 5) for part in parts)
    return is_short and word.islower() and not word.startswith(("sk-", "xox", "gl"))


def _is_a_name(word: str) -> bool:
    """Such as test_totals_are_rounded or CartController: these are most of the long words."""
    capitals = len(word) - len(word.encode().translate(None, _CAPITALS))
    letters = word.replace("_", "").replace("-", "").rstrip("0123456789")
    return letters.isalpha() and (capitals * 4 <= len(word) or word.isupper())


def _signed_runs(text: str, data: bytes) -> list[tuple[int, int]]:
    """The words of a password's length that have a sign, a digit and letters of both cases."""
    shape = data.translate(_PASSWORD_SHAPE) + b" "
    runs, at = [], shape.find(b"w!")
    while at >= 0:
        start, end = shape.rfind(b" ", 0, at) + 1, shape.find(b" ", at)
        word = text[start:end]
        is_cased = word != word.lower() and word != word.upper()
        if 9 <= len(word) <= 40 and is_cased and word.isascii() and any(map(str.isdigit, word)):
            runs.append((start, end))
        at = shape.find(b"w!", end)
    return runs


def _long_runs(data: bytes) -> list[tuple[int, int]]:
    shape = data.translate(_WORD_SHAPE) + b" "
    runs, start = [], shape.find(_RUN)
    while start >= 0:
        runs.append((start, end := shape.find(b" ", start)))
        start = shape.find(_RUN, end)
    return runs


def _encoded(text: str, runs: list[tuple[int, int]], layers: int) -> Iterator[Span]:
    from waypost.redaction.decoding import encoded

    for start, end, plain in encoded(text, runs):
        # Alone, user:password is what HTTP's basic scheme and Docker encode.
        is_account = regex(r"[A-Za-z][\w.@-]+:\S+\s*$").match(plain)
        if inner := secrets_in(f"login {plain}" if is_account else plain, layers):
            yield start, end, inner[0][2]


def _by_context(text: str, haystack: Haystack) -> Iterator[Span]:
    lowered = haystack.lowered
    yield from private_spans(lowered)
    for cue in haystack.among(_CONTEXTS):
        for pattern in _CONTEXTS[cue]:
            yield from pattern.spans(text, lowered, cue)
    for cue in haystack.among(secret_files.FILE_CUES):
        yield from secret_files.file_spans(text, lowered, cue)
    if "kind" in lowered and "secret" in lowered:
        yield from secret_files.manifest_spans(text)
    lines = sorted(haystack.lines_with(COMMAND_CUES))
    accounts = _accounts(text) if "@" in text else []
    if lines or accounts:
        from waypost.redaction.commands import address_spans, command_spans

        yield from address_spans(text, accounts)
        yield from command_spans(text, lines)


def _accounts(text: str) -> list[int]:
    """The place of each @ that has a colon before it in its word."""
    places, at = [], text.find("@")
    while at >= 0:
        word = text[max(at - 200, 0) : at].rpartition(" ")[2].rpartition("\n")[2]
        if ":" in word[:-3] and "://" not in word:
            places.append(at)
        at = text.find("@", at + 1)
    return places


def _by_name(text: str, haystack: Haystack) -> Iterator[Span]:
    if mentions := names.mentions(text, haystack):
        from waypost.redaction.assignments import assignment_spans
        from waypost.redaction.nearby import nearby_spans
        from waypost.redaction.tables import column_spans

        yield from assignment_spans(text, mentions)
        yield from nearby_spans(text, mentions)
        yield from column_spans(text, mentions)
    for cue in haystack.among(CALLS if "(" in text else ()):
        from waypost.redaction.nearby import call_spans

        yield from call_spans(text, haystack.lowered, cue)
