"""An event on its way in (`Draft`) and as stored (`Event`)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from waypost.events.authorship import is_all_typed
from waypost.kinds import RefKind
from waypost.text import estimate_tokens

# --- The words that describe an event.


class EventType(StrEnum):
    SESSION_START = "session_start"
    SESSION_END = "session_end"
    USER_MESSAGE = "user_message"
    ASSISTANT_MESSAGE = "assistant_message"
    FILE_READ = "file_read"
    FILE_CREATED = "file_created"
    FILE_MODIFIED = "file_modified"
    FILE_DELETED = "file_deleted"
    COMMAND_RESULT = "command_result"
    TEST_RUN = "test_run"
    TOOL_CALL = "tool_call"
    DECISION = "decision"
    USER_CORRECTION = "user_correction"
    FAILED_APPROACH = "failed_approach"
    VERIFICATION_EVIDENCE = "verification_evidence"
    COMMIT = "commit"
    BRANCH_CHANGE = "branch_change"
    GOAL_SET = "goal_set"
    GOAL_ACHIEVED = "goal_achieved"
    RULE_ON = "rule_on"
    RULE_OFF = "rule_off"
    BLOCKER_FOUND = "blocker_found"
    BLOCKER_RESOLVED = "blocker_resolved"
    RECALL = "recall"
    INJECTION = "injection"
    COMPACTION = "compaction"
    MILESTONE = "milestone"
    NOTE = "note"
    PROPOSAL = "proposal"
    READING = "reading"
    PAGE_CHANGED = "page_changed"


TYPED = frozenset({EventType.USER_MESSAGE, EventType.USER_CORRECTION})
"""What a person wrote."""

BOOKKEEPING = frozenset(
    {
        EventType.SESSION_START,
        EventType.SESSION_END,
        EventType.INJECTION,
        EventType.RECALL,
        EventType.PROPOSAL,
        EventType.READING,
        EventType.PAGE_CHANGED,
    }
)
"""What says nothing about the work, and so never changes a brief."""

EDITS = frozenset({EventType.FILE_CREATED, EventType.FILE_MODIFIED, EventType.FILE_DELETED})


class Actor(StrEnum):
    USER = "user"
    AGENT = "agent"
    SUBAGENT = "subagent"
    HOST = "host"
    OPERATOR = "operator"


class Outcome(StrEnum):
    NONE = ""
    """Not an attempt, or one whose end was not seen."""
    OK = "ok"
    FAILED = "failed"
    REFUSED = "refused"
    """Never ran: the user, a hook or the host's permissions stopped it."""
    INTERRUPTED = "interrupted"


class Channel(StrEnum):
    """The way by which an event reached Waypost."""

    TRANSCRIPT = "transcript"
    HOOK = "hook"
    RECORD = "record"
    JOURNAL = "journal"
    OPERATOR = "operator"


RETRACTED, VOUCHED = "retracted", "seen_typed"
"""Keys of `details`: a `Retraction`, and that the host saw a message typed, however it looks."""
USED, WINDOW = "context_tokens", "context_window"
"""An event's details: the size of the request that led to it, and the most that there may be."""
MODEL_WINDOW = "model_window"
"""What the model's name implies, for when the host does not say."""
LARGE_WINDOW = 1_000_000


class Retraction(StrEnum):
    """Why an event is history only."""

    REWOUND = "rewound"
    """The conversation was taken back to before it."""
    NOT_TYPED = "not typed"
    """It was stored as the user's, and its transcript shows that it is not."""


class Cue(StrEnum):
    """The circumstances of a typed message, kept as `details["cue"]`."""

    NONE = ""
    INTERRUPT = "interrupt"
    """The first message after the user stopped the agent."""
    REJECTION = "rejection"
    """The reason for refusing a tool call, or the first message after that."""
    QUEUED = "queued"
    """Sent while the agent was still working."""
    ANSWER = "answer"
    """Typed in reply to the agent's `details["question"]`."""
    CHOICE = "choice"
    """One of the agent's own options for `details["question"]`, picked rather than typed."""
    COMMAND = "command"
    """A slash command and its arguments."""


# --- An event on its way in (`Draft`) and as stored (`Event`).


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
    redactions: dict[str, Any] | None = None
    """The fields that redaction changes, with their new values, if that was worked out ahead.

    The recorder trusts it, so whoever changes a text of the draft afterwards must clear it.
    """

    def rewind(self) -> None:
        self.details[RETRACTED] = Retraction.REWOUND.value


@dataclass(frozen=True)
class Skip:
    """Input that was left out: `count` lines of `file` for one reason, the first at `line`."""

    file: str
    line: int
    reason: str
    count: int = 1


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
    def recorded_tokens(self) -> int:
        """An estimate for its words and output."""
        return estimate_tokens(self.text + self.command + self.output)

    @property
    def request_tokens(self) -> int:
        """The size of the request to the model, if the host reported it; otherwise 0."""
        used = self.details.get("context_tokens")
        return used if isinstance(used, int) else 0

    @property
    def cue(self) -> Cue:
        return Cue(self.details.get("cue", ""))

    @property
    def origin(self) -> str:
        """The place that it came from: `file:line`, or the channel."""
        return f"{self.transcript}:{self.line}" if self.transcript else self.channel.value


OPERATOR_HOST = "waypost"


@dataclass(frozen=True)
class Author:
    """The session of the agent that is writing, as its host names it."""

    host: str = OPERATOR_HOST
    session: str = ""
    thread: str = ""


UNKNOWN = Author()


@dataclass(frozen=True)
class Place:
    host: str
    session: str
    project_id: int
    folder: str


def is_message(event: Event) -> bool:
    """What the user and the agent said to each other: no tool block, and no subagent."""
    return not event.thread and (event.type in TYPED or event.type is EventType.ASSISTANT_MESSAGE)
