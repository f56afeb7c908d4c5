"""What is learned when the user stops the agent, from what the agent then says and does."""

import re
from collections.abc import Iterator, Sequence

from waypost.beliefs.detectors.attempts import is_proof, is_reusable, main_step, spelled
from waypost.beliefs.detectors.claims import stands_alone, tidy
from waypost.beliefs.detectors.clauses import LONGEST_CLAIM
from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.detectors.forms import VERBS
from waypost.beliefs.detectors.instructions import is_typed, laid_down, puts_right
from waypost.beliefs.detectors.sentences import written_sentences
from waypost.beliefs.detectors.subjects import last_turn, stopped_step
from waypost.beliefs.detectors.weight import LONGEST_REMARK
from waypost.beliefs.model import Kind
from waypost.beliefs.planted_text import is_hearsay, may_be_planted, was_dictated
from waypost.events.commands import CHECKS, Purpose
from waypost.events.model import Event
from waypost.events.vocabulary import Cue, EventType

_HAS_RIVALS = (*CHECKS, Purpose.INSTALL)
_REACHES_OUT = re.compile(r"push|deploy|publish|release|apply|migrate|upgrade|merge|reset|drop")
_HENCEFORTH = r"(?:from now on|going forward|in (?:the )?future)"
_WILL = r"I(?:['’]ll| will) (?:make sure to |remember to )?"
_PROMISE = re.compile(
    rf"(?i)(?:.{{0,30}}[,—-] ?)??(?:{_HENCEFORTH},? {_WILL}((?:always |never )?{VERBS}.+)"
    rf"|{_WILL}((?:always |never )?{VERBS}.+) {_HENCEFORTH}\W*|{_WILL}((?:always|never) {VERBS}.+))"
)
_MEANS_TO_LAST = re.compile(rf"(?i)\b(?:always|never|remember|again|next time|{_HENCEFORTH})\b")
_PERSONAL = re.compile(r"(?i)\b(?:i|my|you|your)\b")


def refusals(event: Event, before: Sequence[Event]) -> Iterator[Finding]:
    if event.thread or not before:
        return
    if is_typed(event) and event.cue is Cue.REJECTION:
        yield from _stopped_again(event, before)
    elif event.command:
        yield from _done_another_way(event, before)
    elif event.type is EventType.ASSISTANT_MESSAGE and is_typed(before[-1]):
        yield from _promised(event, before)


def _stopped_again(event: Event, before: Sequence[Event]) -> Iterator[Finding]:
    """People also refuse a command just to get a word in, so only one with consequences counts."""
    step = stopped_step(last_turn(before))
    if step and step.purpose not in (*CHECKS, Purpose.INSPECT) and _REACHES_OUT.search(step.family):
        name = step.family if " " in step.family else spelled(step)
        if is_reusable(name):
            yield Finding(
                kind=Kind.PREFERENCE,
                claim=f"Ask before running `{name}`: the user has stopped it more than once.",
                evidence=(event,),
                strength=0.45,
                topic=f"stopped {step.family}",
                part="stopped",
                listed_from=2,
            )


def _done_another_way(event: Event, before: Sequence[Event]) -> Iterator[Finding]:
    """The user stopped one tool and named another, in any language, and that one worked."""
    since = last_turn(before)
    earlier = before[: len(before) - len(since)]
    if not earlier or earlier[-1].cue not in (Cue.REJECTION, Cue.INTERRUPT):
        return
    remark, step = earlier[-1], main_step(event)
    stopped = stopped_step(last_turn(earlier[:-1]))
    if not (step and stopped and step.purpose is stopped.purpose and step.purpose in _HAS_RIVALS):
        return
    program = step.words[0].removeprefix("./")
    is_named = re.search(rf"(?i)\b{re.escape(program)}\b", remark.text[:LONGEST_REMARK])
    is_first = not any((each := main_step(e)) and each.purpose is step.purpose for e in since)
    was, now = spelled(stopped), spelled(step)
    if not (is_named and is_first and step.words[0] != stopped.words[0] and is_proof(event, step)):
        return
    is_fit = is_reusable(was) and is_reusable(now) and not was_dictated(now, before)
    if is_fit and not _says_it_all(earlier):
        yield Finding(
            kind=Kind.PREFERENCE,
            claim=f"Use `{now}` rather than `{was}`.",
            evidence=(remark, event),
            strength=0.6,
            part="another way",
        )


def _promised(reply: Event, before: Sequence[Event]) -> Iterator[Finding]:
    """Where the user said only "always do it that way", the agent's promise says what is meant."""
    remark = before[-1]
    if "ll " not in reply.text or len(remark.text) > LONGEST_REMARK:
        return
    if not (_MEANS_TO_LAST.search(remark.text) or puts_right(remark, ())):
        return
    match = next(filter(None, map(_PROMISE.fullmatch, written_sentences(reply.text))), None)
    claim = tidy(match[1] or match[2] or match[3]) if match else ""
    if not (0 < len(claim) <= LONGEST_CLAIM and stands_alone(claim)) or _PERSONAL.search(claim):
        return
    if not (_says_it_all(before) or is_hearsay(claim, before) or may_be_planted(claim, before)):
        # The remark is not cited: with the user's word behind it, `auto` might promote the agent's.
        yield Finding(kind=Kind.PREFERENCE, claim=claim, evidence=(reply,), strength=0.55)


def _says_it_all(events: Sequence[Event]) -> bool:
    """Whether the last of them, a message, is a candidate in its own words."""
    return any(finding.listed_from == 1 for finding in laid_down(events[-1], events[:-1]))
