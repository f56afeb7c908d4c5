"""Refs: the short names, such as `e812` and `b7`, by which every record is cited."""

import re
from enum import StrEnum

from waypost.errors import InputError


class RefKind(StrEnum):
    """A kind of record, valued by the prefix of its refs."""

    EVENT = "e"
    BELIEF = "b"
    RULE = "r"
    OPERATION = "op"
    PROJECT = "p"
    SESSION = "s"
    IMPORT = "i"
    MEMORY = "m"
    PAGE = "pg"
    FOLDER = "f"
    RECEIPT = "q"
    GOAL = "g"
    CHECKPOINT = "c"
    WORK = "w"
    PIECE = "x"
    COMPACTION = "k"
    PIN = "n"

    def ref(self, number: int | None) -> str:
        return f"{self.value}{number}"

    def number(self, ref: str) -> int:
        """The number in `ref`, which must be of this kind."""
        kind, number = parse_ref(ref)
        if kind is not self:
            raise InputError(
                f"{ref} names {kind.noun}, but {self.noun} is needed here, such as {self.ref(7)}."
            )
        return number

    @property
    def noun(self) -> str:
        name = "ledger entry" if self is RefKind.WORK else self.name.lower()
        return f"{'an' if name[0] in 'aeiou' else 'a'} {name}"


_REF = re.compile(rf"\[?({'|'.join(RefKind)})([0-9]{{1,15}})\]?")


def parse_ref(ref: str) -> tuple[RefKind, int]:
    """Reads `b7` as people copy it too: `B7`, `[b7]`."""
    match = _REF.fullmatch(ref.strip().lower())
    if not match:
        raise InputError(f"{ref!r} is not a ref. Refs look like e812, b7, r2 or op55.")
    return RefKind(match[1]), int(match[2])
