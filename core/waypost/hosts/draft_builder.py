"""Makes the drafts of one conversation, for a reader that walks through a host's record of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from waypost.events.authorship import Message, is_command
from waypost.events.jsonl import OnSkip, read_time
from waypost.events.model import Draft
from waypost.events.vocabulary import VOUCHED, Actor, Cue, EventType, Outcome
from waypost.hook import dialect
from waypost.hosts.templates import Templates
from waypost.hosts.tools import COMPACTED, Call, Result, answers_in, describe
from waypost.text import one_line

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass
class Narrator:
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

    def tool(self, key: str, call: Call, result: Result, call_id: str = "") -> Draft:
        draft = self._draft(EventType.TOOL_CALL, key, call_id=call_id)
        describe(draft, call, result)
        return draft

    def rejection(self, key: str, reason: str = "") -> Iterator[Draft]:
        """The person refused a call. Without a reason, their next message is the reason."""
        self.cue = Cue.REJECTION
        if Message(reason).typed:
            yield self._typed(f"{key} reason", reason.strip(), Cue.REJECTION)

    def answers(self, key: str, call: Call, given: dict[str, str]) -> Iterator[Draft]:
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


def exited(output: str, code: object, otherwise: Outcome = Outcome.NONE) -> Result:
    """The result of a command, whose exit code the host may not have given."""
    return Result.of(dialect.exited(output, code, otherwise))


def last_written(path: Path) -> datetime:
    """Stands in for the time of a conversation that gives none."""
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)
