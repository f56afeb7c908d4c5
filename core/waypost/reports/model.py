"""What every report is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

FEWEST_FOR_A_SHARE = 10


class Rating(StrEnum):
    GOOD = "good"
    ATTENTION = "needs attention"
    UNKNOWN = "not enough evidence"


@dataclass(frozen=True)
class Measure:
    name: str
    """Its key in JSON."""
    label: str
    count: int
    out_of: int | None = None

    @property
    def share(self) -> float | None:
        """None where the whole is too small for a percentage to mean anything."""
        whole = self.out_of or 0
        return self.count / whole if whole >= FEWEST_FOR_A_SHARE else None

    @property
    def figure(self) -> str:
        """`12`, `3 of 4`, `12 of 40 (30%)`."""
        if self.out_of is None:
            return f"{self.count:,}"
        percent = "" if self.share is None else f" ({self.share:.0%})"
        return f"{self.count:,} of {self.out_of:,}{percent}"


@dataclass(frozen=True)
class Case:
    """One record that a report points to."""

    ref: str
    group: str
    """The heading that it stands under."""
    text: str
    note: str = ""
    refs: tuple[str, ...] = ()
    """The other records that the note names."""


@dataclass(frozen=True)
class Report:
    name: str
    title: str
    rating: Rating
    summary: str
    measures: Sequence[Measure] = ()
    cases: Sequence[Case] = ()
    advice: str = ""
    """What to do about it, or how to get the evidence that it lacks."""

    @property
    def counts(self) -> dict[str, int]:
        return {measure.name: measure.count for measure in self.measures}

    @property
    def enough_evidence(self) -> bool:
        return self.rating is not Rating.UNKNOWN


def rated(*, enough: bool, good: bool) -> Rating:
    return (Rating.GOOD if good else Rating.ATTENTION) if enough else Rating.UNKNOWN
