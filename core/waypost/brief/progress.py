"""`wp.work`: where the work stands, on demand."""

from collections.abc import Sequence
from dataclasses import dataclass

from waypost.brief.compose import LAYERS, Item
from waypost.brief.gathering import gather
from waypost.brief.in_checkout import HANDOFF_LAYERS, handoff_in
from waypost.brief.sources import read_sources
from waypost.errors import NotFoundError
from waypost.events.model import Event, EventType
from waypost.events.queries import EventFilter
from waypost.events.stream import Events, sessions_named
from waypost.events.workspace import Workspace
from waypost.work.outcome import passed_later


@dataclass(frozen=True)
class Handoff:
    items: Sequence[Item]

    @property
    def text(self) -> str:
        sections = (
            [f"## {LAYERS[name].title}", *(f"- {item.text} [{item.ref}]" for item in own)]
            for name in HANDOFF_LAYERS
            if (own := [item for item in self.items if item.layer == name])
        )
        return "\n\n".join(map("\n".join, sections)) or "No work is recorded yet."


@dataclass(frozen=True)
class LastError:
    event: Event
    passed_in: str | None
    """The ref of the run that settled it, in any session."""


class Progress:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._events = Events(workspace)

    def handoff(self, session: str = "") -> Handoff:
        """The brief's part on the work, with no budget: of this branch, or of one session."""
        workspace, family, checkout = (
            self._workspace,
            self._workspace.family,
            self._workspace.checkout,
        )
        with workspace.store.read() as db:
            named = sessions_named(db, session, family) if session else ()
        if session and not named:
            raise NotFoundError(f"This project has no session {session}. See `waypost sessions`.")
        sources = read_sources(workspace, session_id=named[0].id if named else None)
        return Handoff(handoff_in(gather(sources), checkout, named[0].name if named else ""))

    def decisions(self, limit: int = 50) -> Sequence[Event]:
        """The decision log, the latest first."""
        return self._events.list(EventFilter(types=(EventType.DECISION,)), limit=limit)

    def last_error(self, session: str = "") -> LastError | None:
        failures = self._events.list(EventFilter(session=session, failed=True), limit=1)
        if not failures:
            return None
        family = self._workspace.family
        with self._workspace.store.read() as db:
            passed = passed_later(db, family, failures[0])
        return LastError(self._events.whole(failures[0].ref), passed.ref if passed else None)
