"""The forms in which people say that something holds from now on, and the claim that each makes."""

import re
from dataclasses import dataclass
from functools import cached_property

from waypost.beliefs.lexicon import TOOL_CHOICES
from waypost.beliefs.model import Kind


@dataclass(frozen=True)
class Form:
    example: str
    expression: str
    claim: str = r"\1"
    """A template over the pattern's groups."""
    kind: Kind = Kind.PREFERENCE
    explicit: bool = True
    """It is put as a rule, and so the policy `auto` need not see it twice."""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Compiled at first use, as every command pays for what is done at import."""
        return re.compile(self.expression, re.IGNORECASE | re.VERBOSE)


# Any word but these may be a verb: "Never in prod" and "Always fails on CI" give no order.
_VERB = r"""(?! (?: mind | seen | been | heard | done | got | had | was | were | is | has | thought
      | knew | saw | said | again | ever | always | never | not? | the | an? | my | our | your | any
      | all | more | in | on | at | to | for | of | with | by | from | as | when | if | and | or
      | but | so | i | we | you | he | she | they | it | there | here | what | how | why | good
      | nice | happy | glad | true | false | null | empty | can | could | will | would | may
      | should | must | get\ an? | (?!embed)\w+[^e]ed | \w+[^su\W]s | \w{3,}ing ) \b )
    [a-z][a-z-]+"""
_ORDER = rf"{_VERB}(?:\ [^\W_].*|\ [`'\"./~$-]\S.*|[.!]*)"
_DONT = r"(?:do\ ?n['’]?t|do\ not)"
_RULE = rf"(?:(?:always|never|only|{_DONT})\ )?{_ORDER}"
_YOU_MUST = r"""(?:(?:(?:you|we)\ (?:should|must|need\ to|have\ to)|i\ (?:want|need)\ you\ to
    |(?:make|be)\ sure\ (?:to|(?:that\ )?(?:you|we))|(?:can|could|would)\ you|let['’]?s)
    \ (?:please\ |also\ )?)?"""
_FROM_NOW_ON = r"(?:from\ now\ on|from\ here\ on|going\ forward|moving\ forward)"
_REMEMBER = r"(?:remember|(?:new\ )?rule(?=:)|for\ future\ reference)"
_HERE = r"(?:this|the|our)\ (?:project|repo(?:sitory)?|code\ ?base|monorepo|team)"
_TOOL = f"`?(?:{'|'.join(sorted(TOOL_CHOICES))})\\b`?"
_EACH_TIME = r"""(?:whenever|(?:every|each|any)\ ?time)\ (?:you|we)\b
    (?!['’]re|\ (?:are|can|like|want|feel|(?:get|have|find)\ (?:a|the|some|time))\b)"""

FORMS = (
    Form(
        "You should always run the linter before committing",
        rf"{_YOU_MUST}((?:always|never(?:\ ever)?)\ {_ORDER})",
    ),
    Form(
        "In migrations, never drop a column",
        rf"""((?:(?:in|for|on)\ (?:{_HERE}|(?!the\b|an?\b|now|my\b|example)[^,]{{2,40}})
            |(?:when|before|after)\ (?:you\b|\w+ing\b)[^,]{{0,60}}),
            \ (?:always|never)\ {_ORDER})""",
    ),
    Form("Don't ever force-push", rf"{_DONT}\ ever\ ({_ORDER})", r"Never \1"),
    Form("Don't force-push, ever", rf"{_DONT}\ ({_VERB}.*?),?\ ever\W*", r"Never \1"),
    Form(
        "From now on use pnpm, not npm",
        rf"""(?:{_FROM_NOW_ON}|in\ (?:the\ )?future|as\ a\ (?:general\ )?rule)
            [,:]?\ (?:please\ )?{_YOU_MUST}({_RULE})""",
    ),
    Form(
        "From now on all dates are in UTC",
        rf"{_FROM_NOW_ON}[,:]?\ ((?:all|every|no|we\ {_VERB}|\w+[^su\W]s)\ \S+.*)",
    ),
    Form(
        "Use pnpm from now on",
        rf"""{_YOU_MUST}((?:(?:only|{_DONT})\ )?{_VERB}\ [^,]+?(?:,\ not\ \S+?)?)
            ,?\ {_FROM_NOW_ON}\W*""",
    ),
    Form(
        "Whenever you change the schema, regenerate the client",
        rf"({_EACH_TIME}[^,]{{3,80}},\ (?:please\ )?{_RULE})",
    ),
    Form(
        "Remember: never push to main",
        rf"""{_REMEMBER}(?:\ that|\ this|\ to)?[,:]?\ {_YOU_MUST}
            ((?:always|never|{_DONT})\ {_ORDER}|use\ .+)""",
    ),
    Form(
        "Remember to run the linter before committing",
        rf"""(?:remember|{_DONT}\ forget)\ to\ ({_VERB}(?:\ .+)?
            \ (?:(?:before|after|when)\ (?:\w+ing|every|each|any)\b|{_EACH_TIME}).*)""",
    ),
    Form(
        "Remember that staging is read-only",
        rf"""{_REMEMBER}(?:\ that|(?:\ this)?:|,(?=\ we\ ))\ (?!when|how|what|time|you)
            (?=.{{,140}}$)(?!.*\b(?:was|were|had|did|just|already|still|needs?\ to)\b)
            (\S+\ \S+\ .+)""",
        kind=Kind.FACT,
    ),
    Form(
        "I prefer small commits",
        r"""i\ (?:\w+ly\ |always\ |much\ )?prefer
            \ (?!.*\b(?:the|an?|option|approach|your?|if|it|one|here)\b)(?=[a-z`])(\S+\ .+)""",
        r"Prefer \1",
    ),
    Form(
        "We use snake_case for table names",
        rf"""((?:in\ {_HERE},?\ )?we\ (?:(?:always|never)\ (?!.*(?:\bthe\b|,\ so\b)){_ORDER}
              |(?:only\ |{_DONT}\ )?use\ (?!the\b|an?\b)[^,]{{1,30}}?
                (?:,\ not\ .+|\ for\ (?!the\b)[^,]+|\ (?:here|everywhere|in\ {_HERE})\W*)
              |never\ (?:mock|commit|push|edit)\ .+)
            |in\ {_HERE},?\ we\ use\ (?!the\b|an?\b)[^,]{{1,60}}
            |our\ (?:convention|policy)\ (?:here\ )?is\ .+)""",
        kind=Kind.CONVENTION,
    ),
    Form(
        "Use uv instead of pip",
        rf"""{_YOU_MUST}(use\ {_TOOL}(?:\ (?:here|in\ {_HERE}))?
            ,?\ (?:not|never|instead\ of|rather\ than)\ {_TOOL})\W*""",
        explicit=False,
    ),
    Form(
        "Don't use npm in this repo",
        rf"((?:only\ |{_DONT}\ )?use\ (?:{_TOOL}|`[^`]+`)\ in\ {_HERE}(?:[,;]\ .+|\W*))",
    ),
    Form(
        "以后提交前先运行测试",
        r"""(?:[请請]?[记記]住[，,：:]?\ ?)?[请請]?
            ((?:以[后後]|今[后後]|往[后後]|[从從][现現]在(?:起|[开開]始))[，,]?
              (?=[^，,]{0,16}?(?:都|[请請]|不要|[别別]|一律|先|必[须須]|[务務]必|[记記]得|[统統]一|只用)|用|使用)
              .{4,}
            |(?:[^，,]{0,12}一律|始[终終](?:使用|用|要|保持|先|在)|永[远遠](?:不要|[别別]|都要|使用|用)
              |千[万萬](?:不要|[别別])|每次[^，,]{1,12}[前后後](?:都要|都?必[须須]|[务務]必)).{2,})""",
    ),
    Form("记住：测试环境是只读的", r"[请請]?[记記]住[，,：:]\ ?(.{5,70})", kind=Kind.FACT),
)
"""The first that matches a whole sentence decides."""
