"""`wp.reentry`: what the next session will be told."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from waypost.beliefs.model import Status
from waypost.brief.compose import Brief, Item, Tokenizer
from waypost.brief.deliveries import BRIEF, Delivery, LineChange, brief_changes, delivery_of
from waypost.brief.front_page import FrontPage, front_page, state_file_in, write_state_file
from waypost.brief.gathering import gather
from waypost.brief.in_checkout import ANY_HOST, BriefReader, brief_for
from waypost.brief.sources import BriefSources, read_sources
from waypost.errors import InputError, NotFoundError
from waypost.events.model import Event, EventType
from waypost.events.queries import EventFilter
from waypost.events.stream import Events
from waypost.events.workspace import Workspace


@dataclass(frozen=True)
class Effect:
    """What promoting a belief would do to the brief."""

    fits: bool
    tokens: int
    displaced: Sequence[Item]
    left_out: Sequence[Item] = ()
    """Its own item, with the reason, if it would not be in the brief."""
    changes: Sequence[LineChange] = ()


class Reentry:
    def __init__(self, workspace: Workspace, tokenizer: Tokenizer) -> None:
        self._workspace = workspace
        self._tokenizer = tokenizer

    def brief(
        self, budget: int | None = None, *, session: str = "", reader: BriefReader = ANY_HOST
    ) -> Brief:
        """`session` brings in the rules that are for that session alone."""
        return self._compose(read_sources(self._workspace), budget, session, reader)

    def effect_of_promoting(
        self, ref: str | Sequence[str], budget: int | None = None, *, replaces: Sequence[str] = ()
    ) -> Effect:
        """Of one belief, or of several at once, which would supersede those in `replaces`."""
        sources, refs = read_sources(self._workspace), {ref} if isinstance(ref, str) else {*ref}
        beliefs = [
            replace(b, status=Status.PROMOTED, challenges=(), anchors=()) if b.ref in refs else b
            for b in sources.beliefs
            if b.ref not in replaces
        ]
        before = self._compose(sources, budget)
        after = self._compose(replace(sources, beliefs=beliefs), budget)
        kept = {(item.layer, item.ref) for item in after.items}
        return Effect(
            fits=all(("beliefs", each) in kept for each in refs),
            tokens=after.tokens - before.tokens,
            displaced=[item for item in before.items if (item.layer, item.ref) not in kept],
            left_out=[it for layer in after.layers for it in layer.dropped if it.ref in refs],
            changes=brief_changes(before.text, after.text),
        )

    def deliveries(
        self, session: str = "", *, kind: str = "", limit: int | None = None
    ) -> Sequence[Delivery]:
        """What one session or all were given, the latest first; `kind` is such as `brief`."""
        found = Events(self._workspace).all(EventFilter((EventType.INJECTION,), session))
        wanted = (event for event in found if kind in ("", event.details.get("kind")))
        return [self._delivery(event) for event in islice(wanted, limit)]

    def delivery(self, ref: str) -> Delivery:
        event = Events(self._workspace).get(ref)
        if event.type is not EventType.INJECTION:
            raise NotFoundError(f"{ref} is not a brief or a hint. `waypost given` lists those.")
        return self._delivery(event)

    def last_brief(self, session: str = "") -> Delivery | None:
        """The latest that reached a session; one that was only previewed does not count."""
        found = Events(self._workspace).all(EventFilter((EventType.INJECTION,), session))
        briefs = (event for event in found if event.details.get("kind") == BRIEF)
        return next((self._delivery(e) for e in briefs if e.details.get("sent", True)), None)

    def front_page(self) -> FrontPage:
        return front_page(read_sources(self._workspace), self._workspace.checkout)

    @property
    def state_file(self) -> Path:
        return state_file_in(self._workspace)

    def write_front_page(self) -> Path:
        """Write `AGENTBOOK_STATE.md`. For as long as that file exists, it is kept current."""
        return write_state_file(self._workspace)

    def _delivery(self, event: Event) -> Delivery:
        whole = Events(self._workspace).whole(event.ref) if event.shortened else event
        return delivery_of(whole, self._tokenizer(whole.text))

    def _compose(
        self,
        sources: BriefSources,
        budget: int | None,
        session: str = "",
        reader: BriefReader = ANY_HOST,
    ) -> Brief:
        if budget is None:
            budget = self._workspace.settings.brief.budget
        if budget < 0:
            raise InputError(f"A budget of {budget} tokens is below zero. Give 0 or more.")
        items, checkout = gather(sources), self._workspace.checkout
        return brief_for(reader, items, checkout, budget, session, self._tokenizer)
