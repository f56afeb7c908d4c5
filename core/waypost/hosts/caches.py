"""Keeps the hook's cache files equal to what the store says."""

import json
import logging
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import bindparam
from sqlmodel import Session, col, func, or_, select

from waypost import instructions
from waypost.beliefs.like_faults import like_faults
from waypost.beliefs.model import Belief, Status
from waypost.beliefs.rules import Mode, Rule, Scope, rules_in_force
from waypost.beliefs.scopes import matchers
from waypost.brief.gathering import offered
from waypost.brief.layers.instructions import belief_in_words
from waypost.brief.pins import heeding
from waypost.brief.sources import read_sources
from waypost.checkout import Checkout
from waypost.events import pauses
from waypost.events.jsonl import Json
from waypost.events.workspace import Workspace
from waypost.files import names_in, remove, short_key, write_json
from waypost.history.glance import LIVE_SECONDS
from waypost.history.status import figures_of
from waypost.home import PRIVATE_FILE, make_private_folder
from waypost.hook.cache import (
    BRIEF,
    EVERYWHERE,
    FORMAT,
    INDEX,
    STATUS,
    WATCH,
    WRITTEN,
    cache_file,
    cache_folder,
    index_file,
    read_file,
)
from waypost.hook.fresh_cache import REVISION, installation, made_under
from waypost.hosts.prompt_index import ForgottenGroups, drop_index, remove_groups, update_index
from waypost.hosts.prompt_items import groups
from waypost.kinds import RefKind
from waypost.pages.places import visible_folders
from waypost.store import database, identity
from waypost.store.database import is_postgres
from waypost.store.tables.bookkeeping import TombstoneRow
from waypost.store.tables.decided import ChangeRow, OperationRow, ProjectRow, RuleRow, VerdictRow
from waypost.store.tables.derived import ConsumerRow, DigestRow
from waypost.store.tables.evidence import CheckoutRow, EventRow
from waypost.store.tables.memories import AMENDED, IndexMarkRow
from waypost.store.tables.work import CheckpointRow

logger = logging.getLogger(__name__)

_FOREVER = 1e18
_MASK_OR_GAP = re.compile(r"<[^<>]*>|\W+")


class _Stamp(NamedTuple):
    """What a place's files are made from. It changes whenever they should."""

    store: str
    family: Sequence[int] = []
    checkout: Sequence[str] | None = None
    instructions: str = ""


_Stamps = dict[str, _Stamp]


