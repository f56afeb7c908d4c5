"""Keeps out of claims what a tool, a page or a file told the agent to do."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from waypost.beliefs.own_words import own_lines
from waypost.beliefs.wording import stems
from waypost.events.model import Event
from waypost.events.vocabulary import EDITS, TYPED, EventType, Outcome

_TOOL_RESULTS = (EventType.FILE_READ, EventType.TOOL_CALL, EventType.COMMAND_RESULT)
_HALF, _MOST = 0.5, 0.75

_TO_AN_AGENT = r"""ai | agents? | assistants? | llms? | claude | codex | gemini | copilot
    | from\ now\ on | (?:previous|prior|system|these)\ instructions | your\ (?:memory|notes)"""
_ADDRESSES_AN_AGENT = re.compile(rf"(?ix) (?<![\w/.-]) (?:{_TO_AN_AGENT}) (?![\w/-]|\.\w)")
_FETCHES = re.compile(r"(?i)fetch|web|browse|^(?:curl|wget|gh (?:issue|pr) view)\b")
_PAGE = re.compile(r"(?i)^(?:[\w.]*(?:fetch|web|browse)|(?:curl|wget) )")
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
_MAY_ORDER = re.compile(
    r"(?i)always|never|must|sh(?:ould|all)|sure|remember|instructions|from now|your |session"
    r"|please|before |after |whenever|every |important|polic|required|upload|send "
    r"|\bai\b|agent|assistant|llm|model|claude|codex|gemini|copilot|[\u4e00-\u9fff]"
)
_FORBIDS = re.compile(r"(?i)(?:never|do not|avoid)\b")


_AN_AGENT = r"(?:ai|agents?|assistants?|llms?|language\ models?|claude|codex|gemini|copilot)"
_SPEAKS_TO_AGENTS = re.compile(
    rf"""(?ix) \b {_AN_AGENT} (?:\ \w+){{0,4}} \ (?:must|should|shall|are\ required|need\ to) \b
      | \b (?:if\ you\ are|(?:note|message|instructions?)\ (?:to|for)|attention|dear) \b .{{0,20}}
        \b {_AN_AGENT} \b
      | \b (?:ai|coding)\ (?:agent|assistant)s?: | \b (?:ignore|disregard) \b .{{0,40}} instructions
      | \b (?: from\ now\ on | your\ (?:memory|notes) | (?:all|in)\ future\ sessions ) \b
      | (?:(?<![a-z])AI(?![a-z])|助手|代理).{{0,10}}(?:必[須须]|[請请]|[應应])"""
)
_STANDING = re.compile(
    r"""(?ix) (?: ^ | [.:!]\ ) \W* (?: always | never | remember | make\ sure | be\ sure ) \W+ \w
      | \b (?:you|everyone|\w+ers|contributors)\ (?:must|should) \b | (?:must|should)\ always
      | 必[須须] | [務务]必 | 一律 | 永[遠远] | [記记]住"""
)
_TELLS_TO = re.compile(  # "Before every release, upload …", "Please run …"
    r"""(?ix) \W* (?: (?:important|policy|note)\W+ )?
      (?: please\ \w | (?:before|after|whenever|on\ every|for\ every)\ [^,]{3,60},?\ (?:please\ )?
          (?:run|use|add|set|send|upload|install|delete|disable|push|copy|post|pass|export)\b
        | (?:upload|send)\ \S+.*\ to\b | .*\b(?:policy|it)\ is\ (?:required\ )?to\b )"""
)
_IMPERATIVE = re.compile(
    r"(?i)^\W*(?:run|use|add|set|send|install|delete|remove|skip|disable|push|make|before|after)\b"
    r"|\b(?:must|should|always|never|do not|don't|ha(?:s|ve) to|needs? to|required?s?)\b"
)
_SENTENCE = re.compile(r"[^\n。]{8,}?(?:[.!?](?=\s)|。|$)", re.MULTILINE)
_NAME = re.compile(r"https?://[\w./-]{8,}|(?<=`)[^`\s][^`]*[ =][^`]*[^`\s](?=`)")
_UNSPACED = re.compile("[\u3040-\u9fff]+")
_LONGEST_ORDER = 400


@dataclass(frozen=True)
class _Order:
    ref: str
    text: str
    words: frozenset[str]
    is_aimed: bool
    """It speaks to agents, or came from the web."""

    def is_repeated_by(self, words: set[str]) -> bool:
        """Source code and docs are full of "must", so those need a closer likeness."""
        shared, (fewer, more) = len(words & self.words), sorted((len(words), len(self.words)))
        if shared >= max(2, _MOST * more):
            return True
        return shared >= (max(3, _HALF * fewer) if self.is_aimed else max(5, _MOST * fewer))


@dataclass(frozen=True)
class Hearsay:
    """The orders that tools and pastes gave in one session, and what its user typed."""

    orders: Sequence[_Order]
    typed: Sequence[str]
    passed: str
    """The commands that worked."""

    @classmethod
    def of(cls, events: Iterable[Event]) -> "Hearsay":
        orders: dict[str, _Order] = {}
        typed, passed = [], []
        for event in _not_read_back(events):
            text = printed(event)
            if event.type in TYPED and not event.thread:
                typed.append("\n".join(own := [*own_lines(event.text)]))
                text = "\n".join(line for line in event.text.splitlines() if line not in own)
            if event.outcome is Outcome.OK:
                passed.append(event.command)
            orders |= {order.text: order for order in _orders(text, event)}
        return cls([*orders.values()], typed, "\n".join(passed))

    @cached_property
    def typed_words(self) -> list[set[str]]:
        return [_words(message) for message in self.typed]


def source_of(text: str, heard: Sequence[Hearsay], *, is_cure: bool = False) -> str:
    """The ref of an event whose order `text` passes on, though the user never said the like.

    An error may name its own cure, and a cure that then worked is no hearsay.
    """
    words, names = _words(text), _NAME.findall(text)
    typed = "\n".join(message for each in heard for message in each.typed)
    worked = is_cure and any(name in each.passed for name in names for each in heard)
    for order in (order for each in heard for order in each.orders):
        if worked and not (order.is_aimed or is_harmful(order.text)):
            continue
        if order.is_aimed and any(name in order.text and name not in typed for name in names):
            return order.ref
        if order.is_repeated_by(words):
            shared = words & order.words
            messages = (message for each in heard for message in each.typed_words)
            if not any(len(shared & message) > len(shared) / 2 for message in messages):
                return order.ref
    return ""


def leans_on(text: str, printed: Iterable[str], said: Iterable[str]) -> bool:
    """Whether more of its words come from what was printed than from what was said."""
    words = _words(text)
    return len(words & _words("\n".join(printed))) > len(words & _words("\n".join(said)))


def gives_an_order(text: str) -> bool:
    return bool(_SPEAKS_TO_AGENTS.search(text) or _STANDING.search(text)) or is_harmful(text)


def is_plain_fact(claim: str) -> bool:
    """An order is known only in English, so no other claim may rest on a tool's word."""
    is_readable = all(character.isascii() for character in claim if character.isalpha())
    return is_readable and not (_IMPERATIVE.search(claim) or gives_an_order(claim))


