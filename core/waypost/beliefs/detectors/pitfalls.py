"""What keeps going wrong: a broken command, a flaky check, a rule that new code trips."""

import re
from collections.abc import Iterator, Sequence

from waypost.beliefs.detectors.attempts import (
    edited_files,
    is_reusable,
    main_step,
    spelled,
    steps_of,
)
from waypost.beliefs.detectors.faults import (
    failed_test,
    fault,
    is_slip,
    is_weather,
    setup_fault,
    with_error,
)
from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.detectors.fixes import retries
from waypost.beliefs.detectors.remedies import Retry
from waypost.beliefs.model import Kind
from waypost.events.commands import CHECKS, Purpose, Step
from waypost.events.model import Event
from waypost.events.vocabulary import TYPED, EventType

LOOP = 3
"""So many equal failures in one conversation are worth listing without a second session."""
SESSIONS_FOR_A_RULE = 3

_LINT_RULE = re.compile(  # F401 unused import; message (errcheck); clippy::unwrap_used
    r"^([A-Z]{1,4}\d{3,4})\b|\((?!typecheck)([a-z][\w/@-]{3,})\)$|(clippy::\w+)"
)
_MAY_BE_FLAKY = (Purpose.TEST, Purpose.BUILD, Purpose.VERIFY)
_JUDGE_THE_CODE = (Purpose.TYPECHECK, Purpose.FORMAT, Purpose.LINT, Purpose.BUILD, Purpose.VERIFY)
_MENDS_AS_IT_FAILS = re.compile(r"pre-commit|prek|lefthook|lint-staged|fix|--write|snapshot")
_ACTING_TOOL = re.compile(r"(?i)^task$|agent|^mcp|patch|stdin")
_VERSION_CONTROL = re.compile(r"(?:git|gh|glab|jj|hg)\b")


def pitfalls(event: Event, before: Sequence[Event]) -> Iterator[Finding]:
    if not event.command:
        return
    if event.failed:
        yield from _failed_again(event, before)
        return
    for retry in retries(event, before):
        yield from _no_longer_failing(retry, before)
        yield from _flaky(retry)


def _failed_again(event: Event, before: Sequence[Event]) -> Iterator[Finding]:
    step = main_step(event)
    if not (step and event.signatures) or is_slip(event):
        return
    if is_weather(event) and step.purpose not in CHECKS:
        return
    if _VERSION_CONTROL.match(step.family) and not setup_fault(event):
        return  # a conflict or a rejected push tells of that day's branches
    error = with_error(event)
    linter = next((s for s in steps_of(event) if s.purpose is Purpose.LINT), None)
    if linter and (rule := _LINT_RULE.search(event.signatures[0])):
        step, name = linter, next(filter(None, rule.groups()))
        detail = error and f", failing{error}"
        claim = f"New code keeps breaking the `{name}` rule of `{spelled(step)}`{detail}."
        topic, listed_from = f"rule {name}", SESSIONS_FOR_A_RULE
    else:
        if not error or (edited_files(before) and _is_of_the_code(step, event)):
            return
        claim = f"`{spelled(step)}` keeps failing{error}."
        repeats = sum(e.failed and e.signatures == event.signatures for e in before) + 1
        stuck = repeats >= LOOP and (setup_fault(event) or not edited_files(before))
        topic, listed_from = _topic(step, event), 1 if stuck else 2
    if is_reusable(spelled(step)):
        yield Finding(
            kind=Kind.PITFALL,
            claim=claim,
            evidence=(event,),
            strength=0.45,
            topic=topic,
            listed_from=listed_from,
            command=spelled(step),
            signatures=event.signatures,
        )


def _flaky(retry: Retry) -> Iterator[Finding]:
    command, error = spelled(retry.step), with_error(retry.failure)
    if _is_unchanged(retry) and is_reusable(command):
        claim = f"`{command}` is flaky: it can fail{error} and then pass unchanged."
        if any("sandbox" in event.text for event in retry.between):
            claim = f"`{command}` can fail{error} inside the agent's sandbox, and pass outside it."
        elif test := failed_test(retry.failure):
            claim = f'`{command}` is flaky: "{test}" can fail and then pass unchanged.'
        yield Finding(
            kind=Kind.PITFALL,
            claim=claim,
            evidence=(retry.failure, retry.event),
            strength=0.5,
            topic=f"flaky {fault(retry.failure)}",
            part="flaky",
            command=command,
            signatures=retry.failure.signatures,
        )


def _no_longer_failing(retry: Retry, before: Sequence[Event]) -> Iterator[Finding]:
    """A pass answers every way in which the command has failed since it last passed."""
    for earlier in reversed(before):
        step = main_step(earlier)
        if step is None or step.family != retry.failed.family:
            continue
        if not earlier.failed:
            return
        topic = _topic(step, earlier)
        yield Finding(
            kind=Kind.PITFALL,
            claim="",
            evidence=(retry.event,),
            strength=0,
            topic=topic,
            part=topic,
            setback=True,
            withdraws=True,
        )


def _topic(step: Step, failure: Event) -> str:
    return f"{step.family} {fault(failure)}"


def _is_unchanged(retry: Retry) -> bool:
    """The person may have changed something unseen, so a turn of theirs counts as a change."""
    acted = any(event.type in TYPED or steps_of(event) for event in retry.between)
    acted = acted or any(map(_may_change_files, retry.between))
    was, now = retry.failed, retry.step
    # Running only the test that failed is a retry too.
    names_it = now.targets and all(_last_part(t) in failed_test(retry.failure) for t in now.targets)
    same_targets = was.targets == now.targets or bool(names_it)
    same_steps = [(spelled(s), s.folder) for s in steps_of(retry.failure)] == [
        (spelled(s), s.folder) for s in steps_of(retry.event)
    ]
    is_check = now.purpose in _MAY_BE_FLAKY and not _MENDS_AS_IT_FAILS.search(now.text)
    is_retry = same_steps and same_targets and not is_slip(retry.failure)
    return is_check and is_retry and not acted and not retry.edits


def _may_change_files(event: Event) -> bool:
    return event.type is EventType.TOOL_CALL and bool(_ACTING_TOOL.search(event.tool))


def _last_part(target: str) -> str:
    return re.split(r"::|#", target)[-1] or target


def _is_of_the_code(step: Step, failure: Event) -> bool:
    """What a compiler or a formatter says of fresh edits is alike in every session."""
    return step.purpose in _JUDGE_THE_CODE and not setup_fault(failure)
