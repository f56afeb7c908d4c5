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
from waypost.beliefs.detectors.faults import fault, is_slip, setup_fault, with_error
from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.detectors.fixes import retries
from waypost.beliefs.detectors.remedies import Retry
from waypost.beliefs.model import Kind
from waypost.events.commands import CHECKS, Purpose, Step
from waypost.events.model import Event
from waypost.events.vocabulary import TYPED

LOOP = 3
"""So many equal failures in one conversation are worth listing without a second session."""
SESSIONS_FOR_A_RULE = 3

_LINT_RULE = re.compile(  # F401 unused import; message (errcheck); clippy::unwrap_used
    r"^([A-Z]{1,4}\d{3,4})\b|\((?!typecheck)([a-z][\w/@-]{3,})\)$|(clippy::\w+)"
)
_COMES_AND_GOES = re.compile(r"(?:git|gh|glab) (?:pr checks|run|merge|rebase|stash|cherry-pick)")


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
    if not (step and event.signatures) or is_slip(event) or _COMES_AND_GOES.match(step.family):
        return
    error = with_error(event)
    linter = next((s for s in steps_of(event) if s.purpose is Purpose.LINT), None)
    if linter and (rule := _LINT_RULE.search(event.signatures[0])):
        step, name = linter, next(filter(None, rule.groups()))
        claim = f"New code keeps breaking the `{name}` rule of `{spelled(step)}`, failing{error}."
        topic, listed_from = f"rule {name}", SESSIONS_FOR_A_RULE
    else:
        claim = f"`{spelled(step)}` keeps failing{error}."
        repeats = sum(e.failed and e.signatures == event.signatures for e in before) + 1
        stuck = repeats >= LOOP and (setup_fault(event) or not edited_files(before))
        topic, listed_from = _topic(step, event), 1 if stuck else 2
    if error and is_reusable(spelled(step)):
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
        yield Finding(
            kind=Kind.PITFALL,
            claim=f"`{command}` is flaky: it can fail{error} and then pass unchanged.",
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
    same_line = steps_of(retry.failure) == steps_of(retry.event)
    is_check = retry.step.purpose in CHECKS and not is_slip(retry.failure)
    return is_check and same_line and not acted and not retry.edits
