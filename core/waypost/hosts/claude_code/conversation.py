"""Turns the lines of one Claude Code transcript into drafts, in order."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from waypost.events.jsonl import Json, read_time
from waypost.events.model import Draft
from waypost.events.vocabulary import Actor, Cue, EventType, Outcome
from waypost.hosts import usage
from waypost.hosts.claude_code import HOST, results
from waypost.hosts.claude_code.background import BackgroundCommands
from waypost.hosts.prompts import split_user_text
from waypost.hosts.tools import COMPACTED, Call, Result, answers_in, approve_plan, describe

_UNKNOWN_CALL = Call("", {})


class Conversation:
    """Holds what one line leaves open for a later one: calls, queued messages, an interrupt."""

    def __init__(self, session: str, folder: str, started: datetime) -> None:
        self._session, self._folder, self._branch, self._at = session, folder, "", started
        self._line: Json = {}
        self._number = 0
        self._calls: dict[str, list[Call]] = {}
        self._background = BackgroundCommands()
        self._queued: list[str] = []
        self._warming_up: set[str] = set()
        self._cue = Cue.NONE
        self._typed_command = ""
        self._idle = True
        self._gauge = usage.Gauge()

    def enter(self, number: int, line: Json) -> None:
        """Move to a line. What it does not say is as the line before said."""
        self._line, self._number = line, number
        self._session = _string(line.get("sessionId")) or self._session
        self._folder = _string(line.get("cwd")) or self._folder
        self._branch = _string(line.get("gitBranch")) or self._branch
        self._at = read_time(line.get("timestamp")) or self._at

    def assistant(self) -> Iterator[Draft]:
        message = _object(self._line.get("message"))
        if self._thread in self._warming_up or self._line.get("isApiErrorMessage"):
            return
        self._gauge.note(usage.of_claude_code(self._line))
        for block in _blocks(message.get("content")):
            if block.get("type") == "tool_use":
                call = Call(_string(block.get("name")), _object(block.get("input")))
                self._calls.setdefault(_string(block.get("id")), []).append(call)
            elif (text := _text([block])).strip() and message.get("model") != "<synthetic>":
                yield self._gauge.stamp(self._draft(EventType.ASSISTANT_MESSAGE, text, text=text))
            self._idle = block.get("type") == "text" and message.get("stop_reason") != "tool_use"

    def user(self) -> Iterator[Draft]:
        line = self._line
        blocks = _blocks(_object(line.get("message")).get("content"))
        for block in blocks:
            if block.get("type") == "tool_result":
                yield from self._tool_result(block)
        text = _text(blocks)
        if not text or line.get("isMeta") or line.get("isCompactSummary"):
            return
        if self._thread:
            if text.strip() == "Warmup":
                self._warming_up.add(self._thread)
        elif plan := _string(line.get("planContent")):
            draft = self._draft(EventType.DECISION, plan)
            approve_plan(draft, plan)
            yield draft
        else:
            yield from self._user_text(text, by_person=_is_from_person(line))

    def queue_operation(self) -> Iterator[Draft]:
        typed = split_user_text(_text(_blocks(self._line.get("content")))).typed
        if typed and self._line.get("operation") == "enqueue":
            self._queued.append(typed)
            # Editor extensions queue every message, also while the agent is waiting for one.
            yield self._typed(typed, self._cue or (Cue.NONE if self._idle else Cue.QUEUED))

    def attachment(self) -> Iterator[Draft]:
        attachment = _object(self._line.get("attachment"))
        if attachment.get("type") != "queued_command" or self._thread:
            return
        if attachment.get("commandMode", "prompt") != "prompt" or not _is_from_person(attachment):
            return
        if typed := split_user_text(_text(_blocks(attachment.get("prompt")))).typed:
            echo = typed in self._queued
            if not echo:
                self._queued.append(typed)
            yield self._typed(typed, Cue.QUEUED, echo=echo)

    def system(self) -> Iterator[Draft]:
        if self._line.get("subtype") == "compact_boundary":
            facts = _object(self._line.get("compactMetadata"))
            details = {"trigger": _string(facts.get("trigger")), "tokens": facts.get("preTokens")}
            yield self._draft(
                EventType.COMPACTION,
                "",
                call_id="compaction",
                text=COMPACTED,
                actor=Actor.HOST,
                details=details,
            )

    def _user_text(self, text: str, *, by_person: bool) -> Iterator[Draft]:
        said = split_user_text(text)
        yield from self._added_blocks(said.added)
        if said.cue in (Cue.INTERRUPT, Cue.REJECTION):
            self._cue = said.cue
        if said.typed and by_person:
            echo = self._dequeue(said.typed)
            yield self._typed(said.typed, said.cue or self._cue, echo=echo)

    def _dequeue(self, typed: str) -> bool:
        """Whether a user line repeats what was queued: one message, or all of them at once."""
        if typed in self._queued:
            self._queued.remove(typed)
            return True
        queued, self._queued = self._queued, []
        return " ".join(queued).split() == typed.split()

    def _added_blocks(self, added: dict[str, str]) -> Iterator[Draft]:
        self._typed_command = added.get("bash-input", self._typed_command)
        if self._typed_command and ("bash-stdout" in added or "bash-stderr" in added):
            command, self._typed_command = self._typed_command, ""
            output = f"{added.get('bash-stdout', '')}\n{added.get('bash-stderr', '')}".strip()
            yield self._draft(
                EventType.COMMAND_RESULT, command, command=command, output=output, actor=Actor.USER
            )
        if notification := added.get("task-notification"):
            draft = self._draft(EventType.COMMAND_RESULT, notification)
            if self._background.notified(draft, notification):
                yield draft

    def _tool_result(self, block: Json) -> Iterator[Draft]:
        call_id = _string(block.get("tool_use_id"))
        call = self._take_call(call_id)
        text = _text(_blocks(block.get("content")))
        data, is_error = _object(self._line.get("toolUseResult")), block.get("is_error") is True
        version = _string(self._line.get("version"))
        by_person = is_error and not self._thread
        reason = results.rejection_reason(call, text, version) if by_person else None
        result = results.result_of(call, text, is_error=is_error, data=data)
        draft = self._draft(EventType.TOOL_CALL, f"{call_id} {text[:200]}", call_id=call_id)
        describe(draft, call, result if reason is None else Result("", Outcome.REFUSED))
        self._background.follow(draft, call, text)
        yield self._gauge.stamp(draft)
        if reason:
            yield self._typed(reason, Cue.REJECTION)
        elif reason is not None:
            self._cue = Cue.REJECTION
        elif call.name == "AskUserQuestion" and not (is_error or self._thread):
            yield from self._answers(call, results.answers(text, data))

    def _answers(self, call: Call, given: object) -> Iterator[Draft]:
        for question, answer, cue in answers_in(call, given):
            typed = self._typed(answer, cue)
            typed.key += question
            typed.details["question"] = question
            yield typed

    def _take_call(self, call_id: str) -> Call:
        # A list, because exports that scrub ids leave several calls with the same one.
        waiting = self._calls.get(call_id)
        if not waiting:
            return _UNKNOWN_CALL
        if len(waiting) == 1:
            del self._calls[call_id]
        return waiting.pop(0)

    def _typed(self, text: str, cue: Cue, *, echo: bool = False) -> Draft:
        self._cue, self._idle = Cue.NONE, self._idle and not echo
        details = {"cue": cue.value} if cue else {}
        return self._draft(
            EventType.USER_MESSAGE, text, text=text, actor=Actor.USER, details=details, echo=echo
        )

    def _draft(self, kind: EventType, content: str, **fields: Any) -> Draft:
        line, thread = self._line, self._thread
        # A resumed session repeats lines under a new session id, with their uuid and time intact.
        stamp = line.get("timestamp")
        place = (line.get("uuid"), stamp) if stamp else (self._session, self._number)
        fields.setdefault("actor", Actor.SUBAGENT if thread else Actor.AGENT)
        return Draft(
            host=HOST,
            session=self._session,
            type=kind,
            at=self._at,
            key=f"{place} {content[:500]}",
            thread=thread,
            folder=self._folder,
            branch="" if self._branch == "HEAD" else self._branch,
            line=self._number,
            **fields,
        )

    @property
    def _thread(self) -> str:
        if not self._line.get("isSidechain"):
            return ""
        return _string(self._line.get("agentId")) or "subagent"


def _is_from_person(record: Json) -> bool:
    origin = _string(_object(record.get("origin")).get("kind"))
    return origin in ("", "human", "user", "cli") and record.get("promptSource") != "system"


def _blocks(content: object) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [b for b in content if isinstance(b, dict)] if isinstance(content, list) else []


def _text(blocks: list[Json]) -> str:
    return "\n".join(_string(b.get("text")) for b in blocks if b.get("type") == "text")


def _string(value: object) -> str:
    return value if isinstance(value, str) else ""


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}
