"""`status` and `brief` from the cache: never another answer than the store's."""

import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from tests.beliefs.claiming import claimed, promoted
from tests.hosts.hooking import ProcessSession
from tests.support import edited, git, make_repo, ran, said, session
from waypost import Item, Waypost
from waypost.brief.layers import orientation
from waypost.checkout import Checkout
from waypost.events import records
from waypost.events.model import RETRACTED, Retraction
from waypost.files import short_key
from waypost.hook import cache, fresh_cache
from waypost.hook.spool import Spool
from waypost.hosts.revision import amend
from waypost_console.cli import quick

pytestmark = pytest.mark.sqlite_only("a teammate may have changed a server's store")
LINES = ("status", "status --json", "brief", "brief --json --budget=90 --host codex --session one")


@pytest.fixture
def answered(monkeypatch):
    """For each command line since it was emptied, whether the cache answered it."""
    seen, answer = [], quick.answer
    monkeypatch.setattr(quick, "answer", lambda line: seen.append(answer(line)) or seen[-1])
    return seen


@pytest.fixture
def agree(cli, answered):
    def check(*more):
        """Returns whether the first was answered from the cache, as the last must be."""
        answered.clear()
        given = [cli.text(*line.split(), *more) for line in LINES]
        from_cache = answered[:]
        assert given == [cli.text(*line.split(), *more, "--debug") for line in LINES]
        assert from_cache[-1]
        return from_cache[0]

    return check


def test_the_cache_answers_as_the_store_does_after_every_kind_of_change(wp, repo, cli, agree):
    (repo / "Makefile").write_text("lint:\n\truff check\n")
    wp.record(session("one", said("Add a cart"), edited("cart.py"), ran("pytest", "1 failed", 1)))
    belief = promoted(wp, "Run `make lint` before a commit.")
    claimed(wp, "Keep every migration reversible.")
    assert agree()
    for change in (
        lambda: cli.text("rules", "add", "Keep commits small."),
        lambda: cli.text("undo"),
        lambda: cli.text("goal", "set", "Ship the cart"),
        lambda: wp.capture.pause(),
        lambda: git(repo, "checkout", "-b", "other"),
        lambda: (repo / "Makefile").unlink(),
    ):
        change()
        assert agree()
    assert cli.json("status")["challenged"] == 1
    for change in (
        lambda: (repo / "AGENTS.md").write_text("Keep every migration reversible.\n"),
        lambda: wp.configure("brief.budget", 70),
        lambda: git(repo, "remote", "add", "mirror", "https://example.org/team/shop"),
    ):
        change()
        assert not agree()
    assert cli.json("status")["candidates"] == 0
    wp.forget([belief])
    agree()


def test_what_a_killed_writer_left_underived_is_not_missed(wp, cli, agree):
    wp.record(session("one", said("Add a cart")))
    records.record(wp._workspace, session("two", said("Add a coupon")))
    assert not agree()
    assert cli.json("status")["sessions"] == 2


def test_an_event_that_was_corrected_in_place_is_not_missed(wp, cli, agree):
    wp.record(session("one", said("Add a cart"), said("Add a coupon"), edited("cart.py")))
    assert "Add a cart" in cli.text("brief")
    first = next(event for event in wp.events.list() if event.text == "Add a cart")
    with wp._workspace.store.write() as db:
        amend(db, {first.id: {RETRACTED: Retraction.REWOUND.value}})
    assert not agree()
    assert "Add a cart" not in cli.text("brief")


def test_an_upgrade_has_the_cache_worded_anew(wp, cli, agree, monkeypatch):
    wp.record(session("one", said("Add a cart")))
    monkeypatch.setattr(fresh_cache, "__file__", __file__)
    newer = Item("identity", "p1", "In other words", 1, "")
    monkeypatch.setattr(orientation, "identity", lambda _: [newer])
    assert not agree()
    assert newer.text in cli.text("brief")


def test_a_snooze_ends_though_nothing_was_written(repo, cli, agree):
    with Waypost.open(repo, clock=lambda: datetime.now(UTC) - timedelta(days=8)) as then:
        then.beliefs.snooze(claimed(then, "Keep every migration reversible.").ref)
        assert then.status().candidates == 0
    assert not agree()
    assert cli.json("status")["candidates"] == 1


def test_only_this_projects_own_hooks_send_it_the_long_way(repo, home, tmp_path, cli, answered):
    for project in (repo, other := make_repo(tmp_path / "blog")):
        cli.text("rules", "add", "Keep commits small.", "--project", project)
    for folder, is_work in ((other, True), (other, False), (repo, False)):
        key = short_key(Checkout.around(folder).repository)
        Spool(str(home)).append({}, key, is_work=is_work)
        cli.text("status")
        assert answered[-1] is (folder == other)


def test_in_a_live_session_the_worker_stores_what_waits(repo, cli, answered, monkeypatch):
    monkeypatch.setattr(cache, "WORK_SECONDS", 60)
    live = ProcessSession(repo)
    live.send("UserPromptSubmit", prompt="Add a cart", prompt_id="one")
    assert cli.json("status")["events"] == 1
    live.send("UserPromptSubmit", prompt="Add a coupon", prompt_id="two")
    assert (cli.json("status")["events"], answered) == (2, [True, True])


def test_a_folder_that_is_no_project_is_told_from_a_clone_of_one(wp, repo, tmp_path, cli, answered):
    wp.record(session("one", said("Add a cart")))
    git(tmp_path, "clone", repo, "clone")
    git(tmp_path, "init", "new")
    (tmp_path / "plain").mkdir()
    found = [cli.json("status", "--project", tmp_path / name) for name in ("new", "plain", "clone")]
    assert [(each["project"], each["events"]) for each in found][:2] == [("new", 0), ("plain", 0)]
    assert (found[2]["project"], answered) == ("shop", [True, True, False])


@pytest.mark.parametrize("content", ["", "[1]"])
def test_a_damaged_file_of_the_cache_changes_no_answer(wp, home, cli, content):
    wp.record(session("one", said("Add a cart")))
    for file in sorted((home / "cache").glob("*.json")):
        expected = cli.text("status"), cli.text("brief")
        file.write_text(content)
        assert (cli.text("status"), cli.text("brief")) == expected
        cli.text("doctor", "--fix", "--yes")
        assert file.read_text() != content


def test_a_damaged_store_is_reported_whatever_the_cache_holds(repo, home, cli):
    cli.text("rules", "add", "Keep commits small.")
    os.truncate(home / "waypost.db", 100)
    assert [cli(command).code for command in ("status", "brief")] == [1, 1]


@pytest.mark.parametrize(
    ("lines", "spared"),
    [
        (["status", "brief --json"], "sqlalchemy pydantic typer rich"),
        (["beliefs list", "recall cart"], "waypost.hosts.capture waypost.pages.library numpy"),
    ],
)
def test_a_command_loads_only_what_it_uses(wp, cli, lines, spared):
    wp.record(session("one", said("Add a cart")))
    code = (
        "import sys\n"
        "from waypost_console.cli import run\n"
        f"for line in {lines}:\n"
        "    try: run(line.split())\n"
        "    except SystemExit as end: assert not end.code\n"
        f"print(sorted(sys.modules.keys() & {set(spared.split())}))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("\n[]\n")
