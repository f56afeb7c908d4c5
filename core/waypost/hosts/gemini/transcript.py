"""Gemini CLI's chats: where they are, how to know one, and how to read it."""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from waypost.events.authorship import Message
from waypost.events.jsonl import Json, OnSkip, lines_of, objects, read_time
from waypost.events.model import Actor, Cue, Draft, Outcome
from waypost.hook.dialect import as_object
from waypost.hosts import draft_builder
from waypost.hosts.draft_builder import UUID, DraftBuilder, last_written
from waypost.hosts.gemini import HOST, results
from waypost.hosts.json_document import JsonDocument, text_of
from waypost.hosts.templates import Templates
from waypost.hosts.tools import ToolCall, ToolResult, objects_in
from waypost.hosts.transcripts import (
    Header,
    Log,
    TranscriptFormat,
    files_under,
    folder_hash,
    one_a_file,
)
from waypost.shell.tool_calls import first_text
from waypost.store.digests import digest

# --- Works out which folder a Gemini CLI chat was held in. The chat itself has only a hash of it.

# In JSON text, where a backslash is doubled.
_PATH = re.compile(r"(?:(?<![\w/.:])/|\b[A-Za-z]:\\\\)(?:[^\\\"`'\]\n]|\\\\){1,300}")
_SEPARATOR = re.compile(r"[\\/\s:,)]|\.?$")
_MOST_PATHS = 200
_STATED = re.compile(
    r"(?:\[current working directory |\*\*Workspace Directories:\*\*\\n +- )"
    r"((?:[^\\\"\]\n]|\\\\){1,500})"
)


def folder_of(chat: Path, project_hash: str, opening: str) -> str:
    """Empty if nothing says. `opening` is the first part of the chat's file."""
    chats = next((above for above in chat.absolute().parents[:2] if above.name == "chats"), None)
    if chats and (registered := _registered(chats.parent, project_hash)):
        return registered
    proven = (folder for folder in _mentioned(opening) if folder_hash(folder) == project_hash)
    stated = _STATED.search(opening)
    return next(proven, stated[1].replace("\\\\", "\\") if stated else "")


def _registered(project: Path, project_hash: str) -> str:
    """`project` is named after the folder, or in older releases after its hash."""
    with suppress(OSError):
        if marked := text_of(project / ".project_root").strip():
            return marked
    with suppress(OSError, ValueError, RecursionError):
        registry = as_object(json.loads(text_of(project.parent.parent / "projects.json")))
        for folder, name in as_object(registry.get("projects")).items():
            if name == project.name or folder_hash(folder) == project_hash:
                return folder
    return ""


def _mentioned(text: str) -> Iterator[str]:
    """Each folder above the first absolute paths in the text."""
    for found in list(dict.fromkeys(_PATH.findall(text)))[:_MOST_PATHS]:
        path = found.replace("\\\\", "\\")
        yield from (path[: end.start()] for end in _SEPARATOR.finditer(path, 1))


# --- Turns the records of one Gemini CLI chat into drafts, in order.
#
# Gemini rewrites its history to suit the model: it masks old output and compresses. What happened
# has still happened, so such a rewrite never changes a draft. Only a cut from the end is a rewind.

_ANY_CHAT = "chat"
_NOTICES = ("info", "warning", "error")
_CANCELLED = ("Request cancelled.", "User cancelled the request.")
_FINISHED = ("success", "error", "cancelled")
# What Gemini CLI says in the model's name, or in words that a person might type elsewhere.
_ITS_OWN = re.compile(
    r"""(?x)
      Please\ continue\. \s* $
    | Got\ it\.\ Thanks\ for\ the\ (?:additional\ )?context! \s* $
    | \[The\ previous\ response\ was\ interrupted
    """
)
_SNAPSHOT = re.compile(r"(?s)\s*(?:<(session_context|scratchpad)>.*?</\1>\s*){0,2}<state_snapshot>")
_TYPED_COMMAND = re.compile(
    r"(?s)I ran the following shell command:\n```sh\n(.*?)\n```\n\n"
    r"This produced the following result:\n```\n(.*)\n```\s*$"
)


