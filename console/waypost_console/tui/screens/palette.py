"""What the command palette offers: this view's actions, upkeep, themes, projects and records."""

import asyncio
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from textual.binding import ActiveBinding
from textual.geometry import Region
from textual.screen import Screen

from waypost import Home, InputError, NotFoundError, Project, Waypost, parse_ref
from waypost.describe.times import ago
from waypost.text import counted
from waypost_console.tui.keys import FIXED, key_name
from waypost_console.tui.screens.chores import CHORES
from waypost_console.tui.screens.lists import FilteredList
from waypost_console.tui.screens.page import DAILY_KEYS, ConsolePage
from waypost_console.tui.screens.picker import Picker, PickerEntry
from waypost_console.tui.screens.tabs import KEY_OF
from waypost_console.tui.widgets.note import Note
from waypost_console.tui.widgets.reader import Pane
from waypost_console.views.document import REF_LIKE
from waypost_console.views.record import read_card

# --- Switching to another project of the same store.


def project_switcher(page: ConsolePage[Any]) -> Picker:
    none = "No other project matches. `waypost import --all` brings in those of every session."
    return Picker(page, "Switch to a project", partial(project_entries, page), when_empty=none)


def project_entries(page: ConsolePage[Any]) -> list[PickerEntry]:
    """The others, the latest first. This queries the store."""
    return [
        PickerEntry(
            "project",
            " · ".join((project.name, counted(project.sessions, "session"), *project.folders[:1])),
            partial(_switch, page, project),
            ago(project.last_capture) if project.last_capture else "",
            project.ref,
        )
        for project in page.wp.projects.list()
        if not project.current
    ]


async def _switch(page: ConsolePage[Any], project: Project) -> None:
    shell = page.shell
    await shell.adopt(await asyncio.to_thread(_open, page.wp.home, project))
    shell.page.did(None, f"Now in {project.name}.")


def _open(home: Home, project: Project) -> Waypost:
    """In one of its folders that still exists, if any does, so that its pages and branch show."""
    for folder in sorted(project.folders, key=lambda folder: not os.path.isdir(folder)):
        wp = Waypost.open(folder, home=home, catch_up=False)
        if wp.is_project and wp.projects.current().ref == project.ref:
            return wp
        wp.close()
    raise NotFoundError(
        f"No folder of {project.name} can be opened on this machine. To work with it here, run "
        f"`waypost projects merge {project.ref}` in its new folder."
    )


# --- What the command palette offers: this view's actions, upkeep, themes, projects and records.

_MOST_OF_A_KIND = 1000
_MOST_RECENT = 200
_A_DOZEN = 12
_DAILY_VIEWS = ("beliefs", "sessions", "reentry", "knowledge", "history")
_DAILY_ANYWHERE = ("import_history", "switch_project", "help", "copy", "ask_for_ref", "quit")
_SEARCHES = {
    "knowledge": "Search everything for",
    "sessions": "Find the sessions about",
    "events": "List the events that match",
}


def palette(page: ConsolePage[Any]) -> Picker:
    shell = page.shell

    def read() -> list[PickerEntry]:
        records = (
            PickerEntry(kind, words, partial(shell.open_ref, ref), ref)
            for kind, ref, words in _records(page.wp)
        )
        return [*project_entries(page), *records]

    def arrange(query: str, found: list[PickerEntry]) -> list[PickerEntry]:
        named = _named(page, query)
        searches = [
            PickerEntry("search", f"{words} “{query}”", partial(_search, page, view, query))
            for view, words in _SEARCHES.items()
            if query
        ]
        return [*named, *(e for e in found if not named or e.note != named[0].note), *searches]

    chores = [
        PickerEntry("upkeep", chore.title, partial(chore.begin, page), also=chore.also)
        for chore in CHORES
    ]
    themes = [
        PickerEntry(
            "theme", name, partial(shell.choose_theme, name), "in use" * (name == shell.theme)
        )
        for name in shell.available_themes
    ]
    actions = dict(_actions(page))
    return Picker(
        page,
        "Actions and records",
        read,
        when_empty="",
        at_once=[*actions.values(), *chores, *themes],
        at_first=_daily(page, actions),
        placeholder="type to find the rest: any action, setting or record",
        arrange=arrange,
    )


