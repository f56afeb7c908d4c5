"""Whatever a ref names, read from the store in full."""

from dataclasses import dataclass

from waypost import Belief, Event, ImportRun, Operation, Project, Rule, SessionSummary, Waypost
from waypost.text import counted
from waypost_console.cards import belief, event, operation, project
from waypost_console.display import local
from waypost_console.widgets.document import Document, labelled


@dataclass(frozen=True)
class Card:
    title: str
    document: Document
    words: str = ""
    """What is worth copying."""


def read_card(wp: Waypost, record: object) -> Card:
    """This queries the store, so it belongs in a worker."""
    match record:
        case Event():
            whole = wp.events.whole(record.ref) if record.shortened else record
            document = event.event_card(whole, wp.events.around(record.ref))
            words = "\n".join(filter(None, (whole.command, whole.text, whole.output)))
            return Card(event.event_title(record), document, words or record.summary)
        case Belief():
            document = belief.belief_card(record, belief.Grounds.read(wp, record))
            return Card(belief.belief_title(record), document, record.claim)
        case Rule():
            return Card(belief.rule_title(record), belief.rule_card(record), record.text)
        case Operation():
            title = operation.operation_title(record, undone=record.ref in wp.history.undone())
            document = operation.operation_card(record, operation.detected_claims(wp, record))
            return Card(title, document, record.summary)
        case SessionSummary():
            document = project.session_card(record, wp.capture.given(record.ref))
            return Card(f"{record.ref} · session", document, record.name)
        case Project():
            return Card(f"{record.ref} · project", project.project_card(record), record.name)
        case ImportRun():
            added = f"{counted(record.events, 'event')} of {counted(record.sessions, 'session')}"
            facts = [labelled("when", local(record.at)), labelled("added", added)]
            return Card(f"{record.ref} · import", facts, record.ref)
    raise TypeError(f"no card for {type(record).__name__}")
