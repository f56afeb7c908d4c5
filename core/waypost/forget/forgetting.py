"""`wp.forgetting`: the one way to remove anything. It cannot be undone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sqlmodel import Session, select

from waypost.brief import front_page
from waypost.errors import InputError
from waypost.events import tombstones
from waypost.events.coordinator import Coordinator
from waypost.events.model import EDITS
from waypost.events.queries import EVENT
from waypost.events.workspace import Workspace
from waypost.forget import aftermath, copies, in_files
from waypost.forget.aftermath import Aftermath
from waypost.forget.copies import Traces, marks_of_unread, traces_of
from waypost.forget.erase_plan import ErasePlan, add_matching, add_refs, add_searches
from waypost.forget.erasing import add_remains_of_imports, erase
from waypost.forget.in_files import DocumentCopies
from waypost.forget.quoting import add_quoters
from waypost.forget.rederiving import Rederivation
from waypost.forget.text_match import TextMatch
from waypost.hosts.prompt_index import ForgottenGroups
from waypost.hosts.prompt_items import drawn_from
from waypost.kinds import RefKind, parse_ref
from waypost.store import database
from waypost.store.columns import chunks
from waypost.store.database import take_time
from waypost.transfer import forgotten

_NOT_ERASED = (
    "backups",
    "scrubbed",
    "named_projects",
    "documents",
    "rewritten",
    "exports",
    "kept_edits",
)


@dataclass(frozen=True)
class Erasure:
    """What a forget removes."""

    events: Sequence[str]
    beliefs: Sequence[str]
    rules: Sequence[str]
    projects: Sequence[str]
    history: int
    """Earlier wordings, reasons and other single fields of records that are otherwise kept."""
    backups: Sequence[Path]
    """The backups that still hold some of it, wherever they were written."""
    scrubbed: bool = False
    """No byte of it is left in the store's files. False while another process pins the log."""
    memories: Sequence[str] = ()
    receipts: Sequence[str] = ()
    goals: Sequence[str] = ()
    checkpoints: Sequence[str] = ()
    pieces: Sequence[str] = ()
    compactions: Sequence[str] = ()
    pages: Sequence[str] = ()
    """What Waypost holds of them. Their files are not touched."""
    named_projects: Sequence[str] = ()
    """These stay, though the path of their folder holds the text: it is how they are known."""
    documents: Sequence[Path] = ()
    """Generated and instruction files that hold or cite it: afterwards, those left as they are."""
    rewritten: Sequence[Path] = ()
    """Those that held some, and were written again without it or removed."""
    files: Sequence[Path] = ()
    """Waypost's own outside the store, such as a log or a spooled record that it cannot read."""
    blocks: Sequence[Path] = ()
    """Instruction files that lose lines of the block that `beliefs export` wrote."""
    exports: Sequence[Path] = ()
    """Those that Waypost wrote to a file, and that still hold some of it."""
    kept_edits: Sequence[str] = ()
    """An import's operations that stay, because their records were changed again since."""
    readings: Sequence[str] = ()
    """Sessions that stay, but lose what a model made of them. They wait to be read again."""
    others: Sequence[str] = ()
    """Records of the kinds that are not named above, such as pins."""

    @property
    def is_empty(self) -> bool:
        return not any(held for name, held in vars(self).items() if name not in _NOT_ERASED)


@dataclass(frozen=True)
class _Forecast:
    to_erase: ErasePlan
    traces: Traces
    instruction_files: Sequence[Path]
    outside: Aftermath


