"""Which of the indexed items a prompt bears on. Most prompts bear on none."""

from __future__ import annotations

import json
from collections import Counter
from itertools import chain, pairwise
from math import log2

from waypost.hook.question import Question, slots
from waypost.hook.words import SAVED, terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from sqlite3 import Connection
    from typing import Any

MEMORY, BELIEF, PAGE, EXCHANGE, READING = "memory", "belief", "page", "exchange", "reading"
KEPT = (MEMORY, BELIEF)
"""Short, and saved on purpose, so less of a likeness will do."""

_PASSAGE_BYTES = 560
_MOST_READ, _MOST_SOUGHT, _MOST_POSTINGS = 12, 24, 600
_AT_THE_OPENING, _LATER, _IN_GOING_ON = 0.66, 0.9, 1.17
"""The score that an item needs. Once a session is under way, its agent mostly knows the subject."""
_FOR_AN_ANSWER = 0.78
_RECENT = 30
"""In exchanges."""
_CARRIES_ON = tuple(f"{word} " for word in "But So These Those This That It They Both Then".split())
_LEAST_QUOTED, _LEAST_SHARED = 0.9, 1.15
"""In weights, of which one rare word has 1."""
_MOST_OF, _NEARLY_ALL, _AS_GOOD = 0.66, 0.75, 0.75
_OF_THE_HEAD, _MOST_FOR_THE_HEAD, _OF_A_TABLE = 0.3, 3, 0.7
_FOR_LENGTH = 0.68
"""A long prompt shares words with anything, but no answer has all of them."""


class Match:
    """An item, and the passage of it that is nearest to the prompt."""

    def __init__(self, row: Sequence[Any], question: Question) -> None:
        self.kind, self.ref, self.at, self.head, body, self.session, checks = row
        self.checks = json.loads(checks)
        weights, lines = question.weights, body.split("\n") if body else []
        head, said = terms(self.head), [terms(line) for line in lines]
        start, end = _passage(lines, said, head, question)
        if start and lines[start].startswith(_CARRIES_ON):
            start -= 1
        self.lines = lines[start:end]
        quoted = [term for line in said[start:end] for term in line]
        self.size = len({*head, *quoted})
        self.shared = weights.keys() & {*head, *quoted}
        self.quoted = question.weight(weights.keys() & quoted)
        self.phrases = question.phrases & {*pairwise(quoted), *pairwise(head)}
        # What an item is about comes up in it more than once, or in what was asked.
        times = Counter(chain(head, head, *said))
        about = sum(w * times[term] / (times[term] + 1.5) for term, w in weights.items())
        together = sum(min(weights[a], weights[b]) for a, b in self.phrases)
        asked = min(question.weight(weights.keys() & head), _MOST_FOR_THE_HEAD)
        likeness = about + (self.quoted + together) / 2 + _OF_THE_HEAD * asked
        tabular = sum(line.startswith("|") for line in self.lines) / max(len(self.lines), 1)
        likeness *= 1 - (1 - _OF_A_TABLE) * tabular
        self.score: float = round(likeness / (question.whole + 1) ** _FOR_LENGTH, 6)


def matches(index: Connection, prompt: str, session: str) -> list[Match]:
    """What is worth telling the session with this key, the most trusted first."""
    question = Question(index, prompt)
    if len(question.weights) < 2:
        return []
    kept = [m for m in _likeliest(index, question, SAVED) if _bears_on(m, question)]
    kept.sort(key=lambda m: (-sum(question.plain[term] for term in m.shared), -m.at))
    found = sorted(_likeliest(index, question, ""), key=lambda match: -match.score)
    turns = index.execute("SELECT count(*) FROM item WHERE session = ?", (session,)).fetchone()[0]
    needed = (_IN_GOING_ON if question.goes_on else _LATER) if turns else _AT_THE_OPENING
    known = max((match.score for match in found if match.session == session), default=0)
    others = [match for match in found if match.session != session and match.score > known]
    pages = [m for m in others if m.kind == PAGE and _is_enough(m, question, needed)]
    past = [m for m in others if m.kind != PAGE and (m.lines or question.is_asking)]
    good = [m for m in past if _holds_up(index, m, question, needed)]
    return [*kept, *pages[:1], *_last_word(good, past, question)]


