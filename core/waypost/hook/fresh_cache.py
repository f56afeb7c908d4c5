"""Whether the cache holds all that the store does, and what a command can then answer from it.

Loading the store's libraries takes twenty times as long as starting Python, so this asks SQLite
itself. In any doubt it says no, and the command goes the long way, which also mends the cache.
"""

from __future__ import annotations

import os
import sqlite3
import time
from contextlib import closing
from functools import cached_property

from waypost.files import FORGET_NOTE, SCRUB_NOTE, SETTINGS_FILE, STORE_FILE, short_key
from waypost.hook import cache
from waypost.hook.cache import BRIEF, EVERYWHERE, STATUS, WATCH, WRITTEN, cache_file, read_file
from waypost.hook.registry import reader_of
from waypost.hook.spool import Spool, wake_worker, worker_is_running
from waypost.instructions import version_of as instructions_version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from waypost.brief.compose import Brief, Item
    from waypost.checkout import Checkout
    from waypost.history.glance import Glance
    from waypost.hook.dialect import Json

REVISION = """SELECT
    (SELECT count(*) FROM consumer WHERE version = 0 OR mark < (SELECT max(id) FROM event)),
    (SELECT version_num FROM alembic_version),
    (SELECT token FROM generation),
    (SELECT max(id) FROM event),
    (SELECT max(id) FROM operation),
    (SELECT max(id) FROM checkpoint),
    (SELECT sum(version + mark) FROM consumer),
    (SELECT group_concat(mark) FROM index_mark WHERE name LIKE 'amended %'),
    (SELECT count(*) || ' ' || total(merged_into) FROM project),
    (SELECT count(*) || ' ' || total(project_id) FROM checkout)"""
"""How many consumers are behind; then what moves whenever anything is stored, derived or erased."""
_CLOSING_SECONDS = 0.5
"""Readers are kept out only while the last process to close the store tidies its log."""


def installation() -> str:
    """Differs once Waypost was upgraded."""
    return cache.version_of(__file__)


def made_under(config: str) -> list[str]:
    """The code and the settings, as they are now."""
    return [installation(), cache.version_of(os.path.join(config, SETTINGS_FILE))]


class FreshCache:
    """The cache, at a moment when it has all that a local store has."""

    def __init__(self, data: str, checkout: Checkout, places: Json) -> None:
        self._data, self._checkout, self._places = data, checkout, places
        self._key = short_key(checkout.repository)

    @classmethod
    def find(cls, data: str, config: str, checkout: Checkout) -> FreshCache | None:
        written = read_file(cache_file(data, EVERYWHERE, WRITTEN))
        is_owed = any(os.path.exists(os.path.join(data, n)) for n in (FORGET_NOTE, SCRUB_NOTE))
        if not written or is_owed or cache.is_on_server(config):
            return None
        if written.get("state") != [*made_under(config), *_revision(data)]:
            return None
        return cls(data, checkout, written["places"])

    @classmethod
    def caught_up(cls, data: str, config: str, checkout: Checkout) -> FreshCache | None:
        """Once it also has what hooks have seen of this project.

        In a live session the worker is asked for that, as it has the store loaded already. It
        leaves the host's transcript, which only makes good what hooks missed, until the turn ends.
        """
        found, spool = cls.find(data, config, checkout), Spool(data)
        if found and found.awaits_nothing():
            return found
        is_live = os.path.isdir(spool.folder) and worker_is_running(data)
        if cache.is_on_server(config) or not is_live:
            return None
        if awaited := set(spool.pending()):
            wake_worker(data, config)
        deadline = time.monotonic() + cache.WORK_SECONDS
        while awaited.intersection(spool.pending()):
            if time.monotonic() > deadline or not worker_is_running(data):
                return None
            time.sleep(0.01)
        return cls.find(data, config, checkout)

    def glance(self) -> Glance | None:
        from datetime import UTC, datetime

        from waypost.history.glance import glance_at

        figures = self._part(STATUS)
        if figures is None and not self._is_no_project():
            return None
        return glance_at(figures, self._checkout, datetime.now(UTC))

    def queue(self) -> list[tuple[str, str]]:
        """The ref and the claim of the first few candidates."""
        return [(ref, claim) for ref, claim in (self._part(STATUS) or {}).get("queue", ())]

    def brief(self, budget: int, *, session: str = "", host: str = "") -> Brief | None:
        from waypost.brief.in_checkout import brief_for

        if (items := self._items()) is None:
            return None
        return brief_for(reader_of(host), items, self._checkout, budget, session)

    def handoff(self) -> list[Item]:
        from waypost.brief.in_checkout import handoff_in

        return handoff_in(self._items() or (), self._checkout)

    def awaits_nothing(self) -> bool:
        """Whether all that hooks have seen of this project is stored. Others may be at work."""
        ours = self._places.get(self._key, {}).get("family", ())
        others = {key for key, made in self._places.items() if made["family"] not in ([], ours)}
        return self._waiting() <= others

    def needs_no_catch_up(self) -> bool:
        """Whether catching up would find nothing to do, for this project or in the spool."""
        is_read = all(self._part(name) is not None for name in (STATUS, WATCH, BRIEF))
        return is_read and not self._waiting()

    def _items(self) -> list[Item] | None:
        from waypost.brief.compose import Item

        items = self._part(BRIEF)
        return None if items is None else [Item(*item) for item in items]

    def _part(self, name: str) -> Any:
        """One of this project's files. None unless it is true of the checkout and of this time."""
        return read_file(cache_file(self._data, self._key, name)) if self._holds else None

    @cached_property
    def _holds(self) -> bool:
        made, checkout = self._places.get(self._key), self._checkout
        return bool(
            made
            and made["since"] <= time.time() < made["until"]
            and (made["checkout"] or [""])[0] == checkout.stamp
            and made["instructions"] == instructions_version(checkout.repository)
        )

    def _is_no_project(self) -> bool:
        """Whether that is sure: a repository may be a clone of a known one."""
        if self._key in self._places:
            return False
        if not self._checkout.git_dir:
            return True
        from waypost.fingerprint import fingerprint, usual_spelling

        found = fingerprint(self._checkout)
        known = (mark for made in self._places.values() for mark in (made["checkout"] or ())[1:3])
        marks = {usual_spelling(found.remote), found.root_commit} - {""}
        return marks.isdisjoint(map(usual_spelling, known))

    def _waiting(self) -> set[str]:
        """The projects with records in the spool, or with a transcript that is due a reading."""
        return Spool(self._data).projects_waiting() | {
            os.path.basename(file).partition(".")[0]
            for file, note in cache.notes(self._data).items()
            if cache.has_changed(note) and (note["ended"] or cache.is_cheap_to_read(note))
        }


def _revision(data: str) -> tuple[object, ...]:
    path = os.path.join(data, STORE_FILE)
    if not os.path.isfile(path):
        return ()
    try:
        with closing(sqlite3.connect(path, timeout=_CLOSING_SECONDS)) as store:
            return tuple(store.execute(REVISION).fetchone())
    except sqlite3.Error:
        return ()