class Forgetting:
    def __init__(
        self,
        workspace: Workspace,
        coordinator: Coordinator,
        drop_copies: Callable[[ForgottenGroups | None], None],
    ) -> None:
        """`drop_copies` removes what is kept outside the store."""
        self._workspace = workspace
        self._coordinator = coordinator
        self._drop_copies = drop_copies
        self._documents = DocumentCopies(workspace)

    def preview(self, refs: Iterable[str] = (), *, matching: str | None = None) -> Erasure:
        holds = None if matching is None else TextMatch(matching)
        with self._workspace.store.read() as db:
            plan = self._plan(db, refs, holds)
        blocks = {*map(Path, plan.outside.block_lines)}
        others = {*in_files.blocks_holding(plan.instruction_files, holds)} - blocks
        documents = sorted({*map(Path, plan.outside.documents), *others})
        return replace(self._erasure(plan, holds), documents=documents)

    def forget(self, refs: Iterable[str] = (), *, matching: str | None = None) -> Erasure:
        """Erase records with all that is in them, or everything that holds a text.

        What was derived from it goes too, and a later import does not bring it back.
        """
        workspace, holds = self._workspace, None if matching is None else TextMatch(matching)
        home, store, refs = workspace.home, workspace.store, _listed(refs)
        unread = marks_of_unread(workspace, holds) if holds else set()
        with aftermath.turn(home, wait=True):
            self._finish_killed()
            with store.write() as db:
                take_time(db)
                plan = self._plan(db, refs, holds)
                aftermath.note(home, plan.outside)
                rederivation = Rederivation(db, plan.to_erase)
                erase(db, plan.to_erase, workspace.clock())
                tombstones.bury(db, unread)
                rederivation.finish(self._coordinator)
                database.renew_generation(db, only_erased=True)
                forgotten.save(db, home)
                gone = None if holds else _groups_of(db, refs, plan.outside, rederivation.sessions)
                self._drop_copies(gone)  # a hook would serve them until the next command
            rewritten, left = self._clear_outside(plan.outside, holds, gone)
            scrubbed = store.scrub()
            aftermath.drop(home)
        left |= {*in_files.blocks_holding(plan.instruction_files, holds)}
        erasure = self._erasure(plan, holds)
        return replace(erasure, scrubbed=scrubbed, documents=sorted(left), rewritten=rewritten)

    def finish(self) -> None:
        """Do what an earlier `forget` could not, because it was killed or the store was in use."""
        home, store = self._workspace.home, self._workspace.store
        if not (store.database.is_shared or forgotten.file_in(home).exists()):
            with store.write() as db:
                forgotten.save(db, home)
        if aftermath.is_noted(home) or store.owes_scrub:
            with aftermath.turn(home, wait=False) as is_ours:
                if is_ours:
                    self._finish_killed()
                    if store.owes_scrub:
                        store.scrub(wait_seconds=0)

    def _finish_killed(self) -> None:
        home, store = self._workspace.home, self._workspace.store
        if outside := aftermath.noted(home):
            with store.read() as db:
                was_erased = database.current_generation(db) != outside.generation
            if was_erased:
                self._clear_outside(outside, None)
                store.scrub(wait_seconds=0)
        aftermath.drop(home)

    def _plan(self, db: Session, refs: Iterable[str], holds: TextMatch | None) -> _Forecast:
        workspace = self._workspace
        to_erase = _plan_erasing(db, refs, holds)
        if to_erase.imports:
            add_remains_of_imports(db, to_erase, workspace.known_project(workspace.checkout))
        cited, files = _cited_as(db, to_erase), in_files.instruction_files(db, workspace)
        outside = Aftermath(
            generation=database.current_generation(db),
            refs=sorted(cited),
            by_text=holds is not None,
            projects_went=bool(to_erase.projects),
            passing_files=[*map(str, copies.passing_files_holding(workspace.home, holds))],
            documents=[*map(str, self._documents.holding(cited, holds))],
            block_lines=in_files.lines_to_strike(db, workspace, files, to_erase, holds),
        )
        return _Forecast(to_erase, traces_of(db, to_erase), files, outside)

    def _clear_outside(
        self, outside: Aftermath, holds: TextMatch | None, gone: ForgottenGroups | None = None
    ) -> tuple[list[Path], set[Path]]:
        """Gives the generated files that were written again, and the files that still hold it."""
        workspace = self._workspace
        self._drop_copies(gone)
        passing = {*map(Path, outside.passing_files)}
        passing.update(copies.passing_files_holding(workspace.home, holds))
        copies.sweep(workspace.home, passing, by_text=outside.by_text)
        stuck = in_files.strike_from_blocks(outside.block_lines)
        self._coordinator.catch_up(flush=True)
        workspace.changed()
        front_page.keep_state_files(workspace)
        found = {*map(Path, outside.documents)}
        rewritten, left = self._documents.rewrite(
            set(outside.refs), holds, found, projects_went=outside.projects_went
        )
        return rewritten, {*left, *stuck}

    def _erasure(self, plan: _Forecast, holds: TextMatch | None) -> Erasure:
        to_erase = plan.to_erase

        unnamed = dict(to_erase.records)

        def refs(kind: RefKind, numbers: set[int] | None = None) -> list[str]:
            unnamed.pop(kind, None)
            return [*map(kind.ref, sorted(to_erase.records[kind] if numbers is None else numbers))]

        backups, exports = copies.holding(self._workspace.home, plan.traces, holds)
        return Erasure(
            events=refs(RefKind.EVENT, to_erase.events),
            beliefs=refs(RefKind.BELIEF, to_erase.records[RefKind.BELIEF] | to_erase.candidates),
            readings=refs(RefKind.SESSION, to_erase.unread - to_erase.sessions),
            rules=refs(RefKind.RULE),
            memories=refs(RefKind.MEMORY),
            receipts=refs(RefKind.RECEIPT),
            goals=refs(RefKind.GOAL),
            checkpoints=refs(RefKind.CHECKPOINT),
            pieces=refs(RefKind.PIECE, to_erase.pieces.pieces),
            compactions=refs(RefKind.COMPACTION, to_erase.pieces.runs),
            pages=refs(RefKind.PAGE, to_erase.pages.pages),
            projects=refs(RefKind.PROJECT, to_erase.projects),
            named_projects=refs(RefKind.PROJECT, to_erase.named_projects - to_erase.projects),
            kept_edits=refs(RefKind.OPERATION, to_erase.kept_edits),
            history=len(to_erase.changes | to_erase.pages.changes)
            + len(to_erase.blanks)
            + len(to_erase.transcripts),
            backups=backups,
            exports=exports,
            files=[*map(Path, plan.outside.passing_files)],
            blocks=[*map(Path, plan.outside.block_lines)],
            others=[ref for kind in [*unnamed] for ref in refs(kind)],
        )


