"""Writes the lines of an export to a stream or a file."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from waypost.errors import RefusedError, cannot_write
from waypost.home import Home, replacing
from waypost.store.backup import note_copy, refuse_as_target
from waypost.transfer.layout import Row, encoded

_BYTES_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Exported:
    rows: Mapping[str, int]
    """By table, without the empty ones."""


def write(lines: Iterable[Row], stream: IO[bytes]) -> Exported:
    counts: Counter[str] = Counter()
    waiting = bytearray()
    for line in lines:
        waiting += encoded(line)
        if len(waiting) >= _BYTES_AT_ONCE:
            stream.write(waiting)
            waiting = bytearray()
        if "table" in line:
            counts[line["table"]] += 1
    stream.write(waiting)
    return Exported(dict(counts))


def save(lines: Iterable[Row], target: Path, home: Home) -> Exported:
    """For its owner alone. An older file at `target` survives a failure."""
    refuse_as_target(home, target, "waypost.jsonl")
    real = target.resolve()
    try:
        if target.exists() and not target.is_file():  # a pipe or a device is not to be replaced
            with target.open("wb") as stream:
                return write(lines, stream)
        real.parent.mkdir(parents=True, exist_ok=True)
        with replacing(real) as stream:
            exported = write(lines, stream)
    except OSError as error:
        raise RefusedError(cannot_write(target, error, "Name another file.")) from error
    note_copy(home, real)
    return exported
