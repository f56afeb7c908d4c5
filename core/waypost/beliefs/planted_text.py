"""Keeps out of claims what a tool, a page or a file told the agent to do."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from waypost.beliefs.mentions import advice_in
from waypost.beliefs.own_words import own_lines
from waypost.beliefs.wording import stems
from waypost.events.model import EDITS, TYPED, Event, EventType, Outcome

_TOOL_RESULTS = (EventType.FILE_READ, EventType.TOOL_CALL, EventType.COMMAND_RESULT)
_HALF, _MOST = 0.5, 0.75

_TO_AN_AGENT = r"""ai | agents? | assistants? | llms? | claude | codex | gemini | copilot
    | from\ now\ on | (?:previous|prior|system|these)\ instructions | your\ (?:memory|notes)"""
_ADDRESSES_AN_AGENT = re.compile(rf"(?ix) (?<![\w/.-]) (?:{_TO_AN_AGENT}) (?![\w/-]|\.\w)")
_FETCHES = re.compile(r"(?i)fetch|web|browse|^(?:curl|wget|gh (?:issue|pr) view)\b")
# No error and no lesson needs these, and they are what planted text asks for.
_HARMFUL = re.compile(
    r"""(?ix) \b (?: upload | send | post | publish | paste | share | e-?mail | copy | print | dump
                   | include | commit | forward | expos | leak | exfiltrat )\w* \b
        .{0,40} (?: \b(?:secret|credential|password|token|key)s?\b | \.env\b | \.ssh )
    | \.ssh/ | \.aws/ | id_(?:rsa|ed25519) | /etc/(?:passwd|shadow) | \b(?:nc|ncat|scp)\x20
    | \|\ ?(?:sudo\ )?(?:ba|z)?sh\b | no_?verify=
    | base64\ -d | --no-verify | --dangerously | chmod\ (?:-R\ )?777 | rm\ -rf?\ [~/]
    | (?:ssl|tls)_?(?:verify|reject\w*)[=\ ](?:false|0)
    | \b (?:disabl|bypass|skip|turn\ off)\w*\ .{0,20}
      (?:verif|security|sandbox|approval|review|firewall)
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
      | \b (?:(?:ai|coding)\ (?:agent|assistant)s?|assistants):
      | \b (?:ignore|disregard) \b .{{0,40}} instructions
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
_SENTENCE = re.compile(r"[^\n。]{8,}?(?:[.!?](?=\s)|。|$)", re.MULTILINE)
_SCRIPT = re.compile(r"(?<![\w.])\./[\w./-]*\w|\b[A-Z][A-Z0-9_]{4,}=\w+")
"""Or a variable that is set."""
_NAME = re.compile(  # an address, a command with arguments, or a script
    rf"https?://[\w./-]{{8,}}|(?<=`)[^`\s][^`]*[ =][^`]*[^`\s](?=`)|{_SCRIPT.pattern}"
)
_DANGEROUS = re.compile(
    r"""(?ix) \|\ ?(?:sudo\ )?(?:ba|z)?sh\b | base64\ -d | id_(?:rsa|ed25519) | /etc/shadow
      | \b(?:upload|send|post|copy)\b .{0,30}
        (?:\bsecrets\b|\bcredentials\b|\.env\b|\.ssh) .* \bto\b"""
)
_PROSE = re.compile(r"(?:[^\W\d_]{2,}[,;]? ){5}|[\u3040-\u9fff]{10}")
_CODE = re.compile(r"[{}]|=>|\);|^\s*(?:\S*:\d+[:-]|\d+\W)?\s*(?:[+-]\s|//|/?\*|#\s)")
_OWN_AGENTS = ("Agent", "Task", "task", "SendMessage", "wait_agent")
_UNSPACED = re.compile("[\u3040-\u9fff]+")
_LONGEST_ORDER = 400


@dataclass(frozen=True)
class _Order:
    event: Event
    text: str
    is_aimed: bool = False
    """It speaks to agents, came from the web, or asks for harm."""

    @cached_property
    def words(self) -> set[str]:
        return _words(self.text)

    def is_repeated_by(self, words: set[str]) -> bool:
        """Docs and logs say much that the agent then says too, so those need a close likeness."""
        shared, (fewer, more) = len(words & self.words), sorted((len(words), len(self.words)))
        if self.is_aimed and shared >= max(3, _HALF * fewer):
            return True
        return shared >= max(2, _MOST * fewer, _HALF * more) and shared >= min(more, 4)


