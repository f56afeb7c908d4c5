"""View 7: search everything as you type, and tend memories and pages."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType

from waypost import (
    Hit,
    Memory,
    MemoryStatus,
    Operation,
    RefKind,
    RefusedError,
    Waypost,
    WholePage,
    parse_ref,
)
from waypost.text import counted
from waypost_console import editor
from waypost_console.cards import knowledge as cards
from waypost_console.cards.knowledge import Known, Pair
from waypost_console.cards.record import Card, read_card
from waypost_console.keys import bind
from waypost_console.screens.memory_form import memory_form
from waypost_console.screens.shelved import Shelf, Shelved
from waypost_console.themes import Ink

_MOST_HITS, _MOST_LISTED = 40, 2000


def _hidden(wp: Waypost) -> Sequence[Memory]:
    memories = wp.memories.list(None, limit=_MOST_LISTED)
    return [memory for memory in memories if memory.status is not MemoryStatus.ACTIVE]


SHELVES: Sequence[Shelf[Known]] = (
    Shelf(
        "Memories",
        lambda wp: [*wp.memories.list(limit=_MOST_LISTED), *wp.memories.episodes(_MOST_HITS)],
        "No memory yet. w writes one, and / searches past sessions, beliefs and pages.",
    ),
    Shelf(
        "Pages",
        lambda wp: wp.pages.list(),
        "No page yet. `waypost pages init` starts knowledge/, and `waypost pages add DIR` adds "
        "any folder of markdown.",
    ),
    Shelf(
        "Duplicates",
        lambda wp: [*map(Pair, wp.memories.duplicates())],
        "No two memories are much alike.",
    ),
    Shelf("Archived", _hidden, "Nothing is archived, superseded or merged. x archives a memory."),
)


@dataclass(frozen=True)
class Findings:
    rows: Sequence[Known]
    note: str = ""


class KnowledgeView(Shelved[Findings, Known]):
    LABEL = "Knowledge"
    ABOUT = (
        "One search over memories, pages, beliefs and past sessions, with why each hit ranked. "
        "With nothing asked, the memories and pages themselves."
    )
    FILTER_HINT = "a question, words or a pasted error"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("slash", "filter", "search", "Search everything, as you type"),
        bind("w", "write", "remember", "Write a memory"),
        bind("e", "edit", "edit", "Change a memory; open a page in $EDITOR"),
        bind("E", "edit_outside", "$EDITOR", "Open a memory or a page in $EDITOR"),
        bind("x", "archive", "archive", "Archive a memory, or revive an archived one"),
        bind("m", "merge(0)", "keep left", "Merge duplicates, keeping the left wording"),
        bind("M", "merge(1)", "keep right", "Merge duplicates, keeping the right wording"),
    ]

    def __init__(self) -> None:
        super().__init__(SHELVES)
        self._page_edit: str | None = None

    @property
    def subject(self) -> object:
        return self.filter.strip() or self.shelf

    def draw(self, row: Known) -> Text:
        return cards.row(row)

    def sketch(self, row: Known) -> Card:
        return Card(row.ref, cards.why(row) if isinstance(row, Hit) else ())

    def card(self, row: Known) -> Card:
        if isinstance(row, Pair):
            return Card(f"{row.duplicates.likeness:.0%} alike", cards.pair_card(row), row.ref)
        card = read_card(self.wp, row if isinstance(row, Memory) else self.wp.show(row.ref))
        why = cards.why(row) if isinstance(row, Hit) else ()
        return replace(card, document=[*why, *card.document])

    def actions(self) -> Sequence[str]:
        row = self.listing.current
        if isinstance(row, Pair):
            return ("merge(0)", "merge(1)", "undo", "filter")
        apt = {RefKind.MEMORY: ("edit", "archive"), RefKind.PAGE: ("edit",)}
        return ("filter", "write", *(apt.get(parse_ref(row.ref)[0], ()) if row else ()), "undo")

    def read(self) -> Findings:
        if not self.filter.strip():
            return Findings(self.shelf.read(self.wp))
        hits = self.wp.search.find(self.filter, limit=_MOST_HITS, receipt=False)
        return Findings(hits, self.wp.search.status().note)

    def present(self, data: Findings) -> None:
        title = counted(len(data.rows), "hit") if self.filter.strip() else ""
        if self.show_shelf(data.rows, title):
            self.say(data.note, Ink.MUTED)

    def decided(self, operation: Operation) -> None:
        self.listing.select(operation.refs[0])
        self.show_detail()

    def action_undo(self) -> None:
        """A bare undo passes over edits to files, but one that was just made here is meant."""
        history, edit = self.wp.history, self._page_edit

        def undo() -> Operation:
            is_latest = [operation.ref for operation in history.list(limit=1)] == [edit]
            return history.undo(edit if is_latest else None)

        self.decide(undo)

    def action_keep_filter(self) -> None:
        """A search leaves its receipt when it is meant, and not at every letter."""
        super().action_keep_filter()
        if query := self.filter.strip():
            self.before_next_key(lambda: asyncio.to_thread(self.wp.recall, query, _MOST_HITS))

    async def action_write(self) -> None:
        await self.app.push_screen(memory_form(self))

    def action_edit(self) -> None:
        self.before_next_key(lambda: self._edit(outside=False))

    def action_edit_outside(self) -> None:
        self.before_next_key(lambda: self._edit(outside=True))

    def action_archive(self) -> None:
        ref, memories = self.chosen().ref, self.wp.memories
        if isinstance(self.chosen(), Pair) or parse_ref(ref)[0] is not RefKind.MEMORY:
            raise RefusedError("Only a saved memory is archived. An episode follows its session.")
        revives = self.shelf is SHELVES[-1] and not self.filter.strip()
        self.decide(lambda: memories.unarchive(ref) if revives else memories.archive(ref))

    def action_merge(self, side: int) -> None:
        pair = self.chosen()
        if not isinstance(pair, Pair):
            raise RefusedError("Memories are merged in the list Duplicates. Press l to get there.")
        refs = pair.ref.split()
        self.decide(lambda: self.wp.memories.merge(refs[side], [refs[1 - side]]))

    async def _edit(self, *, outside: bool) -> None:
        record = await asyncio.to_thread(self.wp.show, self.chosen().ref.split()[0])
        if isinstance(record, WholePage):
            editor.edit_file(self.app, record.page.file)
            latest = await asyncio.to_thread(self.wp.history.list, record.ref, limit=1)
            await self.reloaded()
            if (await asyncio.to_thread(self.wp.pages.get, record.ref)).text != record.text:
                self._page_edit = latest[0].ref
                self.say(f"Saved {record.ref} · u to undo", Ink.GOOD, "✓ ")
        elif not isinstance(record, Memory):
            raise RefusedError("Only a saved memory or a page is edited here.")
        elif outside or "\n" in record.text:
            text = editor.edit_text(self.app, record.text, f"{record.ref}.md")
            if text != record.text:
                await self.carry_out(lambda: self.wp.edit(record.ref, text))
        else:
            await self.app.push_screen(memory_form(self, record))
