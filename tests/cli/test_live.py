import json
from pathlib import Path

from tests.hosts.hooking import LiveSession


def settings_file():
    return Path.home() / ".claude" / "settings.json"


def test_a_dry_run_shows_the_diff_and_writes_nothing(cli):
    shown = cli.text("install", "claude-code", "--dry-run")
    assert '+    "SessionStart"' in shown
    assert list(Path.home().iterdir()) == []


def test_install_asks_first_and_takes_no_for_an_answer(cli):
    assert "--yes" in cli("install", "claude-code").err
    assert cli("install", "claude-code", stdin="n\n", terminal=True).code == 1
    assert not settings_file().exists()

    cli.text("install", "claude-code", stdin="y\n", terminal=True)
    assert "SessionStart" in json.loads(settings_file().read_text())["hooks"]
    assert "already installed" in cli.text("install", "claude-code")

    assert "Removed from Claude Code" in cli.text("uninstall", "--yes")
    assert not settings_file().exists()


def test_install_names_the_step_that_is_left_to_the_user(cli):
    assert "/hooks" in cli.text("install", "codex", "--yes")


def test_an_unknown_host_is_refused_with_the_known_ones(cli):
    result = cli("install", "emacs", "--yes")
    assert result.code == 1
    assert "claude-code" in result.err


def test_nothing_is_captured_between_pause_and_resume(cli, repo):
    agent = LiveSession(repo)
    agent.prompt("before the pause")
    cli.text("pause")
    assert "capture paused" in cli.text("status")
    agent.prompt("during the pause")
    cli.text("resume")
    assert "paused" not in cli.text("status")
    agent.prompt("after the pause")

    captured = [event["summary"] for event in cli.json("events")]
    assert captured == ["after the pause", "before the pause"]
    assert "not paused" in cli("resume").err


def test_a_session_shows_what_it_was_given_and_whether_it_was_sent(cli, repo):
    cli.text("rules", "add", "Keep commits small.")
    agent = LiveSession(repo)
    sent = agent.start()
    agent.prompt("Add a cart")
    assert cli.json("injection", "preview")["mode"] == "preview"
    assert agent.start("compact") == ""

    (session,) = cli.json("sessions")
    first, second = cli.json("show", session["ref"])["given"]
    assert (first["text"], first["details"]["sent"]) == (sent, True)
    assert not second["details"]["sent"]
    assert "previewed and not sent" in cli.text("show", session["ref"])
    assert cli.json("injection", "default")["mode"] == "on"
