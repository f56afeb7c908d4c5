"""What the user has to ask for, in whatever words, after the agent has changed the code."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from waypost.beliefs.detectors.attempts import (
    edited_files,
    is_reusable,
    is_test_file,
    main_step,
    spelled,
    steps_of,
)
from waypost.beliefs.detectors.claims import respelled
from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.detectors.instructions import is_typed, laid_down
from waypost.beliefs.detectors.sentences import typed_sentences
from waypost.beliefs.detectors.subjects import last_turn
from waypost.beliefs.model import Kind
from waypost.events.commands import CHECKS, Purpose, parse_command
from waypost.events.model import Event
from waypost.events.vocabulary import EDITS

LONGEST_REMINDER = 160


@dataclass(frozen=True, slots=True)
class _Chore:
    wording: str
    """As a plain request, so that it adds up with one."""
    when: str
    asked: re.Pattern[str]
    done_in: re.Pattern[str] | None = None
    done_by: Purpose | None = None


def _upkeep(wording: str, nouns: str, files: str) -> _Chore:
    asked = rf"""(?ix) \b (?: add | write | update | needs? | missing | forg[oe]t | any | no
        | (?:is|are)\ there | where\S* | what\ about ) \ (?:(?!run)\S+\ ){{0,3}} (?:{nouns}) \b
        (?!\ (?:fail|pass|are|is|should|script))"""
    return _Chore(wording, "along with a change", re.compile(asked), re.compile(files, re.I))


def _check(wording: str, nouns: str, purpose: Purpose) -> _Chore:
    asked = rf"""(?ix) \b (?: (?:did|have)\ you | you\ (?:forgot|did\ ?n.?t|never)(?:\ to)? )
        \ (?:\S+\ ){{0,3}} (?:{nouns}) \b"""
    if purpose is not Purpose.TEST:  # "run the tests" is said in every project
        asked += rf"| \brun\ (?:\S+\ ){{0,2}} (?:{nouns}) \b"
    return _Chore(wording, "before calling a change done", re.compile(asked), done_by=purpose)


_CHORES = (
    _upkeep("Add tests", "tests?|specs?", r"test|spec"),
    _upkeep("Update the changelog", r"change\ ?log|release\ notes", r"change|news|release"),
    _upkeep("Add a changeset", "changesets?", r"\.changeset/"),
    _upkeep("Update the docs", "docs|documentation", r"docs?/|\.(?:mdx?|rst)$"),
    _upkeep("Update the README", "readme", "readme"),
    _upkeep("Add a migration", "migrations?", "migrat|alembic"),
    _check(
        "Run the tests", r"(?:run|ran)\ (?:\S+\ ){0,2}tests|test(?:ed)?\ (?:it|this)", Purpose.TEST
    ),
    _check("Run the linter", r"lint\w*|clippy|ruff|eslint|rubocop|checkstyle", Purpose.LINT),
    _check(
        "Run the formatter", r"formatter|\w*fmt|prettier|spotless\w*|clang-format", Purpose.FORMAT
    ),
    _check("Run the type checker", r"type.?check\w*|mypy|pyright|tsc", Purpose.TYPECHECK),
)
_DECLINES = re.compile(
    r"(?i)\b(?:do ?n['’o]*t(?! forget)|no need|without|skip|stop|always|never (?!ran))"
)
_RUN_A_TASK = re.compile(
    r"""(?ix) (?:[\w',]+\ ){0,4} (?:re-?)?run
    \ `?((?:make|just|task|rake|(?:npm|pnpm|yarn|bun|mise)(?:\ run)?|\./gradlew|go)\ [\w:-]+)`?
    (?:,?\ (?:too|again|first|please|pls|now))? \W*"""
)
_IS_AN_ERRAND = re.compile(r"deploy|release|publish|push|clean|reset|dev|start|serve")
_PROSE = re.compile(r"\.(?:mdx?|rst|txt)$")
_REPORTS_RED = re.compile(r"(?i)\b(?:fail(?:s|ing|ed)?|broke[n]?|red)\b")


def reminders(event: Event, before: Sequence[Event]) -> Iterator[Finding]:
    if event.command and event.failed:
        yield from _left_out_check(event, before)
    if not is_typed(event) or len(event.text) > LONGEST_REMINDER:
        return
    turn = last_turn(before)
    files = edited_files(turn)
    if all(_PROSE.search(path) or is_test_file(path) for path in files):
        return
    said = [respelled(each) for each in typed_sentences(event.text) if not _DECLINES.search(each)]
    if any(finding.listed_from == 1 for finding in laid_down(event, before)):
        return  # it is a candidate in the user's own words
    if tasks := list(_task_asked_for(event, said, turn)):
        yield from tasks
        return
    for chore in _CHORES:
        if any(map(chore.asked.search, said)) and not _was_done(chore, turn, files):
            yield Finding(
                kind=Kind.PREFERENCE,
                claim=f"{chore.wording} {chore.when}, without waiting to be asked.",
                evidence=(event,),
                strength=0.46,
                wording=chore.wording,
                part=chore.wording,
                listed_from=2,
            )


def _task_asked_for(event: Event, said: Sequence[str], turn: Sequence[Event]) -> Iterator[Finding]:
    """A task of the project's own, such as the one that generates code."""
    asked = next(filter(None, map(_RUN_A_TASK.fullmatch, said)), None)
    step = parse_command(asked[1]).main if asked else None
    if not step or step.purpose is Purpose.TEST or _IS_AN_ERRAND.search(step.family):
        return
    if not any(each.family == step.family for earlier in turn for each in steps_of(earlier)):
        yield Finding(
            kind=Kind.PREFERENCE,
            claim=f"Run `{step.text}` after a change, without waiting to be asked.",
            evidence=(event,),
            strength=0.46,
            topic=f"asked to run {step.family}",
            part="task",
            listed_from=2,
        )


def _was_done(chore: _Chore, turn: Sequence[Event], files: Sequence[str]) -> bool:
    if chore.done_in:
        return any(map(chore.done_in.search, files))
    return any(step.purpose is chore.done_by for event in turn for step in steps_of(event))


def _left_out_check(failure: Event, before: Sequence[Event]) -> Iterator[Finding]:
    """The agent's own checks passed, the user found another one failing, and so it does."""
    step, since = main_step(failure), last_turn(before)
    earlier = before[: len(before) - len(since)]
    if not (step and step.purpose in CHECKS and earlier) or step.targets:
        return
    report = earlier[-1]
    if len(report.text) > LONGEST_REMINDER or not _REPORTS_RED.search(report.text):
        return
    if any(event.type in EDITS or steps_of(event) for event in since):
        return
    last_edit = max((n for n, event in enumerate(earlier) if event.type in EDITS), default=None)
    checked = [
        each
        for event in (earlier[last_edit:] if last_edit is not None else ())
        for each in steps_of(event)
        if each.purpose in CHECKS
    ]
    command = spelled(step)
    if checked and is_reusable(command) and all(each.family != step.family for each in checked):
        yield Finding(
            kind=Kind.PITFALL,
            claim=f"Also run `{command}` before calling a change done:"
            " it can fail when the other checks pass.",
            evidence=(failure, report),
            strength=0.55,
            topic=f"left out {step.family}",
            part="left out",
        )
