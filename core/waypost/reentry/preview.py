"""`wp.reentry`: what the next session will be told."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from waypost.beliefs import guidance
from waypost.beliefs.model import Status
from waypost.errors import InputError
from waypost.events.workspace import Workspace
from waypost.reentry import state_file
from waypost.reentry.compose import Brief, Item, Tokenizer, compose
from waypost.reentry.front_page import FrontPage, front_page
from waypost.reentry.in_checkout import in_checkout
from waypost.reentry.layers import gather
from waypost.reentry.sources import Sources, read_sources


@dataclass(frozen=True)
class Effect:
    """What promoting a belief would do to the brief."""

    fits: bool
    tokens: int
    displaced: Sequence[Item]


@dataclass(frozen=True)
class Reader:
    """What sets one host's brief apart."""

    instruction_files: Sequence[str] = guidance.FILES
    most_tokens: int | None = None
    most_characters: int | None = None


ANY_HOST = Reader()


class Reentry:
    def __init__(self, workspace: Workspace, tokenizer: Tokenizer) -> None:
        self._workspace = workspace
        self._tokenizer = tokenizer

    def brief(
        self, budget: int | None = None, *, session: str = "", reader: Reader = ANY_HOST
    ) -> Brief:
        """`session` brings in the rules that are for that session alone."""
        return self._compose(read_sources(self._workspace), budget, session, reader)

    def effect_of_promoting(self, ref: str, budget: int | None = None) -> Effect:
        sources = read_sources(self._workspace)
        beliefs = [
            replace(b, status=Status.PROMOTED, challenges=(), anchors=()) if b.ref == ref else b
            for b in sources.beliefs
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
        return front_page(read_sources(self._workspace), self._workspace.checkout.branch)

    @property
    def state_file(self) -> Path:
        return state_file.path_in(self._workspace)

    def write_front_page(self) -> Path:
        """Write `AGENTBOOK_STATE.md`. For as long as that file exists, it is kept current."""
        return state_file.write(self._workspace)

    def _compose(
        self, sources: Sources, budget: int | None, session: str = "", reader: Reader = ANY_HOST
    ) -> Brief:
        if budget is None:
            budget = self._workspace.settings.brief.budget
        if budget < 0:
            raise InputError(f"A budget of {budget} tokens is below zero. Give 0 or more.")
        checkout = self._workspace.checkout
        return compose(
            in_checkout(
                gather(sources),
                checkout.root,
                reader.instruction_files,
                branch=checkout.branch,
                session=session,
            ),
            budget=min(budget, reader.most_tokens or budget),
            branch=checkout.branch,
            session=session,
            most_characters=reader.most_characters,
            count=self._tokenizer,
        )
