"""A file's lines as a host's read tool prints them: most number them, each in its own way."""

import re

_NUMBERED = re.compile(r"(?m)^ *L?(\d{1,9})(?:→|\t|\| ?|: ?)(.*)$")
_MOST_UNNUMBERED = 0.5


def numbered_lines(view: str) -> dict[int, str]:
    """Each line by its number; empty if the view does not number them."""
    lines: dict[int, str] = {}
    last = None
    for number, line in _NUMBERED.findall(view):
        if last is None or int(number) == last + 1:
            last = int(number)
            lines[last] = line.rstrip("\r")
    if len(lines) < 3 and 1 not in lines and len(lines) <= view.strip().count("\n"):
        return {}  # such as `200: "ok",` in a short file
    # A host may add a few lines of its own, such as a reminder or the file's name.
    return lines if len(lines) >= (view.count("\n") - 12) * _MOST_UNNUMBERED else {}


def lines_of(text: str, file: str, first: int = 1) -> dict[int, str]:
    """Counted from `first`, unless it is a view of a file and gives the file's own numbers."""
    plain = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    return (numbered_lines(text) if file else {}) or dict(enumerate(plain, first))
