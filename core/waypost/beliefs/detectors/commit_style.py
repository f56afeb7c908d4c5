"""The style that commit messages keep to, session after session."""

import re
from collections.abc import Iterator, Sequence

from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.model import Kind
from waypost.events.commands import parse_command
from waypost.events.model import Event
from waypost.events.vocabulary import Outcome

SESSIONS_NEEDED = 3

_STYLES = {
    "conventional": (
        re.compile(r"(?:feat|fix|docs|chore|refactor|test|ci|build|perf|style)(?:\(.+\))?!?: "),
        "Write commit subjects as Conventional Commits, such as `fix: …` or `feat(scope): …`.",
    ),
    "ticket": (
        re.compile(r"\[?[A-Z]{2,10}-\d+\b"),
        "Start each commit subject with the key of its ticket.",
    ),
}


def commit_style(event: Event, _before: Sequence[Event]) -> Iterator[Finding]:
    if "commit" not in event.command or event.outcome is not Outcome.OK:
        return
    subject = parse_command(event.command).commit_message
    if not subject or subject.startswith(("Merge ", "Revert ")):
        return
    for name, (pattern, claim) in _STYLES.items():
        departs = not pattern.match(subject)
        yield Finding(
            kind=Kind.CONVENTION,
            claim=claim,
            evidence=(event,),
            strength=0.4,
            topic=f"commits {name}",
            part=name,
            listed_from=SESSIONS_NEEDED,
            setback=departs,
            withdraws=departs,
        )
