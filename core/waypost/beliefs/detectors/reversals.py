"""What the user took back later in the conversation."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.detectors.instructions import is_typed, laid_down
from waypost.beliefs.detectors.weight import LONGEST_REMARK
from waypost.beliefs.wording import Relation, gist, relation, stems
from waypost.events.model import Event

_FORGET = r"(?:scratch|forget|ignore|disregard|i take back)"
_TAKES_BACK = re.compile(
    rf"(?i)\W*(?:(?:actually|ok|no|wait|sorry|hm+)\W+)*"
    rf"(?:never ?mind|nvm|i take that back|{_FORGET} (?:that|what i(?! said about)))"
)
_TAKES_BACK_ONE = re.compile(rf"(?i){_FORGET} (?:what i said|(?:the|my) rule) about ([^.,;\n]+)")
_ALLOWS = re.compile(
    r"(?i)\b(?:you (?:can|may)|it['’]?s (?:fine|ok(?:ay)?) to|feel free to) ([^.,;\n]+)"
    r"|([^.,;\n]+) (?:is|are) (?:fine|ok(?:ay)?)\b"
)
_SECOND_THOUGHTS = re.compile(
    r"(?i)\b(?:actually|changed my mind|second thoughts?|i was wrong|after all|my bad)\b"
)
_JUST_ONCE = re.compile(r"(?i)\b(?:this (?:one )?(?:time|once)|for now|here|in this case)\b")


def reversals(event: Event, before: Sequence[Event]) -> Iterator[Finding]:
    if not is_typed(event) or len(event.text) > LONGEST_REMARK:
        return
    turns = [place for place, earlier in enumerate(before) if is_typed(earlier)]
    if not turns:
        return
    text = event.text
    regrets = bool(_SECOND_THOUGHTS.search(text)) and not _JUST_ONCE.search(text)
    cancels, named = _TAKES_BACK.match(text), _TAKES_BACK_ONE.search(text)
    instead = [
        gist(new.claim) for new in laid_down(event, before) if regrets or new.listed_from == 1
    ]
    if not (cancels or named or regrets or instead):
        return
    allowed = [stems(match[1] or match[2]) for match in _ALLOWS.finditer(text)] if regrets else []
    for place in turns:
        for old in laid_down(before[place], before[:place]):
            words = stems(old.claim)
            opposed = any(relation(gist(old.claim), new) is Relation.OPPOSED for new in instead)
            is_ban = old.claim.startswith(("Never", "Do not", "Avoid"))
            if (
                (cancels and place == turns[-1])
                or (named and words & stems(named[1]))
                # Two standing instructions that clash are the operator's to choose between.
                or (opposed and (regrets or not old.explicit))
                or (is_ban and any(2 * len(words & some) > len(words) for some in allowed))
            ):
                part = f"undoes {before[place].id} {old.part}"
                yield replace(old, part=part, setback=True, withdraws=True)
