"""A conversation in few words: one line for each event that could teach something."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from waypost.events.batches import is_message
from waypost.events.model import Event
from waypost.events.own_text import defuse
from waypost.events.vocabulary import BOOKKEEPING, EDITS, TYPED, Channel, Cue, EventType, Outcome
from waypost.redaction.redactor import Redactor
from waypost.settings.model import ToolBlocks
from waypost.text import ELLIPSIS, estimate_tokens, one_line

# In characters. The user's words teach most, and a turn's last reply is what they answer.
USER, LAST_REPLY, ASIDE, COMMAND, OUTPUT = 1200, 600, 240, 200, 200
_SHORTEST_ASIDE = 100
"""Anything shorter only announces the next step."""
_STEPS_AFTER_A_FAILURE = 3

_CUES = {
    Cue.INTERRUPT: "user, interrupting",
    Cue.REJECTION: "user, rejecting a tool call",
    Cue.QUEUED: "user, while the agent worked",
    Cue.ANSWER: "user, answering",
    Cue.CHOICE: "option picked, not typed",
}
_WENT_WRONG = (Outcome.FAILED, Outcome.REFUSED, Outcome.INTERRUPTED)
_STATEMENTS = (EventType.DECISION, EventType.NOTE)


@dataclass(frozen=True)
class Line:
    event: Event
    text: str

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.text) + 1


def lines_of(events: Sequence[Event], tools: ToolBlocks, redactor: Redactor) -> Iterator[Line]:
    """Redacted again, as the user may have added a pattern since the events were stored."""
    shown = [event for event in events if event.stands and _is_evidence(event)]
    steps_left, last_words = 0, ""
    for event, following in zip(shown, [*shown[1:], None], strict=False):
        if is_message(event) or event.type in _STATEMENTS:
            ends_turn = following is None or following.type in TYPED
            words = _said(event, redactor, ends_turn=ends_turn)
        else:
            is_step = bool(event.command) or event.type in EDITS
            is_trouble = event.outcome in _WENT_WRONG and (is_step or not event.failed)
            wanted = {
                ToolBlocks.NONE: False,
                ToolBlocks.FAILURES: is_trouble or (is_step and steps_left > 0),
                ToolBlocks.ALL: True,
            }
            words = _did(event, redactor, tools) if wanted[tools] else ""
            steps_left = _STEPS_AFTER_A_FAILURE if is_trouble else steps_left - is_step
        if words and words != last_words:
            yield Line(event, f"[{event.ref}] {words}")
            last_words = words


def shortened(text: str, limit: int, redactor: Redactor) -> str:
    """On one line, so that it cannot pose as another; with its start and its end if it is long."""
    line = defuse(one_line(redactor.text(text)))
    if len(line) <= limit:
        return line
    start, end = line[: limit * 2 // 3], line[-limit // 3 :]
    return f"{start.rpartition(' ')[0] or start} {ELLIPSIS} {end.partition(' ')[2] or end}"


def _is_evidence(event: Event) -> bool:
    """A subagent's messages are the agent talking to itself; its failures are the project's."""
    is_own = event.type in BOOKKEEPING or event.channel in (Channel.JOURNAL, Channel.OPERATOR)
    is_aside = event.thread and not event.command
    return not (is_own or is_aside or event.type is EventType.COMPACTION)


def _said(event: Event, redactor: Redactor, *, ends_turn: bool) -> str:
    if event.type in TYPED:
        question = shortened(str(event.details.get("question", "")), ASIDE, redactor)
        label = _CUES.get(event.cue, "user") + f" (asked: {question})" * bool(question)
        return f"{label}: {shortened(event.text, USER, redactor)}"
    if event.type in _STATEMENTS:
        return f"{event.type}: {shortened(event.text, LAST_REPLY, redactor)}"
    if not ends_turn and len(event.text) < _SHORTEST_ASIDE:
        return ""
    return f"agent: {shortened(event.text, LAST_REPLY if ends_turn else ASIDE, redactor)}"


def _did(event: Event, redactor: Redactor, tools: ToolBlocks) -> str:
    label = "ran" if event.command else event.type.replace("_", " ")
    outcome = f", {event.outcome}" if event.outcome else ""
    what = shortened(event.command or event.summary, COMMAND, redactor)
    printed = event.error or (event.output if event.failed or tools is ToolBlocks.ALL else "")
    output = shortened(printed, OUTPUT, redactor)
    return f"{label}{outcome}: {what}" + f" | output: {output}" * bool(output)
