"""Changes that a later session must know of: a new name, and a version that lives in two files."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from waypost.beliefs.detectors.attempts import is_settings_file
from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.model import Kind
from waypost.events.commands import parse_command
from waypost.events.model import Event
from waypost.events.vocabulary import EventType, Outcome

_NAME = r"`?([\w@][\w@./-]*\w)`?"
_RENAME = re.compile(  # "Rename the CLI package from shop-cli to shop"
    rf"(?i)\brenamed? (?:(?:the )?([\w ]{{3,30}}?) from )?{_NAME} to {_NAME}"
    r"(?=$|[,;(]| (?:and|for))"
)
_WIDELY_USED = re.compile(r"(?i)[@/-]|package|crate|module|service|command|binary|table|branch")
_VERSION = re.compile(r"(?<![\w.])v?(\d+\.\d+(?:\.\d+)?)(?![\w.])")


def renames(event: Event, _before: Sequence[Event]) -> Iterator[Finding]:
    """A committed rename of a package or the like; that of a function needs no remembering."""
    if "ename" not in event.command or event.outcome is not Outcome.OK:
        return
    match = _RENAME.search(parse_command(event.command).commit_message)
    if match and _WIDELY_USED.search(match[0]):
        what, old, new = match.groups()
        subject = f"The {what} `{old}`" if what else f"`{old}`"
        yield Finding(
            kind=Kind.FACT,
            claim=f"{subject} was renamed to `{new}`.",
            evidence=(event,),
            strength=0.5,
            topic=f"renamed {old} {new}",
            part="rename",
        )


def versions_kept_in_step(event: Event, before: Sequence[Event]) -> Iterator[Finding]:
    if not (bump := _bump(event)):
        return
    edits = {e.files[0]: e for e in (*before, event) if _bump(e) == bump}
    if len({PurePosixPath(path).name for path in edits}) > 1:
        # Only the first pair is named, so that each further file reinforces the one candidate.
        first, second = sorted(list(edits)[:2])
        yield Finding(
            kind=Kind.CONVENTION,
            claim=f"One version ({bump[1]}) is set in both `{first}` and `{second}`:"
            " change them together.",
            evidence=tuple(edits.values()),
            strength=0.5,
            topic=f"in step {first} {second}",
        )


def _bump(event: Event) -> tuple[str, str] | None:
    """The old and the new version, if that is all that an edit of a settings file changed."""
    if event.type is not EventType.FILE_MODIFIED or not event.output.startswith("-"):
        return None
    if not (event.files and is_settings_file(event.files[0])):
        return None
    lines = event.output.splitlines()
    old, new = (
        {version for line in lines if line.startswith(sign) for version in _VERSION.findall(line)}
        for sign in "-+"
    )
    gone, come = old - new, new - old
    return (gone.pop(), come.pop()) if len(gone) == len(come) == 1 else None
