import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose_of(page):
    return re.sub(r"(?s)```.*?```|`[^`\n]*`(?!\])", "", page.read_text(encoding="utf-8"))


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


@pytest.mark.parametrize("name", ["architecture.md", "recall.md"])
def test_the_python_examples_run_and_leave_an_operation(name, wp, repo, monkeypatch):
    monkeypatch.chdir(repo)
    text = (ROOT / "docs" / name).read_text(encoding="utf-8")
    for example in re.findall(r"(?s)```python\n(.*?)```", text):
        exec(example, {})
    assert wp.history.list()
