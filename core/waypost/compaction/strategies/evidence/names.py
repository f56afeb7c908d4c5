"""The exact strings that an agent cannot guess again: paths, identifiers, flags and hashes."""

import re

_RUN = re.compile(r"[\w@~$./\\-]{3,}", re.ASCII)
_IN_CODE = re.compile(r"(?<![\w.])([A-Za-z]{4,})[(<{`]|\.([A-Za-z]{4,})\b", re.ASCII)
_COMPOUND = re.compile(
    r"""(?x)
      [a-z0-9][A-Z] | [A-Z]{2}[a-z] | _     # parseCart, HTTPError, parse_cart
    | [A-Za-z][-/\\]+[\w.@] | /[A-Za-z]     # left-pad, src/cart
    | ^--[a-z] | [A-Za-z]\d | \d[a-z]\w{3}  # --force, TS2345, 3fa9c1d
    | ^[A-Z]{4,}$ | ^\d+\.\d+\.\d           # ENOENT, 1.19.5
    """
)
_FILE = re.compile(r"[\w-]\.(?:[a-z]{1,4}|jsonc|jsonl|swift|proto|svelte|astro)$")
_PLACE = re.compile(r"(?<=\.)([a-z]{1,5})-\d+-.*")
"""How grep marks a line near a match: `cart.py-12-…`."""
_SEPARATOR = re.compile(r"[./\\]")
_LONGEST_PATH, _LONGEST_WORD = 200, 64


def names_in(text: str) -> list[str]:
    """Each once, in the order in which they come."""
    found: dict[str, None] = {}
    for run in dict.fromkeys(_RUN.findall(text)):
        name = (_PLACE.sub(r"\1", run) if "-" in run else run).rstrip(".-\\").lstrip("$")
        if len(name) > _LONGEST_PATH or (name.isalpha() and name.islower()):
            continue
        if is_path(name) or name[:1].isdigit():
            words = [name] if _COMPOUND.search(name) or _FILE.search(name) else []
        else:
            words = [w for w in name.split(".") if len(w) <= _LONGEST_WORD and _COMPOUND.search(w)]
        found.update(dict.fromkeys(word for word in words if len(word) > 3))
    found.update(dict.fromkeys(called or member for called, member in _IN_CODE.findall(text)))
    return list(found)


def is_path(name: str) -> bool:
    return "/" in name or "\\" in name or bool(_FILE.search(name))


def within(name: str) -> list[str]:
    """The shorter names that a reader has once they have this one."""
    tails = [name[found.end() :] for found in re.finditer(r"[/\\]", name)]
    heads = [name[: found.start()] for found in re.finditer(r"[/\\]", name)]
    return [name, *tails, *heads, *_SEPARATOR.split(name)]
