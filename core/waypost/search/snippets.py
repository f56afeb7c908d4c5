"""The part of a text that a query is about."""

import re
from collections.abc import Mapping

from waypost.search.terms import terms
from waypost.text import ELLIPSIS

_PIECE = re.compile(r"\S.{0,159}?(?:[.!?](?=\s)|[。！？]|$)|\S.{0,158}\S?(?=\s)|\S.{0,159}", re.M)


def passage(text: str, weights: Mapping[str, float], length: int) -> str:
    """At most `length` characters, from the sentence or line that holds the weightiest terms."""
    if len(text) <= length:
        return text
    pieces = [
        (sum(weights.get(term, 0) for term in set(terms(piece[0]))), -piece.start(), piece.end())
        for piece in _PIECE.finditer(text)
    ]
    _, before, end = max(pieces, default=(0, 0, 0))
    start = 0 if end < length else -before
    shown = (ELLIPSIS if start else "") + text[start:]
    return shown if len(shown) <= length else shown[: length - 1].rstrip() + ELLIPSIS
