"""A model's notes as the facts that an outside store is sent."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from waypost.beliefs.proposing import Proposals
from waypost.beliefs.verifying import REFUSALS, Verifier
from waypost.distill import planning, prompt, replies
from waypost.distill.digests import Digest, Unread
from waypost.distill.models import ChatModel, TooLongError
from waypost.distill.reading import Readings
from waypost.errors import ModelError
from waypost.events.batches import Fact
from waypost.events.model import Event
from waypost.events.workspace import Workspace


def facts_in(
    workspace: Workspace, proposals: Proposals, model: ChatModel, events: Sequence[Event]
) -> Iterator[Fact]:
    sessions: dict[int, list[Event]] = {}
    for event in events:
        sessions.setdefault(event.session_id or 0, []).append(event)
    readings, verifier = Readings(workspace, proposals), Verifier(workspace)
    unread = (Unread(number, 0, own) for number, own in sessions.items())
    for whole in planning.packer(workspace).digests(unread):
        for digest, reply in _answers(workspace, model, whole):
            said = replies.sessions_in(reply)
            for part in digest.parts:
                if part.session not in said:
                    raise ModelError(f"The model's reply leaves out {part.session}.")
                for note in readings.verified(part, said[part.session]).claims:
                    with suppress(*REFUSALS):
                        claim, (first, *_) = verifier.claim(note)
                        yield Fact(claim.text, claim.kind, first.event.ref, first.text)


def _answers(
    workspace: Workspace, model: ChatModel, digest: Digest
) -> Iterator[tuple[Digest, str]]:
    """The model's reply to the digest, or to each of the pieces that its window holds."""
    try:
        reply = model.ask(prompt.reading_question(digest.text))
    except TooLongError:
        if not (halves := digest.halves(workspace.redactor)):
            raise
        for half in halves:
            yield from _answers(workspace, model, half)
    else:
        yield digest, reply
