"""A sound store from what can be read of a damaged one. All that is derived is derived anew."""

import tempfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from pathlib import Path

from sqlalchemy import select as select_columns
from sqlmodel import Session, col, delete, func, select, update

from waypost.errors import (
    InputError,
    NotFoundError,
    RefusedError,
    StoreError,
    cannot_write,
)
from waypost.events import tombstones
from waypost.events.deduplicate import SALVAGED, SALVAGED_UNTIL, TWIN, resemblance
from waypost.events.placement import checkout_of
from waypost.events.queries import EVENT
from waypost.home import Home
from waypost.store import backup, identity, schema, sqlite
from waypost.store.bulk import insert_missing, spend_numbers
from waypost.store.columns import digest
from waypost.store.sqlite.damaged_file import DamagedFile, open_damaged
from waypost.store.table_specs import BY_NAME, TABLE_SPECS, TableSpec
from waypost.store.tables.bookkeeping import ArrivalRow
from waypost.store.tables.decided import ChangeRow, OperationRow, ProjectRow, VerdictRow
from waypost.store.tables.evidence import (
    BeliefRow,
    CheckoutRow,
    EventRow,
    SessionRow,
    TranscriptRow,
)
from waypost.transfer import forgotten
from waypost.transfer.layout import COUNTED, Row, line_of, plain
from waypost.transfer.reading import checked
from waypost.transfer.writing import Writer

_UNKNOWN = "salvaged"
_ROWS_AT_ONCE = 500
_LAG = timedelta(minutes=1)
"""A transcript may date an event a little later than the hook did."""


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
            with open_damaged(home.store, Path(scratch)) as source:
                rows = _fill(draft, source, home)
            return Salvage(backup.restore_backup(home, draft), rows, sorted(source.damaged))
    except OSError as error:
        raise StoreError(cannot_write(f"in {home.data}", error)) from error


def _fill(draft: Path, source: DamagedFile, home: Home) -> dict[str, int]:
    if str(version := source.value("SELECT version_num FROM alembic_version")).isdecimal():
        schema.refuse_newer(version, home.store)
    with closing(sqlite.SqliteFile(draft)) as file, file.write() as db:
        schema.upgrade(db, schema.REVISIONS[-1])
        for spec in TABLE_SPECS:
            rows = _usable(db, source, spec)
            while some := [*islice(rows, _ROWS_AT_ONCE)]:
                insert_missing(db, spec.model, some)
        writer = Writer(db)
        for spec, row in forgotten.saved(home):
            if spec.model is BeliefRow:
                db.merge(BeliefRow(**row))
            else:
                writer.add(spec, row)
        writer.flush()
        if "checkout" in source.damaged:
            _find_checkouts(db)
        _stand_in_for_owners(db)
        _let_lost_events_return(db)
        _drop_orphans(db)
        _stand_in_for_arrivals(db)
        for spec in COUNTED:
            spend_numbers(db, spec.table, source.last_number(spec.name))
        count = select(func.count())
        return {each.name: db.exec(count.select_from(each.table)).one() for each in TABLE_SPECS}


def _usable(db: Session, source: DamagedFile, spec: TableSpec) -> Iterator[Row]:
    """Only rows that an import would accept: damage may leave a row readable, but wrong."""
    dialect = db.get_bind().dialect
    readers = {
        column.name: column.type.dialect_impl(dialect).result_processor(dialect, None)
        for column in spec.columns
    }
    for stored in source.rows(spec.name, spec.table.primary_key.columns.keys()[0]):
        try:
            row = {
                name: read(stored[name]) if read else stored[name]
                for name, read in readers.items()
                if name in stored
            }
            exported = line_of(spec, dict(row))["row"]
            whole = checked(spec, {name: plain(value) for name, value in exported.items()})
            yield whole | {name: row[name] for name in spec.packed.split()}
        except (
            ArithmeticError,
            AttributeError,
            InputError,
            LookupError,
            TypeError,
            ValueError,
            zlib.error,
        ):
            source.damaged.add(spec.name)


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
    paths = dict(db.exec(select(CheckoutRow.project_id, CheckoutRow.path)).all())
    names = {n: Path(paths.get(n, "")).name or f"{_UNKNOWN} {n}" for n in projects}
    insert_missing(db, ProjectRow, [{"id": n, "name": name} for n, name in names.items()])


def _find_checkouts(db: Session) -> None:
    """By the folders of its sessions, or each would next be taken for a new project."""
    placed = select(SessionRow.folder, SessionRow.project_id).where(
        SessionRow.folder != "", col(SessionRow.project_id).not_in(select(CheckoutRow.project_id))
    )
    for folder, project in dict(db.exec(placed.order_by(col(SessionRow.id))).all()).items():
        found = identity.fingerprint(checkout_of(folder))
        insert_missing(db, CheckoutRow, [{"project_id": project, **vars(found)}])


def _stand_in_for_arrivals(db: Session) -> None:
    """An event that lost its arrival would be stored again by the next import."""
    arrived = select(ArrivalRow.event_id).where(col(ArrivalRow.event_id).is_not(None))
    query = (
        select_columns(
            EVENT.id,
            EVENT.at,
            EVENT.type,
            EVENT.summary,
            col(SessionRow.host),
            col(SessionRow.name),
        )
        .join(SessionRow, col(SessionRow.id) == EVENT.session_id)
        .where(EVENT.id.not_in(arrived))
    )
    if not (events := db.connection().execute(query).mappings().all()):
        return
    arrivals = [
        {
            "key": digest(SALVAGED, *event.values()),
            "likeness": resemblance(event["host"], event["name"], dict(event)),
            "channel": SALVAGED,
            "event_id": event["id"],
        }
        for event in events
    ]
    insert_missing(db, ArrivalRow, arrivals)
    tombstones.bury_until(db, {SALVAGED_UNTIL: max(event["at"] for event in events) + _LAG})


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
    for spec in (each for each in TABLE_SPECS if each.model is not ArrivalRow):
        for name, owner in spec.links.items():
            column = spec.table.c[name]
            if name == "evidence" or owner not in BY_NAME:
                continue  # a citation of an event that is gone is passed over, as after `forget`
            is_orphan = column.is_not(None) & column.not_in(select(BY_NAME[owner].table.c.id))
            mend = (
                spec.table.update().values({name: None}) if column.nullable else spec.table.delete()
            )
            db.connection().execute(mend.where(is_orphan))
