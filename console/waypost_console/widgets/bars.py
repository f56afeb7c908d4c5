"""The single lines around a view: status, tabs and keys."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text
from textual import events
from textual.widget import Widget

from waypost import Glance
from waypost_console.display import ago, line
from waypost_console.themes import Ink
from waypost_console.widgets.document import cut


class StatusBar(Widget):
    """Which project this is, and when it last captured anything."""

    ALLOW_SELECT = False
    _place = ""
    _capture = ""

    def show(self, glance: Glance) -> None:
        place = "".join(f" · {name}" for name in (glance.project, glance.branch) if name)
        last = glance.last_capture
        capture = f"{glance.last_host} {ago(last)}" if last else "nothing captured yet"
        capture = "capture paused: waypost resume" if glance.paused else capture
        if (place, capture) != (self._place, self._capture):
            self._place, self._capture = place, capture
            self.refresh()

    def render(self) -> Text:
        right = line(self._capture, Ink.MUTED, limit=40)
        room = self.size.width - right.cell_len
        left = cut(Text.assemble(("waypost ", Ink.HEADING), line(self._place)), room - 2)
        return Text.assemble(left, " " * (room - left.cell_len), right)


@dataclass(frozen=True)
class Button:
    text: Text
    action: str


class ButtonBar(Widget):
    """Tabs or key hints. What does not fit is left out whole, but the last one always stays."""

    ALLOW_SELECT = False
    _buttons: Sequence[Button] = ()

    def show(self, buttons: Sequence[Button]) -> None:
        if buttons != self._buttons:
            self._buttons = buttons
            self.refresh()

    def render(self) -> Text:
        return Text("  ").join(button.text for button in self._fitting())

    async def on_click(self, event: events.Click) -> None:
        left = self.gutter.left
        for button in self._fitting():
            if left <= event.x < left + button.text.cell_len:
                self.app.call_later(self.app.run_action, button.action, self.screen)
            left += button.text.cell_len + 2

    def _fitting(self) -> list[Button]:
        shown = list(self._buttons)
        while len(shown) > 1 and sum(b.text.cell_len + 2 for b in shown) - 2 > self.size.width:
            del shown[-2]
        return shown


def tab(label: str, action: str, *, chosen: bool, key: str = "", count: int = 0) -> Button:
    text = Text.assemble(
        (f"{key} " if key else "", Ink.MUTED),
        (label, Ink.HEADING if chosen else Ink.PLAIN),
        (f" {count:,}" if count else "", Ink.ACCENT if key else Ink.MUTED),
    )
    if chosen:
        text.stylize("underline", len(key) + bool(key), len(key) + bool(key) + len(label))
    return Button(text, action)


def hint(key: str, label: str, action: str) -> Button:
    return Button(Text.assemble((key, Ink.HEADING), (f" {label}", Ink.MUTED)), action)
