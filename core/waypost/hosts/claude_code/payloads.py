"""What Claude Code sends to a hook."""

from __future__ import annotations

from waypost.events.arguments import SHELL, first_text, kind_of
from waypost.hook import dialect
from waypost.hook.dialect import Dialect, Report, as_object, as_text, number_after
from waypost.hosts.claude_code import HOST

TYPE_CHECKING = False
if TYPE_CHECKING:
    from waypost.hook.dialect import Json


class ClaudeCode(Dialect):
    host = HOST
    moments = {**Dialect.moments, "PostToolUseFailure": dialect.AFTER_TOOL}  # noqa: RUF012
    most_characters = 10_000
    instruction_files = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
    project_variable = "CLAUDE_PROJECT_DIR"

    def read_result(self, report: Report, payload: Json) -> None:
        response = as_object(payload.get("tool_response"))
        if report.event == "PostToolUseFailure":
            code, report.output = number_after("Exit code", first_text(payload, "error"))
            report.exit_code, report.outcome = code, dialect.FAILED
        elif kind_of(report.tool) == SHELL and response:
            streams = (first_text(response, "stdout"), first_text(response, "stderr"))
            report.output = "\n".join(filter(None, streams))
            if not (response.get("backgroundTaskId") or report.input.get("run_in_background")):
                report.exited(0)
        else:
            report.output, report.outcome = as_text(payload.get("tool_response")), dialect.OK
            report.created = response.get("type") == "create"
            # An approved plan and the person's answers come back in the response.
            report.input |= {key: response[key] for key in ("plan", "answers") if response.get(key)}
        if payload.get("is_interrupt") or response.get("interrupted"):
            report.outcome = dialect.INTERRUPTED


DIALECT = ClaudeCode()
