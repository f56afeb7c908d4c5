"""`wp.capture`: live sessions. What the hooks left, what they gave, and when they keep quiet."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlmodel import col, func, select

from waypost.beliefs.review import follow_policy
from waypost.errors import RefusedError
from waypost.events import pauses
from waypost.events.coordinator import Coordinator
from waypost.events.jsonl import Json
from waypost.events.model import Draft, Event
from waypost.events.pauses import Pause
from waypost.events.placement import checkout_of
from waypost.events.queries import EventFilter
from waypost.events.recorder import Recorder
from waypost.events.spool import Spool, read_json, remove
from waypost.events.stream import Events, session_name
from waypost.events.vocabulary import Channel, EventType
from waypost.events.workspace import Workspace
from waypost.hosts.caches import Caches
from waypost.hosts.occasions import calls_for_one, take_checkpoints
from waypost.hosts.spooled import drafts_of
from waypost.reentry import state_file
from waypost.settings import Injection
from waypost.store.operations import Operation
from waypost.store.tables.decided import ProjectRow
from waypost.store.tables.derived import DigestRow
from waypost.store.tables.evidence import SessionRow

_RECORDS_AT_ONCE = 500
_BYTES_AT_ONCE = 16_000_000


@dataclass(frozen=True)
class HostActivity:
    host: str
    sessions: int
    last_capture: datetime


class Capture:
    def __init__(self, workspace: Workspace, coordinator: Coordinator, caches: Caches) -> None:
        self._workspace = workspace
        self._coordinator = coordinator
        self._caches = caches
        self._spool = Spool(str(workspace.home.data))

    def drain(self) -> int:
        """Store and derive what the hooks have spooled, and return how many events were new.

        A record is removed last of all, so a crash loses nothing, and a start hook that sees it
        gone knows that the cache has it. Draining twice stores nothing twice.
        """
        recorder = Recorder(self._workspace, Channel.HOOK, pinned=False)
        waiting = self._spool.pending()
        while True:
            paths, drafts, occasions = self._take(waiting)
            checkouts = {folder: checkout_of(folder) for folder in {d.folder for d in drafts}}
            recorder.append(drafts)
            for folder in {d.folder for d in drafts if d.type is EventType.SESSION_START}:
                self._workspace.project_of(checkouts[folder])  # a resumed session may have moved
            self._coordinator.catch_up()
            roots = {checkout.root: checkout for checkout in checkouts.values()}
            places = [self._workspace.at(checkout) for checkout in roots.values()]
            for place in places:
                follow_policy(place)
            take_checkpoints(self._workspace, occasions)
            self._caches.refresh()
            for place in places:
                state_file.keep(place)
            for path in paths:
                remove(path)
            if not waiting:
                return recorder.intake.events

    def waiting(self) -> int:
        """How many records of any project are in the spool."""
        return len(self._spool.pending())

    def pause(self, session: str = "", reason: str = "") -> Operation:
        """Record nothing of this project, or of a session, until `resume`. It is still briefed."""
        workspace, family = self._workspace, self._workspace.family
        with workspace.operation("pause", reason) as op:
            name = session and session_name(op.db, workspace.redactor.text(session), family)
            if any(p.session == name and not p.until for p in pauses.of_family(op.db, family)):
                raise RefusedError("Capture is already paused. `waypost resume` restarts it.")
            project = op.edit(ProjectRow, family[0])
            project.pauses = [*project.pauses, Pause(name, workspace.clock()).stored()]
        return op.result

    def resume(self, session: str = "", reason: str = "") -> Operation:
        """End one session's pause, or every pause of the project."""
        family, now = self._workspace.family, self._workspace.clock()
        with self._workspace.operation("resume", reason) as op:
            name = session and session_name(op.db, session, family)
            standing = [p for p in pauses.of_family(op.db, family) if p.until is None]
            ending = [pause for pause in standing if name in ("", pause.session)]
            if not ending:
                whole = "The whole project is paused: leave out --session."
                is_whole = any(not pause.session for pause in standing)
                raise RefusedError(whole if is_whole else "Capture is not paused.")
            for project in (op.edit(ProjectRow, member) for member in family):
                project.pauses = [
                    (replace(pause, until=now) if pause in ending else pause).stored()
                    for pause in pauses.of_project(project)
                ]
        return op.result

    def paused(self) -> Sequence[Pause]:
        family = self._workspace.family
        with self._workspace.store.read() as db:
            return [pause for pause in pauses.of_family(db, family) if pause.until is None]

    def injection(self) -> Injection:
        """The mode that holds in this project: its own, or else the setting."""
        lead = self._workspace.family[0]
        with self._workspace.store.read() as db:
            own = db.get_one(ProjectRow, lead).injection
        return Injection(own) if own else self._workspace.settings.hooks.injection

    def set_injection(self, mode: Injection | None, reason: str = "") -> Operation:
        """For this project alone. None follows the setting again."""
        lead = self._workspace.family[0]
        with self._workspace.operation("set injection", reason) as op:
            op.edit(ProjectRow, lead).injection = mode.value if mode else ""
        return op.result

    def given(self, session: str = "", *, limit: int = 50) -> Sequence[Event]:
        """The briefs, hints and denials of a session or of all, newest first, in their exact text.

        Each has `details` of `kind`, `refs`, and `sent`, which is false in preview mode.
        """
        events = Events(self._workspace)
        found = events.list(EventFilter(types=(EventType.INJECTION,), session=session), limit=limit)
        return [events.whole(event.ref) if event.shortened else event for event in found]

    def hosts(self) -> Sequence[HostActivity]:
        """Each host that this project has sessions from, the latest first."""
        last = func.max(DigestRow.last_at)
        query = (
            select(SessionRow.host, func.count(), last)
            .join(DigestRow, col(DigestRow.session_id) == SessionRow.id)
            .where(col(DigestRow.project_id).in_(self._workspace.family))
            .group_by(SessionRow.host)
        )
        with self._workspace.store.read() as db:
            return [HostActivity(*row) for row in db.exec(query.order_by(last.desc()))]

    def _take(self, waiting: list[str]) -> tuple[list[str], list[Draft], list[Json]]:
        """Read the next few records off the front of `waiting`."""
        paths: list[str] = []
        drafts: list[Draft] = []
        occasions: list[Json] = []
        size = 0
        while waiting and len(paths) < _RECORDS_AT_ONCE and size < _BYTES_AT_ONCE:
            path = waiting.pop(0)
            try:
                size += os.path.getsize(path)
                drafts += list(drafts_of(record := read_json(path)))
                occasions += [record] if calls_for_one(record) else []
                paths.append(path)
            except FileNotFoundError:
                continue  # another process has drained it
            except (KeyError, TypeError, ValueError):
                self._set_aside(path)
        return paths, drafts, occasions

    def _set_aside(self, path: str) -> None:
        try:
            self._spool.set_aside(path)
        except FileNotFoundError:
            return
