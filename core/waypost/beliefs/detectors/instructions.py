"""What the person laid down: standing instructions, corrections, and requests that recur."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from waypost.beliefs.detectors.attempts import steps_of
from waypost.beliefs.detectors.claims import respelled, without_opening
from waypost.beliefs.detectors.clauses import LONGEST_CLAIM, read
from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.detectors.forms import REUSE, Force
from waypost.beliefs.detectors.sentences import echoes_a_tool, typed_sentences
from waypost.beliefs.detectors.subjects import last_turn, with_rival, with_subject
from waypost.beliefs.detectors.weight import LONGEST_REMARK, Occasion, force_of
from waypost.events.commands import Purpose
from waypost.events.model import Event
from waypost.events.vocabulary import BOOKKEEPING, TYPED, Cue, EventType

MOST_SENTENCES = 20

_STRENGTH = {
    Force.STANDING: 0.85,
    Force.STATED: 0.7,
    Force.GENERAL: 0.6,
    Force.CORRECTING: 0.6,
    Force.REQUEST: 0.45,
}
_PUTS_RIGHT = (Cue.INTERRUPT, Cue.REJECTION, Cue.QUEUED)
_OBJECTS = re.compile(
    r"""(?ix) \W* (?: no+(?:pe)? | stop | wait | wrong | why | ugh | again | fyi | note\ that
      | heads\ up | shouldn | (?:please\ )?do\ ?n['’o]*t ) \b"""
)
_COMPLAINS = re.compile(
    r"""(?ix) \b (?: you\ keep | i\ (?:already\ )?(?:told\ you|said) | stop\ \w+ing
      | but\ (?:please\ )?(?:don|no\b) | (?:i|we)\ (?:just\ )?(?:reverted|undid|rolled\ back) )"""
)
_REVIEW = re.compile(  # what review bots and reviewers write
    r"(?im)^\W{0,6}(?:(?:low|medium|high|critical) severity|severity:"
    r"|nit(?:pick)?:|potential issue)"
    r"|(?:^|[.,] )consider \w+ing\b|\blines? \d+-\d+"
)


def instructions(event: Event, before: Sequence[Event]) -> Iterator[Finding]:
    for finding in laid_down(event, before):
        if finding.listed_from > 1 or not _is_pasted_back(event, finding, before):
            yield finding


def is_typed(event: Event) -> bool:
    return event.type in TYPED and not event.thread and event.cue not in (Cue.COMMAND, Cue.CHOICE)


def puts_right(event: Event, turn: Sequence[Event]) -> bool:
    """Whether a message comes as a correction: by its words, its timing, or after a revert."""
    if event.type is EventType.USER_CORRECTION or event.cue in _PUTS_RIGHT:
        return True
    reverted = any(step.purpose is Purpose.REVERT for each in turn[-3:] for step in steps_of(each))
    complains = bool(turn and _COMPLAINS.search(event.text, 0, LONGEST_REMARK))
    return reverted or complains or bool(_OBJECTS.match(event.text))


def laid_down(event: Event, before: Sequence[Event]) -> Iterator[Finding]:
    if not is_typed(event):
        return
    turn = last_turn(before)
    is_review = _REVIEW.search(event.text, 0, LONGEST_REMARK * 4)
    opens_session = all(earlier.type in BOOKKEEPING for earlier in before)
    occasion = Occasion(event.text, puts_right(event, turn), opens_session)
    for place, typed in enumerate(islice(typed_sentences(event.text), MOST_SENTENCES)):
        sentence = without_opening(respelled(typed))
        form, claim = read(with_subject(sentence, turn))
        force = force_of(form, claim, sentence, occasion) if form else None
        occasion.read_past(sentence)
        if form and force and (form is REUSE or not is_review):
            yield Finding(
                kind=form.kind,
                claim=with_rival(claim, turn),
                evidence=(event,),
                strength=_STRENGTH[force],
                part=str(place),
                explicit=force is Force.STANDING,
                listed_from=2 if force is Force.REQUEST else 1,
            )


def _is_pasted_back(event: Event, finding: Finding, before: Sequence[Event]) -> bool:
    """A short message is the person's own, even if a file says the same."""
    return len(event.text) > LONGEST_CLAIM and echoes_a_tool(finding.claim, before)
