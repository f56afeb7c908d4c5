"""Claude Code's transcripts: where they are, how to know one, and how to read it."""

import os
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from waypost.events.jsonl import Json, OnSkip, lines_of, objects, read_time
from waypost.events.model import Draft
from waypost.hosts.claude_code import HOST
from waypost.hosts.claude_code.conversation import Conversation
from waypost.hosts.claude_code.outline import Outline
from waypost.hosts.transcripts import Header, TranscriptFormat, files_under, one_a_file
from waypost.text import one_line

_READERS: dict[str, Callable[[Conversation], Iterator[Draft]]] = {
    "assistant": Conversation.assistant,
    "attachment": Conversation.attachment,
    "queue-operation": Conversation.queue_operation,
    "system": Conversation.system,
    "user": Conversation.user,
}
# Line types that are known to say nothing about the work.
_BOOKKEEPING = frozenset(
    "agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-shape "
    "attribution-snapshot custom-title file-history-delta file-history-snapshot last-prompt mode "
    "cost-state permission-mode pr-link progress summary tag worktree-state".split()
)
_LINES_TO_SNIFF = 200


def usual_place() -> Iterator[Path]:
    config = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()
    return (path for path in files_under(config / "projects") if path.suffix == ".jsonl")


def header(path: Path) -> Header | None:
    is_ours, started = False, None
    with path.open("rb") as file:
        for _, line in objects(islice(lines_of(file), _LINES_TO_SNIFF), skip=lambda *_: None):
            is_ours = is_ours or _is_claude_codes(line)
            started = started or read_time(line.get("timestamp"))
            if is_ours and isinstance(folder := line.get("cwd"), str) and folder:
                return Header(folder, started, is_subagent=bool(line.get("isSidechain")))
    return Header("", started) if is_ours else None


def read(path: Path, skip: OnSkip) -> Iterator[Draft]:
    written = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    start = header(path) or Header("", None)
    with path.open("rb") as file:
        outline = Outline(objects(lines_of(file), skip=lambda *_: None))
        conversation = Conversation(path.stem, start.folder, start.started or written, outline)
        file.seek(0)
        for number, line in objects(lines_of(file), skip):
            kind = str(line.get("type"))
            if reader := _READERS.get(kind):
                conversation.enter(number, line)
                yield from reader(conversation)
            elif kind not in _BOOKKEEPING:
                skip(number, f"unknown line type: {one_line(kind, 40)}")


def _is_claude_codes(line: Json) -> bool:
    kind = str(line.get("type"))
    has_marks = not line.keys().isdisjoint(("sessionId", "uuid", "leafUuid", "messageId"))
    if kind in _READERS:
        return has_marks or "message" in line
    return has_marks and kind in _BOOKKEEPING


TRANSCRIPTS = TranscriptFormat(HOST, usual_place, one_a_file(header, read))
