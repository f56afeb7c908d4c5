"""Codex's rollouts: where they are, how to know one, and how to read it."""

import io
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from waypost.events.jsonl import Json, OnSkip, lines_of, objects, read_time
from waypost.events.model import Actor, Cue, Draft, Outcome
from waypost.hook.dialect import as_object
from waypost.hosts import draft_builder
from waypost.hosts.codex import HOST, results
from waypost.hosts.codex.results import ENDINGS, FinishedCall, OpenCalls
from waypost.hosts.codex.scripts import Scripts
from waypost.hosts.draft_builder import UUID, DraftBuilder, last_written
from waypost.hosts.tools import objects_in
from waypost.hosts.transcripts import Header, TranscriptFormat, files_under, one_a_file
from waypost.shell.tool_calls import first_text
from waypost.store.digests import digest

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# --- Which lines of a Codex thread were taken back.
#
# A legacy rollout says so in a later line. A paginated one is left as it is, and the thread goes on
# in a new file, whose first line says how much of the history before it still counts.

Place = tuple[int, int]
"""The number of a file among the thread's, and of a line in it."""

_TELLING = re.compile(
    r'"(?:session_meta|t\w+_started|user_message|UserMessage|thread_rolled_back)"'
)


@dataclass
class _RolloutTurn:
    start: Place
    ordinal: int
    has_prompt: bool = False


def rewound(files: Iterable[Iterable[str]]) -> list[tuple[Place, Place]]:
    """Each stretch, from its first line to the one after its last."""
    turns: list[_RolloutTurn] = []
    stretches, is_marked = [], False
    for place, line in _telling_lines(files):
        payload, ordinal = as_object(line.get("payload")), _number(line.get("ordinal"))
        kind = as_object(payload.get("item")).get("type") or payload.get("type")
        kept = None
        if kind in ("task_started", "turn_started"):
            turns.append(_RolloutTurn(place, ordinal))
            is_marked = True
        elif kind in ("user_message", "UserMessage"):
            if not (is_marked and turns):
                turns.append(_RolloutTurn(place, ordinal))
            turns[-1].has_prompt = True
        elif kind == "thread_rolled_back" and (count := _number(payload.get("num_turns"))) > 0:
            prompted = [number for number, turn in enumerate(turns) if turn.has_prompt]
            kept = min(prompted[-count:], default=None)
        elif line.get("type") == "session_meta" and place[0]:
            end = _number(as_object(payload.get("history_base")).get("end_ordinal_exclusive"))
            kept = sum(turn.ordinal < end for turn in turns)
        if kept is not None and turns[kept:]:
            stretches.append((turns[kept].start, place))
            del turns[kept:]
    return stretches


def _telling_lines(files: Iterable[Iterable[str]]) -> Iterator[tuple[Place, Json]]:
    for file, lines in enumerate(files):
        telling = (line if _TELLING.search(line) else "" for line in lines)
        yield from (((file, number), line) for number, line in objects(telling, lambda *_: None))


def _number(value: object) -> int:
    return int(value) if isinstance(value, int | float) and abs(value) < 2**63 else 0


# --- Turns the lines of one Codex rollout into drafts, in order.
#
# A rollout tells most things twice: as a `response_item`, which is what the model saw, and as an
# `event_msg`, which is what the person saw. Only the second tells a prompt from injected context.

# Types of lines, events and items that say nothing about the work, or only repeat another.
_BOOKKEEPING = re.compile(
    r"""(?x)
      state | world_state | token_(?:count|usage\w*) | inter_agent_\w+ | ghost_snapshot
    | (?:agent_)?reasoning\w* | Reasoning | Plan | plan_update | turn_diff | HookPrompt | hook_\w+
    | thread_\w+ | session_configured | item_started | \w+_begin | \w+_delta | undo_\w+
    | compaction\w* | context_compact\w+ | ContextCompaction | error | warning | stream_error
    | collab_\w+ | Collab\w+ | sub_agent_activity | SubAgentActivity | guardian_\w+
    | (?:entered|exited)_review_mode | (?:Entered|Exited)ReviewMode | Extension
    | tool_search_\w+ | web_search_end | WebSearch | image_generation_\w+ | ImageGeneration
    | view_image_tool_call | ImageView | dynamic_tool_call_\w+ | DynamicToolCall
    """
)
# The model's copy of a reply has these; the person's, and the hook's, do not.
_HIDDEN_MARKUP = re.compile(r"(?s)<(oai-mem-citation|proposed_plan)>.*?(?:</\1>|\Z)")


