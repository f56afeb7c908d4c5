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
MOST_WORDS = 10

_DOES = {
    Purpose.TEST: "Run the tests",
    Purpose.LINT: "Lint the code",
    Purpose.TYPECHECK: "Check types",
    Purpose.FORMAT: "Format the code",
    Purpose.BUILD: "Build the project",
    Purpose.VERIFY: "Run the checks",
}
_SUITE = re.compile(r"tests?[:_-]([\w:-]+)")  # test:integration
_ONE_PART = re.compile(r" (?:--filter|--package|-pl?|-m)[ =](?!pytest|unittest|mypy|ruff|build)")
_ONE_FILE = frozenset("gcc g++ cc c++ clang clang++ rustc javac kotlinc py_compile".split())


def working_commands(event: Event, before: Sequence[Event]) -> Iterator[Finding]:
    if not event.command:
        return
    for step in steps_of(event):
        if step.purpose not in _DOES or step.family in _ONE_FILE:
            continue
        command = spelled(step)
        if not is_reusable(command) or (event.failed and not _counts_against(step, event, before)):
            continue
        folder = folder_of(step, before)
        words = len(command.split())
        is_partial = bool(_ONE_PART.search(command)) or words > MOST_WORDS
        place = f" in `{folder}`" if folder else ""
        # The variants of one command are one candidate, and the plainest of them words it.
        frills = min(words, MOST_WORDS) + MOST_WORDS * (is_partial + bool(folder))
        yield Finding(
            kind=Kind.COMMAND,
            claim=f"{_job(step)} with `{command}`{place}.",
            evidence=(event,),
            strength=STRENGTH - frills / 1000,
            topic=step.family,
            part=step.family,
            listed_from=2 if is_partial else 1,
            setback=event.failed,
            command=f"cd {folder} && {command}" if folder else command,
        )


def _job(step: Step) -> str:
    suite = step.purpose is Purpose.TEST and _SUITE.fullmatch(step.family)
    return f"Run the {suite[1]} tests" if suite else _DOES[step.purpose]


def _counts_against(step: Step, failure: Event, before: Sequence[Event]) -> bool:
    """A check that finds fault with fresh edits is doing its job."""
    return step == main_step(failure) and bool(setup_fault(failure) or not edited_files(before))
