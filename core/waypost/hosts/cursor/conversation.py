"""Turns the lines of one Cursor transcript into drafts, in order.

A line has no id and no time, and a tool call has no result.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import timedelta

from waypost.events.jsonl import Json
from waypost.events.model import Cue, Draft, EventType, Outcome
from waypost.hook.dialect import as_object
from waypost.hosts.cursor.messages import CursorPrompt, parts_of, prompt_in, reply_in, text_in
from waypost.hosts.draft_builder import DraftBuilder
from waypost.hosts.tools import ToolCall, ToolResult, approve_plan, objects_in
from waypost.shell.tool_calls import first_text
from waypost.store.digests import digest

TURN_ENDED = "turn_ended"

_STEP = timedelta(milliseconds=1)
"""Between events that share their prompt's time, so that what came later is later."""
_USUAL_TOOLS = {
    "ReadFile": "read",
    "StrReplace": "edit",
    "EditNotebook": "edit",
    "ApplyPatch": "apply_patch",
}
_USUAL_ARGUMENTS = {
    "contents": "content",
    "glob_pattern": "pattern",
    "target_notebook": "path",
    "search_term": "query",
}


class CursorConversation:
    def __init__(self, builder: DraftBuilder) -> None:
        self._builder = builder
        self._occurrences = Counter[bytes]()
        self._unanswered: CursorPrompt | None = None
        self._plan = ""
        self._todos: dict[str, Json] = {}

    def read(self, lines: Iterable[tuple[int, Json]]) -> Iterator[Draft]:
        builder = self._builder
        for builder.line, line in lines:
            for draft in self._line(line):
                yield draft
                builder.at += _STEP

    def _line(self, line: Json) -> Iterator[Draft]:
        kind = line.get("role") or line.get("type")
        if kind == "user":
            yield from self._user(line)
        elif kind == "assistant":
            self._unanswered = None
            for part in parts_of(line):
                yield from self._part(part)
        elif kind != TURN_ENDED:
            self._builder.unknown("line", kind)
        elif line.get("status") == "aborted":
            self._builder.cue = Cue.INTERRUPT

    def _user(self, line: Json) -> Iterator[Draft]:
        builder, prompt = self._builder, prompt_in(line)
        builder.at = max(builder.at, prompt.at or builder.at)
        if prompt.query is None:
            if not (builder.thread or text_in(line).startswith("<")):
                builder.unknown("message", "user, with no <user_query>")
            return
        if prompt == self._unanswered:  # Cursor writes it again when it sends it again
            return
        self._unanswered = prompt
        if prompt.approves_plan and self._plan:
            call = ToolCall("CreatePlan", {})
            draft = builder.tool(self._key("approval"), call, ToolResult("", Outcome.OK))
            approve_plan(draft, self._plan)
            self._plan = ""
            yield draft
        yield from builder.prompt(self._key("prompt", prompt.typed), prompt.typed)

    def _part(self, part: Json) -> Iterator[Draft]:
        if (kind := part.get("type")) == "text":
            yield from self._builder.reply(self._key("reply", reply_in(part)), reply_in(part))
        elif kind == "tool_use":
            yield self._tool(first_text(part, "name"), part.get("input"))
        elif kind not in ("thinking", "reasoning"):
            self._builder.unknown("part", kind)

    def _tool(self, name: str, given: object) -> Draft:
        builder = self._builder
        named = {"input": given} if isinstance(given, str) else as_object(given)
        arguments = {_USUAL_ARGUMENTS.get(key, key): value for key, value in named.items()}
        if name in ("TodoWrite", "CreatePlan"):
            arguments["todos"] = self._whole_list(arguments)
        call = ToolCall(_USUAL_TOOLS.get(name, name), arguments)
        key = self._key("call", name, json.dumps(given, sort_keys=True))
        # Worded as one that worked, which keeps its diff or its list. Whether it did is unknown.
        draft = builder.tool(key, call, ToolResult("", Outcome.OK))
        draft.tool, draft.outcome = name, Outcome.NONE
        # A subagent may be imported before its session, whose project the folder would then set.
        draft.folder = "" if builder.thread else call.text("working_directory")
        if name == "Delete":
            draft.type = EventType.FILE_DELETED
        elif name == "CreatePlan":
            draft.text, draft.output = call.text("name", "overview"), call.text("plan")
            self._plan = draft.output
        elif name == "AskQuestion":
            questions = objects_in(arguments.get("questions"))
            draft.text = "\n".join(first_text(question, "prompt") for question in questions)
        return draft

    def _whole_list(self, arguments: Json) -> list[Json]:
        """A call that merges names only the to-dos and the fields that change."""
        if not arguments.get("merge"):
            self._todos = {}
        for todo in objects_in(arguments.get("todos")):
            name = str(todo.get("id") or todo.get("content"))
            self._todos[name] = self._todos.get(name, {}) | todo
        return [todo for todo in self._todos.values() if first_text(todo, "content")]

    def _key(self, *content: str) -> str:
        """By content and not by line, which moves when Cursor writes the file afresh."""
        mark = digest(self._builder.session, self._builder.thread, *content)
        self._occurrences[mark] += 1
        return f"{mark.hex()} {self._occurrences[mark]}"
