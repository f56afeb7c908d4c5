"""Puts what happened to pages into the event stream, outside any session."""

from collections import Counter
from collections.abc import Sequence

from sqlmodel import Session

from waypost.events.model import Draft
from waypost.events.queries import OPERATOR_HOST
from waypost.events.recorder import Recorder
from waypost.events.vocabulary import Actor, Channel, EventType
from waypost.events.workspace import Workspace
from waypost.pages.model import Happened, PageChange, PageFolder
from waypost.store.operations import Change, Operation
from waypost.text import counted

MOST_EVENTS = 10
"""More changes at once than this, as in a branch switch, are one event."""


def described(change: Change, folder: PageFolder, *, first: bool = False) -> PageChange:
    before, after = change.before or {}, change.after or {}
    if not after.get("version"):
        what = Happened.DELETED
    elif not before.get("version"):
        what = Happened.INDEXED if first else Happened.CREATED
    else:
        what = Happened.EDITED if before["path"] == after["path"] else Happened.RENAMED
    path = folder.shown((after or before)["path"])
    return PageChange(change.ref, what, path, after.get("version", ""))


def in_words(changes: Sequence[PageChange]) -> str:
    """`edited 12 pages, deleted 1 page`."""
    counts = Counter(change.what for change in changes)
    return ", ".join(f"{what} {counted(count, 'page')}" for what, count in counts.most_common())


def announce(
    workspace: Workspace, db: Session, operation: Operation, changes: Sequence[PageChange]
) -> None:
    """Within the operation's own write, so that a crash leaves both or neither."""

    def draft(text: str, about: str, *files: str) -> Draft:
        return Draft(
            host=OPERATOR_HOST,
            session="",
            type=EventType.PAGE_CHANGED,
            at=operation.at,
            key=f"{operation.ref} {about}",
            actor=Actor.AGENT if operation.actor == Actor.AGENT else Actor.OPERATOR,
            text=text,
            files=files,
            branch=workspace.checkout.branch,
            details={"operation": operation.ref, "by": operation.actor},
            source_id=about,
        )

    if len(changes) > MOST_EVENTS or (changes[1:] and changes[0].what is Happened.INDEXED):
        drafts = [draft(in_words(changes), operation.ref)]
    else:
        drafts = [draft(f"{each.what} {each.path}", each.ref, each.path) for each in changes]
    Recorder(workspace, Channel.OPERATOR, pinned=True).append(drafts, within=db)
