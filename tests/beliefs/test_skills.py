"""Promoted procedures as `SKILL.md` files."""

import re

import pytest
import yaml

from tests.beliefs.claiming import claimed, promoted
from tests.support import make_repo, said, session
from waypost import Kind, Waypost

RELEASE, STEPS = "Cut a release from a clean main.", ("Run `just check`", "Push the tag")
NAME = "cut-a-release-from-a-clean-main"


@pytest.fixture
def ref(wp):
    return promoted(wp, RELEASE, Kind.PROCEDURE, steps=STEPS, why="A dirty tree ships junk.")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "skills"


def export(cli, *arguments):
    return cli.json("beliefs", "export", "--skills", *arguments)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def parts(file):
    _, front, body = file.read_text(encoding="utf-8").split("---", 2)
    return yaml.safe_load(front), body


def test_only_promoted_procedures_are_written_with_their_steps(wp, cli, ref, folder):
    claimed(wp, "Deploy by hand.", Kind.PROCEDURE, steps=("Log in",))
    promoted(wp, "Prices are in cents.")
    assert export(cli, folder, "--dry-run")["written"]
    assert not folder.exists()
    export(cli, folder)

    assert names(folder) == [NAME]
    front, body = parts(folder / NAME / "SKILL.md")
    assert front == {"name": NAME, "description": RELEASE}
    assert "Why: A dirty tree ships junk.\n\n1. Run `just check`\n2. Push the tag\n" in body
    assert f"{RELEASE} (2 steps: `waypost show {ref}`)" in wp.brief().text
    assert export(cli, folder)["written"] == []


@pytest.mark.parametrize(
    ("hosts", "expected"),
    [
        (["claude-code", "opencode"], [".claude"]),
        (["codex", "gemini"], [".agents"]),
        (["opencode"], [".agents"]),
        ([], [".agents", ".claude"]),
    ],
)
def test_by_default_they_go_where_the_projects_hosts_look(wp, cli, repo, ref, hosts, expected):
    for host in hosts:
        wp.record(session(host, said("Hello") | {"host": host}))
    export(cli)
    assert sorted(file.parts[-4] for file in repo.glob("*/skills/*/SKILL.md")) == expected


def test_any_claim_gives_a_valid_name_and_front_matter(wp, cli, folder):
    claims = ["發佈新版本的流程", "發佈文件的流程", "Review", "Déploie l'été à Zürich", "x" * 300]
    claims += ['yes: "no" --- #<b> \\ ../../up', "Ask Claude " + "very " * 300 + "nicely", "123"]
    for claim in claims:
        wp.beliefs.write(claim, kind=Kind.PROCEDURE)
    export(cli, folder)

    assert len(names(folder)) == len(claims)
    for name in names(folder):
        front, body = parts(folder / name / "SKILL.md")
        assert re.fullmatch(r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)+", front["name"])
        assert (front["name"], "claude" in name) == (name, False)
        assert re.fullmatch(r"[^<>\n]{1,1024}", front["description"])
        assert any(claim in body for claim in claims)


def test_steps_hold_nothing_that_a_host_would_run_or_load(wp, cli, folder):
    steps = ("See !`id`", "```! id```", "Read @~/.netrc", "!$1`id` $ARGUMENTS ${CLAUDE_SKILL_DIR}")
    promoted(wp, RELEASE, Kind.PROCEDURE, steps=(*steps, "Run `ssh ci@host 'ls $HOME'`!"))
    export(cli, folder)
    _, body = parts(folder / NAME / "SKILL.md")
    assert not re.search(r"!`|```!|\s@|\$\d|\$ARGUMENTS|\$\{CLAUDE", body)
    assert "Run `ssh ci@host 'ls $HOME'`!" in body
    assert "as its ASCII form" in body


def test_a_rerun_follows_a_rewording_and_a_retirement(cli, repo, ref):
    export(cli)
    cli.text("edit", ref, "Ship from main only.")
    file = repo / ".claude/skills" / NAME / "SKILL.md"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    export(cli)
    assert names(repo / ".claude/skills") == ["ship-from-main-only"]
    assert "export --skills" in cli.text("beliefs", "retire", ref)
    assert len(export(cli)["removed"]) == 2
    assert names(repo / ".claude/skills") == []


def test_what_is_not_waypost_s_or_was_edited_is_left_alone(cli, ref, folder, tmp_path):
    (folder / NAME).mkdir(parents=True)
    (folder / NAME / "SKILL.md").write_text("Mine")
    with Waypost.open(project=make_repo(tmp_path / "blog")) as other:
        other.beliefs.write("Publish a post at noon.", kind=Kind.PROCEDURE)
        other.skills.write(other.skills.plan(folder))
    (written,) = export(cli, folder)["written"]
    file = folder / written
    file.write_text(file.read_text() + "3. Tell the team\n")
    before = {path: path.read_text() for path in folder.glob("*/*")}

    cli.text("edit", ref, "Ship from main only.")
    assert export(cli, folder)["edited"] == [written]
    export(cli, folder, "--remove")
    assert {path: path.read_text() for path in folder.glob("*/*")} == before
    assert len(before) == 3


def test_forget_removes_a_skill_and_names_one_that_was_edited(wp, cli, repo, ref, folder):
    export(cli)
    export(cli, folder)
    edited = repo / ".agents/skills" / NAME / "SKILL.md"
    edited.write_text(edited.read_text().replace("Push", "Sign"))
    assert wp.forget([ref]).documents == [edited]
    assert names(folder) == names(repo / ".claude/skills") == []
    assert edited.exists()


def test_forgetting_the_words_of_a_step_removes_the_skill(wp, cli, ref, folder):
    export(cli, folder)
    wp.forget(matching="Push the tag")
    assert names(folder) == []


def test_a_folder_that_cannot_take_them_is_refused_with_the_cause(cli, repo, ref, tmp_path):
    assert "is a file" in cli("beliefs", "export", "--skills", "README.md").err
    (repo / ".claude").symlink_to(tmp_path)
    assert "outside the project" in cli("beliefs", "export", "--skills").err


def test_steps_go_with_their_proposal_though_the_operators_wording_stays(wp, cli, repo):
    ref = claimed(wp, RELEASE, Kind.PROCEDURE, steps=STEPS).ref
    wp.beliefs.promote(ref, claim="Ship only what CI has built.", force=True)
    export(cli)
    cli.text("beliefs", "export")
    wp.forget([wp.beliefs.get(ref).evidence[-1]])
    assert wp.beliefs.get(ref).steps == ()
    assert [file for file in repo.rglob("*.md") if STEPS[1] in file.read_text()] == []


def test_generated_documents_hold_procedures_and_decisions(wp, cli, repo, ref):
    promoted(wp, "Money is kept in cents.", Kind.DECISION, paths=("db/**",))
    cli.text("docs", "handbook")
    assert "\n  2. Push the tag" in (repo / "handbook/runbook.md").read_text()
    assert "in cents. (applies to `db/**`)" in (repo / "handbook/decisions.md").read_text()
