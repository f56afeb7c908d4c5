"""The note that stands for what was removed: a line for each step, with its refs.

Lines come first, since they carry meaning. Then come the names that are nowhere else in the
context, each beside the ref of the latest piece that held it.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from waypost.compaction.parts import PartKind
from waypost.compaction.plan import Worksheet, as_summary
from waypost.compaction.strategies.evidence.names import is_path, names_in, within
from waypost.compaction.strategies.evidence.survey import Survey
from waypost.text import estimate_tokens, one_line

_LEAD = "Earlier steps, {} to {}, were compacted; braces list names in them. Waypost shows any ref."
_LONGEST_LINE = 300
_LONGEST_ERROR = 160
_FIGURES = re.compile(r"(?<![A-Za-z\d])\d+")
_REFS_SHARE = 0.12
# A name that someone chose to write is far likelier to be needed than one that a tool printed.
_WEIGHTS = {PartKind.USER: 6.0, PartKind.ASSISTANT: 5.0, PartKind.CALL: 4.0}
_GOAL_WEIGHT, _IN_PLAY_WEIGHT, _STALE_WEIGHT, _PLAIN_WORD_WEIGHT = 3.0, 2.0, 0.5, 0.3

Line = tuple[int, str]


def cost_of(text: str) -> float:
    """In fractions of a token, since rounding each name up would waste a fifth of the room."""
    return (len(text) + 1) / 4 if text.isascii() else estimate_tokens(text) + 1


def errors_cost(survey: Survey) -> float:
    """Of saying each unsettled error once."""
    shapes = {_shape(line) for index in survey.unsettled for line in survey.errors[index]}
    return sum(map(cost_of, shapes))


def _shape(error: str) -> str:
    """Lines that differ only in a time or a count are one."""
    return _FIGURES.sub("", one_line(error, _LONGEST_ERROR))


def ranked_names(sheet: Worksheet, survey: Survey) -> list[str]:
    """By how likely each is to be needed again, for its length."""
    merits: dict[str, float] = defaultdict(float)
    in_play = {*survey.views, *survey.failures}
    for index, names in enumerate(survey.names):
        weight = _WEIGHTS.get(sheet.parts[index].kind, 1.0)
        weight *= _IN_PLAY_WEIGHT if index in in_play else 1.0
        weight *= _STALE_WEIGHT if index in survey.stale else 1.0
        # One among thousands in a listing matters less than one among ten.
        weight *= (0.3 + index / len(sheet.parts)) / math.log(len(names) + 8)
        for name in names:
            merits[name] += weight
    wanted = {word for word in survey.goal.lower().split() if len(word) > 3}

    def merit(name: str) -> float:
        weight = _PLAIN_WORD_WEIGHT if name.isalpha() and name[1:].islower() else 1.0
        weight *= _GOAL_WEIGHT if not wanted.isdisjoint(within(name.lower())) else 1.0
        return merits[name] * weight / (cost_of(name) ** (0.5 if is_path(name) else 1))

    return sorted(merits, key=merit, reverse=True)


class Digest:
    def __init__(self, sheet: Worksheet, survey: Survey, room: float) -> None:
        self._sheet, self._survey, self._room = sheet, survey, room
        self._removed = sorted(sheet.edits)
        self._lines: dict[int, list[str]] = defaultdict(list)
        self._names: dict[int, list[str]] = defaultdict(list)
        self._said: set[str] = set()
        self._known: set[str] = set()
        kept = (lines for index, lines in survey.errors.items() if index not in sheet.edits)
        self._errors_said = {_shape(line) for lines in kept for line in lines}
        self._cited: set[int] = set()
        for index, names in enumerate(survey.names):
            edit = sheet.edits.get(index)
            self._learn(names_in(edit.text or "") if edit else names)

    def written(self, names: Iterable[str]) -> str:
        sheet, survey, whole = self._sheet, self._survey, self._room
        lead = _LEAD.format(sheet.ref(self._removed[0]), sheet.ref(self._removed[-1]))
        self._room -= cost_of(as_summary(lead))
        gone = list(filter(sheet.is_gone, self._removed))
        if (refs := sum(cost_of(sheet.ref(index)) for index in gone)) <= whole * _REFS_SHARE:
            self._cited.update(gone)
            self._room -= refs
        self._add_errors(survey.open_errors, whole * 0.2, most=3)
        self._add(self._attempts(), whole * 0.08)
        self._add(survey.decisions(), whole * 0.15)
        self._add_errors(survey.unsettled, whole * 0.25)
        self._add_errors(survey.errors, whole * 0.15)
        self._add(self._conclusions(), whole * 0.07)
        self._add(self._calls(), whole * 0.12)
        self._add_names(names)
        self._add(survey.decisions(), self._room)
        self._add_errors(survey.errors, self._room)
        self._add(self._calls(), self._room)
        self._add(self._remarks(), self._room)
        return as_summary("\n".join((lead, *self._rows())))

    def _add(self, lines: Iterable[Line], share: float) -> None:
        for index, text in lines:
            line = one_line(text, _LONGEST_LINE)
            if index not in self._sheet.edits or not line or line in self._said:
                continue
            if (cost := self._cost(index, line) + 0.5) <= min(share, self._room):
                share -= cost
                self._spend(index, cost)
                self._lines[index].append(line)
                self._said.add(line)
                self._learn(names_in(line))

    def _add_names(self, names: Iterable[str]) -> None:
        holder = {name: index for index in self._removed for name in self._survey.names[index]}
        for name in names:
            if name in holder and name not in self._known:
                index = holder[name]
                cost = self._cost(index, name) + 0.5 * (index not in self._names)
                if cost <= self._room:
                    self._spend(index, cost)
                    self._names[index].append(name)
                    self._learn([name])

    def _cost(self, index: int, text: str) -> float:
        return cost_of(text) + (0 if index in self._cited else cost_of(self._sheet.ref(index)))

    def _spend(self, index: int, cost: float) -> None:
        self._room -= cost
        self._cited.add(index)

    def _learn(self, names: Iterable[str]) -> None:
        for name in names:
            self._known.update(within(name) if is_path(name) else (name,))

    def _add_errors(self, results: Iterable[int], share: float, most: int | None = None) -> None:
        """Every result's first line before any second one, so that a long log starves no other."""
        survey, floor = self._survey, self._room - share
        removed = [index for index in results if index in self._sheet.edits]
        for turn in zip_longest(*(survey.errors[index][:most] for index in removed), fillvalue=""):
            for index, line in zip(removed, turn, strict=True):
                if line and (shape := _shape(line)) not in self._errors_said:
                    before = self._room
                    self._add([(index, self._worded(index, line))], self._room - floor)
                    self._errors_said.update([shape] * (self._room < before))

    def _worded(self, index: int, error: str) -> str:
        if index in self._lines or index not in self._survey.failures:
            return one_line(error, _LONGEST_ERROR)
        return f"{'open error' if index in self._survey.open_errors else 'failed'}: {error}"

    def _attempts(self) -> Iterator[Line]:
        """The calls whose errors are open."""
        for call in map(self._sheet.outline.call_of.get, self._survey.open_errors):
            if call is not None:
                yield call, self._sheet.uses[call].label

    def _conclusions(self) -> Iterator[Line]:
        """How each reply that ended a turn opened."""
        parts = self._sheet.parts
        for index in reversed(self._removed):
            ends_turn = index + 1 < len(parts) and parts[index + 1].by_user
            if ends_turn and parts[index].kind is PartKind.ASSISTANT:
                yield from ((index, line) for line in self._survey.sentences(index)[:2])

    def _calls(self) -> Iterator[Line]:
        """What changed files comes before what only looked."""
        uses = self._sheet.uses
        calls = [i for i in reversed(self._removed) if self._sheet.parts[i].kind is PartKind.CALL]
        for index in sorted(calls, key=lambda index: not uses[index].writes):
            yield index, uses[index].label

    def _remarks(self) -> Iterator[Line]:
        for index in reversed(self._removed):
            if self._sheet.parts[index].kind in (PartKind.ASSISTANT, PartKind.NOTE):
                yield from ((index, line) for line in self._survey.sentences(index))

    def _rows(self) -> Iterator[str]:
        for step in self._sheet.outline.steps:
            if cited := [index for index in step.parts if index in self._cited]:
                yield " ".join(map(self._entry, cited))

    def _entry(self, index: int) -> str:
        names = f"{{{' '.join(self._names[index])}}}" if index in self._names else ""
        lines = " | ".join(self._lines.get(index, ()))
        return " ".join(filter(None, (self._sheet.ref(index), lines, names)))