def _daily(page: ConsolePage[Any], actions: Mapping[str, PickerEntry]) -> list[PickerEntry]:
    """The keys of the key bar, and then those that serve in any view."""
    own = [action for action in dict.fromkeys(page.hints()) if action in actions][:DAILY_KEYS]
    views = (f"view('{KEY_OF[name]}')" for name in _DAILY_VIEWS)
    others = (view for view in views if view != f"view('{page.app.current_mode}')")
    wanted = dict.fromkeys((*own, "undo", *others, *_DAILY_ANYWHERE, *actions))
    return [actions[action] for action in wanted if action in actions][:_A_DOZEN]


def refs_on_screen(page: ConsolePage[Any], screen: Screen[Any]) -> Picker:
    """Also those in a title, a message or recorded text, which the cursor does not reach."""
    shown = []
    for widget in screen.query("Pane, Note"):
        if isinstance(widget, Pane | Note) and widget.region:
            whole = Region(0, 0, *widget.outer_size)
            shown += [strip.text for strip in widget.render_lines(whole)]
    refs = dict.fromkeys(REF_LIKE.findall("\n".join([page.last_said, *shown])))
    return Picker(
        page,
        "Refs on the screen",
        lambda: [entry for ref in refs for entry in _named(page, ref)],
        when_empty="No ref on the screen matches.",
    )


def _actions(page: ConsolePage[Any]) -> Iterator[tuple[str, PickerEntry]]:
    """By action. Those of the key bar come first."""
    useful = {action: place for place, action in enumerate(dict.fromkeys(page.hints()))}
    active: dict[str, ActiveBinding] = {}
    for each in page.active_bindings.values():
        name = each.binding.id or FIXED
        if each.node in (page, page.app) and not name.startswith(FIXED) and name != "palette":
            active.setdefault(name, each)
    in_order = sorted(active.values(), key=lambda a: useful.get(a.binding.action, len(useful)))
    for node, binding, *_ in in_order:
        yield (
            binding.action,
            PickerEntry(
                page.LABEL.lower() if node is page else "anywhere",
                binding.tooltip,
                partial(page.app.run_action, binding.action, node),
                key_name(binding.key),
                binding.description,
            ),
        )


def _records(wp: Waypost) -> Iterator[tuple[str, str, str]]:
    yield from (("belief", b.ref, b.claim) for b in wp.beliefs.list(None)[:_MOST_OF_A_KIND])
    yield from (("rule", rule.ref, rule.text) for rule in wp.rules.list(include_off=True))
    yield from (("goal", goal.ref, goal.text) for goal in wp.goals.list())
    yield from (("memory", m.ref, m.text) for m in wp.memories.list(limit=_MOST_OF_A_KIND))
    yield from (("page", page.ref, f"{page.title} · {page.path}") for page in wp.pages.list())
    for session in wp.sessions.list(_MOST_RECENT):
        yield "session", session.ref, f"{session.title or session.name} · {session.host}"
    for checkpoint in wp.checkpoints.list(_MOST_RECENT):
        yield "checkpoint", checkpoint.ref, checkpoint.text
    yield from (("operation", op.ref, op.summary) for op in wp.history.list(limit=_MOST_RECENT))


def _named(page: ConsolePage[Any], ref: str) -> list[PickerEntry]:
    with suppress(InputError, NotFoundError):
        kind, number = parse_ref(ref)
        record, ref = page.wp.show(ref), kind.ref(number)
        words = getattr(record, "title", "") or read_card(page.wp, record).words
        return [PickerEntry(kind.name.lower(), words, partial(page.shell.open_ref, ref), ref)]
    return []


async def _search(page: ConsolePage[Any], view: str, query: str) -> None:
    shell = page.shell
    await shell.action_view(KEY_OF[view])
    if isinstance(shell.page, FilteredList):
        shell.page.filter_by(query)
        shell.page.action_keep_filter()
