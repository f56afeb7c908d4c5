"""What Waypost relies on each real client to send, write down and accept."""

import json
import sys
from pathlib import Path

import pytest

from tests.e2e.real_clients import HERE, NOT_IN_CI, Host, install
from tests.hosts.importing import events_of
from tests.support import wait_for_worker

RULE = "Always use pnpm."
OPENCODES = ["opencode", pytest.param("opencode-2", marks=NOT_IN_CI)]


def installed(name, repo):
    host = Host(name, Path.home(), repo)
    install(name.removesuffix("-2"))
    return host


def prompts_after(wp, home):
    wait_for_worker(home)
    wp.capture.drain()
    wp.transcripts.import_()
    return [(e.text, e.stands) for e in events_of(wp) if e.type.startswith("user_")]


@pytest.mark.parametrize("name", OPENCODES)
def test_opencode_sends_the_brief_in_its_one_system_message(wp, repo, name):
    wp.rules.add("Keep the till locked")

    (request,) = installed(name, repo).run("Hello", "Hello.")

    (system,) = (one for one in json.loads(request)["messages"] if one["role"] == "system")
    assert "Keep the till locked" in json.dumps(system)


def test_opencodes_command_is_kept_as_typed_even_if_its_template_is_gone(wp, repo, home):
    host = installed("opencode", repo)
    settings = {"command": {"ship": {"template": f"{RULE} Ship $ARGUMENTS"}}}
    command = [host.program, *host.client.arguments, "--command", "ship", "carts"]

    _, (request,) = host._beside_the_model(
        command, ["Shipped."], OPENCODE_CONFIG_CONTENT=json.dumps(settings)
    )

    assert RULE in request
    assert "waypost_typed" not in request
    assert prompts_after(wp, home) == [("/ship carts", True)]


def test_gemini_is_briefed_again_after_it_has_compressed_by_itself(wp, repo, home):
    wp.rules.add("Keep the till locked")
    host, settings = installed("gemini", repo), Path.home() / ".gemini/settings.json"
    early = json.loads(settings.read_text()) | {"model": {"compressionThreshold": 0.001}}
    settings.write_text(json.dumps(early))
    long = host.shell("for n in {1..1500}; do echo line $n $RANDOM; done")
    host.run("Count", long, "Counted.")

    again = [host.program, "--resume", "latest", *host.client.arguments, "List"]
    _, (compressed, after) = host.serve(again, host.shell("ls"), "Listed.")

    assert "A summary" in compressed
    assert "Keep the till locked" in json.dumps(json.loads(after)["contents"][-1])
    assert prompts_after(wp, home) == [("Count", True), ("List", True)]
    assert all(event.stands for event in events_of(wp))


def test_claude_codes_large_window_is_known_from_the_start(wp, repo, home):
    installed("claude-code", repo).serve(["claude", "--model", "sonnet[1m]", "-p", "Hello"])

    assert prompts_after(wp, home) == [("Hello", True)]
    assert wp.context.pressure(wp.sessions.list()[0].ref).window == 1_000_000


def test_codexs_revert_and_fork_are_followed(wp, repo, home):
    Host("codex", Path.home(), repo).serve([sys.executable, HERE / "codex_editor.py"])

    assert sorted(prompts_after(wp, home)) == [
        ("first", True),
        ("forked", True),
        ("instead", True),
        ("second", False),
        ("third", False),
    ]
