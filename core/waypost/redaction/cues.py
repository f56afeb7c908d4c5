"""Looks for many literal cues in a text, without going through all of it for each one."""

from __future__ import annotations

from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

_LETTERS = bytes(byte if 97 <= byte <= 122 else 32 for byte in range(256))
_SHORT = 1500


class Haystack:
    """A text in lower case. Its distinct words, which are far shorter, rule most cues out."""

    __slots__ = ("_words", "lowered")

    def __init__(self, text: str) -> None:
        self.lowered = text.replace("İ", "I").lower()  # İ alone grows in lower case
        self._words = None if len(text) < _SHORT else b" ".join({*_words_of(self.lowered)})

    def among(self, cues: Iterable[str]) -> Iterator[str]:
        if (words := self._words) is not None:
            cues = [cue for cue in cues if _longest_word(cue) in words]
        return filter(self.lowered.__contains__, cues)

    def lines_with(self, cues: Iterable[str]) -> set[tuple[int, int]]:
        """Each line that has one, with those that a backslash joins to it."""
        text, found = self.lowered, set()
        for cue in self.among(cues):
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
        return found


def _words_of(lowered: str) -> list[bytes]:
    return lowered.encode("ascii", "replace").translate(_LETTERS).split()


@cache
def _longest_word(cue: str) -> bytes:
    return max(_words_of(cue), key=len, default=b"")
