"""Finds the project and the session that an incoming event belongs to."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

from sqlmodel import Session, col, select
from sqlmodel.sql.expression import SelectOfScalar

from waypost.checkout import Checkout
from waypost.events import pauses, tombstones
from waypost.events.model import EDITS, OPERATOR_HOST, Channel, Draft, EventType, Place
from waypost.events.workspace import Workspace
from waypost.files import open_private, short_key
from waypost.store import identity
from waypost.store.tables.evidence import EventRow, SessionRow

# Claude Code makes these for its subagents and deletes them afterwards.
_AGENT_WORKTREE = re.compile(r"[\\/]\.claude[\\/]worktrees[\\/][^\\/]+")
_SAME_MOMENT = timedelta(minutes=5)
_MOST_MOMENTS = 20

_Moment = tuple[str, datetime, str]
"""An event's type, time and words."""


def checkout_of(folder: str) -> Checkout:
    """The checkout of a recorded folder, which may be gone or be on another machine."""
    folder = _AGENT_WORKTREE.split(folder)[0]
    return Checkout.around(folder) if os.path.isabs(folder) else Checkout(folder)


class Placement:
    """A session stays in the project of its first folder, unless `pinned` to the current one."""

    def __init__(self, workspace: Workspace, *, pinned: bool) -> None:
        self._workspace = workspace
        self._pinned = pinned
        self._places: dict[tuple[str, str], Place] = {}
        self._excluded: dict[tuple[str, str], bool] = {}
        self._pauses: dict[int, list[pauses.Pause]] = {}
        self._taken_back: dict[int, list[pauses.Pause]] = {}
        self._captured: dict[tuple[pauses.Pause, Place], Sequence[_Moment]] = {}
        self._over: set[tuple[pauses.Pause, Place]] = set()
        self._roots: dict[tuple[str, str], tuple[str, ...]] = {}

    def admit(self, draft: Draft) -> Draft | None:
        """The draft less what `capture.exclude` keeps out; None if that is all of it."""
        exclusion, here = self._workspace.exclusion, self._workspace.checkout.root
        if not exclusion or draft.host == OPERATOR_HOST:
            return draft
        name, folder = (draft.host, draft.session), draft.folder or here
        if name not in self._excluded:
            began_there = exclusion.covers_folder(folder) and not self._is_stored(draft)
            self._excluded[name] = began_there or (self._pinned and self._workspace.is_excluded)
        # Of a message, only the folder counts: to mention a file is not to record it.
        arguments = draft.command or (draft.text if draft.type is EventType.TOOL_CALL else "")
        if self._excluded[name] or exclusion.covers_call(folder, draft.files, arguments):
            return None
        if draft.arguments and exclusion.covers_tool(folder, draft.tool, draft.arguments):
            return None
        if draft.type in EDITS or draft.type is EventType.FILE_READ:
            return draft  # its output is a file that is not excluded
        output = exclusion.cleared(draft.tool, draft.output, folder)
        return draft if output == draft.output else replace(draft, output=output, redactions=None)

    def place(self, draft: Draft) -> Place:
        """Of a redacted draft. Call it outside a write: it may create a project."""
        name = (draft.host, draft.session)
        if name not in self._places:
            self._places[name] = self._find(draft)
        return self._places[name]

    def is_paused(self, draft: Draft, place: Place, *, live: bool) -> bool:
        """Ask for a transcript's drafts in their order."""
        if place.project_id not in self._pauses:
            with self._workspace.store.read() as db:
                family = identity.family(db, place.project_id)
                self._pauses[place.project_id] = pauses.of_family(db, family)
                self._taken_back[place.project_id] = pauses.taken_back(db, family)
        known = self._pauses[place.project_id]
        if live:
            now = self._workspace.clock()
            return any(pause.stops(draft.session, draft.at, now) for pause in known)
        known = [*known, *self._taken_back[place.project_id]]
        covering = [pause for pause in known if pause.covers(draft.session, draft.at)]
        return any(not self._was_over(pause, draft, place) for pause in covering)

    def is_paused_for_good(self, draft: Draft, place: Place) -> bool:
        """Of a paused draft: whether a copy of it in a resumed session must be kept out too.

        Only its key can do that, where the pause names the session and not the whole project.
        """
        now, project = self._workspace.clock(), place.project_id
        return any(
            pause.session
            and (pause.until or now) <= now
            and pause.covers(draft.session, draft.at)
            and not self._captured.get((pause, place))
            for pause in (*self._pauses[project], *self._taken_back[project])
        )

    def _was_over(self, pause: pauses.Pause, draft: Draft, place: Place) -> bool:
        """A pause that was ended under a fast clock seems to go on, but hooks know better.

        They record nothing while it stands. So it was over for a session that they saw begin, and
        for all that follows, in the transcript, a moment that they did record.
        """
        key = (pause, place)
        if key not in self._captured:
            with self._workspace.store.read() as db:
                self._captured[key] = _captured_during(db, pause, place)
        captured = self._captured[key]
        if any(kind == EventType.SESSION_START and not words for kind, _, words in captured):
            self._over.add(key)
        was_over, own = key in self._over, draft.text + draft.command
        if any(
            words == own != "" and abs(at - draft.at) < _SAME_MOMENT for _, at, words in captured
        ):
            # This one is stored already. Left out, it marks the place again at the next reading.
            self._over.add(key)
        return was_over

    def roots(self, draft: Draft, place: Place) -> tuple[str, ...]:
        """The folders that the draft's file names are relative to, the nearest first."""
        folders = (draft.folder, place.folder)
        if folders not in self._roots:
            here = Checkout.around(draft.folder) if os.path.isabs(draft.folder) else None
            worktree = _AGENT_WORKTREE.search(draft.folder)
            self._roots[folders] = (
                draft.folder[: worktree.end()] if worktree else "",
                here.root if here and here.git_dir else "",
                place.folder,
            )
        return self._roots[folders]

    @cached_property
    def _project_id(self) -> int:
        return self._workspace.project_id

    @cached_property
    def _family(self) -> tuple[int, ...]:
        return self._workspace.family

    def _is_stored(self, draft: Draft) -> bool:
        query = _named(draft.host, self._workspace.redactor.name(draft.session))
        with self._workspace.store.read() as db:
            row = db.exec(query).first()
        return row is not None and not self._workspace.exclusion.covers_folder(row.folder)

    def _find(self, draft: Draft) -> Place:
        workspace = self._workspace
        query = _named(draft.host, draft.session)
        if self._pinned:
            query = query.where(col(SessionRow.project_id).in_(self._family))
        with workspace.store.read() as db:
            if row := db.exec(query).first():
                return Place(row.host, row.name, row.project_id, row.folder)
        folder = draft.folder
        checkout = checkout_of(folder) if folder else workspace.checkout
        project_id = self._project_id if self._pinned else workspace.project_of(checkout)
        if not self._pinned:
            with workspace.store.read() as db:
                project_id = identity.earlier_project(db, checkout, draft.at) or project_id
        # Outside git the folder keeps its recorded spelling, which is how its files are named.
        root = (
            _AGENT_WORKTREE.split(folder)[0] if folder and not checkout.git_dir else checkout.root
        )
        return Place(draft.host, draft.session, project_id, root)


