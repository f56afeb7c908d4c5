"""OpenCode's history: where it is, and which of its forms a file has."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from waypost.events.jsonl import OnSkip, read_time
from waypost.hook.dialect import as_object
from waypost.hosts.draft_builder import last_written
from waypost.hosts.json_document import JsonDocument, text_of
from waypost.hosts.opencode import HOST, database, file_store
from waypost.hosts.opencode.conversation import (
    OpenCodeMessage,
    OpenCodeSession,
    of_version_1,
    of_version_2,
    with_revert,
)
from waypost.hosts.tools import objects_in
from waypost.hosts.transcripts import Log, TranscriptFormat, measure
from waypost.shell.tool_calls import first_text

_BYTES_TO_SNIFF = 4096


def usual_place() -> Iterator[Path]:
    """On every system, OpenCode follows the XDG convention."""
    data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share").expanduser() / "opencode"
    databases = {*data.glob("opencode*.db"), data / os.environ.get("OPENCODE_DB", "")}
    yield from sorted(path for path in databases if os.path.isfile(path))
    for pattern in file_store.SESSION_FILES:
        yield from data.glob(pattern)


def logs_in(path: Path) -> list[Log] | None:
    with path.open("rb") as stream:
        if stream.read(len(database.MAGIC)) == database.MAGIC:
            return database.logs_in(path)
    stored = file_store.logs_in(path)
    return _export(path) if stored is None else stored


def _export(path: Path) -> list[Log] | None:
    """What `opencode export` prints."""
    opening = text_of(path, _BYTES_TO_SNIFF)
    if '"info"' not in opening and '"messages"' not in opening:
        return None
    document = JsonDocument(text_of(path))
    if "info" not in document.fields:
        document.read_to_end()
    info = as_object(document.fields.get("info"))
    if not (document.has_messages and (name := first_text(info, "id"))):
        return None
    folder = first_text(as_object(info.get("location")) or info, "directory")
    started = read_time(as_object(info.get("time")).get("created")) or last_written(path)
    session = OpenCodeSession(name, first_text(info, "parentID") or name, folder, started)
    return [session.log(partial(measure, path), partial(_messages, path, info.get("revert")))]


def _messages(path: Path, revert: object, skip: OnSkip) -> Iterable[OpenCodeMessage]:
    return with_revert(_exported(path, skip), revert)


def _exported(path: Path, skip: OnSkip) -> Iterator[OpenCodeMessage]:
    for line, message in JsonDocument(text_of(path)).messages(skip):
        if "info" in message:
            yield of_version_1(line, as_object(message["info"]), objects_in(message.get("parts")))
        else:
            yield of_version_2(line, message)


TRANSCRIPTS = TranscriptFormat(HOST, usual_place, logs_in, resume=("opencode", "--session", "{}"))
