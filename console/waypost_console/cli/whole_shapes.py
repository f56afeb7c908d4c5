"""Each record in full as JSON, for `show`. Like `shapes`, but it loads every kind."""

from dataclasses import asdict
from typing import Any

from waypost import (
    Belief,
    Checkpoint,
    CompactionRun,
    Event,
    EventType,
    Memory,
    Operation,
    PageFolder,
    Piece,
    SessionSummary,
    Waypost,
    WholePage,
)
from waypost.describe.records import describe
from waypost.describe.scenes import Turn, evidence_of, scenes_of
from waypost_console.cli.shapes import (
    Json,
    belief,
    checkpoint_shape,
    event,
    folder_shape,
    operation,
    pick,
    piece_shape,
    run_shape,
    whole_shape,
)


def whole_event(whole: Event) -> Json:
    """`text` is all that there is to read; `message` is the part that is no command or output."""
    # What still holds of a model's reading is shown with its session.
    is_reading = whole.type is EventType.READING
    details = {k: v for k, v in whole.details.items() if k == "refs" or not is_reading}
    return (
        event(whole)
        | {"text": describe(whole).text, "message": whole.text, "details": details}
        | pick(whole, "command output exit_code signatures origin tool branch thread")
    )


def turn(turn: Turn) -> Json:
    output = "\n".join(passage.text for passage in turn.output)
    words = {"cited": turn.is_cited, "text": turn.words.text, "output": output}
    return pick(turn.event, "ref type actor") | {"outcome": turn.event.outcome or None} | words


def in_full(record: Any, wp: Waypost) -> Json:  # noqa: C901 - one case for each kind
    """What `show` gives. For a kind that is not named here, that is its fields."""
    match record:
        case Event():
            return whole_event(record)
        case Belief():
            conversation = [[*map(turn, scene.turns)] for scene in scenes_of(wp, record)]
            events = [*map(event, evidence_of(wp, record))]
            return belief(record) | {"events": events, "conversation": conversation}
        case Operation():
            return operation(record)
        case SessionSummary():
            given = wp.in_project(record.project_ref).capture.given(f"[{record.ref}]")[::-1]
            return asdict(record) | {"given": [*map(whole_event, given)]}
        case Memory():
            return asdict(record) | {"links": [*map(asdict, wp.memories.links(record.ref))]}
        case CompactionRun():
            pieces = [*map(piece_shape, wp.context.removed(record.ref))]
            return run_shape(record) | {"pieces": pieces}
        case PageFolder():
            return folder_shape(record, wp.pages.list())
        case WholePage():
            return whole_shape(record)
        case Piece():
            return piece_shape(record)
        case Checkpoint():
            return checkpoint_shape(record)
    return asdict(record)
