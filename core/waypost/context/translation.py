"""Anthropic's messages in OpenAI's chat format."""

from collections.abc import Iterator, Sequence
from typing import Any

from waypost.context.parts import Json
from waypost.context.shapes import as_json


def in_openai_format(messages: Sequence[Json]) -> list[Json]:
    """A message with no tool blocks is the same in both."""
    return [new for message in messages for new in _translated(message)]


def _translated(message: Any) -> Iterator[Json]:
    content = message.get("content") if isinstance(message, dict) else None
    blocks = content if isinstance(content, list) else []
    uses, results = _of_type(blocks, "tool_use"), _of_type(blocks, "tool_result")
    if not (uses or results):
        yield message
        return
    for result in results:
        marks = {"is_error": True} if result.get("is_error") else {}
        said = _plain(result.get("content") or "")
        yield {"role": "tool", "tool_call_id": result.get("tool_use_id"), "content": said, **marks}
    rest = [block for block in blocks if block not in uses and block not in results]
    calls = {"tool_calls": [_call(use) for use in uses]} if uses else {}
    if rest or calls:
        yield message | {"content": _plain(rest) or None} | calls


def _call(use: Json) -> Json:
    function = {"name": use.get("name"), "arguments": as_json(use.get("input") or {})}
    return {"id": use.get("id"), "type": "function", "function": function}


def _of_type(blocks: list[Any], kind: str) -> list[Json]:
    return [block for block in blocks if isinstance(block, dict) and block.get("type") == kind]


def _plain(content: Any) -> Any:
    if isinstance(content, list) and len(texts := _of_type(content, "text")) == len(content):
        return "\n".join(as_json(block.get("text", "")) for block in texts)
    return content
