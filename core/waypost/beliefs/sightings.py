"""Keeps what the detectors found, so that candidates can be added up again without a scan."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from typing import Any

from sqlmodel import Session, select

from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.model import Kind
from waypost.events import queries
from waypost.events.model import Event
from waypost.store.bulk import insert_all
from waypost.store.tables.derived import SightingRow

Sightings = Mapping[int, list[dict[str, Any]]]
"""The findings as they are stored, by the number of the event that gave them."""

_FIELDS = [field.name for field in fields(Finding)]


def packed(found: Iterable[tuple[Event, Finding]]) -> Sightings:
    sightings: dict[int, list[dict[str, Any]]] = {}
    for event, finding in found:
        stored = {name: getattr(finding, name) for name in _FIELDS} | {
            "event": event.id,
            "evidence": [cited.id for cited in finding.evidence],
            "signatures": [*finding.signatures],
        }
        sightings.setdefault(finding.proposal or event.id, []).append(stored)
    return sightings


def unpacked(db: Session, sightings: Sightings) -> Iterator[tuple[Event, Finding]]:
    """In the order in which they were found."""
    every = [stored for number in sorted(sightings) for stored in sightings[number]]
    events = queries.by_number(db, (n for one in every for n in (one["event"], *one["evidence"])))
    for stored in every:
        values: dict[str, Any] = {name: stored[name] for name in _FIELDS}
        values |= {
            "kind": Kind(stored["kind"]),
            "evidence": tuple(events[number] for number in stored["evidence"]),
            "signatures": tuple(stored["signatures"]),
        }
        yield events[stored["event"]], Finding(**values)


def save(db: Session, sightings: Sightings) -> None:
    insert_all(db, SightingRow, [{"event_id": n, "findings": own} for n, own in sightings.items()])


def load(db: Session) -> Sightings:
    rows = db.exec(select(SightingRow.event_id, SightingRow.findings))
    return {number: list(own) for number, own in rows}
