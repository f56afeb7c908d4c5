"""Names the change that lay between a failure and the attempt that got past it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from waypost.beliefs.detectors.attempts import (
    edited_files,
    folder_of,
    is_reusable,
    is_settings_file,
    spelled,
    steps_of,
)
from waypost.beliefs.detectors.faults import fault, is_slip, setup_fault
from waypost.events.commands import CHECKS, Purpose, Step
from waypost.events.model import Event
from waypost.events.vocabulary import TYPED

MOST_STEPS = 2
MOST_FILES = 2
MOST_SETTINGS = 2

_HOUSEKEEPING = re.compile(
    r"git (?!submodule|lfs|config)"
    r"|(?:gh|p?kill(?:all)?|mkdir|touch|mv|cd|sed|perl|patch|echo|cat|tee)\b"
)
_SILENCES = re.compile(r"(?im)^\+.*(?:continue-on-error|allow_failure|\|\| true|skip_?tests)")
_CAUSE = re.compile(r"(?i)^(?!\W*fail).*(?:error|exception|not found)")
_SYNTAX = re.compile(r"(?i)syntax|pars(?:e|ing)|invalid|unexpected|expected|malformed|duplicate")
_ADDS_A_DEPENDENCY = re.compile(
    r"(?:(?:npm|pnpm|yarn|bun) (?:add|install|i)|(?:uv|poetry|pdm|cargo|bundle) add|go get) "
)
_ASSIGNMENT = re.compile(r"([\w.\"'-]+) ?[=:] ?\S.{0,60}")
_DIRECTIVE = re.compile(r"[A-Z]{3,} \S.{0,70}|\w+ ?\(.{1,70}\)|<(\w[\w.-]*)>[^<]{1,40}</\1>")
_TABLE = re.compile(r"\[[\w.\"-]+\]")
_PREPARES = (Purpose.INSTALL, Purpose.BUILD)
_NARROWS = re.compile(
    r"--?(?:k|m|t|p|run|filter|ignore|deselect|exclude|skip\w*|no-verify|D\w*skip.*)"
)


@dataclass(frozen=True, slots=True)
class Retry:
    """A failure, and the next attempt at the same thing, which did not fail in that way."""

    failure: Event
    failed: Step
    between: Sequence[Event]
    event: Event
    step: Step
    earlier: Sequence[Event] = ()
    """What led up to the failure."""

    @property
    def fresh_edits(self) -> list[Event]:
        """Those that no run of this command had passed yet, and so may have caused the failure."""
        edits = []
        for event in reversed(self.earlier):
            if not event.failed and any(s.family == self.step.family for s in steps_of(event)):
                break
            if edited_files([event]):
                edits.append(event)
        return edits

    @property
    def edits(self) -> list[str]:
        return edited_files(self.between)

    @property
    def may_be_the_code(self) -> bool:
        return bool(self.edits) and not setup_fault(self.failure)


@dataclass(frozen=True, slots=True)
class Remedy:
    advice: str
    strength: float
    evidence: tuple[Event, ...] = ()
    command: str = ""
    only_with: str = ""
    """Set where it is a lesson only if another session needs this same change."""


def changed_command(retry: Retry) -> Remedy | None:
    """Another runner, a flag, a variable, or a step put in front."""
    was, now = retry.failed, retry.step
    earlier = {step.family for step in steps_of(retry.failure)}
    steps = list(steps_of(retry.event))
    lead = [s for s in steps[: steps.index(now)] if s.purpose in _PREPARES]
    lead = [s for s in lead if s.family not in earlier]
    added = set(spelled(now).split()) - set(spelled(was).split())
    dropped = set(spelled(was).split()) - set(spelled(now).split())
    if retry.may_be_the_code or not (added or lead or (dropped and setup_fault(retry.failure))):
        return None
    if not setup_fault(retry.failure):
        narrows = any(_NARROWS.fullmatch(word.partition("=")[0]) for word in added)
        if narrows or was.targets != now.targets or now.purpose not in (*CHECKS, Purpose.INSTALL):
            return None
    if retry.event.failed and not _is_named_or_enough(retry, added):
        return None
    command = " && ".join([*(spelled(step, whole=True) for step in lead), spelled(now)])
    return (
        Remedy(f"run `{command}` instead", 0.65, command=command) if is_reusable(command) else None
    )


def missing_step(retry: Retry) -> Remedy | None:
    """An install, a build or some other preparation."""
    if retry.may_be_the_code or (retry.event.failed and setup_fault(retry.event)):
        return None
    if not setup_fault(retry.failure) and any(event.type in TYPED for event in retry.between):
        return None  # the person may have mended it unseen
    done = {
        spelled(step, whole=True): (step, event)
        for event in retry.between
        if not event.failed
        for step in steps_of(event)
        if _prepares(step, retry)
    }
    likeliest = [text for text, (step, _) in done.items() if step.purpose in _PREPARES]
    chosen = likeliest or list(done)
    if not 0 < len(chosen) <= MOST_STEPS or not all(map(is_reusable, chosen)):
        return None
    command = " && ".join(chosen)
    evidence = tuple(done[text][1] for text in chosen)
    folder = folder_of(done[chosen[0]][0], retry.between)
    place = f" in `{folder}`" if folder else ""
    advice = f"run `{command}`{place} first"
    if added := [name for text in chosen for name in _dependencies_added(done[text][0])]:
        # It is in the manifest now. If the agent had just begun to use it, that was all there was.
        is_new = any(name in edit.output for name in added for edit in retry.fresh_edits)
        return Remedy(advice, 0.5, evidence, command, only_with=command if is_new else "")
    if setup_fault(retry.failure) or command in retry.failure.output:
        return Remedy(advice, 0.65, evidence, command)
    # A test that went green after some step may owe it nothing.
    doubtful = retry.failed.purpose is Purpose.TEST and not _CAUSE.search(fault(retry.failure))
    return Remedy(advice, 0.5, evidence, command, only_with=command if doubtful else "")


def other_folder(retry: Retry) -> Remedy | None:
    folder = folder_of(retry.step, retry.between)
    if retry.event.failed or retry.edits or not folder or retry.step.folder == retry.failed.folder:
        return None
    command = f"cd {folder} && {spelled(retry.step)}"
    return Remedy(f"run it from `{folder}`", 0.55, command=command)


def edited_file(retry: Retry) -> Remedy | None:
    """A change of settings is a lesson at once; a change of code, only if it recurs."""
    files = retry.edits
    if retry.event.failed or is_slip(retry.failure) or not 0 < len(files) <= MOST_FILES:
        return None
    names = " and ".join(f"`{path}`" for path in sorted(files))
    if any(path.startswith(("/", "~")) or ":" in path for path in files):
        return None
    edits = tuple(event for event in retry.between if edited_files([event]))[-MOST_FILES:]
    if all(map(is_settings_file, files)):
        if _SILENCES.search(edits[-1].output):
            return None
        change = _change(edits[-1]) if len(files) == 1 else ""
        advice = f"{change or 'correct the settings'} in {names}"
        is_own_slip = not set(files).isdisjoint(edited_files(retry.fresh_edits))
        is_vague = not change and bool(edits[-1].output)
        doubtful = is_vague or (
            is_own_slip and (not change or _SYNTAX.search(fault(retry.failure)))
        )
        return Remedy(advice, 0.55, edits, only_with=names if doubtful else "")
    if not set(files).isdisjoint(edited_files(retry.fresh_edits)):
        return None  # the agent mended what it had just broken
    return Remedy(f"look first at {names}, where it was fixed before", 0.45, edits, only_with=names)


REMEDIES: tuple[Callable[[Retry], Remedy | None], ...] = (
    changed_command,
    missing_step,
    other_folder,
    edited_file,
)
"""In the order in which they are believed."""


def _is_named_or_enough(retry: Retry, added: set[str]) -> bool:
    """A retry that also failed shows a fix if the error asked for it, or real work then began."""
    if not setup_fault(retry.failure):
        return False
    return not setup_fault(retry.event) or not added.isdisjoint(setup_fault(retry.failure).split())


def _prepares(step: Step, retry: Retry) -> bool:
    if step.family == retry.failed.family or _HOUSEKEEPING.match(step.text):
        return False
    if step.purpose in _PREPARES:
        return True
    if step.purpose is Purpose.FORMAT:
        return retry.failed.purpose in (Purpose.LINT, Purpose.VERIFY, Purpose.COMMIT)
    tidies_or_starts = step.purpose in (Purpose.OTHER, Purpose.DELETE)
    return (
        tidies_or_starts
        and not retry.edits
        and bool(setup_fault(retry.failure) or retry.failed.purpose in CHECKS)
    )


def _dependencies_added(step: Step) -> Sequence[str]:
    return step.targets if _ADDS_A_DEPENDENCY.match(step.text) else ()


def _change(edit: Event) -> str:
    """What an edit of a settings file did, if that is a line or two that can be quoted."""
    lines = edit.output.splitlines()
    old = {line[1:].strip(" ,") for line in lines if line.startswith("-")}
    new = [line[1:].strip(" ,") for line in lines if line.startswith("+")]
    added = [line for line in new if line not in old and re.match(r"(?!#|//).*\w", line)]
    tables = [line for line in added if _TABLE.fullmatch(line)]
    added = [line for line in added if line not in tables and not line.endswith(("{", ":"))]
    if not 0 < len(added) <= MOST_SETTINGS or len(tables) > 1 or not all(map(is_reusable, added)):
        return ""
    quoted = " and ".join(f"`{line}`" for line in added)
    if all(map(_ASSIGNMENT.fullmatch, added)):
        return f"set {quoted}" + "".join(f" under `{table}`" for table in tables)
    return f"put {quoted}" if all(map(_DIRECTIVE.fullmatch, added)) else ""
