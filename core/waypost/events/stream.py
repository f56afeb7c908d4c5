"""`wp.events`: the project's evidence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from sqlalchemy import ColumnElement, func
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from waypost.errors import InputError, NotFoundError
from waypost.events import conversation, paging, queries
from waypost.events.conversation import Subagent
from waypost.events.facets import ActiveDay, active_days
from waypost.events.model import Event, EventType
from waypost.events.queries import EVENT, EVENTS, EventFilter
from waypost.events.workspace import Workspace
from waypost.kinds import RefKind
from waypost.limits import fitted
from waypost.store.tables.derived import DigestRow
from waypost.store.tables.evidence import EventRow, SessionRow

EVERYTHING = EventFilter()
_PAGE = 1000
_NO_READING = EVENT.type != EventType.READING.value
"""Nothing happened in one, so it is listed only when its type is asked for."""


class Events:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def get(self, ref: str) -> Event:
        if found := self.many([ref]):
            return found[0]
        raise NotFoundError(f"There is no event {ref}. `waypost events` lists them.")

    def many(self, refs: Iterable[str]) -> Sequence[Event]:
        """In the order asked for, without those that do not exist."""
        numbers = [RefKind.EVENT.number(ref) for ref in refs]
        with self._workspace.store.read() as db:
            found = queries.by_number(db, numbers)
        return [found[number] for number in numbers if number in found]

    def whole(self, ref: str) -> Event:
        """The event with all of its text and output, however long."""
        event = self.get(ref)
        with self._workspace.store.read() as db:
            return queries.whole(db, event)

    def of_project(self, ref: str) -> Event:
        """As `whole`, for a reader that may not see into other projects."""
        family = self._workspace.family
        if not any(event.project_id in family for event in self.many([ref])):
            raise NotFoundError(f"This project has no event {ref}. Find its ref with `events`.")
        return self.whole(ref)

    def list(
        self, where: EventFilter = EVERYTHING, *, limit: int = 50, before: Event | None = None
    ) -> Sequence[Event]:
        """Newest first; `before` continues from the last event of an earlier page."""
        return self._page(where, paging.Stretch(limit, before, newest_first=True))

    def list_forward(
        self, where: EventFilter = EVERYTHING, *, limit: int = 50, after: Event | None = None
    ) -> Sequence[Event]:
        """Oldest first: the mirror of `list`."""
        return self._page(where, paging.Stretch(limit, after, newest_first=False))

    def all(self, where: EventFilter = EVERYTHING) -> Iterator[Event]:
        """Newest first, a page in memory at a time."""
        page = self.list(where, limit=_PAGE)
        while page:
            yield from page
            page = self.list(where, limit=_PAGE, before=page[-1])

    def arrived_after(
        self, number: int, where: EventFilter = EVERYTHING, *, limit: int = _PAGE
    ) -> Sequence[Event]:
        """What was stored after the event of this number, in that order: for following."""
        family = self._workspace.family
        # `+ 0` keeps the planner off the project's index: the new rows are at the table's end.
        query = EVENTS.where(EVENT.id > number, (EVENT.project_id + 0).in_(family))
        with self._workspace.store.read() as db:
            query = query.where(*_conditions(db, where, family))
            return queries.fetch(db, query.order_by(EVENT.id).limit(limit))

    def count_after(
        self, number: int, where: EventFilter = EVERYTHING, *, limit: int = _PAGE
    ) -> int:
        """How many `arrived_after` would give."""
        family = self._workspace.family
        query = select(EVENT.id).where(EVENT.id > number, (EVENT.project_id + 0).in_(family))
        with self._workspace.store.read() as db:
            arrived = query.where(*_conditions(db, where, family)).limit(limit).subquery()
            return db.exec(select(func.count()).select_from(arrived)).one()

    def latest_number(self) -> int:
        """The number of the event that was stored last, in any project."""
        with self._workspace.store.read() as db:
            return db.exec(select(func.max(EventRow.id))).one() or 0

    def count(self, where: EventFilter = EVERYTHING) -> int:
        family = self._workspace.family
        with self._workspace.store.read() as db:
            counting = select(func.count()).where(EVENT.project_id.in_(family))
            if where != EVERYTHING:
                return db.exec(counting.where(*_conditions(db, where, family))).one()
            tally = select(func.sum(DigestRow.events)).where(col(DigestRow.project_id).in_(family))
            outside_sessions = select(func.count()).where(
                EVENT.session_id.is_(None), (EVENT.project_id + 0).in_(family), _NO_READING
            )
            return (db.exec(tally).one() or 0) + db.exec(outside_sessions).one()

    def around(self, ref: str, *, before: int = 3, after: int = 3) -> Sequence[Event]:
        """The event in its conversation."""
        event = self.get(ref)
        with self._workspace.store.read() as db:
            earlier = queries.thread_before(db, event, before)
            return [*earlier, event, *queries.thread_after(db, event, after)]

    def conversation(
        self,
        session: str,
        edge: Event | None = None,
        limit: int = _PAGE,
        unfolded: Sequence[str] = (),
        *,
        backwards: bool = False,
    ) -> Sequence[Event]:
        """A session's events beyond `edge`, or from an end. Of a subagent that is not `unfolded`,
        only the first is among them.
        """
        number, stretch = RefKind.SESSION.number(session), paging.Stretch(limit, edge, backwards)
        with self._workspace.store.read() as db:
            firsts = [agent.first for agent in conversation.subagents(db, number).values()]
            return conversation.stretch_of(db, number, stretch, unfolded, firsts)

    def subagents(self, session: str) -> dict[str, Subagent]:
        """By the name of each one's thread."""
        with self._workspace.store.read() as db:
            return dict(conversation.subagents(db, RefKind.SESSION.number(session)))

    def activity(self, days: int = 30) -> Sequence[ActiveDay]:
        """The latest days on which anything happened, oldest first."""
        family = self._workspace.family
        with self._workspace.store.read() as db:
            return active_days(db, family, max(days, 0))

    def _page(self, where: EventFilter, stretch: paging.Stretch) -> Sequence[Event]:
        family = self._workspace.family
        with self._workspace.store.read() as db:
            conditions = _conditions(db, where, family, paged=True)
            return paging.page(db, family, where, conditions, stretch)


