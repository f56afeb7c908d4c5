"""Makes the drafts of one conversation, for a reader that walks through a host's record of it."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from waypost.events.authorship import Message, is_command
from waypost.events.jsonl import Json, OnSkip, objects, read_time
from waypost.events.model import (
    LARGE_WINDOW,
    MODEL_WINDOW,
    USED,
    VOUCHED,
    WINDOW,
    Actor,
    Cue,
    Draft,
    EventType,
    Outcome,
)
from waypost.hook import dialect
from waypost.hook.dialect import as_object
from waypost.hosts.templates import Templates
from waypost.hosts.tools import COMPACTED, ToolCall, ToolResult, answers_in, describe
from waypost.text import one_line

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass
class DraftBuilder:
    """Where the reader stands. Each draft is worded as the hook words it, so that the two match."""

    host: str
    session: str
    at: datetime
    skip: OnSkip
    thread: str = ""
    folder: str = ""
    branch: str = ""
    line: int = 0
    cue: Cue = Cue.NONE
    """The circumstances of the next thing that the person types."""
    aliases: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By the first word of a key: what else may stand there."""
    templates: Templates | None = None

    def move_to(self, line: int, time: object) -> None:
        self.line, self.at = line, read_time(time) or self.at

    def unknown(self, what: str, name: object) -> None:
        self.skip(self.line, f"unknown {what} type: {one_line(str(name), 40)}")

    def prompt(self, key: str, text: str, *, queued: bool = False) -> Iterator[Draft]:
        """What the person typed of a user message. A subagent's prompts are its parent's words."""
        self.templates = self.templates or Templates(self.host, self.folder)
        message = Message(text)
        typed = "" if self.thread else as_typed(message.typed, self.templates)
        if typed != message.typed:
            yield from self.not_typed(key, text)
        if typed:
            otherwise = Cue.QUEUED if queued or message.is_steering else Cue.NONE
            yield self._typed(
                key, typed, Cue.COMMAND if is_command(typed) else self.cue or otherwise
            )

    def not_typed(self, key: str, text: str) -> Iterator[Draft]:
        if not self.thread:
            yield from disowned(self._draft(EventType.USER_MESSAGE, f"{key} not typed"), text)

    def reply(self, key: str, text: str) -> Iterator[Draft]:
        if text.strip():
            yield self._draft(EventType.ASSISTANT_MESSAGE, key, text=text)

    def tool(self, key: str, call: ToolCall, result: ToolResult, call_id: str = "") -> Draft:
        draft = self._draft(EventType.TOOL_CALL, key, call_id=call_id)
        describe(draft, call, result)
        return draft

    def rejection(self, key: str, reason: str = "") -> Iterator[Draft]:
        """The person refused a call. Without a reason, their next message is the reason."""
        self.cue = Cue.REJECTION
        if Message(reason).typed:
            yield self._typed(f"{key} reason", reason.strip(), Cue.REJECTION)

    def answers(self, key: str, call: ToolCall, given: dict[str, str]) -> Iterator[Draft]:
        for question, answer, cue in answers_in(call, given):
            typed = self._typed(f"{key} {question}", answer, cue)
            typed.details["question"] = question
            yield typed

    def compaction(self, key: str, trigger: str = "") -> Draft:
        draft = self._draft(EventType.COMPACTION, key, call_id="compaction", text=COMPACTED)
        draft.actor, draft.details = Actor.HOST, {"trigger": trigger}
        return draft

    def _typed(self, key: str, text: str, cue: Cue) -> Draft:
        draft = self._draft(EventType.USER_MESSAGE, key, text=text)
        draft.actor, draft.details = Actor.USER, {"cue": cue.value} if cue else {}
        self.cue = Cue.NONE
        return draft

    def _draft(self, kind: EventType, key: str, **fields: Any) -> Draft:
        first, _, rest = key.partition(" ")
        return Draft(
            host=self.host,
            session=self.session,
            type=kind,
            at=self.at,
            key=key,
            aliases=tuple(f"{other} {rest}" for other in self.aliases.get(first, ())),
            actor=Actor.SUBAGENT if self.thread else Actor.AGENT,
            thread=self.thread,
            folder=self.folder,
            branch=self.branch,
            line=self.line,
            **fields,
        )


def as_typed(prompt: str, templates: Templates) -> str:
    command = templates.command_behind(prompt) if prompt else None
    return prompt if command is None else Message(command).typed


