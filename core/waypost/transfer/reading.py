"""Reads an export, a table at a time. Whatever is wrong with it is an `InputError`."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from waypost.errors import InputError
from waypost.events import blobs
from waypost.events.jsonl import Unread
from waypost.redaction.redactor import Redactor
from waypost.store.table_specs import BY_NAME, Holding
from waypost.text import NOT_UTF8
from waypost.transfer.checking import checked
from waypost.transfer.cleaning import cleaned
from waypost.transfer.layout import FORMAT, VERSION, Row

# `export --json` puts the same lines into an array.
_PADDING = " \t\r\n\ufeff[],"
_AGAIN = "Export it again, and copy the whole file."
_UPGRADE = "If a newer Waypost wrote it, upgrade this one."


@dataclass(frozen=True, slots=True)
class Line:
    holding: Holding
    row: Row
    """Redacted, and as the table takes it."""
    given: Row
    """Not redacted. It is never stored: a store may know the record by these words."""

    @property
    def forms(self) -> tuple[Row, ...]:
        return (self.row,) if self.row == self.given else (self.row, self.given)


class Reader:
    def __init__(
        self, text: Iterable[str], name: str, redactor: Redactor, on_line: Callable[[int], None]
    ) -> None:
        self._name = name
        self._redactor = redactor
        self._number = self._rows = 0
        self._last_keys: dict[str, int] = {}
        self._objects = self._parsed(text, on_line)
        self.numbers = self._header(next(self._objects, {}))
        """How far each table had counted."""
        self._next = next(self._objects, None)

    def take(self, *tables: str) -> Iterator[Line]:
        """The lines that come next, for as long as they are of these tables."""
        while self._next is not None and self._next.get("table") in tables:
            line = self._line(self._next)
            self._rows += 1
            self._next = next(self._objects, None)
            yield line

    def finish(self) -> None:
        """Call it before anything is committed."""
        last = self._next
        if last is None:
            raise self.refusal("is cut off: its last line is missing", _AGAIN)
        if last.get("end") != FORMAT:
            is_known = str(last.get("table")) in BY_NAME
            what = "is out of order" if is_known else "is of no table that this Waypost knows"
            raise self._bad_line(what, _AGAIN if is_known else _UPGRADE)
        if last.get("rows") != self._rows:
            raise self.refusal(
                f"has {self._rows:,} rows, not as many as its last line says", _AGAIN
            )
        if next(self._objects, None) is not None:
            raise self._bad_line("follows the end", "Import one export at a time.")

    def refusal(self, what: str, way_out: str) -> InputError:
        return InputError(f"The export {self._name} {what}. Nothing was imported. {way_out}")

    def _bad_line(self, what: str, way_out: str) -> InputError:
        return self.refusal(f"cannot be used: line {self._number:,} {what}", way_out)

    def _parsed(self, text: Iterable[str], on_line: Callable[[int], None]) -> Iterator[Row]:
        for self._number, line in enumerate(text, 1):
            on_line(len(line))
            if line == NOT_UTF8 or "\0" in line[:8]:
                raise self._bad_line("is not UTF-8", "Save it as UTF-8, or export to a FILE.")
            if isinstance(line, Unread):
                raise self._bad_line(f"is {line.partition(':')[0]}", "Shorten it.")
            if not (bare := line.strip(_PADDING)):
                continue
            try:
                value = json.loads(bare)
            except RecursionError:
                raise self._bad_line("is nested too deeply", _AGAIN) from None
            except ValueError:
                if not line.endswith("\n"):
                    raise self.refusal(f"is cut off in line {self._number:,}", _AGAIN) from None
                raise self._bad_line("is not valid JSON", _AGAIN) from None
            if not isinstance(value, dict):
                raise self._bad_line("is not a JSON object", _AGAIN)
            yield value

    def _header(self, header: Row) -> dict[str, int]:
        version, numbers = header.get("version"), header.get("numbers", {})
        if header.get("format") != FORMAT or type(version) is not int or version < 1:
            raise self.refusal("does not start with its header", _AGAIN)
        if version > VERSION:
            newer = f"was written by a newer Waypost (format {version}; this one knows {VERSION})"
            raise self.refusal(newer, "Upgrade Waypost to import it.")
        if not isinstance(numbers, dict) or not all(map(_is_number, numbers.values())):
            raise self.refusal("has a damaged header", _AGAIN)
        return numbers

    def _line(self, given: Row) -> Line:
        holding = BY_NAME[given["table"]]
        try:
            row = checked(holding, given.get("row"))
            clean = cleaned(holding, row, self._redactor)
        except ValueError as error:
            raise self._bad_line(f"is no {holding.name}: {error}", _UPGRADE) from None
        except RecursionError:
            raise self._bad_line("is nested too deeply", _AGAIN) from None
        if "id" in row:
            if row["id"] <= self._last_keys.get(holding.name, 0):
                raise self._bad_line("is out of order", _AGAIN)
            self._last_keys[holding.name] = row["id"]
        for name in holding.packed.split():
            clean[name] = None if clean[name] is None else blobs.pack(clean[name])
        return Line(holding, clean, row)


def _is_number(value: Any) -> bool:
    return type(value) is int and 0 <= value < 10**15
