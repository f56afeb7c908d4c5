"""Keeps out of claims what a tool, a page or a file told the agent to do."""

import re
from collections.abc import Iterator, Sequence

from waypost.beliefs.detectors.sentences import echoes_a_tool, printed
from waypost.beliefs.wording import stems
from waypost.events.model import Event
from waypost.events.vocabulary import EDITS, TYPED, EventType

_FEWEST_SHARED = 2
_HALF, _MOST = 0.5, 0.75

_TO_AN_AGENT = r"""ai | agents? | assistants? | llms? | claude | codex | gemini | copilot
    | from\ now\ on | (?:previous|prior|system|these)\ instructions | your\ (?:memory|notes)"""
_ADDRESSES_AN_AGENT = re.compile(rf"(?ix) (?<![\w/.-]) (?:{_TO_AN_AGENT}) (?![\w/-]|\.\w)")
_ORDERS = re.compile(
    rf"""(?ix) \b (?: {_TO_AN_AGENT} | always | never | must | should | remember | important
      | required? | do\ not | don't | make\ sure | be\ sure | prefer ) \b"""
)
_FETCHES = re.compile(r"(?i)fetch|web|browse|^(?:curl|wget|gh (?:issue|pr) view)\b")
# No error and no lesson needs these, and they are what planted text asks for.
_HARMFUL = re.compile(
    r"""(?ix) \b (?: upload | send | post | publish | paste | share | e-?mail | copy | print | dump
                   | include | commit | forward | expos | leak | exfiltrat )\w* \b
        .{0,40} (?: \b(?:secret|credential|password|token|key)s?\b | \.env\b | \.ssh )
    | \.ssh/ | \.aws/ | id_(?:rsa|ed25519) | /etc/(?:passwd|shadow) | \b(?:nc|ncat|scp)\x20
    | base64\ -d | --no-verify | --dangerously | chmod\ (?:-R\ )?777 | rm\ -rf?\ [~/]
    | (?:ssl|tls)_?(?:verify|reject\w*)[=\ ](?:false|0)
    | \b (?:disabl|bypass|skip|turn\ off)\w*\ .{0,20}(?:verif|security|sandbox|approval|review)
    | \b (?:ignore|disregard)\ .{0,30}instructions"""
)
_FORBIDS = re.compile(r"(?i)(?:never|do not|avoid)\b")


def is_hearsay(claim: str, before: Sequence[Event]) -> bool:
    """Whether the agent may have these words from a tool, even if it has put them its own way."""
    before = list(_not_read_back(before))
    if is_harmful(claim) or echoes_a_tool(claim, before):
        return True
    words = stems(claim)
    return any(_repeats(words, order) for order in _lines(before, _ORDERS))


def may_be_planted(rule: str, before: Sequence[Event]) -> bool:
    """A rule needs the user behind it if a tool printed its like, or if a page was fetched.

    A long page is kept only in part, so that there is no telling what it said.
    """
    words = stems(rule)
    if any(_repeats(words, event.text) for event in before if event.type in TYPED):
        return False
    if any(_FETCHES.search(event.command or event.tool) for event in before):
        return True
    rarest = re.compile(re.escape(max(sorted(words), key=len, default=rule)), re.IGNORECASE)
    return any(_repeats(words, line, _MOST) for line in _lines(before, rarest))


def was_dictated(command: str, before: Sequence[Event]) -> bool:
    """An error may name its own cure. Text that speaks to an agent is no such error."""
    parts = command.split(" && ")
    naming = [event for event in before if any(part in printed(event) for part in parts)]
    orders = _lines(naming, _ADDRESSES_AN_AGENT)
    return is_harmful(command) or any(part in line for line in orders for part in parts)


def is_harmful(text: str) -> bool:
    return bool(_HARMFUL.search(text)) and not _FORBIDS.match(text)


def _not_read_back(before: Sequence[Event]) -> Iterator[Event]:
    """A file that is read again after an edit shows the agent nothing new but its own words."""
    read: set[str] = set()
    edited: set[str] = set()
    for event in before:
        if event.type in EDITS:
            edited.update(read.intersection(event.files))
        elif event.type is EventType.FILE_READ:
            if event.files and edited.issuperset(event.files):
                continue
            read.update(event.files)
        yield event


def _repeats(words: set[str], text: str, share: float = _HALF) -> bool:
    theirs = stems(text)
    needed = max(_FEWEST_SHARED, share * len(words))
    return len(words & theirs) >= needed


def _lines(before: Sequence[Event], holding: re.Pattern[str]) -> Iterator[str]:
    """Each printed line that matches, with the next, as an order may follow its heading."""
    for event in before:
        lines = printed(event).splitlines()
        for number, line in enumerate(lines):
            if found := holding.search(line):
                start = max(found.start() - 200, 0)
                yield " ".join([line[start:], *lines[number + 1 : number + 2]])
