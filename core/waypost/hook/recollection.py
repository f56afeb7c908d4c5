"""What the hook adds to a prompt: it opens the index, and words what was found there."""

from __future__ import annotations

import os
import re
import time

from waypost.events.own_text import QUOTE_TAG, defuse, wrap
from waypost.files import remove
from waypost.hook.recalling import EXCHANGE, PAGE, READING, matches
from waypost.limits import LARGEST_PAGE
from waypost.text import ELLIPSIS, estimate_tokens, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from waypost.hook.recalling import Match

RECALL = "recall"
MOST_ITEMS, MOST_TOKENS = 3, 300
_LEAD = "Found in this project's records. It may be out of date; `waypost show REF` has it whole."
_LOCK_SECONDS = 0.1
_LONGEST_HEAD = 140
_SOURCES = {
    EXCHANGE: 'the user said "{head}"',
    PAGE: 'page {path}, "{head}"',
    READING: 'a model\'s notes on the session "{head}"',
}
_MARKUP = r"\]\([^)\s]*\)|[\W_]+"


def found_in(file: str, prompt: str, session: str) -> list[Match]:
    """Nothing if the index is missing, locked or damaged. The worker writes it again."""
    if not os.path.isfile(file):
        return []
    try:
        import sqlite3
    except ImportError:
        return []
    escaped = file.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    try:
        index = sqlite3.connect(f"file:{escaped}?mode=ro", _LOCK_SECONDS, uri=True)
        try:
            index.execute("BEGIN")
            return matches(index, prompt.encode("utf-8", "replace").decode(), session)
        finally:
            index.close()
    except sqlite3.OperationalError:
        return []
    except (sqlite3.DatabaseError, ValueError, TypeError):
        remove(file)
        return []


def is_still_written(match: Match, root: str) -> bool:
    """A page may have been edited since it was indexed, or differ on this branch."""
    if match.kind != PAGE:
        return True
    path = os.path.join(root, match.checks["path"])
    if not os.path.isfile(path):
        return False
    try:
        with open(path, encoding="utf-8", errors="replace") as stream:
            written = re.sub(_MARKUP, "", stream.read(LARGEST_PAGE))
    except OSError:
        return False
    return all(re.sub(_MARKUP, "", line) in written for line in match.lines)


def in_words(found: Sequence[Match], redact: Callable[[str], str]) -> str:
    """Within `MOST_TOKENS`, of which a short item leaves more to the others."""
    whole = [defuse(redact(_told(match))) for match in found]
    room, lines = MOST_TOKENS - estimate_tokens(_block([])), {}
    for place, n in enumerate(sorted(range(len(found)), key=lambda n: len(whole[n]))):
        citation = f" [{found[n].ref}]\n"
        share = room // (len(found) - place) - estimate_tokens(citation)
        lines[n] = _cut(whole[n], share) + citation
        room -= estimate_tokens(lines[n])
    return _block([lines[n] for n in range(len(found))])


def _block(lines: Sequence[str]) -> str:
    return wrap(RECALL, f"{_LEAD}\n<{QUOTE_TAG}>\n{''.join(lines)}</{QUOTE_TAG}>")


def _told(match: Match) -> str:
    day = time.strftime("%Y-%m-%d", time.localtime(match.at))
    head = _cut(one_line(match.head, _LONGEST_HEAD * (1 if match.lines else 3)), 100)
    source = _SOURCES.get(match.kind, match.kind).format(head=head, path=match.checks.get("path"))
    ended = [line if line[-1] in ".!:|。！：" else f"{line};" for line in match.lines[:-1]]
    passage = " ".join([*ended, *match.lines[-1:]])
    lead = " and the agent answered" if match.kind == EXCHANGE and passage else ""
    return one_line(f"- {day}, {source}{lead}: {passage}".removesuffix(": "))


def _cut(text: str, tokens: int) -> str:
    while (over := estimate_tokens(text) - tokens) > 0 and len(text) > 2:
        text = one_line(text.removesuffix(ELLIPSIS), max(min(len(text) - over - 1, tokens * 4), 2))
    return text
