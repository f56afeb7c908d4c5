"""Rough tests of a word, without a regex, that every value worth a closer look passes."""

from __future__ import annotations

from functools import lru_cache

_SIGNS = "!@#$%^&*+"
_BREAKS = b"\"'`()[]{}<>,;:=/\\|?"
_WORDS = bytes.maketrans(_BREAKS, b" " * len(_BREAKS))
_CAPITALS = bytes(range(65, 91))
_CLASSES = bytes.maketrans(
    _CAPITALS + _CAPITALS.lower() + b"0123456789-_.", b"A" * 26 + b"a" * 26 + b"1" * 10 + b"   "
)


def is_a_name(word: str) -> bool:
    """Such as test_totals_are_rounded or CartController: these are most of the long words."""
    capitals = len(word) - len(word.encode().translate(None, _CAPITALS))
    letters = word.replace("_", "").replace("-", "").rstrip("0123456789")
    return letters.isalpha() and (capitals * 4 <= len(word) or word.isupper())


def split(text: str) -> list[str]:
    return text.encode("ascii", "replace").translate(_WORDS).decode().split()


@lru_cache(maxsize=16384)
def is_odd(word: str) -> bool:
    """More than words and names: only such a value is taken for a secret by its looks."""
    word = word.strip("*.")
    letters = word.replace("_", "").replace("-", "").replace(".", "")
    if len(word) < 5 or letters.isdigit():
        return len(word) >= (12 if word.isdigit() else 30)
    if not letters.lstrip(_SIGNS).isalpha():
        return word.lower() != word.upper()
    if len(word) < 14:
        return False
    parts = word.replace(".", "_").replace("-", "_").split("_")
    is_unbroken = any(len(part) >= 16 and (part.islower() or part.isupper()) for part in parts)
    is_unspeakable = sum(map(letters.lower().count, "aeiouy")) * 4 < len(letters)
    return is_unbroken or is_unspeakable or word.count("-") >= 3 or not is_a_name(letters)


@lru_cache(maxsize=16384)
def is_noisy(word: str) -> bool:
    """Long, and changing often between letters, capitals and digits: it may be random."""
    if len(word) < 10 or not is_odd(word):
        return False
    shape = word.encode().translate(_CLASSES)
    changes = sum(map(shape.count, (b"a1", b"1a", b"aA", b"A1", b"1A")))
    is_unbroken = any(len(part) > 11 for part in shape.split())
    return changes >= 3 or is_unbroken or (changes > 0 and b"Aa" in shape) or len(word) > 29


@lru_cache(maxsize=16384)
def is_like_a_password(word: str) -> bool:
    is_cased = not (word.islower() or word.isupper()) or word.count("-") > 1
    is_worded = word.lower() != word.upper() and not word[:4].isdigit()
    return (
        6 <= len(word) <= 64
        and is_cased
        and is_worded
        and is_odd(word)
        and any(map(str.isdigit, word))
    )


def has_odd_word(text: str) -> bool:
    return any(map(is_odd, split(text)))


def has_noise(text: str) -> bool:
    return any(map(is_noisy, split(text)))
