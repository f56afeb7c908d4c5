"""`wp.pages.versions`: the texts that a page has had. `wp.history` restores them."""

import difflib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import col, select

from waypost.errors import NotFoundError
from waypost.events.workspace import Workspace
from waypost.pages.announcing import described
from waypost.pages.catalog import Catalog, current_catalog
from waypost.pages.model import Happened
from waypost.pages.parsing import normalised
from waypost.refs import RefKind
from waypost.store.operations import INDEXING, Change
from waypost.store.tables.decided import ChangeRow, OperationRow
from waypost.store.tables.pages import PageRow, VersionRow


@dataclass(frozen=True)
class PageVersion:
    ref: str
    op: str
    at: datetime
    actor: str
    reason: str
    what: Happened
    path: str
    digest: str
    """Empty once the page is deleted."""
    previous: str


class Versions:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self, name: str) -> Sequence[PageVersion]:
        """Newest first. A deleted page is named by its ref or its last path."""
        with current_catalog(self._workspace) as catalog:
            row = _page(catalog, self._workspace.redactor.text(name))
            logged = select(OperationRow, ChangeRow).where(
                ChangeRow.ref == row.ref, ChangeRow.operation_id == OperationRow.id
            )
            versions = []
            for op, change in catalog.db.exec(logged.order_by(col(OperationRow.id).desc())):
                folder, first = catalog.folders[row.place_id], op.action == INDEXING
                seen = described(Change(row.ref, change.before, change.after), folder, first=first)
                previous = (change.before or {}).get("version", "")
                made = (RefKind.OPERATION.ref(op.id), op.at, op.actor, op.reason)
                versions.append(
                    PageVersion(row.ref, *made, seen.what, seen.path, seen.digest, previous)
                )
        return versions

    def get(self, name: str, op: str) -> PageVersion:
        """The one that an operation left."""
        wanted = RefKind.OPERATION.ref(RefKind.OPERATION.number(op))
        for version in self.list(name):
            if version.op == wanted:
                return version
        raise NotFoundError(
            f"{wanted} did not change that page. `waypost pages history` shows which did."
        )

    def text(self, digest: str) -> str:
        """Redacted. Empty for no version, or a forgotten one."""
        with self._workspace.store.read() as db:
            stored = db.get(VersionRow, digest)
        return stored.text if stored else ""

    def diff(self, old: str, new: str) -> str:
        """The hunks between two digests, as in a change's `version` before and after."""
        before, after = (normalised(self.text(digest)).splitlines() for digest in (old, new))
        return "\n".join(tuple(difflib.unified_diff(before, after, lineterm=""))[2:])


def _page(catalog: Catalog, name: str) -> PageRow:
    with suppress(NotFoundError):
        return catalog.db.get_one(PageRow, catalog.find(name).number)
    deleted = select(PageRow).where(
        col(PageRow.place_id).in_(catalog.places), PageRow.version == ""
    )
    for row in catalog.db.exec(deleted.order_by(col(PageRow.id).desc())):
        paths = (row.path, catalog.folders[row.place_id].shown(row.path))
        if name.lower() == row.ref or name in paths or f"{name}.md" in paths:
            return row
    raise NotFoundError(f"There is no page {name}, and none was deleted. Check the name.")
