"""A second copy of the rows that keep forgotten things out, for salvage. They hold only digests."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path

from sqlmodel import Session, col, select, true

from waypost.home import Home, write_atomically
from waypost.store.database import is_postgres
from waypost.store.table_specs import BY_NAME, TableSpec
from waypost.store.tables.bookkeeping import ArrivalRow, BeliefKeyRow
from waypost.store.tables.context import PieceTextRow
from waypost.store.tables.evidence import BeliefRow
from waypost.transfer.layout import Row, encoded, line_of

logger = logging.getLogger(__name__)


def file_in(home: Home) -> Path:
    return home.data / "forgotten.jsonl"


def save(db: Session, home: Home) -> None:
    """Within a write, so that an older state is never saved over a newer one."""
    if is_postgres(db):
        return  # a server's own tools mend it
    beliefs = select(BeliefRow.id).where(BeliefRow.forgotten)
    conditions = {
        "arrival": col(ArrivalRow.event_id).is_(None),
        "belief": col(BeliefRow.forgotten).is_(True),
        "belief_key": col(BeliefKeyRow.belief_id).in_(beliefs),
        "page_erased": true(),
        "piece_text": col(PieceTextRow.content).is_(None) & col(PieceTextRow.event_id).is_(None),
        "tombstone": true(),
    }
    run = db.connection().execute
    lines = (
        encoded(line_of(BY_NAME[name], dict(row)))
        for name, condition in conditions.items()
        for row in run(BY_NAME[name].table.select().where(condition)).mappings()
    )
    try:
        write_atomically(file_in(home), b"".join(lines).decode())
    except OSError as error:
        logger.warning("The second copy of what was forgotten was not written: %s", error)


def saved(home: Home) -> Iterator[tuple[TableSpec, Row]]:
    """As much as can be read: what damaged the store may have reached this file too."""
    from waypost.transfer.reading import checked

    for text in file_in(home).read_bytes().splitlines() if file_in(home).is_file() else ():
        try:
            line = json.loads(text)
            yield (spec := BY_NAME[line["table"]]), checked(spec, line["row"])
        except (LookupError, TypeError, ValueError):
            continue
