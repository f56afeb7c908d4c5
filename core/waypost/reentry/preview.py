"""`wp.reentry`: what the next session will be told."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from waypost.beliefs.model import Status
from waypost.errors import InputError, RefusedError, WaypostError
from waypost.events.own_text import STATE_FILE
from waypost.events.workspace import Workspace
from waypost.home import write_atomically
from waypost.reentry.compose import Brief, Item, Tokenizer, compose
from waypost.reentry.front_page import FrontPage, front_page
from waypost.reentry.layers import gather
from waypost.reentry.sources import Sources, read_sources

_SHARED_FILE = 0o644
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Effect:
    """What promoting a belief would do to the brief."""

    fits: bool
    tokens: int
    displaced: Sequence[Item]


class Reentry:
    def __init__(self, workspace: Workspace, tokenizer: Tokenizer) -> None:
        self._workspace = workspace
        self._tokenizer = tokenizer

    def brief(self, budget: int | None = None, *, session: str = "") -> Brief:
        """`session` brings in the rules that are for that session alone."""
        return self._compose(read_sources(self._workspace), budget, session)

    def effect_of_promoting(self, ref: str, budget: int | None = None) -> Effect:
        sources = read_sources(self._workspace)
        beliefs = [
            replace(b, status=Status.PROMOTED) if b.ref == ref else b for b in sources.beliefs
        ]
        before = self._compose(sources, budget)
        after = self._compose(replace(sources, beliefs=beliefs), budget)
        kept = {(item.layer, item.ref) for item in after.items}
        return Effect(
            fits=("beliefs", ref) in kept,
            tokens=after.tokens - before.tokens,
            displaced=[item for item in before.items if (item.layer, item.ref) not in kept],
        )

    def front_page(self) -> FrontPage:
        return front_page(read_sources(self._workspace))

    @property
    def state_file(self) -> Path:
        return Path(self._workspace.checkout.root, STATE_FILE)

    def write_front_page(self) -> Path:
        """Write `AGENTBOOK_STATE.md`. For as long as that file exists, it is kept current."""
        path, text = self.state_file, self.front_page().text_for_agents
        try:
            if path.is_symlink() or (path.is_file() and path.stat().st_size and not _is_ours(path)):
                raise RefusedError(f"Waypost did not write {path}. Move it away, then try again.")
            if not path.is_file() or path.read_bytes() != text.encode():
                write_atomically(path, text, mode=_SHARED_FILE)
        except OSError as error:
            raise RefusedError(
                f"Cannot write {path}: {error.strerror}. Everything is still recorded; "
                "`waypost state` prints the page."
            ) from error
        return path

    def keep_front_page(self) -> None:
        """Refresh the state file where one was asked for. A failure costs nothing but the file."""
        try:
            if self.state_file.is_file() and _is_ours(self.state_file):
                self.write_front_page()
        except (OSError, WaypostError) as error:
            logger.warning("The front page was not refreshed: %s", error)

    def _compose(self, sources: Sources, budget: int | None, session: str = "") -> Brief:
        if budget is None:
            budget = self._workspace.settings.brief.budget
        if budget < 0:
            raise InputError(f"A budget of {budget} tokens is below zero. Give 0 or more.")
        branch = self._workspace.checkout.branch
        return compose(
            gather(sources), budget=budget, branch=branch, session=session, count=self._tokenizer
        )


def _is_ours(path: Path) -> bool:
    with path.open("rb") as stream:
        return b"<waypost-state>" in stream.read(64)
