"""The index follows the files, with a watcher or without."""

import os
import queue
import shutil
import threading

import pytest

from tests.pages.vault import Vault, block, found
from tests.support import edited, git, said, session
from waypost import EventFilter, EventType, Waypost

PATIENCE = 30


def page_events(wp):
    events = wp.events.list(EventFilter(types=(EventType.PAGE_CHANGED,)), limit=100)
    return [event.summary for event in reversed(events)]


def commit(repo):
    git(repo, "add", ".")
    git(repo, "commit", "-m", "Pages")


@pytest.fixture
def watched(wp, repo):
    """Returns a function that waits for one change, and returns all that came until then."""
    stop, seen = threading.Event(), queue.Queue()

    def tell(changes):
        for change in changes:
            seen.put((change.what, change.path.rpartition("/")[2]))

    def until(what, name):
        came = [seen.get(timeout=PATIENCE)]
        while came[-1] != (what, name):
            came.append(seen.get(timeout=PATIENCE))
        return came

    with Waypost.open(repo) as other:
        thread = threading.Thread(target=other.pages.watch, args=(stop, tell))
        thread.start()
        yield until
        stop.set()
        thread.join(PATIENCE)
    assert not thread.is_alive()


def test_with_no_watcher_a_search_sees_even_an_edit_that_keeps_size_and_time(wp, vault):
    file = vault.save("a.md", "walrus")
    for word in ("badger", "ferret", "marmot"):
        assert found(wp, vault.text("a.md")) == ["a"]
        before = file.stat()
        vault.save("a.md", word)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (found(wp, "marmot"), found(wp, "ferret")) == (["a"], [])
    file.unlink()
    assert found(wp, "marmot") == []


def test_a_first_index_is_one_event_and_one_operation_and_a_touch_is_none(wp, vault):
    for number in range(30):
        vault.save(f"{number}.md", f"Page {number}")
    assert len(wp.pages.refresh()) == 30
    digest = wp.pages.digest()
    vault.save("0.md", "Page 0")
    wp.pages.rebuild()
    assert wp.pages.refresh() == []
    assert (page_events(wp), len(wp.history.list())) == (["indexed 30 pages"], 1)
    assert wp.pages.digest() == digest
    vault.save("0.md", "# Zero\nOther words")
    (change,) = wp.pages.refresh()
    assert wp.pages.digest() != digest
    assert wp.pages.opened([change.number])[change.number][1] == "# Zero Other words"


def test_a_renamed_page_keeps_its_ref_by_its_text_or_its_id(wp, vault):
    one, two = vault.save("one.md", "walrus"), vault.save("two.md", "badger", id="b")
    refs = [page.ref for page in wp.pages.list()]
    one.rename(vault.root / "uno.md")
    two.unlink()
    vault.save("x/dos.md", "ferret", id="b")
    assert [(change.ref, change.what) for change in wp.pages.refresh()] == [
        (ref, "renamed") for ref in refs
    ]


def test_page_events_start_no_session_and_change_no_brief_or_belief(wp, vault):
    wp.record(session("monday", said("Add VAT to the cart"), edited("cart.py")))
    before = (wp.brief().text, wp.sessions.list(), wp.beliefs.list(None))
    vault.save("Always use tabs.md", "Never push to main.")
    wp.pages.apply(block("b.md", "Decision: we always use pnpm."))
    wp.sync()
    assert len(page_events(wp)) == 2
    assert (wp.brief().text, wp.sessions.list(), wp.beliefs.list(None)) == before


def test_a_branch_switch_is_followed_and_pages_keep_their_refs(wp, vault, repo):
    git(repo, "checkout", "-b", "docs")
    vault.save("a.md", "walrus")
    commit(repo)
    ref = wp.pages.get("a").ref
    git(repo, "checkout", "main")
    assert found(wp, "walrus") == []
    git(repo, "checkout", "docs")
    assert wp.pages.get("a").ref == ref
    latest = wp.pages.versions.list("a")[0]
    assert (latest.actor, latest.reason) == ("git", "switched from main to docs")
    git(repo, "checkout", "-b", "more")
    os.utime(repo / ".git" / "HEAD", (0, 0))
    vault.save("a.md", "badger")
    assert wp.pages.versions.list("a")[0].actor == "editor"
    assert git(repo, "status", "--porcelain").strip() == "M knowledge/a.md"


