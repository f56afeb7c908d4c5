"""Takes secrets out of text before it is stored.

The hook runs this at every tool call, so it and its tables import next to nothing and compile a
regex only once a literal cue has been seen.
"""

from __future__ import annotations

import re

from waypost.limits import DEEPEST_NESTING, TOO_DEEP, fitted
from waypost.redaction import assignments, names, secret_files
from waypost.redaction import patterns as shapes
from waypost.redaction.patterns import CONTEXTS, KEY_RUN, KEYS, MASK, regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from waypost.redaction.patterns import Span

    Finder = Callable[[str, str, str], Iterable[Span]]  # text, lowered text, cue

_MARKER = r"\[redacted:[a-z-]{1,24}\]"
_MAX_PASSES = 8

_KEY_CUES = {cue: pattern for pattern in KEYS for cue in pattern.cues}
_KEY_SHAPE = bytes(
    ord("w" if byte < 128 and (chr(byte).isalnum() or chr(byte) in "-_") else " ")
    for byte in range(256)
)
_RUN = b"w" * KEY_RUN
_KEY_LEAD = 48  # how far before its long run a key's cue may stand


class Redactor:
    """Replaces each secret with `[redacted:<kind>]` and leaves the rest as it was."""

    def __init__(
        self,
        patterns: Sequence[str] = (),
        *,
        emails: bool = False,
        phones: bool = False,
        ip_addresses: bool = False,
    ) -> None:
        """Raises ValueError if one of the patterns is not a regular expression."""
        self._custom = [_compile_custom(pattern) for pattern in patterns]
        settings = (
            (emails, "email", "@", shapes.EMAIL),
            (phones, "phone", "", shapes.PHONE),
            (ip_addresses, "ip-address", ".", shapes.IPV4),
            (ip_addresses, "ip-address", ":", shapes.IPV6),
        )
        self._personal = [(kind, cue, source) for on, kind, cue, source in settings if on]

    def text(self, text: str) -> str:
        """The text without its secrets, as valid UTF-8. Redacting it again changes nothing."""
        text = _storable(text)
        # A marker makes a word boundary where there was none, which can expose another secret.
        for _ in range(_MAX_PASSES):
            masked = _masked(text)
            spans = self._spans(masked)
            redacted = _replace(text, masked, spans) if spans else text
            if redacted == text:
                return text
            text = redacted
        return _marker("secret")

    def name(self, name: str) -> str:
        """A session's or a folder's name as it is stored."""
        return fitted(self.text(name))

    def data(self, value: object) -> object:
        """A copy of a JSON-like value, with its strings and its secret-named fields redacted."""
        return self._data(value, None, DEEPEST_NESTING)

    def body(self, text: str, *, files: Sequence[str] = (), command: str = "") -> str:
        """What a tool read, wrote or printed, withheld whole if it came from a secret file."""
        if any(map(secret_files.is_secret_file, files)) or secret_files.prints_secret_file(command):
            text = _storable(text)
            # Private passages first: withholding a line could take an opening tag with it.
            text = _replace(text, text, _private_spans(_lowered(text)))
            text = _replace(text, _masked(text), secret_files.content_spans(text, 0, len(text)))
        return self.text(text)

    def _data(self, value: object, suspicion: str | None, depth: int) -> object:
        if isinstance(value, str):
            if suspicion and assignments.is_secret_literal(suspicion, _masked(value)):
                return _marker(suspicion)
            return self.text(value)
        if not isinstance(value, dict | list | tuple):
            is_pin = suspicion == names.PASSWORD and type(value) is int
            return _marker(names.PASSWORD) if is_pin else value
        if not depth:
            return TOO_DEEP
        if not isinstance(value, dict):
            return [self._data(item, suspicion, depth - 1) for item in value]
        return self._fields(value, suspicion, depth - 1)

    def _fields(
        self, fields: dict[object, object], inherited: str | None, depth: int
    ) -> dict[object, object]:
        result: dict[object, object] = {}
        for key, value in fields.items():
            suspicion = None
            if isinstance(key, str):
                suspicion = names.field_suspicion(key, fields, inherited)
                key = self.text(key)
                while key in result:  # two secret keys must not collapse into one field
                    key = f"{key} {len(result)}"
            result[key] = self._data(value, suspicion, depth)
        return result

    def _spans(self, text: str) -> list[Span]:
        lowered = _lowered(text)
        spans = _key_spans(text) if len(text) >= KEY_RUN else []
        for gate in _GATES:
            if gate in lowered:
                for cue, find in _GATES[gate]:
                    if cue in lowered:
                        spans += find(text, lowered, cue)
        for kind, cue, source in self._personal:
            if cue in text:
                spans += ((*found.span(), kind) for found in regex(source).finditer(text))
        for custom in self._custom:
            spans += ((*found.span(), "custom") for found in custom.finditer(text))
        return spans