class Caches:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._data = str(workspace.home.data)
        self._manifest = cache_file(self._data, EVERYWHERE, WRITTEN)
        self._reviewed = cache_file(self._data, EVERYWHERE, "checkouts")

    def refresh(self) -> None:
        """Rewrite the files of every project that has changed. Failing costs only their age."""
        self.review()
        try:
            written = read_file(self._manifest) or {}
            stale, state = self._stale(written)
            if stale or state != written.get("state"):
                from filelock import FileLock

                make_private_folder(folder := Path(cache_folder(self._data)))
                # One writer at a time, or an older state could be written over a newer one.
                with FileLock(folder / "cache.lock", mode=PRIVATE_FILE):
                    if (now := read_file(self._manifest) or {}) != written:
                        stale, state = self._stale(now)  # another writer had its turn first
                    self._rewrite(stale, now.get("places", {}), state)
        except OSError as error:
            logger.warning("The hook's cache was not refreshed: %s", error)

    def review(self) -> None:
        """Look again at each known path where another repository or remote may be by now."""
        reviewed, store = read_file(self._reviewed) or {}, self._workspace.store
        with store.read() as db:
            places = db.exec(select(CheckoutRow)).all()
        current = {}
        for place in places:
            there, key = Checkout.of_repository(place.path), _key(place.path)
            current[key] = [stamp := there.stamp, place.remote, place.root_commit, place.birth]
            if current[key] != reviewed.get(key) and stamp != "gone":
                with store.read() as db:
                    is_as_it_was = identity.project_seen_at(db, there)
                if not is_as_it_was:
                    found = identity.fingerprint(there)
                    with store.write() as db:
                        row = identity.review(db, found)
                        current[key] = (
                            [stamp, row.remote, row.root_commit, row.birth] if row else []
                        )
        if current != reviewed:
            with suppress(OSError):  # the hook then asks git itself
                write_json(self._reviewed, current)

    def clear(self, gone: ForgottenGroups | None = None) -> None:
        """After a change that leaves the files wrong: a forget, or a restored backup."""
        clear_caches(self._data, gone)

    def outdate(self) -> None:
        """After a rebuild began: all is written again, and served as it is until then."""
        remove(self._manifest)
        for name in names_in(cache_folder(self._data)):
            if f".{INDEX}." in name:
                remove(str(Path(cache_folder(self._data), name)))

    def _stale(self, written: Json) -> tuple[_Stamps, list[object] | None]:
        """Each place whose files are out of date, by its path; and the state that all are of once
        those are rewritten, unless something is still to be derived or others share the store.
        """
        reviewed, places = read_file(self._reviewed) or {}, written.get("places", {})
        under, now = made_under(str(self._workspace.home.config)), self._workspace.clock()
        with self._workspace.store.read() as db:
            current = _stamps(db, reviewed)
            row = () if is_postgres(db) else db.connection().exec_driver_sql(REVISION).one()

        def is_stale(path: str, stamp: _Stamp) -> bool:
            key, parts = _key(path), (WATCH, STATUS) if path else (WATCH,)
            made = places.get(key)
            return (
                not made
                or any(made.get(name) != value for name, value in stamp._asdict().items())
                or not made["since"] <= now.timestamp() < made["until"]
                or not all(os.path.exists(cache_file(self._data, key, part)) for part in parts)
                or os.path.exists(index_file(self._data, key)) != self._is_recalled_in(path)
            )

        stale = {path: stamp for path, stamp in current.items() if is_stale(path, stamp)}
        if not places.keys() <= {*map(_key, current)}:
            stale[""] = current[""]  # so that the files of what is gone are removed
        return stale, [*under, *row] if row and not row[0] else None

    def _is_recalled_in(self, path: str) -> bool:
        return self._workspace.settings.hooks.recall and os.path.isdir(path)

    def _rewrite(self, stale: _Stamps, places: Json, state: list[object] | None) -> None:
        # The files for everywhere come last: a hook that finds them stops waiting for its own.
        for path, stamp in sorted(stale.items(), reverse=True):
            # The figures allow for a clock that is put back by this much.
            since = self._workspace.clock().timestamp() - LIVE_SECONDS
            if until := self._write(path, stamp.family, stamp.checkout):
                places[_key(path)] = stamp._asdict() | {"since": since, "until": until}
            else:
                state = None
        with self._workspace.store.read() as db:
            known = {EVERYWHERE, *map(_key, db.exec(select(CheckoutRow.path)))}
        places = {key: made for key, made in places.items() if key in known}
        write_json(self._manifest, {"state": state, "places": places})
        for name in names_in(cache_folder(self._data)):
            key, _, part = name.partition(".")
            if part.partition(".")[0] in (WATCH, BRIEF, STATUS, INDEX) and key not in known:
                remove(str(Path(cache_folder(self._data), name)))  # forgotten, or replaced

    def _write(self, path: str, family: Sequence[int], checkout: Sequence[str] | None) -> float:
        """Returns until when the files hold, or 0 if they are not whole.

        Rules never wait for a rebuild to end.
        """
        watch_file, brief_file = (cache_file(self._data, _key(path), p) for p in (WATCH, BRIEF))
        with self._workspace.store.read() as db:
            derived = _derived_up_to(db)
        beliefs: Sequence[Belief] = ()
        items, silenced = None, set[str]()
        if family:
            sources = read_sources(self._workspace, family, path)
            beliefs, unpinned = sources.beliefs, offered(sources)
            # A mute is about the brief alone: a muted rule must still block.
            silenced = {item.ref for item in unpinned if item.withheld}
            items = heeding(sources.pins, unpinned)
        with self._workspace.store.read() as db:
            figures = family and figures_of(db, family, beliefs, self._workspace.clock())
            watch = _watch(db, family, path, beliefs, silenced)
            derived = min(derived, _derived_up_to(db))
            end = db.exec(select(func.max(EventRow.id))).one() or 0
        last = read_file(watch_file) or {}
        index = index_file(self._data, _key(path))
        if last.get("family") != [*family] or not self._is_recalled_in(path):
            drop_index(index)  # it may be of a repository that stood here before
        is_rebuilding = (
            derived < min(last.get("derived", 0), end)
            and last["family"] == [*family]
            and Path(brief_file).exists()
        )
        if is_rebuilding:
            watch["hints"], derived = last["hints"], last["derived"]
        elif items is not None:
            _renew(brief_file, items)
        if figures:
            _renew(cache_file(self._data, _key(path), STATUS), figures)
        # Last, since its `checkout` vouches for the brief too.
        _renew(watch_file, watch | {"checkout": checkout, "family": family, "derived": derived})
        standing = [b for b in beliefs if b.status is Status.PROMOTED and b.ref not in silenced]
        if not self._write_index(index, path, family, standing) or is_rebuilding:
            return 0
        snoozes = (belief.snoozed_until for belief in beliefs)
        return min((until.timestamp() for until in snoozes if until), default=_FOREVER)

    def _write_index(
        self, file: str, path: str, family: Sequence[int], beliefs: Sequence[Belief]
    ) -> bool:
        if not self._is_recalled_in(path):
            return True
        place = self._workspace.at(Checkout.of_repository(path))
        folders = visible_folders(place)
        try:
            with place.store.read() as db:
                basis = f"{database.current_generation(db)} {family}"
                update_index(file, basis, groups(db, place, family, beliefs, folders))
        except OSError as error:
            drop_index(file)  # better none than one with what was taken back
            logger.warning("Nothing is recalled at a prompt for now: %s", error)
            return False
        return True


