"""Anthropic's messages in OpenAI's chat format."""

from collections.abc import Iterator, Sequence
from typing import Any

from waypost.compaction.parts import Json
from waypost.compaction.shapes import as_json


def in_openai_format(messages: Sequence[Json]) -> list[Json]:
    """Images become `image_url`. Signed reasoning has no place there, and is left out."""
    return [new for message in messages for new in _translated(message)]


def _translated(message: Any) -> Iterator[Json]:
    content = message.get("content") if isinstance(message, dict) else None
    blocks = _converted(content) if isinstance(content, list) else []
    uses, results = _of_type(blocks, "tool_use"), _of_type(blocks, "tool_result")
    if not (uses or results):
        yield (
            message | {"content": blocks or ""}
            if isinstance(content, list) and blocks != content
            else message
        )
        return
    for result in results:
        marks = {"is_error": True} if result.get("is_error") else {}
        given = result.get("content") or ""
        said = _plain(_converted(given) if isinstance(given, list) else given)
        yield {"role": "tool", "tool_call_id": result.get("tool_use_id"), "content": said, **marks}
    rest = [block for block in blocks if block not in uses and block not in results]
    calls = {"tool_calls": [_call(use) for use in uses]} if uses else {}
    if rest or calls:
        yield message | {"content": _plain(rest) or None} | calls


def _converted(blocks: list[Any]) -> list[Any]:
    reasoning = [*_of_type(blocks, "thinking"), *_of_type(blocks, "redacted_thinking")]
    images = [block for block in _of_type(blocks, "image") if isinstance(block.get("source"), dict)]
    return [_image(b["source"]) if b in images else b for b in blocks if b not in reasoning]


def _image(source: Json) -> Json:
    url = source.get("url") or f"data:{source.get('media_type')};base64,{source.get('data')}"
    return {"type": "image_url", "image_url": {"url": url}}


def _call(use: Json) -> Json:
    function = {"name": use.get("name"), "arguments": as_json(use.get("input") or {})}
    return {"id": use.get("id"), "type": "function", "function": function}


def _of_type(blocks: list[Any], kind: str) -> list[Json]:
    return [block for block in blocks if isinstance(block, dict) and block.get("type") == kind]


def _plain(content: Any) -> Any:
    if isinstance(content, list) and len(texts := _of_type(content, "text")) == len(content):
        return "\n".join(as_json(block.get("text", "")) for block in texts)
    return content
