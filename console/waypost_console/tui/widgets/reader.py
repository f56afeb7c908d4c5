"""Panes: a window on more lines than fit, and one that shows a document and opens its refs."""

from dataclasses import dataclass
from typing import ClassVar

from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.binding import BindingType
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from waypost_console.tui.keys import bind
from waypost_console.views.display import line
from waypost_console.views.document import Document, ref_at
from waypost_console.views.ink import Ink

# --- A bordered window on more lines than fit, of which only the visible ones are ever drawn.

_WHEEL_LINES = 3


class Pane(Widget, can_focus=True):
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("j,down", "step(1)", "down", "Down", name="down"),
        bind("k,up", "step(-1)", "up", "Up", name="up"),
        bind("pagedown,ctrl+d", "page(1)", "page down", "A page down", name="page_down"),
        bind("pageup,ctrl+u", "page(-1)", "page up", "A page up", name="page_up"),
        bind("g,home", "edge(-1)", "first", "To the start", name="first"),
        bind("G,end", "edge(1)", "last", "To the end", name="last"),
    ]

    top = 0
    """The number of the first line in view."""

    @property
    def room(self) -> int:
        return max(self.size.height, 1)

    @property
    def is_laid_out(self) -> bool:
        return bool(self.size)

    def entitle(self, title: str) -> None:
        self.border_title = Text(line(title, limit=200).plain)

    def move(self, lines: int) -> None:
        raise NotImplementedError

    def action_step(self, direction: int) -> None:
        self.move(direction)

    def action_page(self, direction: int) -> None:
        self.move(direction * max(self.room - 1, 1))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.move(_WHEEL_LINES)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.move(-_WHEEL_LINES)

    def strip(self, text: Text | str = "", *, cursor: bool = False) -> Strip:
        if not (text or cursor):
            return Strip.blank(self.size.width, self.rich_style)
        console = self.app.console
        segments = Text.assemble(text).render(console)
        over = console.get_style(Ink.CURSOR) if cursor else None
        padded = Segment.adjust_line_length(list(segments), self.size.width)
        return Strip(Segment.apply_style(padded, self.rich_style, over))


# --- A pane that shows a document, and opens the refs in it.


@dataclass(frozen=True)
class Link:
    ref: str
    line: int
    start: int
    end: int


class Reader(Pane):
    """Up and down go from ref to ref while one is in view, and scroll when none is."""

    BINDINGS: ClassVar[list[BindingType]] = [
        bind("enter", "open", "open", "Open the ref under the cursor"),
    ]

    @dataclass
    class RefChosen(Message):
        ref: str

    subject: object = None
    _document: Document = ()
    _width = 0
    _link: Link | None = None

    def __init__(self, classes: str = "", *, opens_refs: bool = True) -> None:
        super().__init__(classes=classes)
        self._opens_refs = opens_refs
        self._lines: list[Text | str] = []
        self._links: list[Link] = []

    @property
    def text(self) -> str:
        return "\n".join(part.lead.plain + part.text.plain for part in self._document)

    @property
    def ref(self) -> str | None:
        return self._link.ref if self._link else None

    def show(self, title: str, document: Document, subject: object = None) -> None:
        """A new version of the same `subject` keeps the reader's place."""
        if subject != self.subject:
            self.subject, self.top, self._link = subject, 0, None
        self.entitle(title)
        self._document = document
        self._lay_out()

    @property
    def is_laid_out(self) -> bool:
        return self._width == self.size.width > 0

    def on_resize(self) -> None:
        if self.size.width != self._width:
            self._lay_out()
        self.move(0)

    def on_focus(self) -> None:
        self.move(0)

    def move(self, lines: int) -> None:
        self.top = max(min(self.top + lines, len(self._lines) - self.room), 0)
        in_view = self._links_in_view()
        if self._link not in in_view:
            self._link = in_view[-1 if lines < 0 else 0] if in_view else None
        last, count = min(self.top + self.room, len(self._lines)), len(self._lines)
        place = f"lines {self.top + 1:,}–{last:,} of {count:,}"
        self.border_subtitle = Text(place) if count > self.room else None
        self.refresh()

    def action_step(self, direction: int) -> None:
        in_view = self._links_in_view()
        place = in_view.index(self._link) + direction if self._link in in_view else -1
        if 0 <= place < len(in_view):
            self._link = in_view[place]
            self.refresh()
        else:
            self.move(direction)

    def action_edge(self, direction: int) -> None:
        if self._links:
            self._link = self._links[0 if direction < 0 else -1]
        self.move(direction * len(self._lines))

    def action_open(self) -> None:
        if self._link:
            self.post_message(self.RefChosen(self._link.ref))

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        if at is None or self.top + at.y >= len(self._lines):
            return
        if ref := ref_at(str(self._lines[self.top + at.y]), at.x):
            here = (k for k in self._links if (k.ref, k.line) == (ref, self.top + at.y))
            self._link = next(here, self._link)
            self.post_message(self.RefChosen(ref))

    def render_line(self, y: int) -> Strip:
        if self.top + y >= len(self._lines):
            return self.strip()
        text = Text.assemble(self._lines[self.top + y])
        if self.has_focus and self._link and self._link.line == self.top + y:
            for style in (Ink.HEADING, "reverse not underline"):
                text.stylize(style, self._link.start, self._link.end)
        return self.strip(text)

    def _links_in_view(self) -> list[Link]:
        return [link for link in self._links if 0 <= link.line - self.top < self.room]

    def _lay_out(self) -> None:
        self._width, was = self.size.width, self._link
        # A hidden pane has no width. It is laid out when it appears.
        parts = self._document if self._width else ()
        self._lines = [line for part in parts for line in part.lines(self.app.console, self._width)]
        self._links = [
            Link(line.plain[span.start : span.end], number, span.start, span.end)
            for number, line in enumerate(self._lines)
            if self._opens_refs and isinstance(line, Text)
            for span in sorted(line.spans, key=lambda span: span.start)
            if span.style == Ink.REF
        ]
        if was and (same := [link for link in self._links if link.ref == was.ref]):
            self._link = min(same, key=lambda link: abs(link.line - was.line))
        if self._width:
            self.move(0)