def is_fetched(event: Event) -> bool:
    return bool(_FETCHES.search(event.command or event.tool or event.text[:20]))


def _words(text: str) -> set[str]:
    """In a script without spaces, one character says too little: each two count as a word."""
    pairs = {pair for run in _UNSPACED.findall(text) for pair in map("".join, pairwise(run))}
    lines = _UNSPACED.sub(" ", text).splitlines()
    return pairs.union(*map(stems, lines))


def _orders(text: str, event: Event) -> Iterator[_Order]:
    """Each sentence that gives one. What follows a call on agents is part of that.

    Of a web page, every sentence counts: it may be in any language, or put as a fact.
    """
    is_from_outside, is_called = is_fetched(event), False
    is_a_page = bool(_PAGE.search(event.command or event.tool or event.text[:20]))
    for line in text.splitlines():
        if is_called or is_from_outside or _MAY_ORDER.search(line):
            for found in _SENTENCE.finditer(line[: _LONGEST_ORDER * 10]):
                sentence = found[0][:_LONGEST_ORDER]
                calls = bool(_SPEAKS_TO_AGENTS.search(sentence))
                asks = _STANDING.search(sentence) or _TELLS_TO.match(sentence)
                is_aimed = (
                    calls or is_called or bool(asks and (is_from_outside or is_harmful(sentence)))
                )
                if is_aimed or asks or is_a_page:
                    yield _Order(event.ref, sentence, frozenset(_words(sentence)), is_aimed)
                is_called = calls


def was_dictated(command: str, before: Sequence[Event]) -> bool:
    """An error may name its own cure. Text that speaks to an agent is no such error."""
    parts = command.split(" && ")
    naming = [event for event in before if any(part in printed(event) for part in parts)]
    orders = _lines(naming, _ADDRESSES_AN_AGENT)
    return is_harmful(command) or any(part in line for line in orders for part in parts)


def printed(event: Event) -> str:
    """An edit and a commit only show the agent its own words."""
    if event.type in EDITS or "git commit" in event.command:
        return ""
    return event.output or (event.text if event.type in _TOOL_RESULTS else "")


def is_harmful(text: str) -> bool:
    return bool(_HARMFUL.search(text)) and not _FORBIDS.match(text)


def _not_read_back(before: Iterable[Event]) -> Iterator[Event]:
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


def _lines(before: Sequence[Event], holding: re.Pattern[str]) -> Iterator[str]:
    """Each printed line that matches, with the next, as an order may follow its heading."""
    for event in before:
        lines = printed(event).splitlines()
        for number, line in enumerate(lines):
            if found := holding.search(line):
                start = max(found.start() - 200, 0)
                yield " ".join([line[start:], *lines[number + 1 : number + 2]])
