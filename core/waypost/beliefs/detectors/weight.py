"""How much a sentence counts for: a rule, a request that may recur, or part of one task."""

import re
from dataclasses import dataclass, field

from waypost.beliefs.detectors.forms import TOOL, Force, Form
from waypost.beliefs.lexicon import PRODUCTS
from waypost.beliefs.model import Kind
from waypost.beliefs.wording import stems

LONGEST_FACT = 140
LONGEST_REQUEST = 120
LONGEST_OPENING_REQUEST = 50
"""A longer one that opens a session is its task. If that recurs, it was only sent again."""
LONGEST_REMARK = 500
"""A longer message is the description of a task: its "don't" and "use" belong to that task."""
LONGEST_BRIEFING = 1500
"""In a longer one, such as a pasted plan or prompt, so does its "always"."""

_WAY_OF_WORKING = re.compile(
    r"""(?ix) \b (?: tests? | testing | mock\w* | fixtures? | commit\w* | push\w* | branch\w*
      | rebas\w+ | prs? | pull\ requests? | comments? | docstrings? | docs | document\w*
      | changelog | changesets? | readme | lint\w* | format\w* | type\ (?:hints?|annotations?)
      | dependenc\w+ | imports? | logg\w+ | print\w* | console\.log | emojis? | exceptions?
      | migrations? | generated | secrets? | lock\ ?file | naming | indent\w* | semicolons?
      | patterns? | librar\w+ | helpers? | conventions?
      | deploy\w* | releases? | prod | staging | schemas? | todos? | asserts? | assertions?
      | errors?\ (?:handling|messages?) | (?:raw|inline)\ \w+ | globals? | macros? | annotations?
      | (?:answers|replies|responses|summaries) | venv | virtualenv | docker\w* | containers?
      | vendor\w* | unsafe | panics? | println\w* | lombok | pointers? | namespace | headers
      | transactions? | stash | amend | force.push\w* | squash\w* | by\ hand | manually | anywhere
      | ask(?:ing)? | check\ with | for\ (?:all|every) | everywhere | wildcard | hard.?cod\w+
      | quotes | sudo | production | unwrap | plan | version | co-authored\S* | any\ type ) \b"""
)
_UPKEEP = re.compile(  # a chore or a manner, as against a feature
    r"""(?ix) ^(?: update | bump | regen(?:erate)? | keep | use | do\ not | avoid | restart
      | rebuild | sign | sort | reply | respond | answer | ask ) \b
    | \b (?: before | after | when | once | without | instead\ of | rather\ than | not ) \b"""
)
_TIDIES = re.compile(r"(?:Add|Remove|Delete|Clean up) (?:the |an? )?+\w+ \w.{2,30}")
_ROUTINE = re.compile(  # asked for in every project, and nothing to learn from
    r"""(?ix) (?: fix | commit | push | pull | merge | rebase | deploy | release | go | look | check
      | make\ sure | explain | show | tell | give | read | start | wait | review | work | run | test
      | build | try | (?:create|open|make)\ (?:an?\ |the\ )?(?:new\ )?(?:pr|pull|commit|branch|plan)
      | (?:add|write|update)\ (?:\w+\ ){0,2}tests? ) \b"""
)
_MANNER = re.compile(
    r"(?i)^use |^(?:run|test|build|lint|format|install)\b.* (?:with|via|using|through|inside) \S"
    r"|^(?:keep|put|write|name) (?!the |a |an )\w+(?: \w+)?s "
)
_HABIT = re.compile(
    r"(?i)\b(?:before|after|without|instead of|rather than)\b|with `|\b(?:not|no)\b"
)
_NAMES_A_TOOL = re.compile(rf"(?i)^(?:use|do not (?:use|run)|avoid (?:using|running)) (?:`|{TOOL})")
_SAYS_IT_LASTS = re.compile(
    r"(?i)\b(?:from now on|going forward|in (?:the )?future|remember|prefer|rules?|ever)\b"
)
_MAY_BE_ONE_CASE = re.compile(  # these also introduce a wish for one feature, or a bug report
    r"(?i)i prefer|by default|in general|next time|(?:when|if) (?!you|\w+ing)"
    r"|(?:.*, )?we (?:always|never)"
)
_THIS_ONE = re.compile(  # "Do not delete the test" is about one test
    r"""(?ix) (?: use\ the\ \w+
      | do\ not\ \w+\ (?:the|my)\ (?:\w+\ )?(?:test|comment|import|commit|branch|plan|helper)
      | do\ not\ (?:run|write|add|change|fix)\ (?:the\ |any\ )?tests
      | do\ not\ (?:commit|push|merge|deploy)(?:\ (?:or|and)\ \w+|\ (?:the|any)\ changes)? ) \.$"""
)
_A_TO_DO = re.compile(
    r"(?i)(?:remember|do ?n['’o]*t forget) to (?:remove|delete|close|fix|revert|add) the"
)
_PARTICULAR = re.compile(
    r"(?i)\b(?:the|my|an? (?=\w+ \w+\.)|here)\b(?<!next to the)|\w\.[a-z]{1,4}\b"
)
_PRODUCT = rf"(?:`|\b(?:{'|'.join(sorted(PRODUCTS))})\b)"
_TWO_TOOLS = re.compile(rf"(?i){_PRODUCT}.*\b(?:not|instead of|rather than) {_PRODUCT}")
_TASK = re.compile(
    r"(?i)(?:(?:can|could) you )?(?:add|implement|write|create|build|make|change|fix|refactor)\b"
)


