"""`Waypost`: one project's view of the store, grouped by area."""

from __future__ import annotations

import getpass
import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from threading import Lock
from typing import IO, TYPE_CHECKING, Any, Self

from waypost.areas import Areas
from waypost.checkout import Checkout
from waypost.errors import InputError, NotFoundError, StoreError
from waypost.events.workspace import Workspace, with_precondition
from waypost.history.glance import Glance, glance_at
from waypost.home import Home
from waypost.hook.fresh_cache import FreshCache
from waypost.hook.registry import HOSTS, reader_of
from waypost.kinds import RefKind, parse_ref
from waypost.settings.model import Settings, load_settings, save_setting
from waypost.store.columns import Clock, now
from waypost.text import estimate_tokens, one_line

if TYPE_CHECKING:
    from waypost.beliefs.proposing import ProposedLines
    from waypost.brief.compose import Brief, Tokenizer
    from waypost.brief.deliveries import Delivery, LineChange
    from waypost.events.coordinator import ConsumerHealth
    from waypost.events.recorder import Intake
    from waypost.forget.forgetting import Erasure
    from waypost.history.conflicts import Shown
    from waypost.hosts.reopening import Reopening
    from waypost.memories.memories import Saved
    from waypost.progress import OnProgress
    from waypost.search.model import Hit
    from waypost.store.backup import Drill
    from waypost.store.engine import StoreInfo
    from waypost.store.operations import Operation

logging.getLogger("waypost").addHandler(logging.NullHandler())

Folder = str | os.PathLike[str]

_SETTLING = Lock()
"""Or settings that one thread read a moment ago could replace those that another just saved."""


