"""The full-text indexes. All are derived; `store.fulltext` reads and writes them."""

from collections.abc import Sequence
from dataclasses import dataclass

Entry = tuple[int, int, Sequence[str]]
"""A row's number, its scope, and for each column its terms with spaces between."""


@dataclass(frozen=True)
class TextIndex:
    name: str
    columns: tuple[str, ...]
    weights: tuple[float, ...]


PAGE_TEXT = TextIndex("text_page", ("title", "path", "body"), (3, 2, 1))
ITEM_TEXT = TextIndex("text_item", ("body",), (1,))
ALL = (PAGE_TEXT, ITEM_TEXT)
