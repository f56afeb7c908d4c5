"""One query against the items, within one view of the store."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING

from sqlmodel import Session, col, select

from waypost.errors import NotFoundError
from waypost.events import queries
from waypost.failures import signatures
from waypost.index import lexical
from waypost.index.lexical import ItemKind, Lexical, is_of_events, unkey
from waypost.index.snippets import passage
from waypost.kinds import RefKind, parse_ref
from waypost.memories.links import links_of
from waypost.memories.model import EPISODE_IMPORTANCE, MemoryRelation, tag_of
from waypost.memories.rows import (
    entity_label,
    memory_of,
    signature_label,
    tag_label,
    type_label,
)
from waypost.search import ranking
from waypost.search.dates import period_in
from waypost.search.event_index import EXCHANGE, REPLY
from waypost.search.exchanges import MOST_SHOWN, Dialogues, together
from waypost.search.hits import HitReader
from waypost.search.model import Hit, RecallFilter, Source
from waypost.search.rank_signals import Signals, read_places
from waypost.search.ranking import Ranked
from waypost.store import fulltext
from waypost.store.tables.derived import ITEM_TEXT
from waypost.store.tables.evidence import EventRow
from waypost.store.tables.memories import ItemRow, MemoryRow
from waypost.text import one_line

if TYPE_CHECKING:
    from waypost.search.vectors import Meaning


# --- What a query reaches other than by its words: through an error's signature, or through links.

Credit = tuple[int, float, str]
"""An item's key, what it gains, and why."""

_SAME_ERROR = {
    ItemKind.BELIEF: 14.0,
    ItemKind.MEMORY: 12.0,
    ItemKind.EVENT: 4.0,
    ItemKind.EPISODE: 2.0,
}
_MENDED = 12.0
_LINKS = {
    MemoryRelation.CAUSAL: 0.6,
    MemoryRelation.REFERENCE: 0.5,
    MemoryRelation.SHARED_ENTITY: 0.3,
}
"""The share of a hit's weight that a memory linked to it is given."""
_ITEM_KIND_OF = {
    RefKind.MEMORY: ItemKind.MEMORY,
    RefKind.BELIEF: ItemKind.BELIEF,
    RefKind.EVENT: ItemKind.EVENT,
}
_MOST_FAILURES, _MOST_FOLLOWED, _MOST_CHANGES = 5, 3, 3


def by_signature(db: Session, scopes: Sequence[int], query: str) -> Iterator[Credit]:
    """Records of the same error, the most specific signature counting most, and what mended it."""
    seen: set[int] = set()
    for place, signature in enumerate(signatures(query)):
        share, label = 1 / (1 + place), [signature_label(signature)]
        found = (fulltext.with_all(db, ITEM_TEXT, [s], label, _MOST_FAILURES) for s in scopes)
        keys = [key for some in found for key in some if key not in seen]
        seen.update(keys)
        for key in keys:
            yield key, share * _SAME_ERROR[unkey(key)[0]], f"the same error: {signature}"
        numbers = [number for item_kind, number in map(unkey, keys) if item_kind is ItemKind.EVENT]
        for failure in queries.by_number(db, numbers).values():
            from waypost.work.checks import sequel_of

            sequel = sequel_of(db, failure)
            is_telling = sequel.passed and len(sequel.changes) <= _MOST_CHANGES
            for change in sequel.changes if is_telling else ():
                if (key := ItemKind.EVENT.key(change.id)) not in seen:
                    seen.add(key)
                    reason = f"came between this error ({failure.ref}) and a pass"
                    yield key, share * _MENDED, reason


def by_link(db: Session, family: Sequence[int], best: Sequence[Ranked]) -> Iterator[Credit]:
    memories = [(hit, unkey(hit.key)[1]) for hit in best if unkey(hit.key)[0] is ItemKind.MEMORY]
    for hit, number in memories[:_MOST_FOLLOWED]:
        row = db.get(MemoryRow, number)
        for link in links_of(db, family, memory_of(row)) if row else ():
            kind, target = parse_ref(link.ref)
            if link.relation in _LINKS and kind in _ITEM_KIND_OF:
                how = f"shares {link.about} with" if link.about else f"{link.relation} link with"
                reason = f"{how} {RefKind.MEMORY.ref(number)}"
                yield _ITEM_KIND_OF[kind].key(target), _LINKS[link.relation] * hit.weight, reason


# --- Turns a filter into the scopes to search, and the items in them that it allows.

_ITEM_KINDS = {
    Source.EVENTS: (ItemKind.EVENT,),
    Source.MEMORIES: (ItemKind.MEMORY, ItemKind.EPISODE),
    Source.BELIEFS: (ItemKind.BELIEF,),
    Source.PAGES: (),
}
_ALL = -1


def scopes_of(where: RecallFilter, family: Sequence[int]) -> list[int]:
    item_kinds = (item_kind for source in sorted(where.within) for item_kind in _ITEM_KINDS[source])
    return [
        scope
        for item_kind in item_kinds
        for scope in item_kind.scopes(family, hidden=where.superseded)
    ]


