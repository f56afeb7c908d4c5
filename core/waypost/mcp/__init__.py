"""The MCP server: a thin face of the API, for agents. Importing this does not load the SDK."""

import os
import sys
from pathlib import Path
from typing import IO, TextIO

from waypost.home import Home


def serve(home: Home, project: Path) -> None:
    """Answer one client on stdin and stdout until it closes stdin. It takes the process over."""
    requests, wire = _take_stdin(), _take_stdout()
    from waypost.mcp.server import run
    from waypost.mcp.watching import watching_pages

    with watching_pages(home, project):
        run(home, project, requests, wire)


def _take_stdin() -> IO[bytes]:
    """Keep the real stdin for the protocol, so that no child process reads from it."""
    requests = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return requests


def _take_stdout() -> TextIO:
    """Keep the real stdout for the protocol, and send descriptor 1 to stderr for good.

    The SDK does so only while it serves, which misses what a native library prints as it loads
    and what the C runtime flushes at exit.
    """
    elsewhere = os.dup(2) if sys.stderr else os.open(os.devnull, os.O_WRONLY)
    wire = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    os.dup2(elsewhere, 1)
    return wire
