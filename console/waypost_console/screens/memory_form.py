"""The form in which the operator writes or changes a memory."""

from typing import Any

from waypost import Event, InputError, Memory, Operation, RefusedError
from waypost.text import one_line
from waypost_console.screens.dialog import Answers, Field, Form, Outcome
from waypost_console.screens.page import Page

_LONGEST_DRAFT = 600


def memory_form(page: Page[Any], start: Memory | Event | None = None) -> Form:
    """From an event, it starts with that event's words and cites it."""
    memory, memories = start if isinstance(start, Memory) else None, page.wp.memories

    def save(answers: Answers, *, supersede: bool = False) -> Operation:
        text, kind, tags = answers["memory"], answers["type"] or None, answers["tags"]
        importance = _number(answers["importance"])
        if memory and memories.get(memory.ref) != memory:
            raise RefusedError(f"{memory.ref} was changed elsewhere meanwhile. Open it again.")
        if memory and not supersede:
            return memories.edit(memory.ref, text, type=kind, tags=tags, importance=importance)
        return memories.add(
            text,
            type=kind,
            tags=tags,
            importance=importance,
            evidence=[start.ref] if isinstance(start, Event) else (),
            replaces=[memory.ref] if memory else (),
        ).operation

    draft = (
        one_line(start.text or start.summary, _LONGEST_DRAFT) if isinstance(start, Event) else ""
    )
    fields = [
        Field("memory", memory.text if memory else draft, "Words that stand alone", sentence=True),
        Field("type", memory.type if memory else "", "lesson, decision, config…; or leave it"),
        Field("tags", ", ".join(memory.tags) if memory else "", "with commas between"),
        Field("importance", f"{memory.importance:g}" if memory else "", "from 0 to 1"),
    ]
    superseding = Outcome("supersede", lambda a: page.carry_out(lambda: save(a, supersede=True)))
    return Form(
        f"Change {memory.ref}" if memory else f"Remember {start.ref}" if start else "Remember",
        fields,
        Outcome("save", lambda answers: page.carry_out(lambda: save(answers))),
        superseding if memory else None,
    )


def _number(typed: str) -> float | None:
    try:
        return float(typed.replace(",", ".")) if typed else None
    except ValueError:
        raise InputError("The importance is a number from 0 to 1, such as 0.8.") from None
