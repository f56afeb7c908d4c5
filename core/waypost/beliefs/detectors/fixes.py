"""This error, then this change, and then the same command got past it."""

from collections.abc import Iterator, Sequence

from waypost.beliefs.detectors.attempts import is_proof, is_reusable, main_step, spelled, steps_of
from waypost.beliefs.detectors.faults import fault, setup_fault, with_error
from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.detectors.remedies import REMEDIES, Remedy, Retry
from waypost.beliefs.model import Kind
from waypost.beliefs.planted_text import was_dictated
from waypost.events.commands import CHECKS, Purpose, Step, parse_command
from waypost.events.model import Event
from waypost.events.vocabulary import TYPED, Outcome

SUBSTITUTE_WITHIN = 4
"""Another tool stands in for one that failed only if it is tried within so many events."""

_WRITES = frozenset({"PATCH", "POST", "PUT"})


def fixes(event: Event, before: Sequence[Event]) -> Iterator[Finding]:
    if not event.command:
        return
    for retry in retries(event, before):
        if remedy := next(filter(None, (name(retry) for name in REMEDIES)), None):
            yield from _fix(retry, remedy, before)
            return
    if retry_with_other := _substitution(event, before):
        yield from _fix(retry_with_other, _other_tool(retry_with_other.step), before)


def retries(event: Event, before: Sequence[Event]) -> Iterator[Retry]:
    """For each step of a command, the failure just before it, if that fault is now gone."""
    if not steps_of(event):
        return
    failures = [
        (index, step)
        for index, earlier in enumerate(before)
        if earlier.outcome is Outcome.FAILED and earlier.signatures and (step := main_step(earlier))
    ]
    if not failures:
        return
    for step in steps_of(event):
        index, failed = next((f for f in reversed(failures) if _same(f[1], step)), (0, None))
        if failed is None or fault(before[index]) in event.signatures:
            continue
        if not (event.failed or is_proof(event, step)):
            continue
        between = before[index + 1 :]
        if not any(_same(other, step) for later in between for other in steps_of(later)):
            yield Retry(before[index], failed, between, event, step, before[:index])


def _same(one: Step, other: Step) -> bool:
    """A script's family is its interpreter, so there the script must match as well."""
    if one.family != other.family:
        return False
    return one.purpose is not Purpose.OTHER or one.targets[:1] == other.targets[:1]


def _substitution(event: Event, before: Sequence[Event]) -> Retry | None:
    """A tool that could not work here, and the one that did its job straight afterwards."""
    recent = before[-SUBSTITUTE_WITHIN:]
    failure = next((e for e in reversed(recent) if e.command or e.type in TYPED), None)
    if event.outcome is not Outcome.OK or not (failure and failure.failed and setup_fault(failure)):
        return None
    failed, step = main_step(failure), _acting_step(event)
    if not (failed and step) or failed.family == step.family:
        return None
    same_job = failed.purpose is step.purpose and step.purpose in (*CHECKS, Purpose.INSTALL)
    same_subject = any(
        target in (*other.split("/"), other) for target in failed.targets for other in step.targets
    )
    return Retry(failure, failed, (), event, step) if same_job or same_subject else None


def _acting_step(event: Event) -> Step | None:
    step = parse_command(event.command).main
    changes_things = step and (step.purpose is not Purpose.INSPECT or _WRITES & set(step.words))
    return step if changes_things else None


def _other_tool(step: Step) -> Remedy:
    command = spelled(step)
    if step.purpose in (Purpose.OTHER, Purpose.INSPECT):
        command = " ".join([step.family, *(f"-X {verb}" for verb in _WRITES & set(step.words))])
    return Remedy(f"use `{command}` instead", 0.6, command=command)


def _fix(retry: Retry, remedy: Remedy, before: Sequence[Event]) -> Iterator[Finding]:
    failure, failed = retry.failure, retry.failed
    attempt = spelled(failed) if is_reusable(spelled(failed)) else failed.family
    if not is_reusable(attempt) or (remedy.command and not is_reusable(remedy.command)):
        return
    if was_dictated(remedy.command or remedy.advice, before):
        return
    yield Finding(
        kind=Kind.FIX,
        claim=f"When `{attempt}` fails{with_error(failure)}, {remedy.advice}.",
        evidence=(failure, *remedy.evidence, retry.event),
        strength=remedy.strength,
        topic=f"{fault(failure)} {remedy.only_with}".strip(),
        listed_from=2 if remedy.only_with else 1,
        command=remedy.command or attempt,
        signatures=failure.signatures,
    )
