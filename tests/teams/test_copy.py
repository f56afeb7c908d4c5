"""Moving a store to a server and back."""

import io
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest

from tests.pages.vault import Vault
from tests.postgres import PASSWORD
from tests.support import bytes_under, edited, ran, said, session
from tests.transfer.sources import csm_database
from waypost import (
    Home,
    InputError,
    RefusedError,
    SettingsError,
    Waypost,
    copy_store,
    restore_backup,
    use_store,
)
from waypost.store import moving, schema
from waypost.store.engine import database_at

AWKWARD = "nul \0, no character \uffff0, 缓存 🦦, 100% 'quoted' \\x"


@pytest.fixture
def lived_in(wp, repo):
    steps = said("Always run the linter before you push."), edited("cart.py")
    wp.record(session("a", *steps, ran("cat cart.bin", AWKWARD * 900, 1), said(AWKWARD)))
    wp.beliefs.promote(wp.beliefs.list()[0].ref, force=True)
    wp.rules.add("Keep commits small.")
    wp.remember("Releases are cut from the stable branch")
    wp.goals.set("Ship the cart")
    wp.checkpoints.create("before the rewrite")
    Vault(repo / "knowledge").save("release.md", "Tag the stable branch.")
    wp.forget([wp.rules.add("A rule whose ref must stay spent.").refs[0]])
    wp.recall("stable branch")
    return wp


def as_seen(wp):
    wp.transfer.export(exported := io.BytesIO(), everything=True)
    return exported.getvalue(), wp.brief().text, [page.ref for page in wp.pages.list()]


def test_a_copy_to_a_server_and_back_has_the_same_export_brief_and_search(
    lived_in, repo, url, tmp_path
):
    before = as_seen(lived_in)
    assert copy_store(url).rows["event"] == len(list(lived_in.events.all()))
    team = Home(tmp_path / "team", tmp_path / "team", url)
    copy_store(f"sqlite:///{tmp_path}/back/waypost.db", home=team)

    found = [(hit.ref, hit.score) for hit in lived_in.recall("stabel branch")]
    for home in (team, tmp_path / "back"):
        with Waypost.open(repo, home=home) as copy:
            assert as_seen(copy) == before
            hits = copy.recall("stabel branch")
            assert [(hit.ref, pytest.approx(hit.score, rel=1e-3)) for hit in hits] == found
            assert copy.rules.add("Write the test first.").refs == ["r3"]
    assert {ref[0] for ref, _ in found} >= {"m", "p"}


def test_a_store_that_is_there_is_replaced_only_when_asked_and_then_kept(
    wp, repo, url, teammate, tmp_path
):
    wp.rules.add("Mine.")
    (theirs := teammate("second", repo)).rules.add("Theirs.")
    with pytest.raises(RefusedError, match="--replace"):
        copy_store(url)
    assert [rule.text for rule in theirs.rules.list()] == ["Theirs."]

    kept = copy_store(url, replace=True).replaced
    assert [rule.text for rule in theirs.rules.list()] == ["Mine."]
    restore_backup(kept, theirs.home)
    assert [rule.text for rule in theirs.rules.list()] == ["Theirs."]


def test_an_interrupted_copy_leaves_the_target_as_it_was(lived_in, repo, url, teammate):
    def give_up(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        copy_store(url, on_progress=give_up)
    assert teammate("second", repo).projects.list() == []
    assert copy_store(url).replaced is None


def test_the_command_moves_a_home_to_a_server_and_back_and_never_shows_the_password(cli, url, home):
    cli.text("rules", "add", "Keep commits small.")
    shown = cli.text("store", "copy", url, "--use")
    cli.text("rules", "add", "Write the test first.")
    for command in (["store", "show"], ["doctor"], ["config", "list"]):
        shown += cli.text(*command) + cli.text(*command, "--json")
    assert cli.json("store", "show")["engine"] == "postgresql"
    assert PASSWORD not in shown
    assert bytes_under(home).count(PASSWORD.encode()) == 1
    assert (home / "server.url").stat().st_mode & 0o077 == 0

    cli.text("store", "copy", "local", "--replace", "--use")
    assert cli.json("store", "show")["engine"] == "sqlite"
    assert len(cli.json("rules", "list")) == 2
    assert PASSWORD.encode() not in bytes_under(home)


@pytest.mark.parametrize(
    "typo", ["mysql://team:otter@db/x", "team:otter@db/x", "host=db password=otter", ""]
)
def test_what_is_no_address_is_refused_without_being_repeated(wp, typo):
    for action in (copy_store, use_store):
        with pytest.raises(InputError, match="postgresql://") as refusal:
            action(typo)
        assert "otter" not in str(refusal.value)


@pytest.mark.parametrize("typo", ["/x&password=otter", "/x?host=/nowhere?password=otter"])
def test_a_password_behind_a_mistyped_separator_is_not_repeated(typo):
    with pytest.raises(SettingsError, match="should read") as refusal:
        use_store(f"postgresql://team@{typo}")
    assert "otter" not in str(refusal.value)


def test_a_copy_leaves_another_program_s_database_alone(wp, tmp_path):
    before = csm_database(theirs := tmp_path / "app.db", users=[{"name": "ada"}]).read_bytes()
    with pytest.raises(RefusedError, match="another program's"):
        copy_store(str(theirs), replace=True)
    assert theirs.read_bytes() == before


def test_what_is_written_during_a_copy_that_switches_reaches_the_new_store(
    wp, url, cli, monkeypatch
):
    wp.remember("Staging is rebuilt nightly")
    copy_rows, writing = moving.replace_rows, []

    def copy_while_someone_writes(*arguments):
        copied = copy_rows(*arguments)
        writing.append(others.submit(wp.record, session("live", said("The queue drains at noon"))))
        wait(writing, timeout=0.5)  # it gets no turn, unless it may write to the old store
        return copied

    monkeypatch.setattr(moving, "replace_rows", copy_while_someone_writes)
    with ThreadPoolExecutor() as others:
        cli.text("store", "copy", url, "--use")
    writing[0].result()

    assert cli.json("store", "show")["shared"]
    assert "The queue drains at noon" in cli.text("events")


def test_an_open_console_follows_a_switch_of_store(wp, url, repo):
    wp.remember("In the file")
    use_store(url)
    wp.remember("On the server")
    with Waypost.open(repo) as later:
        assert [memory.text for memory in later.memories.list()] == ["On the server"]


def test_an_older_store_on_a_server_is_migrated_with_its_orphans(server, repo, home):
    url = server.url(name := server.create())
    with closing(database_at(url)) as database, database.migrating() as db:
        schema.upgrade(db, "0002")
    with server.connect(name) as direct:
        direct.execute("INSERT INTO waypost.session VALUES (1, 4, 'record', 'late', '')")
        direct.execute("INSERT INTO waypost.tombstone VALUES ('mark')")

    with Waypost.open(repo, home=Home(home, home, url)) as wp:
        assert (wp.projects.get("p4").name, wp.projects.current().ref) == ("recovered p4", "p5")
    assert [path.name for path in home.glob("backups/*.db")] == ["schema-0002.db"]
