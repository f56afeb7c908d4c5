"""Claude Code's transcripts: where they are, how to know one, and how to read it."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import IO, Any

from waypost.events.authorship import Message, is_command
from waypost.events.jsonl import Json, OnSkip, lines_of, objects, read_time
from waypost.events.model import RETRACTED, Actor, Cue, Draft, EventType, Outcome
from waypost.hook.dialect import as_object
from waypost.hosts import draft_builder
from waypost.hosts.claude_code import HOST, results
from waypost.hosts.claude_code.results import BackgroundCommands
from waypost.hosts.draft_builder import details_of, disowned
from waypost.hosts.tools import (
    COMPACTED,
    ToolCall,
    ToolResult,
    answers_in,
    approve_plan,
    describe,
    objects_in,
)
from waypost.hosts.transcripts import Header, TranscriptFormat, files_under, one_a_file
from waypost.shell.tool_calls import first_text
from waypost.text import one_line

# --- The fields of a line of Claude Code's transcript, whatever shape they come in.

_ITS_OWN = ("isMeta", "isCompactSummary", "scheduledTaskId", "scheduledFireId")


def blocks_in(content: object) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else objects_in(content)


def text_in(content: object) -> str:
    blocks = blocks_in(content)
    return "\n".join(first_text(block, "text") for block in blocks if block.get("type") == "text")


def content_of(line: Json) -> object:
    return as_object(line.get("message")).get("content")


def delivered(line: Json) -> Message | None:
    """What a user line gave the model, or a message that was slipped into a running turn."""
    attachment = as_object(line.get("attachment"))
    if attachment.get("type") == "queued_command":
        record, text = attachment, text_in(attachment.get("prompt"))
    elif line.get("type") == "user":
        record, text = line, text_in(content_of(line))
    else:
        return None
    origin = record.get("origin")
    origin = origin if isinstance(origin, str) else first_text(as_object(origin), "kind")
    is_its_own = any(map(record.get, _ITS_OWN)) or record.get("commandMode", "prompt") != "prompt"
    if is_its_own or (not origin and record.get("turnOrigin") == "scheduled"):
        origin = "host"
    return Message(text, source=first_text(record, "promptSource"), origin=origin) if text else None


# --- What only the later lines of a Claude Code transcript say about the earlier ones.

# The person's commands to the host and the shell, which get no answer from the agent.
_LOCAL = ("<command-name>", "<local-command-", "<bash-", "[Request interrupted")


@dataclass(frozen=True, slots=True)
class QueuedDelivery:
    """The line that handed a queued message to the model. Only it says who sent that."""

    uuid: object
    timestamp: object
    message: Message


@dataclass(frozen=True, slots=True)
class _TreeLine:
    parent: str
    follows: str
    """The last thing that was said on its branch, itself included."""
    is_said: bool


class LineTree:
    """Lines form a tree. It forks at parallel calls too, but only a rewind forks it at a prompt."""

    def __init__(self, lines: Iterable[tuple[int, Json]]) -> None:
        self.deliveries: dict[int, QueuedDelivery] = {}
        """By the number of the line that queued the message."""
        self._queued: defaultdict[str, list[int]] = defaultdict(list)
        self._nodes: dict[str, _TreeLine] = {}
        self._prompts: defaultdict[str, list[str]] = defaultdict(list)
        self._replaced: dict[str, int] = {}
        """Each prompt that another took the place of, and how many nodes there were by then."""
        for number, line in lines:
            if not line.get("isSidechain"):
                message = delivered(line)
                self._follow_queue(number, line, message)
                self._follow_tree(line, message)
        self.rewound = self._abandoned()
        """The uuids of the lines that were taken back."""

    def _follow_queue(self, number: int, line: Json, message: Message | None) -> None:
        if line.get("operation") == "enqueue":
            self._queued[Message(text_in(line.get("content"))).rest].append(number)
        elif message and message.rest and (waiting := self._queued.get(message.rest)):
            delivery = QueuedDelivery(line.get("uuid"), line.get("timestamp"), message)
            self.deliveries[waiting.pop()] = delivery

    def _follow_tree(self, line: Json, message: Message | None) -> None:
        uuid, kind = first_text(line, "uuid"), line.get("type")
        if not uuid or uuid in self._nodes or "parentUuid" not in line:
            return
        parent = first_text(line, "parentUuid", "logicalParentUuid")
        above = self._nodes.get(parent)
        follows = above.follows if above else parent or _start_of(line)
        is_local = bool(message) and text_in(content_of(line)).lstrip().startswith(_LOCAL)
        is_said = kind == "assistant" or (kind == "user" and not (is_local or line.get("isMeta")))
        if is_said and message:
            if message.typed or "command-name" in message.added:
                earlier = self._prompts.pop(follows, ())
                self._replaced |= dict.fromkeys(earlier, len(self._nodes))
            self._prompts[follows].append(uuid)
        is_boundary = line.get("subtype") == "compact_boundary"
        self._nodes[uuid] = _TreeLine(parent, uuid if is_said or is_boundary else follows, is_said)

    def _abandoned(self) -> set[str]:
        """A branch that goes on after it was replaced is another terminal's, and stays."""
        last_said: dict[str, int] = {}
        for place, (uuid, node) in reversed(list(enumerate(self._nodes.items()))):
            last = last_said[uuid] = max(last_said.get(uuid, 0), place if node.is_said else 0)
            last_said[node.parent] = max(last_said.get(node.parent, 0), last)
        has_links = any(node.parent for node in self._nodes.values())
        found: set[str] = set()
        for uuid, node in self._nodes.items() if has_links else ():
            if node.parent in found or last_said[uuid] < self._replaced.get(uuid, 0):
                found.add(uuid)
        return found


