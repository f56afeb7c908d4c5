"""The review queue, as the command line prints it."""

from collections.abc import Iterator, Sequence

from waypost import Belief, Status
from waypost.text import counted
from waypost_console.cli.layout import REF, WARN, Cell, Row, columns, hint, joined, warning
from waypost_console.display import challenge_in_words, circumstances, plain


def challenged(beliefs: Sequence[Belief]) -> Iterator[Row | Cell]:
    if beliefs:
        yield warning(f"{counted(len(beliefs), 'promoted belief')} in doubt, and out of the brief:")
        yield from listed(beliefs, Status.CHALLENGED)
        yield from (hint("To stand by one: waypost beliefs promote REF. Else retire it."), "")


def listed(beliefs: Sequence[Belief], status: Status | None) -> Iterator[Row | Cell]:
    if not beliefs:
        yield "No candidates are waiting." if status is Status.CANDIDATE else "No such beliefs."
        return
    cells: list[tuple[Cell, ...]] = []
    for belief in beliefs:
        cells.append((plain(belief.ref, REF), belief.kind, belief.claim))
        cells.append(("", hint("" if status else belief.status), _standing(belief)))
    yield from columns(cells)
    if status is Status.CANDIDATE:
        yield from ("", hint("waypost show REF · waypost beliefs promote|reject|snooze REF"))


def _standing(belief: Belief) -> Cell:
    """Its figures, with the gates that would hold it back marked."""
    if belief.challenges:
        return plain("; ".join(map(challenge_in_words, belief.challenges)), WARN)
    shown = ("confidence", "reinforcements", "sessions")
    figures = (
        hint(gate.figure) if gate.passed else plain(f"✗ {gate.figure}", WARN)
        for gate in belief.gates
        if gate.name in shown or not gate.passed
    )
    return joined(*figures, *map(hint, circumstances(belief)), by=" · ")
