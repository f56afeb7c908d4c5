"""What may hold a forgotten thing outside the store: Waypost's other files, backups, exports."""

import json
import logging
import shutil
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from sqlmodel import Session, col, select

from waypost.events import deduplicate, tombstones
from waypost.events.model import Channel
from waypost.events.workspace import Workspace
from waypost.files import remove
from waypost.forget.erase_plan import ErasePlan
from waypost.forget.text_match import TextMatch
from waypost.home import Home
from waypost.hook import cache
from waypost.hook.spool import Spool
from waypost.hosts import transcripts
from waypost.hosts.transcripts import Log
from waypost.kinds import RefKind
from waypost.store import backup
from waypost.store.columns import chunks, from_microseconds
from waypost.store.operations import Change
from waypost.store.tables.catalog import metadata
from waypost.store.tables.evidence import SessionRow, TranscriptRow
from waypost.transfer.layout import is_export, plain

logger = logging.getLogger(__name__)


# --- How what is forgotten is known in a backup or an export, where it may have another number.

TELLING = {
    "session": "id name",
    "event": "session_id type at",
    "checkout": "path",
    "candidate": "claim",
    "verdict": "claim",
    "rule": "text",
    "memory": "text",
    "goal": "text",
    "checkpoint": "at occasion",
    "receipt": "at query",
    "page_version": "digest",
    "compaction": "at session",
    "piece": "key",
    "change": "ref before after",
}
"""The columns that say which record a row is. Sessions come first, since events name them."""
_WORDED = ("candidate", "verdict", "rule", "memory", "goal")
_WORDED_KINDS = [kind for kind in RefKind if kind.traits.simple and kind.traits.edit]

Rows = Iterable[tuple[str, Mapping[str, Any]]]
"""Each with its table's name."""


@dataclass(frozen=True)
class Traces:
    marks: set[tuple[object, ...]] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.marks)

    def are_in(self, rows: Rows) -> bool:
        return any(mark in self.marks for mark in _marks(rows))


def traces_of(db: Session, to_erase: ErasePlan) -> Traces:
    """Call it before the erasure."""
    records = to_erase.records
    worded = [kind.ref(number) for kind in _WORDED_KINDS for number in records[kind]]
    pages = _among(db, "change", "ref", map(RefKind.PAGE.ref, to_erase.pages.pages))
    versions = {(row["after"] or {}).get("version") for _, row in pages} | to_erase.pages.versions
    sources = (
        [
            ("session", {"id": n, "name": name})
            for n, name in db.exec(select(col(SessionRow.id), SessionRow.name))
        ],
        _among(db, "event", "id", to_erase.events),
        _among(db, "checkout", "project_id", to_erase.projects),
        _among(db, "candidate", "belief_id", records[RefKind.BELIEF]),
        _among(db, "change", "ref", worded),
        _among(db, "checkpoint", "id", records[RefKind.CHECKPOINT]),
        _among(db, "receipt", "id", records[RefKind.RECEIPT]),
        _among(db, "page_version", "digest", filter(None, versions)),
        _among(db, "compaction", "id", to_erase.pieces.runs),
        _among(db, "piece", "id", to_erase.pieces.pieces),
    )
    return Traces(set(_marks(row for source in sources for row in source)))


def _among(db: Session, name: str, column: str, values: Iterable[object]) -> Rows:
    table = metadata.tables[name]
    query = table.select().with_only_columns(*(table.c[each] for each in TELLING[name].split()))
    for some in chunks(values):
        for row in db.connection().execute(query.where(table.c[column].in_(some))).mappings():
            yield name, dict(row)


