"""Runs `waypost` in this process, with streams of its own."""

import io
import json
import sys
from dataclasses import dataclass

import pytest

from waypost_console.cli import run

on_first_use = pytest.mark.parametrize("used_home", [None], ids=["no store"])
"""For a test whose first command must find no home."""


@dataclass(frozen=True)
class Result:
    code: int
    out: str
    err: str


class Stream(io.TextIOWrapper):
    """A standard stream that is a pipe, or says that it is a terminal."""

    def __init__(self, content=b"", *, terminal):
        super().__init__(io.BytesIO(content), encoding="utf-8")
        self._terminal = terminal

    def isatty(self):
        return self._terminal

    def written(self):
        self.flush()
        return self.buffer.getvalue().decode()


class CommandLine:
    def __call__(self, *arguments, stdin="", terminal=False):
        given = Stream(stdin if isinstance(stdin, bytes) else stdin.encode(), terminal=terminal)
        out, err = Stream(terminal=terminal), Stream(terminal=terminal)
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as leaving:  # noqa: PT012
            for name, stream in (("stdin", given), ("stdout", out), ("stderr", err)):
                patch.setattr(sys, name, stream)
            run([str(argument) for argument in arguments])
        return Result(leaving.value.code, out.written(), err.written())

    def text(self, *arguments, **options):
        result = self(*arguments, **options)
        assert result.code == 0, result.err
        return result.out

    def json(self, *arguments, **options):
        return json.loads(self.text(*arguments, "--json", **options))

    def record(self, *events):
        return self.json("record", stdin="".join(json.dumps(event) + "\n" for event in events))
