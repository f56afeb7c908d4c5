"""The format of an export: a header, one row a line in the order of `TABLE_SPECS`, and an end."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from waypost.events import blobs
from waypost.kinds import parse_ref
from waypost.store.table_specs import DECIDED, TABLE_SPECS, TableSpec

FORMAT, VERSION = "waypost-export", 1
"""Raise the version when a column changes its meaning. A new table or column needs none."""
Row = dict[str, Any]

COUNTED = tuple(h for h in TABLE_SPECS if h.table.dialect_options["sqlite"]["autoincrement"])
"""The tables that never give a number twice. The header says how far each has counted."""

# Many tools end a line at these too.
_LINE_ENDS = {chr(code).encode(): b"\\u%04x" % code for code in (0x85, 0x2028, 0x2029)}
_SNIFFED_BYTES = 400


def is_export(path: Path) -> bool:
    """In any encoding and cut off anywhere, so that the reader can say what is wrong with it."""
    with path.open("rb") as stream:
        start = stream.read(_SNIFFED_BYTES).replace(b"\0", b"")
    return f'"format":"{FORMAT}"'.encode() in b"".join(start.split())


def encoded(line: Row) -> bytes:
    """With its line break. Times and bytes are spelt as `plain` does."""
    try:
        data = to_json(line, bytes_mode="hex")
    except PydanticSerializationError:  # half of a surrogate pair, or very deep nesting
        text = json.dumps(line, ensure_ascii=False, separators=(",", ":"), default=plain)
        data = text.encode("utf-8", "backslashreplace")
    for end, escape in () if data.isascii() else _LINE_ENDS.items():
        if end[-1] in data:  # one byte is far quicker to look for
            data = data.replace(end, escape)
    return data + b"\n"


def line_of(spec: TableSpec, row: Row) -> Row:
    """It takes `row` over."""
    if spec.packed and row[spec.packed] is not None:
        row[spec.packed] = blobs.unpack(row[spec.packed])
    if spec.name == "change":
        order = DECIDED[parse_ref(row["ref"])[0]].table.c.keys()
        for side in ("before", "after"):
            row[side] = row[side] and {n: row[side][n] for n in order if n in row[side]}
    return {"table": spec.name, "row": row}


def plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
    return bytes(value).hex() if isinstance(value, bytes | memoryview) else value