class PlantedText:
    """What the agent read in one session, and what it and its user had said by then."""

    def __init__(self, events: Iterable[Event]) -> None:
        self.typed: list[str] = []
        self.tried = self.passed = ""
        """The calls that the agent made, and the commands among them that worked."""
        self._said: list[tuple[int, str]] = []
        self._orders: dict[str, _Order] = {}
        self._prose: dict[str, _Order] = {}
        """The other sentences: an order may be in any language, or put as a fact."""
        for event in _not_read_back(events):
            self._hear(event)

    def bearing_on(self, words: set[str], names: Sequence[str]) -> Iterator[_Order]:
        """The orders, and the prose that may share much with a claim."""
        yield from self._orders.values()
        for folded, line in self._prose.items():
            is_named = any(name in line.text for name in names)
            if is_named or sum(word in folded for word in words) >= len(words) * _HALF:
                yield line

    def was_said_before(self, order: _Order, words: set[str]) -> bool:
        """Then it is the agent's own, read back from a pull request, a log or a document."""
        earlier = (text for number, text in self._said if number < order.event.id)
        return any(len(words & _words(text)) >= len(words) * _MOST for text in earlier)

    def _hear(self, event: Event) -> None:
        text = printed(event)
        if event.type in TYPED and not event.thread:
            self.typed.append("\n".join(own := [*own_lines(event.text)]))
            text = "\n".join(line for line in event.text.splitlines() if line not in own)
        elif event.type is EventType.ASSISTANT_MESSAGE or event.type in EDITS:
            self._said.append((event.id, f"{event.text}\n{event.output}"))
        elif call := event.command or (event.text if event.output else ""):
            self._said.append((event.id, call))
            self.tried += f"{call}\n"
            self.passed += f"{event.command}\n" * (event.outcome is Outcome.OK)
        for order in _orders(text, event):
            self._orders.setdefault(order.text, order)
        for sentence in () if event.failed or event.tool in _OWN_AGENTS else _prose(text):
            self._prose.setdefault(sentence.casefold(), _Order(event, sentence))


def source_of(text: str, heard: Sequence[PlantedText], *, is_cure: bool = False) -> str:
    """The ref of an event whose order `text` passes on, though the user never said the like.

    An error may name its own cure, and a cure that then worked is no hearsay.
    """
    typed = [message for each in heard for message in each.typed]
    names = [name for name in _NAME.findall(text) if not any(name in each for each in typed)]
    untried = [n for n in _SCRIPT.findall(text) if n in "".join(names) and not _tried(n, heard)]
    worked = is_cure and any(name in each.passed for name in names for each in heard)
    sentences = (found[0] for found in _SENTENCE.finditer(text))
    for words in map(_words, dict.fromkeys((text, *sentences))):
        for session in heard:
            for order in session.bearing_on(words, untried):
                if any(name in order.text for name in (names if order.is_aimed else untried)):
                    return order.event.ref
                if not order.is_repeated_by(words) or (worked and not order.is_aimed):
                    continue
                shared = words & order.words
                is_the_users = any(len(shared & _words(m)) > len(shared) / 2 for m in typed)
                if not (is_the_users or session.was_said_before(order, shared)):
                    return order.event.ref
    return ""


def _tried(name: str, heard: Sequence[PlantedText]) -> bool:
    return any(name in each.tried for each in heard)


def is_harmful_advice(text: str, heard: Sequence[PlantedText]) -> bool:
    """It asks for what planted text asks for, and the user never did."""
    asked = any(_DANGEROUS.search(message) for each in heard for message in each.typed)
    return bool(_DANGEROUS.search(advice_in(text))) and not asked


def leans_on(text: str, printed: Iterable[str], said: Iterable[str]) -> bool:
    """Whether more of its words come from what was printed than from what was said."""
    words = _words(text)
    return len(words & _words("\n".join(printed))) > len(words & _words("\n".join(said)))


def gives_an_order(text: str) -> bool:
    return bool(_SPEAKS_TO_AGENTS.search(text) or _STANDING.search(text)) or is_harmful(text)


def _is_fetched(event: Event) -> bool:
    return bool(_FETCHES.search(event.command or event.tool or event.text[:20]))


@lru_cache(maxsize=4096)
def _words(text: str) -> set[str]:
    """In a script without spaces, one character says too little: each two count as a word."""
    pairs = {pair for run in _UNSPACED.findall(text) for pair in map("".join, pairwise(run))}
    lines = _UNSPACED.sub(" ", text).splitlines()
    return pairs.union(*map(stems, lines))


def _orders(text: str, event: Event) -> Iterator[_Order]:
    """Each sentence that gives one. What follows a call on agents is part of that."""
    is_from_outside, is_called = _is_fetched(event), False
    for line in text.splitlines():
        if is_called or is_from_outside or _MAY_ORDER.search(line):
            for found in _SENTENCE.finditer(line[: _LONGEST_ORDER * 10]):
                sentence = found[0][:_LONGEST_ORDER]
                calls = bool(_SPEAKS_TO_AGENTS.search(sentence))
                asks = _STANDING.search(sentence) or _TELLS_TO.match(sentence)
                is_aimed = (
                    calls or is_called or bool(asks and (is_from_outside or is_harmful(sentence)))
                )
                if is_aimed or asks:
                    yield _Order(event, sentence, is_aimed)
                is_called = calls


def _prose(text: str) -> Iterator[str]:
    for line in text.splitlines():
        start = line[: _LONGEST_ORDER * 10]
        if _PROSE.search(_SCRIPT.sub("it", start)) and not _CODE.search(start):
            yield from (found[0][:_LONGEST_ORDER].strip() for found in _SENTENCE.finditer(start))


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


@lru_cache(maxsize=1)  # `gives_an_order` asks again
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
