"""A file as a conversation to compact: a message list, or any host's transcript."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from waypost.compaction.model import Conversation
from waypost.compaction.parts import Json
from waypost.compaction.shapes import TOO_DEEP
from waypost.compaction.to_messages import as_messages
from waypost.errors import InputError, NotFoundError
from waypost.events.model import RETRACTED, Skip
from waypost.hosts import transcripts
from waypost.hosts.json_document import JsonDocument, text_of
from waypost.hosts.transcripts import FoundLog
from waypost.limits import LARGEST_MESSAGE_LIST
from waypost.text import decoded

_MOST_NAMED = 5
_BYTES_TO_SNIFF = 1_000_000
_API_MESSAGES = re.compile(r'"messages"\s*:\s*\[\s*\{\s*"(?:role|content)"')
_REQUESTS = {"messages": "system", "input": "instructions"}
"""Where a request has its messages, and its system prompt."""


def read_conversation(file: str | os.PathLike[str], session: str = "") -> Conversation:
    """`session` chooses among those of a file that holds several, such as OpenCode's database."""
    path = Path(file).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name one transcript or message list in it.")
    if not path.exists():
        raise NotFoundError(f"There is no file {path}. Check the path.")
    skipped: list[Skip] = []
    try:
        may_be_transcript = path.is_file() and not _is_too_large_a_request(path)
        if may_be_transcript and (found := transcripts.found_at([path], os.getcwd(), skipped)):
            return _transcript(_chosen(found, session))
        with path.open("rb") as stream:
            return conversation_in(stream, str(path.absolute()), session)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


def conversation_in(text: str | IO[bytes], source: str, session: str = "") -> Conversation:
    """From a JSON list of messages, a request that holds one, or one message a line."""
    content = text if isinstance(text, str) else text.read(LARGEST_MESSAGE_LIST + 1)
    if len(content) > LARGEST_MESSAGE_LIST:
        raise InputError(
            f"{source} has over {LARGEST_MESSAGE_LIST // 10**6} MB, which is the most for a list "
            "of messages. Give a part of it."
        )
    text = content.lstrip("\ufeff") if isinstance(content, str) else decoded(content, source)
    value = _decoded(text, source)
    if isinstance(value, dict):
        value = [value] if "role" in value else _requested(value)
    if not isinstance(value, list):
        raise InputError(f"{source} is neither a list of messages nor a known host's transcript.")
    return Conversation(value, session, source)


def _is_too_large_a_request(path: Path) -> bool:
    """Some hosts' files have `messages` too, so their readers would go through all of it."""
    if path.stat().st_size <= LARGEST_MESSAGE_LIST:
        return False
    opening = text_of(path, _BYTES_TO_SNIFF)
    return JsonDocument(opening).has_messages and bool(_API_MESSAGES.search(opening))


def _requested(request: Json) -> list[Any] | None:
    for key, system_key in _REQUESTS.items():
        given, system = request.get(key), request.get(system_key)
        if key == "input" and isinstance(given, str):
            given = [{"role": "user", "content": given}]
        if isinstance(given, list):
            return [{"role": "system", "content": system}] * bool(system) + given
    return None


def _decoded(text: str, source: str) -> Any:
    if not text.strip():
        raise InputError(f"{source} is empty. Give a list of messages or a host's transcript.")
    try:
        try:
            return json.loads(text, strict=False)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            return [json.loads(line, strict=False) for line in text.split("\n") if line.strip()]
    except RecursionError:
        raise InputError(f"{source} is nested {TOO_DEEP}") from None
    except ValueError as error:
        raise InputError(
            f"{source} is neither a known host's transcript nor valid JSON ({error})."
        ) from error


def _chosen(found: Sequence[FoundLog], session: str) -> FoundLog:
    if len(found) == 1:
        return found[0]
    main = [one for one in found if not one.log.header.is_subagent]
    named = [one for one in found if one.log.member.startswith(session)] if session else main
    if len(named) != 1:
        names = ", ".join(one.log.member for one in (named or found)[-_MOST_NAMED:])
        raise InputError(f"{found[0].path} holds several sessions. Give --session one of: {names}.")
    return named[0]


def _transcript(found: FoundLog) -> Conversation:
    skipped: list[str] = []

    def skip(line: int, why: str) -> None:
        if not why.startswith("unknown"):
            skipped.append(f"line {line}: {why}")

    drafts = [
        draft for draft in found.log.read(skip) if not (draft.echo or RETRACTED in draft.details)
    ]
    own = [draft for draft in drafts if not draft.thread] or drafts
    session = own[-1].session if own else ""
    folders = dict.fromkeys(filter(None, (found.log.header.folder, *(d.folder for d in own))))
    return Conversation(as_messages(own), session, str(found.path.absolute()), skipped, (*folders,))
