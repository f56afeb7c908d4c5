"""`wp.forgetting`: the one way to remove anything. It cannot be undone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, union
from sqlmodel import Session, SQLModel, col, delete, or_, select, update

from waypost.errors import InputError
from waypost.events.coordinator import Coordinator
from waypost.events.workspace import Workspace
from waypost.governance.doomed import (
    TABLES,
    Doomed,
    add_matching,
    add_refs,
)
from waypost.governance.quoting import add_quoters, strike_from_checkpoints
from waypost.refs import RefKind
from waypost.store.bulk import chunks, table_of
from waypost.store.tables.decided import ChangeRow, OperationRow, ProjectRow, RuleRow, VerdictRow
from waypost.store.tables.evidence import (
    ArrivalRow,
    BeliefRow,
    BlobRow,
    CheckoutRow,
    EventRow,
    ImportRow,
    SessionRow,
    TranscriptRow,
)
from waypost.store.tables.recall import MemoryRow, UseRow


@dataclass(frozen=True)
class Erasure:
    """What a forget removes."""

    events: Sequence[str]
    beliefs: Sequence[str]
    rules: Sequence[str]
    projects: Sequence[str]
    history: int
    """Earlier wordings and reasons in the history of records that are otherwise kept."""
    backups: Sequence[Path]
    """Copies of the store that Waypost keeps, and that may still hold all of it."""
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

    @property
    def is_empty(self) -> bool:
        return not any(
            held for name, held in vars(self).items() if name not in ("backups", "scrubbed")
        )


class Forgetting:
    def __init__(
        self, workspace: Workspace, coordinator: Coordinator, drop_copies: Callable[[], None]
    ) -> None:
        """`drop_copies` removes what is kept outside the store."""
        self._workspace = workspace
        self._coordinator = coordinator
        self._drop_copies = drop_copies

    def preview(self, refs: Iterable[str] = (), *, matching: str | None = None) -> Erasure:
        with self._workspace.store.read() as db:
            return self._erasure(_doom(db, refs, matching))

    def forget(self, refs: Iterable[str] = (), *, matching: str | None = None) -> Erasure:
        """Erase records with all that is in them, or everything that holds a text.

        What was derived from it goes too, and a later import does not bring it back.
        """
        store = self._workspace.store
        with store.write() as db:
            doomed = _doom(db, refs, matching)
            _erase_events(db, doomed.events)
            doomed.pages.erase(db)
            doomed.pieces.erase(db)
            _erase_decided(db, doomed)
            strike_from_checkpoints(db, doomed)
            if doomed:
                self._coordinator.reset(db)
        self._workspace.forget_projects()
        self._drop_copies()
        self._coordinator.catch_up(flush=True)
        self._workspace.changed()
        return replace(self._erasure(doomed), scrubbed=store.scrub())

    def _erasure(self, doomed: Doomed) -> Erasure:
        def refs(kind: RefKind, numbers: set[int]) -> list[str]:
            return [kind.ref(number) for number in sorted(numbers)]

        return Erasure(
            events=refs(RefKind.EVENT, doomed.events),
            beliefs=refs(RefKind.BELIEF, doomed.beliefs),
            rules=refs(RefKind.RULE, doomed.rules),
            memories=refs(RefKind.MEMORY, doomed.memories),
            receipts=refs(RefKind.RECEIPT, doomed.receipts),
            goals=refs(RefKind.GOAL, doomed.goals),
            checkpoints=refs(RefKind.CHECKPOINT, doomed.checkpoints),
            pieces=refs(RefKind.PIECE, doomed.pieces.pieces),
            compactions=refs(RefKind.COMPACTION, doomed.pieces.runs),
            pages=refs(RefKind.PAGE, doomed.pages.pages),
            projects=refs(RefKind.PROJECT, doomed.projects),
            history=len(doomed.changes | doomed.pages.changes) + len(doomed.reasons),
            backups=sorted(self._workspace.home.backups.glob("*.db")),
        )


def _doom(db: Session, refs: Iterable[str], matching: str | None) -> Doomed:
    doomed, named = Doomed(), [refs] if isinstance(refs, str) else list(refs)
    if not named and matching is None:
        raise InputError("Nothing was named to forget. Give refs, or text with --matching.")
    add_refs(db, doomed, named)
    if matching is not None:
        add_matching(db, doomed, matching)
    doomed.events |= doomed.pieces.close_over(db, doomed.events)
    add_quoters(db, doomed)
    return doomed


def _erase_events(db: Session, numbers: set[int]) -> None:
    if not numbers:
        return
    _delete(db, EventRow, "id", numbers)
    # The arrival stays, without its event: that is what keeps an import from bringing it back.
    gone = (col(ArrivalRow.event_id) > 0, col(ArrivalRow.event_id).not_in(select(EventRow.id)))
    db.exec(update(ArrivalRow).where(*gone).values(event_id=None))
    long_texts = union(_used(EventRow.whole_text), _used(EventRow.whole_output))
    db.exec(delete(BlobRow).where(col(BlobRow.digest).not_in(long_texts)))
    db.exec(delete(SessionRow).where(col(SessionRow.id).not_in(_used(EventRow.session_id))))
    db.exec(delete(ImportRow).where(col(ImportRow.id).not_in(_used(EventRow.import_id))))
    unused = col(TranscriptRow.id).not_in(_used(EventRow.transcript_id))
    db.exec(delete(TranscriptRow).where(unused))
    for record in (*db.exec(select(VerdictRow)), *db.exec(select(MemoryRow))):
        record.evidence = [number for number in record.evidence if number not in numbers]
    citing = (col(ChangeRow.ref).startswith(kind) for kind in (RefKind.BELIEF, RefKind.MEMORY))
    for change in db.exec(select(ChangeRow).where(or_(*citing))):
        change.before, change.after = (
            _uncited(change.before, numbers),
            _uncited(change.after, numbers),
        )


def _erase_decided(db: Session, doomed: Doomed) -> None:
    _set(db, BeliefRow, doomed.beliefs, forgotten=True)
    _set(db, OperationRow, doomed.reasons, reason="")
    _set(db, ProjectRow, doomed.identities, identity="")
    _delete(db, VerdictRow, "id", doomed.beliefs)
    _delete(db, RuleRow, "id", doomed.rules)
    for kind in (RefKind.MEMORY, RefKind.RECEIPT, RefKind.GOAL, RefKind.CHECKPOINT):
        _delete(db, TABLES[kind], "id", doomed.records[kind])
    _delete(db, UseRow, "receipt_id", doomed.receipts)
    _delete(db, ProjectRow, "id", doomed.projects)
    _delete(db, CheckoutRow, "project_id", doomed.projects)
    _delete(db, ChangeRow, "id", doomed.changes)
    for kind, numbers in (*doomed.records.items(), (RefKind.PROJECT, doomed.projects)):
        _delete(db, ChangeRow, "ref", map(kind.ref, numbers))
    emptied = col(OperationRow.id).not_in(select(ChangeRow.operation_id))
    db.exec(delete(OperationRow).where(emptied))


def _uncited(state: dict[str, Any] | None, events: set[int]) -> dict[str, Any] | None:
    return state and state | {"evidence": [n for n in state["evidence"] if n not in events]}


def _used(column: Any) -> Any:
    return select(column).where(col(column).is_not(None))


def _delete(db: Session, model: type[SQLModel], column: str, values: Iterable[object]) -> None:
    for among in _among(model, column, values):
        db.exec(delete(model).where(among))


def _set(db: Session, model: type[SQLModel], numbers: set[int], **values: object) -> None:
    for among in _among(model, "id", numbers):
        db.exec(update(model).where(among).values(**values))


def _among(
    model: type[SQLModel], column: str, values: Iterable[object]
) -> list[ColumnElement[bool]]:
    return [table_of(model).c[column].in_(some) for some in chunks(values)]
