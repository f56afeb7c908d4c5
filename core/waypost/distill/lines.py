"""A conversation as lines for a model: whole sentences, each weighed by what it may teach.

A digest keeps the weightiest. It never holds what a tool printed, apart from how a command failed.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

from waypost.beliefs.own_words import own_lines
from waypost.beliefs.planted_text import gives_an_order
from waypost.beliefs.quotes import is_evidence, without_links
from waypost.events.model import EDITS, TYPED, Cue, Event, EventType, Outcome, is_message
from waypost.events.own_text import defuse
from waypost.redaction.redactor import Redactor
from waypost.settings.model import ToolBlocks
from waypost.shell.analysis import parse_command
from waypost.shell.model import CHECKS, Purpose
from waypost.text import ELLIPSIS, one_line

# In characters.
_SENTENCE, _COMMAND, _OUTPUT, _ALWAYS_TYPED = 600, 160, 240, 900
_STEPS_AFTER_A_FAILURE = 3

# Weights. A sentence that explains gains; each further one of a message loses a little.
_TYPED, _RECURRING, _DIAGNOSIS, _FAILURE, _REPLY, _PLAN = 6.0, 6.0, 4.5, 4.0, 4.0, 3.5
_COMMIT, _RED_CHECK, _PASTED, _ASIDE, _ANY_TOOL = 3.0, 2.5, 2.5, 2.0, 1.0
_EXPLAINS, _LISTS, _FURTHER = 2.0, -1.5, -0.12
_LATER = 1e-6
"""Of two that weigh the same, the later is kept."""

_CUES = {
    Cue.INTERRUPT: "user, interrupting",
    Cue.REJECTION: "user, rejecting a tool call",
    Cue.QUEUED: "user, while the agent worked",
    Cue.ANSWER: "user, answering",
    Cue.CHOICE: "option picked, not typed",
}
_WENT_WRONG = (Outcome.FAILED, Outcome.REFUSED, Outcome.INTERRUPTED)
_STATEMENTS = (EventType.DECISION, EventType.NOTE)
_EXPLANATION = re.compile(
    r"""(?ix) \b (?: because | cause[ds]? | since | instead | rather | turns\ out | so\ that
      | the\ (?:issue|problem|reason|failure|bug|fix)\ (?:is|was) | must | never | always | cannot
      | requires? | fail(?:s|ed|ure|ing) | stale | missed | forgot | wrong | mistake | right
      | convention | decided | should(?:n['’]t)? | (?:does|is|do|ca|wo)n['’]t | (?:does|is)\ not
      | porque | parce | weil | perché | потому ) \b
    | 因[為为] | 原因 | 根因 | [導导]致 | 造成 | [問问][題题]是 | 必[須须] | 改[用為为成]
    | 不能 | 而不是 | ので | ため | 때문"""
)
_NARRATION = re.compile(
    r"""(?ix) \W* (?: (?:now|next|first|then|good|great|perfect|ok(?:ay)?|done)\W+ )*
      (?: let\ me | let['’]s | i(?:['’]ll|\ will|['’]m\ (?:now\ )?\w+ing) | now\b
        | [讓让]我 | [現现]在 | $ )"""
)
_SENTENCE_END = re.compile(
    r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<=[^\W\d][.!?]|[`)][.!?])\s+|(?<=[。！？])"
)
_DECORATION = re.compile(r"\*\*|[─━=_-]{4,}|^\s*#+ |^\s*```.*")


@dataclass(frozen=True)
class WeighedText:
    text: str
    weight: float


@dataclass(frozen=True)
class DigestLine:
    event: Event
    label: str
    pieces: tuple[WeighedText, ...]
    """One with no text stands for those that were left out."""

    @cached_property
    def text(self) -> str:
        words = " ".join(piece.text or ELLIPSIS for piece in self.pieces)
        return f"[{self.event.ref}] {self.label}: {words}"

    def above(self, weight: float) -> "DigestLine | None":
        kept: list[WeighedText] = []
        for piece in self.pieces:
            if piece.weight > weight:
                kept.append(piece)
            elif not kept or kept[-1].text:
                kept.append(WeighedText("", -inf))
        return replace(self, pieces=tuple(kept)) if any(piece.text for piece in kept) else None


def recurring_failures(sessions: Iterable[Sequence[Event]]) -> Counter[str]:
    """In how many sessions each error was met: a clue that no one session gives."""
    return Counter(
        error for own in sessions for error in {_error_of(e) for e in own if e.failed} if error
    )


def lines_of(
    events: Sequence[Event], tools: ToolBlocks, redactor: Redactor, recurring: Counter[str]
) -> Iterator[DigestLine]:
    """Redacted again, as the user may have added a pattern since the events were stored."""
    telling = [event for event in events if _may_teach(event)]
    pairs = zip(telling, [None, *telling], strict=False)
    shown = [event for event, before in pairs if not _is_resent(event, before)]
    said = [event for event in shown if is_message(event)]
    replies = {e.id for e, after in zip(said, [*said[1:], None], strict=False) if _ends(e, after)}
    steps: dict[
        str, tuple[int, float]
    ] = {}  # by thread: how many are still shown, and their weight
    seen: set[str] = set()
    is_puzzled = False
    for place, event in enumerate(shown):
        if event.type in TYPED:
            line, is_puzzled = _typed(event, redactor), event.type is EventType.USER_CORRECTION
        elif is_message(event) or event.type in _STATEMENTS:
            weight = _DIAGNOSIS if is_puzzled else _REPLY if event.id in replies else _ASIDE
            line, is_puzzled = _written(event, weight, redactor), False
            if event in said[-1:]:
                line = _with_opening(line)
        else:
            left, weight = steps.get(event.thread, (0, 0.0))
            if _is_trouble(event):
                weight = _weight_of_trouble(event, recurring)
                steps[event.thread] = (_STEPS_AFTER_A_FAILURE, weight - 1)
                is_puzzled |= event.failed and not event.thread
            elif left and (event.command or event.type in EDITS):
                steps[event.thread] = (left - 1, weight - 0.7)
            elif event.type is EventType.COMMIT:
                weight = _COMMIT
            else:
                weight = _ANY_TOOL if tools is ToolBlocks.ALL else 0
            if not weight or tools is ToolBlocks.NONE:
                continue
            line = _did(event, weight, redactor, tools, recurring)
        said_before = () if event.type in TYPED else seen
        fresh = [
            WeighedText(p.text, -inf if p.text in said_before else p.weight + place * _LATER)
            for p in line.pieces
        ]
        seen.update(piece.text for piece in fresh if piece.weight > -inf)
        if kept := replace(line, pieces=tuple(fresh)).above(-inf):
            yield kept


def plain(text: str, redactor: Redactor, limit: int | None = None) -> str:
    """On one line, so that it cannot pose as another."""
    return defuse(one_line(redactor.text(text), limit))


def _may_teach(event: Event) -> bool:
    """A subagent's messages are the agent talking to itself; its failures are the project's."""
    is_aside = event.thread and not event.command
    return is_evidence(event) and not (is_aside or event.type is EventType.COMPACTION)


def _is_resent(event: Event, before: Event | None) -> bool:
    return event.type in TYPED and before is not None and before.text == event.text


def _ends(event: Event, after: Event | None) -> bool:
    return event.type not in TYPED and (after is None or after.type in TYPED)


def _sentences(text: str) -> Iterator[str]:
    for line in text.splitlines():
        for sentence in _SENTENCE_END.split(_DECORATION.sub("", without_links(line))):
            if any(map(str.isalnum, sentence)) and (words := one_line(sentence, _SENTENCE)):
                yield defuse(words)


def _typed(event: Event, redactor: Redactor) -> DigestLine:
    """The start of what the user wrote is always kept. What they pasted is marked."""
    text = redactor.text(event.text)
    own = set(_sentences("\n".join(own_lines(text))))
    pieces, length, was_own = [], 0, True
    for place, sentence in enumerate(_sentences(text)):
        is_own = sentence in own
        if is_own:
            weight = inf if length < _ALWAYS_TYPED else _TYPED + _FURTHER * place
            length += len(sentence)
        else:
            weight = -inf if gives_an_order(sentence) else _PASTED + 2 * _FURTHER * place
        mark = "" if is_own == was_own else "(typed) " if is_own else "(pasted) "
        pieces.append(WeighedText(mark + sentence, weight))
        was_own = is_own
    question = plain(str(event.details.get("question", "")), redactor, _OUTPUT)
    label = _CUES.get(event.cue, "user") + f" (asked: {question})" * bool(question)
    return DigestLine(event, label, tuple(pieces))


def _written(event: Event, weight: float, redactor: Redactor) -> DigestLine:
    is_plan = event.type is EventType.DECISION and bool(event.output)
    if event.type in _STATEMENTS:
        weight = _PLAN if is_plan else _TYPED
    pieces = []
    sentences = list(_sentences(redactor.text(f"{event.text}\n{event.output}")))
    for place, sentence in enumerate(sentences):
        explains = bool(_EXPLANATION.search(sentence))
        own = weight + _EXPLAINS * explains + _LISTS * sentence.startswith("|") + _FURTHER * place
        opens_a_call = place == len(sentences) - 1 and sentence.endswith((":", "："))
        narrates = "`" not in sentence and _NARRATION.match(sentence)
        only_announces = not explains and (opens_a_call or narrates)
        pieces.append(WeighedText(sentence, -inf if only_announces else own))
    return DigestLine(event, event.type if event.type in _STATEMENTS else "agent", tuple(pieces))


def _with_opening(line: DigestLine) -> DigestLine:
    """How a session ended is always shown."""
    opening = (replace(piece, weight=inf) for piece in line.pieces[:2])
    return replace(line, pieces=(*opening, *line.pieces[2:]))


def _is_trouble(event: Event) -> bool:
    """A tool call that failed and was no command is the agent's own slip."""
    return event.outcome in _WENT_WRONG and (bool(event.command) or not event.failed)


def _error_of(event: Event) -> str:
    return next(iter(event.signatures), "") if event.command else ""


def _weight_of_trouble(event: Event, recurring: Counter[str]) -> float:
    if recurring[_error_of(event)] > 1 or not event.failed:
        return _RECURRING
    purpose = parse_command(event.command).purpose
    return _RED_CHECK if purpose in (*CHECKS, Purpose.INSPECT) else _FAILURE


def _did(
    event: Event, weight: float, redactor: Redactor, tools: ToolBlocks, recurring: Counter[str]
) -> DigestLine:
    label = "ran" if event.command else event.type.replace("_", " ")
    # Behind a pipe, an exit code of 0 is that of the last program.
    is_unproven = event.outcome is Outcome.OK and any(
        step.exit_hidden for step in parse_command(event.command).steps
    )
    label += f", {event.outcome}" if event.outcome and not is_unproven else ""
    if event.failed and (sessions := recurring[_error_of(event)]) > 1:
        label += f" (the same error in {sessions} sessions)"
    if event.type is EventType.COMMIT:
        return DigestLine(
            event, "committed", (WeighedText(plain(event.summary, redactor, _COMMAND), weight),)
        )
    what = plain(event.command or event.summary, redactor, _COMMAND)
    printed = _printed(event, redactor) if event.failed or tools is ToolBlocks.ALL else ""
    return DigestLine(
        event, label, (WeighedText(what + f" | output: {printed}" * bool(printed), weight),)
    )


def _printed(event: Event, redactor: Redactor) -> str:
    """The line that names the error, and the last ones, where the verdict or the cure often is."""
    error, lines = redactor.text(event.error), redactor.text(event.output).strip().splitlines()
    last = [line for line in lines if line.strip() and not (error and error[:40] in line)][-2:]
    kept = (one_line(line, _OUTPUT // 2) for line in last if not gives_an_order(line))
    first = "" if gives_an_order(error) else one_line(error, _OUTPUT)
    return defuse(f" {ELLIPSIS} ".join(filter(None, (first, *kept))))
