"""The events in CSM's rows: those of its agentbook, and the messages that it keeps as memories."""

import re
from datetime import datetime

from waypost.events.model import Draft
from waypost.events.vocabulary import Actor, EventType, Outcome
from waypost.store.columns import digest
from waypost.text import one_line
from waypost.transfer.csm_rows import Row

HOST = "csm"

_ALIKE = (
    "session_start session_end file_read file_created file_modified file_deleted command_result "
    "decision failed_approach test_run verification_evidence commit branch_change milestone note "
    "blocker_resolved"
)
_EVENT_TYPES = {name: EventType(name) for name in _ALIKE.split()} | {
    "command_run": EventType.COMMAND_RESULT,
    "blocker_identified": EventType.BLOCKER_FOUND,
    "goal_achieved": EventType.GOAL_ACHIEVED,
    "goal_set": EventType.GOAL_SET,
    # An agent words these, so they are not the user's own, which the policy `auto` would promote.
    "user_correction": EventType.NOTE,
}
_BOOKKEEPING = ("csm_recall", "csm_injection", "rule_activated", "rule_deactivated")
_OUTCOMES = {"success": Outcome.OK, "error": Outcome.FAILED}
"""Of the tool, not of a command that it ran: CSM says `success` when it is given no exit code."""
_ANY_CALL = (EventType.NOTE, EventType.FAILED_APPROACH)
"""What CSM calls the use of a tool that it does not know, and of any tool that failed."""
_STANDING = (EventType.BLOCKER_FOUND, EventType.GOAL_SET, EventType.DECISION)
_WORKSPACE = re.compile(r"\[WORKSPACE\]([/\\](?=[\w.]))?")
_SPEAKER = re.compile(r"(?:\[CONV\]\s)?\[(assistant|user)\] ")


def reason_to_leave_out(row: Row) -> str:
    name = row.word("event_type")
    if row.metadata.word("tool").startswith("csm_"):
        return "CSM's own bookkeeping: its tools"
    if name in _EVENT_TYPES:
        return ""
    why = "CSM's own bookkeeping" if name in _BOOKKEEPING else "an unknown event type"
    return f"{why}: {one_line(name, 40)}"


def event_of(row: Row, folder: str, otherwise: datetime) -> Draft:
    name, tool = row.word("event_type"), row.metadata["tool"]
    key = row["event_id"] or repr([row[n] for n in ("occurred_at", "summary", "command")])
    outcome, code = _OUTCOMES.get(row.word("result"), Outcome.NONE), row.metadata.number("exitcode")
    summary = _in_project(row["summary"])
    # A call's summary is the tool's name and the start of what it printed.
    printed = summary.partition(": ")[2] if tool else "" if outcome else row["result"]
    error = _in_project(row.metadata["error"])
    return Draft(
        host=HOST,
        session=_session(row, folder),
        type=_type_of(row, _EVENT_TYPES[name]),
        at=row.time("occurred_at") or otherwise,
        key=repr((row["project_id"], key)),
        call_id="start" if name == "session_start" else key,
        actor=Actor.USER if row.word("actor") == Actor.USER else Actor.AGENT,
        text="" if tool else summary,
        tool=tool,
        command=_in_project(row["command"]),
        output=printed if error in printed else f"{error}\n{printed}".strip(),
        outcome=outcome,
        exit_code=int(code) if code is not None and abs(code) <= 2**32 else None,
        files=tuple(map(_in_project, row.texts("files"))),
        folder=folder,
        source_id=row["event_id"] or None,
    )


def is_message(memory: Row) -> bool:
    return "full-transcript" in memory.texts("tags") or memory.metadata["fulltranscript"] == "True"


def message_of(memory: Row, name: str, folder: str, otherwise: datetime) -> Draft:
    """The user's is a note: CSM does not say whether a person typed it."""
    speaker = _SPEAKER.match(memory["content"])
    is_users = (speaker[1] if speaker else memory.metadata["role"]) == "user"
    return Draft(
        host=HOST,
        session=_session(memory, folder),
        type=EventType.NOTE if is_users else EventType.ASSISTANT_MESSAGE,
        at=memory.time("created_at") or otherwise,
        key=name,
        actor=Actor.USER if is_users else Actor.AGENT,
        text=_in_project(memory["content"][speaker.end() if speaker else 0 :]),
        folder=folder,
    )


def _type_of(row: Row, kind: EventType) -> EventType:
    if kind in _ANY_CALL and (row.metadata["tool"] or row.word("result") in _OUTCOMES):
        return EventType.COMMAND_RESULT if row["command"] else EventType.TOOL_CALL
    is_over = kind in _STANDING and row.word("status") in ("resolved", "superseded")
    return EventType.NOTE if is_over else kind


def _session(row: Row, folder: str) -> str:
    return row["session_id"] or f"agentbook-{digest(folder).hex()[:8]}"


def _in_project(text: str) -> str:
    """CSM writes `[WORKSPACE]` for the project's folder."""
    return _WORKSPACE.sub(lambda found: "" if found[1] else ".", text)
