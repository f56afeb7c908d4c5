"""A pane that lists records. Its cursor is on a record, not on a row number."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, Protocol, TypeVar

from rich.text import Text
from textual import events
from textual.binding import BindingType
from textual.message import Message
from textual.strip import Strip

from waypost_console.tui.keys import bind
from waypost_console.tui.widgets.reader import Pane
from waypost_console.views.document import Document, ListedPassage, cut
from waypost_console.views.ink import Ink

_MARGIN = 2
"""Lines kept in view beyond the cursor."""


class HasRef(Protocol):
    @property
    def ref(self) -> str: ...


Row = TypeVar("Row", bound=HasRef)


class RecordList(Pane, Generic[Row]):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("enter", "screen.open_detail", "open", "Go to the detail"),
    ]

    @dataclass
    class Moved(Message):
        """The operator moved the cursor; `edge` is -1 or 1 for a jump to either end."""

        edge: int = 0

    def __init__(self, draw: Callable[[Row], Text], classes: str = "") -> None:
        super().__init__(classes=classes)
        self._draw = draw
        self._when_empty: Document = ()
        self.rows: Sequence[Row] = ()
        self.cursor = 0
        self.marked: set[str] = set()

    @property
    def current(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    def show(self, rows: Sequence[Row], when_empty: Document = ()) -> None:
        """The cursor stays on its record and its line; if that is gone, it takes the next one."""
        places = {row.ref: place for place, row in enumerate(rows)}
        onward = (places[row.ref] for row in self.rows[self.cursor :] if row.ref in places)
        survivors = any(row.ref in places for row in self.rows)
        cursor = next(onward, len(rows) - 1 if survivors else 0)
        self.top += cursor - self.cursor
        self.rows, self._when_empty = rows, when_empty
        self.place(cursor)

    def select(self, ref: str) -> None:
        self.place(next((n for n, row in enumerate(self.rows) if row.ref == ref), self.cursor))

    def place(self, cursor: int) -> None:
        self.cursor = max(min(cursor, len(self.rows) - 1), 0)
        if self.size.height:
            margin = min(_MARGIN, (self.room - 1) // 2)
            top = min(max(self.top, self.cursor + margin + 1 - self.room), self.cursor - margin)
            self.top = max(min(top, len(self.rows) - self.room), 0)
        self.refresh()

    def centre(self) -> None:
        self.top = self.cursor - self.room // 2
        self.place(self.cursor)

    def move(self, lines: int) -> None:
        self.place(self.cursor + lines)
        self.post_message(self.Moved())

    def action_edge(self, direction: int) -> None:
        self.place(direction * len(self.rows))
        self.post_message(self.Moved(direction))

    def on_resize(self) -> None:
        self.place(self.cursor)

    async def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        if at is not None and self.top + at.y < len(self.rows):
            self.move(self.top + at.y - self.cursor)
            if event.chain > 1 and self.can_focus:
                await self.run_action("screen.open_detail")

    def render_line(self, y: int) -> Strip:
        if not self.rows:
            return self._empty_line(y)
        place = self.top + y
        if not 0 <= place < len(self.rows):
            return self.strip()
        row, here = self.rows[place], place == self.cursor
        gutter = ("▸" if here else " ") + ("●" if row.ref in self.marked else " ")
        gutter += " " if self.marked else ""
        text = Text.assemble((gutter, Ink.ACCENT), self._draw(row))
        return self.strip(cut(text, self.size.width - 1), cursor=here)

    def _empty_line(self, y: int) -> Strip:
        width = self.size.width - 4
        lines = [line for part in self._when_empty for line in part.lines(self.app.console, width)]
        return self.strip(Text.assemble("  ", lines[y - 1]) if 0 < y <= len(lines) else "")


# --- A list whose rows are whole passages, so that a text is read and acted on in one place.

_GUTTER = 3


@dataclass(frozen=True)
class _LaidOutLine:
    text: Text | str
    is_own: bool
    is_first: bool


class PassageList(RecordList[Row], Generic[Row]):
    """Here `top` counts lines, not rows. A row is laid out once, and again if it changes."""

    def __init__(self, write: Callable[[Row], ListedPassage], classes: str = "") -> None:
        super().__init__(lambda _: Text(), classes=classes)
        self._write = write
        self._width = 0
        self._laid_out: dict[str, tuple[Row, list[_LaidOutLine]]] = {}
        self._lines: list[_LaidOutLine] = []
        self._starts = [0]

    @property
    def text(self) -> str:
        passages = map(self._write, self.rows)
        parts = (part for each in passages for part in (*each.before, *each.own, *each.after))
        return "\n".join(part.lead.plain + part.text.plain for part in parts)

    def show(self, rows: Sequence[Row], when_empty: Document = ()) -> None:
        offset = self._starts[min(self.cursor, len(self._starts) - 1)] - self.top
        self._lay_out(rows)
        super().show(rows, when_empty)
        self.top = self._starts[self.cursor] - offset
        self.place(self.cursor)

    def place(self, cursor: int) -> None:
        self.cursor = max(min(cursor, len(self.rows) - 1), 0)
        if self.size.height and self.cursor + 1 < len(self._starts):
            start, end = self._starts[self.cursor], self._starts[self.cursor + 1]
            margin = min(_MARGIN, max(self.room - (end - start), 0) // 2)
            top = min(max(self.top, end + margin - self.room), start - margin)
            self.top = max(min(top, len(self._lines) - self.room), 0)
        self.refresh()

    def action_page(self, direction: int) -> None:
        row = self._row_at(self._starts[self.cursor] + direction * (self.room - 1))
        self.move(row - self.cursor or direction)

    @property
    def is_laid_out(self) -> bool:
        return self._width == self.size.width > 0

    def on_resize(self) -> None:
        self._lay_out(self.rows)
        self.place(self.cursor)

    async def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        at = event.get_content_offset(self)
        if at is not None and self.top + at.y < len(self._lines):
            self.move(self._row_at(self.top + at.y) - self.cursor)
            if event.chain > 1:
                await self.run_action("screen.open_detail")

    def render_line(self, y: int) -> Strip:
        if not self.rows:
            return super().render_line(y)
        if not 0 <= self.top + y < len(self._lines):
            return self.strip()
        place, line = self._row_at(self.top + y), self._lines[self.top + y]
        row, here = self.rows[place], place == self.cursor and line.is_own
        sign = "●" if row.ref in self.marked else self._write(row).sign
        gutter = f"{'▸' if here else ' '}{sign}" if line.is_first else ""
        text = Text.assemble((gutter.ljust(_GUTTER), Ink.ACCENT), line.text)
        return self.strip(text, cursor=here)

    def _row_at(self, line: int) -> int:
        return max(min(bisect_right(self._starts, line), len(self.rows)) - 1, 0)

    def _lay_out(self, rows: Sequence[Row]) -> None:
        # A hidden pane has no width, and keeps the one that it had.
        width = self.size.width or self._width
        known = self._laid_out if width == self._width else {}
        self._width, self._laid_out, self._lines, self._starts = width, {}, [], [0]
        for row in rows:
            was, lines = known.get(row.ref, (None, []))
            lines = lines if was == row else self._wrapped(self._write(row))
            self._laid_out[row.ref] = row, lines
            self._lines += lines
            self._starts.append(len(self._lines))

    def _wrapped(self, passage: ListedPassage) -> list[_LaidOutLine]:
        def lines(document: Document, *, own: bool) -> list[_LaidOutLine]:
            room = self._width - _GUTTER - 1
            texts = (text for part in document for text in part.lines(self.app.console, room))
            return [_LaidOutLine(text, own, own and not n) for n, text in enumerate(texts)]

        if not self._width:
            return []
        before, after = lines(passage.before, own=False), lines(passage.after, own=False)
        return [*before, *lines(passage.own, own=True), *after]