def sessions_named(db: Session, name: str, family: Sequence[int]) -> Sequence[SessionRow]:
    """By the host's name for it, else by ref, else by the start of that name.

    A ref in brackets is never taken for a name, as `s1` may be.
    """
    name, query = fitted(name), select(SessionRow).where(col(SessionRow.project_id).in_(family))
    ref = re.fullmatch(r"(?i)\[?s([0-9]{1,15})]?", name)
    ways = (
        col(SessionRow.name) == name,
        col(SessionRow.id) == (int(ref[1]) if ref else 0),
        col(SessionRow.name).startswith(name, autoescape=True),
    )
    return next((rows for way in ways if (rows := db.exec(query.where(way)).all())), ())


def session_name(db: Session, name: str, family: Sequence[int]) -> str:
    """The host's own name for a session. One that is not recorded yet is taken as given."""
    names = {row.name for row in sessions_named(db, name, family)}
    if len(names) > 1:
        raise InputError(f"{len(names)} sessions start with {name}. Give more of it, or its ref.")
    return names.pop() if names else name


def _conditions(
    db: Session, where: EventFilter, family: Sequence[int], *, paged: bool = False
) -> Sequence[ColumnElement[bool]]:
    named = [row.id for row in sessions_named(db, where.session, family)] if where.session else None
    found = queries.conditions(replace(where, types=(), text="") if paged else where, named)
    if not where.types:
        found.append(_NO_READING)
    if where.host:
        its = aliased(SessionRow)
        hosted = select(its.id).where(its.id == EVENT.session_id, its.host == where.host.lower())
        found.append(hosted.exists())
    return found
