"""The commands that build, test and lint this project."""

import re
from collections.abc import Iterator, Sequence

from waypost.beliefs.detectors.attempts import (
    edited_files,
    folder_of,
    is_reusable,
    main_step,
    spelled,
    steps_of,
)
from waypost.beliefs.detectors.faults import setup_fault
from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.model import Kind
from waypost.events.commands import Purpose, Step
from waypost.events.model import Event

STRENGTH = 0.5
MOST_OPTIONS = 4
"""With more, a command was put together for one occasion."""

_DOES = {
    Purpose.TEST: "Run the tests",
    Purpose.LINT: "Lint the code",
    Purpose.TYPECHECK: "Check types",
    Purpose.FORMAT: "Format the code",
    Purpose.BUILD: "Build the project",
    Purpose.VERIFY: "Run the checks",
}
_SUITE = re.compile(r"\b(?:unit|integration|e2e|smoke|browser|ci)\b")  # test:integration
_ONE_PART = re.compile(r" (?:--filter|--package|-pl?|-m)[ =](?!pytest|unittest|mypy|ruff|build)")
_ONE_FILE = frozenset("gcc g++ cc c++ clang clang++ rustc javac kotlinc py_compile".split())


def working_commands(event: Event, before: Sequence[Event]) -> Iterator[Finding]:
    if not event.command:
        return
    activation = ""
    for step in steps_of(event):
        if step.text.endswith("bin/activate"):
            activation = f"{step.text} && "
        if step.purpose not in _DOES or step.family in _ONE_FILE:
            continue
        command = activation + spelled(step)
        if not is_reusable(command) or command.count(" -") > MOST_OPTIONS:
            continue
        if event.failed and not _counts_against(step, event, before):
            continue
        folder = folder_of(step, before)
        is_partial = bool(_ONE_PART.search(command))
        place = f" in `{folder}`" if folder else ""
        yield Finding(
            kind=Kind.COMMAND,
            claim=f"{_job(step)} with `{command}`{place}.",
            evidence=(event,),
            strength=_strength(command, is_narrow=is_partial or bool(folder)),
            topic=step.family,
            part=step.family,
            listed_from=2 if is_partial else 1,
            setback=event.failed,
            command=f"cd {folder} && {command}" if folder else command,
        )


def _strength(command: str, *, is_narrow: bool) -> float:
    """The variants of a command are one candidate, worded by the plainest that covers most."""
    words = command.split()
    frills = len(words) - 2 * words.count("./...") + sum("/" in word for word in words) / 2
    return STRENGTH - frills / 1000 - (0.02 if is_narrow else 0)


def _job(step: Step) -> str:
    suite = step.purpose is Purpose.TEST and _SUITE.search(step.family)
    return f"Run the {suite[0].replace('ci', 'CI')} tests" if suite else _DOES[step.purpose]


def _counts_against(step: Step, failure: Event, before: Sequence[Event]) -> bool:
    """A check that finds fault with fresh edits is doing its job."""
    return step == main_step(failure) and bool(setup_fault(failure) or not edited_files(before))
