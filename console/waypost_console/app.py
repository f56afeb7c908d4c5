"""The console: its views, its themes, and keeping up with the store."""

import asyncio
import threading
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual import events
from textual.actions import ActionParseResult
from textual.app import App, SystemCommand
from textual.binding import BindingType
from textual.dom import DOMNode
from textual.screen import Screen

from waypost import (
    Belief,
    Event,
    Glance,
    Intake,
    RefusedError,
    Rule,
    SessionSummary,
    Transcript,
    Waypost,
)
from waypost.text import counted, printable
from waypost_console.keys import TypeAhead, bind
from waypost_console.loading import Loader, reported
from waypost_console.screens.beliefs import BeliefsView
from waypost_console.screens.compaction import CompactionView
from waypost_console.screens.dialog import Field, Form, Outcome
from waypost_console.screens.events import EventsView
from waypost_console.screens.help import help_sheet
from waypost_console.screens.history import HistoryView
from waypost_console.screens.importing import ImportDialog, summary
from waypost_console.screens.knowledge import KnowledgeView
from waypost_console.screens.overview import OverviewView
from waypost_console.screens.page import Page
from waypost_console.screens.record import RecordPage
from waypost_console.screens.reentry import ReentryView
from waypost_console.screens.work import WorkView
from waypost_console.themes import DEFAULT_THEME, Ink, load_palettes
from waypost_console.watch import StoreWatch
from waypost_console.widgets.bars import Button, tab
from waypost_console.widgets.reader import Reader

VIEWS: dict[str, type[Page[Any]]] = {
    "1": OverviewView,
    "2": EventsView,
    "3": BeliefsView,
    "4": ReentryView,
    "5": CompactionView,
    "6": WorkView,
    "7": KnowledgeView,
    "8": HistoryView,
}
"""By the key that shows each."""
_PARTING_SECONDS = 2
_ROOM_FOR_TABS = 96
_SHORTER = {"Overview": "Home", "Re-entry": "Brief", "Compaction": "Compact", "Knowledge": "Find"}
_KEY_OF = {view: key for key, view in VIEWS.items()}


