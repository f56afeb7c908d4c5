"""Reads the two layouts in which OpenCode kept each session, message and part as a JSON file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from waypost.events.jsonl import Json, OnSkip, read_time
from waypost.hook.dialect import as_object
from waypost.hosts.draft_builder import last_written
from waypost.hosts.json_document import text_of
from waypost.hosts.opencode.conversation import (
    OpenCodeMessage,
    OpenCodeSession,
    decoded,
    of_version_1,
    root_of,
    with_revert,
)
from waypost.hosts.transcripts import Log, measure
from waypost.shell.tool_calls import first_text

SESSION_FILES = ("storage/session/*/*.json", "project/*/storage/session/info/*.json")
"""Below OpenCode's data folder."""


def logs_in(path: Path) -> list[Log] | None:
    path = path.absolute()
    if _is_piece(path):
        return []
    if path.parent.parent.name != "session":
        return None
    info = _load(path, 0, lambda *_: None) or {}
    name = first_text(info, "id") or path.stem
    if path.parent.name == "info":
        top = path.parent.parent
        stored = _FileSession(path, top / "message" / name, top / "part" / name)
    else:
        top = path.parent.parent.parent
        stored = _FileSession(path, top / "message" / name, top / "part")
    if not stored.message_folder.is_dir():
        return [] if "time" in info else None

    def parent_of(child: str) -> str:
        about = info if child == name else _load(path.parent / f"{child}.json", 0, lambda *_: None)
        return first_text(about or {}, "parentID")

    folder = first_text(info, "directory") or stored.first_folder()
    started = read_time(as_object(info.get("time")).get("created")) or last_written(path)
    session = OpenCodeSession(name, root_of(name, parent_of), folder, started)
    return [session.log(stored.measure, partial(stored.with_revert, info.get("revert")))]


@dataclass(frozen=True)
class _FileSession:
    session_file: Path
    message_folder: Path
    part_folder: Path

    def measure(self) -> tuple[int, str]:
        messages = _files(self.message_folder)
        parts = [part for message in messages for part in _files(self.part_folder / message.stem)]
        return measure(self.session_file, *messages, *parts)

    def first_folder(self) -> str:
        """In the oldest layout, only the agent's messages name one."""
        places = (as_object(message.info.get("path")) for message in self.messages(lambda *_: None))
        return next(filter(None, (first_text(place, "cwd", "root") for place in places)), "")

    def with_revert(self, revert: object, skip: OnSkip) -> Iterable[OpenCodeMessage]:
        return with_revert(self.messages(skip), revert)

    def messages(self, skip: OnSkip) -> Iterator[OpenCodeMessage]:
        files = enumerate(_files(self.message_folder), 1)
        infos = [(n, file, info) for n, file in files if (info := _load(file, n, skip))]
        # Ids grow with time, but wrap around about every two years.
        for line, file, info in sorted(infos, key=lambda found: _created(found[2])):
            name = first_text(info, "id") or file.stem
            yield of_version_1(line, info, self._parts(name, info, line, skip))

    def _parts(self, message: str, info: Json, line: int, skip: OnSkip) -> list[Json]:
        files = _files(self.part_folder / message)
        if not files and "parts" not in info:
            files = self._loose_parts.get(message, [])
        return [part for file in files if (part := _load(file, line, skip))]

    @cached_property
    def _loose_parts(self) -> dict[str, list[Path]]:
        """Those that lie outside their message's folder, by message."""
        loose = defaultdict(list)
        for file in _files(self.part_folder):
            loose[first_text(_load(file, 0, lambda *_: None) or {}, "messageID")].append(file)
        return loose


def _is_piece(path: Path) -> bool:
    """Whether it is a message or a part, and so is read with its session."""
    return any(
        above.name in ("message", "part")
        and (above.parent.name == "session" or (above.parent / "session").is_dir())
        for above in path.parents[:3]
    )


def _files(folder: Path) -> list[Path]:
    try:
        return sorted(folder.glob("*.json"))
    except ValueError:
        return []  # an id that no file can be named after


def _load(file: Path, line: int, skip: OnSkip) -> Json | None:
    try:
        return decoded(text_of(file), lambda why: skip(line, f"{why}: {file.name}"))
    except (FileNotFoundError, ValueError):
        return None  # OpenCode removes the messages that the person takes back


def _created(info: Json) -> float:
    time = as_object(info.get("time") or as_object(info.get("metadata")).get("time"))
    created = read_time(time.get("created"))
    return created.timestamp() if created else 0
