import re
import shlex
from pathlib import Path

import pytest
from rapidfuzz import fuzz

from docs import write_examples
from tests.commandline import on_first_use
from tests.support import ClaudeSession
from waypost_console.cli.app import COMMANDS, root

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose_of(page):
    return re.sub(r"(?s)```.*?```|`[^`\n]*`(?!\])", "", page.read_text(encoding="utf-8"))


def blocks_of(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def commands():
    return root(*COMMANDS)


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_in_the_manual_leads_somewhere(page):
    links = [link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", prose_of(page))]
    targets = [(page.parent / name if name else page, anchor) for name, _, anchor in links]
    assert [
        t for t in targets if not t[0].exists() or (t[1] and t[1] not in anchors_of(t[0]))
    ] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize(
    "example",
    [pytest.param(each, id=page.name) for page in PAGES for each in blocks_of(page, "python")],
)
def test_a_python_example_runs(example, wp, repo, chat, monkeypatch):
    """What it asserts is checked with it."""
    monkeypatch.chdir(repo)
    exec(example, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_in_the_manual_exists_with_its_options(page, commands):
    text = page.read_text(encoding="utf-8")
    written = re.findall(r"`waypost ([^`\n]+)`", text)
    written += re.findall(r"(?m)(?:^|\| )waypost (.+)", "\n".join(blocks_of(page, "sh")))
    unknown = []
    for line in written:
        command, words = commands, shlex.split(line, comments=True)
        while words and words[0] in getattr(command, "commands", ()):
            command = command.commands[words.pop(0)]
        known = {"--help", *(flag for each in command.params for flag in each.opts)}
        is_stray = words and hasattr(command, "commands") and words[0].islower() and "-" not in line
        if is_stray or {word for word in words if re.fullmatch("--[a-z-]+", word)} - known:
            unknown.append(line)
    assert unknown == []


@on_first_use
def test_getting_started_works_from_first_line_to_last(cli, repo):
    transcripts = Path.home() / ".claude" / "projects" / "shop"
    ClaudeSession(repo).user("Always run the linter before you push.").save(transcripts)
    answers = {}
    for line in "".join(blocks_of(ROOT / "docs" / "getting-started.md", "sh")).splitlines():
        answers[line] = cli.text(*shlex.split(line)[1:], stdin="y\n", terminal=True)
    assert "run the linter" in answers["waypost brief"]
    assert "a trial session got its brief" in " ".join(answers["waypost doctor"].split())
    assert "stable branch" in answers["waypost recall how do we release"]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks_of(page, "console")], ids=lambda page: page.name
)
def test_an_example_shows_what_its_commands_print(page):
    """But for figures, and the odd word that depends on the day."""

    def wording(text):
        return re.sub(r"[\d\s]+", " ", text)

    for shown in blocks_of(page, "console"):
        printed = write_examples.played(shown)
        assert fuzz.ratio(wording(shown), wording(printed)) > 97, (
            "run python docs/write_examples.py"
        )
