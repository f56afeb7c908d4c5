"""`wp.memories`: what someone chose to keep. Every change is an operation, and can be undone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlmodel import Session, SQLModel, col, select

from waypost.errors import InputError, NotFoundError, RefusedError
from waypost.events.model import UNKNOWN, Author
from waypost.events.workspace import Workspace
from waypost.kinds import RefKind, parse_ref
from waypost.memories import likeness, model
from waypost.memories.episodes import episode_of
from waypost.memories.links import cited_in, links_of
from waypost.memories.model import Memory, MemoryLink, MemoryRelation, MemoryStatus
from waypost.memories.reading import classify
from waypost.memories.rows import index_is_behind, memory_of, memory_row, update_index
from waypost.store.operations import OpenOperation, Operation
from waypost.store.tables.catalog import DECIDED
from waypost.store.tables.evidence import BeliefRow, EventRow, SessionRow
from waypost.store.tables.memories import MemoryRow
from waypost.work.projector import recent_digests

IMPORTANCE = 0.5
CONFIDENCE = 0.9
_LINKED: dict[RefKind, type[SQLModel]] = {
    **DECIDED,
    RefKind.EVENT: EventRow,
    RefKind.BELIEF: BeliefRow,
    RefKind.SESSION: SessionRow,
}


@dataclass(frozen=True)
class Saved:
    memory: Memory
    operation: Operation

    @property
    def ref(self) -> str:
        return self.memory.ref

    @property
    def op(self) -> str:
        return self.operation.ref

    @property
    def reinforced(self) -> bool:
        """It was there already."""
        return self.operation.changes[0].before is not None


class Memories:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def add(
        self,
        text: str,
        *,
        type: str | None = None,
        tags: Iterable[str] = (),
        importance: float | None = None,
        confidence: float | None = None,
        evidence: Iterable[str] = (),
        replaces: Iterable[str] = (),
        author: Author = UNKNOWN,
        reason: str = "",
    ) -> Saved:
        """Save a memory, or reinforce the one that says the same. It supersedes `replaces`."""
        workspace, family = self._workspace.acting_for(author), self._workspace.family
        text = model.checked_text(text, workspace.redactor)
        new = MemoryRow(
            project_id=workspace.project_id,
            text=text,
            type=model.checked_type(type) if type else classify(text),
            status=MemoryStatus.ACTIVE,
            tags=model.checked_tags(tags, workspace.redactor),
            importance=IMPORTANCE
            if importance is None
            else model.checked_share(importance, "importance"),
            confidence=CONFIDENCE
            if confidence is None
            else model.checked_share(confidence, "confidence"),
            created_at=workspace.clock(),
            author=workspace.actor,
            session=workspace.session,
            branch=workspace.branch,
            evidence=[RefKind.EVENT.number(ref) for ref in evidence],
        )
        with workspace.operation("remember", reason) as op:
            for number in new.evidence:
                _linkable(op.db, RefKind.EVENT.ref(number), family)
            known = (ref for ref in cited_in(text) if _is_linkable(op.db, ref, family))
            new.links = [[MemoryRelation.REFERENCE, ref] for ref in known]
            update_index(op.db)
            if same := likeness.same_as(op.db, family, text):
                row = _absorb(op.edit(MemoryRow, same.id), new)
                if row.author == new.author:
                    row.type = new.type if type else row.type
                    row.importance = row.importance if importance is None else new.importance
            else:
                row = op.add(new)
            for ref in replaces:
                _end(op, ref, MemoryStatus.SUPERSEDED, row, family)
        return Saved(memory_of(row), op.result)

    def get(self, ref: str, *, here: bool = False) -> Memory:
        """With `here`, only one of this project."""
        family = self._workspace.family if here else ()
        with self._workspace.store.read() as db:
            return memory_of(memory_row(db, ref, family))

    def list(
        self, status: MemoryStatus | None = MemoryStatus.ACTIVE, *, limit: int | None = None
    ) -> Sequence[Memory]:
        """The latest first. Episodes are apart."""
        query = select(MemoryRow).where(col(MemoryRow.project_id).in_(self._workspace.family))
        query = query.where(MemoryRow.status == status) if status else query
        with self._workspace.store.read() as db:
            rows = db.exec(query.order_by(col(MemoryRow.id).desc()).limit(limit))
            return [memory_of(row) for row in rows]

    def episodes(self, limit: int | None = None) -> Sequence[Memory]:
        """What each working session came to, the latest first. They follow their sessions."""
        family = self._workspace.family
        with self._workspace.store.read() as db:
            return [*filter(None, map(episode_of, recent_digests(db, family, limit)))]

    def links(self, ref: str) -> Sequence[MemoryLink]:
        memory, family, store = self.get(ref), self._workspace.family, self._workspace.store
        with store.read() as db:
            is_behind = index_is_behind(db)
        with store.write() if is_behind else store.read() as db:
            if is_behind:
                update_index(db)
            return links_of(db, family, memory)

    def duplicates(self) -> Sequence[likeness.Duplicates]:
        return likeness.alike(self.list())

    def edit(
        self,
        ref: str,
        text: str | None = None,
        *,
        type: str | None = None,
        tags: Iterable[str] | None = None,
        importance: float | None = None,
        confidence: float | None = None,
        reason: str = "",
    ) -> Operation:
        """Change what is given, and leave the rest."""
        redactor, family = self._workspace.redactor, self._workspace.family
        with self._workspace.operation("edit", reason) as op:
            row = op.edit(MemoryRow, memory_row(op.db, ref, family).id)
            if text is not None:
                row.text = model.checked_text(text, redactor)
            if type is not None:
                row.type = model.checked_type(type)
            if tags is not None:
                row.tags = model.checked_tags(tags, redactor)
            if importance is not None:
                row.importance = model.checked_share(importance, "importance")
            if confidence is not None:
                row.confidence = model.checked_share(confidence, "confidence")
        return op.result

    def supersede(self, ref: str, text: str, reason: str = "") -> Saved:
        """Keep the old wording, hidden from recall, behind a new memory with its type and tags."""
        old = self.get(ref, here=True)
        return self.add(
            text,
            type=old.type,
            tags=old.tags,
            importance=old.importance,
            replaces=[ref],
            reason=reason,
        )

    def preview_merge(self, ref: str, others: Sequence[str], text: str | None = None) -> Memory:
        """What `merge` would make of the memory that is kept."""
        family = self._workspace.family
        with self._workspace.store.read() as db:
            kept = MemoryRow.model_validate(_active(db, ref, family).model_dump())
            return memory_of(self._merged(db, kept, others, text, family))

    def merge(
        self, ref: str, others: Sequence[str], text: str | None = None, reason: str = ""
    ) -> Operation:
        """Fold memories into one, which gains their tags, evidence and links."""
        family = self._workspace.family
        with self._workspace.operation("merge", reason) as op:
            self._fold(op, ref, others, text, family)
        return op.result

    def merge_each(self, groups: Iterable[Sequence[str]], reason: str = "") -> Operation:
        """Several merges as one operation. Each group begins with the memory to keep."""
        family = self._workspace.family
        with self._workspace.operation("merge", reason) as op:
            for ref, *others in groups:
                self._fold(op, ref, others, None, family)
        return op.result

    def archive(self, refs: Iterable[str], reason: str = "") -> Operation:
        """Hide from recall and the brief."""
        family = self._workspace.family
        with self._workspace.operation("archive", reason) as op:
            for ref in [refs] if isinstance(refs, str) else refs:
                _end(op, ref, MemoryStatus.ARCHIVED, None, family)
        return op.result

    def unarchive(self, refs: Iterable[str], reason: str = "") -> Operation:
        """Make archived, superseded or merged memories active again."""
        family = self._workspace.family
        with self._workspace.operation("unarchive", reason) as op:
            for ref in [refs] if isinstance(refs, str) else refs:
                row = op.edit(MemoryRow, memory_row(op.db, ref, family).id)
                row.status, row.replaced_by = MemoryStatus.ACTIVE, None
        return op.result

    def link(self, ref: str, to: str, *, causal: bool = False, reason: str = "") -> Operation:
        """Say that a memory refers to a record, or with `causal`, that it follows from it."""
        family = self._workspace.family
        with self._workspace.operation("link", reason) as op:
            row = op.edit(MemoryRow, memory_row(op.db, ref, family).id)
            if (target := _linkable(op.db, to, family)) == row.ref:
                raise InputError(f"{row.ref} cannot be linked to itself. Name another record.")
            others = [link for link in row.links if link[1] != target]
            row.links = [
                *others,
                [MemoryRelation.CAUSAL if causal else MemoryRelation.REFERENCE, target],
            ]
        return op.result

    def _fold(
        self,
        op: OpenOperation,
        ref: str,
        others: Sequence[str],
        text: str | None,
        family: tuple[int, ...],
    ) -> None:
        kept = op.edit(MemoryRow, _active(op.db, ref, family).id)
        self._merged(op.db, kept, others, text, family)
        for number in dict.fromkeys(map(RefKind.MEMORY.number, others)):
            _end(op, RefKind.MEMORY.ref(number), MemoryStatus.MERGED, kept, family)

    def _merged(
        self,
        db: Session,
        kept: MemoryRow,
        others: Sequence[str],
        text: str | None,
        family: tuple[int, ...],
    ) -> MemoryRow:
        rows = {row.id: row for row in (_active(db, other, family) for other in others)}
        if not rows or kept.id in rows:
            raise InputError("A merge takes two different memories or more, the one to keep first.")
        for row in rows.values():
            _absorb(kept, row).importance = max(kept.importance, row.importance)
        kept.text = (
            kept.text if text is None else model.checked_text(text, self._workspace.redactor)
        )
        return kept


def _absorb(kept: MemoryRow, other: MemoryRow) -> MemoryRow:
    kept.reinforcements += other.reinforcements
    kept.confidence = round(1 - (1 - max(kept.confidence, other.confidence)) * 0.75, 3)
    kept.tags = [*dict.fromkeys((*kept.tags, *other.tags))]
    kept.evidence = [*dict.fromkeys((*kept.evidence, *other.evidence))]
    linked = {kept.ref, *(ref for _, ref in kept.links)}
    kept.links = [*kept.links, *(link for link in other.links if link[1] not in linked)]
    return kept


def _active(db: Session, ref: str, family: tuple[int, ...]) -> MemoryRow:
    row = memory_row(db, ref, family)
    if row.status != MemoryStatus.ACTIVE:
        raise RefusedError(
            f"{row.ref} is {row.status} already. `waypost memories unarchive {row.ref}` revives it."
        )
    return row


def _end(
    op: OpenOperation,
    ref: str,
    status: MemoryStatus,
    successor: MemoryRow | None,
    family: tuple[int, ...],
) -> None:
    row = op.edit(MemoryRow, _active(op.db, ref, family).id)
    if successor and successor.id == row.id:
        raise InputError(f"That is what {row.ref} says already. Give the new wording.")
    row.status, row.replaced_by = status, successor.id if successor else None


def _is_linkable(db: Session, ref: str, family: tuple[int, ...]) -> bool:
    kind, number = parse_ref(ref)
    row = db.get(_LINKED[kind], number) if kind in _LINKED else None
    return row is not None and getattr(row, "project_id", family[0]) in family


def _linkable(db: Session, ref: str, family: tuple[int, ...]) -> str:
    if not _is_linkable(db, ref, family):
        raise NotFoundError(
            f"This project has no {ref} to cite. Find its ref with `waypost recall`."
        )
    kind, number = parse_ref(ref)
    return kind.ref(number)