def _bears_on(kept: Match, question: Question) -> bool:
    shared = sum(question.plain[term] for term in kept.shared)
    of_prompt, of_item = shared / sum(question.plain.values()), len(kept.shared) / kept.size
    is_telling = question.weight(kept.shared) >= 0.7 or of_prompt >= _NEARLY_ALL
    is_close = max(of_prompt, of_item) >= 0.5 or (bool(kept.phrases) and kept.quoted >= 1.3)
    return len(kept.shared) > 1 and is_telling and (is_close or kept.score >= _FOR_AN_ANSWER)


def _is_enough(match: Match, question: Question, needed: float) -> bool:
    is_close = match.score >= needed and match.quoted >= _LEAST_QUOTED
    is_telling = question.weight(match.shared) >= _LEAST_SHARED
    return is_telling and (is_close or _answers(match, question))


def _answers(match: Match, question: Question) -> bool:
    """It has nearly all that a question asks for."""
    is_whole = question.weight(match.shared) >= _MOST_OF * question.whole
    return question.is_asking and is_whole and match.score >= _FOR_AN_ANSWER


def _holds_up(index: Connection, past: Match, question: Question, needed: float) -> bool:
    """Age is counted in the work since: a project that lay idle has not moved on.

    Older work has mostly been overtaken, so it must have nearly all that the prompt is about.
    """
    later = "SELECT count(*) FROM item WHERE at > ? AND session != ''"
    since = index.execute(later, (past.at,)).fetchone()[0]
    if since > _RECENT and question.weight(past.shared) < _NEARLY_ALL * question.whole:
        return False
    return _is_enough(past, question, needed * (1 + 0.2 * log2(1 + since / 50)))


def _last_word(good: Sequence[Match], past: Sequence[Match], question: Question) -> list[Match]:
    """Of what speaks of one subject, the latest: a choice may have been changed since."""
    if not good:
        return []
    best = question.weight(good[0].shared)
    alike = (m for m in past if question.weight(m.shared & good[0].shared) >= _AS_GOOD * best)
    return [max((m for m in alike if m.score >= _AS_GOOD * good[0].score), key=lambda m: m.at)]


def _likeliest(index: Connection, question: Question, shelf: str) -> Iterator[Match]:
    weights = question.plain if shelf == SAVED else question.weights
    latest = "SELECT item FROM posting WHERE term = ? ORDER BY item DESC LIMIT ?"
    scores: dict[int, float] = {}
    held = (term for term in weights if question.is_held(term))
    for term in sorted(held, key=lambda term: -weights[term])[:_MOST_SOUGHT]:
        for (item,) in index.execute(latest, (shelf + term, _MOST_POSTINGS)):
            scores[item] = scores.get(item, 0) + weights[term]
    best = sorted(scores, key=lambda item: (-scores[item], -item))[:_MOST_READ]
    query = f"SELECT kind, ref, at, head, body, session, checks FROM item WHERE id IN {slots(best)}"
    return (Match(row, question) for row in index.execute(query, best).fetchall())


def _passage(
    lines: Sequence[str], said: Sequence[Sequence[str]], head: Sequence[str], question: Question
) -> tuple[int, int]:
    """The run of lines that holds most of the prompt. A like question is answered at the top."""
    held = [question.weights.keys() & line for line in said]
    best = (-1.0, 0, 0)
    for start, line in enumerate(lines):
        if start and not held[start]:
            continue
        end, room = start + 1, _PASSAGE_BYTES - len(line.encode())
        while end < len(lines) and (room := room - len(lines[end].encode()) - 1) >= 0:
            end += 1
        lead = held[start] if start else held[0] | (question.weights.keys() & head)
        score = question.weight(set[str]().union(*held[start:end])) + 0.3 * question.weight(lead)
        score *= _OF_A_TABLE if line.startswith("|") else 1
        if score > best[0]:
            best = score, start, end
    return best[1:]
