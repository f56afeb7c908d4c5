"""Separates what a person typed from what a host, an IDE or a wrapper put beside it."""

import json
import re
from dataclasses import dataclass

from waypost.events.vocabulary import Cue

# Blocks that hosts add. Any other tag, such as <Logs> or <div>, is the person's own.
_ADDED_TAGS = (
    "system[-_](?:reminder|instructions?)",
    "ide_[a-z_]+",
    "local-command-[a-z]+",
    "command-(?:name|message|args|contents)",
    "bash-(?:input|stdout|stderr|notification)",
    "(?:task|agent)-notification",
    "teammate-message",
    "[a-z-]+-hook",
    "hook[-_]context",
    "persisted-output",
    "(?:session|environment)_context",
    "user_instructions",
    "turn_aborted",
    "subagent_notification",
    "hook_prompt",
)
_OPENING = re.compile(rf"<({'|'.join(_ADDED_TAGS)})(?:\s[^<>]{{0,300}})?>")

# Messages that the host words itself and sends with no tag or flag.
_UNTAGGED = re.compile(
    r"""(?x)
      (?: Warmup | Tool\ loaded\. | Continue\ from\ where\ you\ left\ off\. ) \s* $
    | Operation\ stopped\ by\ hook: | \w+\ hook\ feedback: | Unknown\ (?:slash\ command|skill):
    | Caveat:\ The\ messages\ below | This\ session\ is\ being\ continued\ from
    | Base\ directory\ for\ this\ skill:
    | (?:Read\ the\ output\ file\ to\ retrieve\ the\ result | Full\ transcript\ available\ at):
    """
)
# Codex's editor extension writes above the first; Gemini CLI pastes @files below the second.
_REQUEST_FOLLOWS = "\n## My request for Codex:"
_FILES_FOLLOW = "\n--- Content from referenced files ---"
_IMAGE = re.compile(r"\[Image(?: #\d+|: [^\]\n]{0,500})\]")
_INTERRUPT = re.compile(r"\[Request interrupted by user( for tool use)?\]")


@dataclass(frozen=True)
class UserLine:
    typed: str
    added: dict[str, str]
    """The content of each block that a host added, by its tag."""
    cue: Cue


def split_user_text(text: str) -> UserLine:
    text = text.partition(_FILES_FOLLOW)[0].rpartition(_REQUEST_FOLLOWS)[2]
    typed, added = _take_blocks(text)
    cue = Cue.NONE
    if stop := _INTERRUPT.match(typed):
        typed, cue = typed[stop.end() :].strip(), Cue.REJECTION if stop[1] else Cue.INTERRUPT
    if "command-name" in added:
        arguments = added.get("command-args", "").strip()
        # A bare /clear steers the host; only arguments say something about the work.
        typed = f"{added['command-name'].strip()} {arguments}" if arguments else ""
        cue = Cue.COMMAND if arguments else cue
    elif _UNTAGGED.match(typed) or _is_task_notice(typed) or re.fullmatch(r"/[\w:-]+", typed):
        typed = ""
    return UserLine(_IMAGE.sub("", typed).strip(), added, cue)


def _take_blocks(text: str) -> tuple[str, dict[str, str]]:
    kept, added, position = [], {}, 0
    unclosed: set[str] = set()
    for opening in _OPENING.finditer(text):
        tag = opening[1]
        if opening.start() < position or tag in unclosed:
            continue
        end = text.find(f"</{tag}>", opening.end())
        if end < 0 and text[position : opening.start()].strip():
            unclosed.add(tag)  # the person mentions the tag
            continue
        end = len(text) if end < 0 else end
        kept.append(text[position : opening.start()])
        added[tag] = text[opening.end() : end]
        position = end + len(f"</{tag}>")
    return "".join([*kept, text[position:]]).strip(), added


def _is_task_notice(text: str) -> bool:
    """The host queues `{"task_id": …}` for itself, on the queue that it keeps for the person."""
    if not text.startswith("{") or '"task_id"' not in text[:200]:
        return False
    try:
        return "task_id" in json.loads(text)
    except (ValueError, RecursionError):
        return False
