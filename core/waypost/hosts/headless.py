"""Runs a host's own CLI as a plain chat model, under the login that the user already has.

Each host's `headless.py` has an `ask(room, question)` that turns off its tools, MCP servers and
hooks, and leaves no transcript.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from waypost.errors import ModelError
from waypost.events.jsonl import objects
from waypost.hook.main import NESTED
from waypost.text import one_line

_CHORE_SECONDS = 60
_LONGEST_OUTPUT = 4_000_000
_OF_THE_CALLING_SESSION = (
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_PROJECT_DIR",
    "GEMINI_CLI_IDE_WORKSPACE_PATH",
    "OPENCODE_SESSION_ID",
)


@dataclass(frozen=True)
class Question:
    role: str
    """One line, in place of the host's long system prompt."""
    text: str
    model: str
    seconds: int


@dataclass(frozen=True)
class Finished:
    status: int
    out: str
    err: str

    def value(self) -> Any:
        """Its output as one JSON value, after any lines of warnings; None if it is not that."""
        lines = self.out.splitlines()
        for start in (n for n, line in enumerate(lines) if line.startswith(("{", "["))):
            with suppress(ValueError):
                return json.loads("\n".join(lines[start:]))
        return None

    def objects(self) -> Iterator[dict[str, Any]]:
        """Its output as one JSON object a line."""
        return (value for _, value in objects(self.out.split("\n"), lambda *_: None))


@dataclass(frozen=True)
class Room:
    """A folder of Waypost's own to run in, away from any project's files and settings."""

    program: Path
    folder: Path

    def file(self, name: str, text: str) -> str:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return str(path)

    def run(
        self,
        *arguments: str,
        question: Question | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> Finished:
        """The question goes in on stdin, where no other user's `ps` shows it."""
        seconds = question.seconds if question else _CHORE_SECONDS
        inherited = {k: v for k, v in os.environ.items() if k not in _OF_THE_CALLING_SESSION}
        own = {NESTED: "1", "PWD": str(self.folder), "NO_COLOR": "1", **(variables or {})}
        # Files, not pipes: a child of the host that kept a pipe open would keep this waiting.
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            try:
                process = subprocess.Popen(
                    [self.program, *arguments],
                    cwd=self.folder,
                    env=inherited | own,
                    stdin=subprocess.PIPE,
                    stdout=out,
                    stderr=err,
                    start_new_session=True,
                )
            except OSError as error:
                raise ModelError(f"Cannot run {self.program}: {error.strerror}.") from error
            try:
                process.communicate(question.text.encode() if question else b"", seconds)
            except subprocess.TimeoutExpired:
                raise ModelError(
                    f"`{self.program.name}` gave no answer in {seconds} s. Check that it is signed "
                    "in and online, or raise distill.timeout_seconds."
                ) from None
            finally:
                _end(process)
            return Finished(process.returncode, _text(out), _text(err))

    def failure(self, finished: Finished, cause: object = "") -> ModelError:
        last_lines = " ".join((finished.err.strip() or finished.out).splitlines()[-3:])
        said = one_line(str(cause or last_lines)) or f"it exited with {finished.status}"
        return ModelError(
            f"`{self.program.name}` did not answer: {said[:2000].rstrip('.')}. "
            "Run it once yourself, to see that it is signed in and up to date."
        )


def _end(process: "subprocess.Popen[bytes]") -> None:
    """With all that it started."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    process.wait()


def _text(stream: IO[bytes]) -> str:
    stream.seek(0)
    return stream.read(_LONGEST_OUTPUT).decode("utf-8-sig", "replace")