def is_bare_header(line: Json) -> bool:
    """The first line of the earliest rollouts."""
    has_marks = "instructions" in line or line.keys() <= {"id", "timestamp", "git"}
    return has_marks and "type" not in line and line.keys() >= {"id", "timestamp"}


def is_subagent(meta: Json) -> bool:
    return "subagent" in as_object(meta.get("source")) or meta.get("thread_source") == "subagent"


def text_in(content: object) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, (first_text(part, "text") for part in objects_in(content))))


class CodexConversation:
    def __init__(self, builder: DraftBuilder, ancestors: tuple[str, ...] = ()) -> None:
        """`ancestors` are the sessions that it descends from by forks, the first one first."""
        self._ancestors = ancestors
        self._builder = builder
        self._calls = OpenCalls()
        self._scripts = Scripts()
        self._is_paginated = False
        self._gauge = draft_builder.Gauge()
        self._is_named = False
        self._is_bare = False
        self._first_own_ordinal = 0
        self._origins: tuple[str, ...] = (builder.session,)
        self._turn = ""
        self._last_reply = b""
        self._is_working = False
        self._told: dict[str, tuple[str, set[str]]] = {}
        self._occurrences: Counter[bytes] = Counter()

    def read(self, number: int, line: Json) -> Iterable[Draft]:
        ordinal = line.get("ordinal")
        if isinstance(ordinal, int) and ordinal < self._first_own_ordinal:
            return ()  # what a subagent was shown of its parent
        self._builder.move_to(number, line.get("timestamp"))
        self._is_bare = "payload" not in line
        if is_bare_header(line):
            return self._session_meta(line)
        record = line if self._is_bare else as_object(line["payload"])
        kind = line.get("type") or line.get("record_type")
        if kind in ("response_item", "event_msg"):
            kind = record.get("type")
        if kind == "item_completed":
            record = as_object(record.get("item"))
            kind = record.get("type")
        self._is_paginated |= ordinal is not None or kind in ("UserMessage", "CommandExecution")
        if kind == "token_count":
            self._gauge.note(draft_builder.usage_of_codex(line))
        if reader := _READERS.get(str(kind)):
            return self._gauge.stamped(reader(self, record))
        if not _BOOKKEEPING.fullmatch(str(kind)):
            self._builder.unknown("line", kind)
        return ()

    def _session_meta(self, meta: Json) -> Iterable[Draft]:
        """A fork's own comes first. That of each session whose lines it repeats may follow."""
        builder, name = self._builder, first_text(meta, "id") or self._builder.session
        if not self._occurrences:
            named = (*self._ancestors, first_text(meta, "forked_from_id"), name)
            self._origins = tuple(dict.fromkeys(filter(None, named)))
        if self._is_named:
            return ()
        self._is_named, builder.session = True, name
        builder.branch = first_text(as_object(meta.get("git")), "branch")
        if is_subagent(meta):
            source = as_object(as_object(meta.get("source")).get("subagent"))
            spawn = as_object(source.get("thread_spawn"))
            above = (meta.get("session_id"), (spawn or meta).get("parent_thread_id"))
            parents = (one for one in above if isinstance(one, str) and one not in ("", name))
            builder.session, builder.thread = next(parents, name), name
        start = meta.get("subagent_history_start_ordinal")
        self._first_own_ordinal = start if isinstance(start, int) else 0
        return ()

    def _turn_context(self, context: Json) -> Iterable[Draft]:
        self._builder.folder = first_text(context, "cwd") or self._builder.folder
        self._turn = first_text(context, "turn_id") or self._turn
        return ()

    def _turn_started(self, event: Json) -> Iterable[Draft]:
        self._turn, self._is_working = first_text(event, "turn_id"), False
        return ()

    def _turn_ended(self, event: Json) -> Iterator[Draft]:
        self._is_working = False
        if event.get("reason") == "interrupted":
            self._builder.cue = self._builder.cue or Cue.INTERRUPT
        yield from self._drafts(self._calls.left_running())
        yield from self._scripts.left_running()

    def _message(self, item: Json) -> Iterable[Draft]:
        if item.get("role") == "assistant":
            return self._reply(item)
        if item.get("role") != "user":
            return ()
        text = text_in(item.get("content"))
        if typed := results.typed_command(text):
            return self._drafts([typed] if self._is_news("command", typed.command, "model") else [])
        return self._prompt(item) if self._is_bare else ()

    def _prompt(self, record: Json) -> Iterator[Draft]:
        text = first_text(record, "message") or text_in(record.get("content"))
        if self._is_news("prompt", text, str(record.get("type"))):
            key = self._key("prompt", text)
            yield from self._builder.prompt(key, text, queued=self._is_working)
            self._is_working = bool(self._turn)  # older rollouts do not mark a turn's end

    def _reply(self, record: Json) -> Iterator[Draft]:
        text = first_text(record, "message") or text_in(record.get("content"))
        text = _HIDDEN_MARKUP.sub("", text)
        # With an author, it is a message from another agent.
        if "author" not in record and self._is_news("reply", text, str(record.get("type"))):
            yield from self._builder.reply(self._key("reply", text), text)
            self._last_reply = digest(text.strip())

    def _compacted(self, _record: Json) -> Iterator[Draft]:
        yield self._builder.compaction(self._key("compaction", ""))

    def _call(self, item: Json) -> Iterable[Draft]:
        self._calls.begin(item)
        return ()

    def _output(self, item: Json) -> Iterable[Draft]:
        return self._drafts(self._calls.answered(item))

    def _end(self, event: Json) -> Iterable[Draft]:
        return self._drafts(
            one
            for one in self._calls.ended(event)
            if not one.by_person or self._is_news("command", one.command, "event")
        )

    def _search(self, item: Json) -> Iterable[Draft]:
        return self._drafts([results.web_search(item)])

    def _drafts(self, finished: Iterable[FinishedCall]) -> Iterator[Draft]:
        for one in finished:
            key = self._key("script" if one.is_reported else "call", one.call_id or one.command)
            draft = self._builder.tool(key, one.call, one.result, one.call_id)
            if one.printed and one.result.outcome is not Outcome.REFUSED:
                yield from self._script(draft, one)
                continue
            draft.actor = Actor.USER if one.by_person else draft.actor
            yield draft
            if one.result.outcome is Outcome.REFUSED and not one.result.output:
                yield from self._builder.rejection(key)
            yield from self._builder.answers(key, one.call, results.answers(one))

    def _script(self, whole: Draft, one: FinishedCall) -> Iterator[Draft]:
        """A paginated rollout reports every call of a script by itself."""
        drafts = [whole] if self._is_paginated else self._scripts.read(whole, one.call, one.printed)
        return (draft for draft in drafts if not (one.is_reported and draft is whole))

    def _is_news(self, kind: str, text: str, teller: str) -> bool:
        """False for the latest text of its kind, told again by another type of line."""
        words = "".join(text.split())
        latest, tellers = self._told.get(kind, ("", set()))
        if words == latest and teller not in tellers:
            tellers.add(teller)
            return False
        self._told[kind] = (words, {teller})
        return bool(words)

    def _key(self, kind: str, content: str) -> str:
        """The same in a fork, which repeats its origin's lines under new times."""
        place = self._turn or self._last_reply.hex()
        # A turn's UUID is enough, also in the fork of a fork, which does not name the first origin.
        origins = ("", *self._origins) if UUID.fullmatch(place) else self._origins
        name, *others = (digest(origin, place, kind, content.strip()) for origin in origins)
        self._builder.aliases = {name.hex(): tuple(other.hex() for other in others)}
        self._occurrences[name] += 1
        return f"{name.hex()} {self._occurrences[name]}"


