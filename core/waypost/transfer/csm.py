"""Reads the SQLite database of Cross-Session Memory, in any of its versions, and never writes."""

import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from waypost.beliefs.model import Kind
from waypost.beliefs.rules import Mode, Scope
from waypost.errors import InputError
from waypost.events.jsonl import read_time
from waypost.events.model import Draft
from waypost.events.vocabulary import Actor, EventType
from waypost.hosts.opencode.database import MAGIC, reading
from waypost.memory.model import MemoryType, Relation
from waypost.store.columns import digest
from waypost.text import one_line
from waypost.transfer.foreign import ForeignClaim, ForeignMemory, ForeignRule, Source

HOST = "csm"

_TELLING = {
    "memories": {"memory_type", "content"},
    "agentbook_events": {"event_type"},
    "agentbook_rules": {"instruction"},
    "belief_knowledge_store": {"claim"},
}
_READ = {*_TELLING, "memory_links", "sessions", "project_scopes"}
_MEMORY_TYPES = {kind.value: kind for kind in MemoryType} | {
    "self_continuity": MemoryType.CONTINUITY
}
_RELATIONS = {"causal": Relation.CAUSAL, "reference": Relation.REFERENCE}
"""Links by a shared entity or by time follow from the memories themselves."""
_ALIKE = (
    "session_start session_end file_read file_created file_modified file_deleted command_result "
    "decision failed_approach test_run verification_evidence commit branch_change milestone note "
    "blocker_resolved"
)
_EVENT_TYPES = {name: EventType(name) for name in _ALIKE.split()} | {
    "command_run": EventType.COMMAND_RESULT,
    "blocker_identified": EventType.BLOCKER_FOUND,
    "goal_achieved": EventType.GOAL_ACHIEVED,
    "goal_set": EventType.GOAL_SET,
    # An agent words these, so they are not the user's own, which the policy `auto` would promote.
    "user_correction": EventType.NOTE,
}
_BOOKKEEPING = ("csm_recall", "csm_injection", "rule_activated", "rule_deactivated")
_NO = ("0", "0.0", "false", "f", "no")


