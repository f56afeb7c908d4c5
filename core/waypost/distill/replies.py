"""Reads a model's reply, among prose or fences, and in single quotes too. It checks nothing."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from waypost.beliefs.model import Kind, Quote
from waypost.errors import ModelError
from waypost.text import one_line

Fields = Mapping[str, Any]

_LONGEST_REPLY = 400_000
_LONGEST_REMARK = 200
_MOST_TRIES = 2000
_THINKING = re.compile(r"(?is)\A.*</think(?:ing)?>|\A\s*<think(?:ing)?>.*")
_OPENING = re.compile(r"""\{\s*["']""")
_TOKEN = re.compile(r"""(?s)"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[{}]""")
_CITATION = re.compile(r"(?is)\s*\[?(e\d{1,15})\]?\s*[:：]?\s*(.*)")


def sessions_in(reply: str) -> dict[str, Fields]:
    """By their refs. Of a reply that was cut off, those that are whole."""
    found = {
        f"s{number[0]}": fields
        for fields in _objects(reply, "session")
        if (number := re.search(r"\d+", text_of(fields, "session")))
        if any(key in fields for key in ("summary", "notes"))
        if len(objects_of(fields, "notes")) == len(_listed(fields, "notes"))
    }
    if not found:
        raise _unusable(reply, "sessions")
    return found


def beliefs_in(reply: str) -> list[Fields]:
    """Only a whole list will do: the notes are not offered again."""
    lists = [fields["beliefs"] for fields in _objects(reply, "beliefs")]
    given = lists[-1] if lists else None
    if not isinstance(given, list) or not all(isinstance(each, dict) for each in given):
        raise _unusable(reply, "beliefs")
    beliefs = [_folded(each) for each in given]
    if not all(text_of(each, "claim") or text_of(each, "drops") for each in beliefs):
        raise _unusable(reply, "beliefs")
    return beliefs


def notes_of(belief: Fields) -> set[str]:
    return {*re.findall(r"s\d+-\d+", " ".join(texts_of(belief, "notes")).lower())}


def is_cut_off(reply: str) -> bool:
    """A list of beliefs that has begun, and does not end."""
    return any(_objects(reply, "claim")) and not any(_objects(reply, "beliefs"))


def text_of(fields: Fields, key: str) -> str:
    return next(iter(texts_of(fields, key)), "")


def texts_of(fields: Fields, key: str) -> tuple[str, ...]:
    texts = (str(each) for each in _listed(fields, key) if isinstance(each, str | int | float))
    return tuple(text.encode("utf-8", "replace").decode().strip() for text in texts)


def objects_of(fields: Fields, key: str) -> list[Fields]:
    return [_folded(each) for each in _listed(fields, key) if isinstance(each, dict)]


def kind_of(fields: Fields) -> Kind:
    kind = text_of(fields, "kind").lower()
    return Kind(kind) if kind in tuple(Kind) else Kind.FACT


def quotes_of(fields: Fields) -> tuple[Quote, ...]:
    """Each is "e7: the words", though some models make a pair or an object of that."""
    given = (
        [*each.values()] if isinstance(each, dict) else each for each in _listed(fields, "quotes")
    )
    texts = (": ".join(texts_of({"": each}, "")) for each in given)
    cited = ((_CITATION.fullmatch(text), text) for text in texts)
    return tuple(Quote(m[2], m[1].lower()) if m else Quote(text) for m, text in cited)


def _listed(fields: Fields, key: str) -> list[Any]:
    value = fields.get(key)
    return value if isinstance(value, list) else [value] if value else []


def _folded(fields: Mapping[Any, Any]) -> Fields:
    return {str(key).lower(): value for key, value in fields.items()}


def _objects(reply: str, key: str) -> Iterator[Fields]:
    """Each whole object that has `key`, however deep it lies in what is not whole."""
    text, position = _THINKING.sub("", reply[:_LONGEST_REPLY]), 0
    for _ in range(_MOST_TRIES):
        if not (opening := _OPENING.search(text, position)):
            return
        value, end = _object_at(text, opening.start())
        fields = _folded(value) if isinstance(value, dict) else {}
        position = end if key in fields else opening.start() + 1
        if key in fields:
            yield fields


def _object_at(text: str, start: int) -> tuple[object, int]:
    with suppress(ValueError, RecursionError):
        return json.JSONDecoder(strict=False).raw_decode(text, start)
    depth = 0
    for token in _TOKEN.finditer(text, start, start + _LONGEST_REPLY // 10):
        depth += (token[0] == "{") - (token[0] == "}")
        if not depth:  # as Python, it may have single quotes, a last comma or a bare backslash
            with (
                suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
                warnings.catch_warnings(action="ignore"),
            ):
                return ast.literal_eval(text[start : token.end()]), token.end()
            break
    return None, start


def _unusable(reply: str, what: str) -> ModelError:
    """Errors are logged, so it quotes only what cannot be the model's work on a session."""
    is_remark = len(reply) < _LONGEST_REMARK and "{" not in reply
    said = f": “{one_line(reply)}”" * is_remark if reply.strip() else ", and is empty"
    return ModelError(
        f"The model's reply holds no whole list of {what}{said}. "
        "Try again, or choose a larger model."
    )
