"""Takes an export in: all of it or nothing."""

from collections.abc import Callable
from pathlib import Path

from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, delete, select

from waypost.events.jsonl import lines_of
from waypost.events.workspace import Workspace
from waypost.pages.indexing import distrust
from waypost.store import identity
from waypost.store.bulk import insert_all, last_number, table_of
from waypost.store.tables.decided import ProjectRow
from waypost.store.tables.evidence import CheckoutRow, ImportRow
from waypost.store.tables.folders import PlaceRow
from waypost.store.tables.memories import IndexMarkRow
from waypost.transfer import forgotten, writing
from waypost.transfer.imported import Imported
from waypost.transfer.merging import Merger
from waypost.transfer.numbering import Merge, Numbering
from waypost.transfer.reading import ExportReader
from waypost.transfer.writing import Writer


def take_in(
    workspace: Workspace,
    path: Path,
    result: Imported,
    *,
    here: bool,
    revive: bool,
    on_line: Callable[[int], None],
) -> None:
    found = identity.fingerprint(workspace.checkout) if here else None
    with path.open("rb") as stream:
        reader = ExportReader(lines_of(stream, strict=True), str(path), workspace.redactor, on_line)
        with workspace.store.write() as db:
            try:
                if writing.is_empty(db):
                    writing.copy_all(db, reader, result)
                    if found:
                        _settle_at(db, found)
                else:
                    into = identity.register(db, found) if found else None
                    _merge(workspace, db, reader, result, into, revive=revive)
            except IntegrityError:
                raise reader.refusal("holds a row twice", "Export it again.") from None
            reader.finish()
            forgotten.save(db, workspace.home)
            db.exec(delete(IndexMarkRow))
            distrust(db, db.exec(select(PlaceRow.id)).all())


def _merge(
    workspace: Workspace,
    db: Session,
    reader: ExportReader,
    result: Imported,
    into: int | None,
    *,
    revive: bool,
) -> None:
    """An import that adds nothing leaves no run behind."""
    run, before = result.import_id or last_number(db, table_of(ImportRow)) + 1, _size(result)
    Merger(Merge(db, Numbering(db), Writer(db), result, run, revive), reader, into).run()
    if result.import_id is None and _size(result) > before:
        insert_all(db, ImportRow, [{"id": run, "at": workspace.clock()}])
        result.import_id = run


def _size(result: Imported) -> int:
    return result.events + result.records.total()


def _settle_at(db: Session, found: identity.Fingerprint) -> None:
    """The one project of an export is this folder's, however it was known before."""
    leading = [row.id for row in db.exec(select(ProjectRow)) if not row.merged_into]
    if len(leading) == 1 and identity.recognise(db, found) is None:
        db.merge(CheckoutRow(project_id=leading[0], **vars(found)))
