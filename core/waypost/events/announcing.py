"""Shows a decision in the event stream, beside what the agents then did."""

from waypost.events.model import Draft
from waypost.events.queries import OPERATOR_HOST
from waypost.events.recorder import Recorder
from waypost.events.vocabulary import Actor, Channel, EventType
from waypost.events.workspace import Workspace
from waypost.store.operations import Operation


def announce(workspace: Workspace, operation: Operation, kind: EventType) -> Operation:
    """The event has the words and the ref of the operation's first record."""
    draft = Draft(
        host=OPERATOR_HOST,
        session="",
        type=kind,
        at=operation.at,
        key=operation.ref,
        actor=Actor.AGENT
        if operation.session or operation.actor == Actor.AGENT
        else Actor.OPERATOR,
        text=operation.changes[0].label,
        source_id=operation.refs[0],
    )
    Recorder(workspace, Channel.OPERATOR, pinned=True).append([draft])
    return operation
