"""View 1: what waits for the operator, where the work stands, and whether capture is healthy."""

from collections.abc import Sequence
from typing import TypeVar

from textual.app import ComposeResult
from textual.containers import Horizontal

from waypost_console.tui.screens.page import ConsolePage
from waypost_console.tui.widgets.reader import Reader
from waypost_console.views.document import Document, heading, prose
from waypost_console.views.ink import Ink
from waypost_console.views.project import Front, OverviewState, activity, capture, standing, waiting

Data = TypeVar("Data")
_OPENING = prose("Opening the project… Keys that you type are kept.", Ink.MUTED)


class OverviewPanes(ConsolePage[Data]):
    def __init__(self) -> None:
        super().__init__()
        self.front = Reader(classes="first")
        self.side = Reader(classes="second")
        self._state: Data | None = None

    def body(self) -> ComposeResult:
        if self.shell.cached_front:  # or the panes would be blank until the store has answered
            self._fill_while_opening(self.shell.cached_front)
        yield Horizontal(self.front, self.side, classes="panes")

    def on_resize(self) -> None:
        if self._state:
            self.present(self._state)

    def _fill_while_opening(self, front: Front) -> None:
        notice = [*heading("Capture"), _OPENING]
        self._fill(front, notice, notice)

    def _fill(self, front: Front, capture_in_short: Document, side: Document) -> None:
        key = self.shell.key_for("view_beliefs")
        if self.is_wide:
            first = [*waiting(front, key, most=3), *standing(front)]
        else:  # the other pane is out of sight, so the first has all three answers
            first = [*waiting(front, key, most=0), *capture_in_short, *standing(front)]
        # Each section opens with a gap, which the first does not need.
        self.front.show(front.status.project, first[1:])
        self.side.show("", side[1:])


class OverviewView(OverviewPanes[OverviewState]):
    LABEL = "Overview"
    ABOUT = "What waits for you, where the work stands, and whether sessions are being recorded."

    def read(self) -> OverviewState:
        return OverviewState.read(self.wp)

    def present(self, data: OverviewState) -> None:
        self._state = data
        side = [*capture(data), *activity(data.days, height=3 if self.is_wide else 2)]
        self._fill(data.front, [*capture(data, in_short=True)], side)

    def hints(self) -> Sequence[str]:
        return ("open", "other_pane", "import_history", "switch_project", "quit")

    def words(self) -> str:
        return self._state.handoff.text if self._state else ""


class OpeningPage(OverviewPanes[Front | None]):
    """While the store is being opened: as much of the Overview as the hook's cache has."""

    LABEL = ABOUT = "Opening"

    def read(self) -> Front | None:
        return Front.cached(self.shell.look_in_cache())

    def present(self, data: Front | None) -> None:
        self._state = self.shell.cached_front = data
        if data:
            self._fill_while_opening(data)
            self.shell.glance = data.status
            self.show_frame()
        else:
            self.front.show("", [_OPENING])

    def hints(self) -> Sequence[str]:
        return ("quit",)
