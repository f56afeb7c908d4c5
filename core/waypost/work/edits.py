"""What a session's edits to a file came to: the lines that it added, and those that it removed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlmodel import Session, col, delete, select

from waypost.events import blobs, queries
from waypost.events.coordinator import replay_sessions
from waypost.events.loss import Loss
from waypost.events.model import EDITS, Event, EventType, Outcome
from waypost.events.numbering import lines_of
from waypost.shell.analysis import parse_command
from waypost.store.bulk import insert_all
from waypost.store.columns import chunks, digest
from waypost.store.tables.evidence import EventRow
from waypost.store.tables.work import LedgerKeyRow, LedgerRow
from waypost.work.prose import is_project_file
from waypost.work.shell_edits import written_by
from waypost.work.shipping import PART, squeezed

_WHOLE = "="
_LOOKBACK = 80
_WRITES = ("write", "write_file", "notebookedit")
_PATCH_HEADER = re.compile(r"(?m)^\*\*\* (Add|Update|Delete) File: (.*)$")
_TELLING = re.compile(r"\w.*\w|\d")


@dataclass
class Net:
    """Each piece is a line's text behind a mark that says whether it is all of the line."""

    added: dict[str, str] = field(default_factory=dict)
    removed: dict[str, str] = field(default_factory=dict)
    created: bool = False
    deleted: bool = False
    undone: bool = False
    """The session took out again what it had put in."""

    @property
    def pieces(self) -> tuple[list[str], list[str]]:
        return [*self.added.values()], [*dict.fromkeys(self.removed.values())]

    def replace(self, old: Iterable[str], new: Iterable[str]) -> None:
        """A removed line may also stand elsewhere, so it is known by all that stood with it."""
        old = list(old)
        before, after = ({p[1:]: p for p in side if _is_telling(p)} for side in (old, new))
        block = PART + "\n".join(piece[1:] for piece in old).strip("\n")
        is_original = old[1:] and "[redacted" not in block and self.added.keys().isdisjoint(before)
        for line in [line for line in before if line not in after]:
            own = next((own for own in self.added if before[line][0] == PART and line in own), None)
            if self.added.pop(line, None):
                self.undone = True
            elif own:
                self._rewrite_within(own, line, after)
            else:
                self.removed[line] = block if is_original else before[line]
        for line, piece in after.items():
            if line not in before and not self.removed.pop(line, None):
                self.added[line] = piece

    def _rewrite_within(self, own: str, part: str, after: dict[str, str]) -> None:
        """An edit inside a line that the session itself wrote."""
        mark = self.added.pop(own)[0]
        if len(after) == 1:
            line = own.replace(part, after.popitem()[0])
            self.added[line] = mark + line


def net_of(db: Session, row: LedgerRow) -> Net:
    net = Net()
    for event in sorted(queries.by_number(db, row.edits).values(), key=lambda e: (e.at, e.id)):
        if event.type not in EDITS:
            net = Net(created=net.created)  # by the shell: which lines are left is unknown
            continue
        overwrites = event.type is EventType.FILE_MODIFIED and event.tool.lower() in _WRITES
        _apply(
            net, event, _output(db, event), row.path, _last_read(db, event) if overwrites else []
        )
    return net


def _output(db: Session, event: Event) -> str:
    whole = db.get_one(EventRow, event.id).whole_output if event.shortened else None
    return blobs.fetch(db, whole, event.output)


def _last_read(db: Session, write: Event) -> list[str]:
    """What a file held before it was overwritten, as far as the agent had looked."""
    for event in reversed(queries.thread_before(db, write, _LOOKBACK)):
        if (
            event.type is EventType.FILE_READ
            and write.files
            and event.files == write.files
            and not event.failed
        ):
            return list(lines_of(_output(db, event), write.files[0]).values())
    return []


