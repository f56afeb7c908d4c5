"""The commands that build, test and lint this project."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from waypost.beliefs.detectors.attempts import (
    edited_files,
    folder_of,
    is_proof,
    is_reusable,
    main_step,
    spelled,
    steps_of,
)
from waypost.beliefs.detectors.faults import setup_fault
from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.model import Kind
from waypost.events.commands import Purpose, Step, parse_command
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
_TOOLCHAINS = {
    program: toolchain
    for toolchain, programs in {
        "js": """npm pnpm yarn bun npx bunx node deno turbo nx jest vitest mocha tsc eslint biome
            prettier""",
        "python": """python python3 uv uvx poetry pipenv pdm hatch pytest tox nox ruff flake8 pylint
            black isort mypy pyright ty""",
        "go": "go gofmt gofumpt goimports golangci-lint staticcheck gotestsum",
        "rust": "cargo rustfmt",
        "jvm": "mvn mvnw gradle gradlew sbt",
        "any": "make just task mise",
    }.items()
    for program in programs.split()
}
_PLAIN_TASK = re.compile(r"[a-z]+")  # `test` stands for every test; `test:e2e` for some


@dataclass(frozen=True, slots=True)
class Job:
    """What a command is for, as far as another command could stand in for it."""

    purpose: str
    folder: str
    toolchain: str
    name: str
    is_task: bool

    def covers(self, other: "Job") -> bool:
        """Two tasks of the project's own are both worth knowing; a tool behind one is not."""
        if other.is_task or (self.is_task and not _PLAIN_TASK.fullmatch(self.name)):
            return False
        return self.toolchain in ("any", other.toolchain)


def job_of(command: str) -> Job | None:
    step = next((s for s in parse_command(command).steps if s.purpose in _DOES), None)
    if step is None:
        return None
    program = step.words[0].rpartition("/")[2]
    is_task = step.family in step.words[1:] and step.family not in _TOOLCHAINS
    is_task = is_task and program not in ("npx", "bunx", "uv", "uvx", "python", "python3")
    return Job(_job(step), step.folder, _TOOLCHAINS.get(program, program), step.family, is_task)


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
        if not (event.failed or is_proof(event, step)):
            continue
        if event.failed and not _counts_against(step, event, before):
            continue
        folder = folder_of(step, before)
        is_tried_out = _is_written_here(step, before)
        is_partial = bool(_ONE_PART.search(command))
        place = f" in `{folder}`" if folder else ""
        yield Finding(
            kind=Kind.COMMAND,
            claim=f"{_job(step)} with `{command}`{place}.",
            evidence=(event,),
            strength=_strength(command, is_narrow=is_partial or bool(folder)),
            topic=step.family,
            part=step.family,
            listed_from=2 if is_partial or is_tried_out else 1,
            setback=event.failed,
            command=f"cd {folder} && {command}" if folder else command,
        )


def _strength(command: str, *, is_narrow: bool) -> float:
    """The variants of a command are one candidate, worded by the plainest that covers most."""
    words = command.split()
    frills = len(words) - 2 * words.count("./...") + sum("/" in word for word in words) / 2
    return STRENGTH - frills / 1000 - (0.02 if is_narrow else 0)


def _is_written_here(step: Step, before: Sequence[Event]) -> bool:
    """A script that the agent has just worked on may serve one investigation."""
    scripts = tuple(word.removeprefix("./") for word in step.words[:2] if "." in word[1:])
    is_script = scripts and step.family.endswith(tuple(s.rpartition("/")[2] for s in scripts))
    return bool(is_script) and any(path.endswith(scripts) for path in edited_files(before))


def _job(step: Step) -> str:
    suite = step.purpose is Purpose.TEST and _SUITE.search(step.family)
    return f"Run the {suite[0].replace('ci', 'CI')} tests" if suite else _DOES[step.purpose]


def _counts_against(step: Step, failure: Event, before: Sequence[Event]) -> bool:
    """A check that finds fault with fresh edits is doing its job."""
    return step == main_step(failure) and bool(setup_fault(failure) or not edited_files(before))
