"""The areas of the API, and what each is made from.

Loading all of them takes longer than most commands do, so each is imported at its first use.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from threading import RLock
from typing import TYPE_CHECKING, Any, TypeVar

from waypost.events.model import Place
from waypost.events.workspace import Workspace
from waypost.files import remove
from waypost.hook.spool import Spool
from waypost.text import estimate_tokens

if TYPE_CHECKING:
    from waypost.beliefs.export import Exports
    from waypost.beliefs.proposing import Proposals
    from waypost.beliefs.review import Beliefs
    from waypost.beliefs.rules import Rules
    from waypost.beliefs.skills import Skills
    from waypost.brief.compose import Tokenizer
    from waypost.brief.pinning import Pinning
    from waypost.brief.preview import Reentry
    from waypost.brief.progress import Progress
    from waypost.compaction.area import Context
    from waypost.distill.distiller import Distiller
    from waypost.docgen.area import Documents
    from waypost.events.coordinator import Coordinator
    from waypost.events.journal import Journal
    from waypost.events.outside import OutsideStores
    from waypost.events.stream import Events
    from waypost.forget.forgetting import Forgetting
    from waypost.forget.retention import Retention
    from waypost.forget.stored_secrets import StoredSecrets
    from waypost.history.imports import Imports
    from waypost.history.projects import Projects
    from waypost.history.undoing import History
    from waypost.hosts.caches import Caches
    from waypost.hosts.capture import Capture
    from waypost.hosts.importer import Transcripts
    from waypost.hosts.prompt_index import ForgottenGroups
    from waypost.memories.memories import Memories
    from waypost.pages.library import Pages
    from waypost.reports.area import Reports
    from waypost.reports.causes import Causes
    from waypost.search.receipts import Receipts
    from waypost.search.search import Search
    from waypost.transfer.area import Transfer
    from waypost.work.checkpointing import Checkpoints
    from waypost.work.goal_setting import Goals
    from waypost.work.ledger import Ledger
    from waypost.work.self_model import SelfModel
    from waypost.work.sessions import Sessions

Area = TypeVar("Area")


class _area(cached_property[Area]):  # noqa: N801 - a decorator
    """Made once, whichever threads ask: some areas have state."""

    def __get__(self, areas: Any, _owner: type[Any] | None = None) -> Area:  # type: ignore[override]
        if areas is None:
            return self  # type: ignore[return-value]
        with areas._making:
            if self.attrname not in vars(areas):
                vars(areas)[self.attrname] = self.func(areas)
            made: Area = vars(areas)[self.attrname]
        return made


class Areas:
    def __init__(self, workspace: Workspace, tokenizer: Tokenizer = estimate_tokens) -> None:
        self._workspace, self._tokenizer = workspace, tokenizer
        self._making = RLock()
        workspace.on_change(self._follow_change)
        workspace.on_live = self._note_live

    @_area
    def events(self) -> Events:
        from waypost.events.stream import Events

        return Events(self._workspace)

    @_area
    def sessions(self) -> Sessions:
        from waypost.work.sessions import Sessions

        return Sessions(self._workspace)

    @_area
    def beliefs(self) -> Beliefs:
        from waypost.beliefs.review import Beliefs

        return Beliefs(self._workspace)

    @_area
    def journal(self) -> Journal:
        from waypost.events.journal import Journal

        return Journal(self._workspace, self._coordinator)

    @_area
    def proposals(self) -> Proposals:
        from waypost.beliefs.proposing import Proposals

        return Proposals(self._workspace, self.journal)

    @_area
    def distiller(self) -> Distiller:
        from waypost.distill.distiller import Distiller

        return Distiller(self._workspace, self._coordinator, self.proposals)

    @_area
    def stores(self) -> OutsideStores:
        from waypost.events.outside import OutsideStores

        return OutsideStores(self._workspace)

    @_area
    def pages(self) -> Pages:
        from waypost.pages.library import Pages

        return Pages(self._workspace)

    @_area
    def self_model(self) -> SelfModel:
        from waypost.work.self_model import SelfModel

        return SelfModel(self._workspace)

    @_area
    def memories(self) -> Memories:
        from waypost.memories.memories import Memories

        return Memories(self._workspace)

    @_area
    def search(self) -> Search:
        from waypost.search.search import Search

        return Search(self._workspace, lambda: self.pages)

    @_area
    def receipts(self) -> Receipts:
        from waypost.search.receipts import Receipts

        return Receipts(self._workspace)

    @_area
    def context(self) -> Context:
        from waypost.compaction.area import Context

        return Context(self._workspace)

    @_area
    def goals(self) -> Goals:
        from waypost.work.goal_setting import Goals

        return Goals(self._workspace, self.journal)

    @_area
    def checkpoints(self) -> Checkpoints:
        from waypost.work.checkpointing import Checkpoints

        return Checkpoints(self._workspace)

    @_area
    def ledger(self) -> Ledger:
        from waypost.work.ledger import Ledger

        return Ledger(self._workspace)

    @_area
    def causes(self) -> Causes:
        from waypost.reports.causes import Causes

        return Causes(self._workspace)

    @_area
    def work(self) -> Progress:
        from waypost.brief.progress import Progress

        return Progress(self._workspace)

    @_area
    def rules(self) -> Rules:
        from waypost.beliefs.rules import Rules

        return Rules(self._workspace)

    @_area
    def exports(self) -> Exports:
        from waypost.beliefs.export import Exports

        return Exports(self._workspace)

    @_area
    def skills(self) -> Skills:
        from waypost.beliefs.skills import Skills

        return Skills(self._workspace)

    @_area
    def reentry(self) -> Reentry:
        from waypost.brief.preview import Reentry

        return Reentry(self._workspace, self._tokenizer)

    @_area
    def pins(self) -> Pinning:
        from waypost.brief.pinning import Pinning

        return Pinning(self._workspace)

    @_area
    def reports(self) -> Reports:
        from waypost.reports.area import Reports

        return Reports(self._workspace, self.reentry)

    @_area
    def history(self) -> History:
        from waypost.history.undoing import History

        return History(self._workspace)

    @_area
    def projects(self) -> Projects:
        from waypost.history.projects import Projects

        return Projects(self._workspace)

    @_area
    def imports(self) -> Imports:
        from waypost.history.imports import Imports

        return Imports(self._workspace)

    @_area
    def transcripts(self) -> Transcripts:
        from waypost.hosts.importer import Transcripts

        return Transcripts(self._workspace, self._coordinator)

    @_area
    def capture(self) -> Capture:
        from waypost.hosts.capture import Capture

        return Capture(self._workspace, self._coordinator, self._caches, self.transcripts)

    @_area
    def documents(self) -> Documents:
        from waypost.docgen.area import Documents

        return Documents(self._workspace)

    @_area
    def forgetting(self) -> Forgetting:
        from waypost.forget.forgetting import Forgetting

        return Forgetting(self._workspace, self._coordinator, self._drop_copies)

    @_area
    def stored_secrets(self) -> StoredSecrets:
        from waypost.forget.stored_secrets import StoredSecrets

        return StoredSecrets(self._workspace, self._coordinator, self._drop_copies)

    @_area
    def transfer(self) -> Transfer:
        from waypost.transfer.area import Transfer

        return Transfer(
            self._workspace,
            lambda: self._coordinator,
            lambda: self.transcripts,
            lambda: self._caches.clear(),
        )

    @_area
    def retention(self) -> Retention:
        from waypost.forget.retention import Retention

        return Retention(self._workspace)

    @_area
    def _caches(self) -> Caches:
        from waypost.hosts.caches import Caches

        return Caches(self._workspace)

    @_area
    def _coordinator(self) -> Coordinator:
        from waypost.beliefs.challenges import RunRecord
        from waypost.beliefs.scan import BeliefScan
        from waypost.distill.background import Following
        from waypost.events.coordinator import Consumer, Coordinator
        from waypost.events.facets import FacetIndex
        from waypost.search.event_index import EventIndex
        from waypost.work.edits import EditRecord
        from waypost.work.experience import ExperienceRecord
        from waypost.work.projector import Projector

        consumers: tuple[Consumer, ...] = (
            Projector(),
            BeliefScan(),
            RunRecord(),
            ExperienceRecord(),
            EventIndex(),
            EditRecord(),
            FacetIndex(),
        )
        return Coordinator(self._workspace, consumers, (Following(self._workspace), self.stores))

    def _follow_change(self) -> None:
        from waypost.beliefs.review import follow_policy
        from waypost.brief.front_page import keep_state_file

        follow_policy(self._workspace)
        self._caches.refresh()
        keep_state_file(self._workspace)

    def _note_live(self, places: Iterable[Place]) -> None:
        from waypost.distill.standing import Consents

        Consents(self._workspace.home).note_live(places)

    def _drop_copies(self, gone: ForgottenGroups | None = None) -> None:
        self._caches.clear(gone)
        for path in Spool(str(self._workspace.home.data)).unreadable():
            remove(path)
