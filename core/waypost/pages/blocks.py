"""Write blocks: several whole files in one text.

---FILE: knowledge/topic.md digest=3f2a9c0e---
The page.
---END FILE---
"""

import re
from dataclasses import dataclass

from waypost.errors import InputError
from waypost.pages.parsing import normalised

NEW = "new"
"""The expected digest of a page that must not exist yet."""

_OPENING = re.compile(r"\s*-{3,}\s*file\s*:(.*)", re.IGNORECASE)
_CLOSING = re.compile(r"\s*-{3,}\s*end[ _-]*file\s*-{3,}\s*", re.IGNORECASE)
_EXPECTED = re.compile(r"\s(?:digest|expect(?:ed)?)\s*[=:]\s*(?:sha256:)?(\S*)$", re.IGNORECASE)
_DIGEST = re.compile(rf"{NEW}|[0-9a-f]{{8,64}}")
_FENCE = re.compile(r"\s*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}(?=[^`]*$)|~{3,})(.*)")
_EXAMPLE = "Put each page between ---FILE: knowledge/topic.md--- and ---END FILE---"


@dataclass(frozen=True)
class Block:
    path: str
    text: str
    expected: str = ""
    """The digest that the page must still have."""


def read_blocks(text: str) -> list[Block]:
    """Text around the blocks is ignored, and a delimiter inside a code fence is no delimiter."""
    blocks, content = [], list[str]()
    opened: tuple[int, str, str] | None = None
    fence = ""
    for number, line in enumerate(normalised(text).split("\n"), 1):
        if not fence and (opening := _OPENING.fullmatch(line)):
            if opened:
                raise _unclosed(opened, f"before the next starts in line {number}")
            opened, content = (number, *_header(opening[1], number)), []
        elif not fence and _CLOSING.fullmatch(line):
            if not opened:
                raise InputError(f"Line {number} ends a block that never started. {_EXAMPLE}.")
            blocks.append(Block(opened[1], "".join(content), opened[2]))
            opened = None
        else:
            fence = _fence_after(line, fence)
            content.append(line + "\n")
    if opened:
        raise _unclosed(opened, "outside a code fence" if fence else "before the text ends")
    if not blocks:
        raise InputError(f"There is no write block. {_EXAMPLE}, with no code fence around them.")
    if fence and any(map(_OPENING.fullmatch, (line.rstrip() for line in content))):
        raise InputError("A code fence between the blocks is never closed. Nothing was written.")
    return blocks


def _header(rest: str, number: int) -> tuple[str, str]:
    inside = rest.strip()
    if not inside.endswith("---"):
        raise InputError(f"Line {number} does not end in ---. {_EXAMPLE}.")
    inside = inside.rstrip("-").rstrip()
    expected = _EXPECTED.search(inside)
    if expected and not _DIGEST.fullmatch(expected[1].lower()):
        raise InputError(f"Line {number}: give the digest that `read` showed, or digest={NEW}.")
    path = inside[: expected.start() if expected else None].strip().strip("\"'`")
    return path, expected[1].lower() if expected else ""


def _fence_after(line: str, fence: str) -> str:
    found = _FENCE.fullmatch(line)
    if found and not fence:
        return found[1]
    return "" if found and found[1].startswith(fence) and not found[2].strip() else fence


def _unclosed(opened: tuple[int, str, str], where: str) -> InputError:
    return InputError(
        f"The block in line {opened[0]} has no ---END FILE--- {where}, so nothing was written. "
        "It may have been cut off: send it whole."
    )
