"""What a call of one of Claude Code's tools, and its result, amount to."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from waypost.events.jsonl import Json
from waypost.events.model import Draft
from waypost.events.signatures import signatures
from waypost.events.vocabulary import Actor, EventType, Outcome

_EXIT_CODE = re.compile(r"(?:Error: )?Exit code:? (-?\d{1,10})\b\n?")
_REMINDER = re.compile(r"(?s)\s*<system-reminder>(?:(?!<system-reminder>).)*</system-reminder>\s*$")
_REJECTED = re.compile(r"The user doesn't want to (?:proceed with|take) this")
_REJECTION_REASON = re.compile(
    r"(?s)(?:the user said|following reason for the rejection):\s*(.*?)(?:\n\nNote: .*)?$"
)
_NEVER_RAN = re.compile(
    r"""(?x)
      Sibling\ tool\ call\ errored | Cancelled:                  # another call of the batch failed
    | Claude\ requested\ permissions | Permission\ (?:to\ use|for\ this)
    | This\ (?:Bash\ )?command\ (?:requires\ approval|contains\ multiple)
    | [^\n]{0,300}\ was\ blocked\.\ For\ security                # ls in '/etc' was blocked
    | PreToolUse\b | [^\n]{0,80}\ blocked\ by\ hook | Hook\ \S+\ denied
    | InputValidationError | Error:\ No\ such\ tool
    """
)
_SPEECH = re.compile(r"(?!Command |Error\b)(?:\S*[^\s:] ){3,200}\S+")  # words, and no `tool: `
_INTERRUPTED = re.compile(r"\[Request interrupted by user|Interrupted by user")


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    input: Json

    def text(self, *keys: str) -> str:
        """The first of these arguments that was given."""
        return next((v for key in keys if isinstance(v := self.input.get(key), str) and v), "")


@dataclass(frozen=True, slots=True)
class Result:
    text: str
    is_error: bool
    data: Json
    """The host's structured form of the result, where it has one."""


def describe(draft: Draft, call: Call, result: Result) -> None:
    """Fill in `draft` from a finished call."""
    draft.tool = call.name
    draft.output = _unwrapped(result.text)
    draft.outcome = _outcome(draft.output, result)
    _TOOLS.get(call.name.lower(), _other)(draft, call, result)
    if draft.outcome in (Outcome.REFUSED, Outcome.INTERRUPTED) and is_rejection(result):
        draft.output = ""  # boilerplate; the person's reason becomes an event of its own


def is_rejection(result: Result) -> bool:
    return result.is_error and bool(_REJECTED.match(result.text))


def is_bare_rejection(draft: Draft, version: str) -> bool:
    """Editor extensions give the person's reason alone. Since 2.0, a failure names its code."""
    if not draft.command or draft.outcome is not Outcome.FAILED or draft.exit_code is not None:
        return False
    is_speech = bool(_SPEECH.fullmatch(draft.output.strip())) and not signatures(draft.output)
    return is_speech and not version.startswith(("0.", "1.")) and bool(version)


def rejection_reason(result: Result) -> str:
    match = _REJECTION_REASON.search(result.text)
    return match[1].strip() if match else ""


def _unwrapped(text: str) -> str:
    if text.startswith("<tool_use_error>"):
        text = text.removeprefix("<tool_use_error>").replace("</tool_use_error>", "")
    if (start := text.rfind("<system-reminder>")) >= 0 and _REMINDER.match(text, start):
        text = text[:start].rstrip()
    return text


def _outcome(output: str, result: Result) -> Outcome:
    if result.data.get("interrupted") is True or (result.is_error and _INTERRUPTED.match(output)):
        return Outcome.INTERRUPTED
    if not result.is_error:
        return Outcome.OK
    return Outcome.REFUSED if is_rejection(result) or _NEVER_RAN.match(output) else Outcome.FAILED


def _shell(draft: Draft, call: Call, result: Result) -> None:
    draft.type = EventType.COMMAND_RESULT
    draft.command = call.text("command")
    draft.text = call.text("description")
    if draft.outcome is Outcome.FAILED and (code := _EXIT_CODE.match(draft.output)):
        draft.exit_code, draft.output = int(code[1]), draft.output[code.end() :]
        if _INTERRUPTED.match(draft.output):
            draft.outcome = Outcome.INTERRUPTED
    elif draft.outcome is Outcome.OK:
        in_background = result.data.get("backgroundTaskId") or call.input.get("run_in_background")
        draft.outcome, draft.exit_code = (Outcome.NONE, None) if in_background else (Outcome.OK, 0)
        stdout = result.data.get("stdout")
        if draft.output.startswith("<persisted-output>") and isinstance(stdout, str) and stdout:
            draft.output = f"{stdout}\n{result.data.get('stderr') or ''}".rstrip()


