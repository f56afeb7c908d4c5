"""The console: its views, its themes, and keeping up with the store.

The frame is painted before the store is imported, so nothing here may import that at the top.
"""

import asyncio
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events
from textual.actions import ActionParseResult
from textual.app import App
from textual.binding import Binding, BindingType
from textual.dom import DOMNode

from waypost import RefusedError, WaypostError
from waypost.text import counted, printable
from waypost_console.tui.deeds import Deed, Lasting, change_setting
from waypost_console.tui.keys import bind, key_name
from waypost_console.tui.loading import Loader, detached, reported, start
from waypost_console.tui.preferences import Preferences, read_preferences
from waypost_console.tui.screens.overview import OpeningPage
from waypost_console.tui.screens.page import ConsolePage, Frame
from waypost_console.tui.screens.tabs import KEY_OF, VIEWS, import_all, listing, view_tabs
from waypost_console.tui.terminal import copy_past_the_terminal
from waypost_console.tui.themes import TERMINAL_THEME, shipped_palettes
from waypost_console.tui.typeahead import DECIDING, TypeAhead, read_escape_first
from waypost_console.tui.watch import StoreWatch
from waypost_console.tui.widgets.bars import Button
from waypost_console.tui.widgets.choice import turned
from waypost_console.tui.widgets.reader import Reader
from waypost_console.views.ink import Ink

if TYPE_CHECKING:
    from waypost import Glance, Waypost
    from waypost.hook.fresh_cache import FreshCache


_OPENING = "opening"
_MOST_RETRACED = 50