def disowned(place: Draft, text: str) -> Iterator[Draft]:
    """Says that nobody typed what a hook, or an earlier import, had no reason to doubt."""
    if seeming := Message(text).typed:
        yield replace(place, type=EventType.USER_MESSAGE, actor=Actor.HOST, text=seeming, echo=True)


def details_of(message: Message, cue: Cue) -> dict[str, Any]:
    details: dict[str, Any] = {"cue": cue.value} if cue else {}
    return details | {VOUCHED: True} if message.is_vouched_for else details


def exited(output: str, code: object, otherwise: Outcome = Outcome.NONE) -> ToolResult:
    """The result of a command, whose exit code the host may not have given."""
    return ToolResult.of(dialect.exited(output, code, otherwise))


def last_written(path: Path) -> datetime:
    """Stands in for the time of a conversation that gives none."""
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)


# --- How large each request was, by the host's own count. It goes on the next event's details.

_TAIL_BYTES = 200_000
_LARGEST = 10**9
_LARGE_MODELS = re.compile(r"\[1m]|claude-(?:opus-4-[7-9]\b|(?:opus|sonnet)-[5-9]\b|fable|mythos)")

Figures = dict[str, int]


def usage_of_claude_code(line: Json, model: str = "") -> Figures:
    """`model` is the one that was asked for. A reply names it without its `[1m]`."""
    message = as_object(line.get("message"))
    usage = as_object(message.get("usage"))
    keys = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    figures = {} if line.get("isSidechain") else _figures(map(usage.get, keys))
    is_large = figures and _LARGE_MODELS.search(f"{model} {message.get('model')}")
    return figures | {MODEL_WINDOW: LARGE_WINDOW} if is_large else figures


def usage_of_codex(line: Json) -> Figures:
    """It is written after the reply, which the next request will hold too."""
    info = as_object(as_object(line.get("payload")).get("info"))
    last = as_object(info.get("last_token_usage"))
    return _figures([last.get("total_tokens")], info.get("model_context_window"))


def usage_of_gemini(message: Json) -> Figures:
    return _figures([as_object(message.get("tokens")).get("input")])


def usage_of_opencode(info: Json) -> Figures:
    tokens = as_object(info.get("tokens"))
    cache = as_object(tokens.get("cache"))
    is_summary = info.get("summary") is True  # its request was the history that it replaces
    return {} if is_summary else _figures([tokens.get("input"), *map(cache.get, ("read", "write"))])


_IN_A_LINE: dict[str, Callable[[Json], Figures]] = {
    "claude-code": usage_of_claude_code,
    "codex": usage_of_codex,
    "gemini": usage_of_gemini,
}


class Gauge:
    """For a reader: holds each new figure until there is a draft to carry it."""

    def __init__(self) -> None:
        self._latest: Figures = {}
        self._owed: Figures = {}

    def note(self, figures: Figures) -> None:
        if figures and figures != self._latest:
            self._latest = self._owed = figures

    def stamped(self, drafts: Iterable[Draft]) -> Iterator[Draft]:
        return map(self.stamp, drafts)

    def stamp(self, draft: Draft) -> Draft:
        if draft.type is EventType.COMPACTION:
            self._owed = {}
        elif not (draft.thread or draft.type is EventType.USER_MESSAGE):
            draft.details.update(self._owed)
            self._owed = {}
        return draft


def usage_of_record(record: Json) -> Figures:
    """For a hook's record: what OpenCode's plugin sent, or the last in the host's transcript."""
    window = as_object(record.get("tokens")).get("context_window_size")
    return _last_figures(record) | ({} if record["thread"] else _window(window))


def _last_figures(record: Json) -> Figures:
    read, path = _IN_A_LINE.get(record["host"]), record.get("transcript")
    if record["thread"] or not (read and path and os.path.isfile(path)):
        return {} if record["thread"] else usage_of_opencode(record)
    with suppress(OSError), open(path, "rb") as stream:
        stream.seek(max(stream.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        lines = stream.read(_TAIL_BYTES).decode("utf-8", "replace").split("\n")
        for _, line in objects(reversed(lines), lambda *_: None):
            if line.get("subtype") == "compact_boundary" or line.get("type") == "compacted":
                break
            if figures := read(line):
                return figures
    return {}


def _figures(counts: Iterable[object], window: object = None) -> Figures:
    used = sum(count for count in counts if type(count) is int and 0 < count < _LARGEST)
    return {USED: used, **_window(window)} if used else {}


def _window(size: object) -> Figures:
    return {WINDOW: size} if type(size) is int and 0 < size < _LARGEST else {}