def _marks(rows: Rows) -> Iterator[tuple[object, ...]]:
    sessions: dict[int, str] = {}
    for table, row in rows:
        if table == "session":
            sessions[row["id"]] = row["name"]
        elif table == "event":
            yield table, sessions.get(row["session_id"]), row["type"], plain(row["at"])
        elif table == "change":  # it has earlier wordings, and records whose making was undone
            states = filter(None, (row["before"], row["after"]))
            yield from (("words", Change(row["ref"], None, state).label) for state in states)
        elif table in _WORDED:
            yield "words", row[TELLING[table]]
        elif table in TELLING:
            yield table, *(plain(row[column]) for column in TELLING[table].split())


# --- What may hold a forgotten thing outside the store: Waypost's other files, backups, exports.

_PASSING = ("spool", "marks", "logs", "headless")
_DRAFTS = ".waypost-*"
"""What a backup that was killed leaves behind."""
_DRAFTS_IN_THE_HOME = (_DRAFTS, "cache/*.tmp", "marks/*.tmp", ".backups.json.????????")
_ABANDONED_SECONDS = 10
_BLOCK, _OVERLAP = 1 << 22, 1 << 14


def sweep(home: Home, files: Iterable[Path], *, by_text: bool) -> None:
    """Remove the passing files that hold the text, or that nothing can vouch for."""
    remove_leftovers(home, _ABANDONED_SECONDS)
    if not by_text:
        Spool(str(home.data)).clear_faults()  # an error's message may quote an event
    for file in files:
        remove(str(file))


def passing_files_holding(home: Home, holds: TextMatch | None) -> list[Path]:
    files = (file for folder in _PASSING for file in (home.data / folder).rglob("*"))
    return sorted(file for file in files if file_holds(file, holds)) if holds else []


def leftovers(home: Home, untouched_seconds: float) -> list[Path]:
    """The drafts of processes that were killed."""
    drafts = chain(home.backups.glob(_DRAFTS), *map(home.data.glob, _DRAFTS_IN_THE_HOME))
    return [
        *map(Path, Spool(str(home.data)).abandoned(untouched_seconds)),
        *(draft for draft in drafts if _untouched_for(draft) > untouched_seconds),
    ]


def remove_leftovers(home: Home, untouched_seconds: float) -> None:
    for path in leftovers(home, untouched_seconds):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            remove(str(path))


def holding(home: Home, traces: Traces, holds: TextMatch | None) -> tuple[list[Path], list[Path]]:
    """The backups and the exports, wherever Waypost wrote them."""
    drafts = (home.data.glob(f"{_DRAFTS}/*.db"), home.backups.glob(f"{_DRAFTS}/*.db"))
    copies = {*backup.known(home), *chain(*drafts)}
    exports = set(filter(_is_export, copies))
    backups = {path for path in copies - exports if _store_holds(path, traces, holds)}
    if holds:
        backups |= {path for path in {*home.backups.rglob("*")} - copies if file_holds(path, holds)}
    return sorted(backups), sorted(path for path in exports if _export_holds(path, traces, holds))


def _untouched_for(draft: Path) -> float:
    try:
        touched = max(path.stat().st_mtime for path in (draft, *draft.glob("*")))
    except OSError:
        return 0  # its writer has just finished
    return abs(time.time() - touched)


def _is_export(path: Path) -> bool:
    try:
        return is_export(path)
    except OSError:
        return False


def _export_holds(path: Path, traces: Traces, holds: TextMatch | None) -> bool:
    """One that cannot be read may hold anything."""

    def rows() -> Iterator[tuple[str, Any]]:
        with path.open("rb") as stream:
            lines = (json.loads(line) for line in stream if line.strip())
            yield from ((line["table"], line["row"]) for line in lines if "table" in line)

    try:
        is_traced = traces and traces.are_in(rows())
        return bool(is_traced or (holds and any(holds(*row.values()) for _, row in rows())))
    except (AttributeError, LookupError, OSError, RecursionError, TypeError, ValueError):
        return True


