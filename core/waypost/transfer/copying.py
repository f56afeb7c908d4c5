"""An export into an empty store: every row as it is, under its own number."""

from sqlmodel import Session, delete, literal, select

from waypost.refs import RefKind
from waypost.store.bulk import last_number, spend_numbers
from waypost.store.table_specs import BY_NAME, HOLDINGS
from waypost.store.tables.decided import ProjectRow
from waypost.store.tables.evidence import CheckoutRow
from waypost.transfer.layout import COUNTED
from waypost.transfer.model import REPORTED, Imported
from waypost.transfer.reading import Reader
from waypost.transfer.writing import Writer

_MADE_BY_LOOKING = (ProjectRow, CheckoutRow)
_OWNED = (
    *((name, "project_id") for name in ("checkout", "session", "event")),
    ("project", "merged_into"),
    ("event", "session_id"),
    ("change", "operation_id"),
)
"""A belief or a rule is not among them: a global one is exported without its project."""


def is_empty(db: Session) -> bool:
    """Nothing was ever recorded or decided, though a command may have made its folder a project."""
    return not any(
        db.exec(select(literal(1)).select_from(holding.table).limit(1)).first()
        or (holding in COUNTED and last_number(db, holding.table))
        for holding in HOLDINGS
        if holding.model not in _MADE_BY_LOOKING
    )


def copy(db: Session, reader: Reader, result: Imported) -> None:
    for model in _MADE_BY_LOOKING:
        db.exec(delete(model))
    writer = Writer(db)
    for holding in HOLDINGS:
        for line in reader.take(*{holding.name, "event" if holding.name == "arrival" else ""}):
            name, row = line.holding.name, line.row
            writer.add(line.holding, row)
            if name == "event":
                result.events += 1
                result.by_project[RefKind.PROJECT.ref(row["project_id"])] += 1
            elif name == "session":
                result.new_sessions.add(row["id"])
            elif name in REPORTED and not row.get("forgotten"):
                result.records[name] += 1
    writer.flush()
    _refuse_orphans(db, reader)
    for holding in COUNTED:
        if spent := reader.numbers.get(holding.name):
            spend_numbers(db, holding.table, spent)


def _refuse_orphans(db: Session, reader: Reader) -> None:
    """Every command would trip over these."""
    for name, link in _OWNED:
        column, owner = BY_NAME[name].table.c[link], BY_NAME[BY_NAME[name].links[link]]
        is_orphan = column.is_not(None) & column.not_in(select(owner.table.c.id))
        if db.exec(select(column).where(is_orphan).limit(1)).first() is not None:
            raise reader.refusal(
                f"lacks a {owner.name} that its {name} rows name", "Export it again."
            )
