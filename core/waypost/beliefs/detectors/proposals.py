"""What an agent or an extractor proposed. `wp.proposals` checked it before it became an event.

Its evidence may lie in any session, so the scan hands it the cited event, not the conversation.
"""

from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.model import Kind
from waypost.events.model import Event
from waypost.events.vocabulary import Channel, EventType
from waypost.refs import RefKind

STRENGTH = 0.4
"""Below that of any other worded finding, so that a proposal never rewords a candidate."""


def cited_by(event: Event) -> list[int]:
    """The number of the event that a proposal cites. One sent to `record` was never checked."""
    is_checked = event.type is EventType.PROPOSAL and event.channel is Channel.JOURNAL
    return [RefKind.EVENT.number(event.source_id)] if is_checked and event.source_id else []


def proposed(proposal: Event, cited: Event) -> Finding:
    return Finding(
        kind=Kind(proposal.details["kind"]),
        claim=proposal.text,
        evidence=(cited, proposal),
        strength=STRENGTH,
        part=f"proposal {proposal.id}",
        secondhand=True,
    )
