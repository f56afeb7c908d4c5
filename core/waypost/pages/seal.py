"""How a generated page shows, by its own bytes, that nobody has edited it.

Nothing else is needed to tell, so it holds in a fresh clone. The tags also keep the page out of the
evidence when an agent prints it.
"""

import re
from hashlib import sha256

from waypost.pages.parsing import normalised

_TAG = "waypost-docs"
# A line ends after the tag, so that even the first lines alone are known for Waypost's own.
_OPENING = f"<!-- <{_TAG}>\nWritten by `waypost docs`, which leaves it alone once you edit it. -->"
_SEALED = re.compile(rf"(?s)(<!-- <{_TAG}>\n.*\n)<!-- </{_TAG}> ([0-9a-f]{{16}}) -->\n*")


def sealed(body: str) -> str:
    text = f"{_OPENING}\n\n{body}\n\n"
    return f"{text}<!-- </{_TAG}> {_digest(text)} -->\n"


def is_sealed(text: str) -> bool:
    """A BOM and other line ends, as a checkout may bring, are no edit."""
    found = was_sealed(text) and _SEALED.fullmatch(normalised(text))
    return bool(found and found[2] == _digest(found[1]))


def was_sealed(text: str) -> bool:
    """Edited since or not."""
    return f"<!-- <{_TAG}>" in text or f"<!-- </{_TAG}>" in text


def _digest(text: str) -> str:
    return sha256(text.encode("utf-8", "replace")).hexdigest()[:16]
