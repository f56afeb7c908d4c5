"""What `wp.context` takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from waypost.compaction.parts import Json


@dataclass(frozen=True)
class Conversation:
    messages: Sequence[Json]
    session: str = ""
    """The host's name for it, if it is a session."""
    source: str = ""
    """The file or the host that it came from."""
    skipped: Sequence[str] = ()
    """What could not be read of it."""
    folders: Sequence[str] = ()
    """Those that its session worked in, the first one first."""


@dataclass(frozen=True)
class CompactionRun:
    """The audit of one compaction."""

    ref: str
    at: datetime
    session: str
    source: str
    live: bool
    strategy: str
    max_tokens: int
    before: int
    after: int
    reason: str
    removed: int

    @property
    def fits(self) -> bool:
        return self.after <= self.max_tokens


@dataclass(frozen=True)
class CacheEntry:
    """An event or a piece, as the cache lists it."""

    ref: str
    kind: str
    label: str
    tokens: int
    match: str = ""
    """For a search: the first line that matched."""
    line: int = 0


@dataclass(frozen=True)
class Fetched:
    ref: str
    label: str
    text: str
    first: int
    last: int
    """The numbers of its first and last line: the file's own, for a view of a file."""
    file: str = ""
    changed: bool = False
    """The file no longer has these lines; or it was asked for whole, and has others too."""
    fault: bool = False
    """It had been compacted away."""


@dataclass(frozen=True)
class Faults:
    """How often a session asked again for something that had been compacted away."""

    answered: int = 0
    changed: int = 0
    """It asked the cache for a file that had changed since."""
    reread: int = 0
    """It read a file again with its own tools, and got what it had had before."""

    @property
    def total(self) -> int:
        return self.answered + self.changed + self.reread
