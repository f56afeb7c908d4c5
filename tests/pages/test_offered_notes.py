"""The offer, after an import, to search the repository's own notes."""

import pytest

from tests.distill.conftest import chat  # noqa: F401
from tests.support import ClaudeSession, git
from waypost.pages.seal import sealed

QUESTION = "as pages?"


def track(repo, *paths, text="# A note\n"):
    for path in paths:
        (repo / path).parent.mkdir(parents=True, exist_ok=True)
        (repo / path).write_text(text)
    git(repo, "add", "--force", *paths)


@pytest.fixture
def past(repo, tmp_path):
    track(repo, "docs/a.md", "docs/adr/0001.md", "api/plans/b.md")
    return lambda: ClaudeSession(repo).user("Add a cart.").save(tmp_path / "past")


def test_only_tracked_notes_of_its_own_that_are_not_pages_yet_are_suggested(wp, repo, past):
    track(repo, "vendor/lib/docs/a.md", "lib/docs/a.md", "src/a.md", "specs/a.yaml", "rfcs/a.md")
    track(repo, "private/notes/a.md", "adr/a.md")
    track(repo, ".gitattributes", text="lib/** linguist-vendored\n")
    track(repo, "architecture/a.md", text=sealed("# Generated"))
    (repo / "notes").mkdir()
    (repo / "notes/untracked.md").write_text("# Mine\n")
    wp.configure("capture.exclude", ["private"])
    wp.pages.folders.add(repo / "rfcs")
    wp.pages.folders.remove(wp.pages.folders.add(repo / "adr").folder.name)

    suggested = [(folder.location, folder.notes) for folder in wp.pages.folders.suggested()]
    assert suggested == [("docs", 2), ("api/plans", 1)]


def test_a_yes_adds_them_and_the_offer_of_a_reading_follows(cli, wp, past, chat):  # noqa: F811
    result = cli("import", past(), stdin="y\nn\n", terminal=True)
    assert "3 notes in docs/, api/plans/" in result.err
    assert result.err.index(QUESTION) < result.err.index("Send them to")
    assert (len(wp.pages.list()), chat.requests) == (3, [])


def test_a_no_is_not_asked_again(cli, wp, past):
    first, second = (cli("import", past(), stdin=typed, terminal=True) for typed in ("\n", "y\n"))
    assert (QUESTION in first.err, QUESTION in second.err) == (True, False)
    assert not wp.pages.list()


def test_without_a_terminal_an_import_that_brought_something_names_the_command(cli, wp, past):
    assert "waypost pages add docs" in cli("import", file := past(), stdin="y\n").out
    assert "pages add" not in cli("import", file).out
    assert not wp.pages.list()
