"""A store that any released Waypost wrote opens whole. `versions/make.py` makes the fixtures."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.store.versions import make
from tests.support import make_repo, said, session, stored_bytes, with_store
from waypost import Health, Waypost, copy_store, diagnose, restore_backup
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
    only_in_large_stores = {"word_block", "word_bits"}
    assert {name for name in rows if not rows[name]} - only_in_large_stores == {"page_pending"}


@pytest.mark.sqlite_only("the fixtures are SQLite files")
@pytest.mark.parametrize("revision", REVISIONS)
def test_a_store_of_each_schema_version_opens_whole(revision, home, tmp_path, monkeypatch):
    monkeypatch.setattr("waypost.work.checkpoints.local", lambda time: time)  # as in UTC
    store, folder = unpacked(revision, home), tmp_path.resolve() / "shop"
    make.relocate(store, make.ROOT, str(folder.parent))
    make.write_pages(folder)
    expected = make.expected(revision)
    before = rows_of(store)

    with Waypost.open(folder, clock=make.ticking(make.START.replace(hour=12))) as wp:
        after = rows_of(store)
        for table in ("event", "arrival", "blob", "change", "belief_key", "receipt_use", "outlet"):
            columns = before[table][0].keys()
            assert [{name: row[name] for name in columns} for row in after[table]] == before[table]
        assert make.shown(wp) == expected["records"]
        assert [[op.ref, op.action, op.refs] for op in wp.history.list()] == expected["history"]
        brief = {item.ref for layer in wp.brief().layers for item in layer.items}
        assert brief >= {ref for ref in expected["brief"] if not ref.startswith("e")}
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


@pytest.mark.sqlite_only("the fixtures are SQLite files")
@pytest.mark.parametrize("revision", REVISIONS[:-1])
def test_a_migration_gives_no_spent_ref_again(revision, home, repo):
    with closing(sqlite3.connect(store := unpacked(revision, home))) as db, db:
        db.execute("UPDATE sqlite_sequence SET seq = seq + 50")
    before = rows_of(store)["sqlite_sequence"]
    Waypost.open(repo, catch_up=False).close()
    assert rows_of(store)["sqlite_sequence"] == before


def orphan_checks():
    return [(check.health, check.remedy) for check in diagnose() if check.name == "orphans"]


@pytest.fixture
def blog(tmp_path, used_home):
    """The folder of the project that `0002-orphans` forgot, with that store in the home."""
    old = unpacked("0002-orphans", tmp_path / "old")
    make.relocate(old, make.ROOT, str(tmp_path.resolve()))
    restore_backup(old)
    (tmp_path / "blog").mkdir()
    with Waypost.open(tmp_path / "blog") as opened:
        yield opened


def test_orphans_of_an_older_store_are_kept_apart_until_a_person_decides(blog, tmp_path):
    assert "Mondays" in blog.show("e5").text
    assert blog.projects.get("p2").folders == []
    assert (blog.recall("publish Mondays Markdown"), blog.beliefs.list(None)) == ([], [])
    ((health, remedy),) = orphan_checks()
    assert (health, "forget p2" in remedy, "merge p2" in remedy) == (Health.WARNING, True, True)

    blog.transfer.export(tmp_path / "all.jsonl", everything=True)
    with Waypost.open(tmp_path / "blog", home=with_store(tmp_path / "other")) as other:
        assert other.transfer.import_([tmp_path / "all.jsonl"]).events == 3

    blog.projects.merge(["p2"])
    assert [memory.text for memory in blog.memories.list()] == ["Posts are written in Markdown"]
    assert orphan_checks() == []


def test_orphans_can_be_forgotten_like_any_project(blog):
    assert len(blog.forget(["p2"]).events) == 2
    assert (b"Mondays" in stored_bytes(blog), orphan_checks()) == (False, [])


@pytest.mark.parametrize("has_data", [False, True])
def test_an_older_export_with_orphans_is_taken_whole(wp, tmp_path, has_data):
    with Waypost.open(make_repo(tmp_path / "blog"), home=tmp_path / "old") as old:
        old.record(session("late", said("Publish on Mondays")))
        old.remember("Posts are written in Markdown")
        header, *rows, end = old.transfer.lines()
    rows = [row for row in rows if row["table"] not in ("project", "checkout")]
    lines = (header, *rows, end | {"rows": len(rows)})
    (file := tmp_path / "old.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    if has_data:
        wp.record(session("own", said("Add a cart")))

    imported = wp.transfer.import_([file])

    assert (imported.events, imported.records["memory"], wp.memories.list()) == (1, 1, [])
    assert [health for health, _ in orphan_checks()] == [Health.WARNING]


@pytest.mark.sqlite_only("a server enforces its keys for every client")
def test_doctor_finds_and_mends_orphans_that_an_older_process_still_writes(wp, home):
    wp.record(session("late", said("Publish on Mondays")))
    with closing(sqlite3.connect(home / "waypost.db")) as db, db:
        db.execute("UPDATE event SET project_id = 7, session_id = 7, import_id = 7")
    assert [health for health, _ in orphan_checks()] == [Health.FAILED]
    diagnose(fix=True)
    assert [health for health, _ in orphan_checks()] == [Health.WARNING]
    assert wp.projects.get("p7").name == "recovered p7"