def session_of(db: Session, place: Place) -> tuple[int, bool]:
    """The session's number, and whether it had to be created."""
    query = _named(place.host, place.session).where(SessionRow.project_id == place.project_id)
    if row := db.exec(query).first():
        return row.id, False
    row = SessionRow(
        project_id=place.project_id, host=place.host, name=place.session, folder=place.folder
    )
    db.add(row)
    db.flush()
    return row.id, True


def _captured_during(db: Session, pause: pauses.Pause, place: Place) -> Sequence[_Moment]:
    if pause.until is None:
        return ()
    sessions = select(SessionRow.id).where(
        SessionRow.name == place.session, SessionRow.host == place.host
    )
    query = select(EventRow.type, EventRow.at, col(EventRow.text) + EventRow.command).where(
        col(EventRow.session_id).in_(sessions),
        EventRow.channel == Channel.HOOK,
        EventRow.at > pause.since,
        EventRow.at < pause.until,
    )
    return db.exec(query.order_by(col(EventRow.id)).limit(_MOST_MOMENTS)).all()


def _named(host: str, name: str) -> SelectOfScalar[SessionRow]:
    return select(SessionRow).where(SessionRow.name == name, SessionRow.host == host)


# --- The sessions that this home captured or imported. A shared store does not say whose one is.

OWN_CHANNELS = (Channel.HOOK, Channel.TRANSCRIPT, Channel.RECORD)
_FILE = "own-sessions"


def own_session_key(host: str, session: str) -> str:
    """It outlives the session, so it does not hold its name."""
    return short_key(f"{host} {session}")


def known_own_sessions(data: Path) -> set[str]:
    try:
        return {*(data / _FILE).read_text(encoding="ascii", errors="replace").split()}
    except OSError:
        return set()


def note_own_sessions(data: Path, places: Iterable[Place]) -> None:
    """One that cannot be noted is taken for a teammate's."""
    keys = {own_session_key(place.host, place.session) for place in places if place.session}
    if new := keys and keys - known_own_sessions(data):
        with suppress(OSError), open(open_private(str(data / _FILE), os.O_APPEND), "wb") as stream:
            stream.write("".join(f"{key}\n" for key in sorted(new)).encode())


# --- What happened in a forgotten session or project before it was forgotten stays out.
#
# Only its transcript may have told of it, so there need be no arrival to keep it out.


class Cutoffs:
    def __init__(self, by_mark: Mapping[bytes, datetime]) -> None:
        self.by_mark = by_mark
        self._by_session: dict[tuple[str, str], list[datetime]] = {}

    def cover(
        self, host: str, session: str, folder: str, at: datetime, now: datetime | None = None
    ) -> bool:
        """Give `now` for a live event, which no time in the future stops."""
        if not self.by_mark:
            return False
        name = (host, session)
        if name not in self._by_session:
            marks = {tombstones.of_session(*name), *_marks_of(folder)}
            self._by_session[name] = [self.by_mark[mark] for mark in marks & self.by_mark.keys()]
        return any(at <= until <= (now or until) for until in self._by_session[name])


def _marks_of(folder: str) -> set[bytes]:
    if not folder:
        return set()
    checkout = checkout_of(folder)
    return {*map(tombstones.of_folder, (checkout.root, checkout.repository))}
