"""Edits JSON, with or without comments, in place: all else in the text stays byte for byte.

Removing what was added gives back the text as it was, so long as its container was not empty.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

Path = tuple[str | int, ...]

# What is never closed matches too, and is kept: failing at each opening would take quadratic time.
_STRING = r'"(?:[^"\\\n]|\\.)*"?'
_OPEN_COMMENT = r"/\*(?![\s\S]*?\*/)[\s\S]*"
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_TOKEN = re.compile(rf"{_STRING}|[{{}}\[\],:]|[^\s{{}}\[\],:\"]+")
_STRING_OR_COMMENT = re.compile(f"({_STRING}|{_OPEN_COMMENT})|{_COMMENT}")
_STRING_OR_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])")


@dataclass(frozen=True)
class Syntax:
    """What a host's own parser allows beyond JSON."""

    comments: bool = False
    trailing_commas: bool = False


@dataclass
class _Node:
    lead: int
    """Where its key starts; in a list, where it starts itself."""
    start: int
    end: int
    key: str | int = 0
    comma: int | None = None
    children: list["_Node"] = field(default_factory=list)


def parse(text: str, syntax: Syntax) -> Any:
    """Raises `json.JSONDecodeError`, with the line and column in `text`."""
    plain = _blank(_STRING_OR_COMMENT, text) if syntax.comments else text
    return json.loads(_blank(_STRING_OR_LAST_COMMA, plain) if syntax.trailing_commas else plain)


def put(text: str, path: Path, value: object) -> str:
    """Set a member or, at an index past a list's end, append. Missing containers are made."""
    node, rest = _descend(text, path)
    for key in reversed(rest[1:]):
        value = [value] if isinstance(key, int) else {key: value}
    if not rest:
        return text[: node.start] + _dump(value, text, node.lead) + text[node.end :]
    label = f"{json.dumps(rest[0])}: " if isinstance(rest[0], str) else ""
    return _append(text, node, label, value)


def delete(text: str, path: Path) -> str:
    parent, _ = _descend(text, path[:-1])
    index = max(n for n, child in enumerate(parent.children) if child.key == path[-1])
    node, before = parent.children[index], parent.children[index - 1] if index else None
    start = len(text[: node.lead].rstrip())
    # The line break that ends a comment goes only if another follows.
    kept = "" if node.comma is None else text[node.end : node.comma]
    after = kept + text[node.end if node.comma is None else node.comma + 1 :]
    if "//" in text[:start].rpartition("\n")[2] and not after.startswith(("\n", "\r")):
        start = node.lead
    elif node.comma is not None and not index and "\n" not in text[start : node.lead]:
        start, after = node.lead, after.lstrip(" ")
    head = text[:start]
    if node.comma is None and before and before.comma is not None:
        head = head[: before.comma] + head[before.comma + 1 :]
    if len(parent.children) == 1 and start == parent.start + 1 and after.lstrip()[0] in "]}":
        after = after.lstrip()
    return head + after


def _append(text: str, parent: _Node, label: str, value: object) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    tail = len(text[: parent.end - 1].rstrip())  # after the last member and its comments
    if not parent.children:
        outer = _indent_at(text, parent.lead)
        inner = outer + _step(text)
        member = label + _indented(value, _step(text), newline + inner)
        return f"{text[:tail]}{newline}{inner}{member}{newline}{outer}{text[parent.end - 1 :]}"
    last = parent.children[-1]
    if "\n" in text[parent.start : parent.end]:
        gap = newline + _indent_at(text, last.lead)
        member = gap + label + _indented(value, _step(text), gap)
    else:
        member = f" {label}{json.dumps(value, ensure_ascii=False)}"
    if last.comma is not None:
        return f"{text[:tail]}{member},{text[tail:]}"
    return f"{text[: last.end]},{text[last.end : tail]}{member}{text[tail:]}"


def _dump(value: object, text: str, position: int) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    return _indented(value, _step(text), newline + _indent_at(text, position))


def _indented(value: object, step: str, gap: str) -> str:
    return json.dumps(value, indent=step, ensure_ascii=False).replace("\n", gap)


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _step(text: str) -> str:
    first = re.search(r'(?m)^([ \t]+)"', text)
    return first[1] if first else "  "


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Turn what is not a string among the matches into spaces, so every position stays."""
    return pattern.sub(lambda match: match[1] or re.sub(r"[^\r\n]", " ", match[0]), text)


def _descend(text: str, path: Path) -> tuple[_Node, Path]:
    """The deepest node on `path`, and the rest of the path. Of equal keys, the last counts."""
    node = _tree(text)
    for depth, key in enumerate(path):
        matches = [child for child in node.children if child.key == key]
        if not matches:
            return node, path[depth:]
        node = matches[-1]
    return node, ()


def _tree(text: str) -> _Node:
    """Of text that is known to parse."""
    top = _Node(0, 0, 0)
    open_nodes = [top]
    key: re.Match[str] | None = None
    for token in _TOKEN.finditer(_blank(_STRING_OR_COMMENT, text)):
        parent, word = open_nodes[-1], token[0]
        if word in "}]":
            open_nodes.pop().end = token.end()
        elif word == ",":
            parent.children[-1].comma = token.start()
        elif key is None and parent is not top and text[parent.start] == "{":
            key = token
        elif word != ":":
            name = json.loads(key[0]) if key else len(parent.children)
            node = _Node((key or token).start(), token.start(), token.end(), name)
            parent.children.append(node)
            open_nodes += [node] if word in "{[" else []
            key = None
    return top.children[0]
