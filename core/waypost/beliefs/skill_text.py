"""A procedure as a `SKILL.md`, and how such a file is known to be Waypost's and unedited."""

import re
import unicodedata
from dataclasses import dataclass
from textwrap import shorten

from waypost.beliefs.model import Belief
from waypost.beliefs.scopes import scope_in_words
from waypost.events.own_text import defuse
from waypost.files import short_key
from waypost.text import one_line

_LONGEST_NAME, _LONGEST_DESCRIPTION = 50, 1000
"""The hosts allow 64 and 1,024."""
_FEWEST_WORDS = 3
"""A shorter name may be that of a host's own command, such as `review`."""
_RESERVED = ("claude", "anthropic")
_SEAL = "<!-- `waypost beliefs export --skills` keeps this file until you edit it. {} {} -->\n"
_SEALED = re.compile(r"(?m)^<!-- `waypost beliefs export --skills` .* (\w{16}) (\w{16}) -->\n?")
# Claude Code and OpenCode run !`this`, put arguments in place of $1, and load @that.
_EXPANDED = re.compile(
    r"!(?=`)|(?<=```)!|\$(?=\d|ARGUMENTS|\{CLAUDE)|(?<![\w`])@(?=[^\s`])", re.ASCII
)
_LOOKALIKES = {"!": "\uff01", "$": "\uff04", "@": "\uff20"}
_LEGEND = "Type each full-width exclamation mark, dollar sign or at sign here as its ASCII form."
_NO_TAGS = str.maketrans("<>", "‹›")


@dataclass(frozen=True)
class Seal:
    key: str
    """Of the claim that the file was written for. A ref would mean nothing in another store."""
    is_intact: bool


def key_of(claim: str) -> str:
    return short_key(claim)


def seal_of(text: str) -> Seal | None:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")  # as git may check it out
    found = _SEALED.search(text)
    return Seal(found[1], found[2] == short_key(text.replace(found[0], ""))) if found else None


def names_for(claim: str) -> list[str]:
    """The best first. Hosts allow only small ASCII letters, digits and single hyphens."""
    plain = unicodedata.normalize("NFKD", claim.casefold())
    letters = "".join(c for c in plain if not unicodedata.combining(c) and c not in "'’")
    words = [w for w in re.findall(r"[a-z0-9]+", letters) if not any(r in w for r in _RESERVED)]
    kept = shorten(" ".join(words), _LONGEST_NAME, placeholder="").split()
    distinct = "-".join([*(kept or ["procedure"]), key_of(claim)[:6]])
    return ["-".join(kept), distinct] if len(kept) >= _FEWEST_WORDS else [distinct]


def skill_text(belief: Belief, name: str) -> str:
    import yaml

    scope = f"Applies to {scope_in_words(belief.paths)}." if belief.paths else ""
    about = _inert(f"{belief.claim} {scope}").translate(_NO_TAGS)
    # Some hosts end the front matter at the first three dashes, wherever they stand.
    description = one_line(re.sub("-{3,}", "—", about), _LONGEST_DESCRIPTION)
    front = (
        yaml.safe_dump(value, default_style='"', allow_unicode=True, width=10**6)
        for value in (name, description)
    )
    steps = "\n".join(f"{number}. {_inert(step)}" for number, step in enumerate(belief.steps, 1))
    why = f"Why: {_inert(belief.why)}" if belief.why else ""
    plain = "\n\n".join(filter(None, (_inert(belief.claim), _inert(scope), why, steps)))
    body = _EXPANDED.sub(lambda sign: _LOOKALIKES[sign[0]], plain)
    legend = "" if body == plain else f"\n\n{_LEGEND}"
    text = "---\nname: {}description: {}---\n\n".format(*front) + f"{body}{legend}\n\n"
    return text + _SEAL.format(key_of(belief.claim), short_key(text))


def _inert(text: str) -> str:
    return defuse(one_line(text)).replace("<!--", "‹!--")
