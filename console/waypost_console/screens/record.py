"""The page that a ref opens."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from waypost import Belief, Event, NotFoundError, RefusedError, Rule, SessionSummary
from waypost_console.cards.record import Card, read_card
from waypost_console.keys import bind
from waypost_console.screens.forms import belief_form
from waypost_console.screens.page import Page
from waypost_console.widgets.document import prose
from waypost_console.widgets.reader import Reader


class RecordPage(Page[tuple[object, Card]]):
    LABEL = "Record"
    ABOUT = "One record in full. Its refs open in turn, and Esc retraces the way."
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("w", "write", "write a belief", "Write a belief from this event"),
        bind("l", "locate", "show in list", "Review this belief or rule; list this session"),
    ]

    def __init__(self, ref: str) -> None:
        super().__init__()
        self.ref = ref
        self.reader = Reader()
        self._record: object = None
        self._card = Card(ref, ())

    def body(self) -> ComposeResult:
        self.reader.entitle(self.ref)
        yield self.reader

    def read(self) -> tuple[object, Card]:
        try:
            record = self.wp.show(self.ref)
        except NotFoundError as error:
            return None, Card(self.ref, [prose(str(error))])
        return record, read_card(self.wp, record)

    def present(self, data: tuple[object, Card]) -> None:
        if data != (self._record, self._card):
            self._record, self._card = data
            self.reader.show(self._card.title, self._card.document)
            self.show_hints()

    def hints(self) -> Sequence[str]:
        writing = ["write"] if isinstance(self._record, Event) else []
        listed = isinstance(self._record, Event | SessionSummary | Belief | Rule)
        return ("back", "open", *writing, *(["locate"] if listed else []), "copy")

    def words(self) -> str:
        return self._card.words

    def action_back(self) -> None:
        self.app.pop_screen()

    async def action_write(self) -> None:
        if not isinstance(self._record, Event):
            raise RefusedError("A belief is written from an event, or with w in Beliefs.")
        await self.app.push_screen(belief_form(self, self._record))

    async def action_locate(self) -> None:
        await self.shell.locate(self._record)