def allowed_keys(db: Session, where: RecallFilter, family: Sequence[int]) -> set[int] | None:
    """None if it allows everything in its scopes."""
    sets = list(_conditions(db, where, family))
    return set(lexical.keys_in(db, scopes_of(where, family))).intersection(*sets) if sets else None


def keys_between(
    db: Session, scopes: Sequence[int], since: datetime | None, until: datetime | None
) -> set[int]:
    query = select(ItemRow.key).where(col(ItemRow.scope).in_(scopes))
    query = query.where(ItemRow.at >= since) if since else query
    return set(db.exec(query.where(ItemRow.at < until) if until else query))


def _conditions(db: Session, where: RecallFilter, family: Sequence[int]) -> Iterator[set[int]]:
    scopes = scopes_of(where, family)
    memories = select(MemoryRow.id).where(col(MemoryRow.project_id).in_(family))

    def labelled(label: str) -> set[int]:
        return set(fulltext.with_all(db, ITEM_TEXT, scopes, [label], _ALL))

    if where.tag:
        yield labelled(tag_label(tag_of(where.tag)))
    if where.entity:
        yield labelled(entity_label(where.entity.strip().removesuffix("()")))
    if where.type:
        kind = where.type.strip().lower()
        events = select(EventRow.id).where(
            col(EventRow.project_id).in_(family), EventRow.type == kind
        )
        yield labelled(type_label(kind)) | set(map(ItemKind.EVENT.key, db.exec(events)))
    if where.importance is not None:
        enough = db.exec(memories.where(MemoryRow.importance >= where.importance))
        episodes = ItemKind.EPISODE.scopes(family if where.importance <= EPISODE_IMPORTANCE else ())
        yield {*map(ItemKind.MEMORY.key, enough), *lexical.keys_in(db, episodes)}
    if where.session:
        yield _of_session(db, where.session, family)
    if where.since or where.until:
        yield keys_between(db, scopes, where.since, where.until)


def _of_session(db: Session, name: str, family: Sequence[int]) -> set[int]:
    from waypost.events.stream import sessions_named

    if not (sessions := sessions_named(db, name, family)):
        raise NotFoundError(f"This project has no session {name}. `waypost sessions` lists them.")
    numbers, names = [row.id for row in sessions], [row.name for row in sessions]
    return {
        *db.exec(select(ItemRow.key).where(col(ItemRow.session_id).in_(numbers))),
        *map(ItemKind.EPISODE.key, numbers),
        *map(
            ItemKind.MEMORY.key,
            db.exec(select(MemoryRow.id).where(col(MemoryRow.session).in_(names))),
        ),
    }


# --- One query against the items, within one view of the store.

LONGEST_TEXT, LONGEST_SNIPPET = 1500, 200
_SEEDS, _EXCHANGES, _SPARE = 100, 20, 5
_SUBJECT = 1.5
"""The most that a term of the subject counts in choosing a passage."""


