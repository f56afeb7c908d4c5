"""How the console looks and which keys it takes, as the settings folder has it now."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import Keys

from waypost_console.tui.keys import FIXED, key_name
from waypost_console.tui.screens.page import ConsolePage
from waypost_console.tui.screens.tabs import VIEWS
from waypost_console.tui.themes import DEFAULT_THEME, Palette, load_palettes
from waypost_console.tui.widgets.reader import Reader
from waypost_console.tui.widgets.record_list import RecordList

if TYPE_CHECKING:
    from waypost import Home, Waypost


# --- The keys that `console.keys` gives to actions, checked against every view.

_NAMED = {key.value for key in Keys}
_SPELLINGS = {
    "esc": "escape",
    "return": "enter",
    "pgup": "pageup",
    "pgdn": "pagedown",
    ",": "comma",
    " ": "space",
}
_UNUSABLE = {
    "ctrl+q": "always quits",
    "ctrl+h": "reaches a terminal as backspace",
    "ctrl+i": "reaches a terminal as tab",
    "ctrl+m": "reaches a terminal as enter",
}


@dataclass(frozen=True)
class Action:
    id: str
    keys: tuple[str, ...]
    views: tuple[str, ...]
    """Empty if it works in all of them."""
    description: str


def actions(app: type[DOMNode], keymap: Mapping[str, str]) -> list[Action]:
    """Every action that can be given other keys, with those that it has now."""
    places: dict[str, list[tuple[str, Binding]]] = {}
    for label, bindings in _contexts(app):
        for binding in bindings:
            places.setdefault(binding.id or "", []).append((label, binding))
    found = []
    for name, held in sorted(places.items()):
        views = tuple(dict.fromkeys(label for label, _ in held))
        keys = dict.fromkeys(key_name(key) for _, b in held for key in _keys(b, keymap))
        is_everywhere = len(views) >= len(VIEWS) + 1
        found.append(Action(name, tuple(keys), () if is_everywhere else views, held[0][1].tooltip))
    return found


def resolve_keys(app: type[DOMNode], wanted: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """The part of `wanted` that can be used, and why the rest cannot."""
    if not wanted:
        return {}, []
    contexts = list(_contexts(app))
    known = {binding.id or "" for _, bindings in contexts for binding in bindings}
    keymap, problems = {}, []
    for name, keys in wanted.items():
        try:
            each = keys.replace(",", " ").split() or [keys]
            keymap[_known(name, known)] = ",".join(map(_key, each))
        except ValueError as error:
            problems.append(f"console.keys.{name} is not used: {error}.")
    # An action that is refused returns to its usual key, which another may have taken.
    while clash := next(_clashes(contexts, keymap), None):
        name, why = clash
        del keymap[name]
        problems.append(f"console.keys.{name} is not used: {why}. Move that too, or pick another.")
    return keymap, problems


def _contexts(app: type[DOMNode]) -> Iterator[tuple[str, list[Binding]]]:
    """Each set of bindings that can be at work together."""
    from waypost_console.tui.screens.compaction import CompactionPage
    from waypost_console.tui.screens.record import RecordPage
    from waypost_console.tui.widgets.conversation import ConversationPane

    covering = (RecordPage, CompactionPage)
    pages: list[type[ConsolePage[Any]]] = [*(view.page for view in VIEWS.values()), *covering]
    for page in pages:
        for pane in (RecordList, ConversationPane if page.LABEL == "Sessions" else Reader):
            yield page.LABEL, [*_bindings(pane), *_bindings(page), *_bindings(app)]


def _bindings(node: type[DOMNode]) -> Iterable[Binding]:
    declared = (vars(base).get("BINDINGS", ()) for base in reversed(node.__mro__))
    by_key = {binding.key: binding for some in declared for binding in Binding.make_bindings(some)}
    return [b for b in by_key.values() if b.id and not b.id.startswith(FIXED)]


def _keys(binding: Binding, keymap: Mapping[str, str]) -> list[str]:
    return keymap.get(binding.id or "", binding.key).split(",")


def _clashes(
    contexts: Iterable[tuple[str, list[Binding]]], keymap: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    for label, bindings in contexts:
        holders: dict[str, str] = {}
        for binding in sorted(bindings, key=lambda binding: binding.id in keymap):
            for key in _keys(binding, keymap):
                name = binding.id or ""
                if holders.setdefault(key, name) != name and name in keymap:
                    yield name, f"in {label}, {key_name(key)} is the key of {holders[key]}"


def _known(name: str, known: set[str]) -> str:
    if name not in known:
        nearest = "".join(f" (did you mean {n}?)" for n in get_close_matches(name, known, 1))
        raise ValueError(f"there is no such action{nearest}. `waypost keys` lists them")
    return name


def _key(written: str) -> str:
    if len(written) == 1 and written.isprintable():
        (binding,) = Binding.make_bindings([(_SPELLINGS.get(written, written), "")])
        return binding.key
    key = _SPELLINGS.get(written.lower(), written.lower())
    if key in _UNUSABLE:
        raise ValueError(f"{key} {_UNUSABLE[key]}")
    if key.startswith("alt+"):
        raise ValueError(f"{key} reaches a terminal as esc and then {key.removeprefix('alt+')}")
    if not (key in _NAMED or (key and len(key_name(key)) == 1)):
        raise ValueError(f"{written!r} is not a key, such as z, Z, space, f2 or ctrl+k")
    return key


# --- How the console looks and which keys it takes, as the settings folder has it now.


@dataclass(frozen=True)
class Preferences:
    palettes: Mapping[str, Palette]
    theme: str
    keys: Mapping[str, str]
    problems: Sequence[str] = ()


def read_look(config: Path, theme: str) -> Preferences:
    """Without the keys, which are checked against every view, and so would load them all."""
    palettes, problems = load_palettes(config / "themes")
    if theme not in palettes:
        problems.append(f"There is no theme {theme!r}. The themes are {', '.join(palettes)}.")
    return Preferences(palettes, theme if theme in palettes else DEFAULT_THEME, {}, problems)


def read_preferences(wp: "Waypost", app: type[DOMNode]) -> Preferences:
    look = read_look(wp.home.config, wp.settings.console.theme)
    keys, refusals = resolve_keys(app, wp.settings.console.keys)
    return replace(look, keys=keys, problems=[*look.problems, *refusals])


def stamp(home: "Home") -> object:
    """Differs once the settings or a theme has been saved."""
    stamps = []
    for path in (home.settings, *sorted((home.config / "themes").glob("*.toml"))):
        with suppress(OSError):
            found = path.stat()
            stamps.append((path, found.st_mtime_ns, found.st_size, found.st_ino))
    return stamps
