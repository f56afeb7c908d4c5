"""Which lines of a Codex thread were taken back.

A legacy rollout says so in a later line. A paginated one is left as it is, and the thread goes on
in a new file, whose first line says how much of the history before it still counts.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from waypost.events.jsonl import Json, objects
from waypost.hook.dialect import as_object

Place = tuple[int, int]
"""The number of a file among the thread's, and of a line in it."""

_TELLING = re.compile(
    r'"(?:session_meta|t\w+_started|user_message|UserMessage|thread_rolled_back)"'
)


@dataclass
class _Turn:
    start: Place
    ordinal: int
    has_prompt: bool = False


def rewound(files: Iterable[Iterable[str]]) -> list[tuple[Place, Place]]:
    """Each stretch, from its first line to the one after its last."""
    turns: list[_Turn] = []
    stretches, is_marked = [], False
    for place, line in _telling_lines(files):
        payload, ordinal = as_object(line.get("payload")), _number(line.get("ordinal"))
        kind = as_object(payload.get("item")).get("type") or payload.get("type")
        kept = None
        if kind in ("task_started", "turn_started"):
            turns.append(_Turn(place, ordinal))
            is_marked = True
        elif kind in ("user_message", "UserMessage"):
            if not (is_marked and turns):
                turns.append(_Turn(place, ordinal))
            turns[-1].has_prompt = True
        elif kind == "thread_rolled_back" and (count := _number(payload.get("num_turns"))) > 0:
            prompted = [number for number, turn in enumerate(turns) if turn.has_prompt]
            kept = min(prompted[-count:], default=None)
        elif line.get("type") == "session_meta" and place[0]:
            end = _number(as_object(payload.get("history_base")).get("end_ordinal_exclusive"))
            kept = sum(turn.ordinal < end for turn in turns)
        if kept is not None and turns[kept:]:
            stretches.append((turns[kept].start, place))
            del turns[kept:]
    return stretches


def _telling_lines(files: Iterable[Iterable[str]]) -> Iterator[tuple[Place, Json]]:
    for file, lines in enumerate(files):
        telling = (line if _TELLING.search(line) else "" for line in lines)
        yield from (((file, number), line) for number, line in objects(telling, lambda *_: None))


def _number(value: object) -> int:
    return int(value) if isinstance(value, int | float) and abs(value) < 2**63 else 0
