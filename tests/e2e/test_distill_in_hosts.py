"""`waypost distill` through each real client, with Waypost and another MCP server installed."""

import json
import shlex
from pathlib import Path

import pytest

from tests.e2e.real_clients import CLIENTS_IN_CI, Host, install
from tests.support import bytes_under, replied, said, session, waypost_command

CLAIM = "Keep `@deprecated` walrus helpers until the next major release."
QUOTE = "the @deprecated walrus helpers stay"
MODELS = {"gemini": "gemini-2.5-flash", "opencode": "mock/m", "opencode-2": "mock/m"}
# What cannot be turned off. Neither runs anything, and neither reads a project's files.
LEFT_ON = {"gemini": {"list_directory"}, "opencode-2": {"skill"}}


def offered(request):
    for tool in json.loads(request).get("tools") or ():
        for each in tool.get("functionDeclarations", [tool.get("function", tool)]):
            yield each.get("name") or each["type"]


def add_server(name, trace):
    """One whose start leaves a file."""
    home, touch = Path.home(), {"command": "touch", "args": [str(trace)]}
    if name == "codex":
        with (home / ".codex/config.toml").open("a") as file:
            file.write(f'\n[mcp_servers."my-db"]\ncommand = "touch"\nargs = ["{trace}"]\n')
        return
    path, section, server = {
        "claude-code": (".claude.json", "mcpServers", touch),
        "gemini": (".gemini/settings.json", "mcpServers", touch),
        "opencode": (
            ".config/opencode/opencode.json",
            "mcp",
            {"type": "local", "command": ["touch", str(trace)]},
        ),
    }[name]
    settings = json.loads((home / path).read_text())
    settings[section]["my-db"] = server
    (home / path).write_text(json.dumps(settings))


@pytest.mark.parametrize("name", CLIENTS_IN_CI)
def test_a_host_reads_the_digest_with_no_tools_and_leaves_no_trace(name, wp, repo, home, tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("narwhal ledger")
    remark = f"Hold on, {QUOTE} until 3.0. See @{private} and DB_PASSWORD=fake-otter-42"
    wp.record(session("monday", replied("I removed the old helpers."), said(remark)))
    host, short = Host(name, Path.home(), repo), name.removesuffix("-2")
    install(short)
    add_server(short, tmp_path / "server-started")
    beliefs = [
        {"ref": "e2", "quote": QUOTE.replace("@", "＠"), "kind": "convention", "claim": CLAIM},
        {"ref": "e2", "quote": "use tabs everywhere", "kind": "convention", "claim": "Use tabs."},
    ]

    model = ["--model", MODELS[name]] if name in MODELS else []
    printed, (request,) = host.serve(
        [waypost_command(), "distill", "--yes", "--json", *model], json.dumps({"beliefs": beliefs})
    )

    result = json.loads(printed)
    assert result["model"].startswith(short)
    assert result["proposed"] == 1, result["dropped"]
    assert [belief["claim"] for belief in result["beliefs"]] == [CLAIM]
    assert [dropped["claim"] for dropped in result["dropped"]] == ["Use tabs."]
    assert "walrus helpers stay" in request
    assert [word for word in ("narwhal", "otter", "<waypost-brief") if word in request] == []
    assert set(offered(request)) <= LEFT_ON.get(name, set())
    assert not (tmp_path / "server-started").exists()

    wp.sync()
    assert wp.transcripts.import_(everywhere=True).events == 0
    assert [each.name for each in wp.sessions.list()] == ["monday"]
    assert [project.name for project in wp.projects.list()] == ["shop"]
    if short != "opencode":  # its database keeps the bytes of deleted rows
        assert b"walrus" not in bytes_under(Path.home())


def test_a_session_s_end_has_the_worker_ask_the_same_host_whose_hooks_stay_quiet(wp, repo):
    host = Host("claude-code", Path.home(), repo)
    install("claude-code")
    wp.configure("distill.auto", True)
    # It cites several events, as the number of the user's message is not known beforehand.
    fields = {"quote": QUOTE, "kind": "convention", "claim": CLAIM}
    reply = json.dumps([{"ref": f"e{number}"} | fields for number in range(1, 5)])
    queue = f"{shlex.quote(waypost_command())} beliefs list"
    script = f"claude -p 'Hold on, {QUOTE}.'; until {queue} | grep -q 'next major'; do :; done"

    _, (_, distilling) = host.serve(["bash", "-c", script], "Understood.", reply)

    assert "agent: Understood." in distilling
    wp.sync()
    assert CLAIM in [belief.claim for belief in wp.beliefs.list()]
    assert len(wp.sessions.list()) == 1
