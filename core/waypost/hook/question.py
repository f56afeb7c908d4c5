"""A prompt as terms, each weighed by how much it tells of what the prompt is about."""

from __future__ import annotations

import re
from itertools import pairwise
from math import log

from waypost.hook.words import ASKED, is_pair, line_key, terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence
    from sqlite3 import Connection

_LONGEST_READ, _MOST_TERMS = 900, 80
_INVOKED = r'(?<!\S)(?:/[a-z][\w:-]*(?![\w/.])|@"[^"\n]*"|@agent-\S+)'
"""A slash command or a subagent says how to work, and not on what."""
_DELEGATES = r"(?i)^\W*(?:run |使用 ?\S* ?(?:sub)?agent)|\b(?:skill|subagent)s?\b"
_LONGEST_ERRAND = 120
_ASKS = tuple("what why how where which when who did do does is are was remind".split())
_GOES_ON = tuple("yes yea yeah yep ok okay sure great good looks go now also then 好 好的".split())
_ROUTINE = frozenset(
    terms(
        """add address agent ahead approve ask branch bug build change check checkout ci clean code
        comment commit continue create current detail discussion doc draft error explain fail
        failure feature feedback file find finish fix follow full happen help implement
        implementation investigate issue item latest launch list main master md merge open origin
        phase plan point pr problem proceed project pull push read ready rebase release remove reply
        request review round run share show start status step task test time understand update
        user verify version work write uncommitted staged stash worktree git github gh readme repo
        skill subagent parallel proper properly multiple different similar recent codebase
        ensure confirm complete correct exactly possible available required existing additional
        一下 可以 目前 現在 现在 問題 问题 更新 修正 檔案 文件 繼續 继续 如果 然後 然后 應該 应该
        整理 討論 讨论 使用 因為 因为 所以 完成 確認 确认 功能 新增 時候 时候 之後 之后"""
    )
)
"""The words of every day's work, in any project."""
_OF_ROUTINE, _OF_A_PAIR, _OF_A_CHORE = 0.2, 0.5, 0.5
_MOST_FOR_A_NAME, _MOST_FOR_AN_ATTACHMENT = 1.5, 0.7


class Question:
    def __init__(self, index: Connection, prompt: str) -> None:
        lines = _own_lines(re.sub(_INVOKED, " ", prompt[:_LONGEST_READ]))
        said = [term for line in lines for term in terms(line)]
        asked = [*dict.fromkeys(said)][:_MOST_TERMS]
        keys = [*asked, *(ASKED + term for term in asked), *map(line_key, lines[:_MOST_TERMS])]
        self._counts = dict(index.execute(f"SELECT * FROM term WHERE term IN {slots(keys)}", keys))
        self._size = index.execute("SELECT count(*) FROM item").fetchone()[0]
        opening = prompt[:20].lower().replace(",", " ").replace("'", " ").split()[:1]
        self.is_asking = prompt.rstrip().endswith(("?", "？")) or any(w in _ASKS for w in opening)
        self.goes_on = any(word.rstrip(".!") in _GOES_ON for word in opening)
        self.phrases = {(a, b) for a, b in pairwise(said) if a != b and a in asked and b in asked}
        self.plain = {term: self._rarity(term) for term in asked}
        """By rarity alone: a memory about pull requests does bear on "make a PR"."""
        self.weights = dict.fromkeys(asked, 0.0)
        # What is typed again and again is a way of working, and no subject.
        for line in lines:
            if self.is_asking or self._counts.get(line_key(line), 0) < 2:
                self._weigh(line)
        self.whole = self.weight(asked)

    def weight(self, among: Iterable[str]) -> float:
        return round(sum(self.weights[term] for term in among), 6)

    def is_held(self, term: str) -> bool:
        return term in self._counts

    def _weigh(self, line: str) -> None:
        if not self.is_asking and len(line) < _LONGEST_ERRAND and re.search(_DELEGATES, line):
            return
        words = [(word, [t for t in terms(word) if t in self.plain]) for word in line.split()]
        routine = [term in _ROUTINE for _, own in words for term in own]
        is_chore = not self.is_asking and sum(routine) * 2 >= len(routine)
        for word, own in words:
            told = {term: self._telling(term) * (_OF_A_CHORE if is_chore else 1) for term in own}
            # A path is one thing, however many words it is made of. The agent reads an attachment.
            most = _MOST_FOR_AN_ATTACHMENT if word.startswith("@") else _MOST_FOR_A_NAME
            whole = sum(weight for term, weight in told.items() if not is_pair(term))
            for term, weight in told.items():
                share = most / whole if whole > most and not is_pair(term) else 1
                self.weights[term] = max(self.weights[term], weight * share)

    def _rarity(self, term: str) -> float:
        """1 for a term that one item has. A small index cannot show that a word is common."""
        among = self._size + 50
        rarity = log(among / max(self._counts.get(term, 0), 1)) / log(among)
        # A pair that no item has mostly lies across two words.
        return rarity * (_OF_A_PAIR / (1 if self.is_held(term) else 4) if is_pair(term) else 1)

    def _telling(self, term: str) -> float:
        habit = max(self._counts.get(ASKED + term, 0) - 3, 0)
        return self.plain[term] * (_OF_ROUTINE if term in _ROUTINE else 1) / (1 + habit / 25)


def slots(values: Collection[object]) -> str:
    return f"({', '.join('?' * len(values))})"


def _own_lines(text: str) -> Sequence[str]:
    """A pasted log has enough words to resemble anything."""
    if text.count("\n") < 3:
        return text.split("\n")
    from waypost.beliefs.own_words import own_lines

    return [*own_lines(text)]
