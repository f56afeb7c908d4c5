"""Who gets the room: the user, the newest step, open errors, files in play, then the latest."""

from collections.abc import Iterable

from waypost.compaction.calls import abridged, without_encoded
from waypost.compaction.parts import PartKind, Step
from waypost.compaction.plan import Fate, Worksheet
from waypost.compaction.strategies.evidence.digest import Digest, cost_of, errors_cost, ranked_names
from waypost.compaction.strategies.evidence.survey import Survey

# Each is a share of the room that the claims before it have left.
_USER_SHARE, _NEWEST_SHARE, _ERROR_SHARE, _VIEW_SHARE, _DIGEST_SHARE = 0.85, 0.7, 0.15, 0.3, 0.9
_LINES_PER_NAME = 1.5
"""The digest's lines and refs take about half as much again as its names."""
_SMALLEST_CUT = 24
_LONGEST_ARGUMENT = 300
_ATTEMPTS = 6


def evidence(sheet: Worksheet) -> None:
    survey, steps = Survey(sheet), sheet.steps()
    for index, why in survey.stale.items():
        if index not in steps[-1].parts:
            sheet.replace(index, f"[{sheet.ref(index)}: {why}, cleared]", Fate.CLEARED, why)
    if sheet.tokens <= sheet.options.target:
        return
    sheet.note = ""
    names = ranked_names(sheet, survey)
    room = _Room(sheet)
    for newest in [step for step in steps if not step.pinned][-1:]:
        room.keep_users(but=min(sheet.size(newest.parts), room.left * _VIEW_SHARE))
        room.keep_newest(newest)
    room.keep(survey.open_errors, room.left * _ERROR_SHARE)
    room.keep(survey.views, room.left * _VIEW_SHARE)
    wanted = sum(map(cost_of, names)) * _LINES_PER_NAME + errors_cost(survey) + 100
    for_digest = min(wanted, room.left * _DIGEST_SHARE)
    room.keep((*survey.open_errors, *survey.views), room.left - for_digest)
    room.keep((step.parts[0] for step in reversed(steps)), room.left - for_digest)
    for step in steps:
        if step not in room.kept:
            sheet.drop(step, Fate.SUMMARIZED, "an earlier step")
    if sheet.edits:
        sheet.note = _fitted_digest(sheet, survey, names, room.most - sheet.tokens)


def _fitted_digest(sheet: Worksheet, survey: Survey, names: list[str], room: int) -> str:
    """A tokenizer of the caller's may count more than the digest reckons with."""
    reckoned = float(room)
    for _ in range(_ATTEMPTS):
        note = Digest(sheet, survey, reckoned).written(names)
        if (tokens := sheet.count(note)) <= room:
            return note
        reckoned *= 0.97 * room / tokens
    bare = f"[{sheet.ref(min(sheet.edits))} to {sheet.ref(max(sheet.edits))} were compacted.]"
    return bare if sheet.tokens + sheet.count(bare) <= sheet.options.max_tokens else ""


class _Room:
    def __init__(self, sheet: Worksheet) -> None:
        self._sheet, steps = sheet, sheet.steps()
        self._step_of = {index: step for step in steps for index in step.parts}
        self.kept = {step for step in steps if step.pinned}
        pinned = sum(sheet.size(step.parts) for step in self.kept)
        options = sheet.options
        # Headroom is taken from what is free, or a long system prompt would leave nothing.
        self.left = max(int((options.max_tokens - pinned) * (1 - options.headroom)), 0)
        self.most = pinned + self.left

    def keep(self, indexes: Iterable[int], share: float) -> None:
        """The steps of these parts, in this order, as far as they fit."""
        for step in filter(None, map(self._step_of.get, indexes)):
            if step not in self.kept and (size := self._sheet.size(step.parts)) <= share:
                share -= size
                self.left -= size
                self.kept.add(step)

    def keep_users(self, but: float) -> None:
        """All of them. If that is too much, the longest lose their middles: those are pasted."""
        sheet, share = self._sheet, min(self.left * _USER_SHARE, self.left - but)
        said = [i for i in self._step_of if sheet.parts[i].kind is PartKind.USER]
        said = [index for index in said if self._step_of[index] not in self.kept]
        if sheet.size(said) > share:
            self._shorten(said, share * _USER_SHARE, "a long message")
        self.keep((*said[:1], *reversed(said)), share)

    def keep_newest(self, step: Step) -> None:
        """It holds results that the agent has yet to read, or what the user is replying to."""
        sheet, share = self._sheet, self.left * _NEWEST_SHARE
        if step not in self.kept and sheet.size(step.parts) > share:
            for index in step.parts:
                part, mark = sheet.parts[index], f"… [the whole call is {sheet.ref(index)}]"
                if part.kind is PartKind.CALL and part.tokens > share / 2:
                    text = abridged(part.text, mark, _LONGEST_ARGUMENT)
                    sheet.replace(index, text, Fate.SHORTENED, "too long to keep whole")
            kinds = (PartKind.RESULT, PartKind.ASSISTANT)
            long = [index for index in step.parts if sheet.parts[index].kind in kinds]
            rest = sheet.size(step.parts) - sheet.size(long)
            self._shorten(long, share - rest, "too long to keep whole")
        self.keep(step.parts[:1], self.left * _USER_SHARE)

    def _shorten(self, indexes: list[int], share: float, why: str) -> None:
        """Down to one common length, so that the short ones stay whole."""
        sheet = self._sheet
        by_size = sorted(indexes, key=lambda index: sheet.size([index]))
        for place, index in enumerate(by_size):
            most = max(int(share / (len(by_size) - place)), _SMALLEST_CUT)
            part, mark = sheet.parts[index], f"\n[… the whole is {sheet.ref(index)}]\n"
            if sheet.size([index]) > most:
                whole = without_encoded(part.text) or part.text
                room = most - sheet.count(mark) - 2
                half = max(len(whole) * room // max(sheet.count(whole), 1) // 2, 1)
                text = whole[:half] + mark + whole[half:][-half:]
                sheet.replace(index, text, Fate.SHORTENED, why)
            share -= sheet.size([index])
