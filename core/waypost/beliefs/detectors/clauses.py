"""Finds the form of a sentence, and the part of it that makes a claim."""

import re
from functools import lru_cache
from itertools import islice

from waypost.beliefs.detectors.claims import stands_alone, tidy, without_opening
from waypost.beliefs.detectors.forms import FORMS, Force, Form
from waypost.beliefs.detectors.weight import is_about_work

LONGEST_CLAIM = 220

# A question that is not a request.
_WONDERING = re.compile(r"(?i)(?!can|could|would|did|how|remember (?:to|that))")
_NEXT_CLAUSE = re.compile(r"(?:,|;| [—–-]+|\.\.+) (?:(?:but|and|so) )?| but (?=\w)")
_CONDITION = re.compile(
    r"(?i)\b(?:if|when\w*|unless|except|until|once|while|otherwise|only|but|for|in|on|says?|said)\b"
)
_EXCEPTION = re.compile(
    r"(?i)\b(?:if|when|unless|except|until|only|but|now|yet|today|time|i|later)\b"
)
_REASON = re.compile(r"(?:,|;| [—–-]+) | (?=because |since |cause |or (?:else|it) |and it)")


@lru_cache(maxsize=1024)
def read(sentence: str) -> tuple[Form | None, str]:
    """People run sentences together, so a rule may begin at a later clause."""
    first = _read_clause(sentence)
    if first[0] and (first[0].force is not Force.REQUEST or " not " in first[1]):
        return first
    for joint in islice(_NEXT_CLAUSE.finditer(sentence), 3):
        if _CONDITION.search(sentence, 0, joint.start()) or '"' in sentence[: joint.start()]:
            break
        form, claim = _read_clause(without_opening(sentence[joint.end() :]))
        # "Add a cache, never expire it" goes on about its task.
        if form and (not first[0] or (form.force is not Force.REQUEST and is_about_work(claim))):
            return form, claim
    return first


def _read_clause(clause: str) -> tuple[Form | None, str]:
    for form in FORMS:
        if match := form.pattern.fullmatch(clause):
            if form.force is Force.STANDING and clause.endswith("?") and _WONDERING.match(clause):
                break
            claim = _standing_part(match.expand(form.claim))
            return (form if claim else None), claim
    return None, ""


def _standing_part(words: str) -> str:
    """The claim, less a closing reason that leans on the conversation. An exception must stay."""
    ends = [len(words), *(reason.start() for reason in _REASON.finditer(words))][:4]
    for end in sorted(ends, reverse=True):
        if _EXCEPTION.search(words, end) or (end < len(words) and _CONDITION.match(words)):
            break
        claim = tidy(words[:end])
        if len(claim) <= LONGEST_CLAIM and stands_alone(claim):
            return claim
    return ""
