"""The MCP tools in the real clients, after a real `waypost install`."""

import json
from pathlib import Path

import pytest

from tests.e2e.real_clients import CLIENTS_IN_CI, Host, install
from tests.support import ran, session, wait_for_worker
from waypost import EventFilter, EventType
from waypost.mcp.tools import TOOLS

EARLIER_ERROR = "Error: the walrus fixture is missing"
DECISION = "Store money in cents, because floats round badly."
A_MOMENT = "node -e 'setTimeout(() => {}, 1000)'"

# How each client's model calls one of Waypost's tools.
CALLS = {
    "claude-code": lambda tool, given: [f"mcp__waypost__{tool}", given],
    "codex": lambda tool, given: [tool, given, "mcp__waypost"],
    "gemini": lambda tool, given: [f"mcp_waypost_{tool}", given],
    "opencode": lambda tool, given: [f"waypost_{tool}", given],
    "opencode-2": lambda tool, given: [
        "execute",
        {"code": f"return await tools.waypost.{tool}({json.dumps(given)})"},
    ],
}
# Claude Code gives its model a tool's description and schema only on request.
LOADING = {
    "claude-code": [
        ["ToolSearch", {"query": "select:" + ",".join(f"mcp__waypost__{t.name}" for t in TOOLS)}]
    ]
}


@pytest.mark.parametrize("name", CLIENTS_IN_CI)
def test_a_client_lists_the_tools_reads_a_record_and_records_a_decision(name, wp, repo, home):
    wp.record(session("earlier", ran("./seed", f"Seeding\n{EARLIER_ERROR}\nsee tusk.log", 1)))
    host, call = Host(name, Path.home(), repo), CALLS[name]
    install(name.removesuffix("-2"))

    # Some clients send their first request while their MCP servers are still starting.
    *_, opening, shown, decided = host.run(
        "Why did seeding fail?",
        {"until": "write_pages", "repeat": host.shell(A_MOMENT)},
        *LOADING.get(name, ()),
        call("show", {"ref": "e1"}),
        call("decision", {"text": DECISION}),
        "A fixture is missing.",
    )

    unlisted = [tool.name for tool in TOOLS if tool.description[:30] not in opening]
    # OpenCode 2 lists as many as fit its budget, and lets the model search for the others.
    assert f"({len(TOOLS)} tools" in opening if name == "opencode-2" else unlisted == []
    assert "tusk.log" not in opening
    assert "tusk.log" in shown
    wait_for_worker(home)
    wp.sync()
    (decision,) = wp.events.list(EventFilter(types=(EventType.DECISION,)))
    assert f"Recorded as {decision.ref}." in decided
    (asked,) = wp.events.list(EventFilter(types=(EventType.USER_MESSAGE,)))
    assert (decision.text, decision.session_id) == (DECISION, asked.session_id)

    # Neither the hooks nor an import take the calls or their results for evidence.
    assert wp.transcripts.find()
    wp.transcripts.import_()
    assert [event.ref for event in wp.events.list(EventFilter(text="tusk.log"))] == ["e1"]
    assert wp.events.list(EventFilter(text="floats round")) == (decision,)
