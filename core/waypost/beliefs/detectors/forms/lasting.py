"""Forms that say that they hold from now on."""

from waypost.beliefs.detectors.forms.parts import (
    DONT,
    EACH_TIME,
    HENCEFORTH,
    NOT_A_REPORT,
    VERBS,
    YOU_MUST,
    Force,
    form,
)
from waypost.beliefs.model import Kind

LASTING = (
    form(
        Force.STANDING,
        "Remember to bump the version",
        rf"(?:remember|{DONT}\ forget)\ to\ (.+)",
    ),
    form(
        Force.STANDING,
        "Keep in mind, for releases you need to bump the version",
        rf"""(?:remember|(?:keep|bear)\ in\ mind)(?:\ that|[,:])?\ (?:for\ )?
            (\w+?)s?,?\ you\ (?:need\ to|have\ to|must)\ ({VERBS}.+)""",
        r"For \1s, \2",
    ),
    form(
        Force.STANDING,
        "Remember: never push to main",
        rf"""(?:remember|(?:keep|bear)\ in\ mind|(?:new\ )?rule)(?:\ that|\ this)?[,:]?\x20
            (?:{YOU_MUST})?((?:always\ |never\ |{DONT}\ |use\ ).+)""",
    ),
    form(
        Force.STANDING,
        "Remember that staging is read-only",
        rf"""(?:remember|(?:keep|bear)\ in\ mind|{DONT}\ forget|for\ future\ reference)
            (?:\ that|(?:\ this)?[,:])?\ (?!when|how|what|the\ time)(\S+\ \S+\ .+)""",
        kind=Kind.FACT,
    ),
    form(
        Force.STANDING,
        "From now on use pnpm, not npm",
        rf"""{HENCEFORTH}[,:]?\ (?:please\ )?(?:{YOU_MUST})?
            ((?:(?:always|never|only|no|we|{DONT})\b|{VERBS}).+)""",
    ),
    form(
        Force.STANDING,
        "From now on all dates are in UTC",
        r"(?:from\ now\ on|going\ forward)[,:]?\ (\S+\ \S+\ .+)",
    ),
    form(
        Force.STANDING,
        "Use pnpm from now on",
        rf"(?:{YOU_MUST})?((?:{DONT}\ |only\ )?{VERBS}.+?),?\ (?!by\ default){HENCEFORTH}\W*",
    ),
    form(
        Force.STANDING,
        "You should always run the linter before committing",
        rf"(?:{YOU_MUST})?((?:always|never)\ {NOT_A_REPORT}.+)",
    ),
    form(
        Force.STANDING,
        "In migrations, never drop a column",
        rf"""((?:in|for|on|when|before|after|if)\ [^,]{{3,60}}?,?
            \ (?<!\bi\ )(?<!they\ )(?<!\bit\ )(?<!ll\ )(?<!can\ )(?:always|never)\ {VERBS}.+)""",
    ),
    form(Force.STANDING, "Don't ever force-push", rf"{DONT}\ ever\ (.+)", r"Never \1"),
    form(Force.STANDING, "Don't force-push, ever", rf"{DONT}\ (.+?),?\ ever\W*", r"Never \1"),
    form(
        Force.STANDING,
        "I always want a test with a bug fix",
        r"i\ (always|never)\ want\ (?!you\b|to\b)(.+)",
        r"The user \1 wants \2",
    ),
    form(
        Force.STANDING,
        "I never want you to force-push",
        r"i\ (always|never)\ want\ you\ to\ (.+)",
        r"\1 \2",
    ),
    form(
        Force.STANDING,
        "Whenever you change the schema, regenerate the client",
        rf"((?!.*\btime\ i\b){EACH_TIME}(?!\ i\b)[^,]{{3,80}},\ (?:please\ )?{VERBS}.+"
        rf"|{VERBS}.+\ {EACH_TIME}\ (?:you|we|commit|push|change|edit|release).*)",
    ),
)
