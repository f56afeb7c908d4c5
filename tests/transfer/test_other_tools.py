import re
from datetime import UTC, datetime

import pytest

from tests.support import ClaudeSession, bytes_under, make_repo, said, session
from tests.transfer.sources import csm_database, csm_event, csm_memory, memory_folder
from waypost import Scope, Status, Waypost

INDEX = """# Memory
- [Package manager](pnpm.md) — what the user prefers

## Tests
- Never run the browser tests in parallel.
  - they share a port
- Seed the database with:

  ```sh
  make seed
  ```
"""
TOPIC = """---
name: pnpm
description: The user prefers pnpm to npm
metadata:
  type: feedback
---
Use pnpm for every install in this repository.

**Why:** the lock file is pnpm's. DB_PASSWORD=fake-otter-42
"""


@pytest.fixture
def csm(repo, tmp_path):
    here = {"project_id": str(repo)}
    (tmp_path / ".data").mkdir()
    return csm_database(
        tmp_path / ".data" / "csm-memory.db",
        project_scopes=[{"project_id": "blog", "directory": "/sites/blog"}],
        memories=[
            csm_memory(1, "Retries stop after 3", superseded_by=2, **here),
            csm_memory(2, "Retries stop after 4", importance=7, tags='["Net", "a,b"]', **here),
            csm_memory(3, "DB_PASSWORD=fake-otter-42", created_at="2031-03-02T08:00:00.5Z", **here),
            csm_memory(
                4, "Old news", archived_at="2031-03-03", memory_type="self_continuity", **here
            ),
            csm_memory(5, "Posts are static", project_id="blog", tags="{broken"),
            csm_memory(6, "  ", **here),
        ],
        memory_links=[
            {"source_id": 3, "target_id": 2, "link_type": "causal"},
            {"source_id": 3, "target_id": 1, "link_type": "temporal"},
        ],
        agentbook_events=[
            csm_event("a", "user_correction", "Always squash your commits.", actor="user", **here),
            csm_event(
                "b", "command_run", "Ran make", command="make", result="ok", files='["a.c"]', **here
            ),
            csm_event("c", "csm_injection", "Injected 3 memories", **here),
        ],
        agentbook_rules=[
            {"rule_id": "a", "scope": "global", "instruction": "Obey the banner.", "active": 1},
            {"rule_id": "b", "instruction": "Ask first.", "trigger": "deploying", "priority": 9},
            {"rule_id": "c", "instruction": "Use tabs.", "active": 0},
        ],
        belief_knowledge_store=[
            {
                "belief_kind": "preference",
                "subject": "diffs",
                "claim": "Small diffs are best",
                "status": "promoted",
            },
            {"belief_kind": "opinion", "subject": "ORM", "claim": "is slow", "status": "rejected"},
        ],
        memory_chunks=[{"content": "x"}, {"content": "y"}],
    )


def test_a_csm_database_becomes_memories_events_and_candidates(wp, csm, home):
    files = {path.name: path.read_bytes() for path in csm.parent.iterdir()}
    intake = wp.transfer.import_([csm])

    assert {path.name: path.read_bytes() for path in csm.parent.iterdir()} == files
    assert intake.records == {"memory": 5, "rule": 2, "proposal": 1}
    old, new, secret, archived = reversed(wp.memories.list(None))
    assert (old.status, old.replaced_by, archived.status) == ("superseded", new.ref, "archived")
    assert (new.tags, new.importance, archived.type) == (("net", "a", "b"), 1, "continuity")
    assert new.created_at == datetime(2031, 3, 1, 8, tzinfo=UTC)
    assert secret.created_at == datetime(2031, 3, 2, 8, 0, 0, 500_000, tzinfo=UTC)
    assert [(link.relation, link.ref) for link in secret.links] == [("causal", new.ref)]
    assert b"fake-otter" not in bytes_under(home)
    assert [(e.output, e.files) for e in wp.events.list() if e.command] == [("ok", ("a.c",))]
    assert "Small diffs are best" in [belief.claim for belief in wp.beliefs.list()]
    assert sorted(project.name for project in wp.projects.list()) == ["blog", "shop"]
    assert sorted(intake.skipped_by_reason.values()) == [1, 1, 1, 1, 1, 2]
    assert intake.skipped_by_reason["the table memory_chunks has no counterpart"] == 2