class WaypostApp(App[None]):
    TITLE = "waypost"
    CSS_PATH = sorted(Path(__file__).with_name("screens").glob("*.tcss"))
    MODES = dict(VIEWS)  # noqa: RUF012
    DEFAULT_MODE = _KEY_OF[OverviewView]
    BINDINGS: ClassVar[list[BindingType]] = [
        *(bind(key, f"view('{key}')", v.LABEL, f"Go to {v.LABEL}") for key, v in VIEWS.items()),
        bind("colon", "ask_for_ref", "open a ref", "Open a ref, such as e812 or b7"),
        bind("i", "import_history", "import", "Import new sessions of this project"),
        bind("t", "next_theme", "theme", "The next theme"),
        bind("ctrl+p", "command_palette", "commands", "Find any action by its name"),
        bind("question_mark", "help", "help", "Help for this view"),
        bind("q", "quit", "quit", "Quit"),
    ]

    def __init__(self, wp: Waypost) -> None:
        super().__init__()
        self.wp = wp
        self.glance: Glance | None = None
        self.watch_store = StoreWatch(self, wp, self._store_changed, self.complain)
        self._closing_down = threading.Event()
        self._page_watch = threading.Thread(target=self._watch_pages, name="pages", daemon=True)
        self._keys = TypeAhead(self, super().on_event)
        self._errands = Loader(self, self.complain)
        self._palettes, self._theme_problems = load_palettes(wp.home.config / "themes")
        stock = list(self.available_themes)
        for palette in self._palettes.values():
            self.register_theme(palette.theme)
        chosen = wp.settings.console.theme
        if chosen not in self._palettes:
            self._theme_problems.append(f"There is no theme {chosen!r}. Press t to choose one.")
        self.theme = chosen if chosen in self._palettes else DEFAULT_THEME
        for name in set(stock) - self._palettes.keys():
            self.unregister_theme(name)
        self.console.push_theme(self._palettes[self.theme].inks)

    @property
    def page(self) -> Page[Any]:
        """The page in view, even if a dialog lies over it."""
        return next(screen for screen in reversed(self.screen_stack) if isinstance(screen, Page))

    def on_mount(self) -> None:
        self.watch(self, "theme", self._theme_chosen, init=False)
        self.watch_store.start()
        self._page_watch.start()
        self._errands.request(self._first_run_finds, self._offer_at_first_run)
        if self._theme_problems:
            self.complain(" ".join(self._theme_problems))

    def on_unmount(self) -> None:
        self._closing_down.set()
        if self._page_watch.is_alive():
            self._page_watch.join(_PARTING_SECONDS)

    async def on_event(self, event: events.Event) -> None:
        typed = isinstance(event, events.Key | events.Paste) and not event.is_forwarded
        # The way out must not wait behind a decision that waits for the store.
        if typed and getattr(event, "key", "") != "ctrl+q":
            self._keys.add(event)
        else:
            await super().on_event(event)

    async def run_action(
        self,
        action: "str | ActionParseResult",
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        self.page.say("")
        with reported(self.complain):
            return await super().run_action(action, default_namespace, namespaces)
        return True

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        actions = {
            active.binding.action: active
            for active in screen.active_bindings.values()
            if active.binding.id and active.node in (screen, self)
            if active.binding.action != "command_palette"
        }
        for action, (node, binding, *_) in actions.items():
            run = partial(self.run_action, action, node)
            yield SystemCommand(binding.tooltip, f"key: {self.get_key_display(binding)}", run)
        yield SystemCommand("Choose a theme", "from a list", self.search_themes)

    def tabs(self) -> Sequence[Button]:
        waiting = self.glance.candidates + self.glance.challenged if self.glance else 0
        return [
            tab(
                view.LABEL
                if self.size.width >= _ROOM_FOR_TABS
                else _SHORTER.get(view.LABEL, view.LABEL),
                f"app.view('{key}')",
                chosen=key == self.current_mode,
                key=key,
                count=waiting if view is BeliefsView else 0,
            )
            for key, view in VIEWS.items()
        ]

    def complain(self, text: str) -> None:
        if self.is_running:
            self.page.complain(text)

    def copy(self, text: str) -> None:
        if not text:
            raise RefusedError("There is nothing to copy here.")
        self.copy_to_clipboard(printable(text))
        self.page.say(f"Copied {counted(len(text), 'character')}.", Ink.GOOD, "✓ ")

    async def locate(self, record: object) -> None:
        """Show a record in the view that lists it."""
        if not isinstance(record, Belief | Rule | Event | SessionSummary):
            raise RefusedError("Only a belief, a rule, an event or a session is shown in a list.")
        listed_in = BeliefsView if isinstance(record, Belief | Rule) else EventsView
        await self.action_view(_KEY_OF[listed_in])
        match self.page, record:
            case BeliefsView() as view, _:
                view.reveal(record.ref)
            case EventsView() as stream, Event() as event:
                stream.reveal(event)
            case EventsView() as stream, _:
                stream.filter_by(f"session:{record.ref}")

    async def open_ref(self, ref: str) -> None:
        page = RecordPage(ref)
        await self.push_screen(page)
        page.before_next_key(page.arrive)

    async def on_reader_ref_chosen(self, event: Reader.RefChosen) -> None:
        await self.open_ref(event.ref)

    async def action_view(self, key: str) -> None:
        while len(self.screen_stack) > 1:
            await self.pop_screen()
        await self.switch_mode(key)
        self.page.before_next_key(self.page.arrive)

    async def action_help(self) -> None:
        await self.push_screen(help_sheet(self.page))

    async def action_ask_for_ref(self) -> None:
        exists = Outcome(
            "open",
            lambda answers: asyncio.to_thread(self.wp.show, answers["ref"]),
            then=lambda answers: self.open_ref(answers["ref"]),
        )
        field = Field("ref", hint="e812, b7, r2, s3, op55")
        await self.push_screen(Form("Open a ref", [field], exists))

    def action_next_theme(self) -> None:
        names = list(self._palettes)
        self.theme = names[(names.index(self.theme) + 1) % len(names)]

    def action_import_history(self) -> None:
        async def look() -> None:
            found = await asyncio.to_thread(self._new_transcripts)
            if not found:
                raise RefusedError(
                    "This project has no new sessions in the hosts' usual places. "
                    "`waypost import PATH` reads them from anywhere else."
                )
            await self.push_screen(ImportDialog(self.wp, found, self._imported))

        self.page.say("Looking for sessions…", Ink.MUTED)
        self.page.before_next_key(look)

    def _watch_pages(self) -> None:
        """What it indexes shows as any other change to the store does."""
        with reported(partial(self.call_from_thread, self.complain)):
            self.wp.pages.watch(self._closing_down)

    def _new_transcripts(self) -> list[Transcript]:
        return [transcript for transcript in self.wp.transcripts.find() if transcript.is_new]

    def _first_run_finds(self) -> list[Transcript]:
        return [] if self.wp.status().events else self._new_transcripts()

    def _offer_at_first_run(self, found: Sequence[Transcript]) -> None:
        if found and self.screen is self.page:
            self.push_screen(ImportDialog(self.wp, found, self._imported))

    async def _imported(self, intake: Intake | None) -> None:
        self.watch_store.look()
        if intake is None:
            self.page.say("The import was stopped. What it saved stays, and i carries on.")
        else:
            await self.action_view(_KEY_OF[BeliefsView])
            self.page.say(summary(intake), mark="✓ ")

    def _store_changed(self, glance: Glance) -> None:
        self.glance = glance
        self.page.show_frame()
        self.page.reload()

    def _theme_chosen(self, name: str) -> None:
        self.console.pop_theme()
        self.console.push_theme(self._palettes[name].inks)
        self._errands.request(
            partial(self.wp.configure, "console.theme", name),
            lambda _: self.page.say(f"Theme: {name}"),
        )
