"""The first run with each real client as the reader, and with another MCP server installed."""

import json
import os
import shlex
from pathlib import Path

import pytest

from tests.e2e.real_clients import CLIENTS_IN_CI, Host, install
from tests.support import ClaudeSession, bytes_under, waypost_command

CLAIM = "Keep `@deprecated` walrus helpers until the next major release."
QUOTE = "the @deprecated walrus helpers stay"
MODELS = {"gemini": "gemini-2.5-flash", "opencode": "mock/m", "opencode-2": "mock/m"}
# What cannot be turned off. Neither runs anything, and neither reads a project's files.
LEFT_ON = {"gemini": {"list_directory"}, "opencode-2": {"skill"}}
SPENT = {
    "claude-code": {"type": "rate_limit_error", "message": "That would exceed your rate limit."},
    "codex": {"type": "usage_limit_reached", "plan_type": "plus"},
    "gemini": {
        "code": 429,
        "message": "Your quota will reset after 2h0m0s.",
        "details": [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "7200s"}],
    },
    "opencode": {"message": "Come back later."},
}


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


def set_up(name, wp, repo):
    host = Host(name, Path.home(), repo)
    install(name.removesuffix("-2"))
    wp.configure("distill.model", MODELS.get(name, ""))
    return host


@pytest.mark.parametrize("name", CLIENTS_IN_CI)
def test_a_yes_after_the_import_has_the_host_read_and_the_next_session_is_told(
    name, wp, repo, tmp_path
):
    private = tmp_path / "private.txt"
    private.write_text("narwhal ledger")
    remark = f"Hold on, {QUOTE} until 3.0. See @{private} and DB_PASSWORD=fake-otter-42"
    past = ClaudeSession(repo).user(remark).save(tmp_path / "past")
    host, short = set_up(name, wp, repo), name.removesuffix("-2")
    add_server(short, tmp_path / "server-started")
    notes = [
        ("", QUOTE.replace("@", "＠"), "convention", CLAIM),
        ("", "use tabs everywhere", "convention", "Use tabs."),
    ]

    shown, requests = host.converse([waypost_command(), "import", past], "y", {"notes": notes})

    assert f"Send them to {short}" in shown
    (belief,) = wp.beliefs.list()
    assert belief.claim == CLAIM
    assert len(requests) == 2  # one reads, and one merges
    for request in requests:
        assert "walrus helpers stay" in request
        assert [word for word in ("narwhal", "otter", "<waypost-brief") if word in request] == []
        assert set(offered(request)) <= LEFT_ON.get(name, set())
    assert not (tmp_path / "server-started").exists()
    wp.sync()
    assert wp.transcripts.import_(everywhere=True).events == 0
    assert (len(wp.sessions.list()), len(wp.projects.list())) == (1, 1)
    if short != "opencode":  # its database keeps the bytes of deleted rows
        assert b"walrus" not in bytes_under(Path.home())

    wp.beliefs.promote([belief.ref])
    wp.distiller.standing.withdraw()  # the model is gone before the worker could ask it
    (opening,) = host.run("Add a cart", "Done.")
    assert CLAIM in opening


def test_under_a_standing_yes_the_worker_has_an_ended_session_read_and_hooks_stay_quiet(wp, repo):
    host = set_up("claude-code", wp, repo)
    waypost = shlex.quote(waypost_command())
    script = (
        f"{waypost} distill --allow; claude -p 'Hold on, {QUOTE}.'; "
        f"until {waypost} beliefs list | grep -q 'next major'; do :; done"
    )
    notes = {"notes": [("", QUOTE.replace("@", "＠"), "convention", CLAIM)]}

    _, (_, reading, _) = host.serve(["bash", "-c", script], "Understood.", notes)

    assert "walrus helpers stay" in reading
    wp.sync()
    assert CLAIM in [belief.claim for belief in wp.beliefs.list()]
    assert len(wp.sessions.list()) == 1


@pytest.mark.skipif(bool(os.environ.get("CI")), reason="for time; CI has the clients' wordings")
@pytest.mark.parametrize("name", CLIENTS_IN_CI)
def test_a_host_whose_quota_is_used_up_pauses_the_reading(name, wp, repo, tmp_path):
    wp.transcripts.import_([ClaudeSession(repo).user(QUOTE).save(tmp_path / "past")])
    error = {"error": SPENT[name.removesuffix("-2")]}
    refusal = {"refuse": error, "headers": {"Retry-After": "7200"}}

    printed, _ = set_up(name, wp, repo).serve([waypost_command(), "distill", "--yes"], refusal)

    assert "Paused." in printed
    assert wp.distiller.plan().digests