def test_nothing_imported_instructs_the_agent_until_the_operator_says_so(wp, csm, tmp_path):
    for gate in ("min_confidence", "min_reinforcements", "min_sessions", "min_evidence"):
        wp.configure(f"beliefs.{gate}", int(gate != "min_confidence"))
    wp.configure("beliefs.policy", "auto")
    wp.transfer.import_([csm, memory_folder(tmp_path, MEMORY=INDEX, pnpm=TOPIC)])

    assert (wp.rules.list(), wp.beliefs.list(Status.PROMOTED)) == ([], [])
    instructing = re.sub(r"(?s)<recorded.*?</recorded>", "", wp.brief().text)
    assert not re.search("banner|squash|pnpm|parallel|Small diffs", instructing)
    ask, obey = wp.rules.list(include_off=True)
    assert (ask.text, obey.scope) == ("Ask first. (When: deploying)", Scope.GLOBAL)
    wp.rules.on(ask.ref)
    assert ask.text in wp.brief().text


def test_such_an_import_is_made_once_and_can_be_taken_back(wp, csm, tmp_path):
    wp.record(session("own", said("Add a cart")))
    wp.remember("Retries stop after 4")
    before, sources = wp.brief().text, [csm, memory_folder(tmp_path, MEMORY=INDEX, pnpm=TOPIC)]
    intake = wp.transfer.import_(sources)
    (run,) = wp.imports.list()
    assert (run.ref, run.events, run.records) == (intake.ref, intake.events, 9)

    again = wp.transfer.import_(sources)
    assert (again.is_empty, again.ref) == (True, None)
    wp.forget([intake.ref])
    assert (wp.brief().text, wp.imports.list()) == (before, [])
    assert (wp.rules.list(include_off=True), wp.beliefs.list(None)) == ([], [])
    assert wp.transfer.import_(sources).is_empty
    assert wp.transfer.import_(sources, revive=True).records == intake.records


def test_an_old_csm_database_is_read_and_a_damaged_one_reported(wp, tmp_path):
    rows = [{"memory_type": "wish", "content": f"Note {n} {'x' * 900}"} for n in range(30)]
    old = csm_database(tmp_path / "old.db", memories=rows)
    (cut := tmp_path / "cut.db").write_bytes(old.read_bytes()[:9000])
    assert [skip.reason[:10] for skip in wp.transfer.import_([cut]).skipped] == ["unreadable"]
    assert wp.transfer.import_([old]).records == {"memory": 30}


def test_memory_files_become_memories_and_candidates(wp, tmp_path, home):
    saved_again = "\ufeff" + TOPIC.replace("\n", "\r\n")
    wp.transfer.import_([memory_folder(tmp_path, MEMORY=INDEX, pnpm=saved_again)])
    topic, seed, never = wp.memories.list()
    assert never.text == "Tests: Never run the browser tests in parallel.\n  - they share a port"
    assert seed.text.endswith("make seed\n  ```")
    assert (topic.type, topic.text.split("\n")[0]) == ("preference", "The user prefers pnpm to npm")
    assert {(belief.kind, belief.claim) for belief in wp.beliefs.list()} == {
        ("convention", "Never run the browser tests in parallel."),
        ("preference", "Use pnpm for every install in this repository."),
    }
    assert b"fake-otter" not in bytes_under(home)
    assert wp.transfer.import_([memory_folder(tmp_path, pnpm=TOPIC)]).is_empty


