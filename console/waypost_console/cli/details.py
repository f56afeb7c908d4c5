"""A record in full: what `show` prints, for a script and for a person."""

from collections.abc import Iterator
from typing import Any

from waypost import Belief, Event, Operation, SessionSummary, Waypost, parse_ref
from waypost.describe.records import DetailSection, describe
from waypost.describe.scenes import scenes_of
from waypost_console.cli import rows, shapes
from waypost_console.cli.layout import (
    REF,
    STRONG,
    Cell,
    OutputRow,
    View,
    cited,
    fields,
    hint,
    joined,
    section,
)
from waypost_console.cli.whole_shapes import in_full
from waypost_console.views.display import plain


def detail(record: Any, wp: Waypost) -> tuple[shapes.Json, View]:
    """The JSON always has `ref` and `text`."""
    about = describe(record, wp)
    source = [("source", record.origin)] if isinstance(record, Event) else []
    view = [
        joined(plain(about.ref, f"{STRONG} {REF}"), plain(about.title, STRONG)),
        *([OutputRow(plain("  "), plain(about.headline))] if about.headline else []),
        *fields([*about.facts, *source]),
        *(row for part in about.parts for row in section(part.title, _part(part))),
        *_further(record, wp),
    ]
    if about.ref and parse_ref(about.ref)[0].traits.logged:
        changes = rows.operations(wp.history.list(about.ref), wp.history.undone(), indent=2)
        view += section("History", changes)
    return {"ref": about.ref, "text": about.text} | in_full(record, wp), view


def _part(part: DetailSection) -> View:
    return [part.text] if part.text else [*cited(part.lines), *rows.events(part.events, indent=2)]


def _further(record: object, wp: Waypost) -> Iterator[OutputRow | Cell]:
    """What has a layout of its own."""
    match record:
        case Belief():
            yield from section("Evidence", rows.scenes(scenes_of(wp, record)))
        case Operation():
            yield from section("Changes", rows.changes(record.changes))
        case SessionSummary():
            yield hint(f"All {record.events:,}: waypost events --session {record.ref} --limit 0")
