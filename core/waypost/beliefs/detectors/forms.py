"""The forms in which people lay down a rule, and the claim that each form makes."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from waypost.beliefs.lexicon import TOOL_CHOICES
from waypost.beliefs.model import Kind


class Force(Enum):
    STANDING = auto()
    """Says that it holds from now on."""
    STATED = auto()
    """Says how things are done here."""
    CORRECTING = auto()
    """A rule if it puts the agent right about its way of working; else a request."""
    REQUEST = auto()
    """A rule only if it is asked for again in another session."""


@dataclass(frozen=True, slots=True)
class Form:
    example: str
    pattern: re.Pattern[str]
    claim: str
    """A template over the pattern's groups."""
    force: Force
    kind: Kind


_IMPERATIVES = """
    add amend annotate answer apply ask assume avoid branch build bump call catch change check clean
    close comment commit confirm create declare define delete deploy disable document drop edit
    enable explain export fix follow force format generate give go guess handle hard-?code ignore
    import include indent install introduce keep leave lint log look make mark mention merge mock
    modify move name open pass pin prefer prefix print publish pull push put raise read rebase
    rebuild refactor regenerate release remove rename reply respond restart return reuse review
    rewrite run save send set show sign skip sort split squash start stick stop store suppress
    swallow tag talk tell test throw touch treat type update use validate verify wait work wrap
    write
"""
VERBS = rf"(?:{'|'.join(_IMPERATIVES.split())})\b"
_TOOL = f"`?(?:{'|'.join(sorted(TOOL_CHOICES))})\\b`?"
_DONT = r"(?:do\ ?n['’]?t|do\ not)"
_HENCEFORTH = r"""(?:from\ now\ on|from\ here\ on|going\ forward|in\ (?:the\ )?future|next\ time
    |as\ a\ rule|in\ general|by\ default|for\ future\ reference)"""
_YOU_MUST = r"""(?:(?:you|we)\ (?:should|must|need\ to|have\ to)\ |i\ (?:want|need)\ you\ to\x20
    |(?:make|be)\ sure\ (?:to|(?:that\ )?(?:you|we))\ |(?:can|could|would)\ (?:you|we)\x20
    |let['’]?s\ )(?:please\ |also\ )?"""
_HERE = r"(?:this|the|our)\ (?:project|repo(?:sitory)?|code\ ?base|monorepo|team)"
# "Always fails on CI" and "Never seen that" report; they do not instruct.
_NOT_A_REPORT = r"(?!mind|seen|been|heard|got|had|was|the\b|an?\b|(?!embed)\w+[^e]ed\b|\w+[^su]s\b)"
_EACH_TIME = r"(?:whenever|(?:every|each|any)\ ?time|(?:before|after)\ (?:every|each|any))\b"


def _form(
    force: Force, example: str, pattern: str, claim: str = r"\1", kind: Kind = Kind.PREFERENCE
) -> Form:
    return Form(example, re.compile(pattern, re.IGNORECASE | re.VERBOSE), claim, force, kind)


REUSE = _form(
    Force.STATED,
    "It should use the existing parse_date() helper instead of a regex",
    r"""(?:.{0,60}\ )?(?:re)?use\ (?:the|our)\ existing\ `?([\w.]+\(\)|\w+[_.]\w+|(?<=`)\w+)`?
        (\ \w+)?\ (instead\ of|rather\ than)\ (?!its|this)(.+)""",
    r"Use the existing `\1`\2 \3 \4",
    Kind.CONVENTION,
)
"""The one form that counts in a pasted review too: it points at code that will outlast the task."""

