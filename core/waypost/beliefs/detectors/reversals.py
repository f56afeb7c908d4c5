"""Instructions that the user took back later in the session, however much later."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.detectors.instructions import is_typed, laid_down, sentences_of
from waypost.beliefs.wording import Relation, gist, relation, stems
from waypost.events.model import Event

_FORGET = r"(?:scratch|forget|ignore|disregard|cancel|(?:i )?take back)"
_TAKES_BACK_THE_LAST = re.compile(
    rf"(?i)\W*(?:no\W+)?(?:never ?mind|nvm|i take (?:that|it) back"
    rf"|{_FORGET} (?:that\b(?! (?!rule|instruction)\w)|(?:my|the) (?:last|previous) (?:rule|message"
    r"|instruction)|what i(?! said about))|算了|[当當]我[没沒][说說]|收回|撤回)"
)
_TAKES_BACK_ONE = re.compile(rf"(?i){_FORGET} (?:what i said|(?:the|my) rule) about ([^.,;]+)")
_ALLOWS = re.compile(
    r"(?i)\b(?:you (?:can|may)|it['’]?s (?:fine|ok(?:ay)?) to|feel free to|no need to"
    r"|you do ?n['’o]*t (?:need|have) to) ([^.,;]+)|([^.,;]+) (?:is|are) (?:fine|ok(?:ay)?)\b"
)
_SECOND_THOUGHTS = re.compile(
    r"(?i)\b(?:actually|changed my mind|second thoughts?|i was wrong|after all|my bad|instead"
    r"|any ?more|no longer|(?:go|switch) back)\b|[还還]是|改[用回成]"
)
_JUST_ONCE = re.compile(r"(?i)\b(?:this (?:one )?(?:time|once|case)|for now|here)\b|[这這]次")
_BACK_TO = re.compile(r"(?i)\b(?:let['’]?s )?(?:go|switch)(?: back)? (?:to|with)\b|[还還]是|改|吧")


def reversals(event: Event, typed_before: Callable[[], Sequence[Event]]) -> Iterator[Finding]:
    """`typed_before` reads the session's earlier messages, which few messages need."""
    if not is_typed(event):
        return
    sentences, own = sentences_of(event), list(laid_down(event))
    regrets = bool(_SECOND_THOUGHTS.search(event.text)) and not _JUST_ONCE.search(event.text)
    cancels = [n for n, sentence in enumerate(sentences) if _TAKES_BACK_THE_LAST.match(sentence)]
    if not (own or regrets or cancels or any(map(_TAKES_BACK_ONE.search, sentences))):
        return
    earlier = typed_before()
    for message in (*earlier, event):
        for old in laid_down(message):
            start = int(old.part) + 1 if message is event else 0
            is_last = message is event or (message is earlier[-1] and 0 in cancels)
            later_rules = [new.claim for new in own if int(new.part) >= start]
            if (
                (is_last and start in cancels)
                or any(_names(sentence, old.claim) for sentence in sentences[start:])
                or any(_opposes(rule, old.claim) for rule in later_rules)
                or (regrets and any(_lifts(sentence, old.claim) for sentence in sentences[start:]))
            ):
                yield replace(old, part=f"undoes {message.id} {old.part}", withdraws=True)


def _names(sentence: str, claim: str) -> bool:
    named = _TAKES_BACK_ONE.search(sentence)
    return bool(named and stems(named[1]) & stems(claim))


def _opposes(sentence: str, claim: str) -> bool:
    return relation(gist(sentence), gist(claim)) is Relation.OPPOSED


def _lifts(sentence: str, claim: str) -> bool:
    words = stems(claim)
    allowed = (stems(match[1] or match[2]) for match in _ALLOWS.finditer(sentence))
    plain = _SECOND_THOUGHTS.sub(" ", _BACK_TO.sub(" ", sentence).replace("instead of", "not"))
    return _opposes(plain, claim) or any(2 * len(words & some) >= len(words) for some in allowed)
