"""A file as a conversation to compact: a message list, or any host's transcript."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from waypost.compaction.model import Conversation
from waypost.compaction.to_messages import as_messages
from waypost.errors import InputError, NotFoundError
from waypost.events.recorder import Skip
from waypost.events.vocabulary import RETRACTED
from waypost.hosts import discovery
from waypost.hosts.discovery import Found
from waypost.hosts.documents import text_of

_MOST_NAMED = 5


def read_conversation(file: str | os.PathLike[str], session: str = "") -> Conversation:
    """`session` chooses among those of a file that holds several, such as OpenCode's database."""
    path = Path(file).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name one transcript or message list in it.")
    if not path.exists():
        raise NotFoundError(f"There is no file {path}. Check the path.")
    skipped: list[Skip] = []
    try:
        if path.is_file() and (found := discovery.at([path], os.getcwd(), skipped)):
            return _transcript(_chosen(found, session))
        return conversation_in(text_of(path), str(path.absolute()), session)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


def conversation_in(text: str, source: str, session: str = "") -> Conversation:
    """From a JSON list of messages, a request that holds one, or one message a line."""
    value = _decoded(text.lstrip("\ufeff"), source)
    if isinstance(value, dict) and isinstance(value.get("messages"), list):
        system = [{"role": "system", "content": value["system"]}] if value.get("system") else []
        value = [*system, *value["messages"]]
    elif isinstance(value, dict) and "role" in value:
        value = [value]
    if not isinstance(value, list):
        raise InputError(f"{source} is neither a list of messages nor a known host's transcript.")
    return Conversation(value, session, source)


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
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{source} is neither a known host's transcript nor valid JSON ({error})."
        ) from error


def _chosen(found: Sequence[Found], session: str) -> Found:
    if len(found) == 1:
        return found[0]
    main = [one for one in found if not one.log.header.is_subagent]
    named = [one for one in found if one.log.member.startswith(session)] if session else main
    if len(named) != 1:
        names = ", ".join(one.log.member for one in (named or found)[-_MOST_NAMED:])
        raise InputError(f"{found[0].path} holds several sessions. Give --session one of: {names}.")
    return named[0]


def _transcript(found: Found) -> Conversation:
    skipped: list[str] = []

    def skip(line: int, why: str) -> None:
        if not why.startswith("unknown"):
            skipped.append(f"line {line}: {why}")

    drafts = [
        draft for draft in found.log.read(skip) if not (draft.echo or RETRACTED in draft.details)
    ]
    own = [draft for draft in drafts if not draft.thread] or drafts
    session = own[-1].session if own else ""
    return Conversation(as_messages(own), session, str(found.path.absolute()), skipped)
