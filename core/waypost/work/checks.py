"""Runs of tests, linters and builds, and when a later run is the newer word on an earlier one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from waypost.events.commands import CHECKS, Command, Purpose, Step
from waypost.events.model import Event
from waypost.events.vocabulary import EventType
from waypost.text import one_line

_LONGEST_COMMAND = 100
_MOST_CULPRITS = 12
_FAILING_LINE = re.compile(r"(?im)^.{0,40}\b(?:fail|error).{0,200}")
_TEST_OR_FILE = re.compile(r"[\w/.-]*(?:[Tt]est|[Ss]pec|/)[\w/.:-]*")

_TEST_FILE = re.compile(r"(?i)(?:^|/)(?:test_[^/]*\.\w+|[^/]*[._](?:test|spec)\.\w+)")


@dataclass(frozen=True, slots=True)
class Check:
    ref: str
    at: datetime
    command: str
    family: str
    purpose: Purpose
    passed: bool
    targets: tuple[str, ...] = ()
    """The tests or files that it was limited to."""
    error: str = ""
    culprits: tuple[str, ...] = ()
    """The tests and files that its failure named."""


def checks_in(event: Event, command: Command) -> list[Check]:
    steps = [step for step in command.steps if step.purpose in CHECKS]
    if event.type is EventType.TEST_RUN and not steps and command.main:
        steps = [command.main]
    if not event.failed:
        return [_check(event, step, [step]) for step in steps]
    # Which step of a chain failed is unknown; it is mended once its last step passes.
    return [_check(event, steps[-1], steps)] if steps else []


def settles(later: Check, earlier: Check) -> bool:
    if later.at < earlier.at:
        return False
    if later.command == earlier.command:
        return True
    return _checks_the_same(later, earlier) and covers(later.targets, earlier)


def _checks_the_same(later: Check, earlier: Check) -> bool:
    """A task called just `test` runs some test tool; `test:e2e` is a check of its own."""
    if later.family == earlier.family:
        return True
    if ":" in later.family + earlier.family or not later.passed:
        return False
    is_task = later.purpose.value in (later.family, earlier.family)
    return later.purpose is Purpose.VERIFY or (is_task and later.purpose is earlier.purpose)


def covers(targets: Sequence[str], failed: Check) -> bool:
    """Whether a run of these tests takes in all that failed. One says nothing of another."""
    wanted = [target.strip("./^$") for target in targets]
    files = [name for name in failed.culprits if _TEST_FILE.search(name)]
    if files and all("/" in target or "." in target for target in wanted):
        return not wanted or all(any(t in name or name in t for t in wanted) for name in files)
    named = " ".join((*failed.targets, *failed.culprits))
    return not wanted or any(target in named for target in wanted)


def _check(event: Event, step: Step, chain: list[Step]) -> Check:
    command = " && ".join(link.text for link in chain)
    if len(command) > _LONGEST_COMMAND:
        command = " && ".join(link.canonical for link in chain)
    blamed = " ".join(_FAILING_LINE.findall(event.output)) if event.failed else ""
    return Check(
        ref=event.ref,
        at=event.at,
        command=one_line(command, _LONGEST_COMMAND),
        family=step.family,
        purpose=step.purpose,
        passed=not event.failed,
        targets=step.targets[:_MOST_CULPRITS],
        error=event.error,
        culprits=tuple(dict.fromkeys(_TEST_OR_FILE.findall(blamed)))[:_MOST_CULPRITS],
    )
