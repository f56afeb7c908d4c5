"""Brings pages, which have an index and a ranking of their own, into a search."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from waypost.events.workspace import Workspace
from waypost.index import lexical
from waypost.index.lexical import IndexItem, ItemKind, unkey
from waypost.pages.model import Page, PageHit, Tier
from waypost.pages.places import may_hold_pages, visible_folders
from waypost.search import ranking
from waypost.search.inquiry import LONGEST_SNIPPET
from waypost.search.model import Hit, HitKind, RecallFilter, Source
from waypost.text import one_line

if TYPE_CHECKING:
    from waypost.pages.library import Pages
    from waypost.search.vectors import Meaning

_FLOORS = {Tier.EXACT: 30.0, Tier.TITLE: 14.0, Tier.PHRASE: 11.5}
"""On the scale of `ranking`, where a memory that has every word weighs about 13."""
_ALL_WORDS, _ALL_WORDS_SCORE = 11.0, 0.3
_MOST_SIFTED = 500
_TIMELESS = datetime.fromtimestamp(0, UTC)


class PageHits:
    """Most projects have no pages, and then what reads them is not loaded."""

    def __init__(self, workspace: Workspace, pages: Callable[[], "Pages"]) -> None:
        self._workspace = workspace
        self._library = pages

    @property
    def _pages(self) -> "Pages":
        return self._library()

    def _are_none(self) -> bool:
        return not any(map(may_hold_pages, visible_folders(self._workspace)))

    def refresh(self) -> None:
        self._pages.refresh()

    def digest(self) -> str:
        return "" if self._are_none() else self._pages.digest()

    def by_words(self, query: str, where: RecallFilter, limit: int) -> Sequence[PageHit]:
        """This also brings the pages' index up to date."""
        if not _may_be_pages(where) or self._are_none():
            return []
        if not query:
            listed = self._pages.list(tag=where.tag) if where.tag or where.type else ()
            found: Sequence[PageHit] = [
                PageHit(page, "", 1, "", 0, Tier.WORDS, ["meets the filter"]) for page in listed
            ]
        else:
            most = max(limit, _MOST_SIFTED) if where.type or where.since or where.until else limit
            found = self._pages.search(
                query, limit=most, invalidated=where.superseded, tag=where.tag
            )
        return [hit for hit in found if _meets(hit.page, where)][:limit]

    def weighed(
        self, found: Sequence[PageHit], where: RecallFilter, meaning: "Meaning | None", limit: int
    ) -> list[tuple[float, Hit]]:
        """`found` in its own order, and the pages that are near in meaning alone."""
        cosines = (
            meaning.cosines(ItemKind.PAGE.key(h.page.number) for h in found) if meaning else {}
        )
        weights = (_weight(hit, cosines.get(ItemKind.PAGE.key(hit.page.number))) for hit in found)
        weighed = [*zip(sorted(weights, reverse=True), found, strict=True)]
        if meaning and _may_be_pages(where) and not self._are_none():
            weighed += self._by_meaning({hit.page.number for hit in found}, where, meaning, limit)
        return [(weight, _hit(hit, weight)) for weight, hit in weighed]

    def list_for_vectors(self) -> None:
        """A page's item holds its digest in place of its text, and so shows when that changes."""
        workspace, visible = self._workspace, self.digest()
        if not visible:
            return
        name, scope = f"pages {workspace.project_id}", ItemKind.PAGE.scope(workspace.project_id)
        with workspace.store.read() as db:
            if lexical.mark(db, name) == visible:
                return
        versions = self._pages.openings(invalidated=True).items()
        entries = [
            IndexItem(ItemKind.PAGE.key(n), scope, _TIMELESS, digest) for n, digest in versions
        ]
        with workspace.store.write() as db:
            lexical.replace(db, (), entries)
            lexical.set_mark(db, name, visible)

    def texts(self, numbers: Sequence[int]) -> Mapping[int, str]:
        opened = self._pages.opened(numbers).items() if numbers else ()
        return {number: f"{page.title}. {opening}" for number, (page, opening) in opened}

    def _by_meaning(
        self, known: set[int], where: RecallFilter, meaning: "Meaning", limit: int
    ) -> list[tuple[float, PageHit]]:
        others = self._pages.openings(invalidated=where.superseded).keys() - known
        if not others:
            return []
        scopes = ItemKind.PAGE.scopes(self._workspace.family)
        nearest = meaning.nearest(scopes, [*map(ItemKind.PAGE.key, others)])[:limit]
        cosines = {unkey(key)[1]: cosine for key, cosine in meaning.cosines(nearest).items()}
        near = [number for number, cosine in cosines.items() if cosine >= ranking.LEAST_MEANING]
        return [
            (
                ranking.weight_of_meaning(cosines[number]),
                PageHit(page, "", 1, opening, 0, Tier.WORDS, [ranking.nearness(cosines[number])]),
            )
            for number, (page, opening) in (self._pages.opened(near) if near else {}).items()
            if _meets(page, where)
        ]


def _may_be_pages(where: RecallFilter) -> bool:
    lacked = where.entity or where.session or where.importance is not None
    return Source.PAGES in where.within and not lacked


def _meets(page: Page, where: RecallFilter) -> bool:
    from waypost.pages.ranking import has_tag

    return (
        (not where.tag or has_tag(page, where.tag))
        and where.type.strip().lower() in ("", page.kind)
        and (where.superseded or not page.invalidated)
        and not (where.since and page.modified < where.since)
        and not (where.until and page.modified >= where.until)
    )


def _weight(hit: PageHit, cosine: float | None) -> float:
    if hit.tier in _FLOORS:
        return _FLOORS[hit.tier] + hit.score
    words = _ALL_WORDS * min(hit.score / _ALL_WORDS_SCORE, 1)
    if cosine is None:
        return words
    return words * (1 - ranking.MEANING / _ALL_WORDS) + ranking.weight_of_meaning(cosine)


def _hit(found: PageHit, weight: float) -> Hit:
    return Hit(
        ref=found.page.ref,
        kind=HitKind.PAGE,
        title=found.page.title,
        text=found.snippet or found.page.title,
        at=found.page.modified,
        snippet=one_line(found.snippet, LONGEST_SNIPPET),
        score=ranking.score_of(weight),
        reasons=tuple(found.reasons),
        path=found.page.path,
        section=found.section or None,
    )
