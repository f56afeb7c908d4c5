"""Makes a report into a record for the spool. Secrets go before it is written."""

from __future__ import annotations

from waypost.events import arguments
from waypost.limits import LONGEST_CAPTURED
from waypost.redaction.redactor import Redactor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from waypost.hook.dialect import Json, Report

LONGEST = LONGEST_CAPTURED


def redactor_for(settings: Json) -> Redactor:
    return Redactor(
        settings["redaction.patterns"],
        emails=settings["redaction.emails"],
        phones=settings["redaction.phones"],
        ip_addresses=settings["redaction.ip_addresses"],
    )


def content_of(report: Report, redactor: Redactor) -> Json:
    content: Json = {"text": redactor.text(_cut(report.text)), "cause": redactor.text(report.cause)}
    content |= {
        "transcript": redactor.text(report.transcript),
        "tokens": redactor.data(report.tokens),
    }
    if not report.tool:
        return content | {"cut_in": report.cut_in}
    files = arguments.files_of(report.tool, report.input)
    command = arguments.command_of(report.tool, report.input)

    def withheld(value: object, key: str = "") -> object:
        """What is written to a secret file is as secret as what is read from it."""
        if isinstance(value, dict):
            return {name: withheld(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            return [withheld(inner) for inner in value]
        if not isinstance(value, str):
            return value
        is_content = files and key not in (*arguments.PATH_KEYS, "pattern")
        return redactor.body(_cut(value), files=files) if is_content else _cut(value)

    return content | {
        "tool": redactor.text(report.tool),
        "call_id": report.call_id,
        "input": redactor.data(withheld(report.input)),
        "files": [redactor.text(file) for file in files],
        "output": redactor.body(_cut(report.output), files=files, command=command),
        "outcome": report.outcome,
        "exit_code": report.exit_code,
        "created": report.created,
    }


def _cut(text: str) -> str:
    """Only the start is kept: the end could lie inside a secret whose opening was cut out."""
    if len(text) <= LONGEST:
        return text
    kept = text[:LONGEST].rsplit(None, 1)[0] if text[:LONGEST].strip() else ""
    return f"{kept}\n… {len(text) - len(kept):,} characters more were not captured"
