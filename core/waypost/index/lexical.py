"""The index that events, memories, episodes and beliefs share, and BM25 over it."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from string import ascii_lowercase

from rapidfuzz import process
from rapidfuzz.distance import OSA, Prefix
from sqlmodel import Session, col, delete, func, select

from waypost.index.terms import LONGEST_WORD, query_terms, terms
from waypost.store import fulltext
from waypost.store.bulk import delete_among, insert_all
from waypost.store.columns import chunks, digest
from waypost.store.tables.derived import ITEM_TEXT, TextIndex
from waypost.store.tables.evidence import EventRow
from waypost.store.tables.memories import IndexMarkRow, ItemRow, VectorRow

# --- BM25 over a full-text index, with the statistics of the searched scopes alone.

MOST_TERMS = 48
"""Of a longer query, such as a pasted log, only the rarest terms are used."""
MOST_POSTINGS = 4000
"""Candidates are sought by the rarest terms, until these occur in so many rows."""

_SATURATION, _LENGTH = 1.2, 0.5
_SHORTEST_TYPO, _SHORTEST_TWICE_MISTYPED = 5, 8
_LONGEST_ENDING = 3
_MOST_TYPOS, _MOST_COUNTED = 4, 400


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
    parts: Mapping[str, float] = field(default_factory=dict)
    """Each term's share of the score."""
    columns: Sequence[Sequence[str]] = ()


def entry(number: int, scope: int, *columns: str) -> fulltext.Entry:
    """A row for `fulltext.put`, from its texts."""
    return number, scope, [" ".join(terms(column)) for column in columns]


class Lexical:
    """One query against one index, within one transaction."""

    def __init__(self, db: Session, index: TextIndex, scopes: Sequence[int], query: str) -> None:
        self._db, self._index, self._scopes = db, index, scopes
        self._usual_length = 0.0
        self.rows = fulltext.count(db, index, scopes)
        asked = list(query_terms(query).items())[:_MOST_COUNTED]
        known = [self._term(text, word) for text, word in asked]
        typos = [term for term in known if not term.rows and len(term.word) <= LONGEST_WORD][
            :_MOST_TYPOS
        ]
        found = [term for term in (*known, *map(self._nearest, typos)) if term.rows]
        self.terms = sorted(found, key=lambda term: term.rows)[:MOST_TERMS]
        self.asked = min(len(asked), MOST_TERMS)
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

    def best_within(self, scopes: Sequence[int], limit: int) -> list[int]:
        """For a few scopes whose rows should not be crowded out by the others'."""
        asked = [term.text for term in self.terms]
        return (
            fulltext.best(self._db, self._index, scopes, asked, limit) if asked and scopes else []
        )

    def all_candidates(self) -> list[int]:
        """Every row that matches, roughly the best first: for a caller that will drop most."""
        asked = [term.text for term in self.terms]
        return fulltext.best(self._db, self._index, self._scopes, asked, self.rows) if asked else []

    def scores(self, numbers: Iterable[int]) -> dict[int, Match]:
        """Those of the rows that match at all."""
        return {number: match for number, match in self.matches(numbers).items() if match.terms}

    def matches(self, numbers: Iterable[int]) -> dict[int, Match]:
        rows = fulltext.fetch(self._db, self._index, numbers)
        split = {number: [text.split() for text in columns] for number, columns in rows.items()}
        # Taken from the first rows, so that later ones are on the same scale.
        lengths = sum(len(column) for row in split.values() for column in row)
        self._usual_length = self._usual_length or lengths / max(len(split), 1)
        return {n: self._match(row, self._usual_length or 1) for n, row in split.items()}

    def _match(self, columns: Sequence[list[str]], usual_length: float) -> Match:
        length = 1 - _LENGTH + _LENGTH * sum(map(len, columns)) / usual_length
        present = set().union(*columns)
        held = tuple(term for term in self.terms if term.text in present)
        parts = {}
        for term in held:
            weighted = zip(self._index.weights, columns, strict=True)
            times = sum(weight * column.count(term.text) for weight, column in weighted)
            saturated = times * (_SATURATION + 1) / (times + _SATURATION * length)
            parts[term.text] = term.weight * saturated
        return Match(math.fsum(parts.values()), held, parts, columns)

    def _term(self, text: str, word: str, *, guessed: bool = False) -> Term:
        rows = fulltext.count(self._db, self._index, self._scopes, text)
        rarity = math.log(1 + (self.rows - rows + 0.5) / (max(rows, 1) + 0.5))
        return Term(text, word, rows, rarity / 2 if guessed else rarity, guessed)

    def _nearest(self, typo: Term) -> Term:
        """The commonest term that one slip would explain; failing that, for a long word, two;
        or one with another ending, as a language has that is not stemmed.
        """
        word = typo.word.casefold()
        is_whole = query_terms(word).keys() == {typo.text}
        if len(word) < _SHORTEST_TYPO or not (is_whole and word.isalpha()):
            return typo
        known = fulltext.vocabulary(self._db, self._index, typo.text[0])
        # The slip is mended before stemming, since it can change which ending is cut.
        near = set(known).intersection(terms(" ".join(_one_slip_from(word))))
        if not near and len(typo.text) >= _SHORTEST_TWICE_MISTYPED:
            nearest = process.extract(typo.text, known, scorer=OSA.distance, score_cutoff=2)
            near = {text for text, *_ in nearest}
        near = near or {text for text in known if _differ_in_ending(text, typo.text)}
        found = (self._term(text, typo.word, guessed=True) for text in sorted(near))
        return max(found, key=lambda term: term.rows, default=typo)