def _listed(refs: Iterable[str]) -> list[str]:
    return [refs] if isinstance(refs, str) else list(refs)


def _groups_of(
    db: Session, refs: list[str], outside: Aftermath, sessions: set[int]
) -> ForgottenGroups | None:
    """What the indexes for prompts lose. None if that may be anything, and they must go whole."""
    if any(parse_ref(ref)[0] not in (RefKind.EVENT, RefKind.SESSION) for ref in refs):
        return None
    return ForgottenGroups(
        outside.generation, database.current_generation(db), drawn_from(sessions)
    )


def _plan_erasing(db: Session, refs: Iterable[str], holds: TextMatch | None) -> ErasePlan:
    to_erase, named = ErasePlan(), _listed(refs)
    if not named and holds is None:
        raise InputError("Nothing was named to forget. Give refs, or text with --matching.")
    add_refs(db, to_erase, named)
    if holds is not None:
        add_matching(db, to_erase, holds)
    to_erase.events |= to_erase.pieces.close_over(db, to_erase.events)
    add_quoters(db, to_erase)
    add_searches(db, to_erase)
    return to_erase


def _cited_as(db: Session, to_erase: ErasePlan) -> set[str]:
    """The refs by which a document quotes any of it. Changed files are cited by their session."""
    edits = select(EVENT.session_id).where(EVENT.type.in_(sorted(EDITS))).distinct()
    sessions = (n for s in chunks(to_erase.events) for n in db.exec(edits.where(EVENT.id.in_(s))))
    return to_erase.refs | {RefKind.SESSION.ref(number) for number in sessions if number}
