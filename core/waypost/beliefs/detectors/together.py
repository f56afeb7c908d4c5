"""Files that change together, session after session."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from waypost.beliefs.detectors.attempts import edited_files, is_in_project, is_test_file
from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.model import Kind
from waypost.events.model import Event
from waypost.events.vocabulary import EventType

MOST_FILES = 4
"""In a larger change, any two files may meet."""
SESSIONS_NEEDED = 3
NEVER_LISTED = 10**9

_PAIR = "together"
_ALONE = "edited"
_PROSE = frozenset({".md", ".mdx", ".rst"})
_GOES_WITH_ANYTHING = re.compile(
    r"(?i)(?:^|/)(?:readme|changelog|claude|agents|todo|plan|notes)[^/]*$|lock\b|\.sum$|[`\t]"
)


def changed_together(event: Event, before: Sequence[Event]) -> Iterator[Finding]:
    if event.type is not EventType.FILE_MODIFIED:
        return
    seen = edited_files(before)
    new = [path for path in event.files if path not in seen]
    is_small = len(seen) + len(new) <= MOST_FILES
    for path in filter(_counts, new[:MOST_FILES]):
        yield _finding(event, f"{_ALONE}\t{path}", "", NEVER_LISTED)
        for other in filter(_counts, seen if is_small else ()):
            first, second = sorted((PurePosixPath(path), PurePosixPath(other)))
            if first.stem == second.stem and first.parent == second.parent:
                continue  # cart.h and cart.cpp
            # Neighbours of one sort, or a document, may only be where a long task is going on.
            neighbours = (first.parent, first.suffix) == (second.parent, second.suffix)
            doubtful = neighbours or not _PROSE.isdisjoint((first.suffix, second.suffix))
            claim = f"`{first}` and `{second}` change together: when you edit one, check the other."
            topic = f"{_PAIR}\t{first}\t{second}"
            yield _finding(event, topic, claim, SESSIONS_NEEDED + doubtful)
        seen.append(path)


def tallies_behind(topic: str) -> list[str]:
    """For a pair's stored topic, those under which each of its files is counted alone."""
    label, *paths = topic.split("\t")
    is_pair = label == f"{Kind.CONVENTION} {_PAIR}"
    return [f"{Kind.CONVENTION} {_ALONE}\t{path}" for path in paths] if is_pair else []


def _counts(path: str) -> bool:
    return is_in_project(path) and not is_test_file(path) and not _GOES_WITH_ANYTHING.search(path)


def _finding(event: Event, topic: str, claim: str, listed_from: int) -> Finding:
    return Finding(
        kind=Kind.CONVENTION,
        claim=claim,
        evidence=(event,),
        strength=0.2,
        topic=topic,
        part=topic,
        listed_from=listed_from,
    )
