"""The faults that a promoted fix also cures: the same one, about another symbol."""

import re
from collections.abc import Iterator

from waypost.beliefs.model import Belief

_SYMBOL = re.compile(
    r"""(?x) (?<=['"`‘]) [\w@./:-]+ (?=['"`’])      # no exported member 'Invoice'
    | (?<=:\ ) [\w@./:-]+ $                         # no such table: orders
    | (?<=\ ) \w+ (?:[._]|::) [\w.:]+ (?=\ |$)      # column orders.vat does not exist"""
)
_SPELLINGS = (r"[A-Z][A-Z\d_]+", r"[A-Z][\w-]*", r"[a-z_][\w-]*")
"""`DATABASE_URL`, `Invoice` and `total` are not the same kind of thing."""
_OF_ONE_THING = re.compile(
    r"""(?x) \b (?: install | add | get | require | i ) (?:\ -(?![re]\b)\S+)* \ ['"]? [\w@]
    | (?:^|[;&|]\ ?) (?:sudo\ )? (?: sed | perl | echo | cat | touch | mkdir | chmod | ln | mv
        | export | createdb | createuser | psql | sqlite3 | mysql | (?!\w*PATH=)[A-Z_]+=\S* ) \b"""
)
"""A cure that adds or edits one thing, though it may call it otherwise: `pillow` for `PIL`."""
_OF_A_PROGRAM = re.compile(r"(?i)command not found|: not found|not recognized|no such command")
_FEWEST_OTHER_WORDS = 2


def like_faults(fix: Belief) -> Iterator[tuple[str, str]]:
    """For each symbol that the cure does not depend on: the signature without it, and a regex.

    Another symbol must be spelt the same way and lie in the same package or table.
    """
    if not fix.command or _OF_ONE_THING.search(fix.command):
        return
    for signature in fix.signatures:
        for symbol in () if _OF_A_PROGRAM.search(signature) else _SYMBOL.finditer(signature):
            name = re.split(r"[./:]", symbol[0])[-1]
            before, after = signature[: symbol.end() - len(name)], signature[symbol.end() :]
            spelling = next((each for each in _SPELLINGS if re.fullmatch(each, name)), "")
            is_telling = len(re.findall(r"\w+", before + after)) >= _FEWEST_OTHER_WORDS
            if spelling and is_telling and _plain(name) not in _plain(fix.command):
                yield f"{before} {after}", re.escape(before) + spelling + re.escape(after)


def _plain(text: str) -> str:
    return re.sub(r"[-_]", "", text.lower())
