"""Looks for many literal cues in a text, without going through all of it for each one."""

from __future__ import annotations

from functools import lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

LETTERS = "abcdefghijklmnopqrstuvwxyz"
_LETTERS = b" " * 97 + LETTERS.encode() + b" " * 133
_ASCII = bytes(range(128))
_SIGNS = "\\\"'%$*<|=(/_-:&"
_SHORT = 100
_WARM = 8000
"""An index pays for itself after this many characters, which few calls of the hook reach."""
_MOST_REMEMBERED = 200_000


class Cues:
    """A text's distinct words rule most cues out, and most of its words have been seen before."""

    def __init__(self, cues: Iterable[str]) -> None:
        self._ascii = [*filter(str.isascii, cues := {*cues})]
        self._wide = [(cue, max(cue)) for cue in cues.difference(self._ascii)]
        self._by_stem: dict[str, list[tuple[str, set[str]]]] = {}
        self._stems: set[str] = set()
        self._stems_in: dict[str, frozenset[str]] = {}
        self._read = 0

    def within(self, lowered: str) -> list[str]:
        self._read += len(lowered)
        is_brief = len(lowered) < _SHORT or self._read < _WARM
        likely = self._ascii if is_brief else self._by_words(lowered)
        if wide := wide_characters(lowered):
            likely = [*likely, *(cue for cue, rarest in self._wide if rarest in wide)]
        return sorted(filter(lowered.__contains__, likely))

    def _by_words(self, lowered: str) -> list[str]:
        if not self._by_stem:
            self._index()
        if len(self._stems_in) > _MOST_REMEMBERED:
            self._stems_in = {}
        known, words = self._stems_in, {*_letters(lowered).split()}
        if None in (found := {*map(known.get, words)}):
            known |= self._stems_of(words.difference(known))
            found = {*map(known.get, words)}
        present = {"", *filter(lowered.__contains__, _SIGNS)}.union(*filter(None, found))
        rows = (row for stem in present & self._by_stem.keys() for row in self._by_stem[stem])
        return [cue for cue, needs in rows if needs <= present]

    def _stems_of(self, words: set[str]) -> dict[str, frozenset[str]]:
        joined = f" {' '.join(words)} "
        stems = dict.fromkeys(words, frozenset[str]())
        for stem in filter(joined.__contains__, self._stems):
            at = joined.find(stem)
            while at >= 0:
                end = joined.find(" ", at + 1)
                stems[joined[joined.rfind(" ", 0, at + 1) + 1 : end]] |= {stem}
                at = joined.find(stem, end)
        return stems

    def _index(self) -> None:
        by_stem: dict[str, list[tuple[str, set[str]]]] = {}
        for cue in self._ascii:
            # Its words, with a space on each side where the cue says that the word ends.
            words = _letters(cue).replace(" ", " \n ").split("\n")
            stems = {word for word in words if len(word) > 2 or len(word.strip()) > 1}
            self._stems |= stems
            needs = stems | {*cue}.intersection(_SIGNS)
            by_stem.setdefault(max(stems, key=len, default=""), []).append((cue, needs))
        self._by_stem = by_stem


def shapes(classes: dict[str, str]) -> bytes:
    """A table that turns each character into the sign of its class, and all others into spaces."""
    table = bytearray(b" " * 256)
    for sign, members in classes.items():
        for member in members.encode():
            table[member] = ord(sign)
    return bytes(table)


def _letters(lowered: str) -> str:
    return lowered.encode("ascii", "replace").translate(_LETTERS).decode()


def lower(text: str) -> str:
    """Of the same length. Signs beyond ASCII become "?", since ASCII is far quicker to search."""
    if text.isascii() or any(map(str.isalpha, {*wide_characters(text)})):
        return text.replace("İ", "I").lower()  # İ alone grows in lower case
    return text.encode("ascii", "replace").lower().decode()


@lru_cache(maxsize=1)
def wide_characters(text: str) -> str:
    if text.isascii():
        return ""
    return text.encode(errors="replace").translate(None, _ASCII).decode()


def lines_with(text: str, cues: Iterable[str]) -> list[tuple[int, int]]:
    """Each line that has one, with those that a backslash joins to it."""
    found = set()
    for cue in cues:
        at = text.find(cue)
        while at >= 0:
            start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at)
            while text.endswith(("\\\n", "\\\r\n"), 0, start):
                start = text.rfind("\n", 0, start - 1) + 1
            while end >= 0 and text.endswith(("\\", "\\\r"), 0, end):
                end = text.find("\n", end + 1)
            end = len(text) if end < 0 else end
            found.add((start, end))
            at = text.find(cue, end)
    return sorted(found)
