"""What every full screen has: its frame, its loading, and the way in which it decides."""

from __future__ import annotations

import asyncio
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from operator import call
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, cast

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.events import DescendantFocus
from textual.screen import Screen

from waypost import InputError, RefusedError
from waypost.kinds import RefKind, parse_ref
from waypost.text import one_line
from waypost_console.tui.deeds import Deed, Lasting, LoggedChange, SettingChange
from waypost_console.tui.keys import bind, key_name
from waypost_console.tui.loading import Loader, reported, start
from waypost_console.tui.typeahead import DECIDING
from waypost_console.tui.widgets.bars import Button, ButtonBar, StatusBar, hint
from waypost_console.tui.widgets.note import Note
from waypost_console.tui.widgets.reader import Pane, Reader
from waypost_console.views.document import prose
from waypost_console.views.ink import Ink

if TYPE_CHECKING:
    from waypost import Glance, Operation, Waypost
    from waypost.hook.fresh_cache import FreshCache
    from waypost_console.views.project import Front


Data = TypeVar("Data")

DAILY_KEYS = 5
"""The most that the key bar shows, beside the ways to the rest."""
_LONGEST_MESSAGE = 600
_PATIENCE_SECONDS = 2
_WIDE = 100


def is_of_a_session(ref: str) -> bool:
    """Whether it names something that is best read in its conversation."""
    return parse_ref(ref)[0] in (RefKind.EVENT, RefKind.SESSION)


class Frame(App[None]):
    """What a page or a dialog may ask of the app that shows it."""

    wp: Waypost
    glance: Glance | None
    look_in_cache: Callable[[], FreshCache | None]
    cached_front: Front | None = None
    """What that gave, until the store is open."""
    deeds: list[Deed]
    """What was done in this console and not taken back, the latest last."""

    @property
    @abstractmethod
    def page(self) -> ConsolePage[Any]: ...

    @abstractmethod
    def tabs(self) -> Sequence[Button]: ...

    @abstractmethod
    def key_for(self, action: str) -> str: ...

    @abstractmethod
    def complain(self, text: str) -> None: ...

    @abstractmethod
    def copy(self, text: str) -> None: ...

    @abstractmethod
    def look_at_store(self) -> None: ...

    @abstractmethod
    async def locate(self, ref: str) -> None: ...

    @abstractmethod
    async def open_ref(self, ref: str) -> None: ...

    @abstractmethod
    async def open_record(self, ref: str) -> None: ...

    @abstractmethod
    async def adopt(self, wp: Waypost) -> None: ...

    @abstractmethod
    async def choose_theme(self, name: str) -> None: ...

    @abstractmethod
    async def take_up_settings(self) -> None: ...

    @abstractmethod
    async def action_view(self, key: str) -> None: ...