class WaypostApp(Frame):
    TITLE = "waypost"
    CSS_PATH = sorted(Path(__file__).with_name("screens").glob("*.tcss"))
    MODES = {_OPENING: OpeningPage, **VIEWS}  # noqa: RUF012
    DEFAULT_MODE = _OPENING
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("ctrl+p", "palette", "commands", "Find any action or record by its words"),
        *(
            bind(key, f"view('{key}')", v.LABEL, f"Go to {v.LABEL}", name=v.action_id)
            for key, v in VIEWS.items()
        ),
        bind("backspace", "retrace", "previous place", "Return to the view or record before this"),
        bind("colon", "ask_for_ref", "open a ref", "Open a ref, such as e812 or b7"),
        bind("semicolon", "refs_on_screen", "refs", "Open one of the refs on the screen"),
        bind("ctrl+o", "switch_project", "projects", "Switch to another project"),
        bind("i", "import_history", "import", "Import new sessions of this project"),
        bind("t", "next_theme", "theme", "The next theme"),
        bind("question_mark", "help", "help", "Help for this view"),
        bind("q", "quit", "quit", "Quit"),
    ]

    watch_store: StoreWatch

    def __init__(
        self,
        wp: "Waypost | Callable[[], Waypost]",
        look: Preferences | None = None,
        look_in_cache: "Callable[[], FreshCache | None]" = lambda: None,
    ) -> None:
        """Given a function, it calls that in a worker, and closes the store when it ends.

        Until that returns, it shows what the cache has, in the colours of `look`.
        """
        # Otherwise Textual meets NO_COLOR with greys, on a background of its own.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        read_escape_first(self.driver_class)
        self._given, self.look_in_cache = wp, look_in_cache
        self.glance: Glance | None = None
        self.failed_to_open = False
        self.deeds: list[Deed] = []
        self._trail: list[tuple[str, Sequence[tuple[str, bool]]]] = []
        self._keys = TypeAhead(self, super().on_event)
        self._settings = Loader(self, self.complain)
        stock = set(self.available_themes)
        if callable(wp):
            self.preferences = look or Preferences(shipped_palettes(), TERMINAL_THEME, {})
        else:
            self.preferences = read_preferences(wp, type(self))
        for palette in self.preferences.palettes.values():
            self.register_theme(palette.theme)
        self.theme = TERMINAL_THEME if self.no_color else self.preferences.theme
        for name in stock - self.preferences.palettes.keys():
            self.unregister_theme(name)
        self.console.push_theme(self.preferences.palettes[self.theme].inks)

    @property
    def page(self) -> ConsolePage[Any]:
        """The page in view, even if a dialog lies over it."""
        return next(
            screen for screen in reversed(self.screen_stack) if isinstance(screen, ConsolePage)
        )

    @property
    def is_open(self) -> bool:
        return hasattr(self, "wp")

    def on_mount(self) -> None:
        self.watch(self, "theme", self._theme_changed, init=False)
        self.set_interval(1, self._keep_time)
        start(self, self._open, DECIDING)

    def on_unmount(self) -> None:
        if self.is_open:
            self.watch_store.stop()
            self.watch_store.join()
            if self.wp is not self._given:
                self.wp.close()

    async def on_event(self, event: events.Event) -> None:
        typed = isinstance(event, events.Key | events.Paste) and not event.is_forwarded
        # The way out must not wait behind a decision that waits for the store.
        ways_out = ("ctrl+q",) if self.is_open or self._keys.waiting else ("ctrl+q", "q")
        if typed and getattr(event, "key", "") not in ways_out:
            self._keys.add(event)
        elif self.is_open or not isinstance(event, events.MouseEvent):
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

    def key_for(self, action: str) -> str:
        """The key to name in a message, by the id of an action: of this page, or else anywhere."""
        nodes = chain((type(self.page), type(self)), (view.page for view in VIEWS.values()))
        declared = (vars(base).get("BINDINGS", ()) for node in nodes for base in node.__mro__)
        usual = (
            b.key for some in declared for b in some if isinstance(b, Binding) and b.id == action
        )
        return key_name((self.preferences.keys.get(action) or next(usual, "")).split(",")[0])

    def tabs(self) -> Sequence[Button]:
        waiting = self.glance.candidates + self.glance.challenged if self.glance else 0
        shown = self.current_mode if self.is_open else KEY_OF["overview"]
        return view_tabs(shown, self.key_for, waiting, self.size.width)

    def complain(self, text: str) -> None:
        if self.is_running and self.screen_stack:
            self.page.complain(text)

    def copy(self, text: str) -> None:
        if not text:
            raise RefusedError("There is nothing to copy here.")
        self.copy_to_clipboard(printable(text))
        if not (self.is_headless or self.is_web):
            start(self, partial(asyncio.to_thread, copy_past_the_terminal, printable(text)))
        self.page.did(None, f"Copied {counted(len(text), 'character')}.")

    def look_at_store(self) -> None:
        self.watch_store.look()

    async def locate(self, ref: str) -> None:
        """Show a record in the view that lists it."""
        if not (key := listing(ref)):
            raise RefusedError(f"No view lists {ref}.")
        await self.action_view(key)
        self.page.say(f"{self.key_for('retrace')} returns to where you were.", Ink.MUTED)
        self.page.reveal(ref)

    async def open_ref(self, ref: str) -> None:
        """A session, or an event of one, opens as its conversation. All else opens as a record."""
        from waypost_console.tui.screens.sessions import ConversationPage, place_of

        place = await asyncio.to_thread(place_of, self.wp, ref)
        await (self._cover(ConversationPage(*place)) if place else self.open_record(ref))

    async def open_record(self, ref: str) -> None:
        from waypost_console.tui.screens.record import RecordPage

        await self._cover(RecordPage(ref))

    async def _cover(self, page: ConsolePage[Any]) -> None:
        await self.push_screen(page)
        page.before_next_key(page.arrive)

    def on_reader_ref_chosen(self, event: Reader.RefChosen) -> None:
        self.page.before_next_key(partial(self.open_ref, event.ref))

    async def adopt(self, wp: "Waypost") -> None:
        """Show the project of `wp`, with every view as new."""
        view = self.current_mode if self.current_mode in VIEWS else KEY_OF["overview"]
        if self.is_open:
            self.watch_store.stop()
            await self._show(_OPENING)
            for key, each in VIEWS.items():
                await self.remove_mode(key)
                self.add_mode(key, each)
            await asyncio.to_thread(self.watch_store.join)
            if self.wp is not self._given:
                self.wp.close()
            self.glance = None
        self.wp, self.deeds, self._trail = wp, [], []
        self.watch_store = StoreWatch(self, wp, self._store_changed, self.complain, self._reread)
        await self._show(view)
        await self.page.arrive()
        # The next opening is of another project.
        self.look_in_cache, self.cached_front = lambda: None, None
        await self.remove_mode(_OPENING)
        self.add_mode(_OPENING, OpeningPage)
        self.watch_store.start()

    async def choose_theme(self, name: str) -> None:
        if self.no_color:
            raise RefusedError("NO_COLOR is set, so no theme is shown. Start without it to choose.")
        try:
            saved = await asyncio.to_thread(change_setting, self.wp, "console.theme", name)
        except WaypostError:
            self.deeds.append(Lasting.UNSAVED_THEME)
            raise
        finally:
            self.theme = name  # for now, even if it could not be saved
        self.page.did(saved, f"Theme: {name}")
        await self.take_up_settings()

    async def take_up_settings(self) -> None:
        await self._settings.fetch(partial(read_preferences, self.wp, type(self)), self._prefer)
        await self.page.reloaded()

    async def action_view(self, key: str) -> None:
        if key != self.current_mode or len(self.screen_stack) > 1:
            covering = (s for s in self.screen_stack[1:] if isinstance(s, ConsolePage) and s.ref)
            opened = [(page.ref, page.LABEL == "Record") for page in covering]
            self._trail = [*self._trail[-_MOST_RETRACED:], (self.current_mode, opened)]
        await self._show(key)
        self.page.before_next_key(self.page.arrive)

    async def action_retrace(self) -> None:
        if len(self.screen_stack) > 1:
            await self.pop_screen()
            return
        if not self._trail:
            raise RefusedError("This is where you began.")
        key, opened = self._trail.pop()
        await self._show(key)
        self.page.before_next_key(self.page.reloaded)
        for ref, as_record in opened:
            await (self.open_record if as_record else self.open_ref)(ref)

    async def action_help(self) -> None:
        from waypost_console.tui.screens.help import help_sheet

        await self.push_screen(help_sheet(self.page))

    async def action_palette(self) -> None:
        from waypost_console.tui.screens.palette import palette

        await self.push_screen(palette(self.page))

    async def action_refs_on_screen(self) -> None:
        from waypost_console.tui.screens.palette import refs_on_screen

        await self.push_screen(refs_on_screen(self.page, self.screen))

    async def action_switch_project(self) -> None:
        from waypost_console.tui.screens.palette import project_switcher

        await self.push_screen(project_switcher(self.page))

    async def action_ask_for_ref(self) -> None:
        from waypost_console.tui.screens.record import ref_form

        await self.push_screen(ref_form(self.page))

    def action_next_theme(self) -> None:
        name = turned([*self.preferences.palettes], self.theme, 1)
        self.page.before_next_key(partial(self.choose_theme, name))

    def action_import_history(self) -> None:
        from waypost_console.tui.screens.importing import offer_import

        self.page.say("Looking for sessions…", Ink.MUTED)
        self.page.before_next_key(partial(offer_import, self))

    async def _open(self) -> None:
        """Keys that are typed meanwhile wait for the first view."""

        def load(open_store: "Callable[[], Waypost]") -> "tuple[Waypost, Preferences]":
            wp = open_store()
            return wp, read_preferences(wp, type(self))

        if callable(self._given):
            await self.page.arrive()
            try:
                wp, preferences = await detached(partial(load, self._given))
            except Exception as error:  # noqa: BLE001 - the command line explains it
                self.failed_to_open = True
                self.exit(return_code=1, message=printable(str(error)) if self.is_web else None)
                return
            self._prefer(preferences)
        else:
            wp = self._given
        with reported(self.complain):
            await self.adopt(wp)
            self._prefer(self.preferences)

            from waypost_console.tui.screens.importing import offer_at_first_run

            offer_at_first_run(self)
            # Now rather than at their first use, when an upgrade may have replaced the files.
            Loader(self, self.complain).request(import_all, lambda _: None)

    async def _show(self, mode: str) -> None:
        while len(self.screen_stack) > 1:
            await self.pop_screen()
        await self.switch_mode(mode)

    def _keep_time(self) -> None:
        """An age such as "4s ago" does not stay true. While the app closes, it has no page."""
        if any(isinstance(screen, ConsolePage) for screen in self.screen_stack):
            self.page.show_frame()

    def _store_changed(self, glance: "Glance") -> None:
        self.glance = glance
        self.page.show_frame()
        self.page.reload()

    def _reread(self) -> None:
        def read() -> Preferences:
            self.wp.reload_settings()
            return read_preferences(self.wp, type(self))

        def show(preferences: Preferences) -> None:
            self._prefer(preferences)
            self.page.reload()

        self._settings.request(read, show)

    def _prefer(self, new: Preferences) -> None:
        old, self.preferences = self.preferences, new
        for palette in new.palettes.values():
            self.register_theme(palette.theme)
        if not self.no_color and (new.theme != old.theme or self.theme not in new.palettes):
            self.theme = new.theme
        elif new.palettes[self.theme] != old.palettes.get(self.theme):
            self.mutate_reactive(App.theme)
        self.set_keymap(dict(new.keys))
        self.page.show_hints()
        self.page.show_frame()
        if new.problems:
            self.complain(" ".join(new.problems))
        elif old.problems:
            self.page.did(None, "The settings and themes are in order again.")

    def _theme_changed(self, name: str) -> None:
        self.console.pop_theme()
        self.console.push_theme(self.preferences.palettes[name].inks)
        self.page.repaint()