def test_worktrees_see_their_own_files_and_do_not_undo_each_others_index(wp, vault, repo, tmp_path):
    vault.save("a.md", "walrus")
    commit(repo)
    ref = wp.pages.get("a").ref
    git(repo, "worktree", "add", tmp_path / "fix")
    Vault(tmp_path / "fix" / "knowledge").save("a.md", "badger")
    with Waypost.open(tmp_path / "fix") as other:
        for _ in range(2):
            assert (found(other, "badger"), found(other, "walrus")) == (["a"], [])
            assert (found(wp, "badger"), found(wp, "walrus")) == ([], ["a"])
        assert other.pages.get(ref).text == "badger"
    assert [operation.action for operation in wp.history.list()] == ["index", "index"]


def test_a_moved_repository_keeps_its_pages_refs_and_history(wp, vault, repo, tmp_path):
    vault.save("a.md", "walrus")
    ref = wp.pages.get("a").ref
    repo.rename(tmp_path / "moved")
    with Waypost.open(tmp_path / "moved") as moved:
        assert moved.pages.get("a").ref == ref
        assert len(moved.history.list()) == 1


def test_processes_that_index_at_once_record_each_page_once(wp, vault, repo):
    for number in range(60):
        vault.save(f"{number}.md", f"Page {number}")

    def look():
        with Waypost.open(repo) as other:
            counts.append(len(other.pages.list()))

    counts, threads = [], [threading.Thread(target=look) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (counts, page_events(wp)) == ([60] * 3, ["indexed 60 pages"])


def test_the_watcher_follows_saves_renames_and_deletions_then_is_silent(wp, vault, watched):
    file = vault.save("a.md", "first")
    watched("indexed", "a.md")
    for text in ("second", "third"):
        os.replace(vault.save("a.md.tmp", text), file)
    watched("edited", "a.md")
    vault.save("deep/er/b.md", "other")
    watched("created", "b.md")
    file.rename(vault.root / "c.md")
    watched("renamed", "c.md")
    wp.pages.apply(block("own.md", "ours"))
    assert watched("created", "own.md") == [("created", "own.md")]
    shutil.rmtree(vault.root / "deep")
    assert watched("deleted", "b.md") == [("deleted", "b.md")]
    whole = wp.pages.get("pg1")
    assert (whole.page.id, whole.text) == ("c", "third")
    assert page_events(wp)[-2:] == ["created knowledge/own.md", "deleted knowledge/deep/er/b.md"]


def test_the_watcher_picks_up_folders_that_are_added_or_made_again(wp, tmp_path, watched):
    notes = Vault(tmp_path / ".hidden" / "notes")
    notes.save("a.md", "first")
    wp.pages.folders.add(notes.root)
    notes.save("b.md", "second")
    watched("created", "b.md")
    shutil.rmtree(notes.root)
    notes.save("c.md", "third")
    watched("created", "c.md")
    notes.save("c.md", "fourth")
    watched("edited", "c.md")


def test_a_subfolder_that_becomes_a_symlink_is_not_followed(wp, vault, tmp_path):
    vault.save("ops/a.md", "walrus")
    assert found(wp, "walrus") == ["ops/a"]
    (vault.root / "ops").rename(tmp_path / "elsewhere")
    (vault.root / "ops").symlink_to(tmp_path / "elsewhere")
    assert found(wp, "walrus") == []


def test_new_redaction_settings_apply_to_pages_that_are_indexed_already(wp, vault):
    vault.save("a.md", "Ask ops@example.com")
    assert "ops@" in wp.pages.get("a").text
    wp.configure("redaction.emails", True)
    assert "ops@" not in wp.pages.get("a").text
