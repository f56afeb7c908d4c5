"""Text as the terms by which it is indexed and asked for. Any string has terms, if only none."""

import re
import threading
import unicodedata
from functools import cache, lru_cache
from itertools import chain

import snowballstemmer
from rapidfuzz.distance import Prefix

LONGEST_WORD = 64
"""Anything longer is a hash or encoded data, which is found by its start."""

_UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u1100-\u11ff\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3"
    "\uf900-\ufaff\U00020000-\U0003ffff"
)
"""Thai, Lao, Tibetan, Burmese, Khmer, Chinese, Japanese and Korean: no space ends a word."""
_INDIC = "\u0900-\u0963\u0966-\u0dff"
"""Their vowel signs are no letters to `re`."""
_WORD = re.compile(rf"[{_UNSPACED}]+|[{_INDIC}]+|[^\W{_UNSPACED}{_INDIC}]+(?:(?:\+\+|#)(?!\w))?")
_ASCII_WORD = re.compile(r"[A-Za-z0-9_]+(?:(?:\+\+|#)(?!\w))?")
"""The same, several times as quick."""
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_IS_INDIC = re.compile(f"[{_INDIC}]").match
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W_A-Za-z0-9]+")
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f](?<![иИ]\u0306)")
"""Also the vowel points of Hebrew and Arabic; but й is a letter of its own."""
_CONTRACTION = re.compile(r"['’](?<=\w.)(?:s|ll|re|ve|m|d)\b", re.IGNORECASE)

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but
    by can could did do does doing for from had has have having he her here hers him his how i if
    in into is it its just me my no nor not of on or our ours she should so some such than that the
    their theirs them then there these they this those to too us very was we were what when where
    which while who whom whose why will with would you your yours""".split()
)

_ASKING_IN_CHINESE = re.compile("[為为](?:什[麼么]|何)|[怎什][麼么]|如何")
"""Stop words too. No space sets them off, and their pairs would pass for rare terms."""

_INFLECTED = """become became, begin began begun, break broke broken, bring brought, build built,
    buy bought, catch caught, choose chose chosen, come came, draw drew drawn, drive drove, eat ate,
    fall fell, feel felt, find found, fly flew, forget forgot forgotten, freeze froze frozen,
    get got gotten, give gave given, go went gone, grow grew grown, hang hung, hear heard,
    hide hid hidden, hold held, keep kept, know knew known, lose lost, make made, mean meant,
    meet met, pay paid, run ran, say said, see saw seen, sell sold, send sent, show shown,
    speak spoke spoken, spend spent, take took taken, teach taught, tell told, think thought,
    throw threw thrown, win won, write wrote written, child children, index indices"""
_IRREGULAR = {form: row.split()[0] for row in _INFLECTED.split(",") for form in row.split()}
"""Forms that a stemmer cannot reach by cutting an ending."""

_LANGUAGES = {
    "GREEK": "greek",
    "CYRILLIC": "russian",
    "ARMENIAN": "armenian",
    "ARABIC": "arabic",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
}
"""By a word's script. Any other is stemmed as English."""
_stemmer = cache(snowballstemmer.stemmer)
_stemming = threading.Lock()


def terms(text: str) -> list[str]:
    """In order, with repeats. `parseHttpURL` gives itself and its parts; `缓存` gives pairs too."""
    return [*chain.from_iterable(map(_terms_of, _words(text)))]


def query_terms(query: str) -> dict[str, str]:
    """The terms worth asking for, each with the word that it came from.

    Stop words are left out, unless the query has nothing else.
    """
    words = _words(_ASKING_IN_CHINESE.sub(" ", query)) or _words(query)
    telling = [word for word in words if word.lower() not in STOP_WORDS] or words
    return {
        term: term if _IS_UNSPACED(word) else word
        for word in telling
        for term in (_pairs(word) or (word,) if _IS_UNSPACED(word) else _terms_of(word))
    }


def folded(text: str) -> str:
    """For comparing whole titles and phrases: case, width, accents and spacing do not count."""
    if text.isascii():
        return " ".join(text.lower().split())
    return " ".join(_unaccented(unicodedata.normalize("NFKC", text)).casefold().split())


def _words(text: str) -> list[str]:
    if not text.isascii():
        text = _unaccented(unicodedata.normalize("NFKC", text))
    if "'" in text or "’" in text:
        text = _CONTRACTION.sub("", text)
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


def _unaccented(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))


@lru_cache(maxsize=100_000)
def _terms_of(word: str) -> tuple[str, ...]:
    if _IS_UNSPACED(word):
        return (*word, *_pairs(word))
    whole = word[:LONGEST_WORD].replace("_", "")
    parts = _PART.findall(word) if len(word) <= LONGEST_WORD and not _IS_INDIC(word) else []
    # A hash falls into many scraps, none of which means anything.
    if len(parts) < 2 or sum(map(str.isdecimal, parts)) > 1:
        parts = []
    return tuple(_stem(part) for part in (whole, *parts) if part)


def _pairs(run: str) -> tuple[str, ...]:
    return tuple(run[start : start + 2] for start in range(len(run) - 1))


def root_of(word: str) -> str:
    """What a word shares with its stem, if that is enough to tell it by; or else the word."""
    root = word[: Prefix.similarity(word.lower(), _stem(word))]
    return root if len(root) >= (3 if len(word) < 7 else 4) else word


def _stem(word: str) -> str:
    word = word.casefold()
    language = _LANGUAGES.get(unicodedata.name(word[0], "").partition(" ")[0], "english")
    with _stemming:
        return str(_stemmer(language).stemWord(_IRREGULAR.get(word, word))) or word
