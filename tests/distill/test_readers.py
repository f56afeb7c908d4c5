"""Programs as the model: any command, and stand-ins for hosts that the tests set up."""

import os
import shlex
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import said, session
from waypost import ModelError, QuotaError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")

REPLY = '{"sessions": [{"session": "s1", "title": "Work", "notes": []}]}'
END = {"type": "session_end"}


@pytest.fixture
def program(tmp_path, monkeypatch):
    folder = tmp_path / "my tools"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def write(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o700)
        return folder / name

    return write


@pytest.fixture
def worked(wp):
    wp.record(session("monday", said("Ugh, $(touch owned) in the log, see @notes.")))


def test_a_command_gets_the_prompt_on_stdin_with_hooks_off(cli, worked, program, repo):
    path = program("ask", f"""cat > "$1"; echo $WAYPOST_NESTED >> "$1"; echo '{REPLY}'""")
    result = cli.json("distill", "--yes", "--command", shlex.join([str(path), "the prompt"]))
    prompt = (repo / "the prompt").read_text()
    assert (result["read"], prompt[-2:]) == (1, "1\n")
    assert "$(touch owned) in the log, see ＠notes" in prompt
    assert not (repo / "owned").exists()


def test_a_command_may_be_a_line_for_the_shell(cli, worked):
    command = f"cat > /dev/null; echo '{REPLY}' | tr -d x"
    assert cli.json("distill", "--yes", "--command", command)["read"] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["no-such-model"], "no program no-such-model"),
        (["ask 'half"], "Check its quotes"),
        ([" "], "is empty"),
        (["echo no key >&2; exit 3"], "did not answer: no key"),
        (["true"], "print the reply"),
        (["cat", "--host", "codex"], "only one"),
        (["cat", "--model", "big"], "its own model"),
    ],
)
def test_a_command_that_cannot_be_used_is_explained(cli, wp, worked, arguments, cause):
    result = cli("distill", "--yes", "--command", *arguments)
    assert (result.code, cause in result.err) == (1, True), result.err
    assert wp.distiller.plan().digests


def test_a_command_under_a_standing_yes_runs_where_it_was_given(cli, wp, repo, monkeypatch):
    (repo / "reply").write_text(REPLY)
    cli.text("distill", "--allow", "--command", "cat reply")
    monkeypatch.chdir(repo.parent)
    wp.record(session("monday", said("Mend the report."), END))
    wp.distiller.follow()
    assert not wp.distiller.plan()


def test_the_background_asks_the_host_that_was_allowed_or_none(cli, wp, program, tmp_path):
    allowed = program("claude", "exit 1")
    program("codex", f"touch {tmp_path}/asked")
    assert cli.json("distill", "--allow")["model"] == "claude-code"
    allowed.unlink()
    wp.record(session("monday", said("Mend it.") | {"host": "codex"}, END | {"host": "codex"}))
    wp.sync()
    assert (cli("distill").code, (tmp_path / "asked").exists()) == (1, False)
    assert "no claude on the PATH" in wp.distiller.standing.state().trouble


@pytest.mark.parametrize(
    ("words", "is_quota"),
    [
        ("You've hit your session limit · resets 3pm (Europe/Berlin)", True),
        ("You're out of extra usage", True),
        ("Credit balance is too low", True),
        ("API Error: Request rejected (429) · Try again soon", True),
        ("You’ve hit your usage limit. Try again at 2:48 PM", True),
        ("Quota exceeded. Check your plan and billing details", True),
        ("exceeded retry limit, last status: 429", True),
        ("Your workspace is out of credits", True),
        ("You have exhausted your daily quota on this model", True),
        ("Rate limit reached", True),
        ("Invalid API key", False),
        ("Disk quota exceeded", False),
        ('File "cli.py", line 429, in main', False),
    ],
)
def test_a_used_up_quota_is_told_from_a_failure(wp, program, words, is_quota):
    path = program("claude", f"echo {shlex.quote(words)} >&2; exit 1")
    for named in ({"host": "claude-code"}, {"command": shlex.quote(str(path))}):
        with pytest.raises(ModelError) as raised:
            wp.distiller.model(**named).ask("Hello")
        assert (isinstance(raised.value, QuotaError), words in str(raised.value)) == (
            is_quota,
            True,
        )


@pytest.mark.parametrize("named", [{"host": "claude-code"}, {"command": "claude"}])
def test_calls_run_side_by_side_and_stop_with_their_children(
    wp, program, tmp_path, monkeypatch, named
):
    monkeypatch.setattr("waypost.distill.models._HEAD_START_SECONDS", 0)
    os.mkfifo(pipe := tmp_path / "held")
    program("claude", f"exec 3>{pipe}\nsleep 600 &\npwd >&3\nwait")
    model = wp.distiller.model(**named)
    with ThreadPoolExecutor() as threads:
        calls = [threads.submit(model.ask, "Hello") for _ in range(3)]
        with pipe.open() as held:
            folders = {held.readline() for _ in calls}
            model.stop()
            assert held.read() == ""  # it ends only when no process has the pipe open
    assert all("stopped" in str(call.exception()) for call in calls)
    assert len(folders) == (3 if "host" in named else 1)


@pytest.mark.parametrize("named", [("--host", "claude-code"), ("--command", "claude")])
def test_a_program_that_hangs_is_ended_at_the_deadline(cli, wp, worked, program, named):
    program("claude", "sleep 600")
    wp.configure("distill.timeout_seconds", 1)
    assert "no answer in 1 s" in cli("distill", "--yes", *named).err


def test_stopping_hangs_up_on_an_endpoint(wp, chat):
    asked, late = threading.Event(), threading.Event()
    chat.replies = [lambda _: asked.set() or (late.wait(60) and "")]
    model = wp.distiller.model()
    with ThreadPoolExecutor() as threads:
        call = threads.submit(model.ask, "Hello")
        asked.wait(60)
        model.stop()
        assert isinstance(call.exception(30), ModelError)
        late.set()
