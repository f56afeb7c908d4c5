"""Makes good what hooks missed in a session that they saw, from the host's own transcript.

A power cut, a full disk or a hook that gave up loses a report; some moments have no hook at all.
"""

import json
import logging
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from pathlib import Path

from waypost.events.jsonl import Json
from waypost.events.placement import checkout_of
from waypost.files import remove, short_key
from waypost.home import make_private_folder, write_atomically
from waypost.hook import cache, dialect
from waypost.hook.registry import part_of
from waypost.hosts.importer import Transcripts

_SHORT = 3_000_000
_IDLE_SECONDS, _KEPT_SECONDS = 3600, 30 * 86_400
_AT_REST = (dialect.REPLY, dialect.END)
_OF_THE_SESSION = (dialect.START, dialect.PROMPT, dialect.AFTER_TOOL, *_AT_REST)

logger = logging.getLogger(__name__)


class When(Enum):
    """How soon a transcript that has changed is read again."""

    AFTER_A_TURN = auto()
    IF_CHEAP = auto()
    IF_SHORT = auto()
    """At once, unless that would keep a starting session waiting for its brief."""
    NOW = auto()


class CatchUp:
    def __init__(self, data: Path, transcripts: Transcripts) -> None:
        self._data = str(data)
        self._transcripts = transcripts

    def note(self, records: Iterable[Json]) -> list[str]:
        """Note these records' transcripts. Where a session starts, read what its brief may need.

        Returns the folders of the sessions that were read.
        """
        own = [record for record in records if record["moment"] in _OF_THE_SESSION]
        latest = {(r["host"], r["session"], r["thread"], r.get("transcript")): r for r in own}
        with _carrying_on():
            for record in latest.values():
                self._note(record)
        starting = {_project_of(record) for record in own if record["moment"] == dialect.START}
        return [folder for project in starting for folder in self.read(When.IF_SHORT, project)]

    def read(self, when: When, project: str = "") -> list[str]:
        """Those that are due. Returns the folders of the sessions that had changed."""
        folders = []
        for file, note in cache.notes(self._data, project).items():
            with _carrying_on():
                folders += [note["folder"]] * self._read_if_due(file, note, when)
        return folders

    def _note(self, record: Json) -> None:
        moment, given = record["moment"], record.get("transcript", "")
        member = "" if given else record["thread"] or record["session"]
        name = given or f"{record['host']} {member}"
        file = cache.note_file(self._data, _project_of(record), name)
        known = cache.read_file(file)
        if path := given or (known["path"] if known else _in_usual_place(record["host"], member)):
            new = {"session": record["session"], "folder": record["folder"], "path": path}
            unread = {"member": member, "version": "", "read_at": time.time(), "bytes": 0}
            state = {"at_rest": moment in _AT_REST, "ended": moment == dialect.END}
            if (note := (known or new | unread) | state) != known:
                _save(file, note)

    def _read_if_due(self, file: str, note: Json, when: When) -> bool:
        version, waited = cache.version_of(note["path"]), abs(time.time() - note["read_at"])
        if version in ("", note["version"]):
            if waited > _KEPT_SECONDS:
                remove(file)
            return False
        if not _is_due(note, when, waited):
            return False
        path = Path(note["path"])
        # Claude Code and Gemini CLI keep subagents' transcripts in the session's own folder.
        beside = [f for f in path.parent.iterdir() if f.name == note["session"] and f.is_dir()]
        size = self._transcripts.read_again([path, *beside], note["member"])
        if size or not note["member"]:
            _save(file, note | {"version": version, "read_at": time.time(), "bytes": size})
        elif note["at_rest"] or waited > _IDLE_SECONDS:
            remove(file)  # its database changes with every other session
        return size > 0


def _is_due(note: Json, when: When, waited: float) -> bool:
    if when is When.IF_SHORT:
        return (note["bytes"] if note["member"] else os.path.getsize(note["path"])) < _SHORT
    is_cheap = cache.is_cheap_to_read(note)
    is_quiet = note["at_rest"] or when is When.IF_CHEAP
    # One that a power cut stopped in the middle of a turn never comes to rest.
    return when is When.NOW or note["ended"] or (is_cheap and (is_quiet or waited > _IDLE_SECONDS))


def _project_of(record: Json) -> str:
    return short_key(checkout_of(record["folder"]).repository)


@contextmanager
def _carrying_on() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        logger.warning("The transcript of a live session was not read: %s", error)


def _in_usual_place(host: str, name: str) -> str:
    """For a host whose hooks do not say: the file that is named for the session, or a database."""
    files: list[Path] = [*part_of(host, "transcript", "TRANSCRIPTS").usual_place()]
    likely = [f for f in files if name in f.name] or [f for f in files if f.suffix == ".db"]
    return str(max(likely, key=_last_written, default=""))


def _last_written(path: Path) -> float:
    return max(f.stat().st_mtime for f in (path, Path(f"{path}-wal")) if f.exists())


def _save(file: str, note: Json) -> None:
    """Synced to the disk, unlike the spool: it is what a power cut is mended from."""
    make_private_folder(Path(file).parent)
    write_atomically(Path(file), json.dumps(note))
