"""Inserts the rows of an export in batches."""

from collections import defaultdict
from functools import cache

from sqlmodel import Session

from waypost.store.bulk import insert_all, insert_missing
from waypost.store.table_specs import Holding
from waypost.transfer.layout import Row

_ROWS, _BYTES = 2000, 4_000_000


class Writer:
    def __init__(self, db: Session) -> None:
        self._db = db
        self._waiting: defaultdict[Holding, list[Row]] = defaultdict(list)
        self._rows = self._bytes = 0

    def add(self, holding: Holding, row: Row) -> None:
        """A row under a key that is not a number is left out if the table has that key."""
        self._waiting[holding].append(_local(holding) | row if holding.local else row)
        self._rows += 1
        self._bytes += len(row.get("content") or row.get("text") or "")
        if self._rows >= _ROWS or self._bytes >= _BYTES:
            self.flush()

    def flush(self) -> None:
        for holding, rows in self._waiting.items():
            insert = insert_all if "id" in rows[0] else insert_missing
            insert(self._db, holding.model, rows)
        self._waiting.clear()
        self._rows = self._bytes = 0


@cache
def _local(holding: Holding) -> Row:
    return {name: holding.model.model_fields[name].default for name in holding.local.split()}
