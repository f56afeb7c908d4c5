"""The client's lines, of which one that is over the limit is never held whole."""

import io
import re
from collections.abc import Callable
from typing import IO

from waypost.limits import LARGEST_REQUEST

TOO_LARGE = f"The request has more than {LARGEST_REQUEST:,} characters. Send less."
_ID = r'"id"\s*:\s*(?:"([^"\\]*)"|(-?\d{1,18}))'
_OTHER = r'"\w+"\s*:\s*"[^"]*"'
# Clients write the id before the parameters or after them. One inside them is not the request's.
_FIRST = re.compile(rf"\s*\{{\s*(?:{_OTHER}\s*,\s*)*{_ID}")
_LAST = re.compile(rf"{_ID}(?:\s*,\s*{_OTHER})*\s*\}}\s*$")
_END = 1000


class Requests(io.TextIOWrapper):
    def __init__(self, stream: IO[bytes], refuse: Callable[[int | str | None], None]) -> None:
        """`refuse` is given the id of each request that is too large."""
        super().__init__(stream, encoding="utf-8", errors="replace")
        self._refuse = refuse

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        while len(line := super().readline(LARGEST_REQUEST + 1)) > LARGEST_REQUEST:
            start, end = line[:_END], line[-_END:]
            while not end.endswith("\n") and (line := super().readline(LARGEST_REQUEST)):
                end = (end + line)[-_END:]
            found = _FIRST.match(start) or _LAST.search(end)
            self._refuse(found and (int(found[2]) if found[2] else found[1]))
        return line