class GeminiConversation:
    def __init__(self, builder: DraftBuilder) -> None:
        self._builder = builder
        self._name = builder.thread or builder.session
        builder.aliases = {_ANY_CHAT: (self._name,)}
        self._roles: dict[str, str] = {}
        self._told: set[str] = set()
        """The keys that have a draft."""
        self._heard: dict[bytes, str] = {}
        """Texts and call ids, by which history is known when it comes back under new ids."""
        self._history: dict[str, list[str]] = {}
        """The messages that the model still has, each with those that it stands for."""
        self._drafts: defaultdict[str, list[Draft]] = defaultdict(list)
        self._message_id = ""
        self._last_prompt = ("", "")
        self._gauge = draft_builder.Gauge()
        self._is_restating = False
        self._unfinished: dict[str, Json] = {}

    def read(self, records: Iterable[tuple[int, Json]]) -> Iterator[Draft]:
        drafts = []
        for draft in self._gauge.stamped(self._records(records)):
            self._drafts[self._message_id].append(draft)
            drafts.append(draft)
        return iter(drafts)  # only now is it known which were rewound

    def _records(self, records: Iterable[tuple[int, Json]]) -> Iterator[Draft]:
        for number, record in _latest_versions(records):
            self._builder.line = number
            if "$patch" in record:
                yield from self._patch(as_object(record["$patch"]))
            elif "$set" in record or "sessionId" in record:
                yield from self._set(as_object(record.get("$set", record)))
            elif "$rewindTo" not in record:
                yield from self._message(record)
            elif (first := first_text(record, "$rewindTo")) in self._roles:
                written = list(self._roles)
                self._remove(set(written[written.index(first) :]))

    def _remove(self, names: set[str]) -> None:
        """Compression removes the start of the history, and restates what it keeps below that."""
        for name in takewhile(names.__contains__, reversed(self._history)):
            for original in self._history[name]:
                for draft in self._drafts[original]:
                    draft.rewind()
        self._history = {name: its for name, its in self._history.items() if name not in names}

    def _set(self, fields: Json) -> Iterator[Draft]:
        if not self._builder.thread:
            self._builder.session = first_text(fields, "sessionId") or self._builder.session
        self._is_restating = bool(self._told)
        for message in objects_in(fields.get("messages")):
            yield from self._message(message)
        self._is_restating = False
        if kept := {first_text(message, "id") for message in objects_in(fields.get("messages"))}:
            self._remove(self._history.keys() - kept if "" not in kept else set())

    def _patch(self, patch: Json) -> Iterator[Draft]:
        self._is_restating = False
        for update in [patch, *objects_in(patch.get("updates"))]:
            name = first_text(update, "id")
            finished = [
                self._unfinished[call_id] | {"status": "success", "result": call["result"]}
                for call in objects_in(update.get("toolCalls"))
                if (call_id := first_text(call, "id")) in self._unfinished and call.get("result")
            ]
            if self._roles.get(name) == "gemini":
                yield from self._message(update | {"type": "gemini", "toolCalls": finished})
        if isinstance(removed := patch.get("removeIds"), list):
            self._remove(set(map(str, removed)))

    def _message(self, message: Json) -> Iterator[Draft]:
        builder, kind = self._builder, message.get("type")
        name = first_text(message, "id") or f"{message.get('timestamp')} {len(self._roles)}"
        # A session that is imported from a file repeats its messages under a new session id.
        key = f"{_ANY_CHAT if UUID.fullmatch(name) else self._name} {name}"
        text, self._message_id = _text(message.get("content")), name
        if kind not in _NOTICES:
            self._history.setdefault(name, [name])
        is_repeated, self._roles[name] = name in self._roles, str(kind)
        builder.move_to(builder.line, message.get("timestamp"))
        if kind == "user":
            if self._is_news(key, text):
                yield from self._user(key, text, message)
        elif kind in ("gemini", "model"):
            self._gauge.note({} if self._is_restating else draft_builder.usage_of_gemini(message))
            if self._is_news(key, text):
                yield from builder.reply(key, text)
            yield from self._calls(key, objects_in(message.get("toolCalls")))
        elif kind not in _NOTICES:
            builder.unknown("message", kind)
        elif text.strip() in _CANCELLED and not is_repeated:
            builder.cue = builder.cue or Cue.INTERRUPT

    def _user(self, key: str, text: str, message: Json) -> Iterator[Draft]:
        builder, shown = self._builder, _text(message.get("displayContent"))
        if _SNAPSHOT.match(text):
            self._is_restating = True  # the turns that it keeps are written again below it
            yield builder.compaction(key)
        elif ran := _TYPED_COMMAND.match(text):
            call = ToolCall("run_shell_command", {"command": ran[1]})
            draft = builder.tool(key, call, ToolResult(ran[2], Outcome.NONE))
            draft.actor = Actor.USER
            yield draft
        elif not any("functionResponse" in part for part in objects_in(message.get("content"))):
            # A hook that sends the agent back to work does so under the last prompt's display.
            last_shown, last_text = self._last_prompt
            is_feedback = bool(shown) and shown == last_shown and _differ(text, shown, last_text)
            if is_feedback and not shown.startswith("/"):
                yield from builder.not_typed(key, text)
                return
            self._last_prompt = (shown or text, text)
            if shown.startswith("/"):  # a custom command is sent as its whole template
                yield from builder.not_typed(key, text) if _differ(text, shown) else ()
            yield from builder.prompt(key, shown if shown.startswith("/") else text)

    def _calls(self, message_key: str, calls: list[Json]) -> Iterator[Draft]:
        builder, occurrences = self._builder, Counter[str]()
        for record in calls:
            call_id = first_text(record, "id")
            occurrences[call_id] += 1  # exports that scrub ids leave several with the same one
            key = f"{message_key} {call_id} {occurrences[call_id]}"
            if record.get("status") not in _FINISHED and not record.get("result"):
                self._unfinished[call_id] = record
            elif self._is_news(key, f"call {call_id}"):
                self._unfinished.pop(call_id, None)
                builder.move_to(builder.line, record.get("timestamp"))
                call = ToolCall(first_text(record, "name"), as_object(record.get("args")))
                result = results.result_of(call, record)
                yield builder.tool(key, call, result)
                if (reason := results.rejection_reason(record)) is not None:
                    yield from builder.rejection(key, reason)
                yield from builder.answers(key, call, results.answers(call, result))

    def _is_news(self, key: str, content: str) -> bool:
        if key in self._told or not content.strip() or _ITS_OWN.match(content):
            return False
        mark = digest("".join(content.split()))
        is_restated = self._is_restating and mark in self._heard
        self._told.add(key)
        if is_restated and self._message_id in self._history:
            self._history[self._message_id].append(self._heard[mark])
        elif not is_restated:
            self._heard[mark] = self._message_id
        return not is_restated


