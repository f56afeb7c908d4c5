"""`wp.proposals`: the one way by which a model's or an agent's claims reach the review queue."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from waypost.beliefs.claims import ProposedClaim
from waypost.beliefs.detectors.proposals import cited_by, proposed
from waypost.beliefs.model import Belief, Kind, Quote, Status
from waypost.beliefs.quotes import Found, Voice, letters
from waypost.beliefs.review import Beliefs
from waypost.beliefs.tally import belief_of
from waypost.beliefs.verifying import REFUSALS, Verifier
from waypost.beliefs.wording import gist, overlap, take_one_side
from waypost.errors import RefusedError
from waypost.events import queries
from waypost.events.journal import UNKNOWN, Author, Journal
from waypost.events.model import Draft, Event
from waypost.events.vocabulary import EventType
from waypost.events.workspace import Workspace
from waypost.refs import RefKind
from waypost.text import one_line

_ERASED = "The user had it erased, so it was not recorded again."


@dataclass(frozen=True)
class Proposal:
    event: Event
    belief: Belief | None
    """The one that it made or joined, in any status; None if that is not listed."""


@dataclass(frozen=True)
class Refusal:
    claim: str
    reason: str
    ref: str = ""
    """The first event that it cites."""


@dataclass
class Proposed:
    beliefs: list[Belief] = field(default_factory=list)
    """The candidates that the claims made or joined, in their order."""
    refused: list[Refusal] = field(default_factory=list)


class Proposals:
    def __init__(self, workspace: Workspace, journal: Journal) -> None:
        self._workspace = workspace
        self.journal = journal

    def add(
        self, claim: str, *, kind: Kind, ref: str, quote: str, author: Author = UNKNOWN
    ) -> Proposal:
        """Propose a belief on the strength of `quote`, which must occur in the event `ref`."""
        given = ProposedClaim(claim, Kind(kind), (Quote(quote, ref),), worth=0)
        verified, _ = Verifier(self._workspace).claim(given)
        known = Beliefs(self._workspace).list(None)
        if (twin := _twin_of(verified, known)) and not twin.status.is_open:
            verified = replace(verified, replaces=twin.ref)
        event = self.journal.append(self._draft(verified), author)
        return Proposal(event, self._outcomes([event])[0])

    def propose(
        self,
        claims: Iterable[ProposedClaim],
        author: Author = UNKNOWN,
        *,
        also: Sequence[Draft] = (),
    ) -> Proposed:
        """Verify claims, given best first, and list those that pass. `also` is saved with them.

        A quote without a ref is looked for among the project's events.
        """
        workspace, result = self._workspace, Proposed()
        verifier, known = Verifier(workspace), Beliefs(workspace).list(None)
        kept: list[ProposedClaim] = []
        for place, claim in enumerate(claims):
            try:
                if not claim.withdraws:
                    claim = _beside(known, *verifier.claim(replace(claim, place=place)))
                kept.append(claim)
            except REFUSALS as error:
                result.refused.append(self.refusal(claim.text, claim.quotes, str(error)))
        events = self.journal.append_all([*map(self._draft, kept), *also], author)
        listed: dict[str, Belief] = {}
        for claim, belief in zip(kept, self._outcomes(events), strict=False):
            if belief and belief.status is Status.CANDIDATE:
                listed.setdefault(belief.ref, belief)
            elif not claim.withdraws:
                result.refused.append(self.refusal(claim.text, claim.quotes, _unlisted(belief)))
        result.beliefs = [*listed.values()]
        return result

    def refusal(self, text: str, quotes: Sequence[Quote], reason: str) -> Refusal:
        redacted = one_line(self._workspace.redactor.text(text[:4000]), 400)
        return Refusal(redacted, reason, quotes[0].ref if quotes else "")

    def _draft(self, claim: ProposedClaim) -> Draft:
        first = claim.quotes[0]
        key = (RefKind.EVENT.number(first.ref), claim.kind.value, letters(claim.text))
        details = claim.details()
        return replace(
            self.journal.draft(EventType.PROPOSAL, claim.text, "claim"),
            key=repr((*key, details["refs"], claim.paths, claim.steps)),
            output=first.text,
            details=details,
            source_id=first.ref,
        )

    def _outcomes(self, events: Sequence[Event | None]) -> list[Belief | None]:
        with self._workspace.store.read() as db:
            found = (e and proposed(e, queries.by_number(db, cited_by(e))) for e in events)
            numbers = [belief_of(db, finding) if finding else None for finding in found]
        beliefs = {belief.ref: belief for belief in Beliefs(self._workspace).list(None)}
        joined = (beliefs.get(RefKind.BELIEF.ref(number or 0)) for number in numbers)
        return [beliefs.get(b.merged_into or b.ref) if b else None for b in joined]


def _beside(known: Sequence[Belief], claim: ProposedClaim, found: Sequence[Found]) -> ProposedClaim:
    """A decided belief is never reworded, and is challenged only by the user's later words."""
    by_ref = {belief.ref: belief for belief in known}
    replaced, held = by_ref.get(claim.replaces), by_ref.get(claim.reverses)
    if held and held.status.is_held:
        since = held.last_seen or held.promoted_at
        typed = (each.event.at for each in found if each.voice is Voice.USER)
        if not any(since is None or at > since for at in typed):
            raise RefusedError(f"It goes against {held.ref} without later words of the user's.")
    reverses = claim.reverses if held and held.status.is_held else ""
    twin = _twin_of(claim, [belief for belief in known if belief.ref != reverses])
    twin = replaced if replaced and replaced.ref != reverses else twin
    if twin and not twin.status.is_open and twin.status is not Status.MERGED:
        raise RefusedError(_unlisted(twin))
    return replace(claim, reverses=reverses, replaces=twin.ref if twin and _waits(twin) else "")


def _twin_of(claim: ProposedClaim, known: Sequence[Belief]) -> Belief | None:
    return next((belief for belief in known if _restates(claim, belief)), None)


def _waits(belief: Belief | None) -> bool:
    return belief is not None and belief.status.is_open


def _restates(claim: ProposedClaim, belief: Belief) -> bool:
    """Drawn from the same words, and in words of which most are the same."""
    theirs = [(quote.ref, letters(quote.text)) for quote in belief.quotes]
    theirs = theirs or [(ref, "") for ref in belief.evidence]
    ours = [(quote.ref, letters(quote.text)) for quote in claim.quotes]
    if not any(r == s and (a in b or b in a) for r, a in ours for s, b in theirs):
        return False
    one, other = gist(claim.text), gist(belief.claim)
    shared, fewer, _ = overlap(one, other)
    return shared > max(fewer, 1) and (not belief.status.is_open or take_one_side(one, other))


def _unlisted(belief: Belief | None) -> str:
    if belief is None:
        return _ERASED
    if belief.status is Status.DOCUMENTED:
        return f"{belief.said_in[0].file} says it already."
    return f"It repeats {belief.ref}, which is {belief.status}."