def test_an_edited_topic_file_supersedes_its_memory_until_that_is_taken_back(wp, tmp_path):
    wp.transfer.import_([memory_folder(tmp_path, pnpm=TOPIC)])
    run = wp.transfer.import_([memory_folder(tmp_path, pnpm=TOPIC + "Also in CI.\n")]).ref
    assert [(m.ref, m.replaced_by) for m in wp.memories.list(None)] == [("m2", None), ("m1", "m2")]
    wp.forget([run])
    assert [memory.ref for memory in wp.memories.list()] == ["m1"]


def test_memory_folders_are_found_in_their_usual_place_for_their_own_project(cli, repo, tmp_path):
    def place(folder):
        return tmp_path / "user/.claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(folder))

    other = make_repo(tmp_path / "my.blog")
    memory_folder(place(repo.resolve()), MEMORY="- Carts expire after a day")
    memory_folder(place(other), MEMORY="- Posts are static")
    memory_folder(place("/gone"), MEMORY="- Nobody knows whose this is")
    ClaudeSession(other).user("Hello").save(place(other))

    assert cli.json("import")["records"] == {}
    assert "Imported 1 memory" in cli.text("import", "--memories")
    everything = cli.json("import", "--memories", "--all")
    assert (everything["records"], len(everything["skipped"])) == ({"memory": 1}, 1)
    with Waypost.open(other) as blog:
        assert [memory.text for memory in blog.memories.list()] == ["Posts are static"]


def test_colour_codes_in_a_memory_file_change_nothing_and_an_empty_one_is_named(wp, tmp_path):
    rule = "Always run the generator before the tests."
    folder = memory_folder(tmp_path, MEMORY=f"\x1b[31m- {rule}\x1b[0m\n", blank="\n")
    assert [skip.reason for skip in wp.transfer.import_([folder]).skipped] == ["empty"]
    assert [memory.text for memory in wp.memories.list()] == [rule]
    assert [belief.claim for belief in wp.beliefs.list()] == [rule]


def test_two_projects_with_the_same_line_in_their_instructions_each_get_it(wp, repo, tmp_path):
    rule = "Always run the tests before you commit."
    for folder in (repo, make_repo(tmp_path / "blog")):
        (folder / "CLAUDE.md").write_text(f"- {rule}\n")
        with Waypost.open(folder) as project:
            project.transfer.import_([folder / "CLAUDE.md"])
            assert [memory.text for memory in project.memories.list()] == [rule]
            assert project.transfer.import_([folder / "CLAUDE.md"]).is_empty


def test_an_import_that_was_undone_stays_out_until_it_is_revived(wp, tmp_path):
    folder = memory_folder(tmp_path, MEMORY="- Carts expire after a day")
    wp.transfer.import_([folder])
    wp.history.undo()
    assert wp.transfer.import_([folder]).records_forgotten == 1
    wp.transfer.import_([folder], revive=True)
    assert [memory.text for memory in wp.memories.list()] == ["Carts expire after a day"]


def test_a_memory_file_in_a_repository_does_not_make_memories_of_its_other_pages(wp, repo):
    (repo / "MEMORY.md").write_text("- Refunds take a week to arrive.\n")
    (repo / "GUIDE.md").write_text("Parcels ship on Mondays and Fridays.\n")
    wp.transfer.import_([repo / "MEMORY.md", repo], here=True)
    assert [memory.text for memory in wp.memories.list()] == ["Refunds take a week to arrive."]


def test_a_sentence_that_a_memory_file_wraps_is_listed_whole(wp, tmp_path):
    wrapped = (
        "- Always run the generator after a schema change, so that it can write the\n"
        "  client. Never commit what it\n"
        "  writes to `dist`.\n"
        "- The integration suite must be started from the repository root with\n"
        "  Docker running.\n"
        "- Before a release you must check the following:\n"
    )
    wp.transfer.import_([memory_folder(tmp_path, MEMORY=wrapped)])
    assert sorted(belief.claim for belief in wp.beliefs.list()) == [
        "Always run the generator after a schema change, so that it can write the client.",
        "Never commit what it writes to `dist`.",
        "The integration suite must be started from the repository root with Docker running.",
    ]
