"""The only layers that are worded as things to follow: a person stands behind every item."""

from collections.abc import Iterator, Sequence

from waypost.beliefs.model import Status
from waypost.beliefs.rules import Mode, Rule
from waypost.beliefs.wording import Relation, gist, related
from waypost.reentry.compose import Item
from waypost.reentry.layers.ranks import Rank
from waypost.reentry.sources import Sources
from waypost.text import counted

_BEST = 8
_LEAD_IN = {Mode.AUGMENT: "", Mode.OVERRIDE: "Overrides other guidance: ", Mode.BLOCK: "Blocked: "}


def rules(sources: Sources) -> Iterator[Item]:
    for place, rule in enumerate(sources.rules):
        stronger = _overriding(rule.text, sources.rules[:place])
        reason = f"a {rule.scope} rule of priority {rule.priority}"
        yield Item(
            "rules",
            rule.ref,
            rule_in_words(rule),
            Rank.RULE,
            f"overridden by {stronger}" if stronger else reason,
            withheld=bool(stronger),
            session=rule.session,
        )


def promoted_beliefs(sources: Sources) -> Iterator[Item]:
    promoted = [belief for belief in sources.beliefs if belief.status is Status.PROMOTED]
    for place, belief in enumerate(promoted):
        rule = _overriding(belief.claim, sources.rules)
        seen = f"seen in {counted(belief.sessions, 'session')}" if belief.sessions else "your own"
        yield Item(
            "beliefs",
            belief.ref,
            belief.claim,
            Rank.BEST_BELIEFS if place < _BEST else Rank.OTHER_BELIEFS,
            f"overridden by {rule}" if rule else f"a promoted {belief.kind}, {seen}",
            withheld=bool(rule),
        )


def rule_in_words(rule: Rule) -> str:
    when = f" (when {rule.trigger})" if rule.trigger else ""
    return f"{_LEAD_IN[rule.mode]}{rule.text}{when}"


def _overriding(text: str, rules: Sequence[Rule]) -> str | None:
    """The first rule that holds everywhere, overrides, and says otherwise than `text`."""
    strong = [r for r in rules if r.mode is not Mode.AUGMENT and not (r.trigger or r.session)]
    opposed = strong and related(gist(text), [gist(r.text) for r in strong], Relation.OPPOSED)
    return strong[opposed[0]].ref if opposed else None
