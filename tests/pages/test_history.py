"""Versions, undo, restore and forget."""

import pytest

from tests.pages.vault import block, found
from tests.support import bytes_under
from waypost import RefusedError

SECRET = "DB_PASSWORD=fake-otter-42"
KEY = (
    "-----BEGIN PRIVATE KEY-----\n"
    + "TWFkZVVwRm9yQVRlc3QwMTIzNDU2Nzg5\n" * 3
    + "-----END PRIVATE KEY-----"
)


def saved(wp, vault, text):
    """The operation that records an edit."""
    vault.save("a.md", text)
    return wp.pages.versions.list("a")[0].op


def test_each_version_is_in_the_history_with_its_actor_and_comes_back_exactly(wp, vault):
    original = "\ufeffone\r\nno final line end"
    first = saved(wp, vault, original)
    saved(wp, vault, "two\n")
    wp.pages.apply(block("a.md", "three"), reason="Tidy")
    written, by_hand, _ = wp.pages.versions.list("a")
    assert (by_hand.actor, written.actor != "editor", written.reason) == ("editor", True, "Tidy")
    assert wp.pages.versions.diff(written.previous, written.digest).endswith("-two\n+three")
    wp.history.restore(first, "pg1")
    assert (vault.text("a.md"), found(wp, "final")) == (original, ["a"])
    wp.history.undo()
    assert (vault.text("a.md"), vault.files()) == ("three\n", ["a.md"])


def test_a_restore_first_records_the_edit_that_it_replaces(wp, vault):
    first = saved(wp, vault, "one")
    vault.save("a.md", "unseen")
    wp.history.restore(first, "pg1")
    assert vault.text("a.md") == "one"
    wp.history.undo()
    assert vault.text("a.md") == "unseen"


def test_a_bare_undo_passes_over_what_was_done_in_an_editor(wp, vault):
    rule = wp.rules.add("Use tabs.")
    first, edit = saved(wp, vault, "one"), saved(wp, vault, "two")
    assert wp.history.undo().target == rule.ref
    with pytest.raises(RefusedError, match="nothing to undo"):
        wp.history.undo()
    with pytest.raises(RefusedError, match="changed no file"):
        wp.history.undo(first)
    assert vault.text("a.md") == "two"
    wp.history.undo(edit)
    assert vault.text("a.md") == "one"


def test_undoing_a_write_never_takes_a_later_edit_with_it(wp, vault):
    wp.pages.apply(block("a.md", "ours") + block("b.md", "also"))
    vault.save("a.md", "theirs")
    with pytest.raises(RefusedError, match="changed again"):
        wp.history.undo()
    assert (vault.text("a.md"), vault.files()) == ("theirs", ["a.md", "b.md"])


def test_restoring_a_project_reverts_only_what_waypost_wrote(wp, vault):
    start = wp.rules.add("Use tabs.").ref
    vault.save("mine.md", "one")
    saved(wp, vault, "kept")
    vault.save("mine.md", "two")
    wp.pages.apply(block("a.md", "replaced") + block("new.md", "new"))
    wp.history.restore(start)
    assert {name: vault.text(name) for name in vault.files()} == {"a.md": "kept", "mine.md": "two"}


def test_a_deletion_and_a_rename_can_be_taken_back(wp, vault):
    first = saved(wp, vault, "one")
    (vault.root / "a.md").rename(vault.root / "b.md")
    wp.history.undo(wp.pages.versions.list("b")[0].op)
    assert vault.files() == ["a.md"]
    (vault.root / "a.md").unlink()
    assert wp.pages.versions.list("knowledge/a.md")[0].what == "deleted"
    wp.history.restore(first, "pg1")
    assert wp.pages.get("pg1").text == vault.text("a.md") == "one"


def test_a_restore_does_not_move_a_page_over_another(wp, vault):
    first = saved(wp, vault, "one")
    (vault.root / "a.md").rename(vault.root / "b.md")
    wp.pages.refresh()
    vault.save("a.md", "another")
    with pytest.raises(RefusedError, match="left as it is"):
        wp.history.restore(first, "pg1")
    assert vault.text("a.md") == "another"


@pytest.mark.parametrize("secret", [SECRET, KEY])
def test_a_restore_and_a_write_keep_the_lines_that_hold_a_secret(wp, vault, home, secret):
    first = saved(wp, vault, f"one\n{secret}\nend\n")
    saved(wp, vault, f"two\nmore\n{secret}\nend\n")
    wp.history.restore(first, "pg1")
    assert vault.text("a.md") == f"one\n{secret}\nend\n"
    whole = wp.pages.get("a")
    assert "[redacted" in whole.text
    wp.pages.apply(block("a.md", whole.text.replace("one", "three").strip(), whole.page.digest))
    assert vault.text("a.md") == f"three\n{secret}\nend\n"
    assert wp.pages.refresh() == []
    assert b"otter" not in bytes_under(home)


def test_a_change_that_would_lose_a_secret_or_write_a_mark_is_refused(wp, vault):
    without, with_it = saved(wp, vault, "plain\n"), saved(wp, vault, f"{SECRET}\n")
    with pytest.raises(RefusedError, match=r"Line 1 of knowledge/a\.md holds a secret"):
        wp.history.restore(without, "pg1")
    with pytest.raises(RefusedError, match="would lose it"):
        wp.pages.apply(block("a.md", "other"))
    assert vault.text("a.md") == f"{SECRET}\n"
    saved(wp, vault, "moved to the vault\n")
    with pytest.raises(RefusedError, match="held a secret"):
        wp.history.restore(with_it, "pg1")


def test_two_secrets_that_look_alike_do_not_change_places(wp, vault):
    live, test = f"## Live\n{SECRET}\n", "## Test\nDB_PASSWORD=fake-heron-17\n"
    first = saved(wp, vault, live + test)
    saved(wp, vault, test + live)
    wp.history.restore(first, "pg1")
    assert vault.text("a.md") == live + test


def test_a_forgotten_page_stays_out_until_its_file_changes(wp, vault, home):
    saved(wp, vault, "The walrus plan")
    saved(wp, vault, "The walrus plan, again")
    wp.forget(["pg1"])
    assert (found(wp, "walrus"), wp.history.list()) == ([], [])
    assert b"walrus" not in bytes_under(home)
    assert vault.text("a.md") == "The walrus plan, again"
    vault.save("a.md", "A badger")
    assert found(wp, "badger") == ["a"]


def test_forgetting_a_text_takes_old_versions_and_leaves_the_page(wp, vault, home):
    saved(wp, vault, "The walrus plan")
    saved(wp, vault, "The badger plan")
    wp.forget(matching="WALRUS")
    assert b"walrus" not in bytes_under(home)
    assert wp.pages.get("pg1").text == "The badger plan"


def test_forgetting_a_page_leaves_another_of_the_same_text(wp, vault):
    vault.save("b.md", "walrus")
    saved(wp, vault, "walrus")
    wp.forget([wp.pages.get("a").ref])
    wp.rebuild()
    assert found(wp, "walrus") == ["b"]