def _read(draft: Draft, call: Call, _result: Result) -> None:
    draft.type = EventType.FILE_READ
    draft.files = _files(call)


def _write(draft: Draft, call: Call, result: Result) -> None:
    created = result.data.get("type") == "create" or draft.output.startswith("File created")
    draft.type = EventType.FILE_CREATED if created else EventType.FILE_MODIFIED
    draft.files = _files(call)
    if draft.outcome is Outcome.OK:
        draft.output = call.text("content", "new_source")


def _edit(draft: Draft, call: Call, _result: Result) -> None:
    draft.type = EventType.FILE_MODIFIED
    draft.files = _files(call)
    if draft.outcome is Outcome.OK:
        edits = _objects(call.input.get("edits")) or [call.input]
        draft.output = "\n@@\n".join(_as_diff(Call(call.name, edit)) for edit in edits)


def _as_diff(edit: Call) -> str:
    old, new = edit.text("old_string").splitlines(), edit.text("new_string").splitlines()
    return "\n".join([*(f"-{line}" for line in old), *(f"+{line}" for line in new)])


def _todo_list(draft: Draft, call: Call, _result: Result) -> None:
    todos = [Call(call.name, todo) for todo in _objects(call.input.get("todos"))]
    left = [todo.text("content") for todo in todos if todo.text("status") != "completed"]
    if draft.outcome is Outcome.OK:
        draft.details["todos"] = left
        draft.text, draft.output = f"{len(todos) - len(left)} of {len(todos)} done", ""


def _task(draft: Draft, call: Call, result: Result) -> None:
    created = re.match(r"Task #(\S+) created", draft.output)
    number = created[1] if created else str(call.input.get("taskId", ""))
    draft.text = call.text("subject") or f"#{number} {call.text('status')}"
    if number and not result.is_error:
        done = call.text("status") in ("completed", "deleted")
        draft.details["task"] = {"id": number, "text": call.text("subject"), "done": done}


def _plan(draft: Draft, call: Call, result: Result) -> None:
    plan = call.text("plan") or result.data.get("plan")
    if draft.outcome is Outcome.OK and isinstance(plan, str):
        approve_plan(draft, plan)


def approve_plan(draft: Draft, plan: str) -> None:
    title = next((line.strip("# ") for line in plan.splitlines() if line.strip("# ")), "")
    title = re.sub(r"(?i)^(?:implementation )?plan\s*[:—-]\s*", "", title)
    draft.type, draft.actor = EventType.DECISION, Actor.AGENT
    draft.text, draft.output = f"Approved plan: {title}", plan


def _other(draft: Draft, call: Call, _result: Result) -> None:
    subject = call.text("description", "pattern", "query", "url", "skill", "path")
    draft.text = subject or (json.dumps(call.input, ensure_ascii=False) if call.input else "")
    # Naming the file lets redaction withhold what a search printed from a secret one.
    draft.files = _files(call) or ((call.text("path"),) if call.text("path") else ())


def _files(call: Call) -> tuple[str, ...]:
    path = call.text("file_path", "notebook_path")
    return (path,) if path else ()


def _objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


_TOOLS: dict[str, Callable[[Draft, Call, Result], None]] = {
    "bash": _shell,
    "powershell": _shell,
    "read": _read,
    "notebookread": _read,
    "write": _write,
    "notebookedit": _write,
    "edit": _edit,
    "multiedit": _edit,
    "todowrite": _todo_list,
    "taskcreate": _task,
    "taskupdate": _task,
    "exitplanmode": _plan,
    "exit_plan_mode": _plan,
}


def answers(call: Call, result: Result) -> list[tuple[str, str, bool]]:
    """For AskUserQuestion: each question, its answer, and whether that was an offered option."""
    if call.name != "AskUserQuestion" or result.is_error:
        return []
    offered = {
        str(option.get("label"))
        for question in _objects(call.input.get("questions"))
        for option in _objects(question.get("options"))
    }
    given = result.data.get("answers")
    if not isinstance(given, dict):
        given = dict(re.findall(r'(?s)"([^"]{1,1000})"="(.{0,5000}?)"(?=, "|\.|$)', result.text))
    return [
        (question, answer, answer in offered or set(answer.split(", ")) <= offered)
        for question, answer in given.items()
        if isinstance(answer, str) and answer
    ]