def _store_holds(path: Path, traces: Traces, holds: TextMatch | None) -> bool:
    """So may a backup."""
    try:
        address = f"{path.resolve().as_uri()}?immutable=1"
        with closing(sqlite3.connect(address, uri=True)) as db:
            db.text_factory = lambda text: text.decode("utf-8", "replace")
            listed = db.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage")
            tables = [name for (name,) in listed]
            is_traced = traces and traces.are_in(_telling_rows(db, tables))
            return bool(is_traced or (holds and any(map(holds, _texts(db, tables)))))
    except (sqlite3.Error, ArithmeticError, OSError, TypeError, ValueError):
        return True


def _telling_rows(db: sqlite3.Connection, tables: list[str]) -> Rows:
    for table in (name for name in TELLING if name in tables):
        columns = TELLING[table].split()
        listed = ", ".join(f'"{column}"' for column in columns)
        for values in db.execute(f"SELECT {listed} FROM {table}"):
            row = dict(zip(columns, values, strict=True))
            yield table, row | {name: _READERS[name](row[name]) for name in row.keys() & _READERS}


def _from_json(text: str | None) -> object:
    return text and json.loads(text)


_READERS: Mapping[str, Callable[[Any], object]] = {
    "at": from_microseconds,
    "before": _from_json,
    "after": _from_json,
}


def _texts(db: sqlite3.Connection, tables: list[str]) -> Iterator[str]:
    for table in tables:
        quoted = table.replace('"', '""')
        for row in db.execute(f'SELECT * FROM "{quoted}"'):
            yield "\0".join(map(_as_text, row))


def _as_text(value: object) -> str:
    if not isinstance(value, bytes):
        return value if isinstance(value, str) else ""
    try:
        return zlib.decompress(value).decode("utf-8", "replace")
    except zlib.error:
        return value.decode("utf-8", "replace")


def file_holds(path: Path, holds: TextMatch) -> bool:
    try:
        with path.open("rb") as stream:
            tail = b""
            while block := stream.read(_BLOCK):
                if holds((tail + block).decode("utf-8", "replace")):
                    return True
                tail = block[-_OVERLAP:]
    except OSError:
        return False  # a folder, or gone meanwhile
    return False


# --- The part of `forget --matching` that concerns what only a host's transcript holds so far.
#
# The text is known only now: a digest by which to find it later could be guessed.


def marks_of_unread(workspace: Workspace, holds: TextMatch) -> set[bytes]:
    """For each event with the text, in every transcript that has changed since it was imported."""
    with workspace.store.read() as db:
        read = dict(db.exec(select(TranscriptRow.path, TranscriptRow.fingerprint)).all())
    here = workspace.checkout.root
    found = transcripts.in_usual_places(here, [])
    usual = {one.path.resolve() for one in found}
    # A session of a database is named as if that were its folder.
    named = {Path(name) if Path(name).exists() else Path(name).parent for name in read}
    named |= {Path(note["path"]) for note in cache.notes(str(workspace.home.data)).values()}
    found += transcripts.found_at((path for path in named - usual if path.is_file()), here, [])
    marks: set[bytes] = set()
    for one in found:
        try:
            is_unread = read.get(str(one.path.resolve() / one.log.member)) != one.log.measure()[1]
            if is_unread and _may_hold(one.path, holds):
                marks.update(_tombstones(one.log, holds))
        except Exception:
            logger.debug("Reading %s failed", one.path, exc_info=True)
    return marks


def _may_hold(path: Path, holds: TextMatch) -> bool:
    """Searching a file's bytes is far quicker than parsing it."""
    if not (holds.plain_part and path.suffix == ".jsonl"):
        return True
    return file_holds(path, TextMatch(holds.plain_part))


def _tombstones(log: Log, holds: TextMatch) -> Iterator[bytes]:
    for draft in log.read(lambda _line, _why: None):
        said = (draft.text, draft.output, draft.command, draft.tool, draft.files, draft.details)
        if holds(*said, draft.branch, draft.session):
            yield tombstones.of_report(deduplicate.key_of(draft, Channel.TRANSCRIPT))