class Waypost(Areas):
    """Safe to share between threads, and to use while other processes use the same store."""

    @classmethod
    def open(
        cls,
        project: Folder | None = None,
        *,
        home: Home | Folder | None = None,
        actor: str | None = None,
        clock: Clock = now,
        tokenizer: Tokenizer = estimate_tokens,
        catch_up: bool = True,
    ) -> Self:
        """Open the store for the project of a folder, by default the current one.

        `home` stands in for `WAYPOST_HOME`, and `actor` is who the history will name.
        With `catch_up`, all that hooks have captured so far is stored and derived first.
        """
        place = Home.locate(home)
        settings = load_settings(place.settings)
        actor = actor or one_line(settings.team.operator) or _user()
        workspace = Workspace(place, settings, checkout_at(project), actor, clock)
        waypost = cls(workspace, tokenizer)
        # What each of these steps takes is loaded only if the cache leaves any doubt.
        cached = FreshCache.find(str(place.data), str(place.config), workspace.checkout)
        if not cached:
            with suppress(StoreError):  # the next command tries again
                waypost.forgetting.finish()
                waypost.stored_secrets.note_rules()
        if catch_up and not (cached and cached.needs_no_catch_up()):
            # A store that cannot be written just now can still be read; `doctor` shows the lag.
            with suppress(StoreError):
                waypost.capture.drain()
        return waypost

    def close(self) -> None:
        if "stores" in vars(self):
            self.stores.close()
        self._workspace.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def home(self) -> Home:
        return self._workspace.home

    @property
    def settings(self) -> Settings:
        return self._workspace.settings

    @property
    def is_project(self) -> bool:
        """Whether the folder is a project already. Asking does not make it one."""
        return self._workspace.known_project(self._workspace.checkout) is not None

    def configure(self, key: str, value: object) -> None:
        """Change one setting, here and in the settings file."""
        with _SETTLING:
            self._workspace.use(save_setting(self.home.settings, key, value))
        self.distiller.heed_setting()

    def reload_settings(self) -> None:
        """Take up what was changed in the settings file since this was opened."""
        with _SETTLING:
            self._workspace.use(load_settings(self.home.settings))

    def record(self, events: Iterable[Mapping[str, Any]]) -> Intake:
        """Append events from any agent. One that cannot be used is reported in `skipped`."""
        from waypost.events import records

        return self._derived(records.record(self._workspace, events))

    def record_lines(self, stream: IO[bytes], name: str = "stdin") -> Intake:
        """The same, from one JSON object a line."""
        from waypost.events import records

        return self._derived(records.record_lines(self._workspace, stream, name))

    def propose_lines(self, stream: IO[bytes]) -> ProposedLines:
        """`proposals.propose`, from one JSON object a line."""
        from waypost.beliefs.proposing import propose_lines

        return propose_lines(self.proposals, stream)

    def remember(
        self,
        text: str,
        *,
        type: str | None = None,
        tags: Iterable[str] = (),
        importance: float | None = None,
    ) -> Saved:
        """Save a memory. `memories.add` takes more."""
        return self.memories.add(text, type=type, tags=tags, importance=importance)

    def recall(
        self,
        query: str,
        limit: int = 10,
        *,
        within: Iterable[str] = (),
        everywhere: bool = False,
        **conditions: Any,
    ) -> list[Hit]:
        """Search everything, or only `within` some sources. `conditions` are `RecallFilter`'s.

        With `everywhere`, every project is searched, and no receipt is left.
        """
        from waypost.search.model import RecallFilter, sources

        where = RecallFilter(sources(within), **conditions)
        if not everywhere:
            name, found = self._workspace.project_name, self.search.find(query, where, limit=limit)
            return [replace(hit, project=name) for hit in found]
        best: dict[str, Hit] = {}  # what is global is found in each project
        for project in self.projects.list():
            search = self.in_project(project.ref).search
            for hit in search.find(query, where, limit=limit, receipt=False):
                best.setdefault(hit.ref, replace(hit, project=project.name))
        return sorted(best.values(), key=lambda hit: (-hit.score, -hit.at.timestamp()))[:limit]

    def brief(self, budget: int | None = None, *, session: str = "", host: str = "") -> Brief:
        """With a `host`, within its limits, and less only what its own instruction files say."""
        return self.reentry.brief(budget, session=session, reader=reader_of(host))

    def brief_since(self, given: Delivery, budget: int | None = None) -> Sequence[LineChange]:
        """How the next brief differs from one that was given, if the same host asked for it."""
        from waypost.brief.deliveries import HOOK, brief_changes

        host = given.host if given.via == HOOK and given.host in HOSTS else ""
        reader = reader_of(host)._replace(is_hooked=given.via == HOOK)
        return brief_changes(given.text, self.reentry.brief(budget, reader=reader).text)

    def status(self) -> Glance:
        """Looking does not make the folder a project."""
        from waypost.history.status import read_figures

        workspace = self._workspace
        figures = read_figures(workspace) if self.is_project else None
        return glance_at(figures, workspace.checkout, workspace.clock())

    def show(self, ref: str) -> Any:
        """The record that any ref names, in full."""
        kind, number = parse_ref(ref)
        return attrgetter(kind.traits.read)(self)(kind.ref(number))

    def in_project(self, name: str) -> Waypost:
        """Another project of the same store, by its ref, folder or name. It shares this one's
        connection, so do not close it.
        """
        if self.is_project and name in map(RefKind.PROJECT.ref, self._workspace.family):
            return self
        project = self.projects.get(name)
        folder = max(project.folders, key=os.path.isdir, default=project.ref)
        checkout = Checkout.around(folder) if os.path.isdir(folder) else Checkout(folder)
        return Waypost(self._workspace.in_project(RefKind.PROJECT.number(project.ref), checkout))

    def reopening(self, session: str) -> Reopening:
        """How its host takes a session up again, given its ref or its name."""
        from waypost.hosts.reopening import first_folder, reopening

        found = self.sessions.named(session)
        here = [self._workspace.checkout.root] if found.is_here else []
        first = self.events.conversation(found.ref, limit=20)
        found = replace(found, folder=first_folder(first) or found.folder)
        return reopening(found, [*here, *self.projects.get(found.project_ref).folders])

    def unchanged(self, *seen: Shown) -> AbstractContextManager[None]:
        """Refuse the next operation if a belief, rule, memory, goal, checkpoint, pin or project
        is no longer as it was read. The check is made inside that operation's transaction.
        """
        from waypost.history.conflicts import refuse_if_changed

        return with_precondition(lambda: refuse_if_changed(seen, self.show))

    def edit(self, ref: str, text: str, reason: str = "") -> Operation:
        """Reword a belief, rule, memory or goal, or set the line that opens a project's brief."""
        kind, number = parse_ref(ref)
        if not kind.traits.edit:
            raise InputError(
                f"{ref} is {kind.noun}, which cannot be edited. "
                "Name a belief, rule, memory or goal."
            )
        reword: Callable[..., Operation] = attrgetter(kind.traits.edit)(self)
        return reword(kind.ref(number), text, reason=reason)

    def forget(self, refs: Iterable[str] = (), *, matching: str | None = None) -> Erasure:
        self._drain_all()
        return self.forgetting.forget(refs, matching=matching)

    def sync(self, on_progress: OnProgress | None = None) -> Sequence[ConsumerHealth]:
        """Finish all derivation, trying again whatever has failed. The first fetches the model."""
        self._drain_all()
        self.pages.refresh()
        self.derive()
        self.search.embed(on_progress)
        self.distiller.follow(flush=True)
        self.stores.flush()
        self.retention.follow_setting()
        return self._coordinator.health()

    def derive(self) -> None:
        """The part of `sync` that needs no model: try each consumer, even one that backs off."""
        self._coordinator.catch_up(flush=True)

    def health(self) -> Sequence[ConsumerHealth]:
        """Each consumer's lag and last error, outside stores and the chat model included."""
        return self._coordinator.health()

    def damage(self) -> Sequence[str]:
        """What an integrity check of the store finds wrong."""
        return self._workspace.store.damage()

    def rebuild(self, on_progress: OnProgress | None = None) -> Sequence[ConsumerHealth]:
        """Derive everything afresh, in every project. Refs and decisions stay as they are."""
        with self._workspace.store.write() as db:
            self._coordinator.reset(db)
        self._caches.outdate()
        self.pages.rebuild()
        self._coordinator.catch_up(flush=True, on_progress=on_progress)
        return self._coordinator.health()

    def backup(self, file: Folder) -> Path:
        """Copy the whole store, while it is in use."""
        from waypost.store import backup

        return backup.back_up(self.home, Path(file).expanduser())

    def drill(self, file: Folder | None = None) -> Drill:
        """Restore a backup, by default a new one, to a scratch place, and compare it."""
        from waypost.store.backup import drill

        given = Path(file).expanduser() if file else None
        return drill(self.home, self._workspace.store.database, given)

    def store_info(self) -> StoreInfo:
        """Where the store is, and how large."""
        return self._workspace.store.info()

    def revision(self) -> tuple[int, ...]:
        """Differs whenever anything was recorded, derived or decided since. Cheap to poll."""
        from waypost.history.status import revision

        return revision(self._workspace)

    def _drain_all(self) -> None:
        from waypost.hosts.catch_up import When

        self.capture.drain(When.NOW)

    def _derived(self, intake: Intake) -> Intake:
        # They are saved: an error now would have the caller send them again.
        with suppress(StoreError):
            self._coordinator.catch_up()
        return intake


def checkout_at(project: Folder | None) -> Checkout:
    try:
        return Checkout.around(os.path.expanduser(project) if project else os.getcwd())
    except FileNotFoundError as error:
        raise NotFoundError(
            "The current folder no longer exists. Change to another, or give --project."
        ) from error


def _user() -> str:
    try:
        return getpass.getuser()
    except (ImportError, KeyError, OSError):
        return "operator"
