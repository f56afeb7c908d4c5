"""Inserts the rows of an export: in batches, or all as they are into an empty store."""

from collections import defaultdict
from functools import cache

from sqlmodel import Session, col, delete, literal, select

from waypost.kinds import RefKind
from waypost.store import database, orphans
from waypost.store.bulk import insert_all, insert_missing, last_number, spend_numbers
from waypost.store.table_specs import TABLE_SPECS, TableSpec
from waypost.store.tables.decided import ChangeRow, OperationRow, ProjectRow
from waypost.store.tables.evidence import CheckoutRow
from waypost.transfer.imported import REPORTED, Imported
from waypost.transfer.layout import COUNTED, Row
from waypost.transfer.reading import ExportReader

# --- Inserts the rows of an export in batches.

_ROWS, _BYTES = 2000, 4_000_000


class Writer:
    def __init__(self, db: Session) -> None:
        self._db = db
        self._waiting: defaultdict[TableSpec, list[Row]] = defaultdict(list)
        self._rows = self._bytes = 0

    def add(self, spec: TableSpec, row: Row) -> None:
        """A row under a key that is not a number is left out if the table has that key."""
        self._waiting[spec].append(_local(spec) | row if spec.local else row)
        self._rows += 1
        self._bytes += len(row.get("content") or row.get("text") or "")
        if self._rows >= _ROWS or self._bytes >= _BYTES:
            self.flush()

    def flush(self) -> None:
        for spec, rows in self._waiting.items():
            insert = insert_all if "id" in rows[0] else insert_missing
            insert(self._db, spec.model, rows)
        self._waiting.clear()
        self._rows = self._bytes = 0


@cache
def _local(spec: TableSpec) -> Row:
    return {name: spec.model.model_fields[name].default for name in spec.local.split()}


# --- An export into an empty store: every row as it is, under its own number.

_MADE_BY_LOOKING = (ProjectRow, CheckoutRow)


def is_empty(db: Session) -> bool:
    """Nothing was ever recorded or decided, though a command may have made its folder a project."""
    return not any(
        db.exec(select(literal(1)).select_from(spec.table).limit(1)).first()
        or (spec in COUNTED and last_number(db, spec.table))
        for spec in TABLE_SPECS
        if spec.model not in _MADE_BY_LOOKING
    )


def copy_all(db: Session, reader: ExportReader, result: Imported) -> None:
    if db.exec(select(ProjectRow.id).limit(1)).first():
        database.renew_generation(db)  # the projects that were only looked at give up their numbers
    for model in _MADE_BY_LOOKING:
        db.exec(delete(model))
    writer = Writer(db)
    for spec in TABLE_SPECS:
        for line in reader.take(*{spec.name, "event" if spec.name == "arrival" else ""}):
            name, row = line.spec.name, line.row
            writer.add(line.spec, row)
            if name == "event":
                result.events += 1
                result.by_project[RefKind.PROJECT.ref(row["project_id"])] += 1
            elif name == "session":
                result.new_sessions.add(row["id"])
            elif name in REPORTED and not row.get("forgotten"):
                result.records[name] += 1
    writer.flush()
    _refuse_loose_changes(db, reader)
    orphans.adopt(db)
    for spec in COUNTED:
        if spent := reader.numbers.get(spec.name):
            spend_numbers(db, spec.table, spent)


def _refuse_loose_changes(db: Session, reader: ExportReader) -> None:
    """Every command would trip over these."""
    is_loose = col(ChangeRow.operation_id).not_in(select(OperationRow.id))
    if db.exec(select(ChangeRow.id).where(is_loose).limit(1)).first():
        raise reader.refusal("lacks an operation that its change rows name", "Export it again.")
