"""The globs that a belief is scoped to: as people write them, and as the hook matches them.

They are read as in `.gitignore`. A glob with a slash before its end starts at the repository's
root, any other matches at any depth, and a folder covers all that is in it.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from waypost.checkout import Checkout

_LISTED = re.compile(r"(?:\{[^{}]*\}|[^,\n])+")  # db/**, *.{ts,tsx}
_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")
_WILDCARD = re.compile(r"((?:\*\*/)+|\*+|\?|\[[^\]/]+\])")
_A_RANGE = re.compile(r"\[(!?)((?:[a-z]-[a-z]|[A-Z]-[A-Z]|\d-\d|\w)+)\]")
_MOST_CHOICES = 64


def globs_in(text: str) -> tuple[str, ...]:
    """Several are parted by commas."""
    return tuple(dict.fromkeys(filter(None, map(str.strip, _LISTED.findall(text)))))


def scope_in_words(globs: Iterable[str]) -> str:
    return ", ".join(f"`{glob}`" for glob in globs)


def from_root(glob: str, repository: str) -> str:
    """A path into the repository, or into a worktree of it, is to hold in all its checkouts."""
    glob = os.path.expanduser(glob)
    if not os.path.isabs(glob):
        return glob
    fixed = os.path.dirname(_WILDCARD.split(glob)[0])
    real = os.path.realpath(fixed)
    whole, checkout = os.path.join(real, glob[len(fixed) :].lstrip("/\\")), Checkout.around(real)
    root = checkout.root if checkout.repository == repository else repository
    return f"./{whole[len(root) + 1 :]}" if whole.startswith(root + os.sep) else glob


def matchers(globs: Sequence[str], repository: str) -> list[tuple[str, str]]:
    """For each glob, a text that every matching path holds, and a regular expression."""
    spelt = (from_root(glob, repository).replace("\\", "/") for glob in globs)
    each = (one for glob in spelt for one in islice(_expanded(glob), _MOST_CHOICES))
    return [(max(_WILDCARD.split(_bare(g))[::2], key=len).strip("/"), _regex(g)) for g in each]


def _expanded(glob: str) -> Iterator[str]:
    if not (choice := _CHOICE.search(glob)):
        yield glob
        return
    for word in choice[1].split(","):
        yield from _expanded(glob[: choice.start()] + word.strip() + glob[choice.end() :])


def _bare(glob: str) -> str:
    bare = glob.removeprefix("./").strip("/").removesuffix("/**")
    return "*" if bare in ("", ".") else bare


def _regex(glob: str) -> str:
    """The hook gives it a path from the root, or an absolute one if that lies outside."""
    if glob.startswith("/"):
        start = "/?"
    else:
        start = "(?!/)" if "/" in glob.rstrip("/") else "(?!/)(?:.*/)?"
    parts = _WILDCARD.split(_bare(glob))
    body = "".join(_wild(part) if n % 2 else re.escape(part) for n, part in enumerate(parts))
    return rf"{start}{body}(?:/|\Z)"


def _wild(part: str) -> str:
    if not part.startswith("["):
        return "(?:.*/)?" if "/" in part else {"?": "[^/]", "*": "[^/]*"}.get(part, ".*")
    # `app/[id]/` is as likely a folder's name as a choice of letters.
    found = _A_RANGE.fullmatch(part)
    is_ordered = found and all(a <= b for a, b in re.findall(r"(.)-(.)", found[2]))
    letters = f"|[{'^/' * bool(found[1])}{found[2]}]" if found and is_ordered else ""
    return f"(?:{re.escape(part)}{letters})"
