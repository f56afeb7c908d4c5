"""Anthropic's messages and the Responses API's items, in OpenAI's chat format."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from waypost.compaction import items
from waypost.compaction.parts import ATTACHED, Json
from waypost.compaction.shapes import TEXTS, THINKING, as_json, check
from waypost.errors import InputError

_ATTACHMENTS = ("image_url", "input_audio", "file")
_FILE_KEYS = ("file_data", "file_id", "filename")
_SAYS_FAILED = ("error", "exit code")


def in_openai_format(messages: Sequence[Json]) -> list[Json]:
    """Reasoning has no place there, and is left out. What else has none becomes text."""
    check(messages)
    translated = (new for message in _without_items(messages) for new in _translated(message))
    return [
        message
        for are_results, run in groupby(translated, lambda message: message["role"] == "tool")
        for message in (_results(run) if are_results else run)
    ]


def _without_items(messages: Sequence[Json]) -> list[Json]:
    found: list[Json] = []
    for message in messages:
        if not (kind := items.type_of(message)):
            is_item = message.get("type") == "message"
            found.append({k: message.get(k) for k in ("role", "content")} if is_item else message)
        elif kind in (items.COMPACTION, items.REFERENCE):
            raise InputError(
                f"The chat format cannot hold an item of type {kind}. Give --same-shape."
            )
        elif items.is_call(message):
            # Calls that were made together are one message there.
            follows = found and found[-1]["role"] == "assistant"
            before, call = found.pop() if follows else {}, items.as_message(message)
            calls = [*(before.get("tool_calls") or ()), *call["tool_calls"]]
            found.append(call | before | {"tool_calls": calls})
        elif kind.endswith("_call_output"):
            found.append(items.as_message(message))
        elif kind != "reasoning":
            said = {"role": "assistant", "content": f"{kind}: {as_json(items.readable(message))}"}
            # Nothing may stand between a call and its result.
            found.insert(len(found) - bool(found and found[-1].get("tool_calls")), said)
    return found


def _translated(message: Json) -> Iterator[Json]:
    if not isinstance(content := message.get("content"), list):
        yield message
        return
    uses, results = _of_type(content, "tool_use"), _of_type(content, "tool_result")
    for result in results:
        said = {key: result.get(key) for key in ("content", "is_error")}
        yield {"role": "tool", "tool_call_id": result.get("tool_use_id"), **said}
    rest = _converted(content)
    if not (uses or results):
        yield message | {"content": rest or ""}
    elif rest or uses:
        calls = {"tool_calls": [_call(use) for use in uses]} if uses else {}
        yield message | {"content": _plain(rest) or None} | calls


def _results(messages: Iterable[Json]) -> Iterator[Json]:
    """A tool's message holds only text. So a failure is said in words, and images follow."""
    attached: list[Json] = []
    for message in messages:
        content = message.get("content") or ""
        if isinstance(content, list):
            blocks = _converted(content)
            attached += (media := _of_type(blocks, *_ATTACHMENTS))
            content = _plain(_of_type(blocks, "text")) or ("(attached below)" if media else "")
        text = as_json(content)
        if message.get("is_error") and not text[:20].lower().startswith(_SAYS_FAILED):
            text = f"Error\n{text}"
        yield {key: value for key, value in message.items() if key != "is_error"} | {
            "content": text
        }
    if attached:
        yield {"role": "user", "content": [_text(ATTACHED), *attached]}


def _converted(blocks: list[Any]) -> list[Json]:
    left_out = (*THINKING, "tool_use", "tool_result")
    return [
        _block(block) if isinstance(block, dict) else _text(block)
        for block in blocks
        if not (isinstance(block, dict) and block.get("type") in left_out)
    ]


def _block(block: Json) -> Json:
    kind, source = block.get("type"), block.get("source")
    if kind in TEXTS:
        return _text(block.get("text", ""))
    if kind in (*_ATTACHMENTS, "refusal"):
        return block
    if kind in ("input_image", "computer_screenshot") and block.get("image_url"):
        return {"type": "image_url", "image_url": {"url": block["image_url"]}}
    if kind == "input_file" and (block.get("file_data") or block.get("file_id")):
        return {"type": "file", "file": {key: block[key] for key in _FILE_KEYS if block.get(key)}}
    if isinstance(source, dict):
        is_inline = source.get("type") == "base64"
        inline = f"data:{source.get('media_type')};base64,{source.get('data')}" if is_inline else ""
        if kind == "image" and (url := inline or source.get("url")):
            return {"type": "image_url", "image_url": {"url": url}}
        if inline:
            name = block.get("title") or "document.pdf"
            return {"type": "file", "file": {"filename": name, "file_data": inline}}
    return _text(block)


def _text(value: object) -> Json:
    return {"type": "text", "text": as_json(value)}


def _call(use: Json) -> Json:
    function = {"name": use.get("name"), "arguments": as_json(use.get("input") or {})}
    return {"id": use.get("id"), "type": "function", "function": function}


def _of_type(blocks: list[Any], *kinds: str) -> list[Json]:
    return [block for block in blocks if isinstance(block, dict) and block.get("type") in kinds]


def _plain(blocks: list[Json]) -> str | list[Json]:
    is_text = all(block["type"] == "text" for block in blocks)
    return "\n".join(block["text"] for block in blocks) if is_text else blocks