def _compile_custom(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern, re.MULTILINE)
    except re.error as error:
        raise ValueError(
            f"The redaction pattern {pattern!r} is not a regular expression: {error}. "
            "Correct it under [redaction] in the settings."
        ) from error


def _marker(kind: str) -> str:
    return f"[redacted:{kind}]"


def _storable(text: str) -> str:
    """Without NULs and lone surrogates, which SQLite and UTF-8 files cannot hold as text."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "\ufffd")


def _lowered(text: str) -> str:
    """In lower-case ASCII with every character in its place, which str.lower does not promise."""
    return text.lower() if text.isascii() else text.encode("ascii", "replace").lower().decode()


def _masked(text: str) -> str:
    """With earlier markers blanked, so that no pattern takes one for a name or a value."""
    if "[redacted:" not in text:
        return text
    return regex(_MARKER).sub(lambda marker: MASK * len(marker[0]), text)


def _key_spans(text: str) -> list[Span]:
    """Provider keys. Their many cues are looked for only around long words, which are few."""
    shape = text.encode("ascii", "replace").translate(_KEY_SHAPE)
    start = shape.find(_RUN)
    if start < 0:
        return []
    shape += b" "
    words: set[str] = set()
    while start >= 0:
        end = shape.find(b" ", start)
        lead = start - _KEY_LEAD if start > _KEY_LEAD else 0
        words.add(text[lead:end].rpartition(" ")[2])
        start = shape.find(_RUN, end)
    nearby = " ".join(words)
    cues = filter(nearby.__contains__, _KEY_CUES)
    return [span for cue in cues for span in _KEY_CUES[cue].spans(text, cue)]


def _private_spans(lowered: str) -> Iterator[Span]:
    """Each outermost <private> passage. One that is never closed runs to the end."""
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


def _replace(text: str, masked: str, spans: Iterable[Span]) -> str:
    """One marker for each run of overlapping spans. Earlier markers at its edges are kept."""
    pieces: list[str] = []
    done = 0
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        secret = masked[start:end]
        if end <= done or not secret.strip(MASK):
            continue
        first = end - len(secret.lstrip(MASK))
        if first >= done:
            pieces += text[done:first], _marker(kind)
        done = max(done, start + len(secret.rstrip(MASK)))
    return "".join([*pieces, text[done:]])


def _in_lowered(pattern: shapes.Pattern) -> Finder:
    return lambda _, lowered, cue: pattern.spans(lowered, cue)


def _gates() -> dict[str, list[tuple[str, Finder]]]:
    """Each cue under the shortest cue inside it: no "auth" means no "authorization" either."""
    finders: list[tuple[str, Finder]] = [
        ("<private", lambda _, lowered, __: _private_spans(lowered)),
        *((cue, _in_lowered(pattern)) for pattern in CONTEXTS for cue in pattern.cues),
        *((cue, assignments.assignment_spans) for cue in names.NAME_CUES),
        *((cue, secret_files.file_spans) for cue in secret_files.FILE_CUES),
    ]
    gates: dict[str, list[tuple[str, Finder]]] = {}
    for cue, find in finders:
        gate = min((other for other, _ in finders if other in cue), key=len)
        gates.setdefault(gate, []).append((cue, find))
    return gates


_GATES = _gates()
