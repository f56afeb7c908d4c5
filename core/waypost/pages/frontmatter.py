"""The YAML at the top of a page. Every value stays text, as typed: `no` is not False."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from waypost.limits import LONGEST_FRONTMATTER
from waypost.text import one_line

_BLOCK = re.compile(r"\A\s*?^---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL | re.M)
_OPENING = re.compile(r"\A\s*?^---[ \t]*\n[\w-]+:", re.MULTILINE)
_KEY = re.compile(r"^([^\W\d][\w -]{0,60}):(.*(?:\n(?:[ \t-].*)?$)*)", re.MULTILINE)
_NOTHING = ("", "~", "null")
_MOST_NESTING = 500


@dataclass(frozen=True)
class Frontmatter:
    values: Mapping[str, object] = field(default_factory=dict)
    """By keys in lower case."""
    lines: int = 0
    problem: str = ""

    def text(self, key: str) -> str:
        return text_of(self.values.get(key))

    def texts(self, *keys: str) -> list[str]:
        """A list, or one value, or several with commas between them."""
        value = next((self.values[key] for key in keys if key in self.values), None)
        items = (
            re.split(r"[,，]\s+|，|,(?![^\s,]*[/=])", value) if isinstance(value, str) else value
        )
        listed = items if isinstance(items, list) else [items]
        return list(dict.fromkeys(text for item in listed if (text := _item(item))))


def read_frontmatter(text: str) -> Frontmatter:
    """Of text with plain line ends. From broken YAML, each key is saved that can be."""
    block = _BLOCK.match(text)
    if block is None:
        unclosed = "It is never closed. End it with a line of ---." if _OPENING.match(text) else ""
        return Frontmatter(problem=unclosed)
    lines = block[0].count("\n") + (not block[0].endswith("\n"))
    if len(block[1]) > LONGEST_FRONTMATTER:
        long = f"It has more than {LONGEST_FRONTMATTER:,} characters. Shorten it."
        return Frontmatter(problem=long if _OPENING.match(text) else "")
    loaded, problem = _load(block[1], text.count("\n", 0, block.start(1)))
    if isinstance(loaded, dict) or (loaded is None and not problem):
        return Frontmatter(lowered(loaded or {}), lines)
    saved = {key: _saved(value) for key, value in _KEY.findall(block[1])}
    if not saved:
        return Frontmatter()  # two rules with prose between them
    return Frontmatter(lowered(saved), lines, problem or "Write it as `key: value` lines.")


def updated(text: str, fields: Mapping[str, object]) -> str:
    """`text` with those of the fields that have a value. Its other lines stay as they are."""
    import yaml

    block = _BLOCK.match(text)
    front, body = (block[1], text[block.end() :]) if block else ("", text)
    for key, value in fields.items():
        if value:
            line = yaml.safe_dump({key: value}, allow_unicode=True, width=10**6)
            old = re.search(rf"(?im)^{key}:.*\n(?:[ \t-].*\n)*", front)
            start, end = old.span() if old else (len(front), len(front))
            front = front[:start] + line + front[end:]
    return f"---\n{front}---\n{body}"


def lowered(values: Mapping[str, object]) -> dict[str, object]:
    """`Superseded-By` and `supersededBy` mean what `superseded_by` does."""
    return {re.sub(r"[-_ ]", "", str(key)).lower(): value for key, value in values.items()}


def text_of(value: object) -> str:
    text = one_line(value) if isinstance(value, str) else ""
    return "" if text in _NOTHING else text


def _item(item: object) -> str:
    # Unquoted, [[page]] is a list within a list; a source may be given as {id: …}.
    for _ in range(2):
        item = item[0] if isinstance(item, list) and item else item
    if isinstance(item, dict):
        named = lowered(item)
        item = next((named[key] for key in ("id", "url", "path") if key in named), None)
    return text_of(item)


def _saved(value: str) -> object:
    loaded, _ = _load("key: " + value.expandtabs(2), 0)
    return loaded.get("key") if isinstance(loaded, dict) else value.strip().strip("[]\"'")


def _load(source: str, lines_before: int) -> tuple[object, str]:
    import yaml

    # The fast loader has no limit to its recursion, and would take the process down.
    is_shallow = sum(map(source.count, "[{-?:")) < _MOST_NESTING
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader) if is_shallow else yaml.BaseLoader
    try:
        return yaml.load(source, loader), ""
    except yaml.MarkedYAMLError as error:
        line = lines_before + 1 + (error.problem_mark.line if error.problem_mark else 0)
        return None, f"Line {line}: {error.problem}. Put the value in quotes."
    except (yaml.YAMLError, RecursionError):
        return None, "It cannot be read as YAML. Write it as `key: value` lines."