_READERS: dict[str, Callable[[CodexConversation, Json], Iterable[Draft]]] = {
    kind: reader
    for kinds, reader in {
        "session_meta": CodexConversation._session_meta,
        "turn_context": CodexConversation._turn_context,
        "task_started turn_started": CodexConversation._turn_started,
        "task_complete turn_complete turn_aborted": CodexConversation._turn_ended,
        "message": CodexConversation._message,
        "user_message UserMessage": CodexConversation._prompt,
        "agent_message AgentMessage": CodexConversation._reply,
        "compacted": CodexConversation._compacted,
        "function_call custom_tool_call local_shell_call": CodexConversation._call,
        "function_call_output custom_tool_call_output": CodexConversation._output,
        " ".join(ENDINGS): CodexConversation._end,
        "web_search_call": CodexConversation._search,
    }.items()
    for kind in kinds.split()
}


_ENVELOPES = ("session_meta", "turn_context", "response_item", "event_msg")
_FOLDERS = ("sessions", "archived_sessions")
_ROLLOUT = re.compile(r"rollout-.*\.jsonl(?:\.zst)?")
_ZSTANDARD = b"\x28\xb5\x2f\xfd"
_LINES_TO_SNIFF = 20
# The earliest rollouts name their folder only to the model.
_FOLDER = re.compile(r"<environment_context>\s*(?:<cwd>|Current working directory: )([^<\n]+)")


