"""View 6: goals and checkpoints on a timeline, the ledger, and what came of each error."""

import asyncio
from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType

from waypost import Chain, Checkpoint, Goal, Operation, RefusedError, Waypost
from waypost_console.cards import work as cards
from waypost_console.cards.record import Card, read_card
from waypost_console.cards.work import Now, Step
from waypost_console.keys import bind
from waypost_console.screens.dialog import Field, Form, Outcome, Sheet
from waypost_console.screens.shelved import Shelf, Shelved

_MOST_LISTED = 200


def _timeline(wp: Waypost) -> Sequence[Step]:
    steps: list[Goal | Checkpoint] = [*wp.goals.list(), *wp.checkpoints.list(_MOST_LISTED)]
    steps.sort(key=lambda step: step.set_at if isinstance(step, Goal) else step.at, reverse=True)
    return [Now(wp.work.handoff()), *steps]


SHELVES: Sequence[Shelf[Step]] = (
    Shelf("Timeline", _timeline, ""),
    Shelf("Ledger", lambda wp: wp.ledger.list(limit=_MOST_LISTED), "No edit is recorded yet."),
    Shelf("Causes", lambda wp: wp.causes.list(), "No failed command is recorded yet."),
)


class WorkView(Shelved[Sequence[Step], Step]):
    LABEL = "Work"
    ABOUT = (
        "The handoff, goals and checkpoints; whether each session's edits are still there; and "
        "each error's way through diagnosis, correction, lesson, later recall and outcome."
    )
    LEGEND = "● direct  ◐ inferred  ○ missing"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("w", "write", "set a goal", "Set this branch's goal"),
        bind("e", "reword", "reword", "Reword a goal"),
        bind("a", "achieve", "achieved", "Mark a goal as achieved"),
        bind("x", "abandon", "abandon", "Give a goal up"),
        bind("b", "block", "blocked", "Record a blocker"),
        bind("B", "unblock", "unblocked", "Record that the latest blocker is gone"),
        bind("c", "checkpoint", "checkpoint", "Take a checkpoint"),
        bind("r", "restore", "restore", "Have the next session resume from this checkpoint"),
        bind("R", "rollover", "roll over", "Have a fresh session continue the latest one"),
        bind("space", "mark", "mark", "Mark a checkpoint to compare with"),
        bind("d", "diff", "diff", "Compare with the marked checkpoint, or else with now"),
    ]

    def __init__(self) -> None:
        super().__init__(SHELVES)

    def draw(self, row: Step) -> Text:
        return cards.row(row)

    def sketch(self, row: Step) -> Card:
        if isinstance(row, Now):
            return Card("Handoff", cards.handoff_card(row.handoff), row.handoff.text)
        if isinstance(row, Chain):
            return Card(f"{row.ref} · causes", cards.chain_card(row), row.links[0].text)
        return Card(row.ref, ())

    def card(self, row: Step) -> Card:
        return self.sketch(row) if isinstance(row, Now | Chain) else read_card(self.wp, row)

    def actions(self) -> Sequence[str]:
        row = self.listing.current
        if isinstance(row, Goal):
            return ("achieve", "abandon", "reword", "write", "undo")
        if isinstance(row, Checkpoint):
            return ("restore", "diff", "mark", "checkpoint", "undo")
        return ("write", "checkpoint", "rollover", "turn(1)")

    def read(self) -> Sequence[Step]:
        return self.shelf.read(self.wp)

    def present(self, data: Sequence[Step]) -> None:
        self.show_shelf([step for step in data if self.matches(cards.row(step).plain)])

    def decided(self, operation: Operation) -> None:
        self.listing.select(operation.refs[0])
        self.show_detail()

    async def action_write(self) -> None:
        await self._ask("Set this branch's goal", Field("goal", sentence=True), self.wp.goals.set)

    async def action_reword(self) -> None:
        goal = self._goal()
        field = Field("goal", goal.text, sentence=True)
        await self._ask(
            f"Reword {goal.ref}", field, lambda text: self.wp.goals.reword(goal.ref, text)
        )

    def action_achieve(self) -> None:
        ref = self._goal().ref
        self.decide(lambda: self.wp.goals.achieve(ref))

    def action_abandon(self) -> None:
        ref = self._goal().ref
        self.decide(lambda: self.wp.goals.abandon(ref))

    async def action_block(self) -> None:
        record = Outcome(
            "record it", lambda answers: self._record(self.wp.goals.block, answers["blocker"])
        )
        await self.app.push_screen(
            Form("What is in the way?", [Field("blocker", sentence=True)], record)
        )

    def action_unblock(self) -> None:
        self.before_next_key(lambda: self._record(self.wp.goals.unblock, ""))

    async def action_checkpoint(self) -> None:
        field = Field("note", hint="A line of your own, if you like")
        await self._ask("Take a checkpoint", field, self.wp.checkpoints.create)

    def action_restore(self) -> None:
        ref = self._checkpoint().ref
        self.decide(lambda: self.wp.checkpoints.restore(ref))

    def action_rollover(self) -> None:
        self.decide(self.wp.checkpoints.roll_over)

    def action_mark(self) -> None:
        ref = self._checkpoint().ref
        self.listing.marked = {ref} - self.listing.marked
        self.listing.move(1)

    def action_diff(self) -> None:
        refs = {self._checkpoint().ref, *self.listing.marked}
        old, *new = [step.ref for step in reversed(self.listing.rows) if step.ref in refs]

        async def compare() -> None:
            changes = await asyncio.to_thread(self.wp.checkpoints.diff, old, *new)
            title = f"From {old} to {new[0] if new else 'now'}"
            await self.app.push_screen(Sheet(title, cards.changes_card(changes)))

        self.before_next_key(compare)

    async def _ask(self, title: str, field: Field, verb: Callable[[str], Operation]) -> None:
        save = Outcome("save", lambda answers: self.carry_out(lambda: verb(answers[field.name])))
        await self.app.push_screen(Form(title, [field], save))

    async def _record(self, verb: Callable[[str], object], text: str) -> None:
        await asyncio.to_thread(verb, text)
        await self.reloaded()

    def _goal(self) -> Goal:
        if not isinstance(row := self.chosen(), Goal):
            raise RefusedError(
                "That is for a goal. Move to one in the timeline, or set one with w."
            )
        return row

    def _checkpoint(self) -> Checkpoint:
        if not isinstance(row := self.chosen(), Checkpoint):
            raise RefusedError("That is for a checkpoint. Move to one, or take one with c.")
        return row
