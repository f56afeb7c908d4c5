"""Reads a model's reply, however loosely it kept to JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from waypost.errors import ModelError
from waypost.events.batches import Fact
from waypost.text import one_line

_LONGEST_REPLY = 100_000
_THINKING = re.compile(r"(?is)\A.*</think(?:ing)?>|<think(?:ing)?>.*")
_NAMES = {
    "claim": "claim",
    "belief": "claim",
    "lesson": "claim",
    "kind": "kind",
    "type": "kind",
    "ref": "ref",
    "event": "ref",
    "quote": "quote",
}
# A quoted value ends at the first mark that is followed by what follows a value, so a mark that
# the model forgot to escape stays inside.
_FIELD = re.compile(
    r"""(?isx)
        (?P<end> [{}] )
      | (?<!\w) ["'“]? (?P<name> \w{1,20} ) ["'”]? \s{0,9} : \s{0,9} (?: \[ \s{0,9} )?
        (?: (?: " (?P<double> (?:\\.|[^\\]){0,2000}? ) "
              | ' (?P<single> (?:\\.|[^\\]){0,2000}? ) '
              | “ (?P<curly> .{0,2000}? ) ” )
            (?= \s* (?: \]? \s* ,? \s* (?: \} | \Z | ["'“]? \w+ ["'”]? \s* : ) ) )
          | (?P<bare> \w{1,20} ) (?= \s* [,}\]\n] ) )
    """
)
_NOTHING = re.compile(r"(?i)\A\W*(?:json\W*)?(?:\[\s*\]|\{\s*\})\W*\Z|beliefs\W{1,9}\[\s*\]")
_REF = re.compile(r"(?i)\W*e?(\d{1,15})\b")


def facts_in(reply: str) -> list[Fact]:
    """Unchecked. A reply that says neither what it found nor that it found nothing is an error."""
    text = _THINKING.sub("", reply[:_LONGEST_REPLY])
    # A blank form is neither a belief nor word that there is none.
    found = [_fact(fields) for fields in _objects(text) if fields.get("claim", "").strip("… ")]
    if not found and ('"claim"' in text or not _NOTHING.search(text)):
        raise ModelError(
            f"The model's reply holds no list of beliefs: “{one_line(text, 120)}”. "
            "Try again, or choose a larger model."
        )
    return list(dict.fromkeys(found))


def _objects(text: str) -> Iterator[dict[str, str]]:
    """Exactly where it is JSON, among prose or fences; field by field where it is not."""
    decoder, position = json.JSONDecoder(strict=False), 0
    fields: dict[str, str] = {}
    while found := _FIELD.search(text, position):
        position = found.end()
        if not found["end"]:
            if name := _NAMES.get(found["name"].lower()):
                values = found.group("double", "single", "curly", "bare")
                fields[name] = _unescaped(next(value for value in values if value is not None))
            continue
        yield fields
        fields = {}
        with suppress(ValueError, RecursionError):
            whole, end = decoder.raw_decode(text, found.start())
            if "claim" in (exact := _named(whole)):
                yield exact
                position = end
    yield fields


def _named(whole: dict[str, object]) -> dict[str, str]:
    firsts = {key: v[0] if isinstance(v, list) and v else v for key, v in whole.items()}
    return {
        _NAMES[key.lower()]: str(value)
        for key, value in firsts.items()
        if key.lower() in _NAMES and isinstance(value, str | int)
    }


def _unescaped(value: str) -> str:
    escaped = re.sub(r'\\.|"', lambda m: {'"': '\\"', "\\'": "'"}.get(m[0], m[0]), value)
    with suppress(ValueError):
        return str(json.loads(f'"{escaped}"', strict=False))
    return value


def _fact(fields: dict[str, str]) -> Fact:
    valid = {name: v.encode("utf-8", "replace").decode().strip() for name, v in fields.items()}
    number = _REF.match(valid.get("ref", ""))
    return Fact(
        claim=valid["claim"],
        kind=valid.get("kind", "").lower(),
        ref=f"e{int(number[1])}" if number else "",
        quote=valid.get("quote", "").strip("… "),
    )
