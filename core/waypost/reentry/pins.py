"""Pins and mutes: the operator's word on one item of the brief, which outranks its rank."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqlmodel import Session, col, select

from waypost.reentry.compose import Item
from waypost.store.tables.reentry import PinRow

_MUTED = "muted: `waypost unmute {ref}` brings it back"
_LIFT = 1000
"""Above every rank, so pinned items keep their order among themselves."""


class PinStatus(StrEnum):
    PINNED = "pinned"
    """Only a rule keeps its place longer when room is short."""
    MUTED = "muted"
    """Out of the brief. A rule is still enforced, and a belief still gives its hints."""
    RELEASED = "released"
    """It was pinned or muted, and takes its chances again."""


@dataclass(frozen=True)
class Pin:
    """It covers every line of one layer that cites one ref, on every branch."""

    ref: str
    item: str
    layer: str
    status: PinStatus


Pins = Mapping[tuple[str, str], PinStatus]
"""By layer and ref."""


def name_of(layer: str, ref: str) -> str:
    return f"{ref} in {layer}"


def pin_of(row: PinRow) -> Pin:
    item, _, layer = row.name.partition(" in ")
    return Pin(row.ref, item, layer, PinStatus(row.status))


def pins_of(db: Session, family: Sequence[int]) -> list[Pin]:
    """The oldest first. Projects that were merged may each have one for the same item."""
    rows = select(PinRow).where(col(PinRow.project_id).in_(family)).order_by(col(PinRow.id))
    return [pin_of(row) for row in db.exec(rows)]


def in_force(pins: Iterable[Pin]) -> Pins:
    return {(p.layer, p.item): p.status for p in pins if p.status is not PinStatus.RELEASED}


def heeding(pins: Pins, items: Iterable[Item]) -> list[Item]:
    """A pin wins room, and nothing else: what is challenged or overridden stays out."""

    def heeded(item: Item) -> Item:
        status = pins.get((item.layer, item.ref))
        if status is PinStatus.MUTED:
            return item._replace(withheld=True, reason=_MUTED.format(ref=item.ref))
        if status is PinStatus.PINNED and not item.withheld:
            return item._replace(rank=item.rank + _LIFT, reason=f"pinned; {item.reason}")
        return item

    return [heeded(item) for item in items]
