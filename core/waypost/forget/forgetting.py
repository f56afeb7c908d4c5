"""`wp.forgetting`: the one way to remove anything. It cannot be undone."""

from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from sqlmodel import Session, select

from waypost.errors import InputError
from waypost.events.coordinator import Coordinator
from waypost.events.queries import EVENT
from waypost.events.vocabulary import EDITS
from waypost.events.workspace import Workspace
from waypost.forget import copies
from waypost.forget.erase_plan import Doomed, add_matching, add_refs
from waypost.forget.erasing import erase
from waypost.forget.quoting import add_quoters
from waypost.forget.rederiving import Rederivation
from waypost.forget.text_match import Needle
from waypost.refs import RefKind
from waypost.store.bulk import chunks

_NOT_ERASED = ("backups", "scrubbed", "named_projects", "documents", "rewritten")


class GeneratedFiles(Protocol):
    def holding(self, refs: Set[str], holds: Needle | None) -> list[Path]: ...

    def rewrite(
        self, refs: Set[str], holds: Needle | None, *, projects_went: bool
    ) -> tuple[list[Path], list[Path]]: ...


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
    """Generated files that still hold or cite some of it: afterwards, those that were edited."""
    rewritten: Sequence[Path] = ()
    """Those that held some, and were written again without it or removed."""
    files: Sequence[Path] = ()
    """Waypost's own outside the store, such as a log or a spooled record that it cannot read."""

    @property
    def is_empty(self) -> bool:
        return not any(held for name, held in vars(self).items() if name not in _NOT_ERASED)


class Forgetting:
    def __init__(
        self,
        workspace: Workspace,
        coordinator: Coordinator,
        drop_copies: Callable[[], None],
        documents: GeneratedFiles,
    ) -> None:
        """`drop_copies` removes what is kept outside the store."""
        self._workspace = workspace
        self._coordinator = coordinator
        self._drop_copies = drop_copies
        self._documents = documents

    def preview(self, refs: Iterable[str] = (), *, matching: str | None = None) -> Erasure:
        holds = None if matching is None else Needle(matching)
        with self._workspace.store.read() as db:
            doomed = _doom(db, refs, holds)
            cited = _cited_as(db, doomed)
        documents = self._documents.holding(cited, holds)
        files = copies.passing_files_holding(self._workspace.home, holds)
        return replace(self._erasure(doomed, holds), documents=documents, files=files)

    def forget(self, refs: Iterable[str] = (), *, matching: str | None = None) -> Erasure:
        """Erase records with all that is in them, or everything that holds a text.

        What was derived from it goes too, and a later import does not bring it back.
        """
        store, holds = self._workspace.store, None if matching is None else Needle(matching)
        with store.write() as db:
            doomed = _doom(db, refs, holds)
            cited = _cited_as(db, doomed)
            rederivation = Rederivation(db, doomed)
            erase(db, doomed)
            rederivation.finish(self._coordinator)
        self._workspace.forget_projects()
        files = copies.passing_files_holding(self._workspace.home, holds)
        self._drop_copies()
        copies.sweep(self._workspace.home, holds)
        self._coordinator.catch_up(flush=True)
        self._workspace.changed()
        rewritten, left = self._documents.rewrite(cited, holds, projects_went=bool(doomed.projects))
        return replace(
            self._erasure(doomed, holds),
            scrubbed=store.scrub(),
            documents=left,
            rewritten=rewritten,
            files=files,
        )

    def _erasure(self, doomed: Doomed, holds: Needle | None) -> Erasure:
        def refs(kind: RefKind, numbers: set[int] | None = None) -> list[str]:
            return [*map(kind.ref, sorted(doomed.records[kind] if numbers is None else numbers))]

        return Erasure(
            events=refs(RefKind.EVENT, doomed.events),
            beliefs=refs(RefKind.BELIEF),
            rules=refs(RefKind.RULE),
            memories=refs(RefKind.MEMORY),
            receipts=refs(RefKind.RECEIPT),
            goals=refs(RefKind.GOAL),
            checkpoints=refs(RefKind.CHECKPOINT),
            pieces=refs(RefKind.PIECE, doomed.pieces.pieces),
            compactions=refs(RefKind.COMPACTION, doomed.pieces.runs),
            pages=refs(RefKind.PAGE, doomed.pages.pages),
            projects=refs(RefKind.PROJECT, doomed.projects),
            named_projects=refs(RefKind.PROJECT, doomed.named_projects - doomed.projects),
            history=len(doomed.changes | doomed.pages.changes)
            + len(doomed.blanks)
            + len(doomed.transcripts),
            backups=copies.backups_holding(self._workspace.home, doomed, holds),
        )


def _doom(db: Session, refs: Iterable[str], holds: Needle | None) -> Doomed:
    doomed, named = Doomed(), [refs] if isinstance(refs, str) else list(refs)
    if not named and holds is None:
        raise InputError("Nothing was named to forget. Give refs, or text with --matching.")
    add_refs(db, doomed, named)
    if holds is not None:
        add_matching(db, doomed, holds)
    doomed.events |= doomed.pieces.close_over(db, doomed.events)
    add_quoters(db, doomed)
    return doomed


def _cited_as(db: Session, doomed: Doomed) -> set[str]:
    """The refs by which a document quotes any of it. Changed files are cited by their session."""
    edits = select(EVENT.session_id).where(EVENT.type.in_(sorted(EDITS))).distinct()
    sessions = (n for s in chunks(doomed.events) for n in db.exec(edits.where(EVENT.id.in_(s))))
    return doomed.refs | {RefKind.SESSION.ref(number) for number in sessions if number}