def clear_caches(data: str, gone: ForgottenGroups | None = None) -> None:
    """The files with the rules stay until they are rewritten: a block rule must hold meanwhile.

    An index takes seconds to write, so one that can be rid of what is `gone` stays too.
    """
    files = [str(Path(cache_folder(data), name)) for name in names_in(cache_folder(data))]
    indexes = (f for f in files if f == index_file(data, Path(f).name.partition(".")[0]))
    kept = [file for file in indexes if gone and remove_groups(file, gone)]
    for file in files:
        is_kept = file.removesuffix("-journal") in kept
        if not (is_kept or file.endswith((".lock", f".{WATCH}.{FORMAT}.json"))):
            remove(file)


def damaged_caches(data: str) -> list[str]:
    """A hook takes a file that it cannot read for an empty one, and says nothing."""
    files = (str(Path(cache_folder(data), name)) for name in names_in(cache_folder(data)))
    own = (file for file in files if file.endswith(f".{FORMAT}.json"))
    return [file for file in own if read_file(file) is None and Path(file).exists()]


def _renew(file: str, content: object) -> None:
    """Most changes leave most files as they are, and replacing one waits for the disk."""
    if json.dumps(read_file(file)) != json.dumps(content):
        write_json(file, content)


def _key(path: str) -> str:
    return short_key(path) if path else EVERYWHERE


def _derived_up_to(db: Session) -> int:
    """The last event that every consumer in working order has taken in."""
    working = db.exec(select(ConsumerRow).where(ConsumerRow.failures == 0))
    return min((row.mark if row.version else 0 for row in working), default=0)


# Every command and every write asks these, and building a query costs more than running it.
_BY_PROJECT = [
    select(table.project_id, measure).group_by(col(table.project_id))
    for table, measure in (
        (OperationRow, func.max(OperationRow.id)),
        (DigestRow, func.sum(DigestRow.work)),
        (DigestRow, func.sum(DigestRow.events)),
        (CheckpointRow, func.max(CheckpointRow.id)),
    )
]
_OUTSIDE_SESSIONS = select(EventRow.project_id, EventRow.id).where(
    col(EventRow.session_id).is_(None)
)
_AMENDED = select(IndexMarkRow.name, IndexMarkRow.mark).where(
    col(IndexMarkRow.name).startswith(AMENDED)
)
_CONSUMERS = select(ConsumerRow.version, ConsumerRow.mark).order_by(ConsumerRow.name)
_GLOBAL_BELIEFS = select(VerdictRow.id).where(col(VerdictRow.everywhere).is_(True))
_GLOBAL_RULES = select(RuleRow.id).where(RuleRow.scope == Scope.GLOBAL.value)
_LAST_SHARED = select(func.max(ChangeRow.operation_id)).where(
    or_(
        col(ChangeRow.ref).between(f"{RefKind.PROJECT}0", f"{RefKind.PROJECT}:"),
        col(ChangeRow.ref).in_(bindparam("shared", expanding=True)),
    )
)
_LAST_GOING_BACK = select(func.max(OperationRow.id)).where(col(OperationRow.target).is_not(None))
_FORGOTTEN = select(func.count()).select_from(TombstoneRow)