class _Row:
    """A column that this version lacks reads as empty."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = {name.lower(): value for name, value in values.items()}

    def __getitem__(self, name: str) -> str:
        value = self._values.get(name)
        text = value.decode("utf-8", "replace") if isinstance(value, bytes) else value
        return "" if text is None else str(text).strip()

    def word(self, name: str) -> str:
        return self[name].lower()

    def number(self, name: str) -> float | None:
        with suppress(ValueError):
            return number if math.isfinite(number := float(self[name])) else None
        return None

    def share(self, name: str) -> float | None:
        return None if (number := self.number(name)) is None else min(max(number, 0), 1)

    def time(self, name: str) -> datetime | None:
        return read_time(self._values.get(name))

    def texts(self, name: str) -> tuple[str, ...]:
        try:
            listed = json.loads(self[name] or "[]")
        except (ValueError, RecursionError):
            listed = self[name].strip("{}[]").replace('"', "").split(",")
        items = listed if isinstance(listed, list) else [listed]
        return tuple(str(item) for item in items if isinstance(item, str | int | float))


def is_database(path: Path) -> bool:
    with path.open("rb") as stream:
        if stream.read(len(MAGIC)) != MAGIC:
            return False
    with suppress(OSError), reading(path) as db:
        tables = _tables(db)
        return any(needed <= tables.get(name, set()) for name, needed in _TELLING.items())
    return False


def read(path: Path) -> Source:
    try:
        with reading(path) as db:
            return _Database(db, path).source()
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error}. Nothing of it was imported. Try a backup of it."
        ) from error


def _tables(db: sqlite3.Connection) -> dict[str, set[str]]:
    names = db.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage")
    columns = "SELECT lower(name) FROM pragma_table_info(?)"
    return {
        name: {column for (column,) in db.execute(columns, (name,))}
        for (name,) in names.fetchall()
        if not name.startswith("sqlite_")
    }


class _Database:
    def __init__(self, db: sqlite3.Connection, path: Path) -> None:
        self._db = db
        self._tables = _tables(db)
        self._source = Source(HOST, str(path))
        self._written = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        self._folders = {r["project_id"]: r["directory"] for r in self._rows("project_scopes")}
        self._sessions = {
            row["id"]: self._folders.get(row["project_id"]) or row["directory"] or row["project_id"]
            for row in self._rows("sessions")
        }

    def source(self) -> Source:
        source = self._source
        source.memories += self._memories()
        source.rules += self._rules()
        source.claims += self._claims()
        source.events += sorted(self._events(), key=lambda draft: draft.at)
        for name in sorted(self._tables.keys() - _READ):
            if count := self._db.execute(f"SELECT count(*) FROM {_quoted(name)}").fetchone()[0]:
                source.skip(f"the table {one_line(name, 40)} has no counterpart", count)
        return source

    def _rows(self, table: str) -> Iterator[_Row]:
        columns = sorted(self._tables.get(table, set()) - {"embedding"})
        if columns:
            query = f"SELECT {', '.join(map(_quoted, columns))} FROM {table}"
            yield from (_Row(dict(row)) for row in self._db.execute(query))

    def _folder(self, row: _Row) -> str:
        project = row["project_id"]
        return self._folders.get(project) or project or self._sessions.get(row["session_id"], "")

    def _memories(self) -> Iterator[ForeignMemory]:
        rows = list(self._rows("memories"))
        # Two databases both have a memory 1.
        names = {
            row["id"]: repr((row["id"] or row["content"], row["created_at"], row["project_id"]))
            for row in rows
        }
        links = defaultdict(list)
        for link in self._rows("memory_links"):
            if relation := _RELATIONS.get(link.word("link_type") or "reference"):
                links[link["source_id"]].append((relation, names.get(link["target_id"], "")))
            else:
                self._source.skip("a link by entity or time, which Waypost finds by itself")
        for row in rows:
            successor = row["superseded_by"]
            yield ForeignMemory(
                name=names[row["id"]] if row["id"] else row["content"],
                text=row["content"],
                at=row.time("created_at") or self._written,
                folder=self._folder(row),
                type=_MEMORY_TYPES.get(row.word("memory_type")),
                tags=row.texts("tags"),
                importance=row.share("importance"),
                confidence=row.share("confidence"),
                session=row["session_id"],
                archived=bool(row["archived_at"]),
                replaced_by=successor and names.get(successor, successor),
                links=tuple(links[row["id"]]),
            )

    def _rules(self) -> Iterator[ForeignRule]:
        modes = {mode.value: mode for mode in Mode}
        for row in self._rows("agentbook_rules"):
            if row.word("active") in _NO:
                self._source.skip("a rule that was switched off")
                continue
            # CSM's trigger is a phrase for the agent to judge, not a pattern.
            when = f" (When: {row['trigger']})" if row["trigger"] and row["instruction"] else ""
            yield ForeignRule(
                name=f"rule {row['rule_id']}",
                text=row["instruction"] + when,
                at=row.time("created_at") or self._written,
                folder=self._folder(row),
                scope=Scope.GLOBAL if row.word("scope") == Scope.GLOBAL else Scope.PROJECT,
                mode=modes.get(row.word("override_policy"), Mode.AUGMENT),
                priority=int(row.number("priority") or 0),
            )

    def _claims(self) -> Iterator[ForeignClaim]:
        for row in self._rows("belief_knowledge_store"):
            if row.word("status") in ("rejected", "stale"):
                self._source.skip(f"a belief that was {row.word('status')}")
                continue
            claim, subject = row["claim"], row["subject"]
            needs_subject = claim and subject.casefold() not in claim.casefold()
            yield ForeignClaim(
                name=f"belief {subject}",
                text=f"{subject}: {claim}" if needs_subject else claim,
                at=row.time("created_at") or self._written,
                folder=self._folder(row),
                kind=Kind.PREFERENCE if row.word("belief_kind") == "preference" else Kind.FACT,
            )

    def _events(self) -> Iterator[Draft]:
        for row in self._rows("agentbook_events"):
            name, folder = row.word("event_type"), self._folder(row)
            if name not in _EVENT_TYPES:
                why = "CSM's own bookkeeping" if name in _BOOKKEEPING else "an unknown event type"
                self._source.skip(f"{why}: {one_line(name, 40)}")
                continue
            key = row["event_id"] or repr([row[n] for n in ("occurred_at", "summary", "command")])
            yield Draft(
                host=HOST,
                session=row["session_id"] or f"agentbook-{digest(folder).hex()[:8]}",
                type=_EVENT_TYPES[name],
                at=row.time("occurred_at") or self._written,
                key=repr((row["project_id"], key)),
                call_id="start" if name == "session_start" else key,
                actor=Actor.USER if row.word("actor") == Actor.USER else Actor.AGENT,
                text=row["summary"],
                command=row["command"],
                output=row["result"],
                files=row.texts("files"),
                folder=folder,
                source_id=row["event_id"] or None,
            )


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
