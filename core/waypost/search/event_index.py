"""The consumer that makes events searchable."""

from collections.abc import Iterator, Sequence

from sqlmodel import Session, select

from waypost.events.loss import Loss
from waypost.events.model import BOOKKEEPING, TYPED, Channel, Event, EventType, is_message
from waypost.events.queries import EVENT, whole
from waypost.index import lexical
from waypost.index.lexical import IndexItem, ItemKind
from waypost.memories.rows import entity_label, signature_label
from waypost.shell.analysis import parse_command
from waypost.shell.model import Purpose
from waypost.text import excerpt

ASIDE = "-"
"""The thread of what is not a turn of the conversation."""
ASKS = "@asks"
"""The label of a turn that holds a question."""
TYPED_BY_USER, REPLY, EXCHANGE = "@typed", "@reply", "@x"
"""The last is followed by the number of the turn that opens the exchange."""

_UNSEARCHED = BOOKKEEPING | {EventType.FILE_READ}
_IDLE = (Purpose.INSPECT, Purpose.WAYPOST)
_LONGEST_PROSE, _LONGEST_FAILURE, _LONGEST_OTHER = 50_000, 1200, 300


class EventIndex:
    name = "search"
    version = 2

    def consume(self, db: Session, events: Sequence[Event]) -> None:
        openings: dict[int | None, int] = {}
        entries = []
        for event in filter(_is_searched, events):
            if _opens_an_exchange(event):
                openings[event.session_id] = event.id
            elif event.session_id and event.session_id not in openings:
                openings[event.session_id] = _opening_before(db, event)
            entries.append(_entry(db, event, openings.get(event.session_id, 0)))
        lexical.add(db, entries, versioned=False)

    def reset(self, db: Session) -> None:
        lexical.clear(db)

    def mend(self, loss: Loss) -> None:
        """The turns of an exchange that loses its opening join the one before."""
        lexical.remove(loss.db, [*map(ItemKind.EVENT.key, loss.numbers)])
        for session in {e.session_id for e in loss.events if e.session_id and e.type in TYPED}:
            lost = [event for event in loss.events if event.session_id == session]
            events = sorted([*lost, *loss.left_of(session, lost[0].id)], key=lambda e: e.id)
            exchanges: list[list[Event]] = [[]]
            for event in events:
                if _opens_an_exchange(event):
                    exchanges.append([])
                exchanges[-1].append(event)
            for opening, *rest in exchanges[1:]:
                if opening.id in loss.numbers:
                    turns = [turn for turn in rest if turn.id not in loss.numbers]
                    lexical.remove(loss.db, [ItemKind.EVENT.key(turn.id) for turn in turns])
                    self.consume(loss.db, turns)


def is_prose(event: Event) -> bool:
    return bool(event.text) and (
        event.type is EventType.DECISION or not (event.tool or event.command)
    )


def text_of(db: Session, event: Event) -> str:
    """The part of an event that is searched."""
    if is_prose(event):
        event = whole(db, event)
        plan = event.output if event.type is EventType.DECISION else ""
        return excerpt(f"{event.text}\n{plan}" if plan else event.text, _LONGEST_PROSE)
    shown = event.output if event.command or event.failed or not event.tool else ""
    output = excerpt(shown, _LONGEST_FAILURE if event.failed else _LONGEST_OTHER)
    parts = (
        excerpt(event.command, _LONGEST_OTHER) or event.summary,
        "" if event.error in output else event.error,
        output,
    )
    return "\n".join(filter(None, parts))


def _is_searched(event: Event) -> bool:
    """Not looking around, which would match every word that an agent ever looked for."""
    if event.type in _UNSEARCHED or event.channel is Channel.OPERATOR:
        return False
    if event.failed or is_prose(event):
        return True
    if event.command:
        return parse_command(event.command).purpose not in _IDLE
    return event.type is not EventType.TOOL_CALL


def _opens_an_exchange(event: Event) -> bool:
    return event.type in TYPED and not event.thread and event.session_id is not None


def _opening_before(db: Session, event: Event) -> int:
    earlier = (EVENT.session_id == event.session_id, EVENT.thread == "", EVENT.id < event.id)
    typed = select(EVENT.id).where(*earlier, EVENT.type.in_(TYPED))
    return db.exec(typed.order_by(EVENT.id.desc()).limit(1)).first() or 0


def _roles(event: Event, opening: int) -> Iterator[str]:
    if opening:
        yield f"{EXCHANGE}{opening}"
    if is_message(event):
        yield TYPED_BY_USER if event.type in TYPED else REPLY
    if is_prose(event) and ("?" in event.text or "？" in event.text):
        yield ASKS


def _entry(db: Session, event: Event, opening: int) -> IndexItem:
    names = {name for path in event.files[:20] for name in (path, path.rpartition("/")[2])}
    prose = is_prose(event)
    names_and_roles = (*map(entity_label, sorted(names)), *_roles(event, opening))
    return IndexItem(
        key=ItemKind.EVENT.key(event.id),
        scope=ItemKind.EVENT.scope(event.project_id),
        at=event.at,
        text=text_of(db, event),
        labels=(*map(signature_label, event.signatures), *names_and_roles),
        is_prose=prose,
        session_id=event.session_id,
        thread=event.thread if prose or event.failed else ASIDE,
    )
