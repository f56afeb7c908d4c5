"""Redacts the rows of an export, which may come from a store with other settings."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from waypost.events.tombstones import REF
from waypost.redaction.redactor import Redactor
from waypost.refs import parse_ref
from waypost.store.table_specs import DECIDED, Holding, is_text
from waypost.text import ELLIPSIS
from waypost.transfer.layout import Row

_STRUCTURE = re.compile(rf"{REF.pattern}|\d{{4}}-\d\d-\d\dT[\d:.]{{8,15}}(?:Z|\+00:00)")
"""A ref or a time inside a list, which a pattern of the user's could take for a secret."""
_CUT_MARKER = re.compile(rf"(\[(?:[redact]{{0,8}}|redacted:[a-z-]{{0,30}})\n?{ELLIPSIS})")
"""A summary or an excerpt may end inside the marker of an earlier redaction."""
_BUILT_IN = Redactor()


def cleaned(holding: Holding, row: Row, redactor: Redactor) -> Row:
    if holding.name == "change":
        theirs = DECIDED[parse_ref(row["ref"])[0]]
        sides = ("before", "after")
        return row | {side: row[side] and cleaned(theirs, row[side], redactor) for side in sides}
    clean = dict(row)
    for name, is_own in _texts(holding).items():
        if value := row.get(name):
            clean[name] = _each_text(value, (redactor if is_own else _BUILT_IN).text)
    if holding.name == "event" and row["details"]:
        clean["details"] = _BUILT_IN.data(clean["details"])  # a field's name may give a secret away
    if holding.name == "page_version" and clean["text"] != row["text"]:
        clean["exact"] = False
    return clean


@cache
def _texts(holding: Holding) -> dict[str, bool]:
    """Each column of text, and whether the user's own patterns apply to it."""
    own = {*holding.words, *holding.packed.split()} - {*holding.folders.split()}
    return {c.name: c.name in own for c in holding.columns if is_text(c) or c.name in own}


def _redacted(text: str, redact: Callable[[str], str]) -> str:
    parts = _CUT_MARKER.split(text) if ELLIPSIS in text else [text]
    return "".join(part if index % 2 else redact(part) for index, part in enumerate(parts))


def _each_text(value: Any, redact: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return value if _STRUCTURE.fullmatch(value) else _redacted(value, redact)
    if isinstance(value, list):
        return [_each_text(item, redact) for item in value]
    if isinstance(value, dict):
        return {_BUILT_IN.text(key): _each_text(item, redact) for key, item in value.items()}
    return value
