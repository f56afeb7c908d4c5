"""Shows a decision in the event stream, beside what the agents then did."""

from waypost.events.model import Draft
from waypost.events.queries import OPERATOR_HOST
from waypost.events.recorder import Recorder
from waypost.events.vocabulary import Actor, Channel, EventType
from waypost.events.workspace import Workspace
from waypost.store.operations import OpenOperation, Operation


def announce(workspace: Workspace, op: OpenOperation, kind: EventType) -> None:
    """The event is committed with the operation, and has the words and ref of its first record."""
    recorder = Recorder(workspace, Channel.OPERATOR, pinned=True)
    op.then(lambda operation: recorder.append([_draft(operation, kind)], within=op.db))


def _draft(operation: Operation, kind: EventType) -> Draft:
    return Draft(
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
