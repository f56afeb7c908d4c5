"""A sound store from what can be read of a damaged one. All that is derived is derived anew."""

import tempfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sqlmodel import Session, col, delete, func, select, update

from waypost.errors import (
    InputError,
    NotFoundError,
    RefusedError,
    StoreError,
    cannot_write,
)
from waypost.events.deduplicate import TWIN
from waypost.home import Home
from waypost.store import backup, schema, sqlite
from waypost.store.bulk import insert_missing, spend_numbers
from waypost.store.sqlite.damaged_file import Wreck, wreck_of
from waypost.store.table_specs import BY_NAME, HOLDINGS, Holding
from waypost.store.tables.decided import ChangeRow, OperationRow, ProjectRow, VerdictRow
from waypost.store.tables.evidence import (
    ArrivalRow,
    BeliefRow,
    EventRow,
    SessionRow,
    TranscriptRow,
)
from waypost.transfer.checking import checked
from waypost.transfer.layout import COUNTED, Row, line_of

_UNKNOWN = "salvaged"
_ROWS_AT_ONCE = 500


@dataclass(frozen=True)
class Salvage:
    kept: Path | None
    """Where the damaged file now is, unchanged."""
    rows: dict[str, int]
    """How many were saved, by table."""
    damaged: list[str]
    """The tables that may have lost rows."""


def salvage(home: Home) -> Salvage:
    if home.server:
        raise RefusedError("The store is on a server, whose own tools must mend it.")
    if not home.store.is_file():
        raise NotFoundError(f"There is no store {home.store}. Check WAYPOST_HOME.")
    if backup.is_sound(home.store):
        raise RefusedError("The store is not damaged. `waypost doctor` says what else is wrong.")
    try:
        with tempfile.TemporaryDirectory(dir=home.data, prefix=".waypost-") as scratch:
            draft = Path(scratch, "draft.db")
            with wreck_of(home.store, Path(scratch)) as wreck:
                rows = _fill(draft, wreck, home.store)
            return Salvage(backup.restore_backup(home, draft), rows, sorted(wreck.damaged))
    except OSError as error:
        raise StoreError(cannot_write(f"in {home.data}", error)) from error


def _fill(draft: Path, wreck: Wreck, name: Path) -> dict[str, int]:
    if str(version := wreck.value("SELECT version_num FROM alembic_version")).isdecimal():
        schema.refuse_newer(version, name)
    with closing(sqlite.SqliteFile(draft)) as file, file.write() as db:
        schema.upgrade(db, schema.REVISIONS[-1])
        for holding in HOLDINGS:
            rows = _usable(db, wreck, holding)
            while some := [*islice(rows, _ROWS_AT_ONCE)]:
                insert_missing(db, holding.model, some)
        _stand_in_for_owners(db)
        _let_lost_events_return(db)
        _drop_orphans(db)
        for holding in COUNTED:
            spend_numbers(db, holding.table, wreck.last_number(holding.name))
        count = select(func.count())
        return {each.name: db.exec(count.select_from(each.table)).one() for each in HOLDINGS}


def _usable(db: Session, wreck: Wreck, holding: Holding) -> Iterator[Row]:
    """Only rows that an import would accept: damage may leave a row readable, but wrong."""
    dialect = db.get_bind().dialect
    readers = {
        column.name: column.type.dialect_impl(dialect).result_processor(dialect, None)
        for column in holding.columns
    }
    for stored in wreck.rows(holding.name, holding.table.primary_key.columns.keys()[0]):
        try:
            row = {
                name: read(stored[name]) if read else stored[name]
                for name, read in readers.items()
                if name in stored
            }
            whole = checked(holding, line_of(holding, row)["row"])
            yield whole | {name: row[name] for name in holding.packed.split()}
        except (
            ArithmeticError,
            AttributeError,
            InputError,
            LookupError,
            TypeError,
            ValueError,
            zlib.error,
        ):
            wreck.damaged.add(holding.name)


def _stand_in_for_owners(db: Session) -> None:
    """One lost row of a project, a session or a belief must not take all that it owned with it."""
    sessions = select(EventRow.session_id, EventRow.project_id).distinct()
    insert_missing(
        db,
        SessionRow,
        [
            {"id": number, "project_id": project, "host": _UNKNOWN, "name": f"{_UNKNOWN} {number}"}
            for number, project in db.exec(sessions)
            if number
        ],
    )
    decided = db.exec(select(VerdictRow.id, VerdictRow.project_id))
    insert_missing(db, BeliefRow, [{"id": n, "project_id": project} for n, project in decided])
    owned = (BY_NAME[name].table.c.project_id for name in ("checkout", "event", "operation"))
    projects = {number for column in owned for number in db.exec(select(column).distinct())}
    insert_missing(db, ProjectRow, [{"id": n, "name": f"{_UNKNOWN} {n}"} for n in projects])


def _let_lost_events_return(db: Session) -> None:
    """The next import then reads every transcript again, and adds what is missing."""
    is_lost = col(ArrivalRow.event_id).not_in(select(EventRow.id)) & (ArrivalRow.event_id != TWIN)
    lost = select(ArrivalRow.likeness).where(is_lost)
    twins = col(ArrivalRow.likeness).in_(lost) & (ArrivalRow.event_id == TWIN)
    if db.exec(delete(ArrivalRow).where(is_lost | twins)).rowcount:
        db.exec(update(TranscriptRow).values(fingerprint=""))


def _drop_orphans(db: Session) -> None:
    """An export's order has the owners first."""
    db.exec(delete(OperationRow).where(col(OperationRow.id).not_in(select(ChangeRow.operation_id))))
    for holding in (each for each in HOLDINGS if each.model is not ArrivalRow):
        for name, owner in holding.links.items():
            column = holding.table.c[name]
            if name == "evidence" or owner not in BY_NAME:
                continue  # a citation of an event that is gone is passed over, as after `forget`
            is_orphan = column.is_not(None) & column.not_in(select(BY_NAME[owner].table.c.id))
            mend = (
                holding.table.update().values({name: None})
                if column.nullable
                else holding.table.delete()
            )
            db.connection().execute(mend.where(is_orphan))
