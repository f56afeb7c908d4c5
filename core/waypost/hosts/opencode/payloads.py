"""What Waypost's OpenCode plugin sends to the hook: the shared shape, with OpenCode's results."""

from __future__ import annotations

from waypost.events.arguments import first_text
from waypost.hook import dialect
from waypost.hook.dialect import Dialect, Report, as_object, as_text
from waypost.hosts.opencode import HOST

TYPE_CHECKING = False
if TYPE_CHECKING:
    from waypost.hook.dialect import Json


class OpenCode(Dialect):
    host = HOST
    listens_before_tools = False

    def read_result(self, report: Report, payload: Json) -> None:
        if error := first_text(payload, "error"):
            report.output, report.outcome = error, dialect.FAILED
            return
        metadata = as_object(as_object(payload.get("tool_response")).get("metadata"))
        report.output, report.outcome = as_text(payload.get("tool_response")), dialect.OK
        report.created = False in (metadata.get("exists"), metadata.get("existed"))
        report.exited(metadata.get("exit"))


DIALECT = OpenCode()
