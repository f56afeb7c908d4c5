"""What a real client writes, read by the importer, is what its hooks reported."""

from operator import attrgetter
from pathlib import Path

import pytest

from tests.e2e.real_clients import Host, install
from tests.support import wait_for_worker
from waypost import EventType, Waypost

PATCH = "*** Begin Patch\n*** Update File: cart.txt\n@@\n-one\n+two\n*** End Patch"
ONLY_LIVE = (EventType.INJECTION, EventType.SESSION_END)
EDITS = {
    "codex": lambda _: ["exec_command", {"cmd": f"apply_patch <<'EOF'\n{PATCH}\nEOF"}],
    "gemini": lambda path: [
        "replace",
        {"file_path": path, "old_string": "one", "new_string": "two", "instruction": "Count on"},
    ],
    "opencode": lambda path: ["edit", {"filePath": path, "oldString": "one", "newString": "two"}],
    "opencode-2": lambda path: ["edit", {"path": path, "oldString": "one", "newString": "two"}],
}
FACTS = attrgetter(*"session actor tool summary outcome files signatures".split())


def story(wp):
    events = (e for e in wp.events.list_forward(limit=100) if e.type not in ONLY_LIVE)
    return [(e.type.value, e.exit_code, e.output.strip(), *FACTS(e)) for e in events]


@pytest.mark.parametrize("name", EDITS)
def test_an_import_adds_nothing_to_a_live_session_and_alone_gives_the_same_events(
    name, repo, home, tmp_path, monkeypatch
):
    (repo / "cart.txt").write_text("one\n")
    (repo / "check.sh").write_text("grep two cart.txt || cat missing.txt\n")
    host = Host(name, Path.home(), repo)
    install(name.removesuffix("-2"))
    check, edit = host.shell("sh ./check.sh"), EDITS[name](str(repo / "cart.txt"))

    host.run("Get the checks to pass", check, edit, check, "They pass.\nI changed the cart.")

    wait_for_worker(home)
    with Waypost.open(project=repo) as wp:
        wp.capture.drain()
        live = story(wp)
        assert wp.transcripts.import_().events == 0
    assert [event[:2] for event in live] == [
        ("session_start", None),
        ("user_message", None),
        ("command_result", 1),
        ("file_modified", None),
        ("verification_evidence", 0),
        ("assistant_message", None),
    ]

    monkeypatch.setenv("WAYPOST_HOME", str(tmp_path / "without hooks"))
    with Waypost.open(project=repo) as wp:
        assert wp.transcripts.import_().skipped == []
        assert story(wp) == live
