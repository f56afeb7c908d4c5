"""Redacts rows written under other rules or settings: an export's, or an older store's."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from waypost.events.model import Draft, EventType, Outcome
from waypost.events.preparation import classify
from waypost.events.redacting import bodies
from waypost.events.tombstones import REF
from waypost.kinds import parse_ref
from waypost.redaction.redactor import Redactor
from waypost.store.table_specs import DECIDED, TableSpec, is_text
from waypost.text import ELLIPSIS
from waypost.transfer.layout import Row

_STRUCTURE = re.compile(rf"{REF.pattern}|\d{{4}}-\d\d-\d\dT[\d:.]{{8,15}}(?:Z|\+00:00)")
"""A ref or a time inside a list, which a pattern of the user's could take for a secret."""
_CUT_MARKER = re.compile(rf"(\[(?:[redact]{{0,8}}|redacted:[a-z-]{{0,30}})\n?{ELLIPSIS})")
"""A summary or an excerpt may end inside the marker of an earlier redaction."""
_BUILT_IN = Redactor()
_AS_IN_A_DRAFT = ("at", "text", "output", "tool", "command", "exit_code", "details")


def cleaned(spec: TableSpec, row: Row, redactor: Redactor) -> Row:
    if spec.name == "change":
        theirs = DECIDED[parse_ref(row["ref"])[0]]
        sides = ("before", "after")
        return row | {side: row[side] and cleaned(theirs, row[side], redactor) for side in sides}
    return redactor.together(lambda joint: _cleaned(spec, row, joint))


def _cleaned(spec: TableSpec, row: Row, redactor: Redactor) -> Row:
    done = _of_event(row, redactor) if spec.name == "event" else {}
    clean = row | done
    for name, is_own in _texts(spec).items():
        if (value := clean.get(name)) and (name not in done or name == "details"):
            clean[name] = each_text(value, (redactor if is_own else _BUILT_IN).text)
    if spec.name == "page_version" and clean["text"] != row["text"]:
        clean["exact"] = False
    return reread(row, clean) if spec.name == "event" else clean


def _of_event(row: Row, redactor: Redactor) -> Row:
    """Its command, its files and the name of a field may each give a secret away."""
    text, output = bodies(draft_of(row), redactor)
    # A cut marker is no secret, and withholding it again would garble it.
    both = {"text": text, "output": output}
    whole = {name: both[name] for name in both if not _CUT_MARKER.search(row[name])}
    return whole | {"details": row["details"] and _BUILT_IN.data(row["details"])}


def reread(was: Row, event: Row) -> Row:
    """With what was read from its texts read again. A summary may hold a secret's first half."""
    if all(was[name] == event[name] for name in ("text", "output", "command")):
        return event
    reading = classify(draft_of(event), keep_type=True)
    details = {name: value for name, value in event["details"].items() if name != "error"}
    return event | {
        "summary": reading.summary,
        "signatures": reading.signatures,
        "details": details | {"error": reading.error} if reading.error else details,
    }


def draft_of(event: Row, host: str = "", session: str = "") -> Draft:
    """Raises ValueError for a type or an outcome that there is not."""
    return Draft(
        host=host,
        session=session,
        key="",
        type=EventType(event["type"]),
        outcome=Outcome(event["outcome"]),
        files=tuple(event["files"]),
        **{name: event[name] for name in _AS_IN_A_DRAFT},
    )


@cache
def _texts(spec: TableSpec) -> dict[str, bool]:
    """Each column of text, and whether the user's own patterns apply to it."""
    own = {*spec.words, *spec.packed.split()} - {*spec.folders.split()}
    return {c.name: c.name in own for c in spec.columns if is_text(c) or c.name in own}


def _redacted(text: str, redact: Callable[[str], str]) -> str:
    parts = _CUT_MARKER.split(text) if ELLIPSIS in text else [text]
    return "".join(part if index % 2 else redact(part) for index, part in enumerate(parts))


def each_text(value: Any, redact: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return value if _STRUCTURE.fullmatch(value) else _redacted(value, redact)
    if isinstance(value, list):
        return [each_text(item, redact) for item in value]
    if isinstance(value, dict):
        return {_BUILT_IN.text(key): each_text(item, redact) for key, item in value.items()}
    return value
