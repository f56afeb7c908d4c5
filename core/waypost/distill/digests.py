"""Packs what no model has read yet into digests of a bounded size and cost."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from math import inf

from sqlmodel import Session, col, func, select

from waypost.distill import lines
from waypost.distill.lines import DigestLine, WeighedText
from waypost.events import queries
from waypost.events.model import TYPED, Event
from waypost.events.own_text import QUOTE_TAG
from waypost.events.queries import EVENT, EVENTS
from waypost.kinds import RefKind
from waypost.redaction.redactor import Redactor
from waypost.settings.model import ToolBlocks
from waypost.store.engine import Store
from waypost.store.tables.bookkeeping import ReviewRow
from waypost.store.tables.evidence import SessionRow
from waypost.text import ELLIPSIS, estimate_tokens

TOKENS_A_SESSION = 4000
"""On average. With the instructions, the replies and the merging, a session costs under 6,000."""
MOST_SESSIONS = 10
"""In one digest, so that the reply stays short enough for any model to finish."""

_POOLED = 40
"""So many sessions share their allowance: the long ones use what the short ones leave."""
_FRAME_TOKENS = 10
_LONGEST_OPENING = 300


@dataclass(frozen=True)
class UnreadSession:
    session_id: int
    after: int
    events: Sequence[Event]
    opening: Event | None = None
    """The first thing that was asked, if that was read before."""


@dataclass(frozen=True)
class SessionStretch:
    """A stretch of one session: its events after one number, through another."""

    session_id: int
    after: int
    through: int
    lines: tuple[DigestLine, ...]
    opening: DigestLine | None = None
    """What the session began with, for a part that continues it."""

    @property
    def session(self) -> str:
        return RefKind.SESSION.ref(self.session_id)

    @property
    def events(self) -> list[Event]:
        return [line.event for line in (self.opening, *self.lines) if line]

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.text) + 1

    @property
    def text(self) -> str:
        heading = f"# Session {self.session}, {self.lines[0].event.at:%Y-%m-%d}"
        if self.opening:
            heading += f", continued. It began with: {self.opening.text}"
        return "\n".join((heading, *(line.text for line in self.lines)))

    def halves(self, redactor: Redactor) -> tuple["SessionStretch", ...]:
        """Where the user speaks, if possible, so that a turn keeps its outcome."""
        if len(self.lines) == 1:
            return (self,)
        places, middle = range(1, len(self.lines)), len(self.lines) / 2
        at = min(places, key=lambda n: abs(n - middle) + middle / 2 * _is_mid_turn(self.lines[n]))
        cut = self.lines[at - 1].event.id
        asked = next((line.event for line in self.lines[:at] if line.event.type in TYPED), None)
        opening = self.opening or _opening(asked, redactor)
        return (
            replace(self, through=cut, lines=self.lines[:at]),
            replace(self, after=cut, lines=self.lines[at:], opening=opening),
        )


@dataclass(frozen=True)
class Digest:
    parts: tuple[SessionStretch, ...]

    @property
    def text(self) -> str:
        """Redacted, and quoted as data."""
        body = "\n".join(part.text for part in self.parts)
        return f"<{QUOTE_TAG}>\n{body}\n</{QUOTE_TAG}>"

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.text)

    @property
    def sessions(self) -> tuple[str, ...]:
        return tuple(part.session for part in self.parts)

    @property
    def ends(self) -> tuple[str, ...]:
        """The last event that it covers of each session: what `mark_reviewed` takes."""
        return tuple(RefKind.EVENT.ref(part.through) for part in self.parts)

    def halves(self, redactor: Redactor) -> list["Digest"]:
        """In the order to read them in. One line has none."""
        parts = self.parts if len(self.parts) > 1 else self.parts[0].halves(redactor)
        middle = len(parts) // 2
        return [Digest(some) for some in (parts[:middle], parts[middle:]) if middle]


class Packer:
    def __init__(self, size: int, tools: ToolBlocks, redactor: Redactor) -> None:
        self._room = size - _FRAME_TOKENS
        self._tools = tools
        self._redactor = redactor

    def digests(self, sessions: Iterable[UnreadSession]) -> Iterator[Digest]:
        """A session that needs several has them to itself, one after the other."""
        shared: list[SessionStretch] = []
        for whole in self._trimmed(iter(sessions)):
            parts = list(self._fitting(whole))
            is_full = sum(part.tokens for part in (*shared, *parts)) > self._room
            if shared and (is_full or len(shared) == MOST_SESSIONS):
                yield Digest(tuple(shared))
                shared = []
            if len(parts) > 1:
                yield from (Digest((part,)) for part in parts)
            else:
                shared += parts
        if shared:
            yield Digest(tuple(shared))

    def whole_parts(self, sessions: Sequence[UnreadSession]) -> Iterator[SessionStretch]:
        """Untrimmed."""
        recurring = lines.recurring_failures(session.events for session in sessions)
        for session in sessions:
            if own := tuple(lines.lines_of(session.events, self._tools, self._redactor, recurring)):
                opening = _opening(session.opening, self._redactor)
                yield SessionStretch(
                    session.session_id, session.after, session.events[-1].id, own, opening
                )

    def _trimmed(self, sessions: Iterator[UnreadSession]) -> Iterator[SessionStretch]:
        while pool := list(islice(sessions, _POOLED)):
            parts = list(self.whole_parts(pool))
            least = _least_weight(parts, TOKENS_A_SESSION * len(parts))
            yield from (kept for part in parts if (kept := _above(part, least)).lines)

    def _fitting(self, part: SessionStretch) -> Iterator[SessionStretch]:
        if part.tokens <= self._room:
            yield part
        elif len(halves := part.halves(self._redactor)) > 1:
            yield from (piece for half in halves for piece in self._fitting(half))
        else:
            (line,) = part.lines
            words = " ".join(piece.text for piece in line.pieces)
            cut = WeighedText(words[: len(words) * 3 // 4] + ELLIPSIS, inf)
            shorter = DigestLine(line.event, line.label.partition(" (")[0], (cut,))
            yield from self._fitting(replace(part, lines=(shorter,), opening=None))


def _least_weight(parts: Sequence[SessionStretch], allowance: int) -> float:
    """The lightest that must be left out. What is always kept may exceed the allowance."""
    pieces = (piece for part in parts for line in part.lines for piece in line.pieces)
    weights = sorted({-inf, *(piece.weight for piece in pieces)} - {inf})

    def fits(weight: float) -> bool:
        kept = (_above(part, weight) for part in parts)
        return sum(part.tokens for part in kept if part.lines) <= allowance

    return weights[min(bisect_left(weights, True, key=fits), len(weights) - 1)]


def _above(part: SessionStretch, weight: float) -> SessionStretch:
    return replace(part, lines=tuple(filter(None, (line.above(weight) for line in part.lines))))


def _opening(asked: Event | None, redactor: Redactor) -> DigestLine | None:
    words = lines.plain(asked.text, redactor, _LONGEST_OPENING) if asked else ""
    return DigestLine(asked, "user", (WeighedText(words, inf),)) if asked else None


def _is_mid_turn(line: DigestLine) -> bool:
    return line.event.type not in TYPED


# --- Remembers how far a model has read each session.


def grown(db: Session, family: Sequence[int], *, again: bool = False) -> list[int]:
    """The sessions with events that are not reviewed, or `again` all, the latest first."""
    last = func.max(EVENT.at)
    query = (
        select(SessionRow.id)
        .outerjoin(ReviewRow, col(ReviewRow.session_id) == SessionRow.id)
        .where(col(SessionRow.project_id).in_(family), EVENT.session_id == SessionRow.id)
        .where(EVENT.id > (0 if again else func.coalesce(ReviewRow.through, 0)))
        .group_by(col(SessionRow.id))
    )
    return list(db.exec(query.order_by(last.desc(), col(SessionRow.id).desc())))


def unread(
    store: Store, sessions: Iterable[int], *, again: bool = False
) -> Iterator[UnreadSession]:
    """One session in memory at a time, and no transaction open between two."""
    for session_id in sessions:
        with store.read() as db:
            after = 0 if again else reviewed_through(db, session_id)
            query = EVENTS.where(EVENT.session_id == session_id, EVENT.id > after)
            events = queries.fetch(db, query.order_by(EVENT.id))
            asked = EVENTS.where(EVENT.session_id == session_id, EVENT.id <= after)
            asked = asked.where(EVENT.type.in_(TYPED), EVENT.thread == "").order_by(EVENT.id)
            opening = next((e for e in queries.fetch(db, asked.limit(5)) if e.stands), None)
        yield UnreadSession(session_id, after, events, opening)


def reviewed_through(db: Session, session_id: int) -> int:
    row = db.get(ReviewRow, session_id)
    return row.through if row else 0


def review_of(db: Session, session_id: int) -> ReviewRow:
    db.add(row := db.get(ReviewRow, session_id) or ReviewRow(session_id=session_id))
    return row


def mark_reviewed(db: Session, session_id: int, through: int) -> None:
    row = review_of(db, session_id)
    row.through = max(row.through, through)
