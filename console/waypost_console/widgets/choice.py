"""A form field with a few fixed values, all in view."""

from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType
from textual.widget import Widget

from waypost_console.keys import bind
from waypost_console.themes import Ink


class Choice(Widget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("right,l,space", "turn(1)", "next", "The next value"),
        bind("left,h", "turn(-1)", "previous", "The previous value"),
    ]

    def __init__(self, options: Sequence[str], value: str) -> None:
        super().__init__()
        self._options = options
        self.value = value

    def action_turn(self, step: int) -> None:
        self.value = self._options[(self._options.index(self.value) + step) % len(self._options)]
        self.refresh()

    def render(self) -> Text:
        return Text(" ").join(
            Text(f"[{option}]", Ink.HEADING) if option == self.value else Text(option, Ink.MUTED)
            for option in self._options
        )
