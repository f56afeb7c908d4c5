"""Memories as their readers see them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from waypost.errors import InputError
from waypost.events.own_text import strip_own_text
from waypost.kinds import RefKind
from waypost.limits import LONGEST_MEMORY, MOST_TAGS
from waypost.redaction.redactor import Redactor
from waypost.text import one_line, printable

EPISODE_IMPORTANCE = 0.3


class MemoryType(StrEnum):
    PREFERENCE = "preference"
    LESSON = "lesson"
    DECISION = "decision"
    EPISODIC = "episodic"
    PROCEDURAL = "procedural"
    CONCEPT = "concept"
    CODE = "code"
    CONFIG = "config"
    ERROR = "error"
    REPO = "repo"
    WORKSPACE = "workspace"
    CONVERSATION = "conversation"
    CONTINUITY = "continuity"


class MemoryStatus(StrEnum):
    ACTIVE = "active"
    ARCHIVED = "archived"
    SUPERSEDED = "superseded"
    MERGED = "merged"


class EntityKind(StrEnum):
    FILE = "file"
    FUNCTION = "function"
    ERROR = "error"
    TOOL = "tool"
    DEPENDENCY = "dependency"


class MemoryRelation(StrEnum):
    CAUSAL = "causal"
    """What it links to is its cause."""
    REFERENCE = "reference"
    SHARED_ENTITY = "shared entity"
    TEMPORAL = "temporal"
    """Saved just before or after it."""


@dataclass(frozen=True)
class Entity:
    kind: EntityKind
    name: str


@dataclass(frozen=True)
class MemoryLink:
    relation: MemoryRelation
    ref: str
    about: str = ""
    """The entity that the two share."""
    incoming: bool = False


@dataclass(frozen=True)
class Memory:
    ref: str
    """`m31`; for the episode that a session was distilled into, that session's."""
    text: str
    type: MemoryType
    status: MemoryStatus
    tags: tuple[str, ...]
    importance: float
    confidence: float
    reinforcements: int
    entities: tuple[Entity, ...]
    created_at: datetime
    author: str
    session: str = ""
    branch: str = ""
    evidence: tuple[str, ...] = ()
    links: tuple[MemoryLink, ...] = ()
    """Those that someone made. `Memories.links` adds those that follow from its content."""
    replaced_by: str | None = None

    @property
    def is_episode(self) -> bool:
        """It is derived from its session, and so cannot be changed."""
        return self.ref.startswith(RefKind.SESSION)


# --- Checks what a caller gives for a memory, and puts it in the form that is stored.


def checked_text(text: str, redactor: Redactor) -> str:
    valid = text.encode("utf-8", "replace").decode().lstrip("\ufeff").replace("\r\n", "\n")
    if len(valid) > LONGEST_MEMORY:
        raise InputError(
            f"The memory has {len(valid):,} characters, and {LONGEST_MEMORY:,} is the most. "
            "Shorten it, or make it a page: see `waypost pages init`."
        )
    # Escape codes go first: one inside a secret would hide it from redaction.
    if not (kept := redactor.text(printable(strip_own_text(valid))).strip()):
        raise InputError("The memory is empty. Write what should be remembered.")
    return kept


def checked_type(name: str) -> MemoryType:
    try:
        return MemoryType(name.strip().lower())
    except ValueError:
        raise InputError(
            f"{one_line(name, 40)!r} is not a type of memory. Use {', '.join(MemoryType)}."
        ) from None


def checked_tags(tags: Iterable[str], redactor: Redactor) -> list[str]:
    """`#Deploy` and `deploy` are one tag, and `a,b` is two."""
    given = ",".join([tags] if isinstance(tags, str) else tags)
    parts = redactor.text(given.encode("utf-8", "replace").decode()).split(",")
    kept = list(dict.fromkeys(filter(None, map(tag_of, parts))))
    if len(kept) > MOST_TAGS:
        raise InputError(f"That is {len(kept)} tags, and {MOST_TAGS} is the most. Leave some out.")
    return kept


def tag_of(tag: str) -> str:
    return one_line(tag, 60).removeprefix("#").casefold()


def checked_share(value: float, what: str) -> float:
    if math.isnan(value) or not 0 <= value <= 1:
        raise InputError(f"The {what} is {value:g}. Give a number from 0 to 1, such as 0.8.")
    return float(value)
