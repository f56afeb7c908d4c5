"""What may be recalled at a prompt, read from the store in groups that each change as one."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from sqlmodel import Session, col, func, select

from waypost.beliefs import readings
from waypost.beliefs.model import Belief
from waypost.beliefs.own_words import own_lines
from waypost.brief.layers.instructions import belief_in_words
from waypost.events import placement
from waypost.events.jsonl import Json
from waypost.events.model import OPERATOR_HOST, EventType
from waypost.events.own_text import strip_own_text
from waypost.events.workspace import Workspace
from waypost.hook.recall import BELIEF, EXCHANGE, MEMORY, PAGE, READING
from waypost.hook.words import line_key, pasted_errors
from waypost.hosts.exchanges import Exchange, Printed, exchanges_of
from waypost.kinds import RefKind
from waypost.memories.model import MemoryStatus
from waypost.pages.model import PageFolder
from waypost.pages.seal import was_sealed
from waypost.store.tables.decided import OperationRow
from waypost.store.tables.derived import DigestRow
from waypost.store.tables.evidence import EventRow, SessionRow
from waypost.store.tables.memories import MemoryRow
from waypost.store.tables.pages import EntryRow, VersionRow
from waypost.text import one_line
from waypost.work.prose import LECTURE

MOST_SESSIONS = 300
"""The latest. It bounds the index, and the time that it takes to write it again."""
_BELIEFS, _READINGS = "beliefs", "readings"
_LONGEST_BODY, _LONGEST_HEAD, _LONGEST_LINE, _MOST_SECTIONS = 4000, 400, 600, 60
_FENCED = re.compile(r"(?ms)^\s*(```|~~~).*?(?:^\s*\1|\Z)|<!--.*?-->|\A---\n.*?\n---$")
_HEADING = re.compile(r"(?m)^#{1,6} +(.*)$")
_LINK = re.compile(r"\[([^\]\n]{1,200})\]\([^)\s]{1,500}\)")
_SENTENCE_END = re.compile(r"(?<=\D[.!?])\s+(?=[^a-z])|(?<=[。！？])")
_NO_PROSE = re.compile(r"[\W_]*$|… [\d,]+ characters more|::[\w-]+\{|</?[\w-]+>$")
_TELLS_NOTHING = re.compile(
    r"""(?ix) [?？]\W*$ | ─{8} | ^\W*(?:[\w'’-]{1,12}\ ){0,2}[\w'’-]{1,12}[:：]$     # a bare label
    | ^(?: (?:now\ |next,?\ |first,?\ )?(?:let\ me|let['’]s|i['’]ll|i\ will|i['’]m\ \w+ing)
         | now\ (?:[a-z]+\ ){1,4}[a-z]+(?=[.:]$) | want\ me
         | say\ the\ word | here(?:['’]s|\ is|\ are)\ [^`]{0,60}(?=\w[:.]$)\w ) \b
    | ^[^`]{0,30}\bi\ (?:now\ )?have\ [\w ]{0,30}\b(?:picture|context|reports|everything)\b
    | ^(?:(?:all\ )?done|perfect|great|excellent|(?:good|great)\ \w+|got\ it|yes|found\ it)[.!]$"""
)
"""A question back, a rule across the page, a flourish, or what the agent is about to do."""
_STATUS = re.compile(
    r"""(?ix) ^\W*(?:verified|validated|validation|verification|tested|checks?\ run)\b
    | ^`[^`]+`(?:\ \w+){0,2}\.?$ | ^\W*build\ (?:成功|succe|pass)
    | ^[^`]{0,40}\b(?:tests?|checks?|ci)\ (?:are\ |is\ |all\ )*(?:pass\w*|green)\b.{0,30}$"""
)
"""How the checks went that day, or a command by itself."""
_SHORT_HEADING = re.compile(
    r"(?m)^ *(?:#{1,6} +|\*\*(?=[^*\n]+\*\*:? *$))(?:[^\s:：]{1,14} ?){1,3}?[*: ]*$"
)


@dataclass(frozen=True)
class PromptItem:
    kind: str
    ref: str
    at: float
    head: str
    """What was asked, or a page's heading."""
    lines: Sequence[str]
    session: str = ""
    checks: Json = field(default_factory=dict)
    """What the hook looks at before it sends the item: see `HookCall`."""
    typed: Sequence[str] = ()
    """The key of each line of what was asked."""
    errors: Sequence[str] = ()
    """The key of each error that was pasted into it."""


Offered = tuple[str, Callable[[], PromptItem]]
"""A key that differs whenever the item does, and how to make an item that is not known yet."""


@dataclass(frozen=True)
class PromptGroup:
    name: str
    stamp: str
    offer: Callable[[], Iterator[Offered]]


def groups(
    db: Session,
    workspace: Workspace,
    family: Sequence[int],
    beliefs: Sequence[Belief],
    folders: Sequence[PageFolder],
) -> Iterator[PromptGroup]:
    decided = repr(db.exec(select(func.max(OperationRow.id))).one())
    promoted = [*map(_belief, beliefs)]
    yield PromptGroup(_BELIEFS, repr(promoted), partial(_as_they_are, lambda: promoted))
    yield PromptGroup("memories", decided, partial(_memories, db, family))
    for folder in folders:
        yield from _pages(db, workspace, folder)
    sessions = _own_sessions(db, workspace, family)
    for session, stamp in sessions:
        yield PromptGroup(RefKind.SESSION.ref(session.id), stamp, partial(_exchanges, db, session))
    were_read = select(EventRow.source_id, EventRow.id).where(
        col(EventRow.project_id).in_(family), EventRow.type == EventType.READING
    )
    read = dict(sorted(db.exec(were_read).all(), key=lambda row: row[1]))
    own = [(s, stamp) for s, stamp in sessions if RefKind.SESSION.ref(s.id) in read]
    stamp = repr((decided, max(read.values(), default=0), [stamp for _, stamp in own]))
    made = partial(_readings, db, family, [session for session, _ in own])
    yield PromptGroup(_READINGS, stamp, partial(_as_they_are, made))


def drawn_from(sessions: Iterable[int]) -> set[str]:
    """The groups that may hold something of these sessions' events."""
    return {_BELIEFS, _READINGS, *map(RefKind.SESSION.ref, sessions)}


def prose_lines(text: str) -> list[str]:
    """Sentences, each of which can be quoted alone. Code is left out: the checkout has it."""
    plain = _LINK.sub(r"\1", _FENCED.sub("", strip_own_text(text))).replace("**", "")
    lines = (line.strip().lstrip("#>*- ") for line in plain[:_LONGEST_BODY].splitlines())
    sentences = (
        s for line in lines if not _NO_PROSE.match(line) for s in _SENTENCE_END.split(line)
    )
    return [one_line(sentence, _LONGEST_LINE) for sentence in sentences if sentence.strip()]


def _as_they_are(
    items: Callable[[], Collection[PromptItem] | Iterator[PromptItem]],
) -> Iterator[Offered]:
    return ((repr(item), partial(lambda same: same, item)) for item in items())


def _belief(belief: Belief) -> PromptItem:
    at = belief.promoted_at or belief.last_seen
    said_in = [(passage.file, passage.text) for passage in belief.said_in]
    checks = {"anchors": belief.anchors, "said_in": said_in}
    return PromptItem(
        BELIEF, belief.ref, at.timestamp() if at else 0, "", [belief_in_words(belief)], "", checks
    )


def _memories(db: Session, family: Sequence[int]) -> Iterator[Offered]:
    active = col(MemoryRow.project_id).in_(family), MemoryRow.status == MemoryStatus.ACTIVE
    columns = MemoryRow.id, MemoryRow.created_at, MemoryRow.text
    for number, at, text in db.exec(select(*columns).where(*active)):
        yield f"{number} {text}", partial(_memory, number, at.timestamp(), text)


def _memory(number: int, at: float, text: str) -> PromptItem:
    """Its code is kept: it was saved on purpose."""
    return PromptItem(
        MEMORY, RefKind.MEMORY.ref(number), at, "", prose_lines(text.replace("```", ""))
    )


def _pages(db: Session, workspace: Workspace, folder: PageFolder) -> Iterator[PromptGroup]:
    root = Path(workspace.checkout.root)
    if not folder.root.is_relative_to(root):
        return
    columns = EntryRow.page_id, EntryRow.path, EntryRow.version
    standing = select(*columns).where(EntryRow.place_id == folder.place, ~col(EntryRow.invalidated))
    for number, name, version in db.exec(standing).all():
        path = (folder.root / name).relative_to(root).as_posix()
        made = partial(_sections, db, number, path)
        yield PromptGroup(
            RefKind.PAGE.ref(number), f"{version} {path}", partial(_as_they_are, made)
        )


def _sections(db: Session, number: int, path: str) -> Iterator[PromptItem]:
    entry = db.get_one(EntryRow, number)
    version = db.get(VersionRow, entry.version)
    if version is None or was_sealed(version.text):
        return
    pieces = ["", *_HEADING.split(_FENCED.sub("", version.text.replace("\r\n", "\n")))]
    ref, at = RefKind.PAGE.ref(number), entry.modified.timestamp()
    for heading, text in [*zip(pieces[::2], pieces[1::2], strict=True)][:_MOST_SECTIONS]:
        head = one_line(": ".join(dict.fromkeys(filter(None, (entry.title, heading)))), 200)
        if lines := prose_lines(text):
            yield PromptItem(PAGE, ref, at, head, lines, checks={"path": path})


def _own_sessions(
    db: Session, workspace: Workspace, family: Sequence[int]
) -> list[tuple[SessionRow, str]]:
    """Each with a stamp. What was rewound no longer counts as work."""
    own = (
        placement.known_own_sessions(workspace.home.data)
        if workspace.store.database.is_shared
        else None
    )
    query = (
        select(SessionRow, DigestRow.work, DigestRow.worked_at)
        .join(DigestRow, col(DigestRow.session_id) == SessionRow.id)
        .where(col(DigestRow.project_id).in_(family), DigestRow.work > 0)
        .order_by(col(DigestRow.worked_at).desc())
    )
    found = [
        (session, f"{work} {at}")
        for session, work, at in db.exec(query.limit(MOST_SESSIONS if own is None else None))
        if (own is None or _key(session) in own) and session.host != OPERATOR_HOST
    ]
    return found[:MOST_SESSIONS]


def _key(session: SessionRow) -> str:
    return placement.own_session_key(session.host, session.name)


def _exchanges(db: Session, session: SessionRow) -> Iterator[Offered]:
    shown = cache(partial(Printed, db, session.id))
    for each in exchanges_of(db, session.id):
        key = f"{each.ask.id} {each.answer and each.answer.id}"
        yield key, partial(_exchange, each, session, shown)


def _exchange(each: Exchange, session: SessionRow, shown: Callable[[], Printed]) -> PromptItem:
    asked = _LINK.sub(r"\1", " ".join(own_lines(each.ask.text)))
    said = (
        prose_lines(_SHORT_HEADING.sub("", LECTURE.sub("", each.answer.text)))
        if each.answer
        else []
    )
    told = [line for line in said if not (_TELLS_NOTHING.search(line) or _STATUS.search(line))]
    lines = [line for line in told if not shown().is_passed_on(line)]
    last, checks = each.answer or each.ask, {"path": session.folder or os.curdir}
    typed = [*map(line_key, each.ask.text[:_LONGEST_BODY].split("\n"))]
    head = one_line(asked, _LONGEST_HEAD)
    at, errors = last.at.timestamp(), sorted(pasted_errors(each.ask.text[:_LONGEST_BODY]))
    return PromptItem(EXCHANGE, last.ref, at, head, lines, _key(session), checks, typed, errors)


def _readings(
    db: Session, family: Sequence[int], sessions: Sequence[SessionRow]
) -> Iterator[PromptItem]:
    read = readings.by_session(db, family) if sessions else {}
    for session in sessions:
        if not (reading := read.get(ref := RefKind.SESSION.ref(session.id))):
            continue
        at = db.get_one(DigestRow, session.id).last_at.timestamp()
        decided = (f"{d.text} Why: {d.reason}" if d.reason else d.text for d in reading.decisions)
        for text in filter(None, (reading.summary, *decided)):
            lines, checks = [one_line(text, _LONGEST_LINE)], {"path": session.folder or os.curdir}
            yield PromptItem(READING, ref, at, reading.title, lines, _key(session), checks)
