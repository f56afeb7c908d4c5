"""Commands that run in the background report their end later, in another tool's result."""

import re

from waypost.events.model import Draft
from waypost.events.vocabulary import EventType, Outcome
from waypost.hosts.tools import Call

_STARTED = re.compile(r"running in (?:the )?background with ID: ([\w-]+)")
_TASK_ID = re.compile(r"<task-id>([\w-]+)</task-id>")
_EXIT_CODE = re.compile(r"(?:<exit_code>|exit code )(-?\d{1,10})")
_STOPPED = re.compile(r"<status>(?:killed|stopped)</status>")
_FRAME = re.compile(r"(?m)^<(\w+)>[^<\n]*</\1>\n*|^</?(?:output|stdout|stderr)>\n*")


class BackgroundCommands:
    def __init__(self) -> None:
        self._running: dict[str, str] = {}

    def follow(self, draft: Draft, call: Call, text: str) -> None:
        """Note a start, or turn the poll that saw the end into the command's result."""
        if draft.command and (started := _STARTED.search(text[:200])):
            self._running[started[1]] = draft.command
            draft.outcome, draft.exit_code = Outcome.NONE, None
        elif call.name in ("TaskOutput", "BashOutput"):
            status = text[:400].partition("<output>")[0].partition("<stdout>")[0]
            if self._finish(draft, call.text("task_id", "bash_id"), status):
                draft.text, draft.output = "", _FRAME.sub("", draft.output)

    def notified(self, draft: Draft, notification: str) -> bool:
        """Fill in `draft` if the notification is the first word of a command's end."""
        task = _TASK_ID.search(notification)
        return task is not None and self._finish(draft, task[1], notification)

    def _finish(self, draft: Draft, task: str, status: str) -> bool:
        codes = _EXIT_CODE.findall(status)  # the agent's own name for the command comes first
        if not codes or task not in self._running:
            return False
        draft.type, draft.command = EventType.COMMAND_RESULT, self._running.pop(task)
        draft.exit_code, draft.outcome = int(codes[-1]), Outcome.NONE
        if _STOPPED.search(status):
            draft.exit_code, draft.outcome = None, Outcome.INTERRUPTED
        return True