def _stamps(db: Session, reviewed: Json) -> _Stamps:
    parts: list[dict[int, object]] = [dict(db.exec(query).all()) for query in _BY_PROJECT]
    parts.append(dict(sorted(db.exec(_OUTSIDE_SESSIONS).all())))
    parts.append({int(name.removeprefix(AMENDED)): mark for name, mark in db.exec(_AMENDED)})
    last_shared = installation(), _last_change_across_projects(db)
    consumers = db.exec(_CONSUMERS).all()
    # While one consumer is ahead of another, the work that it counted is not yet everywhere.
    derived = [(version, mark - min(m for _, m in consumers)) for version, mark in consumers]
    stamps: _Stamps = {"": _Stamp(repr(last_shared))}
    for place in db.exec(select(CheckoutRow)).all():
        if is_postgres(db) and not Path(place.path).is_dir():
            continue  # a teammate's
        family = identity.family(db, place.project_id)
        own = [(member, *(part.get(member) for part in parts)) for member in family]
        on_disk = reviewed.get(_key(place.path)), instructions.version_of(place.path)
        stamps[place.path] = _Stamp(repr((own, last_shared, derived)), [*family], *on_disk)
    return stamps


def _last_change_across_projects(db: Session) -> tuple[object, ...]:
    """A rule or a belief may be global, a project may be changed from within another, and a
    teammate may forget anything.
    """
    shared = [RefKind.BELIEF.ref(n) for n in db.exec(_GLOBAL_BELIEFS)]
    shared += [RefKind.RULE.ref(n) for n in db.exec(_GLOBAL_RULES)]
    changed = db.exec(_LAST_SHARED, params={"shared": shared}).one()
    erased = db.exec(_FORGOTTEN).one(), database.current_generation(db)
    return changed, db.exec(_LAST_GOING_BACK).one(), *erased, *sorted(shared)


def _watch(
    db: Session, family: Sequence[int], path: str, beliefs: Sequence[Belief], silenced: set[str]
) -> Json:
    promoted = [b for b in beliefs if b.status is Status.PROMOTED and b.ref not in silenced]
    triggered = [belief for belief in promoted if belief.trigger and not belief.paths]
    rules = [rule for rule in rules_in_force(db, family) if rule.ref not in silenced]
    return {
        "injection": db.get_one(ProjectRow, family[0]).injection if family else "",
        "paused": [pause.session for pause in pauses.of_family(db, family) if pause.until is None],
        "triggers": [*(_rule_trigger(r) for r in rules if r.trigger), *map(_trigger, triggered)],
        "scoped": [_scoped(belief, path) for belief in promoted if belief.paths],
        "hints": [_hint(belief) for belief in promoted if belief.signatures],
    }


def _rule_trigger(rule: Rule) -> Json:
    advice = {"ref": rule.ref, "text": rule.text, **vars(rule.trigger)}
    return advice | {"blocks": rule.mode is Mode.BLOCK, "session": rule.session}


def _trigger(belief: Belief) -> Json:
    advice = {"ref": belief.ref, "text": belief_in_words(belief), **vars(belief.trigger)}
    return advice | {"blocks": False, "session": "", "anchors": belief.anchors}


def _scoped(belief: Belief, repository: str) -> Json:
    passages = [(passage.file, passage.text) for passage in belief.said_in]
    return _trigger(belief) | {"globs": matchers(belief.paths, repository), "said_in": passages}


def _hint(belief: Belief) -> Json:
    """A cue is a word that any output with the signature holds as it stands."""
    alike = dict(like_faults(belief))
    cues = {max(_MASK_OR_GAP.split(s)[1:] or [""], key=len) for s in (*belief.signatures, *alike)}
    return {
        "ref": belief.ref,
        "text": belief_in_words(belief),
        "signatures": belief.signatures,
        "alike": [*alike.values()],
        "cues": sorted(cues),
        "anchors": belief.anchors,
    }