def _start_of(line: Json) -> str:
    return f"start {line.get('sessionId')}"


# --- Turns the lines of one Claude Code transcript into drafts, in order.

_UNKNOWN_CALL = ToolCall("", {})


class ClaudeConversation:
    """Holds what one line leaves open for a later one: calls, queued messages, an interrupt."""

    def __init__(self, session: str, folder: str, started: datetime, outline: LineTree) -> None:
        self._session, self._folder, self._branch, self._at = session, folder, "", started
        self._line: Json = {}
        self._number = 0
        self._outline, self._is_rewound = outline, False
        self._model = ""
        self._calls: dict[str, list[ToolCall]] = {}
        self._background = BackgroundCommands()
        self._queued: list[str] = []
        self._warming_up: set[str] = set()
        self._cue = Cue.NONE
        self._typed_command = ""
        self._idle = True
        self._gauge = draft_builder.Gauge()

    def enter(self, number: int, line: Json) -> None:
        """Move to a line. What it does not say is as the line before said."""
        self._line, self._number = line, number
        self._session = _string(line.get("sessionId")) or self._session
        self._folder = _string(line.get("cwd")) or self._folder
        self._branch = _string(line.get("gitBranch")) or self._branch
        self._at = read_time(line.get("timestamp")) or self._at
        if uuid := _string(line.get("uuid")):
            self._is_rewound = uuid in self._outline.rewound

    def assistant(self) -> Iterator[Draft]:
        message = as_object(self._line.get("message"))
        if self._thread in self._warming_up or self._line.get("isApiErrorMessage"):
            return
        self._gauge.note(draft_builder.usage_of_claude_code(self._line, self._model))
        for block in blocks_in(message.get("content")):
            if block.get("type") == "tool_use":
                call = ToolCall(_string(block.get("name")), as_object(block.get("input")))
                self._calls.setdefault(_string(block.get("id")), []).append(call)
            elif (text := text_in([block])).strip() and message.get("model") != "<synthetic>":
                yield self._gauge.stamp(self._draft(EventType.ASSISTANT_MESSAGE, text, text=text))
            self._idle = block.get("type") == "text" and message.get("stop_reason") != "tool_use"

    def user(self) -> Iterator[Draft]:
        line = self._line
        for block in blocks_in(content_of(line)):
            if block.get("type") == "tool_result":
                yield from self._tool_result(block)
        message = delivered(line)
        if message is None or line.get("isCompactSummary"):
            return
        if self._thread:
            if message.rest == "Warmup":
                self._warming_up.add(self._thread)
        elif line.get("isMeta"):
            yield from self._not_typed(message)
        elif plan := _string(line.get("planContent")):
            draft = self._draft(EventType.DECISION, plan)
            approve_plan(draft, plan)
            yield draft
        else:
            yield from self._user_text(message)

    def queue_operation(self) -> Iterator[Draft]:
        if self._line.get("operation") != "enqueue":
            return
        delivery = self._outline.deliveries.get(self._number)
        message = delivery.message if delivery else Message(text_in(self._line.get("content")))
        if not message.typed:
            return
        self._queued.append(message.typed)
        # Editor extensions queue every message, also while the agent is waiting for one.
        draft = self._prompt(message, self._cue or (Cue.NONE if self._idle else Cue.QUEUED))
        if delivery:
            # A fork repeats the line that delivered it, and not this one.
            draft.aliases = (_key((delivery.uuid, delivery.timestamp), message.rest),)
            draft.details.pop(RETRACTED, None)
            if str(delivery.uuid) in self._outline.rewound:
                draft.rewind()
        yield draft

    def attachment(self) -> Iterator[Draft]:
        attachment = as_object(self._line.get("attachment"))
        if self._thread:
            return
        if attachment.get("type") == "model":
            self._model = _string(as_object(attachment.get("identity")).get("modelId"))
        elif (message := delivered(self._line)) and message.typed:
            echo = message.typed in self._queued
            if not echo:
                self._queued.append(message.typed)
            yield self._prompt(message, Cue.QUEUED, echo=echo)
        elif message:
            yield from self._not_typed(message)

    def system(self) -> Iterator[Draft]:
        if self._line.get("subtype") == "compact_boundary":
            facts = as_object(self._line.get("compactMetadata"))
            details = {"trigger": _string(facts.get("trigger")), "tokens": facts.get("preTokens")}
            yield self._draft(
                EventType.COMPACTION,
                "",
                call_id="compaction",
                text=COMPACTED,
                actor=Actor.HOST,
                details=details,
            )

    def _user_text(self, message: Message) -> Iterator[Draft]:
        yield from self._added_blocks(message.added)
        self._cue = Cue(message.stop) or self._cue
        if message.typed:
            yield self._prompt(message, self._cue, echo=self._dequeue(message.typed))
        else:
            yield from self._not_typed(message)

    def _not_typed(self, message: Message) -> Iterator[Draft]:
        return disowned(self._draft(EventType.USER_MESSAGE, ""), message.rest)

    def _dequeue(self, typed: str) -> bool:
        """Whether a user line repeats what was queued: one message, or all of them at once."""
        if typed in self._queued:
            self._queued.remove(typed)
            return True
        queued, self._queued = self._queued, []
        return " ".join(queued).split() == typed.split()

    def _added_blocks(self, added: dict[str, str]) -> Iterator[Draft]:
        self._typed_command = added.get("bash-input", self._typed_command)
        if self._typed_command and ("bash-stdout" in added or "bash-stderr" in added):
            command, self._typed_command = self._typed_command, ""
            output = f"{added.get('bash-stdout', '')}\n{added.get('bash-stderr', '')}".strip()
            yield self._draft(
                EventType.COMMAND_RESULT, command, command=command, output=output, actor=Actor.USER
            )
        if notification := added.get("task-notification"):
            draft = self._draft(EventType.COMMAND_RESULT, notification)
            if self._background.notified(draft, notification):
                yield draft

    def _tool_result(self, block: Json) -> Iterator[Draft]:
        call_id = _string(block.get("tool_use_id"))
        call = self._take_call(call_id)
        text = text_in(block.get("content"))
        data, is_error = as_object(self._line.get("toolUseResult")), block.get("is_error") is True
        version = _string(self._line.get("version"))
        by_person = is_error and not self._thread
        reason = results.rejection_reason(call, text, version) if by_person else None
        result = results.result_of(call, text, is_error=is_error, data=data)
        draft = self._draft(EventType.TOOL_CALL, f"{call_id} {text[:200]}", call_id=call_id)
        describe(draft, call, result if reason is None else ToolResult("", Outcome.REFUSED))
        self._background.follow(draft, call, text)
        yield self._gauge.stamp(draft)
        if reason and Message(reason).typed:
            yield self._typed(reason, Cue.REJECTION)
        elif reason is not None:
            self._cue = Cue.REJECTION
        elif call.name == "AskUserQuestion" and not (is_error or self._thread):
            yield from self._answers(call, results.answers(text, data))

    def _answers(self, call: ToolCall, given: object) -> Iterator[Draft]:
        for question, answer, cue in answers_in(call, given):
            typed = self._typed(answer, cue)
            typed.key += question
            typed.details["question"] = question
            yield typed

    def _take_call(self, call_id: str) -> ToolCall:
        # A list, because exports that scrub ids leave several calls with the same one.
        waiting = self._calls.get(call_id)
        if not waiting:
            return _UNKNOWN_CALL
        if len(waiting) == 1:
            del self._calls[call_id]
        return waiting.pop(0)

    def _prompt(self, message: Message, cue: Cue, *, echo: bool = False) -> Draft:
        cue = Cue.COMMAND if is_command(message.typed) else cue
        draft = self._typed(message.rest, cue)
        draft.text, draft.echo, self._idle = message.typed, echo, self._idle and not echo
        draft.details |= details_of(message, cue)
        return draft

    def _typed(self, text: str, cue: Cue) -> Draft:
        self._cue = Cue.NONE
        details = {"cue": cue.value} if cue else {}
        return self._draft(
            EventType.USER_MESSAGE, text, text=text, actor=Actor.USER, details=details
        )

    def _draft(self, kind: EventType, content: str, **fields: Any) -> Draft:
        line, thread = self._line, self._thread
        # A resumed session repeats lines under a new session id, with their uuid and time intact.
        stamp = line.get("timestamp")
        place = (line.get("uuid"), stamp) if stamp else (self._session, self._number)
        fields.setdefault("actor", Actor.SUBAGENT if thread else Actor.AGENT)
        draft = Draft(
            host=HOST,
            session=self._session,
            type=kind,
            at=self._at,
            key=_key(place, content),
            thread=thread,
            folder=self._folder,
            branch="" if self._branch == "HEAD" else self._branch,
            line=self._number,
            **fields,
        )
        if self._is_rewound:
            draft.rewind()
        return draft

    @property
    def _thread(self) -> str:
        if not self._line.get("isSidechain"):
            return ""
        return _string(self._line.get("agentId")) or "subagent"


