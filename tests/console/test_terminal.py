"""The program itself in a pseudo-terminal, which Textual starts otherwise than under a pilot."""

import os
import select
import subprocess
import sys

import pytest

from waypost import Status

pty = pytest.importorskip("pty", reason="needs a POSIX terminal")


def read_until(terminal, words):
    seen = b""
    while words.encode() not in seen:
        assert select.select([terminal], [], [], 60)[0], f"never saw {words!r} in {seen!r}"
        seen += os.read(terminal, 65536)


def test_the_program_takes_keys_from_a_terminal_and_quits_cleanly(wp, repo, claims):
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    command = [sys.executable, "-m", "waypost_console"]
    program = subprocess.Popen(command, cwd=repo, env=os.environ | {"TERM": "xterm"}, **streams)
    try:
        read_until(ours, "4 candidates")
        os.write(ours, b"3px")
        read_until(ours, "Rejected b2")
        os.write(ours, b"q")
        read_until(ours, "\x1b[?1049l")  # back on the shell's own screen
        assert program.wait(60) == 0
    finally:
        program.kill()
        os.close(ours)
        os.close(theirs)
    assert [belief.ref for belief in wp.beliefs.list(Status.PROMOTED)] == ["b1"]
