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

_HOUSEKEEPING = re.compile(
    r"(?:git (?!submodule|lfs|config)|gh |kill|pkill|mkdir|touch|mv|cd|sed|perl|patch|echo|cat|tee)"
)
_SILENCES = re.compile(r"(?im)^\+.*(?:continue-on-error|allow_failure|\|\| true|skip_?tests)")
_CAUSE = re.compile(r"(?i)^(?!\W*fail).*(?:error|exception|not found)")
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
    if setup_fault(retry.failure):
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
        setting = _setting(edits[-1]) if len(files) == len(edits) == 1 else ""
        if _SILENCES.search(edits[-1].output):
            return None
        advice = f"set `{setting}` in {names}" if setting else f"correct the settings in {names}"
        return Remedy(advice, 0.55, edits)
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


def _setting(edit: Event) -> str:
    """The one line that an edit added, if it is a short assignment."""
    lines = edit.output.splitlines()
    old = {line[1:].strip(" ,") for line in lines if line.startswith("-")}
    new = [line[1:].strip(" ,") for line in lines if line.startswith("+")]
    added = [line for line in new if line and line not in old]
    is_setting = len(added) == 1 and re.fullmatch(r"[\w.\"'-]+ ?[=:] ?\S.{0,50}", added[0])
    return added[0] if is_setting and is_reusable(added[0]) else ""