def _apply(net: Net, event: Event, output: str, path: str, read: list[str]) -> None:
    verb, body = _own_part(output, path)
    net.deleted = verb == "Delete" or (event.type is EventType.FILE_DELETED and not verb)
    is_new = verb == "Add" or (event.type is EventType.FILE_CREATED and not verb)
    net.created |= is_new
    lines = body.splitlines()
    is_diff = all(line[:1] in "+-@ " for line in lines) and any(line[:1] in "+-" for line in lines)
    if net.deleted:
        net.undone, net.added, net.removed = net.created, {}, {}
    elif not verb and (is_new or event.tool.lower() in _WRITES or not is_diff):
        held = [_WHOLE + line for line in map(squeezed, read) if line not in net.removed]
        net.replace(
            [*held, *net.pieces[0]] if lines else (), (_WHOLE + squeezed(line) for line in lines)
        )
    else:
        for hunk in re.split(r"(?m)^@@.*$", body):
            net.replace(*(_side(hunk, sign, is_patch=bool(verb)) for sign in "-+"))


def _own_part(output: str, path: str) -> tuple[str, str]:
    """Of a patch to several files, what it does to this one."""
    _, *parts = _PATCH_HEADER.split(output)
    for verb, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if f"/{name.strip()}".replace("\\", "/").endswith(f"/{path}"):
            return verb, body
    return "", "" if parts else output


def _side(hunk: str, sign: str, *, is_patch: bool) -> Iterator[str]:
    lines = [line[1:] for line in hunk.strip("\n").splitlines() if line[:1] in (sign, " ", "")]
    for place, line in enumerate(lines):
        is_edge = not is_patch and place in (0, len(lines) - 1)
        yield (PART if is_edge else _WHOLE) + squeezed(line)


def _is_telling(piece: str) -> bool:
    """A brace is in every file, and a redacted line is in none."""
    return "[redacted" not in piece and bool(_TELLING.search(piece[:200]))


# --- The consumer that notes which session edited which file.

_MOST_EDITS = 200


class EditRecord:
    name = "ledger"
    version = 2

    def consume(self, db: Session, events: Sequence[Event]) -> None:
        edits: dict[bytes, list[tuple[str, Event]]] = defaultdict(list)
        for event in events:
            for path in _edited_in(event) if event.session_id and not event.failed else ():
                edits[digest(event.session_id, path)].append((path, event))
        numbers, rows = _numbers(db, list(edits)), []
        earlier: dict[int, tuple[Sequence[int], datetime]] = {}
        for some in chunks(numbers.values()):
            theirs = col(LedgerRow.id).in_(some)
            held = db.exec(select(LedgerRow.id, LedgerRow.edits, LedgerRow.last_at).where(theirs))
            earlier |= {number: (own, last_at) for number, own, last_at in held}
            db.exec(delete(LedgerRow).where(theirs))
        for key, made in edits.items():
            path, first = made[0]
            own, last_at = earlier.get(numbers[key], ([], first.at))
            rows.append(
                {
                    "id": numbers[key],
                    "project_id": first.project_id,
                    "session_id": first.session_id,
                    "path": path,
                    "last_at": max(last_at, *(event.at for _, event in made)),
                    "edits": [*own, *(event.id for _, event in made)][-_MOST_EDITS:],
                }
            )
        insert_all(db, LedgerRow, rows)

    def reset(self, db: Session) -> None:
        db.exec(delete(LedgerRow))

    def mend(self, loss: Loss) -> None:
        replay_sessions(self, LedgerRow, loss)


def _edited_in(event: Event) -> list[str]:
    if event.type in EDITS:
        return [*filter(is_project_file, event.files)]
    has_run = event.command and event.outcome is Outcome.OK
    return written_by(parse_command(event.command)) if has_run else []


def _numbers(db: Session, keys: Sequence[bytes]) -> dict[bytes, int]:
    def known() -> dict[bytes, int]:
        query = select(LedgerKeyRow.key, LedgerKeyRow.id)
        found = (db.exec(query.where(col(LedgerKeyRow.key).in_(some))) for some in chunks(keys))
        return {key: number for some in found for key, number in some}

    numbers = known()
    insert_all(db, LedgerKeyRow, [{"key": key} for key in keys if key not in numbers])
    return numbers if len(numbers) == len(keys) else known()
