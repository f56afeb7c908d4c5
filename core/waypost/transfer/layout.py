"""The format of an export: a header, one row a line in the order of `HOLDINGS`, and an end."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from waypost.events import blobs
from waypost.refs import parse_ref
from waypost.store.table_specs import DECIDED, HOLDINGS, Holding

FORMAT, VERSION = "waypost-export", 1
"""Raise the version when a column changes its meaning. A new table or column needs none."""
Row = dict[str, Any]

COUNTED = tuple(h for h in HOLDINGS if h.table.dialect_options["sqlite"]["autoincrement"])
"""The tables that never give a number twice. The header says how far each has counted."""

_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
# Many tools end a line at these too.
_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_SNIFFED_BYTES = 400


def is_export(path: Path) -> bool:
    """In any encoding and cut off anywhere, so that the reader can say what is wrong with it."""
    with path.open("rb") as stream:
        start = stream.read(_SNIFFED_BYTES).replace(b"\0", b"")
    return f'"format":"{FORMAT}"'.encode() in b"".join(start.split())


def text_of(line: Mapping[str, object]) -> str:
    text = _ENCODER.encode(line)
    return text if text.isascii() else text.translate(_LINE_ENDS)


def line_of(holding: Holding, row: Mapping[str, Any]) -> Row:
    packed = holding.packed.split()
    values = {
        name: blobs.unpack(value) if name in packed and value is not None else plain(value)
        for name, value in row.items()
    }
    if holding.name == "change":
        order = DECIDED[parse_ref(row["ref"])[0]].table.c.keys()
        for side in ("before", "after"):
            values[side] = row[side] and {n: row[side][n] for n in order if n in row[side]}
    return {"table": holding.name, "row": values}


def plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
    return bytes(value).hex() if isinstance(value, bytes | memoryview) else value
