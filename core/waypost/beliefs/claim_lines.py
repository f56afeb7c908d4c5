"""Claims as a script or an agent sends them: one JSON object a line, the best first."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Annotated, Any

from pydantic import BaseModel, BeforeValidator, ValidationError

from waypost.beliefs.claims import ProposedClaim
from waypost.beliefs.model import Belief, Kind, Quote
from waypost.beliefs.proposing import Proposals, Proposed
from waypost.errors import InputError
from waypost.events.jsonl import lines_of, objects
from waypost.events.records import Text
from waypost.limits import MOST_CLAIMS
from waypost.text import one_line

_Several = Annotated[
    tuple[Text, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]
_CAUSES = {"missing": "is missing", "tuple_type": "should be a list of texts"}


class _Line(BaseModel):
    claim: Text
    kind: Annotated[Kind, BeforeValidator(lambda word: str(word).strip().lower())]
    quotes: _Several
    why: Text = ""
    paths: _Several = ()
    steps: _Several = ()


@dataclass(frozen=True)
class RefusedLine:
    line: int
    claim: str
    """Empty if the line has none that can be read."""
    reason: str


@dataclass(frozen=True)
class ProposedLines:
    beliefs: Sequence[Belief]
    refused: Sequence[RefusedLine]
    is_unreadable: bool
    """There were lines, and none had the form of a claim."""


def propose_lines(proposals: Proposals, stream: IO[bytes]) -> ProposedLines:
    """A line that cannot be used is refused by itself."""
    claims: list[ProposedClaim] = []
    bad: list[RefusedLine] = []
    numbers: defaultdict[str, list[int]] = defaultdict(list)
    for number, raw in _objects(stream, bad):
        given = {key.strip().lower(): value for key, value in raw.items() if value is not None}
        text = given["claim"] if isinstance(given.get("claim"), str) else ""
        shown = proposals.refusal(text.encode(errors="replace").decode(), (), "").claim
        try:
            claims.append(_claim(given))
            numbers[shown].append(number)
        except InputError as error:
            bad.append(RefusedLine(number, shown, str(error)))
    proposed = proposals.propose(claims) if claims else Proposed()
    refused = [RefusedLine(numbers[r.claim].pop(), r.claim, r.reason) for r in proposed.refused]
    in_order = sorted((*bad, *refused), key=lambda each: each.line)
    return ProposedLines(proposed.beliefs, in_order, is_unreadable=bool(bad) and not claims)


def _objects(stream: IO[bytes], bad: list[RefusedLine]) -> Iterator[tuple[int, Mapping[str, Any]]]:
    """Nothing is stored until all is read, so input that is too long is refused whole."""

    def counted_lines() -> Iterator[str]:
        filled = 0
        for line in lines_of(stream, strict=True):
            if (filled := filled + bool(line.strip())) > MOST_CLAIMS:
                raise InputError(
                    f"There are over {MOST_CLAIMS:,} lines, so nothing was proposed. "
                    "Send the best of them."
                )
            yield line

    return objects(counted_lines(), lambda number, why: bad.append(RefusedLine(number, "", why)))


def _claim(given: Mapping[str, Any]) -> ProposedClaim:
    """Raises `InputError`, which never repeats a value: it may be a secret."""
    try:
        line = _Line.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = _CAUSES.get(problem["type"]) or one_line(problem["msg"]).partition(" ")[2]
        raise InputError(f"`{problem['loc'][0]}` {cause}") from None
    quotes = tuple(map(Quote, line.quotes))
    return ProposedClaim(line.claim, line.kind, quotes, line.why, line.paths, line.steps)
