"""When a rule or a promoted belief is brought up in a running session."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from waypost.errors import InputError
from waypost.redaction.redactor import Redactor
from waypost.store.tables.decided import VerdictRow

_END_OF_GLOB = "\n"
"""A verdict's `path` holds a scope as whole lines. A trigger's glob is stripped, so has no end."""


@dataclass(frozen=True)
class Trigger:
    """A tool call fires it if every part that is given matches."""

    tool: str = ""
    path: str = ""
    """A glob, such as `migrations/*.py`."""
    command: str = ""
    """A regular expression that is searched for in a shell command."""

    def __bool__(self) -> bool:
        return bool(self.tool or self.path or self.command)

    def __str__(self) -> str:
        parts = (("using", self.tool), ("touching", self.path), ("running", self.command))
        return " and ".join(f"{verb} `{value}`" for verb, value in parts if value)

    def stored(self, redactor: Redactor) -> dict[str, str]:
        """Its columns, checked and redacted."""
        columns = {name: redactor.text(part.strip()) for name, part in vars(self).items()}
        try:
            re.compile(columns["command"])
        except re.error as error:
            raise InputError(
                f"The command trigger is not a regular expression: {error}. "
                "Put a backslash before characters that are meant literally."
            ) from error
        return columns


NO_TRIGGER = Trigger()


def stored_scope(globs: Iterable[str]) -> str:
    return "".join(glob + _END_OF_GLOB for glob in globs)


def scope_in(verdict: VerdictRow) -> tuple[str, ...]:
    is_scope = verdict.path.endswith(_END_OF_GLOB)
    return tuple(verdict.path.split(_END_OF_GLOB)[:-1]) if is_scope else ()


def trigger_in(verdict: VerdictRow) -> Trigger:
    """What is set besides a scope."""
    return Trigger(verdict.tool, "" if scope_in(verdict) else verdict.path, verdict.command)