def _differ_in_ending(one: str, other: str) -> bool:
    shared = Prefix.similarity(one, other)
    return shared >= max(_SHORTEST_TYPO, len(one) - _LONGEST_ENDING, len(other) - _LONGEST_ENDING)


def _one_slip_from(word: str) -> Iterator[str]:
    """With a letter left out, swapped with the next, replaced or added; never the first."""
    for cut in range(1, len(word) + 1):
        head, tail = word[:cut], word[cut:]
        yield from (head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:])
        yield from (head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:]))


# --- The index that events, memories, episodes and beliefs share, and how each is named in it.

_ROOM = 16


class ItemKind(IntEnum):
    """What an item is. With its row's number, that makes its key; with its project's, its scope."""

    EVENT = 0
    MEMORY = 1
    EPISODE = 2
    BELIEF = 3
    PAGE = 4
    """Only its vector is kept here: pages have an index of their own."""

    def key(self, number: int) -> int:
        return number * _ROOM + self

    def scope(self, project_id: int, *, hidden: bool = False) -> int:
        return project_id * _ROOM + self + hidden * _ROOM // 2

    def scopes(self, family: Sequence[int], *, hidden: bool = False) -> list[int]:
        """With `hidden`, those of what is superseded, archived or rejected too."""
        return [self.scope(member, hidden=h) for member in family for h in {False, hidden}]


def unkey(key: int) -> tuple[ItemKind, int]:
    return ItemKind(key % _ROOM), key // _ROOM


def is_of_events(scope: int) -> bool:
    return scope % _ROOM == ItemKind.EVENT


def label(kind: str, name: str) -> str:
    """A term that no text holds, by which an item is found for an entity or a signature."""
    return f"@{kind}{digest(name.casefold()).hex()[:16]}"


@dataclass(frozen=True, slots=True)
class IndexItem:
    key: int
    scope: int
    at: datetime
    text: str
    labels: Sequence[str] = ()
    is_prose: bool = True
    """Worth a vector."""
    session_id: int | None = None
    thread: str = ""

    @property
    def version(self) -> bytes:
        return digest(self.scope, self.at, self.text, *self.labels)[:8]


def add(db: Session, entries: Sequence[IndexItem], *, versioned: bool = True) -> None:
    made = select(VectorRow.key, VectorRow.model)
    prose = chunks(entry.key for entry in entries if entry.is_prose)
    models = {k: m for some in prose for k, m in db.exec(made.where(col(VectorRow.key).in_(some)))}
    rows = [
        {
            "key": entry.key,
            "scope": entry.scope,
            "at": entry.at,
            "session_id": entry.session_id,
            "thread": entry.thread,
            "version": entry.version if versioned else b"",
            "model": models.get(entry.key, "") if entry.is_prose else None,
        }
        for entry in entries
    ]
    insert_all(db, ItemRow, rows)
    searched = (entry for entry in entries if entry.key % _ROOM != ItemKind.PAGE)
    texts = ((e.key, e.scope, [" ".join((*terms(e.text), *e.labels))]) for e in searched)
    fulltext.put(db, ITEM_TEXT, texts)


def replace(db: Session, keys: Iterable[int], entries: Sequence[IndexItem]) -> None:
    """Make `entries` stand in place of the items `keys`. One that is unchanged keeps its vector."""
    versions = select(ItemRow.key, ItemRow.version)
    held = {
        key: version
        for some in chunks({*keys, *(entry.key for entry in entries)})
        for key, version in db.exec(versions.where(col(ItemRow.key).in_(some)))
    }
    changed = [entry for entry in entries if held.get(entry.key) != entry.version]
    stale = held.keys() - {entry.key for entry in entries} | {entry.key for entry in changed}
    remove(db, stale & held.keys())
    delete_among(db, VectorRow.key, stale & held.keys())
    add(db, changed)


def remove(db: Session, keys: Collection[int]) -> None:
    """Their vectors stay, for items that are added again with the same text."""
    delete_among(db, ItemRow.key, keys)
    fulltext.remove(db, ITEM_TEXT, keys)


def keys_in(db: Session, scopes: Sequence[int]) -> Sequence[int]:
    return db.exec(select(ItemRow.key).where(col(ItemRow.scope).in_(scopes))).all()


def count_searched(db: Session) -> int:
    """How many items should have terms in `ITEM_TEXT`."""
    return db.exec(
        select(func.count()).where(col(ItemRow.key) % _ROOM != ItemKind.PAGE.value)
    ).one()


def mark(db: Session, name: str) -> str:
    row = db.get(IndexMarkRow, name)
    return row.mark if row else ""


def set_mark(db: Session, name: str, value: str) -> None:
    db.merge(IndexMarkRow(name=name, mark=value))


def clear(db: Session) -> None:
    """An event never changes, so its vector, which is slow to make, stays as long as it does."""
    for table in (ItemRow, IndexMarkRow):
        db.exec(delete(table))
    of_events = select(col(EventRow.id) * _ROOM + ItemKind.EVENT.value)
    db.exec(delete(VectorRow).where(col(VectorRow.key).not_in(of_events)))
    fulltext.clear(db, ITEM_TEXT)
