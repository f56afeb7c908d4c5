"""`clear`: old tool results lose their content."""

from waypost.compaction.parts import PartKind
from waypost.compaction.plan import Fate, Worksheet

CLEARED = "[tool output cleared to save context]"


def clear(sheet: Worksheet) -> None:
    results = [
        index
        for index, part in enumerate(sheet.parts)
        if part.kind is PartKind.RESULT and not sheet.is_gone(index)
    ]
    for index in results[: max(len(results) - sheet.options.keep_results, 0)]:
        sheet.replace(index, CLEARED, Fate.CLEARED, "an old tool result")
