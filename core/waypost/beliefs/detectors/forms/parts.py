"""What a form is, and the pieces from which forms are made."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from waypost.beliefs.lexicon import TOOL_CHOICES
from waypost.beliefs.model import Kind


class Force(Enum):
    STANDING = auto()
    """Says that it holds from now on."""
    STATED = auto()
    """Says how things are done here."""
    GENERAL = auto()
    """A rule if it is about the way of working; else nothing."""
    CORRECTING = auto()
    """A rule if it puts the agent right about its way of working; else a request."""
    REQUEST = auto()
    """A rule only if it is asked for again in another session."""


@dataclass(frozen=True)
class Form:
    example: str
    expression: str
    claim: str
    """A template over the pattern's groups."""
    force: Force
    kind: Kind

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Compiled at first use, as every command pays for what is done at import."""
        return re.compile(self.expression, re.IGNORECASE | re.VERBOSE)


_IMPERATIVES = """
    add amend annotate answer apply ask assume avoid branch build bump call catch change check clean
    close comment commit confirm create declare define delete deploy disable document drop edit
    enable explain export fix follow force format generate give go guess handle hard-?code ignore
    import include indent install introduce keep leave lint log look make mark mention merge mock
    modify move name open pass pin prefer prefix print publish pull push put raise read rebase
    rebuild refactor regenerate release remove rename reply respond restart return reuse review
    rewrite run save send set show sign skip sort split squash start stick stop store suppress
    swallow tag talk tell test throw touch treat type update use validate verify wait work wrap
    write access activate alter assert cache cast clone compile configure connect copy derive
    downgrade echo end execute expose extend fetch hard-?delete hide inject invoke link list load
    lock migrate mutate omit override overwrite panic parse patch place query rely replace require
    reset retry revert seed ship silence specify stage stub sync truncate try turn unwrap upgrade
    regen upload vendor
"""
VERBS = rf"(?:{'|'.join(_IMPERATIVES.split())})\b"
TOOL = f"`?(?:{'|'.join(sorted(TOOL_CHOICES))})\\b`?"
DONT = r"(?:do\ ?n['’]?t|do\ not)"
HENCEFORTH = r"""(?:from\ now\ on|from\ here\ on|going\ forward|in\ (?:the\ )?future|next\ time
    |as\ a\ rule|in\ general|by\ default|for\ future\ reference|moving\ forward|from\ now
    |for\ (?:the\ )?future|for\ next\ time|(?:general\ )?rule\ of\ thumb)"""
YOU_MUST = r"""(?:(?:you|we)\ (?:should|must|need\ to|have\ to)\ |i\ (?:want|need)\ you\ to\x20
    |(?:make|be)\ sure\ (?:to|(?:that\ )?(?:you|we))\ |(?:can|could|would)\ (?:you|we)\x20
    |let['’]?s\ |i['’]d\ like\ you\ to\ |try\ to\ )(?:please\ |also\ )?"""
HERE = r"(?:this|the|our)\ (?:project|repo(?:sitory)?|code\ ?base|monorepo|team)"
# "Always fails on CI" and "Never seen that" report; they do not instruct.
NOT_A_REPORT = (
    r"(?!mind|seen|been|heard|got|get\ an?\b|had|was|the\b|an?\b|(?!embed)\w+[^e]ed\b|\w+[^su]s\b)"
)
EACH_TIME = r"(?:whenever|(?:every|each|any)\ ?time|(?:before|after)\ (?:every|each|any))\b"


def form(
    force: Force, example: str, pattern: str, claim: str = r"\1", kind: Kind = Kind.PREFERENCE
) -> Form:
    return Form(example, pattern, claim, force, kind)
