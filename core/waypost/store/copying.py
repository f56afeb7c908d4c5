"""Copies a whole store, row for row, between any two databases, and checks the copy."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any

from sqlalchemy import Table, column, func, inspect, select, table as bare_table
from sqlmodel import Session

from waypost.errors import MEND_STORE, StoreError, cannot_write
from waypost.home import make_private_folder
from waypost.progress import OnProgress
from waypost.store import bulk, fulltext, schema, sqlite
from waypost.store.database import Database
from waypost.store.tables.catalog import metadata
from waypost.store.tables.derived import ALL as TEXT_INDEXES
from waypost.store.tables.evidence import GenerationRow

_ROWS_AT_ONCE = 500


@dataclass(frozen=True)
class TableDigest:
    """What a table holds. Two that hold the same rows have equal fingerprints, on any engine."""

    rows: int = 0
    checksum: int = 0

    def plus(self, rows: Iterable[Sequence[Any]]) -> "TableDigest":
        hashes = [blake2b(repr(list(row)).encode(), digest_size=16).digest() for row in rows]
        return TableDigest(
            self.rows + len(hashes), self.checksum + sum(map(int.from_bytes, hashes))
        )


def fingerprints(db: Session) -> dict[str, TableDigest]:
    found = {table.name: TableDigest() for table in _tables(db)}
    for table, columns in _tables(db).items():
        for rows in _batches(db, table, columns):
            found[table.name] = found[table.name].plus(rows)
    for index in TEXT_INDEXES:
        found[index.name] = TableDigest()
        for entries in fulltext.batches(db, index):
            found[index.name] = found[index.name].plus(entries)
    return found


def differing(these: Mapping[str, TableDigest], those: Mapping[str, TableDigest]) -> list[str]:
    names = sorted(these.keys() | those.keys())
    return [name for name in names if these.get(name) != those.get(name)]


def replace_rows(
    source: Session, target: Session, on_progress: OnProgress | None = None
) -> dict[str, TableDigest]:
    """Make `target` hold what `source` does, within its write, and read it back to be sure."""
    tables = _tables(source)
    total = sum(source.scalar(select(func.count()).select_from(table)) or 0 for table in tables)
    sent, done = {table.name: TableDigest() for table in tables}, 0
    for table in reversed(tables):  # an owner is quicker to delete once it owns nothing
        target.connection().execute(table.delete())
    for table, columns in tables.items():
        # Without the defaults of columns that an older schema lacks.
        bare = bare_table(table.name, *(column(name, table.c[name].type) for name in columns))
        for rows in _batches(source, table, columns):
            values = [dict(zip(columns, row, strict=True)) for row in rows]
            target.connection().execute(bare.insert(), values)
            sent[table.name], done = sent[table.name].plus(rows), done + len(rows)
            if on_progress:
                on_progress(done, total)
        bulk.carry_numbers(source, target, table)
    for index in TEXT_INDEXES:
        fulltext.clear(target, index)
        sent[index.name] = TableDigest()
        for entries in fulltext.batches(source, index):
            fulltext.put(target, index, entries)
            sent[index.name] = sent[index.name].plus(entries)
    if changed := differing(sent, fingerprints(target)):
        raise StoreError(
            f"The copy of {', '.join(changed)} did not read back as it was written, so nothing "
            "was changed. `waypost export --all` and `waypost import` are another way across."
        )
    return sent


def write_file(source: Database, target: Path) -> None:
    """A verified store in one SQLite file. An older file at `target` survives a failure."""
    try:
        make_private_folder(target.parent)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".waypost-") as scratch:
            draft = Path(scratch, "draft.db")
            if isinstance(source, sqlite.SqliteFile):
                sqlite.copy(source.path, draft)
            else:
                _fill(draft, source)
            sqlite.make_standalone(draft)
            if damage := sqlite.damage(draft):
                raise StoreError(
                    f"{source.name} is damaged ({damage[0]}), so no copy of it was written. "
                    + MEND_STORE
                )
            os.replace(draft, target)
    except OSError as error:
        raise StoreError(cannot_write(target, error, "Name another file.")) from error


def _fill(path: Path, source: Database) -> None:
    with closing(sqlite.SqliteFile(path)) as file, file.write() as target:
        schema.upgrade(target, source.schema_version() or schema.REVISIONS[-1])
        with source.read() as db:
            replace_rows(db, target)


def _tables(db: Session) -> dict[Table, list[str]]:
    """With the columns that this store has, which may be of an older schema."""
    present = {
        name: {column["name"] for column in columns}
        for (_, name), columns in inspect(db.connection())
        .get_multi_columns(filter_names=list(metadata.tables))
        .items()
    }
    return {
        table: [name for name in table.c.keys() if name in present[table.name]]  # noqa: SIM118
        for table in metadata.sorted_tables
        if table.name in present and table is not bulk.table_of(GenerationRow)
    }


def _batches(db: Session, table: Table, columns: Sequence[str]) -> Iterator[Sequence[Any]]:
    query = select(*(table.c[name] for name in columns)).order_by(*table.primary_key)
    return db.connection().execute(query.execution_options(yield_per=_ROWS_AT_ONCE)).partitions()
