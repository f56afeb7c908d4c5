"""Standing instructions: what the person said, in so many words, should hold from now on.

Corrections and requests are left to a model. Most of them belong to one task, and their words do
not tell which.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from waypost.beliefs.detectors.claims import stands_alone, tidy, without_opening
from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.detectors.forms import FORMS, Form
from waypost.beliefs.detectors.sentences import echoes_a_tool, typed_sentences
from waypost.beliefs.lexicon import TOOL_CHOICES
from waypost.events.model import Event
from waypost.events.vocabulary import TYPED, Cue

MOST_SENTENCES = 20
LONGEST_CLAIM = 220
LONGEST_REMARK = 600
"""A longer message is a plan or a prompt, whose "always" and "never" end with its task."""
STRENGTH = 0.85

_SAYS_IT_LASTS = re.compile(
    r"""(?ix) \b (?: from\ (?:now|here)\ on | (?:going|moving)\ forward | in\ (?:the\ )?future
      | in\ (?:this|our)\ (?:project|repo|repository|code\ ?base) ) \b
    | 以[后後] | 今[后後] | 往[后後] | [从從][现現]在"""
)
_ANNOUNCES_RULES = re.compile(r"(?i).{0,60}\b(?:rules|conventions|preferences)\b.{0,40}[:\n]")
_SETS_A_TASK = re.compile(
    r"""(?ix) (?:(?:can|could)\ you\ |let['’]?s\ )? (?: add | implement | write | create | build
      | make | change | fix | refactor | update | remove | generate | convert | design ) \b
    | [请請帮幫我]* (?: 实现 | 實[作現] | 添加 | 新增 | 加 | 修 | [写寫] | 改 )"""
)
_SETS_A_ROLE = re.compile(r"(?i)\W*(?:you are|you['’]re|act as) (?:an?|the) |\W*你是")
_WAY_OF_WORKING = re.compile(
    rf"""(?ix) \b (?: tests? | mock\w* | commit\w* | push\w* | branch\w* | rebas\w+ | squash\w*
      | prs? | pull\ requests? | docstrings? | changelog | lint\w* | formatter | dependenc\w+
      | type\ (?:hints?|annotations?) | imports? | migrations? | generated | secrets? | deploy\w*
      | releases? | {"|".join(sorted(TOOL_CHOICES))} ) \b | 提交 | [测測][试試] | 分支"""
)
_ASKS = re.compile(r"(?i)(?!(?:can|could|would) you).*[?？]\W*$|.*[吗嗎呢][。\W]*$")
_REVIEW = re.compile(  # what review bots and reviewers write
    r"(?im)^\W{0,6}(?:(?:low|medium|high|critical) severity|severity:"
    r"|nit(?:pick)?:|potential issue)"
    r"|(?:^|[.,] )consider \w+ing\b|\blines? \d+-\d+"
)
_REASON = re.compile(r"(?:,|;| [—–-]+) | (?=because |since |or (?:else|it) )")
_EXCEPTION = re.compile(
    r"(?i)\b(?:if|when|unless|except|until|only|but|now|yet|today|time|i|later)\b"
)
_OPENS_WITH_A_CONDITION = re.compile(r"(?i)(?:when\w*|in|for|on|before|after|every|each|any)\b")
_THINKS_ALOUD = re.compile(
    r"(?i)\b(?:i (?:think|guess|wonder|mean|feel)|not sure|etc|or something)\b|\.\.|…|\?"
)


def instructions(event: Event, before: Sequence[Event]) -> Iterator[Finding]:
    for finding in laid_down(event):
        # A short message is the person's own, even if a file says the same.
        if len(event.text) <= LONGEST_CLAIM or not echoes_a_tool(finding.claim, before):
            yield finding


def is_typed(event: Event) -> bool:
    return event.type in TYPED and not event.thread and event.cue not in (Cue.COMMAND, Cue.CHOICE)


def sentences_of(event: Event) -> list[str]:
    """A finding's `part` is its place among these."""
    return [without_opening(s) for s in islice(typed_sentences(event.text), MOST_SENTENCES)]


def laid_down(event: Event) -> Iterator[Finding]:
    if not is_typed(event) or _SETS_A_ROLE.match(event.text):
        return
    sentences = sentences_of(event)
    for place, sentence in enumerate(sentences):
        form, claim = _read(sentence)
        if form and claim and _outlasts_its_task(sentence, sentences, event):
            yield Finding(
                kind=form.kind,
                claim=claim,
                evidence=(event,),
                strength=STRENGTH,
                part=str(place),
                explicit=form.explicit,
            )


def _read(sentence: str) -> tuple[Form | None, str]:
    for form in () if _ASKS.match(sentence) or sentence.endswith((":", "：")) else FORMS:
        if match := form.pattern.fullmatch(sentence):
            return form, _standing_part(match.expand(form.claim))
    return None, ""


def _standing_part(words: str) -> str:
    """The claim, less a closing reason that leans on the conversation. An exception must stay."""
    claim, reason = tidy(words), _REASON.search(words)
    if reason and not _is_fit(claim):
        is_needed = _EXCEPTION.search(words, reason.start()) or _OPENS_WITH_A_CONDITION.match(words)
        claim = "" if is_needed else tidy(words[: reason.start()])
    return claim if _is_fit(claim) else ""


def _is_fit(claim: str) -> bool:
    is_plain = 0 < len(claim) <= LONGEST_CLAIM and not _THINKS_ALOUD.search(claim)
    return is_plain and stands_alone(claim)


def _outlasts_its_task(sentence: str, sentences: Sequence[str], message: Event) -> bool:
    """In "Add retries to the client. Never retry a POST", the rule is part of the feature."""
    if _REVIEW.search(message.text, 0, LONGEST_REMARK * 4):
        return False
    if _SAYS_IT_LASTS.search(sentence) or _ANNOUNCES_RULES.match(message.text):
        return True
    if len(message.text) > LONGEST_REMARK:
        return False
    is_about_a_task = message.cue is Cue.ANSWER or any(map(_SETS_A_TASK.match, sentences))
    return not is_about_a_task or bool(_WAY_OF_WORKING.search(sentence))
