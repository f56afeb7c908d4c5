"""View 2: the event stream. However long it is, only a window around the cursor is in memory."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType
from textual.events import DescendantFocus

from waypost import Event, EventFilter
from waypost_console.cards.event import event_card, event_row, event_title
from waypost_console.cards.project import NOTHING_RECORDED
from waypost_console.cards.record import Card
from waypost_console.keys import bind
from waypost_console.loading import reported
from waypost_console.screens.browser import Browser
from waypost_console.screens.event_filter import parse_filter
from waypost_console.screens.forms import belief_form
from waypost_console.screens.memory_form import memory_form

REACH = 200
"""Events read on either side of the cursor. The window moves when half of them are used up."""
_MOST_COUNTED = 999


@dataclass(frozen=True)
class Window:
    events: Sequence[Event]
    at_start: bool
    at_end: bool
    latest: int
    """The number of the last event stored when it was read."""
    unseen: int


class EventsView(Browser[Window, Event]):
    LABEL = "Events"
    ABOUT = (
        "Everything that was recorded, the newest last. Moving up pauses the stream. A filter is "
        "any mix of words, failed, type:run,test, host:claude-code, session:s3 and file:api.py."
    )
    LEGEND = "✓ passed  ✗ failed  ⊘ refused  ■ interrupted"
    FILTER_HINT = "words   failed   type:run,test   host:…   session:…   file:…"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("f", "follow", "follow/pause", "Follow the stream, or pause it"),
        bind("w", "write", "write a belief", "Write a belief that cites this event"),
        bind("W", "remember", "remember", "Save a memory that cites this event"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.following = True
        self._where = EventFilter()
        self._window = Window((), True, True, 0, 0)
        self._seen = 0
        self._jumps = 0
        self._anchor: Event | None = None
        """The event to read around while paused; None for the start of the stream."""

    @property
    def subject(self) -> object:
        return self._where, self.following, self._jumps

    def draw(self, row: Event) -> Text:
        return event_row(row)

    def sketch(self, row: Event) -> Card:
        return Card(event_title(row), event_card(row))

    def actions(self) -> Sequence[str]:
        return ("follow", "write")

    def place(self) -> str:
        if self.following:
            return "● following"
        unseen = self._window.unseen
        count = f"{_MOST_COUNTED}+" if unseen > _MOST_COUNTED else unseen
        return f"paused · {count} new · f follows" if unseen else "paused · f follows"

    def read(self) -> Window:
        events, where, anchor = self.wp.events, self._where, self._anchor
        latest = events.latest_number()
        if self.following:
            newest = events.list(where, limit=REACH)
            return Window(newest[::-1], len(newest) < REACH, True, latest, 0)
        older = events.list(where, limit=REACH, before=anchor) if anchor else ()
        newer = events.list_forward(where, limit=REACH, after=older[0] if older else None)
        unseen = len(events.arrived_after(self._seen, where, limit=_MOST_COUNTED + 1))
        rows = [*older[::-1], *newer]
        return Window(rows, len(older) < REACH, len(newer) < REACH, latest, unseen)

    def present(self, data: Window) -> None:
        self._window = data
        self.listing.entitle("Events")
        self.listing.show(data.events)
        if self.following:
            self._seen = data.latest
            self.listing.place(len(data.events))
        elif self._anchor:
            self.listing.select(self._anchor.ref)
        else:
            self.listing.place(0)
        self.show_rows(data.events, NOTHING_RECORDED)

    def moved(self, edge: int) -> None:
        if edge:
            self._jump(following=edge > 0)
            return
        self._pause()
        cursor, window = self.listing.cursor, self._window
        below = len(window.events) - 1 - cursor
        if window.at_end and not below and window.unseen:
            self._seen = window.latest
            self.reload()
        if (cursor < REACH // 2 and not window.at_start) or (
            below < REACH // 2 and not window.at_end
        ):
            self.reload()

    def filter_changed(self) -> None:
        with reported(self.complain):
            self._where = parse_filter(self.filter)
            self.following = True
            self.reload()

    def reveal(self, event: Event) -> None:
        """Pause on this event, among all the others."""

        async def go() -> None:
            self._seen = await asyncio.to_thread(self.wp.events.latest_number)
            self.filter_by("")
            self._jump(following=False, anchor=event)

        self.before_next_key(go)

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        if event.widget is self.detail:
            self._pause()

    def action_follow(self) -> None:
        if self.following:
            self._pause()
        else:
            self._jump(following=True)

    async def action_write(self) -> None:
        event = self.chosen()
        self._pause()
        await self.app.push_screen(belief_form(self, event))

    async def action_remember(self) -> None:
        event = self.chosen()
        self._pause()
        await self.app.push_screen(memory_form(self, event))

    def _pause(self) -> None:
        if self.listing.current:
            self.following, self._anchor = False, self.listing.current
        self.show_detail()

    def _jump(self, *, following: bool, anchor: Event | None = None) -> None:
        self.following, self._anchor = following, anchor
        self._jumps += 1
        self.before_next_key(self.reloaded)
