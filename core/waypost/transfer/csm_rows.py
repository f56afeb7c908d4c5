"""One row of CSM's database, whose columns may hold any type."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any

from waypost.events.jsonl import read_time
from waypost.hook.dialect import as_object
from waypost.limits import pruned


class Row:
    """A column that this version lacks reads as empty."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = {name.lower(): value for name, value in values.items()}

    def __getitem__(self, name: str) -> str:
        value = self._values.get(name)
        text = value.decode("utf-8", "replace") if isinstance(value, bytes) else value
        return "" if text is None else str(text).strip()

    def word(self, name: str) -> str:
        return self[name].lower()

    def number(self, name: str) -> float | None:
        with suppress(ValueError):
            return number if math.isfinite(number := float(self[name])) else None
        return None

    def share(self, name: str) -> float | None:
        return None if (number := self.number(name)) is None else min(max(number, 0), 1)

    def time(self, name: str) -> datetime | None:
        return read_time(self._values.get(name))

    def texts(self, name: str) -> tuple[str, ...]:
        if (listed := self._json(name)) is None:
            listed = self[name].strip("{}[]").replace('"', "").split(",")
        items = listed if isinstance(listed, list) else [listed]
        return tuple(filter(None, (str(i) for i in items if isinstance(i, str | int | float))))

    @cached_property
    def metadata(self) -> "Row":
        return Row(as_object(self._json("metadata")))

    def _json(self, name: str) -> object:
        try:
            return pruned(json.loads(self[name]))
        except ValueError:
            return None
        except RecursionError:
            return []
