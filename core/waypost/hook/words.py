"""Text as the terms by which a prompt is matched. The index is written with the same ones."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from itertools import groupby
from zlib import crc32

ASKED, SAVED, NAMED = "?", "!", "#"
"""Before a term in the index: it was in a prompt; it is in a memory or a belief; it is a name."""

_LONGEST_WORD, _STEM_OF_OTHER_SCRIPTS = 40, 5
_ADDRESS = r"https?://[!-'*-Z^-~]+"
_WORD = r"[^\s!-,./:-@\[-^`{-~]+"
_HUMP = r"(?<=[a-z])(?=[A-Z])|[-_]"
_NAME = (
    r"(?<![A-Za-z0-9])[A-Za-z0-9]++(?:(?>(?:[-_.+][A-Za-z0-9]++)+)|(?<=\d{3}))"
    r"|\b[A-Z]?[a-z]++[A-Z]\w*+"
)
_COMPLAINTS = ("error", "fail", "exception", "cannot", "panic", "fatal", "denied", "not found")
_FEWEST_OF_AN_ERROR, _LONGEST_ERROR = 4, 300
_UNSPACED = (
    ("\u0e00", "\u0eff"),  # Thai and Lao
    ("\u3040", "\u30ff"),  # kana
    ("\u3400", "\u9fff"),  # Han
    ("\uac00", "\ud7a3"),  # Hangul
)
_ENDINGS = ("ations", "ation", "ings", "ing", "ies", "ied", "ed", "es", "ly", "s", "e", "y")

_EMPTY = frozenset(
    """a about above actually after again all already also always am an and another any anything
    are aren around as at back bad be because been before being below best better both but by came
    can cannot come could couldn did didn do does doesn doing don done down each either else etc
    even ever every everything few first for from get gets getting give go goes going good got
    great had has hasn have haven having he her here hey hi him his how however if im in instead
    into is isn it its just keep know last let lets like ll look looking looks lot made make makes
    making many may maybe me mean might more most much must my need needed needs never new next no
    nor not now of off oh ok okay on once one ones only onto or other others our out over own per
    please pls probably put quite rather re really right said same say see seeing seem seems she
    should shouldn since so some something still such sure take tell than thank thanks that the
    their them then there these they thing things think this those though thought through to too
    try trying under until up us use used uses using ve very via want wanted wants was wasn way we
    well were what whatever when where whether which while who why will with within without won
    would wouldn yeah yes yet you your remind remember recall earlier ago decide decided choose
    chose chosen pick picked settle settled supposed
    как что это для или при так все мы вы они его она на не по из до за от то же ли бы почему где
    der die das und ist nicht ein eine mit für wir wie warum von den dem auf zu
    les des une est pas pour que qui dans nous avec le la de du et en un
    los las del por para con una como qué cómo el es se""".split()
)
_EMPTY_CHARACTERS = "的了嗎吗呢吧啊我你們们這这那是在有和就都也請请幫帮把個个些麼么什怎"
"""Chinese particles and pronouns, and Japanese endings below: a pair across one is no word."""
_HIRAGANA = ("\u3040", "\u309f")


def terms(text: str) -> list[str]:
    """In order, with repeats. `cacheKey` gives itself and its parts, `快取鍵` its pairs."""
    found = []
    for word in re.findall(_WORD, _without_addresses(text)):
        if word.isascii():
            found += _of_word(word)
        else:
            found += _of_any_script(word)
    return found


def line_key(line: str) -> str:
    """A whole line as one term, by which a line that is typed again and again is known."""
    return f"={crc32(' '.join(terms(line)).encode('utf-8', 'replace')):x}"


def names(text: str) -> set[str]:
    """What picks out one thing, as words seldom do: `vat_rate`, `cart.py`, `CartLine`, `4711`."""
    found = re.findall(_NAME, _without_addresses(text))
    return {NAMED + name.lower()[:_LONGEST_ERROR] for name in found}


def pasted_errors(prompt: str) -> set[str]:
    """A key for each line in which a program complains, whatever its figures and folders."""
    found = set()
    for line in prompt.split("\n"):
        lower = line.lower()
        if ": " in line and any(complaint in lower for complaint in _COMPLAINTS):
            words = (word for word in line[:_LONGEST_ERROR].split() if not word.startswith("/"))
            own = [term for term in terms(" ".join(words)) if term.isalpha()]
            if len(own) >= _FEWEST_OF_AN_ERROR:
                found.add(NAMED + line_key(" ".join(own)))
    return found


def is_pair(term: str) -> bool:
    return _is_unspaced(term[0])


def _without_addresses(text: str) -> str:
    """Addresses on one site share most of their words. The end of each is what it names."""
    if "://" not in text:
        return text
    return re.sub(_ADDRESS, lambda url: url[0].split("#")[0].rstrip("/").split("/")[-1], text)


@lru_cache(maxsize=8192)
def _of_word(word: str) -> list[str]:
    if word.isalpha() and word[1:].islower():
        return [] if (word := word.lower()) in _EMPTY else [_stem(word)]
    parts = [part.lower() for part in re.split(_HUMP, word) if part]
    whole = ["".join(parts)] if len(parts) > 1 else []
    told = (p for p in (*whole, *parts) if len(p) > 1 + p.isdecimal() and p not in _EMPTY)
    return [_stem(part) for part in told]


def _stem(word: str) -> str:
    for ending in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) > 2 and not word.endswith("ss"):
            word = word[: -len(ending)]
            break
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word[:_LONGEST_WORD]


def _of_any_script(text: str) -> list[str]:
    from unicodedata import normalize

    found = []
    for how, characters in groupby(normalize("NFKC", text), _split_by):
        run = "".join(characters)
        if how == "pairs":
            pairs = (run[at : at + 2] for at in range(len(run) - 1))
            found += [p for p in pairs if not _HIRAGANA[0] <= min(p) <= max(p) <= _HIRAGANA[1]]
        elif how and run.isascii():
            found += _of_word(run)
        elif how and len(run) > 1 and (run := run.casefold()) not in _EMPTY:
            # Most languages inflect at the end, so the start of a word stands for all its forms.
            found.append(run[:_STEM_OF_OTHER_SCRIPTS])
    return found


@cache
def _split_by(character: str) -> str:
    """How a run of such characters becomes terms; empty for what only parts them."""
    from unicodedata import category

    is_letter = category(character)[0] in "LMN" or character in "-_"
    if not is_letter or character in _EMPTY_CHARACTERS:
        return ""
    return "pairs" if _is_unspaced(character) else "word"


@cache
def _is_unspaced(character: str) -> bool:
    return character >= "\u0e00" and any(low <= character <= high for low, high in _UNSPACED)
