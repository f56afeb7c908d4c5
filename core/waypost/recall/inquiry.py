"""One query against the items, within one view of the store."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from sqlmodel import Session

from waypost.recall import connections, filters, ranking
from waypost.recall.clues import Clues, read_places
from waypost.recall.dates import period_in
from waypost.recall.documents import Documents
from waypost.recall.model import Hit, RecallFilter
from waypost.recall.ranking import Ranked
from waypost.search.items import is_of_events
from waypost.search.lexical import Lexical
from waypost.search.snippets import passage
from waypost.store.tables.fulltext import ITEM_TEXT
from waypost.text import one_line

if TYPE_CHECKING:
    from waypost.recall.meaning import Meaning

LONGEST_TEXT, LONGEST_SNIPPET = 1500, 200
_SEEDS = 60


class Inquiry:
    def __init__(
        self,
        db: Session,
        family: Sequence[int],
        query: str,
        where: RecallFilter,
        meaning: "Meaning | None",
        now: datetime,
    ) -> None:
        self._db, self._family, self._query, self._meaning = db, family, query, meaning
        self._scopes = filters.scopes_of(where, family)
        self._allowed = filters.allowed_keys(db, where, family)
        self._period = period_in(query, now)
        self._lexical = Lexical(db, ITEM_TEXT, self._scopes, query)
        self._clues: dict[int, Clues] = {}

    def hits(self, documents: Documents, limit: int) -> list[tuple[float, Hit]]:
        """The best first, each with its weight. Of events with one text, only the best."""
        ranked = self._ranked(limit) if self._query else self._latest(limit)
        weights = {term.text: term.weight for term in self._lexical.terms}
        hits: dict[str, tuple[float, Hit]] = {}
        for start in range(0, len(ranked), limit + 2):
            some = ranked[start : start + limit + 2]
            found = documents.read(each.key for each in some)
            for each in some:
                if hit := found.get(each.key):
                    alike = hit.text if self._clues[each.key].is_aside else hit.ref
                    hits.setdefault(alike, (each.weight, _finished(hit, each, weights)))
            if len(hits) >= limit:
                break
        return list(hits.values())[:limit]

    def _ranked(self, limit: int) -> list[Ranked]:
        credits = list(connections.by_signature(self._db, self._scopes, self._query))
        self._examine({*self._seeds(max(_SEEDS, limit * 2)), *(key for key, _, _ in credits)})
        self._examine({key for c in self._clues.values() for key in (c.previous, c.next) if key})
        ranked = self._rank(credits)
        linked = list(connections.by_link(self._db, self._family, ranked[:limit]))
        # A link brings in what was missed. It does not lift what was found anyway.
        weights = {each.key: each.weight for each in ranked}
        gains: dict[int, connections.Credit] = {}
        for key, weight, reason in linked:
            if weight > weights.get(key, 0):
                gains.setdefault(key, (key, weight - weights.get(key, 0), reason))
        self._examine(gains.keys())
        return self._rank(gains.values()) if gains else ranked

    def _seeds(self, most: int) -> list[int]:
        """The best by words and by meaning; again without events; and again of the date."""
        subsets: list[Collection[int] | None] = [self._allowed]
        seeds = self._lexical.candidates(most) if self._allowed is None else []
        kept = [scope for scope in self._scopes if not is_of_events(scope)]
        if kept != self._scopes:
            seeds += self._lexical.best_within(kept, most // 3)
            seeds += self._meaning.nearest(kept)[: most // 3] if self._meaning else []
        if self._period:
            dated = filters.keys_between(self._db, self._scopes, *self._period.reach)
            subsets.append(dated if self._allowed is None else dated & self._allowed)
            within = filters.keys_between(
                self._db, self._scopes, self._period.start, self._period.end
            )
            seeds += sorted(within)[-most // 4 :]
        matching = self._lexical.all_candidates() if subsets != [None] else []
        for subset in subsets:
            seeds += [key for key in matching if key in subset][:most] if subset else []
            seeds += self._meaning.nearest(self._scopes, subset)[:most] if self._meaning else []
        return seeds

    def _examine(self, keys: Collection[int]) -> None:
        new = read_places(self._db, set(keys) - self._clues.keys())
        for key, match in self._lexical.matches(new).items():
            new[key].terms = match.columns[0]
            new[key].words = match if match.terms else None
        for key, cosine in self._meaning.cosines(new).items() if self._meaning else ():
            new[key].meaning = cosine
        self._clues |= {key: each for key, each in new.items() if each.scope in self._scopes}

    def _rank(self, credits: Iterable[connections.Credit]) -> list[Ranked]:
        for key, weight, reason in credits:
            if key in self._clues:
                self._clues[key].links.append((weight, reason))
        ranked = ranking.rank(self._clues, self._query, self._lexical.asked, self._period)
        return [each for each in ranked if self._allowed is None or each.key in self._allowed]

    def _latest(self, limit: int) -> list[Ranked]:
        """With nothing asked, a filter alone lists what it allows."""
        self._clues = read_places(self._db, self._allowed or ())
        latest = sorted(self._clues.values(), key=lambda each: (each.at, each.key), reverse=True)
        return [Ranked(each.key, 0, ("meets the filter",)) for each in latest[: limit * 2]]


def _finished(hit: Hit, ranked: Ranked, weights: dict[str, float]) -> Hit:
    text = passage(hit.text, weights, LONGEST_TEXT)
    return replace(
        hit,
        text=text,
        snippet=one_line(passage(text, weights, LONGEST_SNIPPET)),
        score=ranking.score_of(ranked.weight),
        reasons=ranked.reasons,
    )
