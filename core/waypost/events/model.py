"""An event on its way in (`Draft`) and as stored (`Event`)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from waypost.events.authorship import is_all_typed
from waypost.events.vocabulary import (
    RETRACTED,
    TYPED,
    VOUCHED,
    Actor,
    Channel,
    Cue,
    EventType,
    Outcome,
    Retraction,
)
from waypost.refs import RefKind


@dataclass(slots=True, kw_only=True)
class Draft:
    """What a host reported, before it is redacted, classified and stored."""

    host: str
    session: str
    type: EventType
    at: datetime
    key: str
    """Names this report within its host and channel: the same key is stored once."""
    aliases: tuple[str, ...] = ()
    """Other keys that it may be stored under: by a fork's copy of it, or an earlier release."""
    call_id: str = ""
    """What a hook and a transcript both call this event; without it, they are matched by text."""
    echo: bool = False
    """Repeats an earlier draft: its key is remembered, and no event is stored."""
    actor: Actor = Actor.AGENT
    thread: str = ""
    """The subagent that it belongs to; empty in the main conversation."""
    text: str = ""
    output: str = ""
    tool: str = ""
    command: str = ""
    exit_code: int | None = None
    outcome: Outcome = Outcome.NONE
    files: tuple[str, ...] = ()
    folder: str = ""
    branch: str = ""
    details: dict[str, Any] = field(default_factory=dict)
    source_id: str | None = None
    transcript_id: int | None = None
    line: int | None = None
    arguments: dict[str, Any] | None = None
    """A tool's own, for compacting a transcript. They are never stored."""

    def rewind(self) -> None:
        self.details[RETRACTED] = Retraction.REWOUND.value


@dataclass(frozen=True, slots=True)
class Event:
    """One thing that happened. Long `text` and `output` are excerpts: see `Events.whole`."""

    id: int
    project_id: int
    session_id: int | None
    session: str
    host: str
    thread: str
    type: EventType
    at: datetime
    actor: Actor
    summary: str
    text: str
    output: str
    shortened: bool
    tool: str
    command: str
    exit_code: int | None
    outcome: Outcome
    branch: str
    files: tuple[str, ...]
    signatures: tuple[str, ...]
    details: Mapping[str, Any]
    channel: Channel
    source_id: str | None
    transcript: str | None
    line: int | None

    @property
    def ref(self) -> str:
        return RefKind.EVENT.ref(self.id)

    @property
    def failed(self) -> bool:
        return self.outcome is Outcome.FAILED

    @property
    def retraction(self) -> str:
        """Why it is only history: "rewound" or "not typed". Empty for most."""
        return str(self.details.get(RETRACTED, ""))

    @property
    def stands(self) -> bool:
        """False for what was rewound, or only seemed typed. Nothing learns or resumes from it."""
        if RETRACTED in self.details:
            return False
        is_prompt = self.type in TYPED and self.channel in (Channel.HOOK, Channel.TRANSCRIPT)
        is_doubted = is_prompt and self.details.keys().isdisjoint((VOUCHED, "question"))
        return not is_doubted or is_all_typed(self.text)

    @property
    def error(self) -> str:
        """The line of a failure's output that says what went wrong."""
        return str(self.details.get("error", ""))

    @property
    def cue(self) -> Cue:
        return Cue(self.details.get("cue", ""))

    @property
    def origin(self) -> str:
        """The place that it came from: `file:line`, or the channel."""
        return f"{self.transcript}:{self.line}" if self.transcript else self.channel.value
