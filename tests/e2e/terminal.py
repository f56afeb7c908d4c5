"""Runs a command in a terminal of its own, and answers its yes-or-no question once it is asked.

python terminal.py ANSWER COMMAND [ARGUMENT...]
"""

import os
import pty
import subprocess
import sys
from contextlib import suppress


def converse(command, answer, *, typed_ahead="", **options):
    """Returns the exit code, and all that was shown."""
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed_ahead.encode())
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(command, **streams, **options) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux says that the other end was closed
            while more := os.read(keyboard, 4096):
                shown += more
                if shown.endswith(b"[y/N] "):
                    os.write(keyboard, f"{answer}\n".encode())
    os.close(keyboard)
    return process.returncode, shown.decode()


if __name__ == "__main__":
    code, shown = converse(sys.argv[2:], sys.argv[1])
    sys.stdout.buffer.write(shown.encode())
    sys.exit(code)
