"""The words that describe an event."""

from enum import StrEnum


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
