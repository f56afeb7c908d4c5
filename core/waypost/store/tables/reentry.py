"""What the operator decided about single items of the brief."""

from waypost.refs import RefKind
from waypost.store.columns import owner
from waypost.store.tables.decided import Decided
from waypost.store.tables.evidence import NEVER_RENUMBERED


class PinRow(Decided, table=True):
    """It names an item and holds none of its words, so forgetting those leaves no copy here."""

    __tablename__ = "pin"
    __table_args__ = NEVER_RENUMBERED
    ref_kind = RefKind.PIN

    project_id: int = owner("project", index=True)
    name: str
    """The item's ref and layer, as in `b7 in beliefs`."""
    status: str