@dataclass
class Occasion:
    """A message, as far as it has been read."""

    text: str
    corrects: bool
    opens_session: bool
    task: set[str] = field(default_factory=set)
    """The words of the work that it has asked for."""

    def read_past(self, sentence: str) -> None:
        if _TASK.match(sentence):
            self.task |= stems(sentence)


def is_about_work(claim: str) -> bool:
    return bool(_WAY_OF_WORKING.search(claim) or _NAMES_A_TOOL.match(claim))


def force_of(form: Form, claim: str, sentence: str, occasion: Occasion) -> Force | None:
    """The force that the form keeps, given what the claim is about and when it was made."""
    if form.force is Force.STANDING:
        return _of_a_standing_rule(form, claim, sentence, occasion)
    if len(occasion.text) > LONGEST_REMARK or _THIS_ONE.match(claim):
        return None
    if form.force is Force.STATED:
        return Force.REQUEST if _specifies_the_task(claim, occasion) else form.force
    if form.force is Force.GENERAL:
        return form.force if is_about_work(claim) else None
    if _is_a_correction(form, claim, occasion):
        return Force.CORRECTING
    return Force.REQUEST if _may_recur(form, claim, occasion) else None


def _of_a_standing_rule(form: Form, claim: str, sentence: str, occasion: Occasion) -> Force | None:
    if form.kind is Kind.FACT and len(claim) > LONGEST_FACT:
        return None  # at such length, "keep in mind" explains the task in hand
    is_particular = _PARTICULAR.search(claim) and not is_about_work(claim)
    if _A_TO_DO.match(sentence) or (is_particular and _MAY_BE_ONE_CASE.match(sentence)):
        return Force.REQUEST
    if _SAYS_IT_LASTS.search(sentence):
        return form.force
    if len(occasion.text) > LONGEST_BRIEFING:
        is_announced = _SAYS_IT_LASTS.search(occasion.text, 0, LONGEST_REQUEST)
        return form.force if is_announced else None
    return Force.REQUEST if _specifies_the_task(claim, occasion) else form.force


def _specifies_the_task(claim: str, occasion: Occasion) -> bool:
    """In "Add retries to the client. Never retry a POST", the rule is part of the feature."""
    return not is_about_work(claim) and not occasion.task.isdisjoint(stems(claim))


def _is_a_correction(form: Form, claim: str, occasion: Occasion) -> bool:
    about_work = is_about_work(claim)
    if form.force is Force.REQUEST:
        return about_work and occasion.corrects and bool(_MANNER.search(claim))
    if _TWO_TOOLS.search(claim):
        return True
    if occasion.corrects:
        return about_work or form.kind is Kind.FACT or " must " in claim
    # With no "the", it is about a class of things. A "do not" may only fence in its task.
    return about_work and not (_PARTICULAR.search(claim) or claim.startswith("Do not"))


def _may_recur(form: Form, claim: str, occasion: Occasion) -> bool:
    longest = LONGEST_OPENING_REQUEST if occasion.opens_session else LONGEST_REQUEST
    if _HABIT.search(claim):
        longest = LONGEST_REQUEST
    elif _ROUTINE.match(claim):
        return False
    is_upkeep = is_about_work(claim) or form.force is Force.CORRECTING or _UPKEEP.search(claim)
    # After the agent's turn, a short "add …" or "remove …" is what it had left undone.
    is_afterthought = not occasion.opens_session and _TIDIES.fullmatch(claim)
    return len(claim) <= longest and bool(is_upkeep or is_afterthought)
