"""One pass of a model over some digests: ask, check each proposal, and remember what was read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from waypost.beliefs.model import Belief, Kind
from waypost.beliefs.proposing import Proposals
from waypost.distill import prompt, replies, reviews
from waypost.distill.digests import Digest
from waypost.distill.models import ChatModel, TooLongError
from waypost.errors import InputError, ModelError, NotFoundError, RefusedError
from waypost.events import attempts, pauses, queries
from waypost.events.batches import Fact
from waypost.events.workspace import Workspace
from waypost.progress import OnProgress
from waypost.text import estimate_tokens, one_line

NAME = "distill"
FAILURES_IN_A_ROW = 3
"""Then the fault is the model's and not one digest's, and asking on would only cost more."""


@dataclass(frozen=True)
class Dropped:
    claim: str
    ref: str
    reason: str


@dataclass(frozen=True)
class FailedDigest:
    sessions: tuple[str, ...]
    error: str


@dataclass
class Distillation:
    """What a run came to. A digest that was not read is offered again."""

    read: int = 0
    left: int = 0
    """Digests that were not sent."""
    tokens_sent: int = 0
    tokens_received: int = 0
    proposed: int = 0
    beliefs: list[Belief] = field(default_factory=list)
    """Those that the proposals made or joined."""
    dropped: list[Dropped] = field(default_factory=list)
    failed: list[FailedDigest] = field(default_factory=list)


def is_paused(workspace: Workspace) -> bool:
    """Proposals are events, so during a pause the model's work would be thrown away."""
    family, now = workspace.family, workspace.clock()
    with workspace.store.read() as db:
        return any(pause.covers("", now) for pause in pauses.of_family(db, family))


def answers(model: ChatModel, digest: Digest) -> Iterator[tuple[Digest, str]]:
    """The model's reply to the digest, or to each of the pieces that its window holds."""
    try:
        reply = model.ask(prompt.question(digest.text))
    except TooLongError:
        if not (halves := digest.halves()):
            raise
        for half in halves:
            yield from answers(model, half)
    else:
        yield digest, reply


def kind_of(fact: Fact, digest: Digest) -> Kind:
    """Raises `InputError` for a fact that is not one of this digest."""
    if fact.ref not in digest.events:
        raise InputError("It cites no line of the digest.")
    if fact.kind not in tuple(Kind):
        raise InputError(f"Its kind is none of {', '.join(Kind)}.")
    return Kind(fact.kind)


class Reading:
    def __init__(self, workspace: Workspace, proposals: Proposals, model: ChatModel) -> None:
        self._workspace = workspace
        self._proposals = proposals
        self._model = model
        self._result = Distillation()

    def through(
        self,
        digests: Sequence[Digest],
        on_progress: OnProgress | None = None,
        *,
        again: bool = False,
    ) -> Distillation:
        in_a_row = 0
        for done, digest in enumerate(digests):
            if on_progress:
                on_progress(done, len(digests))
            if in_a_row >= FAILURES_IN_A_ROW or not self._is_next(digest, again=again):
                self._result.left += 1
                continue
            try:
                self._read(digest)
                in_a_row = 0
            except ModelError as error:
                in_a_row += 1
                cause = one_line(self._workspace.redactor.text(str(error)), 600)
                self._result.failed.append(FailedDigest(digest.sessions, cause))
        return self._result

    def _is_next(self, digest: Digest, *, again: bool) -> bool:
        """Not if the part before it failed, another run has read it, or some was forgotten."""
        cited = [event.id for event in digest.events.values()]
        with self._workspace.store.read() as db:
            is_whole = len(queries.by_number(db, cited)) == len(cited)
            leads = [reviews.reviewed_through(db, p.session_id) - p.after for p in digest.parts]
        return is_whole and min(leads) >= 0 and (again or max(leads) == 0)

    def _read(self, digest: Digest) -> None:
        result, facts = self._result, []
        self._check_not_paused()
        with attempts.attempt(NAME, len(digest.events), self._workspace.redactor):
            for piece, reply in answers(self._model, digest):
                result.tokens_sent += estimate_tokens(prompt.question(piece.text))
                result.tokens_received += estimate_tokens(reply)
                facts += replies.facts_in(reply)
        self._propose(facts, digest)
        self._check_not_paused()
        with self._workspace.store.write() as db:
            for part in digest.parts:
                reviews.mark(db, part.session_id, part.through)
        result.read += 1

    def _check_not_paused(self) -> None:
        if is_paused(self._workspace):
            raise RefusedError("Capture is paused, so nothing can be proposed: `waypost resume`.")

    def _propose(self, facts: Iterable[Fact], digest: Digest) -> None:
        result, kept = self._result, 0
        for fact in facts:
            try:
                if kept >= prompt.MOST_BELIEFS:
                    raise RefusedError(f"One digest may yield {prompt.MOST_BELIEFS} at most.")
                kind = kind_of(fact, digest)
                made = self._proposals.add(fact.claim, kind=kind, ref=fact.ref, quote=fact.quote)
            except (InputError, NotFoundError, RefusedError) as error:
                claim = one_line(self._workspace.redactor.text(fact.claim), 200)
                # The rest of the message tells an agent how to try again.
                reason = str(error).partition(". ")[0].rstrip(".")
                result.dropped.append(Dropped(claim, fact.ref, reason))
                continue
            kept += 1
            if made.belief:
                others = [each for each in result.beliefs if each.ref != made.belief.ref]
                result.beliefs = [*others, made.belief]
        result.proposed += kept
