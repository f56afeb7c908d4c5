"""View 8: every decision, what it changed, and the ways back."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType

from waypost import Change, Operation, RefusedError
from waypost.text import counted
from waypost_console.cards import operation as cards
from waypost_console.cards.record import Card
from waypost_console.keys import bind
from waypost_console.screens.browser import Browser
from waypost_console.screens.dialog import Field, Form, Outcome, Sheet
from waypost_console.themes import Ink
from waypost_console.widgets.document import prose

_NO_HISTORY = "Nothing has been decided yet. Press 3 to review; every decision is listed here."


@dataclass(frozen=True)
class Log:
    operations: Sequence[Operation]
    undone: set[str]


class HistoryView(Browser[Log, Operation]):
    LABEL = "History"
    ABOUT = (
        "Every change that someone decided, the newest first. An undo or a restore is itself an "
        "operation, so it can be taken back too. In a wording, [-this-] went and {+this+} came."
    )
    FILTER_HINT = "a ref, an actor, an action or any words"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("v", "revert", "revert", "Revert this operation alone"),
        bind("r", "restore", "restore to here", "Return the project to just after this operation"),
        bind("R", "restore_record", "restore record", "Return only its record to that moment"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._undone: set[str] = set()

    def draw(self, row: Operation) -> Text:
        return cards.operation_row(row, undone=row.ref in self._undone)

    def sketch(self, row: Operation) -> Card:
        title = cards.operation_title(row, undone=row.ref in self._undone)
        return Card(title, cards.operation_card(row, detected={}))

    def actions(self) -> Sequence[str]:
        return ("undo", "revert", "restore", "restore_record")

    def read(self) -> Log:
        return Log(self.wp.history.list(), self.wp.history.undone())

    def present(self, data: Log) -> None:
        self._undone = data.undone
        self.listing.entitle("Operations")
        rows = [operation for operation in data.operations if self.matches(_terms(operation))]
        self.show_rows(rows, [prose(_NO_HISTORY, Ink.MUTED)])

    async def arrive(self) -> None:
        """Whoever comes back from deciding wants to see that decision."""
        await super().arrive()
        self.listing.action_edge(-1)

    def action_revert(self) -> None:
        ref = self.chosen().ref
        self.decide(lambda: self.wp.history.undo(ref))

    def action_restore(self) -> None:
        operation = self.chosen()
        self.before_next_key(lambda: self._preview(operation, None))

    async def action_restore_record(self) -> None:
        operation = self.chosen()
        if len(operation.refs) == 1:
            self.before_next_key(lambda: self._preview(operation, operation.refs[0]))
            return
        preview = Outcome(
            "preview",
            lambda answers: self._way_back(operation, answers["record"]),
            then=lambda answers: self._preview(operation, answers["record"]),
        )
        field = Field("record", operation.refs[0], options=operation.refs)
        await self.app.push_screen(Form("Restore which record?", [field], preview))

    async def _way_back(self, to: Operation, ref: str | None) -> Sequence[Change]:
        changes = await asyncio.to_thread(self.wp.history.preview_restore, to.ref, ref)
        if not changes:
            what = ref or "the project"
            raise RefusedError(f"Nothing to restore: {what} is as it was after {to.ref}.")
        return changes

    async def _preview(self, to: Operation, ref: str | None) -> None:
        history, what = self.wp.history, ref or "the project"
        changes = await self._way_back(to, ref)

        def restore() -> Operation:
            if history.preview_restore(to.ref, ref) != changes:
                raise RefusedError("More was decided meanwhile. Close this, and preview again.")
            return history.restore(to.ref, ref)

        opening = prose(f"{counted(len(changes), 'record')} would change. u takes a restore back.")
        await self.app.push_screen(
            Sheet(
                f"Restore {what} to just after {to.ref}",
                [opening, *cards.changes_card(changes)],
                Outcome("restore", lambda _: self.carry_out(restore)),
            )
        )


def _terms(operation: Operation) -> str:
    records = (f"{change.ref} {change.label}" for change in operation.changes)
    about = (operation.ref, operation.actor, operation.session, operation.action, operation.reason)
    return " ".join((*about, *records))
