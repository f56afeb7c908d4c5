"""View 3: review. One key is one decision, after which the cursor is on the next."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType

from waypost import Belief, Operation, RefusedError, Rule, Status
from waypost_console.cards import belief as cards
from waypost_console.cards.record import Card
from waypost_console.keys import bind
from waypost_console.screens.browser import Browser
from waypost_console.screens.dialog import Answers, Field, Form, Outcome
from waypost_console.screens.forms import belief_form, offer_export, rule_form
from waypost_console.screens.shelves import RULES, SHELVES, Shelf, Stock, read_stock
from waypost_console.themes import Ink
from waypost_console.widgets.bars import Button, ButtonBar, tab
from waypost_console.widgets.document import prose
from waypost_console.widgets.note import Note


class BeliefsView(Browser[Stock, Belief | Rule]):
    LABEL = "Beliefs"
    ABOUT = (
        "What Waypost learned, best first. Only what you promote reaches an agent. A decision "
        "applies to the marked rows, or else to the row under the cursor."
    )
    LEGEND = "━━━╸ confidence  ! fails a gate  ↔ clashes with another  ? challenged  ● marked"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("p", "promote", "promote", "Promote: put it in the brief, or stand by it"),
        bind("P", "force", "promote anyway", "Promote anyway, superseding what it contradicts"),
        bind("A", "alongside", "keep both", "Promote anyway, alongside what it contradicts"),
        bind("E", "everywhere", "make global", "Promote a preference for every project"),
        bind("X", "export", "export", "Write the promoted beliefs into AGENTS.md or CLAUDE.md"),
        bind("e", "reword", "reword", "Reword; there, ctrl+p promotes it as well"),
        bind("x", "reject", "reject", "Reject: it does not come back"),
        bind("s", "snooze", "snooze", "Snooze: put the decision off"),
        bind("d", "retire", "retire", "Retire a promoted belief that no longer holds"),
        bind("space", "mark", "mark", "Mark or unmark"),
        bind("m", "merge", "merge", "Merge the marked beliefs into the one under the cursor"),
        bind("w", "write", "write", "Write a belief"),
        bind("W", "write_rule", "write a rule", "Write a rule"),
        bind("o", "switch", "on/off", "Turn a rule on or off"),
        bind("l,right", "turn(1)", "next list", "The next list: promoted, snoozed, …, rules"),
        bind("h,left", "turn(-1)", "previous list", "The previous list"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.shelf = SHELVES[0]
        self._stock: Stock = {}
        self._tabs, self._peek = ButtonBar(), Note(classes="peek first")
        self._vanished: str | None = None
        """A row, marked or under the cursor, that an outside change took away."""

    def body(self) -> ComposeResult:
        panes, filter_line = super().body()
        yield from (self._tabs, panes, self._peek, filter_line)

    def draw(self, row: Belief | Rule) -> Text:
        return cards.belief_row(row) if isinstance(row, Belief) else cards.rule_row(row)

    def sketch(self, row: Belief | Rule) -> Card:
        if isinstance(row, Rule):
            return Card(cards.rule_title(row), cards.rule_card(row))
        return Card(cards.belief_title(row), cards.belief_card(row, cards.Grounds()))

    def actions(self) -> Sequence[str]:
        row = self.listing.current
        apt = cards.apt_actions(row) if isinstance(row, Belief) else ()
        merging = ["merge"] if self.listing.marked else []
        return list(dict.fromkeys((*merging, *apt, *self.shelf.actions)))

    def read(self) -> Stock:
        return read_stock(self.wp)

    def present(self, data: Stock) -> None:
        current = self.listing.current
        aimed_at = self.listing.marked | ({current.ref} if current else set())
        self._stock = data
        self._show_shelf()
        if gone := aimed_at - {row.ref for row in data[self.shelf]}:
            self._vanished = min(gone)

    async def arrive(self) -> None:
        await super().arrive()
        self._vanished = None

    def show_detail(self) -> None:
        super().show_detail()
        row = self.listing.current
        self._peek.show(cards.peek(row) if row else ())
        self.show_hints()

    def moved(self, edge: int) -> None:
        self._vanished = None
        super().moved(edge)

    def decided(self, operation: Operation) -> None:
        self._vanished = None
        if operation.action in ("retire", "reject") and (files := self.wp.exports.files()):
            said = f"{self.message.text} · X brings {files[0].name} up to date"
            self.say(said, Ink.GOOD)
        if operation.action in ("undo", "write", "add rule"):
            self._go_to_record(operation.refs[0])

    def reveal(self, ref: str) -> None:
        async def arrive() -> None:
            await self.reloaded()
            self._go_to_record(ref)

        self.filter_by("")
        self.before_next_key(arrive)

    def action_turn(self, step: int) -> None:
        self.action_shelf((SHELVES.index(self.shelf) + step) % len(SHELVES))

    def action_shelf(self, number: int) -> None:
        self.shelf, self._vanished = SHELVES[number], None
        self._show_shelf()

    def action_mark(self) -> None:
        self.listing.marked ^= {self._belief(self._row()).ref}
        self.listing.move(1)

    def action_promote(self) -> None:
        beliefs = self._targets()
        if held := [b for b in beliefs if b.failed_gates and not b.status.is_held]:
            self._offer_force(held)
        else:
            self._decide_on(beliefs, self.wp.beliefs.promote)

    def action_force(self) -> None:
        self._decide_on(self._targets(), lambda refs: self.wp.beliefs.promote(refs, force=True))

    def action_alongside(self) -> None:
        promote = self.wp.beliefs.promote
        self._decide_on(self._targets(), lambda refs: promote(refs, force=True, keep_both=True))

    def action_everywhere(self) -> None:
        promote = self.wp.beliefs.promote
        self._decide_on(self._targets(), lambda refs: promote(refs, everywhere=True))

    def action_export(self) -> None:
        self.before_next_key(lambda: offer_export(self))

    def action_reject(self) -> None:
        self._decide_on(self._targets(), self.wp.beliefs.reject)

    def action_snooze(self) -> None:
        self._decide_on(self._targets(), self.wp.beliefs.snooze)

    def action_retire(self) -> None:
        self._decide_on(self._targets(), self.wp.beliefs.retire)

    def action_merge(self) -> None:
        kept = self._belief(self._row())
        others = [belief for belief in self._targets() if belief.ref != kept.ref]
        if not others:
            raise RefusedError("Mark the repeats with space, then press m on the belief to keep.")
        self._decide_on(others, lambda refs: self.wp.beliefs.merge(kept.ref, refs))

    def action_switch(self) -> None:
        rule, rules = self._row(), self.wp.rules
        if not isinstance(rule, Rule):
            raise RefusedError("Only a rule is turned on or off. d retires a promoted belief.")
        self.decide(lambda: rules.off(rule.ref) if rule.active else rules.on(rule.ref))

    async def action_write(self) -> None:
        await self.app.push_screen(rule_form(self) if self.shelf is RULES else belief_form(self))

    async def action_write_rule(self) -> None:
        await self.app.push_screen(rule_form(self))

    async def action_reword(self) -> None:
        row = self._row()

        async def save(answers: Answers) -> None:
            if answers["wording"] != cards.wording(row):
                edit = self._if_unchanged(
                    [row], lambda _: self.wp.edit(row.ref, answers["wording"])
                )
                await self.carry_out(edit)

        async def promote(answers: Answers) -> None:
            claim, beliefs = answers["wording"], self.wp.beliefs
            both = self._if_unchanged([row], lambda refs: beliefs.promote(refs, claim=claim))
            try:
                await self.carry_out(both)
            except RefusedError:
                await save(answers)
                self._offer_force([b for b in self._rows({row.ref}) if isinstance(b, Belief)])

        promotable = isinstance(row, Belief) and row.status is not Status.PROMOTED
        also = Outcome("save and promote", promote) if promotable else None
        fields = [Field("wording", cards.wording(row), sentence=True)]
        await self.app.push_screen(Form(f"Reword {row.ref}", fields, Outcome("save", save), also))

    def _show_shelf(self) -> None:
        counts = {shelf: len(self._stock.get(shelf, ())) for shelf in SHELVES}
        tabs = [
            tab(shelf.title, f"shelf({n})", chosen=shelf is self.shelf, count=counts[shelf])
            for n, shelf in enumerate(SHELVES)
        ]
        self._tabs.show([*tabs, Button(Text("←→", Ink.MUTED), "turn(1)")])
        self.listing.entitle(self.shelf.title)
        rows = [row for row in self._stock.get(self.shelf, ()) if self.matches(cards.terms(row))]
        self.show_rows(rows, [prose(self.shelf.when_empty, Ink.MUTED)])

    def _go_to_record(self, ref: str) -> None:
        if shelf := self._shelf_of(ref):
            self.action_shelf(SHELVES.index(shelf))
            self.listing.select(ref)
            self.show_detail()

    def _shelf_of(self, ref: str) -> Shelf | None:
        return next((s for s, rows in self._stock.items() if any(r.ref == ref for r in rows)), None)

    def _row(self) -> Belief | Rule:
        """The row that a key is meant for, which it may not be if the list has just shifted."""
        row, gone, self._vanished = self.chosen(), self._vanished, None
        if gone:
            raise RefusedError(
                f"{gone} was changed elsewhere and left this list, so nothing was done. "
                f"The cursor is now on {row.ref}."
            )
        return row

    def _rows(self, refs: set[str]) -> list[Belief | Rule]:
        return [row for row in self.listing.rows if row.ref in refs]

    def _targets(self) -> list[Belief]:
        current = self._row()
        return [self._belief(row) for row in self._rows(self.listing.marked) or [current]]

    def _belief(self, row: Belief | Rule) -> Belief:
        if isinstance(row, Rule):
            raise RefusedError("That is for beliefs. A rule is reworded (e) or turned off (o).")
        return row

    def _decide_on(self, rows: Sequence[Belief], verb: Callable[[list[str]], Operation]) -> None:
        self.decide(self._if_unchanged(rows, verb))

    def _if_unchanged(
        self, rows: Sequence[Belief | Rule], verb: Callable[[list[str]], Operation]
    ) -> Callable[[], Operation]:
        """A decision holds for the words that were on the screen, and for no others."""

        def work() -> Operation:
            for row in rows:
                stored = self.wp.show(row.ref)
                if isinstance(stored, Belief | Rule) and _essence(stored) != _essence(row):
                    raise RefusedError(
                        f"{row.ref} was changed elsewhere meanwhile, so nothing was done. "
                        "Read it again, then decide."
                    )
            return verb([row.ref for row in rows])

        return work

    def _offer_force(self, held: Sequence[Belief]) -> None:
        failures = "; ".join(
            f"{belief.ref}: {', '.join(gate.figure for gate in belief.failed_gates)}"
            for belief in held[:3]
        )
        more = f"; and {len(held) - 3} more" if len(held) > 3 else ""
        rivals = ", ".join(dict.fromkeys(ref for belief in held for ref in belief.rivals))
        way = f"P supersedes {rivals}; A keeps both" if rivals else "P promotes anyway"
        self.say(f"Held back ({failures}{more}). {way}.", Ink.WARNING, "! ")


def _essence(row: Belief | Rule) -> tuple[str, object]:
    return cards.wording(row), row.status if isinstance(row, Belief) else row.active
