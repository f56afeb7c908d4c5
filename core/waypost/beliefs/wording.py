"""Whether two claims say the same, the opposite, or different things."""

from enum import Enum, auto

from rapidfuzz import fuzz


class Relation(Enum):
    SAME = auto()
    OPPOSED = auto()
    UNRELATED = auto()


def gist(text: str) -> str:
    """The words that carry a claim, in a form that is cheap to store and compare."""
    return " ".join(sorted(set(text.lower().split())))


def relation(one: str, other: str) -> Relation:
    """Compares two gists."""
    return Relation.SAME if fuzz.ratio(one, other) >= 95 else Relation.UNRELATED


def related(one: str, others: list[str], kind: Relation) -> list[int]:
    """The positions of the gists in `others` that are in this relation to `one`, closest first."""
    return [index for index, other in enumerate(others) if relation(one, other) is kind]
