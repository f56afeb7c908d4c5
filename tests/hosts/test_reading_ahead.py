"""A large import reads and redacts in other processes, and derives as it goes."""

import os
import signal
import subprocess
import sys
import time

import pytest

from tests.hosts.importing import events_of
from tests.hosts.live import claims, under_auto
from tests.hosts.test_codex_import import Rollout
from tests.hosts.test_gemini_import import Chat
from tests.hosts.test_opencode_import import Talk
from tests.hosts.test_rewinds import assert_history_only, codex_revert
from tests.support import ClaudeSession, stored_bytes
from waypost import Home, Waypost, WaypostError
from waypost.events import coordinator
from waypost.hosts import importer

UNGUARDED_PROGRAM = """
import os, signal, sys
from waypost import Waypost
from waypost.hosts import importer
print("began", flush=True)
importer._processes_for = lambda size: 1
def die(done, total):
    print(open(f"/proc/self/task/{os.getpid()}/children").read(), flush=True)
    os.kill(os.getpid(), signal.SIGKILL)
Waypost.open(project=sys.argv[1]).transcripts.import_([sys.argv[2]], on_progress=die)
"""


@pytest.fixture
def readers(monkeypatch):
    """However small an import is, it has two processes read for it. They are listed here."""
    started, start = [], subprocess.Popen

    def noted(words, **options):
        process = start(words, **options)
        started.extend([process] * str(words[-1]).endswith("reader_process"))
        return process

    monkeypatch.setattr(subprocess, "Popen", noted)
    monkeypatch.setattr(importer, "_processes_for", lambda size: 2)
    return started


@pytest.fixture
def history(repo, tmp_path):
    """Too much for a pipe to hold, so that a reader is still at work when an import begins."""
    for day in range(4):
        session = ClaudeSession(repo, day=day).user("Look around")
        session.bash("cat notes.txt", f"day {day}\n" * 40_000).save(tmp_path / "t")
    return tmp_path / "t"


def test_what_other_processes_read_is_stored_and_derived_as_ever(
    wp, repo, tmp_path, monkeypatch, request
):
    folder = tmp_path / "t"
    claude = ClaudeSession(repo).user("Always use pnpm. The password is Tr0ub4dor&3x")
    claude.bash("git diff", "+++ b/private/pay.txt\n+salaries").bash("cat log", "for ACME-1234")
    path = claude.bash("pytest", "1 failed in 0.1s", 1).save(folder)
    path.write_text(path.read_text() + "{broken\n")
    Rollout(repo).user("Add a till").reply("Added.").save(folder)
    Chat(repo).user("Add a cart").message("gemini", "Added.").save(folder)
    for hour, form in enumerate((Talk.as_oldest, Talk.as_files, Talk.as_version_1, Talk.as_export)):
        form(Talk(repo, f"ses_{hour}", hour=hour).user("Add tax").reply("Added."), folder)

    def imported(into):
        into.configure("redaction.patterns", [r"ACME-\d+"])
        into.configure("capture.exclude", ["private/"])
        intake = into.transcripts.import_([folder])
        return intake.skipped, events_of(into), into.sessions.list(), claims(into)

    with Waypost.open(project=repo, home=Home(tmp_path / "other", tmp_path / "other")) as alone:
        expected = imported(alone)
    readers = request.getfixturevalue("readers")
    monkeypatch.setattr(coordinator, "BATCH", 3)

    assert imported(wp) == expected
    assert [len(expected[0]), len(expected[2]), len(readers)] == [1, 7, 2]
    assert not any(word in stored_bytes(wp) for word in (b"Tr0ub4dor", b"salaries", b"ACME-1234"))


def test_no_policy_acts_on_what_a_later_file_of_the_import_takes_back(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(coordinator, "BATCH", 1)
    list(codex_revert(repo, tmp_path / "t"))

    with under_auto(repo, monkeypatch) as wp:
        wp.transcripts.import_([tmp_path / "t"])

        assert_history_only(wp)
        assert not wp.history.list()


def test_a_reader_that_dies_stops_the_import_and_the_next_adds_the_rest(wp, history, readers):
    with pytest.raises(WaypostError, match=r"ended early.*Run the import again"):
        wp.transcripts.import_([history], on_progress=lambda *_: readers[1].kill())

    assert all(reader.poll() is not None for reader in readers)
    assert 0 < len(events_of(wp)) < 8
    wp.transcripts.import_([history])
    assert len(events_of(wp)) == 8


@pytest.mark.parametrize("program", ["missing-python", "silent-python"])
def test_an_import_that_can_start_no_reader_reads_by_itself(
    wp, history, readers, monkeypatch, tmp_path, program
):
    (tmp_path / "silent-python").write_text("#!/bin/sh\n")
    (tmp_path / "silent-python").chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(tmp_path / program))

    assert wp.transcripts.import_([history]).sessions == 4


def test_a_pattern_that_is_added_amid_an_import_holds_from_then_on(wp, history, readers):
    def add(done, _total):
        if not done:
            wp.configure("redaction.patterns", ["around"])

    wp.transcripts.import_([history], on_progress=add)

    assert {event.text for event in events_of(wp) if event.text} == {"Look [redacted:custom]"}


@pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")
def test_a_reader_runs_no_main_module_and_leaves_when_the_import_is_killed(
    repo, used_home, history, tmp_path
):
    (program := tmp_path / "program.py").write_text(UNGUARDED_PROGRAM)

    ran = subprocess.run([sys.executable, program, repo, history], capture_output=True, check=False)

    began, reader = ran.stdout.split()
    assert (began, ran.returncode) == (b"began", -signal.SIGKILL)
    deadline = time.monotonic() + 60
    while os.path.exists(f"/proc/{int(reader)}/exe"):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_reader_loads_nothing_of_the_store():
    code = "from waypost.hosts import reader_process, transcripts; transcripts.formats()"
    listing = f"{code}; import sys; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", listing], text=True).split()

    assert {"sqlalchemy", "pydantic"}.isdisjoint(loaded)