def _key(place: tuple[object, object], content: str) -> str:
    return f"{place} {content[:500]}"


def _string(value: object) -> str:
    return value if isinstance(value, str) else ""


# --- Claude Code's transcripts: where they are, how to know one, and how to read it.

_READERS: dict[str, Callable[[ClaudeConversation], Iterator[Draft]]] = {
    "assistant": ClaudeConversation.assistant,
    "attachment": ClaudeConversation.attachment,
    "queue-operation": ClaudeConversation.queue_operation,
    "system": ClaudeConversation.system,
    "user": ClaudeConversation.user,
}
# Line types that are known to say nothing about the work.
_BOOKKEEPING = frozenset(
    "agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-shape "
    "attribution-snapshot custom-title file-history-delta file-history-snapshot last-prompt mode "
    "cost-state permission-mode pr-link progress summary tag worktree-state".split()
)
_LINES_TO_SNIFF = 200
_LARGEST_KEPT, _BUFFER = 4_000_000, 1 << 18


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
    with path.open("rb", _BUFFER) as file:
        outline, lines = _outlined(file, skip)
        conversation = ClaudeConversation(
            path.stem, start.folder, start.started or written, outline
        )
        for number, line in lines:
            kind = str(line.get("type"))
            if reader := _READERS.get(kind):
                conversation.enter(number, line)
                yield from reader(conversation)
            elif kind not in _BOOKKEEPING:
                skip(number, f"unknown line type: {one_line(kind, 40)}")


def _outlined(file: IO[bytes], skip: OnSkip) -> tuple[LineTree, Iterable[tuple[int, Json]]]:
    """The lines are needed twice. Those of a large or damaged file are parsed twice, too."""
    kept: list[tuple[int, Json]] | None = []

    def give_up(*_: object) -> None:
        nonlocal kept
        kept = None

    def first_reading() -> Iterator[tuple[int, Json]]:
        for number, line in objects(lines_of(file), give_up):
            if kept is not None and str(line.get("type")) not in _BOOKKEEPING:
                kept.append((number, line))
            yield number, line

    if os.fstat(file.fileno()).st_size > _LARGEST_KEPT:
        give_up()
    outline = LineTree(first_reading())
    file.seek(0)
    return outline, objects(lines_of(file), skip) if kept is None else kept


def _is_claude_codes(line: Json) -> bool:
    kind = str(line.get("type"))
    has_marks = not line.keys().isdisjoint(("sessionId", "uuid", "leafUuid", "messageId"))
    if kind in _READERS:
        return has_marks or "message" in line
    return has_marks and kind in _BOOKKEEPING


TRANSCRIPTS = TranscriptFormat(
    HOST, usual_place, one_a_file(header, read), resume=("claude", "--resume", "{}")
)
