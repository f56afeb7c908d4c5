"""Rows with the values that Cross-Session Memory's OpenCode plugin writes."""

import json

import pytest

from tests.hosts.importing import events_of
from tests.transfer.sources import csm_database, csm_event, csm_memory


def call(name, kind, tool, printed, result="success", command=None, file=None, **metadata):
    return csm_event(
        name,
        kind,
        f"{tool}: {printed}",
        project_id="cross-session-memory",
        command=command,
        result=result,
        files=json.dumps([f"[WORKSPACE]/{file}"] if file else []),
        metadata=json.dumps({"tool": tool, **metadata}),
    )


def message(number, content):
    tags, metadata = '["full-transcript"]', '{"fullTranscript": true}'
    own = {"memory_type": "conversation", "source": "auto", "session_id": "ses_1"}
    return csm_memory(number, content, tags=tags, metadata=metadata, **own)


@pytest.fixture
def imported(wp, repo, tmp_path):
    def run(**tables):
        sessions = [{"id": "ses_1", "project_id": str(repo), "directory": str(repo)}]
        return wp.transfer.import_([csm_database(tmp_path / "a.db", sessions=sessions, **tables)])

    return run


def test_what_csm_writes_in_place_of_a_project_makes_no_project(wp, imported):
    stand_ins = ("cross-session-memory", "global", "codex-bridge", "ses_1")
    imported(
        agentbook_events=[call("a", "file_read", "read", "1: x", file="cart.py")],
        memories=[csm_memory(n, f"Of {name}", project_id=name) for n, name in enumerate(stand_ins)],
    )
    assert [project.name for project in wp.projects.list()] == ["shop"]
    assert (len(wp.memories.list()), events_of(wp)[0].files) == (4, ("cart.py",))


def test_rules_go_to_the_project_that_keeps_the_database(wp, tmp_path):
    (data := tmp_path.resolve() / "blog" / ".data").mkdir(parents=True)
    sessions = [{"id": "a", "directory": str(data.parent)}, {"id": "b", "directory": "/other"}]
    rules = [{"rule_id": "a", "instruction": "Ask first."}]
    wp.transfer.import_([csm_database(data / "a.db", sessions=sessions, agentbook_rules=rules)])
    assert wp.rules.list(include_off=True) == []
    assert "blog" in [project.name for project in wp.projects.list()]


def test_a_call_keeps_its_exit_code_and_output_and_passes_only_by_that_code(wp, imported):
    imported(
        agentbook_events=[
            call("a", "failed_approach", "bash", "1 failed", "error", "pytest", exitCode=1),
            call("b", "failed_approach", "edit", "a.py", "error", file="a.py", error="No match"),
            call("c", "command_run", "bash", "3 passed", command="pytest", exitCode=0),
            call("d", "command_run", "bash", "No such target", command="./ship"),
            call("e", "note", "grep", "2 matches"),
            call("f", "note", "csm_memory_search", "1 memory"),
        ]
    )
    assert [(e.type, e.exit_code, e.outcome, e.output) for e in events_of(wp)] == [
        ("test_run", 1, "failed", "1 failed"),
        ("tool_call", None, "failed", "No match\na.py"),
        ("test_run", 0, "ok", "3 passed"),
        ("command_result", None, "", "No such target"),
        ("tool_call", None, "ok", "2 matches"),
    ]


def test_captured_messages_are_events_and_logs_and_tallies_are_left_out(wp, imported):
    tally = {"subject": "tool:bash:reliability", "claim": "reliability", "stance": "opposes"}
    intake = imported(
        memories=[
            message(1, "[user] Always use tabs."),
            message(2, "[CONV]\n[assistant] I changed [WORKSPACE]/cart.py."),
            csm_memory(3, "Tool used: read", source="auto", tags='["tool-usage"]'),
            csm_memory(4, "Totals are in cents", memory_type="conversation", source="manual"),
            csm_memory(5, "Round last", linked_memory_ids="[4]"),
        ],
        belief_knowledge_store=[tally],
    )
    rounding, totals = (wp.show(ref) for ref in ("m2", "m1"))
    assert (intake.records, totals.text) == ({"memory": 2}, "Totals are in cents")
    assert [link.ref for link in rounding.links] == [totals.ref]
    assert [(event.type, event.text) for event in events_of(wp)] == [
        ("note", "Always use tabs."),
        ("assistant_message", "I changed cart.py."),
    ]


def test_a_message_that_was_forgotten_as_a_memory_does_not_return_as_an_event(wp, tmp_path):
    text = "[assistant] The walrus is the client's code name."
    wp.transfer.import_([csm_database(tmp_path / "a.db", memories=[csm_memory(1, text)])])
    wp.forget(["m1"])
    again = csm_database(tmp_path / "b.db", memories=[message(1, text)])
    assert wp.transfer.import_([again]).is_empty
