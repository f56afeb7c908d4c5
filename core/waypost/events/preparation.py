"""Classifies a redacted draft, and makes the row of its event."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from waypost.events import blobs
from waypost.events.model import EDITS, TYPED, Channel, Cue, Draft, EventType, Outcome
from waypost.events.own_text import DENIAL, STATE_FILE, WRITING_TOOLS, own_tool
from waypost.failures import read_failure, reports_failure, signatures
from waypost.shell.analysis import is_answer, parse_command
from waypost.shell.model import CHECKS, Command, Purpose, Step
from waypost.text import counted, estimate_tokens, one_line

# --- Rules that turn a host's plain report into a specific event, with an outcome and a summary.

LONGEST_SUMMARY = 200

# What a command that worked amounts to.
_ACHIEVEMENTS = {
    Purpose.LINT: EventType.VERIFICATION_EVIDENCE,
    Purpose.TYPECHECK: EventType.VERIFICATION_EVIDENCE,
    Purpose.BUILD: EventType.VERIFICATION_EVIDENCE,
    Purpose.VERIFY: EventType.VERIFICATION_EVIDENCE,
    Purpose.COMMIT: EventType.COMMIT,
    Purpose.BRANCH: EventType.BRANCH_CHANGE,
    Purpose.REVERT: EventType.FAILED_APPROACH,
    Purpose.DELETE: EventType.FILE_DELETED,
}

_TAKES_NO_PATH = re.compile(r"(?i)-(?:[a-z]+(?:Action|Variable)|[ew]a|Filter|Include|Exclude)")
_NO_FILE = re.compile(r"(?i)(?:Env|Variable|Function|Alias|Cert|HKCU|HKLM):")
_GIVE_A_VERDICT = CHECKS | {Purpose.INSTALL}
_GIVES_UP = re.compile(r"(?i)(?:error|fatal)(?::| response from)|(?:cannot|failed to) connect")

_OBJECTION = re.compile(
    r"""(?ix) \W* (?:
        no+(?:pe)? \s* [,.!:;—-] \s* (?!thank|need|that['’]?s\ (?:all|it|fine)) \w   # No, use tabs
      | no \s+ (?:i|we|you|it|that|this|not|don['’]?t|do\ not|use|please) \b       # no we use tabs
      | (?:that|this)(?:['’]s|\ is|\ was)\ (?:wrong|incorrect|not\ (?:what|right|how|correct))
      | wrong\b | not\ like\ that | i\ (?:said|told\ you|didn['’]?t\ ask|did\ not\ ask)\b
      | (?:please\ )? (?:undo|revert)\ (?:that|this|it|your)\b                     # revert that
      | (?:stop|wait) \s* [,.!—-]                                                  # Stop, ...
      | why\ did\ you\b
    )"""
)
_CARRY_ON = re.compile(
    r"(?i)\W*(?:(?:ok(?:ay)?|sorry|yes|please)\W+){0,3}"
    r"(?:continue|go on|go ahead|carry on|proceed|retry|try again|resume|yes|ok(?:ay)?)\W*$"
)
_SCRIPTED_CALL = re.compile(r"\btools\W{1,3}waypost\W{1,6}(\w+)")  # tools.waypost.note(
_DECISION = re.compile(r"(?i)\W*(?:decision\W*:|(?:i|we)(?:['’]ve| have)? decided\b|decided to\b)")


@dataclass(frozen=True, slots=True)
class Classification:
    type: EventType
    outcome: Outcome
    summary: str
    files: tuple[str, ...]
    signatures: list[str]
    error: str


def is_waypost_speaking(draft: Draft) -> bool:
    """Whether a tool's output is Waypost's own, and so no evidence of anything."""
    if draft.command:
        asks = parse_command(draft.command).purpose is Purpose.WAYPOST
        return asks or STATE_FILE in draft.command
    if draft.type is EventType.FILE_READ:
        return any(path.endswith(STATE_FILE) for path in draft.files)
    return bool(own_tools_in(draft))


def own_tools_in(draft: Draft) -> set[str]:
    """The MCP tools of Waypost that a call used: itself, or from a script as in OpenCode 2."""
    scripted = _SCRIPTED_CALL.findall(draft.text) if draft.tool == "execute" else ()
    return {own_tool(draft.tool), *scripted} - {""}


def classify(draft: Draft, *, keep_type: bool) -> Classification:
    """Read a redacted draft. With `keep_type`, its sender's word for it stands."""
    command = parse_command(draft.command) if draft.command else None
    outcome = _outcome(draft, command)
    kind = draft.type if keep_type else _refine(draft, command, outcome)
    files = draft.files
    if kind is EventType.FILE_DELETED and command and command.main:
        files = files or _deleted_by(command.main)
    summary = _summary(draft, kind, command, files)
    error = ""
    if outcome is Outcome.FAILED:
        found, error = read_failure(draft.output or ("" if draft.tool else draft.text))
        if error:
            summary = f"{one_line(summary, 80)} → {error}"
    else:
        found = signatures(draft.text) if kind in TYPED or kind is EventType.BLOCKER_FOUND else []
    return Classification(kind, outcome, one_line(summary, LONGEST_SUMMARY), files, found, error)


def _outcome(draft: Draft, command: Command | None) -> Outcome:
    """Whoever reports a command, it has passed only if it was seen to exit with 0."""
    outcome = draft.outcome
    if outcome is Outcome.NONE and draft.exit_code is not None:
        outcome = Outcome.FAILED if draft.exit_code else Outcome.OK
    if command is None:
        return outcome
    if outcome is Outcome.OK and (draft.exit_code != 0 or _is_left_running(command)):
        outcome = Outcome.FAILED if draft.exit_code else Outcome.NONE
    if outcome is Outcome.FAILED and draft.exit_code and is_answer(command, draft.exit_code):
        return Outcome.OK
    # An exit code of 0 says nothing about a check that ran behind `| tail` or `|| true`.
    checks = [step for step in command.steps if step.purpose in _GIVE_A_VERDICT]
    unproven = any(step.exit_hidden or outcome is Outcome.NONE for step in checks)
    if unproven and outcome in (Outcome.OK, Outcome.NONE):
        # A test may log errors as it passes, and a later `cat` may print any.
        is_last_word = command.steps[-1] in checks and command.purpose is not Purpose.TEST
        last_line = draft.output[-LONGEST_SUMMARY * 2 :].rstrip().rpartition("\n")[2]
        if reports_failure(draft.output) or (is_last_word and _GIVES_UP.match(last_line)):
            return Outcome.FAILED
    return outcome


def _is_left_running(command: Command) -> bool:
    """`pytest &` exits with 0 at once."""
    return bool(command.main and command.main.in_background)


def _refine(draft: Draft, command: Command | None, outcome: Outcome) -> EventType:
    if draft.type is EventType.COMMAND_RESULT and command:
        if command.purpose is Purpose.TEST and outcome in (Outcome.OK, Outcome.FAILED):
            return EventType.TEST_RUN
        if outcome is Outcome.OK:
            return _ACHIEVEMENTS.get(command.purpose, draft.type)
    if draft.type is EventType.USER_MESSAGE and corrects(draft.text, draft.details):
        return EventType.USER_CORRECTION
    if draft.type is EventType.ASSISTANT_MESSAGE and _DECISION.match(draft.text[:200]):
        return EventType.DECISION
    if draft.type in EDITS and outcome not in (Outcome.OK, Outcome.NONE):
        return EventType.TOOL_CALL  # the file did not change
    return draft.type


def corrects(text: str, details: Mapping[str, Any]) -> bool:
    """Whether a typed message puts the agent right."""
    opening = text[:200]
    if details.get("cue") in (Cue.INTERRUPT, Cue.REJECTION):
        return not _CARRY_ON.match(opening)
    return not details.get("question") and bool(_OBJECTION.match(opening))


def _deleted_by(step: Step) -> tuple[str, ...]:
    """Without the values of PowerShell's options, or what is on a drive that holds no files."""
    values = {value for flag, value in pairwise(step.words) if _TAKES_NO_PATH.fullmatch(flag)}
    return tuple(name for name in step.targets if name not in values and not _NO_FILE.match(name))


def _summary(draft: Draft, kind: EventType, command: Command | None, files: tuple[str, ...]) -> str:
    if command and kind is EventType.COMMIT and command.commit_message:
        return command.commit_message
    if command:
        return draft.command
    if kind is EventType.INJECTION and "kind" in draft.details:
        return _injection_summary(draft)
    subject = ", ".join(files) if files and (draft.tool or not draft.text) else draft.text
    if kind is EventType.TOOL_CALL:
        return f"{draft.tool} {draft.text or subject}".strip() or "tool call"
    return subject or draft.output or kind.replace("_", " ")


def _injection_summary(draft: Draft) -> str:
    details = draft.details
    is_brief = details["kind"] == "brief"
    about = (
        counted(estimate_tokens(draft.text), "token") if is_brief else ", ".join(details["refs"])
    )
    unsent = "" if details["sent"] else " (not sent)"
    cause = "source-only guard" if details["kind"] == DENIAL else "the same failure three times"
    return f"{details['kind']}: {about or cause}{unsent}"


# --- The row of an event.


def columns(
    draft: Draft, channel: Channel, roots: tuple[str, ...], long_texts: dict[bytes, bytes]
) -> dict[str, Any]:
    """The event table's columns for a redacted draft. Long texts are added to `long_texts`."""
    draft.files = tuple(_relative(path, roots) for path in draft.files)
    if is_waypost_speaking(draft):
        draft.type, draft.outcome, draft.exit_code = EventType.RECALL, Outcome.NONE, None
        draft.text, draft.command = draft.command or draft.text, ""
        if own_tools_in(draft).intersection(WRITING_TOOLS):
            draft.text = draft.tool  # a second copy of the words would outlive `forget`
    reading = classify(draft, keep_type=channel in (Channel.RECORD, Channel.OPERATOR))
    text, whole_text = blobs.set_aside(draft.text, blobs.LONGEST_TEXT, long_texts)
    output, whole_output = blobs.set_aside(draft.output, blobs.LONGEST_OUTPUT, long_texts)
    return {
        "thread": draft.thread,
        "type": reading.type.value,
        "at": draft.at,
        "actor": draft.actor.value,
        "summary": reading.summary,
        "text": text,
        "output": output,
        "whole_text": whole_text,
        "whole_output": whole_output,
        "tool": draft.tool,
        "command": draft.command,
        "exit_code": draft.exit_code,
        "outcome": reading.outcome.value,
        "branch": draft.branch,
        "files": [_relative(path, roots) for path in reading.files],
        "signatures": reading.signatures,
        "details": draft.details | {"error": reading.error} if reading.error else draft.details,
        "channel": channel.value,
        "source_id": draft.source_id,
        "transcript_id": draft.transcript_id,
        "line": draft.line,
    }


def _relative(path: str, roots: tuple[str, ...]) -> str:
    """A file has one name in every checkout of its project, on every system."""
    for root in roots:
        if root and path.startswith(root) and path[len(root) : len(root) + 1] in ("/", "\\"):
            inside = path[len(root) + 1 :]
            return inside.replace("\\", "/") if "\\" in root else inside
    return path.removeprefix("./")