class ConsolePage(Screen[None], Generic[Data]):
    """A subclass says how to `read` its data in a worker, and how to `present` it."""

    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (_WIDE, "-wide")]  # noqa: RUF012
    AUTO_FOCUS = "Pane"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("tab,shift+tab", "other_pane", "other pane", "Go to the other pane"),
        bind("escape", "back", "back", "Back out"),
        bind("y", "copy", "copy", "Copy to the clipboard"),
        bind("Y", "copy_ref", "copy ref", "Copy the ref under the cursor"),
        bind("z", "zoom", "zoom", "Give this pane the whole width, or share it again"),
        bind("u", "undo", "undo", "Undo your last change, or say why it cannot be undone"),
    ]
    LABEL: ClassVar[str]
    ABOUT: ClassVar[str]
    """The opening of its help."""
    LEGEND: ClassVar[str] = ""
    """Its symbols, with two spaces between one and the next."""

    ref = ""
    """Of the one record that the page is about, if it is."""

    def __init__(self) -> None:
        super().__init__()
        self.last_said = ""
        self.message = Note(classes="message")
        self._status, self._views, self._keys = StatusBar(), ButtonBar(), ButtonBar(classes="keys")
        self._loader = Loader(self, self.complain, self._status.working)

    @property
    def shell(self) -> Frame:
        return cast("Frame", self.app)

    @property
    def wp(self) -> Waypost:
        return self.shell.wp

    @property
    def is_wide(self) -> bool:
        return self.app.size.width >= _WIDE

    @property
    def subject(self) -> object:
        """Whatever `read` depends on, besides the store."""
        return None

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def read(self) -> Data:
        raise NotImplementedError

    def present(self, data: Data) -> None:
        raise NotImplementedError

    def present_fault(self, why: str) -> None:
        """`read` refused what the operator asked for."""
        self.complain(why)

    def hints(self) -> Sequence[str]:
        """The actions of daily use, the most useful first: for the key bar and the palette."""
        raise NotImplementedError

    def words(self) -> str:
        """What `y` copies."""
        raise NotImplementedError

    def ref_in_view(self) -> str:
        """What `Y` copies."""
        return (isinstance(self.focused, Reader) and self.focused.ref) or self.ref

    def reveal(self, ref: str) -> None:
        """Put the cursor on a record."""
        raise RefusedError(f"{self.LABEL} does not list {ref}.")

    def decided(self, operation: Operation) -> None:
        """Called when the page shows the effect of the operator's own operation."""

    async def arrive(self) -> None:
        """The operator turns to this view, and the next key must not find it out of date."""
        await self.reloaded()
        await self._painted()

    def compose(self) -> ComposeResult:
        # The breakpoints apply only after the first paint.
        self.add_class("-wide" if self.is_wide else "-narrow")
        yield self._status
        yield self._views
        yield from self.body()
        yield self.message
        yield self._keys

    def on_screen_resume(self) -> None:
        self.repaint()
        self.show_hints()
        self.show_frame()
        self.reload()

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        self.set_class(event.widget.has_class("second"), "-on-second")
        self.show_hints()

    def on_resize(self) -> None:
        self.show_frame()

    def repaint(self) -> None:
        """The theme's inks may be other ones by now."""
        for widget in self.walk_children():
            widget.refresh()

    def show_frame(self) -> None:
        if self.shell.glance:
            self._status.show(self.shell.glance)
        self._views.show(self.shell.tabs())

    def show_hints(self) -> None:
        known: dict[str, Binding] = {}
        for binding in self.bindings_here():
            known.setdefault(binding.action, binding)
        daily = [known[action] for action in dict.fromkeys(self.hints()) if action in known]
        onward = [known[action] for action in ("palette", "help") if action in known]
        shown = (*daily[:DAILY_KEYS], *onward)
        buttons = [hint(key_name(b.key), b.description, self._path(b)) for b in shown]
        self._keys.show(buttons, staying=len(onward))

    def bindings_here(self) -> Iterable[Binding]:
        """Waypost's own keys that would work now, from the focused widget outwards."""
        return [active.binding for active in self.active_bindings.values() if active.binding.id]

    def say(self, text: str, ink: Ink = Ink.PLAIN) -> None:
        """It stays until the next key."""
        self.last_said = self.message.text if not text else ""
        self.message.show([prose(text[:_LONGEST_MESSAGE], ink)] if text else [])

    def warn(self, text: str) -> None:
        self.say(f"! {text}", Ink.WARNING)

    def complain(self, text: str) -> None:
        self.say(f"✗ {text}", Ink.BAD)

    def did(self, deed: Deed | None, text: str, *, in_part: bool = False) -> None:
        """Report a success. With None, nothing was changed that `u` does not know of."""
        if deed:
            self.shell.deeds.append(deed)
        if isinstance(deed, LoggedChange | SettingChange):
            text += f" · {self.shell.key_for('undo')} to undo"
        if in_part:
            self.warn(text)
        else:
            self.say(f"✓ {text}", Ink.GOOD)

    def reload(self) -> None:
        self._loader.request(self._reading, call, self.subject)

    def decide(self, work: Callable[[], Operation]) -> None:
        self.before_next_key(lambda: self.carry_out(work))

    def before_next_key(self, step: Callable[[], Awaitable[object]]) -> None:
        async def guarded() -> None:
            with reported(self.complain), self._status.working():
                await step()

        start(self.app, guarded, DECIDING)

    async def carry_out(self, work: Callable[[], Operation], *, is_deed: bool = True) -> Operation:
        """Change the store, and return when the page shows the change. Refusals are raised."""
        from waypost_console.views.operation import outcome  # it imports the store

        try:
            operation = await asyncio.to_thread(work)
        finally:
            await self.reloaded()
        self.did(LoggedChange(operation.ref) if is_deed else None, outcome(operation))
        self.decided(operation)
        self.shell.look_at_store()
        return operation

    async def reloaded(self) -> None:
        await self._loader.fetch(self._reading, call, self.subject)

    def go_to(self, pane: Pane) -> None:
        self.set_class(pane.has_class("second"), "-on-second")
        self.set_focus(pane)
        if not pane.size:
            self.before_next_key(partial(self._laid_out, pane))

    def action_other_pane(self) -> None:
        if others := [pane for pane in self.query(Pane) if pane is not self.focused]:
            self.go_to(others[0])

    def action_back(self) -> None:
        self.go_to(self.query(Pane).first())

    def action_undo(self) -> None:
        self.before_next_key(self._undo)

    def action_zoom(self) -> None:
        if not self.is_wide:
            raise RefusedError("This pane has the whole width already.")
        self.toggle_class("-zoomed")
        self.before_next_key(self._painted)

    def action_copy_ref(self) -> None:
        self.shell.copy(self.ref_in_view())

    def action_copy(self) -> None:
        self.shell.copy(self.words())

    def _reading(self) -> Callable[[], None]:
        """Reads, and returns how to show what came of it."""
        try:
            return partial(self.present, self.read())
        except InputError as error:
            return partial(self.present_fault, str(error))

    async def _undo(self) -> None:
        """Only ever the operator's last deed. One that is refused stays the last."""
        shell, history = self.shell, self.wp.history
        in_history = f"In History ({shell.key_for('view_history')}), {shell.key_for('revert')}"
        match shell.deeds[-1] if shell.deeds else None:
            case None:
                said = "You have nothing to undo in this console."
                for latest in await asyncio.to_thread(history.list, limit=1):
                    said += (
                        f" The latest change is {latest.ref}, by {latest.actor}: "
                        f"“{one_line(latest.summary, 60)}”. {in_history} undoes it."
                    )
                self.warn(said)
            case Lasting(value=why):
                self.warn(f"That cannot be undone: {why}. {in_history} undoes an earlier change.")
            case SettingChange() as change:
                await asyncio.to_thread(change.take_back, self.wp)
                shell.deeds.pop()
                self.did(None, f"Set {change.key} back to {change.before!r}")
                await shell.take_up_settings()
            case LoggedChange(ref):
                if ref in await asyncio.to_thread(history.undone):
                    self.warn(f"Your last change, {ref}, is already undone.")
                else:
                    await self.carry_out(partial(history.undo, ref), is_deed=False)
                shell.deeds.pop()

    async def _painted(self) -> None:
        # A page that was covered meanwhile is not painted, and must not keep the keys waiting.
        with suppress(TimeoutError):
            await asyncio.wait_for(self.wait_for_refresh(), _PATIENCE_SECONDS)

    async def _laid_out(self, pane: Pane) -> None:
        """A refresh may come before a pane that was hidden has been told its size."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await self.wait_for_refresh()
                while not pane.is_laid_out:
                    await asyncio.sleep(0.005)

    def _path(self, binding: Binding) -> str:
        owner = self.active_bindings[binding.key].node
        if "." in binding.action or owner is self:
            return binding.action
        return f"{'app' if owner is self.app else 'focused'}.{binding.action}"
