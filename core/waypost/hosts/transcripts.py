"""What the importer needs to know about a host."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from waypost.events.jsonl import OnSkip
from waypost.events.model import Draft


@dataclass(frozen=True)
class Header:
    """What a transcript's first lines say about it."""

    folder: str
    """Where the session was started; empty if the file does not say."""
    started: datetime | None
    is_subagent: bool = False


@dataclass(frozen=True)
class TranscriptFormat:
    host: str
    usual_place: Callable[[], Iterable[Path]]
    """Every transcript that the host keeps on this machine."""
    header: Callable[[Path], Header | None]
    """None for a file that is not in this format."""
    read: Callable[[Path, OnSkip], Iterator[Draft]]