def _differ(text: str, *others: str) -> bool:
    return Message(text).typed not in (Message(other).typed for other in others)


def _latest_versions(records: Iterable[tuple[int, Json]]) -> Iterator[tuple[int, Json]]:
    """A message is written again each time it grows, with only bookkeeping in between."""
    held: list[tuple[int, Json]] = []
    for number, record in records:
        if held and "id" in record and record["id"] == held[0][1].get("id"):
            held[0] = (number, record)
        elif held and as_object(record.get("$set")).keys() == {"lastUpdated"}:
            held[1:] = [(number, record)]
        else:
            yield from held
            held = [(number, record)]
    yield from held


def _text(content: object) -> str:
    parts = content if isinstance(content, list) else [content]
    spoken = (part for part in parts if not as_object(part).get("thought"))
    return "".join(p if isinstance(p, str) else first_text(as_object(p), "text") for p in spoken)


# --- Gemini CLI's chats: where they are, how to know one, and how to read it.

_BYTES_TO_SNIFF = 131_072


def usual_place() -> Iterator[Path]:
    home = Path(os.environ.get("GEMINI_CLI_HOME") or "~").expanduser()
    for chats in (home / ".gemini" / "tmp").glob("*/chats"):
        yield from (path for path in files_under(chats) if path.suffix in (".json", ".jsonl"))


def header(path: Path) -> Header | None:
    opening = text_of(path, _BYTES_TO_SNIFF)
    if (about := _about(path, opening)) is None:
        return None
    project_hash = first_text(about, "projectHash")
    folder = folder_of(path, project_hash, opening)
    return Header(folder, read_time(about.get("startTime")), _is_subagent(about), project_hash)


def read(path: Path, skip: OnSkip) -> Iterator[Draft]:
    """The drafts name no folder: the importer gives them the one that it settled on."""
    opening = text_of(path, _BYTES_TO_SNIFF)
    about, document = _about(path, opening) or {}, None
    if JsonDocument(opening).has_messages and not _is_lines(opening):
        document = JsonDocument(text_of(path))
        document.read_to_end()  # `kind` comes last
        about = document.fields
    name = first_text(about, "sessionId") or path.stem
    started = read_time(about.get("startTime")) or last_written(path)
    builder = DraftBuilder(HOST, name, started, skip)
    folder = folder_of(path, first_text(about, "projectHash"), opening)
    builder.templates = Templates(HOST, folder)
    if _is_subagent(about):
        parent = path.absolute().parent
        builder.session = parent.name if parent.parent.name == "chats" else name
        builder.thread = name
    with path.open("rb") as file:
        records = document.messages(skip) if document else objects(lines_of(file), skip)
        yield from GeminiConversation(builder).read(records)


def _about(path: Path, opening: str) -> Json | None:
    """The session's own fields: the first line of a .jsonl, or the top level of a .json."""
    document = JsonDocument(opening)
    if document.has_messages and "sessionId" not in document.fields:
        document = JsonDocument(text_of(path))
        document.read_to_end()
    fields = document.fields
    if "sessionId" in fields and not fields.keys().isdisjoint(("projectHash", "startTime")):
        return fields
    # With its first line broken, a chat is still known by the records that only it has.
    lines = objects(opening.split("\n")[:50], skip=lambda *_: None)
    return {} if any("$set" in line or line.get("type") == "gemini" for _, line in lines) else None


def _is_lines(opening: str) -> bool:
    """Whether a whole object opens the second line, as it cannot in a single document."""
    return opening.lstrip().partition("\n")[2].lstrip("\r\n").startswith('{"')


def _is_subagent(about: Json) -> bool:
    return about.get("kind") == "subagent"


def _logs_in(path: Path) -> Sequence[Log] | None:
    logs = one_a_file(header, read)(path)
    return logs and [replace(log, erases=path.suffix == ".json") for log in logs]


TRANSCRIPTS = TranscriptFormat(HOST, usual_place, _logs_in, resume=("gemini", "--resume", "{}"))
