"""Works out which page each changed file is: the same, a renamed one, an old one or a new one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlmodel import Session, col, select

from waypost.pages.entries import Entry
from waypost.refs import RefKind
from waypost.store.bulk import chunks, insert_all, next_numbers
from waypost.store.operations import Change
from waypost.store.tables.pages import EntryRow, PageRow


@dataclass
class Noticed:
    present: dict[int, Entry] = field(default_factory=dict)
    gone: list[int] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)


def notice(db: Session, place: int, entries: Mapping[str, Entry | None]) -> Noticed:
    """Update the pages at these paths, each of which has an entry or no longer a file."""
    rows = pages_at(db, place, list(entries))
    vanished = [row for path, row in rows.items() if row.version and entries[path] is None]
    traces = _traces(db, vanished)
    noticed, new = Noticed(), []
    for path, entry in entries.items():
        if entry is None:
            continue
        row = rows.get(path)
        if not (row and row.version):
            moved = (*traces.get(entry.document.id, ()), *traces.get(entry.content.digest, ()))
            row = next((each for each in moved if each.id not in noticed.present), row)
        if row is None:
            new.append(entry)
        else:
            noticed.present[row.id] = entry
            noticed.changes += _changed(row, path, entry.content.digest)
    for row in vanished:
        if row.id not in noticed.present:
            noticed.gone.append(row.id)
            noticed.changes += _changed(row, row.path, "")
    db.flush()
    added = []
    for number, entry in zip(next_numbers(db, PageRow, len(new)), new, strict=True):
        state = {"id": number, "place_id": place, "path": entry.path}
        added.append(state | {"version": entry.content.digest})
        noticed.present[number] = entry
        noticed.changes.append(Change(RefKind.PAGE.ref(number), None, added[-1]))
    insert_all(db, PageRow, added)
    return noticed


def pages_at(db: Session, place: int, paths: list[str]) -> dict[str, PageRow]:
    """The page at each path, or else the last that was deleted there."""
    rows = [
        row
        for some in chunks(paths)
        for row in db.exec(
            select(PageRow).where(PageRow.place_id == place, col(PageRow.path).in_(some))
        )
    ]
    return {row.path: row for row in sorted(rows, key=lambda row: (bool(row.version), row.id))}


def _traces(db: Session, vanished: list[PageRow]) -> dict[str, list[PageRow]]:
    """A renamed page is known by its id, or by its text."""
    traces: dict[str, list[PageRow]] = {}
    for some in chunks(vanished):
        named = select(EntryRow.page_id, EntryRow.name)
        ids = dict(db.exec(named.where(col(EntryRow.page_id).in_([r.id for r in some]))).all())
        for row in some:
            for trace in (row.version, ids.get(row.id, "")):
                traces.setdefault(trace, []).append(row)
    return traces


def _changed(row: PageRow, path: str, version: str) -> list[Change]:
    if (row.path, row.version) == (path, version):
        return []
    before = row.model_dump(mode="json")
    row.path, row.version = path, version
    return [Change(row.ref, before, row.model_dump(mode="json"))]
