"""The single lines around a view: status, tabs and keys."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rich.text import Text
from textual import events
from textual.widget import Widget

from waypost.describe.times import ago
from waypost_console.views.display import line
from waypost_console.views.document import cut
from waypost_console.views.ink import Ink

if TYPE_CHECKING:
    from waypost import Glance

_GAP = 2
_RAISED = dict(zip("123456789", "¹²³⁴⁵⁶⁷⁸⁹", strict=True))
_NOTICEABLE_SECONDS = 0.4


class StatusBar(Widget):
    """Which project this is, and when it last captured anything."""

    ALLOW_SELECT = False
    _place = ""
    _capture = Text()
    _slow: frozenset[object] = frozenset()

    def show(self, glance: "Glance") -> None:
        place = "".join(f" · {name}" for name in (glance.project, glance.branch) if name)
        last = glance.last_capture
        latest = f"{glance.last_host} {ago(last)}" if last else "nothing captured yet"
        live = (f"● {glance.live} live   " if glance.live else "", Ink.GOOD)
        capture = Text.assemble(live, line(latest, Ink.MUTED, limit=40))
        capture = Text.assemble(("‖ capture paused", Ink.WARNING)) if glance.paused else capture
        if (place, capture) != (self._place, self._capture):
            self._place, self._capture = place, capture
            self.refresh()

    @contextmanager
    def working(self) -> Iterator[None]:
        """Says so once the work inside takes long enough to wonder about."""
        work = object()
        timer = asyncio.get_running_loop().call_later(
            _NOTICEABLE_SECONDS, lambda: self._show_slow(self._slow | {work})
        )
        try:
            yield
        finally:
            timer.cancel()
            self._show_slow(self._slow - {work})

    def render(self) -> Text:
        right = Text.assemble(("working…   " if self._slow else "", Ink.ACCENT), self._capture)
        room = self.size.width - right.cell_len
        left = cut(Text.assemble(("waypost ", Ink.HEADING), line(self._place)), room - 2)
        return Text.assemble(left, " " * (room - left.cell_len), right)

    def on_click(self, event: events.Click) -> None:
        if event.x < self.size.width - self._capture.cell_len:
            self.app.call_later(self.app.run_action, "switch_project")

    def _show_slow(self, slow: frozenset[object]) -> None:
        if slow != self._slow:
            self._slow = slow
            self.refresh()


@dataclass(frozen=True)
class Button:
    text: Text
    action: str
    tight: bool = False
    """One space is enough to set it off from the one before."""


class ButtonBar(Widget):
    """Tabs or key hints. What does not fit is left out whole, but the last ones stay."""

    ALLOW_SELECT = False
    _buttons: Sequence[Button] = ()
    _staying = 1

    def show(self, buttons: Sequence[Button], *, staying: int = 1) -> None:
        if buttons != self._buttons:
            self._buttons, self._staying = buttons, max(staying, 1)
            self.refresh()

    def render(self) -> Text:
        shown, gap = self._fitting()
        return Text(" " * gap).join(button.text for button in shown)

    async def on_click(self, event: events.Click) -> None:
        left, (shown, gap) = self.gutter.left, self._fitting()
        for button in shown:
            if left <= event.x < left + button.text.cell_len:
                self.app.call_later(self.app.run_action, button.action, self.screen)
            left += button.text.cell_len + gap

    def _fitting(self) -> tuple[list[Button], int]:
        shown = list(self._buttons)
        while len(shown) > 1 and not fit(shown, self.size.width):
            del shown[max(len(shown) - 1 - self._staying, 0)]
        return shown, _GAP if _width(shown, _GAP) <= self.size.width else 1


def fit(buttons: Sequence[Button], width: int) -> bool:
    return _width(buttons, 1 if all(button.tight for button in buttons) else _GAP) <= width


def _width(buttons: Sequence[Button], gap: int) -> int:
    return sum(button.text.cell_len + gap for button in buttons) - gap


def tab(
    label: str, action: str, *, chosen: bool, key: str = "", count: int = 0, tight: bool = False
) -> Button:
    is_raised = tight and key in _RAISED
    lead = _RAISED[key] if is_raised else f"{key} " if key and label else key
    text = Text.assemble(
        (lead, Ink.MUTED),
        (label, Ink.HEADING if chosen else Ink.PLAIN),
        (f" {count:,}" if count and label else "", Ink.ACCENT if key else Ink.MUTED),
    )
    if chosen:
        text.stylize("underline", len(lead), len(lead) + len(label))
    return Button(text, action, tight)


def hint(key: str, label: str, action: str) -> Button:
    return Button(Text.assemble((key, Ink.HEADING), (f" {label}", Ink.MUTED)), action)


def list_tabs(lists: Sequence[tuple[str, int]], chosen: str) -> list[Button]:
    """For the lists of one view, each with its title and its count."""
    tabs = [
        tab(title, f"tab({n})", chosen=title == chosen, count=count)
        for n, (title, count) in enumerate(lists)
    ]
    return [*tabs, Button(Text("←→", Ink.MUTED), "turn(1)")]
