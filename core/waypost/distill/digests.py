"""Packs what no model has read yet into digests of a bounded size."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from waypost.beliefs.model import Belief, Status
from waypost.distill import lines
from waypost.distill.lines import Line
from waypost.events.model import Event
from waypost.events.own_text import QUOTE_TAG
from waypost.redaction.redactor import Redactor
from waypost.refs import RefKind
from waypost.settings.model import DistillSettings
from waypost.text import ELLIPSIS, estimate_tokens

_SHARE_OF_BELIEFS = 0.15
_FRAME_TOKENS = 10
_HEADING_TOKENS = 20


@dataclass(frozen=True)
class Part:
    """A stretch of one session: its events after one number, through another."""

    session_id: int
    after: int
    through: int
    lines: tuple[Line, ...]

    @property
    def tokens(self) -> int:
        return _HEADING_TOKENS + sum(line.tokens for line in self.lines)

    @property
    def text(self) -> str:
        session, day = RefKind.SESSION.ref(self.session_id), self.lines[0].event.at
        heading = f"# Session {session}, {day:%Y-%m-%d}" + ", continued" * bool(self.after)
        return "\n".join((heading, *(line.text for line in self.lines)))

    def halves(self) -> tuple["Part", ...]:
        if not (middle := len(self.lines) // 2):
            return (self,)
        cut = self.lines[middle - 1].event.id
        first = replace(self, through=cut, lines=self.lines[:middle])
        return first, replace(self, after=cut, lines=self.lines[middle:])


@dataclass(frozen=True)
class Digest:
    parts: tuple[Part, ...]
    believed: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """Redacted, and quoted as data."""
        body = "\n".join((*self.believed, *(part.text for part in self.parts)))
        return f"<{QUOTE_TAG}>\n{body}\n</{QUOTE_TAG}>"

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.text)

    @property
    def sessions(self) -> tuple[str, ...]:
        return tuple(RefKind.SESSION.ref(part.session_id) for part in self.parts)

    @property
    def ends(self) -> tuple[str, ...]:
        """The last event that it covers of each session: what `mark_reviewed` takes."""
        return tuple(RefKind.EVENT.ref(part.through) for part in self.parts)

    @property
    def events(self) -> dict[str, Event]:
        """Those that it cites, by ref."""
        return {line.event.ref: line.event for part in self.parts for line in part.lines}

    def halves(self) -> list["Digest"]:
        """In the order to read them in. One line has none."""
        parts = self.parts if len(self.parts) > 1 else self.parts[0].halves()
        middle = len(parts) // 2
        return [replace(self, parts=some) for some in (parts[:middle], parts[middle:]) if middle]


@dataclass(frozen=True)
class Unread:
    session_id: int
    after: int
    events: Sequence[Event]


class Packer:
    def __init__(
        self, settings: DistillSettings, redactor: Redactor, beliefs: Sequence[Belief] = ()
    ) -> None:
        self._tools = settings.tool_blocks
        self._redactor = redactor
        self._beliefs = beliefs
        self._for_beliefs = int(settings.digest_tokens * _SHARE_OF_BELIEFS)
        self._room = settings.digest_tokens - self._for_beliefs - _FRAME_TOKENS

    def digests(self, sessions: Iterable[Unread]) -> Iterator[Digest]:
        """Short sessions share a digest, where a request made in several of them shows.

        A long one has digests to itself, so that a failure in it holds up no other session.
        """
        shared: list[Part] = []
        for session in sessions:
            parts = list(self._parts(session))
            if shared and sum(part.tokens for part in (*shared, *parts)) > self._room:
                yield self._digest(shared)
                shared = []
            if len(parts) > 1:
                yield from (self._digest([part]) for part in parts)
            else:
                shared += parts
        if shared:
            yield self._digest(shared)

    def _parts(self, session: Unread) -> Iterator[Part]:
        room, after = self._room - _HEADING_TOKENS, session.after
        taken: list[Line] = []
        used = 0
        for whole in lines.lines_of(session.events, self._tools, self._redactor):
            line = _fitted(whole, room)
            if used + line.tokens > room:
                yield Part(session.session_id, after, taken[-1].event.id, tuple(taken))
                after, taken, used = taken[-1].event.id, [], 0
            taken.append(line)
            used += line.tokens
        if taken:
            yield Part(session.session_id, after, session.events[-1].id, tuple(taken))

    def _digest(self, parts: Sequence[Part]) -> Digest:
        refs = {line.event.ref for part in parts for line in part.lines}
        return Digest(tuple(parts), tuple(self._believed(refs)))

    def _believed(self, refs: set[str]) -> Iterator[str]:
        """What was already drawn from these events, and then what else the user has promoted."""
        room = self._for_beliefs
        for belief in sorted(self._beliefs, key=lambda belief: refs.isdisjoint(belief.evidence)):
            cited = next((ref for ref in belief.evidence if ref in refs), "")
            if not (cited or belief.status.is_held):
                continue
            is_draft = belief.status is Status.CANDIDATE
            label = f"draft {belief.kind} from {cited}" if is_draft else "known"
            line = f"{label}: {lines.shortened(belief.claim, lines.ASIDE, self._redactor)}"
            if (room := room - estimate_tokens(line) - 1) < 0:
                return
            yield line


def _fitted(line: Line, room: int) -> Line:
    while line.tokens > room:
        line = replace(line, text=line.text[: len(line.text) * 3 // 4] + ELLIPSIS)
    return line
