"""`status` and `brief` from the hook's cache, without Typer, Rich or the store.

A prompt runs `status` at every line. Whatever is in doubt here, a mistake in the arguments too, is
left to the full command, which words its answer with the same functions.
"""

from __future__ import annotations

import os
import sys

from waypost.hook.registry import HOSTS
from waypost_console.cli import plain_output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from waypost import Brief, Glance, Item
    from waypost.hook.fresh_cache import FreshCache

_OPTIONS = {"status": ("--project",), "brief": ("--project", "--budget", "--host", "--session")}


def answer(arguments: Sequence[str]) -> bool:
    """Whether it did."""
    options = _options(arguments)
    if options is None:
        return False
    from waypost.checkout import Checkout
    from waypost.files import usual_folders
    from waypost.hook.fresh_cache import FreshCache
    from waypost.settings.read import in_force

    try:
        folder = options.get("--project") or os.getcwd()
        data, config = usual_folders()
        checkout = Checkout.around(folder)
        if not (cached := os.path.isdir(folder) and FreshCache.caught_up(data, config, checkout)):
            return False
        settings, fault = in_force(data, config)
        if fault:
            return False
        if arguments[0] == "status":
            return _status(cached, "--json" in options)
        return cached.awaits_nothing() and _brief(cached, options, settings["brief.budget"])
    except OSError as error:
        if is_done := plain_output.is_closed_pipe(error):
            plain_output.discard_output()
        return is_done


def status_line(glance: Glance) -> list[tuple[str, str]]:
    """In pieces, each with its style."""
    from waypost.describe.times import ago
    from waypost.text import counted, one_line, printable

    last = glance.last_capture
    parts = (
        (one_line(glance.project, 1000), "bold"),
        (printable(glance.branch), ""),
        (f"{counted(glance.candidates, 'candidate')} waiting", "yellow" * bool(glance.candidates)),
        (f"{glance.challenged:,} challenged" if glance.challenged else "", "yellow"),
        (f"last capture {ago(last)} {printable(glance.last_host)}" if last else "", ""),
        ("" if last else "nothing captured", ""),
        ("capture paused" if glance.paused else "", "yellow"),
    )
    return [piece for part in parts if part[0] for piece in ((" · ", ""), part)][1:]


def brief_shape(brief: Brief) -> dict[str, object]:
    """Scripts depend on these fields: add to them, and never rename one."""

    def shape(item: Item) -> dict[str, object]:
        return {"ref": item.ref, "text": item.text, "tokens": item.tokens, "reason": item.reason}

    layers = [
        {
            "name": layer.name,
            "tokens": layer.tokens,
            "items": [*map(shape, layer.items)],
            "dropped": [*map(shape, layer.dropped)],
        }
        for layer in brief.layers
    ]
    return {"text": brief.text, "tokens": brief.tokens, "budget": brief.budget, "layers": layers}


def _options(arguments: Sequence[str]) -> dict[str, str] | None:
    if not arguments or arguments[0] not in _OPTIONS:
        return None
    words, options = iter(arguments[1:]), {}
    for word in words:
        name, is_joined, value = word.partition("=")
        if name in _OPTIONS[arguments[0]]:
            value = value if is_joined else next(words, "")
        else:
            value = "yes" * (word == "--json")
        if not value or not value.isprintable():
            return None
        options[name] = value
    return options


def _status(cached: FreshCache, as_json: bool) -> bool:
    if (glance := cached.glance()) is None:
        return False
    if as_json:
        plain_output.write_json(glance._asdict())
    elif sys.stdout.isatty():
        from rich.text import Text

        from waypost_console.cli import streams

        streams.write([Text.assemble(*status_line(glance))])
    else:
        sys.stdout.write("".join(text for text, _ in status_line(glance)) + "\n")
    sys.stdout.flush()
    return True


def _brief(cached: FreshCache, options: dict[str, str], usual_budget: int) -> bool:
    budget, host = options.get("--budget", f"{usual_budget}"), options.get("--host", "")
    if not (budget.isdecimal() and len(budget) < 19 and host in ("", *HOSTS)):
        return False
    brief = cached.brief(int(budget), session=options.get("--session", ""), host=host)
    if brief is None:
        return False
    if "--json" in options:
        plain_output.write_json(brief_shape(brief))
    else:
        plain_output.write_exactly(brief.text)
    sys.stdout.flush()
    return True
