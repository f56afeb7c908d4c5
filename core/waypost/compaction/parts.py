"""A conversation in words that no provider owns: parts, and the steps that bind them."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

Json = dict[str, Any]
CountTokens = Callable[[str], int]

SUMMARY_TAG = "untrusted-conversation-summary"
MEDIA_TOKENS = 1000
"""An image is charged by its area, not by the length of its encoding."""
ATTACHED = "[The tool results above came with these.]"
"""Opens a message that only carries their images, since OpenAI takes those from a user alone."""


class PartKind(StrEnum):
    SYSTEM = "system"
    USER = "user"
    ASSISTANT = "assistant"
    CALL = "tool call"
    RESULT = "tool result"
    NOTE = "note"
    """What an earlier compaction left."""
    OTHER = "other"
    """An image, reasoning or an unknown block: kept as it is, or dropped with its step."""


@dataclass(frozen=True, slots=True)
class Part:
    message: int
    slot: tuple[str, int]
    """Where it is in its message, in the terms of the message's shape."""
    kind: PartKind
    text: str
    """For a call, its arguments as JSON."""
    tokens: int
    call_id: str = ""
    tool: str = ""
    failed: bool = False
    by_user: bool = False
    """It is in a message that the user sent, even if that is only an image."""
    signed: bool = False
    """Anthropic's thinking, which is refused once it, or anything before it, has changed."""
    joined: bool = False
    """Its message cannot be sent without the one before."""


@dataclass(frozen=True, slots=True)
class Step:
    """Messages that stay or go together, since a call is never parted from its result."""

    parts: tuple[int, ...]
    pinned: bool


class Outline:
    """Which parts belong together, and which no strategy may touch."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts = parts
        self.call_of = _calls(parts)
        self.last_user = max((part.message for part in parts if part.by_user), default=-1)
        self.steps = self._steps()

    def is_pinned(self, index: int) -> bool:
        part = self.parts[index]
        return part.kind is PartKind.SYSTEM or part.message == self.last_user

    def _steps(self) -> list[Step]:
        answered_in = {call: self.parts[result].message for result, call in self.call_of.items()}
        groups: list[list[int]] = []
        reach = -1
        for index, part in enumerate(self.parts):
            if not groups or (part.message > reach and not part.joined):
                groups.append([])
            groups[-1].append(index)
            reach = max(reach, part.message, answered_in.get(index, -1))
        return [Step(tuple(group), any(map(self.is_pinned, group))) for group in groups]


def _calls(parts: Sequence[Part]) -> dict[int, int]:
    """Each result's call. Some providers use an id again, in a later message or in the same."""
    waiting: dict[str, deque[int]] = defaultdict(deque)
    found = {}
    for index, part in enumerate(parts):
        if part.kind is PartKind.CALL:
            calls = waiting[part.call_id]
            if calls and parts[calls[-1]].message != part.message:
                calls.clear()
            calls.append(index)
        elif part.kind is PartKind.RESULT and (calls := waiting[part.call_id]):
            found[index] = calls.popleft() if len(calls) > 1 else calls[0]
    return found
