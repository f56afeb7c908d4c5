"""Writes the index that the hook searches at a prompt. Only what has changed is written."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass

from waypost.files import open_private, remove
from waypost.hook.recall import EXCHANGE, KEPT
from waypost.hook.words import ASKED, SAVED, names, terms
from waypost.hosts.prompt_items import PromptGroup, PromptItem
from waypost.store.columns import digest

_VERSION = 2
"""Raise it when items or terms are made differently."""
# Plain tables, since not every Python's SQLite has full-text search.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS stamp (name TEXT PRIMARY KEY, stamp BLOB) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS item (
    id INTEGER PRIMARY KEY, source, key, kind, ref, at, head, body, session, checks, terms);
CREATE INDEX IF NOT EXISTS item_source ON item (source, key);
CREATE INDEX IF NOT EXISTS item_session ON item (session);
CREATE INDEX IF NOT EXISTS item_time ON item (at, session);
CREATE TABLE IF NOT EXISTS posting (term TEXT, item INT, PRIMARY KEY (term, item)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS term (term TEXT PRIMARY KEY, items INT) WITHOUT ROWID;
"""


def update_index(file: str, basis: str, groups: Iterable[PromptGroup]) -> None:
    """One that is damaged or locked, or was written on another `basis`, is begun again.

    The basis starts with the store's generation and a space.
    """
    wanted = {group.name: group for group in groups}
    based_on = f"{basis} {_VERSION}"
    with suppress(sqlite3.DatabaseError):
        if _update(file, based_on, wanted):
            return
    drop_index(file)
    try:
        _update(file, based_on, wanted)
    except sqlite3.DatabaseError as error:
        raise OSError(f"{file} cannot be written: {error}") from error


@dataclass(frozen=True)
class ForgottenGroups:
    """A forget that leaves most of an index true."""

    former: str
    present: str
    """The store's generations."""
    groups: Collection[str]
    """All that may hold any of it."""


def remove_groups(file: str, gone: ForgottenGroups) -> bool:
    """Take the groups out, to the last byte. False unless the rest is of the present generation."""
    try:
        with closing(connect(file)) as index:
            stamps = dict(index.execute("SELECT name, stamp FROM stamp"))
            generation, _, rest = str(stamps.get("")).partition(" ")
            if generation != gone.former:
                return generation == gone.present
            for name in stamps.keys() & gone.groups:
                _drop_group(index, name)
            index.execute("DELETE FROM stamp WHERE name = ''")
            index.commit()
            index.execute("VACUUM")
            # Only now, so that one which a kill left half done is of no generation.
            with index:
                index.execute("INSERT INTO stamp VALUES ('', ?)", (f"{gone.present} {rest}",))
    except (OSError, sqlite3.DatabaseError):
        return False
    return True


def drop_index(file: str) -> None:
    remove(file)
    remove(f"{file}-journal")


def connect(file: str) -> sqlite3.Connection:
    if not os.path.exists(file):  # closing a descriptor would release this process's locks
        os.close(open_private(file, 0))
    index = sqlite3.connect(file, timeout=1)
    try:
        index.executescript(f"PRAGMA synchronous=OFF; PRAGMA secure_delete=ON; BEGIN; {_SCHEMA}")
    except sqlite3.Error:
        index.close()
        raise
    return index


def add(index: sqlite3.Connection, source: str, key: bytes, item: PromptItem) -> None:
    body = "\n".join(item.lines)
    head = terms(item.head)
    own = {*head, *terms(body)}
    if item.session and item.lines:
        own |= {*names(f"{item.head} {body}"), *item.errors}
    sought = {SAVED + term for term in own} if item.kind in KEPT else own
    if not item.lines and item.head.endswith(("?", "？")):
        sought = set()  # a question that got no answer would only crowd out one that did
    found = own | {*item.typed, *(ASKED + term for term in head if item.kind == EXCHANGE)}
    row = (item.kind, item.ref, item.at, item.head, body, item.session, json.dumps(item.checks))
    number = index.execute(
        "INSERT INTO item VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (source, key, *row, " ".join(found)),
    ).lastrowid
    held = [(term,) for term in found]
    index.executemany("INSERT INTO posting VALUES (?, ?)", ((term, number) for term in sought))
    index.executemany(
        "INSERT INTO term VALUES (?, 1) ON CONFLICT (term) DO UPDATE SET items = items + 1", held
    )


def _update(file: str, basis: str, wanted: dict[str, PromptGroup]) -> bool:
    with closing(connect(file)) as index, index:
        stamps = dict(index.execute("SELECT name, stamp FROM stamp"))
        if stamps and stamps.pop("", None) != basis:
            return False
        index.execute("INSERT OR IGNORE INTO stamp VALUES ('', ?)", (basis,))
        for name in stamps.keys() - wanted.keys():
            _drop_group(index, name)
        for name, group in wanted.items():
            if stamps.get(name) != (stamp := digest(group.stamp)):
                _follow(index, group)
                index.execute("INSERT OR REPLACE INTO stamp VALUES (?, ?)", (name, stamp))
    return True


def _drop_group(index: sqlite3.Connection, name: str) -> None:
    _follow(index, PromptGroup(name, "", lambda: iter(())))
    index.execute("DELETE FROM stamp WHERE name = ?", (name,))


def _follow(index: sqlite3.Connection, group: PromptGroup) -> None:
    known = dict(index.execute("SELECT key, id FROM item WHERE source = ?", (group.name,)))
    offered = {digest(key): make for key, make in group.offer()}
    for key in known.keys() - offered.keys():
        _remove(index, known[key])
    for key, make in offered.items():
        if key not in known:
            add(index, group.name, key, make())


def _remove(index: sqlite3.Connection, number: int) -> None:
    (found,) = index.execute("SELECT terms FROM item WHERE id = ?", (number,)).fetchone()
    held = [(term,) for term in found.split()]
    postings = ((term, SAVED + term, number) for (term,) in held)
    index.executemany("DELETE FROM posting WHERE term IN (?, ?) AND item = ?", postings)
    index.executemany("UPDATE term SET items = items - 1 WHERE term = ?", held)
    index.executemany("DELETE FROM term WHERE term = ? AND items = 0", held)
    index.execute("DELETE FROM item WHERE id = ?", (number,))