@dataclass(frozen=True)
class _Answer:
    """A hit whose texts are yet to be read."""

    weight: float
    turns: Sequence[Ranked]
    opening: int | None
    """The key of the prompt that they reply to."""

    @property
    def keys(self) -> list[int]:
        return [*(turn.key for turn in self.turns), *filter(None, [self.opening])]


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
        self._scopes = scopes_of(where, family)
        self._allowed = allowed_keys(db, where, family)
        self._period = period_in(query, now)
        self._lexical = Lexical(db, ITEM_TEXT, self._scopes, query)
        self._signals: dict[int, Signals] = {}
        self._talk = self._dialogues()

    @property
    def asked(self) -> list[str]:
        return [term.text for term in self._lexical.terms]

    def hits(self, documents: HitReader, limit: int) -> list[tuple[float, Hit]]:
        """The best first, each with its weight: one for each exchange, and one for each text that
        a tool printed. There are a few more than `limit`, among which a later state may be.
        """
        ranked = self._ranked(limit) if self._query else self._latest(limit)
        answers = sorted(map(self._answer, self._by_exchange(ranked)), key=lambda a: -a.weight)
        hits: dict[str, tuple[float, Hit]] = {}
        for start in range(0, len(answers), limit + _SPARE):
            some = answers[start : start + limit + _SPARE]
            found = documents.read(key for answer in some for key in answer.keys)
            for answer in some:
                if (first := answer.turns[0].key) in found:
                    hit = self._hit(answer, found)
                    alike = hit.text if self._signals[first].is_aside else hit.ref
                    hits.setdefault(alike, (answer.weight, hit))
            if len(hits) >= limit:
                break
        return list(hits.values())

    def _ranked(self, limit: int) -> list[Ranked]:
        credits = list(by_signature(self._db, self._scopes, self._query))
        self._examine({*self._seeds(max(_SEEDS, limit * 2)), *(key for key, _, _ in credits)})
        self._examine_beside(list(self._signals))
        self._examine_beside(self._examine(self._ends()))
        ranked = self._rank(credits)
        linked = list(by_link(self._db, self._family, ranked[:limit]))
        # A link brings in what was missed. It does not lift what was found anyway.
        weights = {each.key: each.weight for each in ranked}
        gains: dict[int, Credit] = {}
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
            dated = keys_between(self._db, self._scopes, *self._period.reach)
            subsets.append(dated if self._allowed is None else dated & self._allowed)
            within = keys_between(self._db, self._scopes, self._period.start, self._period.end)
            seeds += sorted(within)[-most // 4 :]
        matching = self._lexical.all_candidates() if subsets != [None] else []
        for subset in subsets:
            seeds += [key for key in matching if key in subset][:most] if subset else []
            seeds += self._meaning.nearest(self._scopes, subset)[:most] if self._meaning else []
        return seeds

    def _ends(self) -> set[int]:
        """How the best exchanges began and ended."""
        place = (self._db, ITEM_TEXT, self._scopes)
        best = [*dict.fromkeys(item.exchange for item in self._dialogues().best)][:_EXCHANGES]
        ends = (key for label in best for key in fulltext.with_all(*place, [label, REPLY], 1))
        return {*ends, *map(_opening_key, best)}

    def _examine(self, keys: Collection[int]) -> list[int]:
        """Returns those that were new."""
        new = read_places(self._db, set(keys) - self._signals.keys())
        for key, match in self._lexical.matches(new).items():
            new[key].note_words(match)
        for key, cosine in self._meaning.cosines(new).items() if self._meaning else ():
            new[key].meaning = cosine
        self._signals |= {key: each for key, each in new.items() if each.scope in self._scopes}
        return [key for key in new if key in self._signals]

    def _examine_beside(self, keys: Collection[int]) -> None:
        some = [self._signals[key] for key in keys]
        self._examine({key for item in some for key in (item.previous, item.next) if key})
        for item in self._signals.values():
            after = self._signals.get(item.next or 0)
            item.settles = item.is_reply and (after.is_typed if after else item.next is None)
            item.was_answered = after is not None and after.is_reply

    def _dialogues(self) -> Dialogues:
        lexical = self._lexical
        return Dialogues(self._signals.values(), lexical.terms, lexical.asked, self._query)

    def _rank(self, credits: Iterable[Credit]) -> list[Ranked]:
        for key, weight, reason in credits:
            if key in self._signals:
                self._signals[key].links.append((weight, reason))
        self._talk = self._dialogues()
        ranked = ranking.rank(
            self._signals, self._talk, self._query, self._lexical.asked, self._period
        )
        return [each for each in ranked if self._allowed is None or each.key in self._allowed]

    def _by_exchange(self, ranked: Sequence[Ranked]) -> list[list[Ranked]]:
        """A command stands alone if it was asked for by its error, or by a filter."""
        groups: dict[object, list[Ranked]] = {}
        for each in ranked:
            item = self._signals[each.key]
            is_alone = item.is_aside and (item.links or self._allowed is not None)
            is_grouped = each.key in self._talk.items and not is_alone
            groups.setdefault(item.exchange if is_grouped else each.key, []).append(each)
        return list(groups.values())

    def _answer(self, group: Sequence[Ranked]) -> _Answer:
        """An exchange in which several turns match is likelier than its best turn alone."""
        ranked = {each.key: each for each in group}
        shown = self._talk.telling([self._signals[key] for key in ranked])
        first = shown[0]
        opening = _opening_key(first.exchange) if first.exchange and not first.is_typed else None
        weight = together([each.weight for each in group[:MOST_SHOWN]])
        return _Answer(weight, [ranked[item.key] for item in shown], opening)

    def _hit(self, answer: _Answer, found: Mapping[int, Hit]) -> Hit:
        """The room that the passage leaves goes to the next best turns, each under its own ref."""
        first, *others = (found[turn.key] for turn in answer.turns if turn.key in found)
        asked = {term.text: term.weight for term in self._lexical.terms}
        subject = self._talk.subject if answer.turns[0].key in self._talk.items else {}
        weights = {term: _SUBJECT * w / max(subject.values()) for term, w in subject.items() if w}
        text = best = passage(first.text, weights | asked, LONGEST_TEXT)
        for other in others:
            lead = f"{text}\n\n[{other.ref}] "
            if (room := LONGEST_TEXT - len(lead)) >= LONGEST_SNIPPET:
                text = lead + passage(other.text, weights | asked, room)
        opening = found.get(answer.opening or 0)
        return replace(
            first,
            text=text,
            snippet=one_line(passage(best, asked, LONGEST_SNIPPET)),
            asked=one_line(opening.text, LONGEST_SNIPPET) if opening else "",
            reasons=answer.turns[0].reasons,
        )

    def _latest(self, limit: int) -> list[Ranked]:
        """With nothing asked, a filter alone lists what it allows."""
        self._signals = read_places(self._db, self._allowed or ())
        latest = sorted(self._signals.values(), key=lambda each: (each.at, each.key), reverse=True)
        return [Ranked(each.key, 0, ("meets the filter",)) for each in latest[: limit * 2]]


def _opening_key(exchange: str) -> int:
    return ItemKind.EVENT.key(int(exchange.removeprefix(EXCHANGE)))
