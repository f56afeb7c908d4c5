"""A belief is left out only where the agent is sure to read it by itself."""

import pytest

from tests.support import ran, said, session
from waypost import Status

RULE = "Always use pnpm."
FILLER = "Some words about the project.\r\n" * 1060
CASES = {
    "imported": (
        {"CLAUDE.md": "See @docs/a.md", "docs/a.md": "@b.md", "docs/b.md": RULE},
        "claude-code",
    ),
    "imported in a ring": ({"GEMINI.md": "@./a.md", "a.md": f"@GEMINI.md\n\n{RULE}"}, "gemini"),
    "only shown": ({"CLAUDE.md": "Write ` @a.md`\n```\n@a.md\n```", "a.md": RULE}, ""),
    "a rule": ({".claude/rules/js/tools.md": RULE}, "claude-code"),
    "a rule for some paths": ({".claude/rules/a.md": f"---\npaths: [web]\n---\n\n{RULE}"}, ""),
    "overridden": ({"AGENTS.md": RULE, "AGENTS.override.md": "Be brief."}, "opencode"),
    "overriding": ({"AGENTS.md": "Be brief.", "AGENTS.override.md": RULE}, "codex"),
    "early in a long file": ({"AGENTS.md": f"{RULE}\n\n{FILLER}"}, "codex opencode"),
    "late in a long file": ({"AGENTS.md": f"{FILLER}\n{RULE}"}, "opencode"),
}


@pytest.fixture(params=CASES)
def readers(request, repo):
    files, hosts = CASES[request.param]
    for name, text in files.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_bytes(text.encode())
    return hosts.split()


def test_each_host_is_told_what_it_does_not_read(wp, readers):
    wp.beliefs.write(RULE)
    hosts = ("claude-code", "codex", "gemini", "opencode")
    assert [host for host in hosts if RULE not in wp.brief(host=host).text] == readers


def test_a_candidate_is_set_aside_only_if_a_host_of_the_project_reads_it(wp, readers):
    wp.record(session("a", said(RULE) | {"host": "codex"}))
    assert (wp.beliefs.get("b1").status is Status.DOCUMENTED) is ("codex" in readers)


@pytest.mark.parametrize(
    ("written", "is_said"),
    [
        ("- Do not edit the generated stubs; the build overwrites them.", True),
        ("The build is slow. Please, never change the generated stubs by hand.", True),
        ("Never modify generated stubs — ask for a new build.", True),
        ("Never edit generated stubs on Fridays or during a release freeze.", False),
        ("Edit the generated stubs.", False),
        ("Never commit generated stubs.", False),
    ],
)
def test_a_candidate_is_set_aside_if_a_file_surely_says_it_in_other_words(
    wp, repo, written, is_said
):
    (repo / "AGENTS.md").write_text(written, encoding="utf-8")
    wp.record(session("a", said("Never touch generated stubs.")))
    assert (wp.beliefs.get("b1").status is Status.DOCUMENTED) is is_said


def test_a_fix_is_set_aside_if_a_file_gives_its_command(wp, repo):
    (repo / "AGENTS.md").write_text("## Setup\n```sh\nnpm ci\n```")
    failure = ran("npm test", "sh: 1: vitest: not found", 127)
    wp.record(session("a", failure, ran("npm ci"), ran("npm test")))
    assert wp.beliefs.get("b1").status is Status.DOCUMENTED
