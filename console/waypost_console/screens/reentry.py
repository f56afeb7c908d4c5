"""View 4: what the next session will be told."""

import asyncio
from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from waypost import Brief, InputError
from waypost_console.cards.brief import budget_bar, exact_text, reasons
from waypost_console.keys import bind
from waypost_console.screens.dialog import Answers, Field, Form, Outcome
from waypost_console.screens.forms import whole_number
from waypost_console.screens.page import Page
from waypost_console.themes import Ink
from waypost_console.widgets.document import Paragraph
from waypost_console.widgets.note import Note
from waypost_console.widgets.reader import Reader

BUDGET_STEP = 100


class ReentryView(Page[Brief]):
    LABEL = "Re-entry"
    ABOUT = (
        "The brief, exactly as the next session gets it, and why each item is in or out. "
        "A budget that you try here is a preview until you save it."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("plus,equals_sign", "nudge(1)", "more", f"Try {BUDGET_STEP} tokens more"),
        bind("minus", "nudge(-1)", "less", f"Try {BUDGET_STEP} tokens less"),
        bind("b", "budget", "budget", "Type a budget to try"),
        bind("S", "save_budget", "save budget", "Give every session this budget"),
        bind("e", "identity", "identity", "Set the line that opens the brief"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.text, self.why = Reader(classes="first"), Reader(classes="second")
        self.gauge = Note(classes="gauge")
        self._brief: Brief | None = None
        self._trial: int | None = None

    @property
    def budget(self) -> int:
        return self.wp.settings.brief.budget if self._trial is None else self._trial

    @property
    def subject(self) -> object:
        return self.budget

    def body(self) -> ComposeResult:
        yield self.gauge
        yield Horizontal(self.text, self.why, classes="panes")

    def read(self) -> Brief:
        return self.wp.brief(self.budget)

    def present(self, data: Brief) -> None:
        self._brief = data
        self.text.show("The brief", exact_text(data))
        self.why.show("In and out", reasons(data))
        self._show_gauge(data)

    def on_resize(self) -> None:
        if self._brief:
            self._show_gauge(self._brief)

    def hints(self) -> Sequence[str]:
        return ("other_pane", "nudge(1)", "nudge(-1)", "budget", "identity", "copy", "open", "undo")

    def words(self) -> str:
        return self._brief.text if self._brief else ""

    def action_back(self) -> None:
        if self.focused is self.text:
            self._try(None)
        super().action_back()

    def action_nudge(self, direction: int) -> None:
        self._try(max(self.budget + direction * BUDGET_STEP, 0))

    async def action_budget(self) -> None:
        async def use(answers: Answers) -> None:
            budget = whole_number(answers["tokens"], "budget")
            if budget < 0:
                raise InputError("A budget cannot be below zero. Give 0 or more.")
            self._try(budget)

        await self.app.push_screen(
            Form("Try a budget", [Field("tokens", str(self.budget))], Outcome("preview", use))
        )

    def action_save_budget(self) -> None:
        async def save() -> None:
            await asyncio.to_thread(self.wp.configure, "brief.budget", self.budget)
            self._try(None)
            self.say(f"Every session now gets up to {self.budget:,} tokens.", Ink.GOOD, "✓ ")

        self.before_next_key(save)

    def action_identity(self) -> None:
        projects = self.wp.projects

        async def save(answers: Answers) -> None:
            await self.carry_out(lambda: projects.set_identity(answers["identity"]))

        async def ask() -> None:
            project = await asyncio.to_thread(projects.current)
            hint = "What this text is, and how to use its refs. Empty means Waypost's own line."
            field = Field("identity", project.identity, hint, sentence=True)
            await self.app.push_screen(Form("The opening line", [field], Outcome("save", save)))

        self.before_next_key(ask)

    def _try(self, budget: int | None) -> None:
        self._trial = budget
        self.before_next_key(self.reloaded)

    def _show_gauge(self, brief: Brief) -> None:
        saved, out = self.wp.settings.brief.budget, sum(len(x.dropped) for x in brief.layers)
        trial = f" · a preview: S saves, esc returns to {saved:,}" if brief.budget != saved else ""
        figures = Text.assemble(
            (f"{brief.tokens:,} of {brief.budget:,} tokens", Ink.STRONG),
            (f" · {out:,} left out" if out else "", Ink.WARNING),
            (trial, Ink.ACCENT),
        )
        self.gauge.show([Paragraph(figures), *budget_bar(brief, self.app.size.width - 2)])
