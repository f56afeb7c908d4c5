"""A page with several lists, of which one is read and shown at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType

from waypost import Waypost
from waypost_console.keys import bind
from waypost_console.screens.browser import Browser
from waypost_console.screens.page import Data
from waypost_console.themes import Ink
from waypost_console.widgets.bars import Button, ButtonBar, tab
from waypost_console.widgets.document import prose
from waypost_console.widgets.record_list import Row


@dataclass(frozen=True)
class Shelf(Generic[Row]):
    title: str
    read: Callable[[Waypost], Sequence[Row]]
    when_empty: str


class Shelved(Browser[Data, Row]):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("l,right", "turn(1)", "next list", "The next list"),
        bind("h,left", "turn(-1)", "previous list", "The previous list"),
    ]

    def __init__(self, shelves: Sequence[Shelf[Row]]) -> None:
        super().__init__()
        self.shelves, self.shelf = shelves, shelves[0]
        self._tabs = ButtonBar()
        self._shown: object = None

    @property
    def subject(self) -> object:
        return self.shelf

    def body(self) -> ComposeResult:
        yield self._tabs
        yield from super().body()

    def show_shelf(self, rows: Sequence[Row], title: str = "") -> bool:
        """With a `title`, rows that are on no shelf. True if it is another list than before."""
        tabs = [
            tab(shelf.title, f"shelf({n})", chosen=shelf is self.shelf and not title)
            for n, shelf in enumerate(self.shelves)
        ]
        self._tabs.show([*tabs, Button(Text("←→", Ink.MUTED), "turn(1)")])
        self.listing.entitle(title or self.shelf.title)
        self.show_rows(rows, [prose(self.shelf.when_empty, Ink.MUTED)])
        is_new, self._shown = self._shown != self.subject, self.subject
        if is_new:
            self.listing.action_edge(-1)
        return is_new

    def show_detail(self) -> None:
        super().show_detail()
        self.show_hints()

    def action_turn(self, step: int) -> None:
        self.action_shelf((self.shelves.index(self.shelf) + step) % len(self.shelves))

    def action_shelf(self, number: int) -> None:
        self.shelf = self.shelves[number]
        self.filter_by("")
        self.before_next_key(self.reloaded)
