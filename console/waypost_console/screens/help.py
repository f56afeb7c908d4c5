"""The help for a page, made from the keys that work on it."""

from collections.abc import Iterable, Iterator
from typing import Any

from rich.text import Text
from textual.binding import Binding

from waypost_console.keys import key_name
from waypost_console.screens.dialog import Sheet
from waypost_console.screens.page import Page
from waypost_console.themes import Ink
from waypost_console.widgets.document import GAP, Paragraph, Phrases, heading, prose


def help_sheet(page: Page[Any]) -> Sheet:
    active = page.active_bindings.values()
    here, moving, anywhere = (
        [key.binding for key in active if key.node is node]
        for node in (page, page.focused, page.app)
    )
    own = {binding.action for binding in vars(type(page)).get("BINDINGS", ())}
    here.sort(key=lambda binding: binding.action not in own)
    document = [prose(page.ABOUT)]
    if page.LEGEND:
        document += [GAP, Phrases(Text(page.LEGEND, Ink.MUTED))]
    for title, bindings in (("Here", here), ("Moving", moving), ("Anywhere", anywhere)):
        document += [*heading(title), *_explained(bindings)]
    return Sheet(f"Help · {page.LABEL}", document)


def _explained(bindings: Iterable[Binding]) -> Iterator[Paragraph]:
    keys: dict[str, list[str]] = {}
    for binding in bindings:
        if binding.id:
            keys.setdefault(binding.tooltip, []).append(key_name(binding.key))
    for explanation, names in keys.items():
        yield prose(explanation, lead=Text(f"{' '.join(names):<17}", Ink.STRONG))
