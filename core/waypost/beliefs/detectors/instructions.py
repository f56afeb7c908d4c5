"""What the person laid down: standing instructions, corrections, and requests that recur."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from waypost.beliefs.detectors.claims import stands_alone, tidy, without_opening
from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.detectors.forms import FORMS, REUSE, Force, Form
from waypost.beliefs.detectors.sentences import echoes_a_tool, typed_sentences
from waypost.beliefs.model import Kind
from waypost.beliefs.wording import Relation, gist, relation
from waypost.events.model import Event
from waypost.events.vocabulary import TYPED, Cue, EventType

MOST_SENTENCES = 20
LONGEST_CLAIM = 220
LONGEST_FACT = 140
LONGEST_REQUEST = 120
LONGEST_REMARK = 500
"""A longer message is the description of a task: its "don't" and "use" belong to that task."""

_STRENGTH = {Force.STANDING: 0.85, Force.STATED: 0.7, Force.CORRECTING: 0.6, Force.REQUEST: 0.45}
_PUTS_RIGHT = (Cue.INTERRUPT, Cue.REJECTION, Cue.QUEUED)
_OBJECTS = re.compile(
    r"(?i)\W*(?:no+(?:pe)?|stop|wait|wrong|why|ugh|again|shouldn|(?:please )?do ?n['’o]*t)\b"
)
_REVIEW = re.compile(  # what review bots and reviewers write
    r"(?im)^\W{0,6}(?:(?:low|medium|high|critical) severity|severity:"
    r"|nit(?:pick)?:|potential issue)"
    r"|(?:^|[.,] )consider \w+ing\b|\blines? \d+-\d+"
)
_WAY_OF_WORKING = re.compile(
    r"""(?ix) \b (?: tests? | testing | mock\w* | fixtures? | commit\w* | push\w* | branch\w*
      | rebas\w+ | prs? | pull\ requests? | comments? | docstrings? | docs | document\w*
      | changelog | changesets? | readme | lint\w* | format\w* | type\ (?:hints?|annotations?)
      | dependenc\w+ | imports? | logg\w+ | print\w* | console\.log | emojis? | exceptions?
      | migrations? | generated | secrets? | lock\ ?file | naming | indent\w* | semicolons?
      | patterns? | librar\w+ | helpers? | conventions?
      | quotes | sudo | production | unwrap | plan | version | co-authored\S* | any\ type ) \b"""
)
_UPKEEP = re.compile(  # a chore or a manner, as against a feature
    r"(?i)^(?:update|bump|regenerate|keep|use|sign|sort|reply|respond|answer|ask)\b"
    r"|\b(?:before|after|when|once|without|instead of|rather than|not)\b"
)
_ROUTINE = re.compile(  # asked for in every project, and nothing to learn from
    r"""(?ix) (?: fix | commit | push | pull | merge | rebase | deploy | release | go | look | check
      | explain | show | tell | give | read | start | wait | review | work | run | test | build
      | (?:create|open|make)\ (?:an?\ |the\ )?(?:new\ )?(?:pr|pull|commit|branch|plan)
      | (?:add|write|update)\ (?:\w+\ ){0,2}tests? ) \b"""
)
_MANNER = re.compile(r"(?i)^use |^(?:run|test|build|lint|format|install)\b.* (?:with|via|using) `")
_HABIT = re.compile(r"(?i)\b(?:before|after|without|instead of|rather than)\b|with `")
_WONDERING = re.compile(r"(?i)(?!can|could|would|did|how)")  # a question that is not a request
_TAKES_BACK = re.compile(
    r"(?i)\W*(?:actually\W+)?(?:never ?mind|(?:scratch|forget|ignore|disregard) (?:that|what i))"
)


def instructions(event: Event, before: Sequence[Event]) -> Iterator[Finding]:
    if not _is_typed(event):
        return
    found = list(_laid_down(event))
    for finding in found:
        if finding.listed_from > 1 or not _is_pasted_back(event, finding, before):
            yield finding
    yield from _taken_back(event, found, before)


def _is_typed(event: Event) -> bool:
    return event.type in TYPED and not event.thread and event.cue not in (Cue.COMMAND, Cue.CHOICE)


def _laid_down(event: Event) -> Iterator[Finding]:
    text = event.text
    is_review = _REVIEW.search(text, 0, LONGEST_REMARK * 4)
    is_objection = event.type is EventType.USER_CORRECTION or bool(_OBJECTS.match(text))
    corrects = is_objection or event.cue in _PUTS_RIGHT
    for place, sentence in enumerate(islice(typed_sentences(text), MOST_SENTENCES)):
        form, claim = _read(without_opening(sentence))
        if is_review and form is not REUSE:
            continue
        if form is None or (force := _force(form, claim, text, corrects=corrects)) is None:
            continue
        yield Finding(
            kind=form.kind,
            claim=claim,
            evidence=(event,),
            strength=_STRENGTH[force],
            part=str(place),
            explicit=force is Force.STANDING,
            listed_from=2 if force is Force.REQUEST else 1,
        )


def _read(sentence: str) -> tuple[Form | None, str]:
    for form in FORMS:
        if match := form.pattern.fullmatch(sentence):
            claim = tidy(match.expand(form.claim))
            wonders = sentence.endswith("?") and _WONDERING.match(sentence)
            if form.force is Force.STANDING and wonders:
                break
            return (form if len(claim) <= LONGEST_CLAIM and stands_alone(claim) else None), claim
    return None, ""


def _force(form: Form, claim: str, message: str, *, corrects: bool) -> Force | None:
    """How much the sentence counts for, given what it is about and when it was said."""
    if form.force is Force.STANDING:
        # At such length, "keep in mind" explains the task in hand.
        return None if form.kind is Kind.FACT and len(claim) > LONGEST_FACT else form.force
    if len(message) > LONGEST_REMARK:
        return None
    if form.force is Force.STATED:
        return form.force
    about_work = bool(_WAY_OF_WORKING.search(claim))
    if form.force is Force.CORRECTING and about_work and corrects:
        return form.force
    if form.force is Force.REQUEST and about_work and corrects and _MANNER.search(claim):
        return Force.CORRECTING
    routine = _ROUTINE.match(claim) and not _HABIT.search(claim)
    if routine or len(claim) > LONGEST_REQUEST:
        return None
    may_recur = about_work or form.force is Force.CORRECTING or _UPKEEP.search(claim)
    return Force.REQUEST if may_recur else None


def _is_pasted_back(event: Event, finding: Finding, before: Sequence[Event]) -> bool:
    """A short message is the person's own, even if a file says the same."""
    return len(event.text) > LONGEST_CLAIM and echoes_a_tool(finding.claim, before)


def _taken_back(
    event: Event, found: Sequence[Finding], before: Sequence[Event]
) -> Iterator[Finding]:
    """The instructions of the previous turn, if this one cancels them."""
    cancels = _TAKES_BACK.match(event.text)
    if not (cancels or any(finding.listed_from == 1 for finding in found)):
        return
    previous = next(filter(_is_typed, reversed(before)), None)
    for old in _laid_down(previous) if previous else ():
        opposed = (relation(gist(old.claim), gist(new.claim)) is Relation.OPPOSED for new in found)
        if cancels or (not old.explicit and any(opposed)):
            yield replace(old, part=f"undoes {old.part}", setback=True, withdraws=True)
