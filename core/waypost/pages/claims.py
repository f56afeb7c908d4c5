"""`wp.pages.claims`: ledgers of claims, each with the sources for it and against it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from waypost.errors import InputError, RefusedError
from waypost.events.workspace import Workspace
from waypost.pages.catalog import current_catalog
from waypost.pages.folders import Folders
from waypost.pages.ledger import ClaimStatus, claims_in, is_ledger, merged
from waypost.pages.model import LEDGER_KIND, Page
from waypost.pages.names import key_of, slug
from waypost.pages.parsing import cited, normalised
from waypost.pages.writing import Revision, Written, write

DEFAULT_LEDGER = "ledger"


@dataclass(frozen=True)
class Claim:
    ledger: Page
    text: str
    status: ClaimStatus
    supports: Sequence[str]
    contradicts: Sequence[str]


class Claims:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self, ledger: str = "", *, status: ClaimStatus | None = None) -> Sequence[Claim]:
        """Of one ledger, by any name of its page, or of all."""
        with current_catalog(self._workspace) as catalog:
            named = [catalog.find(ledger)] if ledger else catalog.everything()
            pages = [page for page in named if page.kind == LEDGER_KIND]
            texts = catalog.texts(pages)
        return [
            Claim(page, each.claim, each.status, each.cited("supports"), each.cited("contradicts"))
            for page, text in zip(pages, texts, strict=True)
            for each in claims_in(normalised(text))
            if status in (None, each.status)
        ]

    def add(
        self,
        claim: str,
        *,
        ledger: str = DEFAULT_LEDGER,
        supports: Iterable[str] = (),
        contradicts: Iterable[str] = (),
        status: ClaimStatus | None = None,
        folder: str = "",
        reason: str = "",
    ) -> Written:
        """Add a claim, or add to the one of the same words. A new ledger goes in `claims/`."""
        lines = [
            f"## {self._workspace.statement(claim, 'claim')}",
            *(f"- supports: {_mark(source)}" for source in supports),
            *(f"- contradicts: {_mark(source)}" for source in contradicts),
            *([f"- status: {ClaimStatus(status)}"] if status else []),
        ]
        if not re.search(r"\w", claim):
            raise InputError("The claim has no words. Write it as one sentence.")
        title = self._workspace.statement(ledger, "ledger's name")
        path = self._path(title, folder)

        def revise(present: str) -> str:
            if present and not is_ledger(present):
                raise RefusedError(f"{path} is a page, but no ledger. Choose another --ledger.")
            opening = f"---\nid: claims/{slug(title)}\nkind: {LEDGER_KIND}\n---\n# {title}\n"
            return merged(present or opening, "\n".join(dict.fromkeys(lines)))

        return write(self._workspace, [Revision(path, revise)], action="claim", reason=reason)

    def _path(self, ledger: str, folder: str) -> str:
        home = Folders(self._workspace).for_writing(folder)
        with current_catalog(self._workspace) as catalog:
            for page in catalog.everything():
                is_named = key_of(ledger) in map(key_of, (page.ref, page.id, page.path, page.title))
                if page.kind == LEDGER_KIND and is_named and (not folder or page.folder == home):
                    return f"{page.folder.name}:{page.inner_path}"
        return f"{home.name}:claims/{slug(ledger)}.md"


def _mark(source: str) -> str:
    """A mark cannot hold a space, and a number alone is a footnote."""
    name, _, anchor = cited(source).partition("#")
    if not re.fullmatch(r"[^\s\[\]`]{1,150}", name) or name.isdecimal():
        raise InputError("A source is cited by its id. `waypost pages sources` lists them.")
    return f"[^{name}#{slug(anchor)}]" if anchor else f"[^{name}]"
