"""Memories in the store: read from their rows, and kept in the index."""

from collections.abc import Iterable

from sqlmodel import Session, col, func, select

from waypost.errors import NotFoundError
from waypost.failures import signatures
from waypost.index import lexical
from waypost.index.lexical import IndexItem, ItemKind, label
from waypost.kinds import RefKind, parse_ref
from waypost.memories.model import (
    Entity,
    EntityKind,
    Memory,
    MemoryLink,
    MemoryRelation,
    MemoryStatus,
    MemoryType,
)
from waypost.memories.reading import entities
from waypost.store.columns import chunks
from waypost.store.tables.decided import ChangeRow, OperationRow
from waypost.store.tables.memories import MemoryRow


def memory_row(db: Session, ref: str, family: tuple[int, ...] = ()) -> MemoryRow:
    """With a `family`, only one of its own."""
    row = db.get(MemoryRow, RefKind.MEMORY.number(ref))
    if row is None or (family and row.project_id not in family):
        where = "This project has" if family else "There is"
        raise NotFoundError(f"{where} no memory {ref}. `waypost memories list` lists them.")
    return row


def memory_of(row: MemoryRow) -> Memory:
    return Memory(
        ref=row.ref,
        text=row.text,
        type=MemoryType(row.type),
        status=MemoryStatus(row.status),
        tags=tuple(row.tags),
        importance=row.importance,
        confidence=row.confidence,
        reinforcements=row.reinforcements,
        entities=entities(row.text),
        created_at=row.created_at,
        author=row.author,
        session=row.session,
        branch=row.branch,
        evidence=tuple(map(RefKind.EVENT.ref, row.evidence)),
        links=tuple(MemoryLink(MemoryRelation(relation), ref) for relation, ref in row.links),
        replaced_by=RefKind.MEMORY.ref(row.replaced_by) if row.replaced_by else None,
    )


# --- Keeps memories in the index by following the operation log, so that an undo shows too.

_MARK = "memories"


def index_is_behind(db: Session) -> bool:
    return lexical.mark(db, _MARK) != _latest(db)


def update_index(db: Session) -> None:
    """Within a write."""
    if not index_is_behind(db):
        return
    if mark := lexical.mark(db, _MARK):
        changed = select(ChangeRow.ref).where(ChangeRow.operation_id > int(mark))
        refs = map(parse_ref, db.exec(changed.where(col(ChangeRow.ref).startswith(RefKind.MEMORY))))
        numbers = {number for kind, number in refs if kind is RefKind.MEMORY}
    else:
        numbers = set(db.exec(select(MemoryRow.id)))
    for some in chunks(numbers):
        rows = db.exec(select(MemoryRow).where(col(MemoryRow.id).in_(some)))
        entries = [
            entry_of(memory_of(row), ItemKind.MEMORY, row.id, row.project_id) for row in rows
        ]
        lexical.replace(db, map(ItemKind.MEMORY.key, some), entries)
    lexical.set_mark(db, _MARK, _latest(db))


def entry_of(memory: Memory, item_kind: ItemKind, number: int, project_id: int) -> IndexItem:
    labels = (
        *entity_labels(memory.entities),
        *map(signature_label, signatures(memory.text)),
        *map(tag_label, memory.tags),
        type_label(memory.type),
        *(link_label(link.ref) for link in memory.links),
    )
    return IndexItem(
        key=item_kind.key(number),
        scope=item_kind.scope(project_id, hidden=memory.status is not MemoryStatus.ACTIVE),
        at=memory.created_at,
        text=" ".join((memory.text, *memory.tags)),
        labels=labels,
    )


def entity_labels(entities: Iterable[Entity]) -> list[str]:
    """A file is also known by its bare name."""
    names = (
        name
        for each in entities
        for name in (
            each.name,
            each.name.rpartition("/")[2] if each.kind is EntityKind.FILE else "",
        )
    )
    return [entity_label(name) for name in dict.fromkeys(names) if name]


def entity_label(name: str) -> str:
    return label("e", name)


def signature_label(signature: str) -> str:
    return label("s", signature)


def tag_label(tag: str) -> str:
    return label("t", tag)


def type_label(name: str) -> str:
    return label("y", name)


def link_label(ref: str) -> str:
    return label("l", ref)


def _latest(db: Session) -> str:
    return str(db.exec(select(func.max(OperationRow.id))).one() or 0)
