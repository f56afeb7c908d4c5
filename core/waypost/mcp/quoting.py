"""How recorded text goes back to an agent: as data, and never too much of it at once."""

from collections.abc import Sequence
from math import ceil

from waypost.errors import InputError
from waypost.events.own_text import QUOTE_TAG, defuse
from waypost.text import printable

PAGE_CHARACTERS = 6000
PAGE_LINES = 20


def inert(text: str) -> str:
    """Made printable first, since a control character could hide a closing tag."""
    return defuse(printable(text))


def quoted(text: str) -> str:
    return f"<{QUOTE_TAG}>\n{inert(text)}\n</{QUOTE_TAG}>"


def page_of_text(text: str, page: int) -> str:
    start = (page - 1) * PAGE_CHARACTERS
    return _page(text[start : start + PAGE_CHARACTERS], page, len(text) / PAGE_CHARACTERS)


def page_of_lines(lines: Sequence[str], page: int) -> str:
    start = (page - 1) * PAGE_LINES
    return _page("\n".join(lines[start : start + PAGE_LINES]), page, len(lines) / PAGE_LINES)


def _page(text: str, page: int, length: float) -> str:
    last = max(ceil(length), 1)
    if page > last:
        raise InputError(f"There is no page {page}. The last is {last}.")
    more = f"\nPage {page} of {last}. For more, call again with page={page + 1}."
    return quoted(text) + more * (page < last)
