"""Stored text has marks where a file has secrets. Writing it back must not cost the secrets."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from waypost.errors import RefusedError
from waypost.pages.files import Content

MARK = re.compile(r"\[redacted:[a-z-]{1,24}\]")


@dataclass(frozen=True)
class _Secret:
    line: int
    marked: tuple[str, ...]
    """Its lines as they are stored, without their ends."""
    above: str
    raw: str


def with_secrets(text: str, present: Content | None, path: str, *, whole: bool) -> str:
    """`text` with the present file's own lines wherever it has their redacted form.

    Refuses if a secret would be lost, or if `text` is not `whole` and a mark would be left.
    """
    lines = text.splitlines(keepends=True)
    bare = [line.rstrip("\r\n") for line in lines]
    secrets = _secrets(present) if present and present.raw != present.text else []
    alike = Counter(secret.marked for secret in secrets)
    used: set[int] = set()
    for secret in secrets:
        size = len(secret.marked)
        fits = [at for at in range(len(bare)) if tuple(bare[at : at + size]) == secret.marked]
        # Two passwords look the same once redacted, and must not change places.
        if len(fits) > 1 or alike[secret.marked] > 1:
            fits = [at for at in fits if _above(bare, at) == secret.above]
        if not (free := [at for at in fits if at not in used]):
            raise RefusedError(
                f"Line {secret.line} of {path} holds a secret. Waypost keeps no copy of it, and "
                "this change would lose it. Keep that line as it is, or change it in an editor."
            )
        start, last = free[0], free[0] + size - 1
        ending = lines[last][len(bare[last]) :]
        lines[start : last + 1] = [secret.raw + ending, *[""] * (size - 1)]
        used.update(range(start, last + 1))
    left = next((at for at, line in enumerate(lines) if at not in used and MARK.search(line)), None)
    if left is not None and not whole:
        raise RefusedError(
            f"Line {left + 1} of that version of {path} held a secret, of which Waypost kept no "
            "copy. `waypost pages history` prints the rest, to copy by hand."
        )
    return "".join(lines)


def _secrets(content: Content) -> list[_Secret]:
    raw, stored = content.raw.splitlines(keepends=True), content.text.splitlines(keepends=True)
    bare = [line.rstrip("\r\n") for line in stored]
    return [
        _Secret(a + 1, tuple(bare[c:d]), _above(bare, c), "".join(raw[a:b]).rstrip("\r\n"))
        for a, b, c, d in _differing(raw, stored)
    ]


def _differing(raw: Sequence[str], stored: Sequence[str]) -> list[tuple[int, int, int, int]]:
    spans: list[tuple[int, int, int, int]] = []
    if len(raw) == len(stored):
        return [(at, at + 1, at, at + 1) for at, line in enumerate(raw) if line != stored[at]]
    for kind, a, b, c, d in SequenceMatcher(None, raw, stored).get_opcodes():
        if kind == "equal":
            continue
        if c == d and spans:  # lines of a long secret that happen to occur elsewhere too
            a, _, c, _ = spans.pop()
        spans.append((a, b, c, d))
    return spans


def _above(lines: Sequence[str], at: int) -> str:
    return next((line for line in reversed(lines[:at]) if line.strip()), "")
