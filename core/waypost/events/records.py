"""The plain event format in which any agent or script can report to Waypost."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import IO, Annotated, Any
from uuid import uuid4

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from waypost.errors import InputError
from waypost.events.jsonl import lines_of, objects, read_time
from waypost.events.model import TYPED, Actor, Channel, Draft, EventType, Skip
from waypost.events.recorder import Intake, Recorder
from waypost.events.workspace import Workspace
from waypost.text import one_line

DEFAULT_HOST = "record"


def _time(value: object) -> datetime:
    time = read_time(value.isoformat() if isinstance(value, datetime) else value)
    if time is None:
        raise ValueError("should be an ISO 8601 time, such as 2031-04-05T09:30:00Z")
    return time


def _word(value: object) -> object:
    return (
        value.strip().lower().replace("-", "_").replace(" ", "_")
        if isinstance(value, str)
        else value
    )


def _valid_text(value: object) -> object:
    return value.encode("utf-8", "replace").decode() if isinstance(value, str) else value


Text = Annotated[str, BeforeValidator(_valid_text)]


class Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    session: Text = Field(min_length=1, max_length=500)
    type: Annotated[EventType, BeforeValidator(_word)]
    at: Annotated[datetime, BeforeValidator(_time)] | None = None
    id: Text | None = None
    text: Text = ""
    command: Text = ""
    exit_code: int | None = Field(None, ge=-(2**32), le=2**32)
    output: Text = ""
    files: Annotated[
        tuple[Text, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)
    ] = ()
    host: Text = Field(DEFAULT_HOST, pattern=r"^[\w.-]{1,40}$")
    branch: Text | None = None


def record(workspace: Workspace, events: Iterable[Mapping[str, Any]]) -> Intake:
    return _append(workspace, enumerate(events, 1), "events", [])


def record_lines(workspace: Workspace, stream: IO[bytes], name: str) -> Intake:
    skipped: list[Skip] = []
    lines = lines_of(stream, strict=True)
    numbered = objects(lines, lambda line, why: skipped.append(Skip(name, line, why)))
    return _append(workspace, numbered, name, skipped)


def _append(
    workspace: Workspace,
    numbered: Iterable[tuple[int, Mapping[str, Any]]],
    name: str,
    skipped: list[Skip],
) -> Intake:
    project_id, branch = workspace.project_id, workspace.checkout.branch

    def drafts() -> Iterator[Draft]:
        for line, raw in numbered:
            try:
                yield _draft(raw, project_id=project_id, branch=branch, now=workspace.clock())
            except InputError as error:
                skipped.append(Skip(name, line, str(error)))

    recorder = Recorder(workspace, Channel.RECORD, pinned=True)
    recorder.append(drafts())
    recorder.intake.skipped = skipped
    return recorder.intake


def _draft(raw: Mapping[str, Any], *, project_id: int, branch: str, now: datetime) -> Draft:
    """Raises `InputError`, which never repeats a value: it may be a secret."""
    if not isinstance(raw, Mapping):
        raise InputError("not a JSON object")
    try:
        given = {str(key).lower(): value for key, value in raw.items() if value is not None}
        record = Record.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        raise InputError(f"{problem['loc'][0]}: {one_line(cause).lower()}") from None
    return Draft(
        host=record.host,
        session=record.session,
        type=record.type,
        at=record.at or now,
        key=repr((project_id, record.session, record.id or uuid4().hex)),
        actor=Actor.USER if record.type in TYPED else Actor.AGENT,
        text=record.text,
        output=record.output,
        command=record.command,
        exit_code=record.exit_code,
        files=record.files,
        # The checkout's branch says nothing about an event that happened at another time.
        branch=record.branch or ("" if record.at else branch),
        source_id=record.id,
    )
