"""What each table holds. Export, import and `forget` all go by this one list.

A table is in `TABLE_SPECS` or in `LEFT_BEHIND`, and a test fails for one that is in neither.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sqlalchemy import JSON, Column, String, Table
from sqlmodel import SQLModel

from waypost.kinds import RefKind
from waypost.store.bulk import table_of
from waypost.store.tables import (
    bookkeeping,
    catalog,
    context,
    decided,
    evidence,
    folders,
    memories,
    pages,
    work,
)


@dataclass(frozen=True, eq=False)
class TableSpec:
    """A table of evidence or decisions. Each text below is names of columns, with spaces between.

    A column of text that is not named is taken for the user's words: it is redacted and searched.
    """

    model: type[SQLModel]
    kind: RefKind | None = None
    """That of the refs which its numbers make."""
    same: str = ""
    """Two rows that agree in these are one record, whatever numbers two stores gave them."""
    numbers: Mapping[str, str] = field(default_factory=dict)
    """The columns with row numbers of a table. `<table>_id` needs no entry."""
    positions: str = ""
    """Places in the event stream, at which there need be no event."""
    refs: str = ""
    """Columns in which a ref stands alone, or at the start."""
    codes: str = ""
    """Waypost's own vocabulary and digests."""
    folders: str = ""
    """Paths by which a folder is recognised, which the user's own patterns do not redact."""
    packed: str = ""
    """Compressed text."""
    local: str = ""
    """True of this machine and moment only, and so not exported."""

    @cached_property
    def table(self) -> Table:
        return table_of(self.model)

    @cached_property
    def name(self) -> str:
        return str(self.table.name)

    @cached_property
    def columns(self) -> list[Column[Any]]:
        """Those that are exported."""
        return [column for column in self.table.c if column.name not in self.local.split()]

    @cached_property
    def words(self) -> list[str]:
        others = {*self.codes.split(), *self.numbers}
        return [c.name for c in self.columns if is_text(c) and c.name not in others]

    @cached_property
    def links(self) -> dict[str, str]:
        """For each column of row numbers, the table that they number."""
        named = {c.name: c.name.removesuffix("_id") for c in self.columns if not is_text(c)}
        implied = {name: table for name, table in named.items() if name != table}
        return {**implied, **self.numbers}

    @property
    def is_decided(self) -> bool:
        return issubclass(self.model, decided.Decided)


def is_text(column: Column[Any]) -> bool:
    return isinstance(getattr(column.type, "impl_instance", column.type), String | JSON)


_RUN = {"import_id": "import_run"}

# In the order of an export, which lets an import place each large table as it streams past.
_RECORDS = (
    TableSpec(
        decided.ProjectRow, RefKind.PROJECT, numbers={"merged_into": "project"}, codes="injection"
    ),
    TableSpec(evidence.CheckoutRow, codes="root_commit birth", folders="path remote"),
    TableSpec(evidence.ImportRow, RefKind.IMPORT),
    TableSpec(evidence.TranscriptRow, same="path", codes="fingerprint"),
    TableSpec(evidence.SessionRow, RefKind.SESSION, "project_id host name", folders="folder"),
    TableSpec(bookkeeping.ArrivalRow, codes="channel"),
    TableSpec(evidence.EventRow, RefKind.EVENT, numbers=_RUN, codes="type actor outcome channel"),
    TableSpec(evidence.BeliefRow, RefKind.BELIEF),
    TableSpec(bookkeeping.BeliefKeyRow),
    TableSpec(work.LedgerKeyRow, RefKind.WORK),
    TableSpec(
        decided.VerdictRow,
        RefKind.BELIEF,
        "project_id kind claim",
        {"id": "belief", "evidence": "event", "merged_into": "belief", "superseded_by": "belief"},
        positions="reviewed_through",
        codes="status kind",
    ),
    TableSpec(
        decided.RuleRow,
        RefKind.RULE,
        "project_id text scope session mode tool path command",
        codes="scope mode",
    ),
    TableSpec(
        memories.MemoryRow,
        RefKind.MEMORY,
        "project_id created_at text",
        {"evidence": "event", "replaced_by": "memory"},
        refs="links",
        codes="type status links",
    ),
    TableSpec(
        work.GoalRow, RefKind.GOAL, "project_id set_at text", refs="source", codes="status source"
    ),
    TableSpec(
        work.CheckpointRow,
        RefKind.CHECKPOINT,
        "project_id at occasion",
        positions="restored_through",
        refs="sections",
        codes="occasion commit",
    ),
    TableSpec(
        folders.FolderRow, RefKind.FOLDER, "project_id location", codes="scope", folders="location"
    ),
    TableSpec(folders.PlaceRow, same="root", folders="root location", local="reader listing"),
    TableSpec(
        pages.PageRow, RefKind.PAGE, "place_id path", {"place_id": "page_place"}, codes="version"
    ),
    TableSpec(
        memories.ReceiptRow,
        RefKind.RECEIPT,
        "project_id at query",
        refs="hits",
        codes="hits visible model",
    ),
    TableSpec(memories.UseRow, refs="ref", codes="ref use"),
    TableSpec(
        context.CompactionRow, RefKind.COMPACTION, "project_id at session", codes="strategy reason"
    ),
    TableSpec(context.PieceRow, RefKind.PIECE, "compaction_id message key", codes="kind fate why"),
    TableSpec(context.FaultRow, same="project_id at", refs="ref"),
    TableSpec(decided.PinRow, RefKind.PIN, "project_id name", refs="name", codes="name status"),
)
_PLAIN = [
    TableSpec(model, kind, "project_id text")
    for kind, model in catalog.DECIDED.items()
    if all(spec.model is not model for spec in _RECORDS)
]
"""A decided table needs no entry if it has a `text`, and all else in it is words or figures."""
TABLE_SPECS = (
    *_RECORDS,
    *_PLAIN,
    TableSpec(
        decided.OperationRow,
        RefKind.OPERATION,
        numbers={"target": "operation"},
        codes="action machine",
    ),
    TableSpec(decided.ChangeRow, refs="ref", codes="ref"),
    TableSpec(bookkeeping.ImportedRow, numbers=_RUN, refs="ref", codes="ref"),
    TableSpec(bookkeeping.ReviewRow, positions="through"),
    TableSpec(
        bookkeeping.OutletRow,
        positions="mark batch_end",
        codes="name batch_key",
        local="failures passed_over last_error",
    ),
    TableSpec(pages.ErasedRow),
    TableSpec(bookkeeping.TombstoneRow),
    TableSpec(evidence.BlobRow, packed="content"),
    TableSpec(pages.VersionRow, codes="digest"),
    TableSpec(context.PieceTextRow, packed="content"),
)
BY_NAME = {spec.name: spec for spec in TABLE_SPECS}
DECIDED = {spec.kind: spec for spec in TABLE_SPECS if spec.kind and spec.is_decided}
NUMBERED = {spec.kind: spec for spec in reversed(TABLE_SPECS) if spec.kind}
"""The table that hands out each kind of ref."""

_DERIVED = (
    "consumer digest candidate run experience ledger item vector index_mark "
    "page_entry page_name page_mention facet facet_event activity sighting word_block word_bits"
)
LEFT_BEHIND = {
    **dict.fromkeys(_DERIVED.split(), "derived"),
    "page_pending": "a write to a file of this machine, which is under way",
    "generation": "tells the processes that have this store open when it was replaced",
}
"""The other tables, each with the reason why an export does without it."""