def usual_place() -> Iterator[Path]:
    home = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()
    for folder in _FOLDERS:
        yield from (path for path in files_under(home / folder) if _ROLLOUT.fullmatch(path.name))


def header(path: Path) -> Header | None:
    is_ours, started, subagent = False, None, False
    with closing(_lines(path)) as lines:
        for _, line in objects(islice(lines, _LINES_TO_SNIFF), skip=lambda *_: None):
            payload = as_object(line.get("payload"))
            is_ours = is_ours or is_bare_header(line) or _is_enveloped(line)
            times = (payload.get("timestamp"), line.get("timestamp"))
            started = started or next(filter(None, map(read_time, times)), None)
            subagent = subagent or is_subagent(payload)
            if is_ours and (folder := _folder_in(payload or line)):
                remote = first_text(as_object((payload or line).get("git")), "repository_url")
                return Header(folder, started, subagent, remote=remote)
    return Header("", started, subagent) if is_ours else None


def read(path: Path, skip: OnSkip) -> Iterator[Draft]:
    """With the thread's earlier files, since this one is what says that they were rewound."""
    files, stretches = [*_earlier_files(path), path], []
    with suppress(OSError):  # the reading below gets as far as it can, and then says why
        stretches = rewound(map(_lines, files))
    for number, file in enumerate(files):
        for draft in _drafts(file, skip if file == path else lambda *_: None):
            if any(start <= (number, draft.line or 0) < end for start, end in stretches):
                draft.rewind()
            draft.line = draft.line if file == path else 1
            yield draft


def _earlier_files(path: Path) -> list[Path]:
    """They are named `rollout-TIME-THREAD`, and after a revert `rollout-TIME-THREAD_ROLLOUT`."""
    names = UUID.findall(path.name)
    if len(names) < 2:
        return []
    # Ids grow with time, and unlike the time in a name they know no time zone.
    found = {
        tuple(UUID.findall(file.name)): file
        for file in _rollouts_beside(path)
        if names[0] in file.name
    }
    return [found[ids] for ids in sorted(found) if ids < tuple(names)]


def _ancestors(path: Path) -> tuple[str, ...]:
    """The first one first. A fork names only its parent, whose own file may name another."""
    found: list[str] = []
    file: Path | None = path
    while file and (parent := _forked_from(file)) and parent not in found:
        found.insert(0, parent)
        file = next((each for each in _rollouts_beside(path) if f"-{parent}." in each.name), None)
    return tuple(found)


def _forked_from(path: Path) -> str:
    with suppress(OSError), closing(_lines(path)) as lines:
        for _, line in objects(islice(lines, 1), skip=lambda *_: None):
            return first_text(as_object(line.get("payload")), "forked_from_id")
    return ""


def _rollouts_beside(path: Path) -> Iterator[Path]:
    home = next((above.parent for above in path.parents if above.name in _FOLDERS), None)
    for folder in [home / name for name in _FOLDERS] if home else [path.parent]:
        yield from (file for file in files_under(folder) if _ROLLOUT.fullmatch(file.name))


def _drafts(path: Path, skip: OnSkip) -> Iterator[Draft]:
    start = header(path) or Header("", None)
    named = UUID.search(path.name)
    session = named[0] if named else path.name.partition(".")[0]
    at = start.started or last_written(path)
    builder = DraftBuilder(HOST, session, at, skip, folder=start.folder)
    conversation = CodexConversation(builder, _ancestors(path))
    for number, line in objects(_lines(path), skip):
        yield from conversation.read(number, line)


def _lines(path: Path) -> Generator[str, None, None]:
    with path.open("rb") as file:
        is_packed = file.peek(4).startswith(_ZSTANDARD)
        try:
            yield from lines_of(io.BufferedReader(zstd.open(file)) if is_packed else file)
        except (zstd.ZstdError, EOFError) as error:
            raise OSError(f"damaged compressed data ({error})") from error


def _is_enveloped(line: Json) -> bool:
    return line.get("type") in _ENVELOPES and isinstance(line.get("payload"), dict)


def _folder_in(record: Json) -> str:
    told = _FOLDER.search(text_in(record.get("content")))
    return first_text(record, "cwd") or (told[1].strip() if told else "")


TRANSCRIPTS = TranscriptFormat(
    HOST, usual_place, one_a_file(header, read), resume=("codex", "resume", "{}")
)
