"""View 1: where the project stands, and what waits for the operator."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Horizontal

from waypost import Advisory, Belief, ConsumerHealth, FrontPage, SessionSummary, Skill
from waypost_console.cards.project import (
    NOTHING_RECORDED,
    advisories,
    consumers,
    front_page,
    self_model,
    sessions_by_host,
    waiting,
)
from waypost_console.screens.page import Page
from waypost_console.widgets.document import GAP
from waypost_console.widgets.reader import Reader


@dataclass(frozen=True)
class Standing:
    page: FrontPage
    candidates: Sequence[Belief]
    sessions: Sequence[SessionSummary]
    skills: Sequence[Skill]
    advisories: Sequence[Advisory]
    consumers: Sequence[ConsumerHealth]


class OverviewView(Page[Standing]):
    LABEL = "Overview"
    ABOUT = "The project's front page, what waits for review, each host's sessions, and health."

    def __init__(self) -> None:
        super().__init__()
        self.front = Reader(classes="first")
        self.activity = Reader(classes="second")
        self._standing: Standing | None = None

    def body(self) -> ComposeResult:
        yield Horizontal(self.front, self.activity, classes="panes")

    def read(self) -> Standing:
        wp = self.wp
        return Standing(
            wp.reentry.front_page(),
            wp.beliefs.list(),
            wp.sessions.list(),
            wp.self_model.skills(),
            wp.self_model.advisories(),
            wp.health(),
        )

    def present(self, data: Standing) -> None:
        self._standing = data
        page = [*front_page(data.page), *advisories(data.advisories)]
        if not data.sessions:
            page += [GAP, *NOTHING_RECORDED]
        if data.candidates and not self.is_wide:
            page = [*waiting(data.candidates, most=0), *page]
        # Each section opens with a gap, which the first does not need.
        self.front.show(data.page.project, page[1:])
        activity = [*waiting(data.candidates), *sessions_by_host(data.sessions)]
        activity += [*self_model(data.skills), *consumers(data.consumers)]
        self.activity.show("Review, sessions and health", activity[1:])

    def on_resize(self) -> None:
        if self._standing:
            self.present(self._standing)

    def hints(self) -> Sequence[str]:
        return ("open", "other_pane", "import_history", "copy", "ask_for_ref", "next_theme", "quit")

    def words(self) -> str:
        return self._standing.page.text if self._standing else ""
