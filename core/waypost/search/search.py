"""`wp.search`: one query over memories, pages, beliefs and past sessions."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from sqlmodel import Session, func, select

from waypost.errors import InputError, ModelError, StoreError
from waypost.events.model import UNKNOWN, Author
from waypost.events.workspace import Workspace
from waypost.index import embeddings
from waypost.index.embeddings import Embedder, Model
from waypost.kinds import RefKind
from waypost.limits import LONGEST_QUERY
from waypost.progress import OnProgress
from waypost.search import indexing
from waypost.search.backfill import backfill, latest_texts, waiting
from waypost.search.changes_of_mind import last_state_first
from waypost.search.hits import HitReader
from waypost.search.inquiry import Inquiry
from waypost.search.model import Hit, RecallFilter
from waypost.search.page_hits import PageHits
from waypost.search.ranking import score_of
from waypost.store.columns import digest
from waypost.store.tables.decided import OperationRow
from waypost.store.tables.evidence import EventRow
from waypost.store.tables.memories import ReceiptRow
from waypost.text import counted, excerpt, printable

if TYPE_CHECKING:
    from waypost.pages.library import Pages
    from waypost.search.vectors import Meaning, Sieve

EVERYTHING = RecallFilter()
_EMBEDDED_ON_THE_WAY = 16
_LONGEST_KEPT_QUERY = 2000

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SearchStatus:
    model: str
    """Empty while search goes by words alone."""
    waiting: int
    """Items that have no vector yet."""
    note: str
    """What a user should know about it, if anything."""


class Search:
    def __init__(self, workspace: Workspace, pages: Callable[[], "Pages"]) -> None:
        self._workspace = workspace
        self._pages = PageHits(workspace, pages)
        self._fault = ""

    def find(
        self,
        query: str,
        where: RecallFilter = EVERYTHING,
        *,
        limit: int = 10,
        author: Author = UNKNOWN,
        receipt: bool = True,
        embed: bool = True,
    ) -> list[Hit]:
        """The best first. Any string is a query. Without `receipt`, it leaves no trace.

        Without `embed`, no item gets its vector on the way, which suits a search at every letter.
        """
        if limit < 1:
            raise InputError(f"A limit of {limit} allows no hit. Give 1 or more.")
        started, workspace, family = time.perf_counter(), self._workspace, self._workspace.family
        valid = query.encode("utf-8", "replace").decode()
        query = excerpt(printable(valid).strip(), LONGEST_QUERY)
        model = self._model()
        pages = self._pages.by_words(query, where, limit)
        # A store that cannot be written just now can still be searched.
        with suppress(StoreError):
            indexing.refresh(workspace)
            if model and embed:
                self._pages.list_for_vectors()
                backfill(workspace, model, self._pages.texts, most=_EMBEDDED_ON_THE_WAY)
        with workspace.store.read() as db:
            meaning = self._meaning(db, model, query)
            inquiry = Inquiry(db, family, query, where, meaning, workspace.clock().astimezone())
            found = inquiry.hits(HitReader(db, workspace, family), limit)
            found += self._pages.weighed(pages, where, meaning, limit)
        found = last_state_first(sorted(found, key=lambda each: -each[0]), inquiry.asked)
        hits = [replace(hit, score=score_of(weight)) for weight, hit in found[:limit]]
        if receipt:
            with suppress(StoreError):
                ref = self._leave_receipt(query, hits, author, model, started)
                return [replace(hit, receipt=ref) for hit in hits]
        return hits

    def embed(
        self, on_progress: OnProgress | None = None, *, download: bool = True
    ) -> SearchStatus:
        """Fetch the model if need be, and give every item its vector. Failing, say so."""
        self._fault = ""
        indexing.refresh(self._workspace, beliefs_anyway=True)
        if embeddings.why_off():
            return self.status()
        self._pages.refresh()
        self._pages.list_for_vectors()
        wanted = self._wanted()
        try:
            if download:
                embeddings.download(self._workspace.home, wanted)
        except ModelError as error:
            self._note(error)
        if model := self._model(wanted) or self._model():
            backfill(self._workspace, model, self._pages.texts, on_progress=on_progress)
        return self.status()

    def status(self) -> SearchStatus:
        if reason := embeddings.why_off():
            return SearchStatus("", 0, f"Search goes by words alone: {reason}.")
        wanted = self._wanted()
        if self._fault or not embeddings.is_ready(self._workspace.home, wanted):
            fetch = f"`waypost sync` fetches a {wanted.megabytes} MB model for meaning too."
            return SearchStatus("", 0, self._fault or f"Search goes by words alone. {fetch}")
        family = self._workspace.family
        with self._workspace.store.read() as db:
            count = waiting(db, family)
        note = f"{counted(count, 'older item')} can be found by words alone until `waypost sync`."
        return SearchStatus(wanted.name, count, note if count else "")

    @cached_property
    def _sieve(self) -> "Sieve":
        from waypost.search.vectors import Sieve

        return Sieve()

    def _meaning(self, db: Session, model: Embedder | None, query: str) -> "Meaning | None":
        if not (model and model.can_read(query)):
            return None
        from waypost.search.vectors import Meaning

        return Meaning(db, model, self._sieve, query)

    def _in_use(self) -> Model:
        family = self._workspace.family
        with self._workspace.store.read() as db:
            return indexing.model_in_use(db, family)

    def _wanted(self) -> Model:
        if (model := self._in_use()) is embeddings.ENGLISH:
            return indexing.model_suited_to(latest_texts(self._workspace, self._pages.texts))
        return model

    def _model(self, wanted: Model | None = None) -> Embedder | None:
        try:
            return embeddings.load(self._workspace.home, wanted or self._in_use())
        except ModelError as error:
            self._note(error)
            return None

    def _note(self, error: ModelError) -> None:
        logger.warning("%s", error)
        self._fault = self._workspace.redactor.text(str(error))

    def _leave_receipt(
        self,
        query: str,
        hits: Sequence[Hit],
        author: Author,
        model: Embedder | None,
        started: float,
    ) -> str:
        workspace, pages = self._workspace.acting_for(author), self._pages.digest()
        row = ReceiptRow(
            project_id=workspace.project_id,
            at=workspace.clock(),
            actor=workspace.actor,
            session=workspace.session,
            query=excerpt(workspace.redactor.text(query), _LONGEST_KEPT_QUERY),
            hits=[hit.ref for hit in hits],
            milliseconds=round((time.perf_counter() - started) * 1000, 1),
            visible="",
            model=model.name if model else "",
        )
        with workspace.store.write() as db:
            latest = (db.exec(select(func.max(t.id))).one() for t in (EventRow, OperationRow))
            row.visible = digest(row.project_id, *latest, pages).hex()[:16]
            db.add(row)
        return RefKind.RECEIPT.ref(row.id)
