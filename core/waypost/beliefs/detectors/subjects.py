"""Supplies from the turn before what the user only pointed at: "never run that again"."""

import re
from collections.abc import Sequence

from waypost.beliefs.detectors.attempts import edited_files, is_in_project, is_reusable, spelled
from waypost.beliefs.lexicon import TOOL_CHOICES
from waypost.beliefs.wording import rival_tools
from waypost.events.commands import Purpose, Step, parse_command
from waypost.events.model import Event
from waypost.events.vocabulary import EDITS, TYPED, Outcome

_ENDS = r"(?=\W*$|,| (?:again|ever|without|before|after|unless|by hand|directly|from now|first)\b)"
_THAT_COMMAND = re.compile(rf"(?i)\b(run|running|do|doing) (?:that|this|it)(?: command)?{_ENDS}")
_THAT_FILE = re.compile(
    r"(?i)\b(?:that|this) file\b|"
    rf"(?:(?<=edit )|(?<=touch )|(?<=modify )|(?<=editing )|(?<=touching ))(?:that|this|it){_ENDS}"
)
_THOSE_FILES = re.compile(r"(?i)\b(?:those|these) files\b|\b(?:that|this) (?:folder|directory)\b")
_BARE_CHOICE = re.compile(r"Use `?([\w-]+)`?\.")
_STOPPED = (Outcome.REFUSED, Outcome.INTERRUPTED)


def last_turn(before: Sequence[Event]) -> Sequence[Event]:
    """What the agent has done since the user last spoke."""
    start = next((n for n in range(len(before), 0, -1) if before[n - 1].type in TYPED), 0)
    return before[start:]


def stopped_step(turn: Sequence[Event]) -> Step | None:
    """The command at which the user stopped the agent."""
    last = next((event for event in reversed(turn) if event.tool or event.command), None)
    stopped = last and last.command and last.outcome in _STOPPED
    return parse_command(last.command).main if last and stopped else None


def with_subject(sentence: str, turn: Sequence[Event]) -> str:
    """Only where the turn leaves no doubt: one thing was stopped, or only one thing was done."""
    if _THAT_FILE.search(sentence) and len(files := _files(turn)) == 1:
        return _THAT_FILE.sub(lambda _: f"`{files[0]}`", sentence, count=1)
    if pointer := _THOSE_FILES.search(sentence):
        folders = {path.rpartition("/")[0] for path in _files(turn)}
        if len(folders) == 1 and (folder := folders.pop()):
            return sentence.replace(pointer[0], f"the files in `{folder}`", 1)
    if (pointer := _THAT_COMMAND.search(sentence)) and (command := _command(turn, pointer[1])):
        verb = "running" if pointer[1].endswith("ing") else "run"
        return sentence.replace(pointer[0], f"{verb} `{command}`", 1)
    return sentence


def with_rival(claim: str, turn: Sequence[Event]) -> str:
    """After `npm install`, "Use pnpm" is "Use pnpm, not npm"."""
    choice = _BARE_CHOICE.fullmatch(claim)
    if not (choice and choice[1] in TOOL_CHOICES):
        return claim
    programs = " ".join(event.command.partition(" ")[0] for event in turn)
    rivals = rival_tools(choice[1], programs)
    return f"Use {choice[1]}, not {rivals[0]}." if len(rivals) == 1 else claim


def _files(turn: Sequence[Event]) -> list[str]:
    refused = [path for event in turn[-2:] if event.outcome in _STOPPED for path in event.files]
    return [
        path for path in refused or edited_files(turn) if is_in_project(path) and "`" not in path
    ]


def _command(turn: Sequence[Event], verb: str) -> str:
    step = stopped_step(turn)
    if step is None:
        if verb.lower().startswith("do") and any(event.type in EDITS for event in turn):
            return ""  # "that" may be the edit
        steps = (parse_command(event.command).main for event in turn if event.command)
        acts = {
            spelled(each): each for each in steps if each and each.purpose is not Purpose.INSPECT
        }
        step = acts.popitem()[1] if len(acts) == 1 else None
    if step is None:
        return ""
    # What is wrong with `rm -rf data` is its operand; that of a check is only where it looked.
    command = spelled(step, whole=step.purpose in (Purpose.DELETE, Purpose.OTHER))
    return command if is_reusable(command) else ""
