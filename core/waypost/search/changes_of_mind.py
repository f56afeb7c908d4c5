"""Puts the last state of a choice before the earlier ones, and marks those."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from waypost.index.terms import terms
from waypost.search.model import Hit, HitKind

Weighed = tuple[float, Hit]

_COMPARED = 12
_LEAST_SHARE = 0.66
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n。！？]")
_CHANGES = re.compile(
    r"""(?ix) \b (?: (?:switch|mov|migrat|chang|go)(?:e|ed|ing)?\ .{0,60}\b(?:to|from)
      | instead | no\ longer | after\ all | replac(?:e|ed)\ .{1,60}\ with | now\ (?:use|live)s?
      | (?:is|are)\ now | reverted ) \b | 改[成為为用回]|[換换][成用]|不再"""
)


def last_state_first(found: Sequence[Weighed], asked: Collection[str]) -> list[Weighed]:
    """`found` is best first. Both must hold most of the query in one sentence.

    Only a plain statement is marked: a long reply has moved on in more ways than words can tell.
    """
    weighed = list(found)
    said = [_sentence_about(hit, asked) for _, hit in weighed[:_COMPARED]]
    by_age = sorted((n for n in range(len(said)) if said[n]), key=lambda n: weighed[n][1].at)
    for place, old in enumerate(by_age):
        at = weighed[old][1].at
        later = [n for n in by_age[place + 1 :] if weighed[n][1].at > at]
        if (
            new := next((n for n in later[::-1] if _changes(said[old], said[n])), None)
        ) is not None:
            (weight, hit), (newer_weight, newer) = weighed[old], weighed[new]
            reasons = (*hit.reasons, f"changed later, in {newer.ref}")
            marked = replace(hit, reasons=reasons, changed_in=newer.ref)
            weighed[new] = (max(newer_weight, weight + 0.01), newer)
            weighed[old] = (weight, marked)
    return sorted(weighed, key=lambda each: -each[0])


def _sentence_about(hit: Hit, asked: Collection[str]) -> str:
    if hit.kind is HitKind.PAGE or not asked:
        return ""
    sentences = _SENTENCE_END.split(hit.text)
    shares = [len({*asked}.intersection(terms(each))) / len(asked) for each in sentences]
    best = max(range(len(sentences)), key=lambda n: (shares[n], n))
    return sentences[best] if shares[best] >= _LEAST_SHARE else ""


def _changes(old: str, new: str) -> bool:
    from waypost.beliefs.wording import Agreement, gist, relation

    ours, theirs = {*terms(old)}, {*terms(new)}
    if "use" in ours & theirs and len(ours - theirs) == len(theirs - ours) == 1:
        return True  # one tool for another, in the same place
    if (how := relation(gist(old), gist(new))) is not Agreement.UNRELATED:
        return how is Agreement.OPPOSED
    return bool(_CHANGES.search(new)) and not new.rstrip().endswith("?")
