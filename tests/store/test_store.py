import os

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import NullPool, create_engine

from tests import programs
from tests.support import failed_checks, said, session, stored_bytes
from waypost import Health, StoreError, Waypost, diagnose, restore_backup
from waypost.store import schema
from waypost.store.tables.catalog import metadata


def differences(connection, **options):
    ordinary = {"include_name": lambda name, *_: not (name or "").startswith("text_")}
    context = MigrationContext.configure(connection, opts=ordinary | options)
    return compare_metadata(context, metadata)


def test_the_migrations_build_exactly_the_tables_that_the_code_declares(wp, engine, request):
    if engine == "sqlite":
        with wp._workspace.store.read() as db:
            assert differences(db.connection()) == []
        return
    # Only the stock dialect can reflect keys and indexes, and ours widens types on purpose.
    server, name = map(request.getfixturevalue, ("server", "migrated"))
    stock = create_engine(
        "postgresql+psycopg://",
        creator=lambda: server.connect(name, options="-c search_path=waypost"),
        poolclass=NullPool,
    )
    with stock.connect() as connection:
        found = [
            (what, each.table.name) for what, each in differences(connection, compare_type=False)
        ]
    # An exclusion by hash keeps these paths unique there, and Alembic does not see one.
    assert sorted(found) == [("add_constraint", "page_place"), ("add_constraint", "transcript")]


def test_the_listed_revisions_are_the_migrations_on_disk():
    revisions = ScriptDirectory(str(schema.MIGRATIONS)).walk_revisions()
    assert [script.revision for script in revisions][::-1] == list(schema.REVISIONS)


@pytest.mark.sqlite_only("looks at its log")
@pytest.mark.skipif(os.name == "nt", reason="Windows has access lists, not modes")
def test_every_file_is_private_whatever_the_umask(repo, home, tmp_path):
    before = os.umask(0)
    try:
        with Waypost.open(project=repo) as wp:
            wp.record(session("a", said("Add a cart")))
            wp.configure("brief.budget", 900)
            restore_backup(wp.backup(tmp_path / "copy.db"))
            paths = [home, *home.rglob("*"), tmp_path / "copy.db"]
            modes = {path.name: oct(path.stat().st_mode & 0o777) for path in paths}
    finally:
        os.umask(before)
    assert "waypost.db-wal" in modes
    assert modes == {path.name: "0o700" if path.is_dir() else "0o600" for path in paths}


def test_a_store_from_a_newer_release_is_refused_and_left_alone(wp, repo):
    def mark(revision):
        with wp._workspace.store.write() as db:
            db.connection().exec_driver_sql(
                f"UPDATE alembic_version SET version_num = '{revision}'"
            )

    mark("9999")
    before = stored_bytes(wp)
    try:
        with pytest.raises(StoreError, match=r"newer Waypost.*Upgrade"):
            Waypost.open(project=repo)
        assert stored_bytes(wp) == before
    finally:
        mark(schema.REVISIONS[-1])


@pytest.mark.sqlite_only("spoils the file")
def test_a_damaged_store_is_named_by_doctor_and_kept_when_a_backup_replaces_it(
    repo, home, tmp_path
):
    with Waypost.open(project=repo) as wp:
        wp.record(session("a", said("Add a cart")))
        wp.backup(tmp_path / "good.db")
    (home / "waypost.db").write_bytes(b"not a database" * 500)

    (store,) = (check for check in diagnose() if check.name == "store")
    assert store.health is Health.FAILED
    assert "backup --restore" in store.detail

    kept = restore_backup(tmp_path / "good.db")
    assert kept.read_bytes() == b"not a database" * 500
    with Waypost.open(project=repo) as wp:
        assert [event.summary for event in wp.events.list()] == ["Add a cart"]
    assert failed_checks(diagnose()) == []


def test_a_restored_backup_is_seen_by_a_process_that_has_the_store_open(wp, tmp_path):
    wp.rules.add("Keep commits small.")
    wp.backup(tmp_path / "one.db")
    wp.rules.add("Write the test first.")
    restore_backup(tmp_path / "one.db")
    assert [rule.text for rule in wp.rules.list()] == ["Keep commits small."]


@pytest.mark.parametrize("content", [b"", b"plain text " * 100])
def test_a_file_that_is_no_backup_replaces_nothing(wp, tmp_path, content):
    wp.rules.add("Keep commits small.")
    (tmp_path / "odd.db").write_bytes(content)
    with pytest.raises(StoreError, match="Nothing was changed"):
        restore_backup(tmp_path / "odd.db")
    assert len(wp.rules.list()) == 1


@pytest.mark.sqlite_only("spoils the file")
def test_a_store_path_that_is_a_folder_is_a_clear_error(repo, home):
    (home / "waypost.db").mkdir(parents=True)
    with pytest.raises(StoreError, match="WAYPOST_HOME"):
        Waypost.open(project=repo)


WRITER = """
import sys
from waypost import Waypost
with Waypost.open(project=sys.argv[1]) as wp:
    for n in range(10):
        if sys.argv[2] == "rebuild":
            wp.rebuild()
            continue
        run = {"type": "test_run", "command": "make test", "exit_code": 0, "id": str(n)}
        wp.record([run | {"session": sys.argv[2]}, run | {"session": "shared"}])
"""


def test_four_writers_and_a_rebuild_on_a_new_store_leave_every_event_once(repo):
    names = ["a", "b", "c", "d", "rebuild"]
    writers = [programs.start(WRITER, repo, name) for name in names]
    assert [finish() for finish in writers] == [(0, "")] * 5

    with Waypost.open(project=repo) as wp:
        assert len(list(wp.events.all())) == 50
        assert sorted(summary.events for summary in wp.sessions.list()) == [10] * 5
        assert len(wp.projects.list()) == 1
    assert failed_checks(diagnose()) == []


def test_a_drill_restores_a_new_backup_and_finds_every_row_the_same(wp, home):
    wp.record(session("a", said("Add a cart")))
    wp.remember("Releases are cut from the stable branch")
    drill = wp.drill()
    rows = {table.name: table.restored for table in drill.tables}
    assert (drill.passed, drill.differences, rows["event"], rows["memory"]) == (True, [], 1, 1)
    assert list(home.glob(".waypost-*")) == []


def test_a_drill_of_an_earlier_backup_names_the_tables_that_changed_since(wp, tmp_path):
    rule = wp.rules.add("Keep commits small.").refs[0]
    wp.backup(tmp_path / "old.db")
    wp.edit(rule, "Keep commits tiny.")
    changed = {t.name: (t.restored, t.current) for t in wp.drill(tmp_path / "old.db").differences}
    assert changed == {"rule": (1, 1), "operation": (1, 2), "change": (1, 2)}
