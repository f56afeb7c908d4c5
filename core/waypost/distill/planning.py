"""What a run would send, and what that would cost. Planning sends and changes nothing."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from math import ceil

from waypost.distill import prompt, reviews
from waypost.distill.digests import Digest, Packer, Unread
from waypost.distill.merging import FOR_FILES, Merging
from waypost.errors import NotFoundError
from waypost.events.stream import sessions_named
from waypost.events.workspace import Workspace
from waypost.instructions import ALL, read_by
from waypost.text import estimate_tokens

_READING = estimate_tokens(prompt.ROLE + prompt.reading_question(""))
_MERGING = estimate_tokens(prompt.ROLE + prompt.merging_question(""))
# What a capable model writes: of a session, for the merging to read, and of a whole queue.
_REPLY, _NOTES, _QUEUE = 600, 300, 4000


@dataclass(frozen=True)
class DistillPlan:
    """False if there is nothing to ask."""

    digests: tuple[Digest, ...] = ()
    more: bool = False
    """The limit left some out."""
    again: bool = False
    """It includes what was reviewed before."""
    merging_tokens: int = 0
    """For the calls that merge the notes: these, and any that an earlier run left."""
    merging_calls: int = 0

    def __bool__(self) -> bool:
        return bool(self.calls)

    @property
    def sessions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(ref for digest in self.digests for ref in digest.sessions))

    @property
    def calls(self) -> int:
        return len(self.digests) + self.merging_calls

    @property
    def input_tokens(self) -> int:
        """With the instructions, but without what a host adds to each request."""
        return sum(digest.tokens + _READING for digest in self.digests) + self.merging_tokens

    @property
    def output_tokens(self) -> int:
        """A model that thinks first uses more."""
        sessions = sum(len(digest.parts) for digest in self.digests)
        return _REPLY * sessions + min(_QUEUE * self.merging_calls, self.merging_tokens // 4)


def plan(
    workspace: Workspace,
    *,
    session: str = "",
    besides: str = "",
    limit: int = 0,
    again: bool = False,
    size: int = 0,
) -> DistillPlan:
    """The latest sessions first, in at most `limit` digests of at most `size` tokens."""
    if workspace.known_project(workspace.checkout) is None:
        return DistillPlan()
    family = workspace.family
    with workspace.store.read() as db:
        only, other = (
            {row.id for row in sessions_named(db, name, family)} if name else set()
            for name in (session, besides)
        )
        grown = [n for n in reviews.grown(db, family, again=again) if n not in other]
    if session and not only:
        raise NotFoundError(f"This project has no session {session}. See `waypost sessions`.")
    unread = reviews.unread(
        workspace.store, (n for n in grown if n in only or not session), again=again
    )
    return plan_of(workspace, unread, limit=limit, again=again, size=size)


def plan_of(
    workspace: Workspace,
    sessions: Iterable[Unread],
    *,
    limit: int = 0,
    again: bool = False,
    size: int = 0,
) -> DistillPlan:
    digests = packer(workspace, size).digests(sessions)
    taken = tuple(islice(digests, limit or None))
    notes = sum(estimate_tokens(note.line) for note in Merging(workspace).waiting)
    notes += _NOTES * sum(len(digest.parts) for digest in taken)
    room = merging_size(workspace)
    files = sum(map(estimate_tokens, {*read_by(ALL, workspace.checkout.repository).values()}))
    context = min(files, int(room * FOR_FILES))
    calls = ceil(notes / (room * 0.8 - context))
    more = next(digests, None) is not None
    return DistillPlan(taken, more, again, notes + calls * (_MERGING + context), calls)


def packer(workspace: Workspace, size: int = 0) -> Packer:
    settings = workspace.settings.distill
    size = min(size or settings.digest_tokens, settings.digest_tokens)
    return Packer(size, settings.tool_blocks, workspace.redactor)


def merging_size(workspace: Workspace) -> int:
    """Notes are merged best when they are seen together, so that call may be a larger one."""
    return 3 * workspace.settings.distill.digest_tokens