# The first form that matches a whole sentence decides.
FORMS = (
    REUSE,
    _form(
        Force.STANDING,
        "Remember to bump the version",
        rf"(?:remember|{_DONT}\ forget)\ to\ (.+)",
    ),
    _form(
        Force.STANDING,
        "Keep in mind, for releases you need to bump the version",
        rf"""(?:remember|(?:keep|bear)\ in\ mind)(?:\ that|[,:])?\ (?:for\ )?
            (\w+?)s?,?\ you\ (?:need\ to|have\ to|must)\ ({VERBS}.+)""",
        r"For \1s, \2",
    ),
    _form(
        Force.STANDING,
        "Remember: never push to main",
        rf"""(?:remember|(?:keep|bear)\ in\ mind|(?:new\ )?rule)(?:\ that|\ this)?[,:]?\x20
            (?:{_YOU_MUST})?((?:always\ |never\ |{_DONT}\ |use\ ).+)""",
    ),
    _form(
        Force.STANDING,
        "Remember that staging is read-only",
        rf"""(?:remember|(?:keep|bear)\ in\ mind|{_DONT}\ forget|for\ future\ reference)
            (?:\ that|(?:\ this)?[,:])?\ (?!when|how|what|the\ time)(\S+\ \S+\ .+)""",
        kind=Kind.FACT,
    ),
    _form(
        Force.STANDING,
        "From now on use pnpm, not npm",
        rf"""{_HENCEFORTH}[,:]?\ (?:please\ )?(?:{_YOU_MUST})?
            ((?:(?:always|never|only|no|we|{_DONT})\b|{VERBS}).+)""",
    ),
    _form(
        Force.STANDING,
        "From now on all dates are in UTC",
        r"(?:from\ now\ on|going\ forward)[,:]?\ (\S+\ \S+\ .+)",
    ),
    _form(
        Force.STANDING,
        "Use pnpm from now on",
        rf"(?:{_YOU_MUST})?((?:{_DONT}\ |only\ )?{VERBS}.+?),?\ (?!by\ default){_HENCEFORTH}\W*",
    ),
    _form(
        Force.STANDING,
        "You should always run the linter before committing",
        rf"(?:{_YOU_MUST})?((?:always|never)\ {_NOT_A_REPORT}.+)",
    ),
    _form(
        Force.STANDING,
        "In migrations, never drop a column",
        rf"""((?:in|for|on|when|before|after|if)\ [^,]{{3,60}}?,?
            \ (?<!\bi\ )(?<!they\ )(?:always|never)\ {VERBS}.+)""",
    ),
    _form(Force.STANDING, "Don't ever force-push", rf"{_DONT}\ ever\ (.+)", r"Never \1"),
    _form(Force.STANDING, "Don't force-push, ever", rf"{_DONT}\ (.+?),?\ ever\W*", r"Never \1"),
    _form(
        Force.STANDING,
        "I always want a test with a bug fix",
        r"i\ (always|never)\ want\ (?!you\b|to\b)(.+)",
        r"The user \1 wants \2",
    ),
    _form(
        Force.STANDING,
        "I never want you to force-push",
        r"i\ (always|never)\ want\ you\ to\ (.+)",
        r"\1 \2",
    ),
    _form(
        Force.STANDING,
        "Whenever you change the schema, regenerate the client",
        rf"((?!.*\btime\ i\b){_EACH_TIME}(?!\ i\b)[^,]{{3,80}},\ (?:please\ )?{VERBS}.+"
        rf"|{VERBS}.+\ {_EACH_TIME}\ (?:you|we|commit|push|change|edit|release).*)",
    ),
    _form(
        Force.STATED,
        "I'd prefer you use early returns",
        rf"i(?:['’]d|\ would)?\ prefer\ (?:that\ |(?:it\ )?if\ )?you\ (?:to\ )?({VERBS}.+)",
    ),
    _form(Force.STATED, "Only use named exports", r"(only\ (?:ever\ )?use\ (?!the\ )[^?]+)"),
    _form(
        Force.STATED,
        "Make sure to run the tests before committing",
        rf"(?:{_YOU_MUST})?({VERBS}.+\ before\ (?:committing|pushing|merging|releasing))[.!]*",
    ),
    _form(
        Force.STANDING,
        "I prefer small commits",
        r"i\ (?:\w+ly\ |always\ |much\ )?prefer\ (?!the\ |option|(?:it\ )?if|that|when|you)(.+)",
        r"Prefer \1",
    ),
    _form(
        Force.STANDING,
        "I told you to use the staging database",
        rf"(?:i(?:['’]ve|\ have)?\ (?:already\ )?told|didn['’]?t\ i\ tell"
        rf"|how\ many\ times\ .{{0,20}}tell)\ you(?:\ to|[,:])\ ((?:never\ |{_DONT}\ |use\ ).+)",
    ),
    _form(
        Force.STANDING,
        "I told you not to edit generated files",
        r"(?:i(?:['’]ve|\ have)?\ (?:already\ )?told|didn['’]?t\ i\ tell)\ you\ not\ to\ (.+)",
        r"Do not \1",
    ),
    _form(
        Force.STANDING,
        "We use snake_case for table names",
        rf"""((?:in\ {_HERE},?\ |here,?\ )?we\ (?:(?:always|never)\ {VERBS}
            |(?:only\ |{_DONT}\ )?(?:use|prefer|follow|allow)\b(?!\ the\ \w+\ to\ ))[^?]+
            |{_HERE}\ (?:only\ )?(?:uses|follows)\ [^?]+
            |(?:our|the)\ (?:convention|policy)\ (?:here\ )?is\ [^?]+)""",
        kind=Kind.CONVENTION,
    ),
    _form(
        Force.STATED,
        "Migrations must always be reversible",
        r"((?!the\ |i\ )(?:\S+\ ){1,4}(?:must|should)\ (?:always|never)\ [^?]+"
        r"|(?:all|every)\ (?:\S+\ ){1,4}must\ [^?]+)",
        kind=Kind.CONVENTION,
    ),
    _form(
        Force.STATED,
        "We dropped the v1 routes on purpose",
        r"((?!i\ )[^?]+\ (?:on\ purpose|by\ design|is\ intentional)\W*"
        r"|we\ (?:deliberately|intentionally)\ [^?]+)",
        kind=Kind.FACT,
    ),
    _form(
        Force.STATED,
        "Use uv instead of pip",
        rf"""(?:{_YOU_MUST})?((?:{_DONT}\ )?(?:use|prefer)\ (?:{_TOOL}|tabs|spaces)
            (?:,?\ (?:not|instead|rather|over|for|here|in|to|everywhere)\b[^?]*
              |[;,]\ use\ [^?]+)?)\W*""",
    ),
    _form(
        Force.STANDING,
        "始终使用中文写提交信息",
        r"(?:请|記住|记住)?[，,：:]?((?:以后|今后|始终|一律|永远不要)(?!再说)[^？?]{4,})",
    ),
    _form(
        Force.CORRECTING,
        "Shouldn't you use the logger instead of print?",
        rf"""(?:shouldn['’]?t\ (?:you|we)|why\ (?:not|(?:did|do)n['’]?t\ (?:you|we)))
            \ (?:just\ )?({VERBS}.+)""",
    ),
    _form(
        Force.CORRECTING,
        "Can you not add comments to every line?",
        rf"""(?:(?:can|could)\ (?:you|we)\ (?:please\ )?not|(?:you|we)\ should(?:n['’]?t|\ not)
            |{_DONT})\ ({VERBS}.+)""",
        r"Do not \1",
    ),
    _form(
        Force.CORRECTING,
        "Stop adding emojis to commit messages",
        rf"(?:{_YOU_MUST})?(?:stop|avoid)\ (\w+ing\ .+)",
        r"Avoid \1",
    ),
    _form(
        Force.CORRECTING,
        "Fixtures belong in conftest.py",
        r"((?:\S+\ ){0,2}\w+s\ (?:should\ )?(?:go|belong|live)\ (?:in|under|next\ to)\ [^?]+)",
        kind=Kind.CONVENTION,
    ),
    _form(
        Force.CORRECTING,
        "Use the logger rather than print",
        rf"(?:{_YOU_MUST})?((?:use|prefer)\ .+(?:,\ not|\ instead\ of|\ rather\ than)\ .+)",
    ),
    _form(
        Force.REQUEST,
        "Once it is merged, delete the branch",
        rf"""(?:if|when|once)\ (it['’]?s|it\ is)\ ([\w\ ]{{3,40}}?),?
            \ (?:feel\ free\ to\ |please\ |you\ can\ )?({VERBS}.+?)[\s.!?]*""",
        r"\3 once it is \2",
    ),
    _form(
        Force.REQUEST,
        "Could you update the changelog too?",
        rf"""(?:{_YOU_MUST}|you\ forgot\ to\ |you\ can\ )?({VERBS}.+?)
            (?:,?\ (?:too|as\ well|again))?[\s.!?]*""",
    ),
    _form(
        Force.REQUEST,
        "Before you commit, run the formatter",
        rf"((?:before|after|when|once)\ [^,]{{3,60}},\ {VERBS}.+)",
    ),
)
