"""The strategies. To add one, give it a file, a line here and its name in the settings."""

from collections.abc import Callable

from waypost.compaction.plan import Worksheet
from waypost.compaction.strategies.clear import clear
from waypost.compaction.strategies.evict import evict
from waypost.compaction.strategies.evidence import evidence
from waypost.compaction.strategies.summarize import summarize
from waypost.errors import InputError

STRATEGIES: dict[str, Callable[[Worksheet], None]] = {
    "evidence": evidence,
    "summarize": summarize,
    "clear": clear,
    "evict": evict,
}


def names_in(strategy: str) -> list[str]:
    names = [name.strip().lower() for name in strategy.replace("+", ",").split(",")]
    if unknown := [name for name in names if name not in STRATEGIES]:
        raise InputError(
            f"{unknown[0]!r} is not a strategy. Give one of {', '.join(STRATEGIES)}, or several "
            "with commas."
        )
    return names
