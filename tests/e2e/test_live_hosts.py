"""The whole loop in the real clients, after a real `waypost install`."""

import shutil
from pathlib import Path

import pytest

from tests.commandline import on_first_use
from tests.e2e.real_clients import CLIENTS, CLIENTS_IN_CI, Host
from tests.support import git, wait_for_worker
from waypost import Waypost

FAILING = "sh ./check.sh"
MENDING = "sh ./setup.sh"
CHECK = """\
if [ -e .ready ]; then echo '4 passed'; exit 0; fi
echo "Error: Cannot find module 'left-pad'" >&2
exit 1
"""


@pytest.fixture
def waypost(cli):
    return cli.json


@pytest.fixture
def installed(repo, waypost):
    (repo / "check.sh").write_text(CHECK)
    (repo / "setup.sh").write_text("touch .ready\n")
    (repo / ".gitignore").write_text(".ready\n")
    git(repo, "add", ".")
    git(repo, "commit", "-m", "Add the scripts")

    def install(name):
        host = Host(name, Path.home(), repo)
        waypost("install", name.removesuffix("-2"), "--yes")
        return host

    return install


@pytest.mark.parametrize("name", CLIENTS)
@on_first_use
def test_a_fix_from_one_session_briefs_the_next_and_is_hinted_when_the_error_returns(
    name, installed, waypost, repo, home, engine
):
    host = installed(name)
    attempts = [host.shell(command) for command in (FAILING, MENDING, FAILING)]
    host.run("Get the checks to pass", *attempts, "The checks pass now.")

    (fix,) = (belief for belief in waypost("beliefs", "list") if belief["kind"] == "fix")
    assert "setup.sh" in fix["claim"]
    waypost("beliefs", "promote", fix["ref"], "--force")
    (repo / ".ready").unlink()

    said = {"session": "earlier", "at": "2020-01-06T12:00:00Z"}
    asked = {**said, "type": "user_message", "text": "How long should a cart coupon last?"}
    answered = {**said, "type": "assistant_message", "text": "A cart coupon expires after 9 days."}
    with Waypost.open(repo) as wp:
        wp.record([asked, answered])

    script = host.shell(FAILING), "I will set it up."
    opening, after_failure = host.run("Make the cart coupon expire", *script)

    assert f"[{fix['ref']}]" in opening
    assert "Get the checks to pass" in opening
    assert "known fix" not in opening
    assert opening.count("expires after 9 days") == after_failure.count("expires after 9 days") == 1
    assert after_failure.count("This error has a known fix") == 1
    assert git(repo, "status", "--porcelain") == ""

    wait_for_worker(home)
    live = waypost("events", "--limit", "0")
    given = [event["summary"].split(":")[0] for event in live if event["type"] == "injection"]
    # The first session has nothing to be told. On a server it asks all the same, for a teammate
    # may have been here, and gets a brief if the answer comes in time.
    first = (["brief"], []) if engine == "postgresql" else ([],)
    assert given[:3] == ["hint", "recall", "brief"]
    assert given[3:] in first
    prompts = [event["summary"] for event in live if event["type"] == "user_message"]
    assert prompts[0].strip('"') == "Make the cart coupon expire"
    assert waypost("import")["events"] == 0
    assert {check["health"] for check in waypost("doctor")} == {"ok"}


@pytest.mark.parametrize("name", CLIENTS_IN_CI)
def test_a_block_rule_and_the_guard_keep_a_call_from_running(name, installed, waypost, repo):
    host = installed(name)
    waypost("rules", "add", "Ask first.", "--mode", "block", "--command", "touch forbidden")

    script = host.shell("touch forbidden"), host.shell("touch allowed"), "Done."
    *_, last = host.run("Make two files", *script)
    assert "The user has a rule against this call" in last

    *_, last = host.run("Answer from the re-entry context alone", host.shell("touch more"), "No.")
    assert "tools are off for this turn" in last
    assert [file for file in ("forbidden", "allowed", "more") if (repo / file).exists()] == [
        "allowed"
    ]


def test_the_last_reply_is_kept_though_opencode_leaves_before_its_hook_is_done(installed, waypost):
    host = installed("opencode-2")
    plugin = Path.home() / ".config/opencode/plugins/waypost.js"
    slowly = f'"sh", "-c", \'{shutil.which("sleep")} 1; exec "$@"\', "sh", '
    plugin.write_text(plugin.read_text().replace("COMMAND = [", f"COMMAND = [{slowly}"))
    host.run("Add a cart", "Done.")
    assert [event["summary"] for event in waypost("events", "--type", "assistant_message")] == [
        "Done."
    ]


def test_work_is_handed_from_one_host_to_the_next(installed, home):
    hosts = [installed(name) for name in ("claude-code", "codex", "gemini", "opencode")]
    hosts[0].run("Step 0: add VAT", hosts[0].shell(FAILING), "Next: mend step 0.")
    for step, host in enumerate(hosts[1:], 1):
        wait_for_worker(home)
        (opening,) = host.run(f"Step {step}: carry on", f"Next: mend step {step}.")
        assert f"Next: mend step {step - 1}." in opening
        assert "left-pad" in opening
