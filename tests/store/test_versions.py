"""A store that any released Waypost wrote opens whole. `versions/make.py` makes the fixtures."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.store.versions import make
from waypost import Waypost, copy_store
from waypost.store.schema import REVISIONS

VERSIONS = Path(make.__file__).parent


def unpacked(revision, folder):
    folder.mkdir(exist_ok=True)
    store = folder / "waypost.db"
    store.write_bytes(gzip.decompress((VERSIONS / f"{revision}.db.gz").read_bytes()))
    return store


def rows_of(store):
    with closing(sqlite3.connect(store)) as db:
        db.row_factory = sqlite3.Row
        names = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'text_%'"
        tables = [name for (name,) in db.execute(names)]
        return {name: [*map(dict, db.execute(f'SELECT * FROM "{name}"'))] for name in tables}


@pytest.mark.parametrize("revision", REVISIONS)
def test_each_schema_version_has_a_fixture_with_rows_in_every_table(revision, tmp_path):
    rows = rows_of(unpacked(revision, tmp_path))
    assert rows["alembic_version"] == [{"version_num": revision}]
    assert [name for name, held in rows.items() if not held] == ["page_pending"]


@pytest.mark.sqlite_only("the fixtures are SQLite files")
@pytest.mark.parametrize("revision", REVISIONS)
def test_a_store_of_each_schema_version_opens_whole(revision, home, tmp_path):
    store, folder = unpacked(revision, home), tmp_path.resolve() / "shop"
    make.relocate(store, make.ROOT, str(folder.parent))
    make.write_pages(folder)
    expected = json.loads((VERSIONS / f"{revision}.json").read_text(encoding="utf-8"))
    before = rows_of(store)

    with Waypost.open(folder, clock=make.ticking(make.START.replace(hour=12))) as wp:
        after = rows_of(store)
        for table in ("event", "arrival", "blob", "change", "belief_key", "receipt_use", "outlet"):
            columns = before[table][0].keys()
            assert [{name: row[name] for name in columns} for row in after[table]] == before[table]
        assert make.shown(wp) == expected["records"]
        assert [[op.ref, op.action, op.refs] for op in wp.history.list()] == expected["history"]
        brief = {item.ref for layer in wp.brief().layers for item in layer.items}
        assert brief >= set(expected["brief"])
        assert wp.events.whole("e5").output == make.LOG
        assert wp.recall("when does a cart expire")[0].ref.startswith("pg")

        wp.history.undo()
        assert not wp.recall("invoices numbered")
        wp.history.restore("op1")
        assert (wp.rules.list(), wp.memories.list()) == ([], [])
        assert not wp.damage()
        assert not any(consumer.failures or consumer.lag for consumer in wp.rebuild())


@pytest.mark.sqlite_only("the fixtures are SQLite files")
def test_copying_from_an_older_file_leaves_that_file_as_it_was(tmp_path, home):
    old = unpacked(REVISIONS[0], tmp_path / "old")
    before = rows_of(old)
    copied = copy_store(f"sqlite:///{tmp_path / 'new.db'}", source=f"sqlite:///{old}")
    assert copied.rows["event"] == len(before["event"])
    assert rows_of(old) == before
