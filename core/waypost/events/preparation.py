"""Makes a draft fit to store. Nothing reaches the disk except through here."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, cast

from waypost.events import blobs
from waypost.events.classify import classify, is_waypost_speaking, own_tools_in
from waypost.events.model import Draft
from waypost.events.own_text import DENIAL, WRITING_TOOLS, strip_own_text
from waypost.events.vocabulary import Channel, EventType, Outcome
from waypost.redaction.redactor import Redactor

_OWN_TYPES = (EventType.INJECTION, EventType.RECALL)
_MESSAGES = (EventType.USER_MESSAGE, EventType.ASSISTANT_MESSAGE)
_BUILT_IN = Redactor()
_folder = lru_cache(64)(_BUILT_IN.name)


def redacted(draft: Draft, redactor: Redactor) -> Draft | None:
    """The draft without secrets or Waypost's own words; None if it held nothing else."""
    text, output = draft.text, draft.output
    denied = draft.outcome is Outcome.FAILED and f"<waypost-{DENIAL}>" in output[:500]
    if draft.type not in _OWN_TYPES:
        text, output = strip_own_text(text).strip(), strip_own_text(output)
        if draft.type in _MESSAGES and not text:
            return None
    outcome = Outcome.REFUSED if denied else draft.outcome
    own = replace(draft, text=text, output=output, outcome=outcome)
    return redactor.together(lambda joint: _without_secrets(own, joint))


def bodies(draft: Draft, redactor: Redactor) -> tuple[str, str]:
    """Its text and its output, redacted in the light of its command and its files."""
    files, command = draft.files, draft.command
    output = draft.output and redactor.body(draft.output, files=files, command=command)
    if not draft.text or draft.type in _MESSAGES or draft.tool:
        return draft.text and redactor.text(draft.text), output
    # A sender may put what a file or a command held into `text`, as well as into `output`.
    return redactor.body(draft.text, files=files, command="" if output else command), output


def _without_secrets(draft: Draft, redactor: Redactor) -> Draft:
    text, output = bodies(draft, redactor)
    return replace(
        draft,
        session=redactor.name(draft.session),
        thread=draft.thread and _BUILT_IN.name(draft.thread),
        # By the built-in rules alone, as the hook does: a renamed folder would be another project.
        folder=draft.folder and _folder(draft.folder),
        text=text,
        output=output,
        tool=draft.tool and redactor.text(draft.tool),
        command=draft.command and redactor.text(draft.command),
        files=tuple(redactor.text(path) for path in draft.files),
        branch=draft.branch and redactor.text(draft.branch),
        details=draft.details and cast(dict[str, Any], redactor.data(draft.details)),
        source_id=draft.source_id and redactor.text(draft.source_id),
    )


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
