"""BM25 over a full-text index, with the statistics of the searched scopes alone."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import OSA
from sqlmodel import Session

from waypost.search.terms import query_terms, terms
from waypost.store import fulltext
from waypost.store.tables.fulltext import TextIndex

MOST_TERMS = 48
"""Of a longer query, such as a pasted log, only the rarest terms are used."""
MOST_POSTINGS = 4000
"""Candidates are sought by the rarest terms, until these occur in so many rows."""

_SATURATION, _LENGTH = 1.2, 0.5
_SHORTEST_TYPO, _MOST_TYPOS, _MOST_COUNTED = 4, 4, 400


@dataclass(frozen=True)
class Term:
    text: str
    word: str
    """As it was typed."""
    rows: int
    weight: float
    guessed: bool = False
    """The word occurs nowhere, and this is the nearest term that does."""


@dataclass(frozen=True)
class Match:
    score: float
    terms: tuple[Term, ...]


def entry(number: int, scope: int, *columns: str) -> fulltext.Entry:
    """A row for `fulltext.put`, from its texts."""
    return number, scope, [" ".join(terms(column)) for column in columns]


class Lexical:
    """One query against one index, within one transaction."""

    def __init__(self, db: Session, index: TextIndex, scopes: Sequence[int], query: str) -> None:
        self._db, self._index, self._scopes = db, index, scopes
        self.rows = fulltext.count(db, index, scopes)
        asked = list(query_terms(query).items())[:_MOST_COUNTED]
        known = [self._term(text, word) for text, word in asked]
        typos = [term for term in known if not term.rows][:_MOST_TYPOS]
        found = [term for term in (*known, *map(self._nearest, typos)) if term.rows]
        self.terms = sorted(found, key=lambda term: term.rows)[:MOST_TERMS]
        self.possible = sum(term.weight for term in known[:MOST_TERMS])
        """What a row of usual length would score that held each term once."""

    def candidates(self, limit: int) -> list[int]:
        """Rows worth scoring. The cost does not grow with how common the commonest term is."""
        rare, postings = [], 0
        for term in self.terms:
            postings += term.rows
            if postings > MOST_POSTINGS:
                break
            rare.append(term.text)
        place = (self._db, self._index, self._scopes)
        found = fulltext.best(*place, rare, limit) if rare else []
        common = [term.text for term in self.terms[len(rare) :]]
        if common:
            found += fulltext.with_all(*place, [term.text for term in self.terms], limit)
            found += fulltext.with_all(*place, common[:2], limit // 2)
            found += fulltext.with_all(*place, common[:1], max(limit - len(found), 0))
        return list(dict.fromkeys(found))

    def scores(self, numbers: Iterable[int]) -> dict[int, Match]:
        """Those of the rows that match at all."""
        rows = fulltext.fetch(self._db, self._index, numbers)
        split = {number: [text.split() for text in columns] for number, columns in rows.items()}
        usual = sum(len(column) for row in split.values() for column in row) / max(len(split), 1)
        matches = {number: self._match(row, usual or 1) for number, row in split.items()}
        return {number: match for number, match in matches.items() if match.terms}

    def _match(self, columns: Sequence[list[str]], usual_length: float) -> Match:
        length = 1 - _LENGTH + _LENGTH * sum(map(len, columns)) / usual_length
        present = set().union(*columns)
        held = tuple(term for term in self.terms if term.text in present)
        score = 0.0
        for term in held:
            weighted = zip(self._index.weights, columns, strict=True)
            times = sum(weight * column.count(term.text) for weight, column in weighted)
            score += term.weight * times * (_SATURATION + 1) / (times + _SATURATION * length)
        return Match(score, held)

    def _term(self, text: str, word: str, *, guessed: bool = False) -> Term:
        rows = fulltext.count(self._db, self._index, self._scopes, text)
        rarity = math.log(1 + (self.rows - rows + 0.5) / (max(rows, 1) + 0.5))
        return Term(text, word, rows, rarity / 2 if guessed else rarity, guessed)

    def _nearest(self, typo: Term) -> Term:
        if len(typo.text) < _SHORTEST_TYPO or not typo.text.isalpha():
            return typo
        # A typo can keep the stemmer from cutting an ending, so the word's start is compared too.
        known = fulltext.vocabulary(self._db, self._index, typo.text[0])
        for text in dict.fromkeys((typo.text, typo.text[: max(len(typo.text) - 3, 6)])):
            slips = 1 if len(text) < 8 else 2
            for near, *_ in process.extract(text, known, scorer=OSA.distance, score_cutoff=slips):
                if (term := self._term(near, typo.word, guessed=True)).rows:
                    return term
        return typo
