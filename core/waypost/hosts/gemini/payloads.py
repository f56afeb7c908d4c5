"""What Gemini CLI sends to a hook."""

from __future__ import annotations

import json
import os

from waypost.events.arguments import SHELL, first_text, kind_of
from waypost.hook import dialect
from waypost.hook.dialect import Dialect, Report, as_object, as_text, number_after
from waypost.hosts.gemini import HOST

TYPE_CHECKING = False
if TYPE_CHECKING:
    from waypost.hook.dialect import Json

_TAIL = 65_536
_SILENCE = "[no response text]"
_TRAILERS = ("Exit Code:", "Signal:", "Error:", "Background PIDs:", "Process Group PGID:")


class Gemini(Dialect):
    host = HOST
    moments = {  # noqa: RUF012
        "SessionStart": dialect.START,
        "BeforeAgent": dialect.PROMPT,
        "BeforeTool": dialect.BEFORE_TOOL,
        "AfterTool": dialect.AFTER_TOOL,
        "AfterAgent": dialect.REPLY,
        "PreCompress": dialect.COMPACTION,
        "SessionEnd": dialect.END,
    }
    instruction_files = ("GEMINI.md",)
    listens_before_tools = False
    restarts_after_compaction = False
    project_variable = "GEMINI_PROJECT_DIR"

    def read(self, payload: Json) -> Report | None:
        report = super().read(payload)
        # The automatic event fires at every turn, before Gemini knows whether it will compress.
        if report and report.moment == dialect.COMPACTION and report.cause != "manual":
            return None
        if report and report.moment == dialect.REPLY:
            report.text = _last_reply(report.text, first_text(payload, "transcript_path"))
        return report

    def read_result(self, report: Report, payload: Json) -> None:
        response = as_object(payload.get("tool_response"))
        output = as_text(response.get("llmContent"))
        if kind_of(report.tool) == SHELL:
            code, report.output = unwrap_shell(output)
            if not report.input.get("is_background"):
                report.exited(code or 0)
        else:
            report.output, report.outcome = unwrap(output), dialect.OK
        if response.get("error") and not report.exit_code:
            report.exit_code, report.outcome = None, dialect.FAILED

    def deny(self, report: Report, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}


def _last_reply(turn: str, transcript: str) -> str:
    """The payload joins all that the agent said in a turn. The transcript has each part alone."""
    if "\n" not in turn or not os.path.isfile(transcript):
        return "" if turn == _SILENCE else turn
    try:
        with open(transcript, "rb") as stream:
            stream.seek(max(os.fstat(stream.fileno()).st_size - _TAIL - 6 * len(turn), 0))
            tail = stream.read().decode("utf-8", "replace")
        last = json.JSONDecoder().raw_decode(tail.rpartition('"content":')[2].lstrip())[0]
    except (OSError, ValueError):
        return turn
    reply = last.strip() if isinstance(last, str) else ""
    return reply if reply and turn.rstrip().endswith(reply) else turn


def unwrap(output: str) -> str:
    if not output.startswith("<untrusted_context>\n"):
        return output
    return output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")


def unwrap_shell(output: str) -> tuple[int | None, str]:
    """The exit code among the lines that Gemini adds below a command's output, and the output."""
    text, code = unwrap(output), None
    if text.startswith("Command: "):
        text = "Output: " + text.partition("\nOutput: ")[2] if "\nOutput: " in text else text
    body, _, last = text.rpartition("\n")
    while body and last.startswith(_TRAILERS):
        if last.startswith("Error:") and last != "Error: (none)":
            break
        code = number_after("Exit Code", last)[0] if code is None else code
        text = body
        body, _, last = text.rpartition("\n")
    text = text.removeprefix("Output: ")
    return code, "" if text == "(empty)" else text


DIALECT = Gemini()
