"""Works out what a `forget` would erase."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import select as select_columns
from sqlmodel import Session, col, select

from waypost.errors import InputError, NotFoundError
from waypost.events import blobs
from waypost.events.queries import EVENT
from waypost.forget.in_store import PagesToErase, PiecesToErase
from waypost.forget.text_match import TextMatch
from waypost.kinds import RefKind, parse_ref
from waypost.store import identity
from waypost.store.columns import chunks
from waypost.store.operations import Snapshot
from waypost.store.table_specs import BY_NAME, DECIDED, NUMBERED, TableSpec
from waypost.store.tables.bookkeeping import ImportedRow
from waypost.store.tables.decided import ChangeRow, RuleRow
from waypost.store.tables.derived import CandidateRow
from waypost.store.tables.evidence import BeliefRow, BlobRow, EventRow
from waypost.store.tables.memories import ReceiptRow

RECORDS = tuple(kind for kind in RefKind if kind.traits.simple)
"""Those that hold no others, and go whole."""
BLANKED = ("project", "checkout", "operation", "page_place", "fault")
"""The tables whose rows others need. Only the column that holds the text is emptied."""

_EVENTS_OF = {
    RefKind.EVENT: EVENT.id,
    RefKind.PROJECT: EVENT.project_id,
    RefKind.SESSION: EVENT.session_id,
    RefKind.IMPORT: EVENT.import_id,
}
_FOUND_BY = {("checkout", "path"), ("page_place", "root"), ("page_place", "location")}


@dataclass(frozen=True)
class Blank:
    spec: TableSpec
    key: object
    column: str
    left: object
    """What stays of the value."""


@dataclass
class ErasePlan:
    """Row numbers, by what they number."""

    events: set[int] = field(default_factory=set)
    records: dict[RefKind, set[int]] = field(default_factory=lambda: {k: set() for k in RECORDS})
    projects: set[int] = field(default_factory=set)
    sessions: set[int] = field(default_factory=set)
    """Those that lose every event."""
    named_sessions: set[int] = field(default_factory=set)
    """Those that a ref of a session, a project or an import stands for, in whole or in part."""
    candidates: set[int] = field(default_factory=set)
    """Beliefs that leave the queue with a model's claim. A new reading may bring them back."""
    unread: set[int] = field(default_factory=set)
    """Not erased: sessions that lose a model's reading, and so are offered to one again."""
    transcripts: set[int] = field(default_factory=set)
    pages: PagesToErase = field(default_factory=PagesToErase)
    pieces: PiecesToErase = field(default_factory=PiecesToErase)
    changes: set[int] = field(default_factory=set)
    """Entries of the history that hold the text, in a record that is otherwise kept."""
    blanks: list[Blank] = field(default_factory=list)
    named_projects: set[int] = field(default_factory=set)
    """Not erased: they hold the text in the path by which their folder is known."""
    imports: set[int] = field(default_factory=set)
    emptied_projects: set[int] = field(default_factory=set)
    """Among `projects`: nobody named them, but an import that made them is taken back."""
    reverted: dict[str, Snapshot | None] = field(default_factory=dict)
    """By its ref, each record as it was before an import that is taken back edited it."""
    kept_edits: set[int] = field(default_factory=set)
    """Not erased: operations of such an import on records that were changed again since."""

    @property
    def refs(self) -> set[str]:
        others = {RefKind.EVENT: self.events, RefKind.SESSION: self.sessions}
        kinds = (self.records | others | {RefKind.PAGE: self.pages.pages}).items()
        return {kind.ref(number) for kind, numbers in kinds for number in numbers}

    def __bool__(self) -> bool:
        others = (self.projects, self.transcripts, self.pieces, self.changes, self.blanks)
        return bool(self.refs or self.pages or any(others))


def table_for(kind: RefKind) -> TableSpec:
    """The one with the record's words: a belief's own row holds only its ref."""
    return DECIDED.get(kind) or NUMBERED[kind]


def add_refs(db: Session, to_erase: ErasePlan, refs: Iterable[str]) -> None:
    for ref in refs:
        kind, number = parse_ref(ref)
        if instead := kind.traits.instead:
            raise InputError(f"{ref} is {kind.noun}. {instead.format(ref=ref)}")
        if kind is RefKind.PAGE:
            to_erase.pages.add_page(db, number)
        elif kind in (RefKind.PIECE, RefKind.COMPACTION):
            to_erase.pieces.add_ref(db, kind, number)
        else:
            _add_row(db, to_erase, kind, number)


def add_matching(db: Session, to_erase: ErasePlan, holds: TextMatch) -> None:
    """Everything that holds a text, in any project: a secret has no borders."""
    _add_matching_events(db, to_erase, holds)
    for kind, numbers in to_erase.records.items():
        numbers.update(row["id"] for row in _holding(db, table_for(kind), holds))
    # A claim that a detector worded holds the text only while the events behind it do.
    for candidate in db.exec(select(CandidateRow).where(col(CandidateRow.belief_id).is_not(None))):
        if holds(candidate.claim) and not to_erase.events.intersection(candidate.evidence):
            to_erase.records[RefKind.BELIEF].add(candidate.belief_id or 0)
    for number, ref, *states in _rows(db, ChangeRow, "id ref before after"):
        words = DECIDED[parse_ref(ref)[0]].words
        if holds([state.get(name) for state in states if state for name in words]):
            to_erase.changes.add(number)
    for name in BLANKED:
        _add_blanks(db, to_erase, BY_NAME[name], holds)
    to_erase.pages.add_matching(db, holds)
    to_erase.pieces.add_matching(db, holds)


def add_searches(db: Session, to_erase: ErasePlan) -> None:
    """Those that found any of it: people search for the very words that they then forget."""
    refs = to_erase.refs
    found = (number for number, hits in _rows(db, ReceiptRow, "id hits") if refs.intersection(hits))
    to_erase.records[RefKind.RECEIPT].update(found)


def add_emptied_sessions(db: Session, to_erase: ErasePlan) -> None:
    members = defaultdict(set)
    for some in chunks(sessions_of(db, to_erase.events)):
        own = select(EventRow.session_id, EventRow.id).where(EVENT.session_id.in_(some))
        for session, number in db.exec(own):
            members[session or 0].add(number)
    to_erase.sessions.update(session for session, own in members.items() if own <= to_erase.events)


def sessions_of(db: Session, events: Iterable[int]) -> set[int]:
    query = select(EventRow.session_id).distinct()
    return {n for some in chunks(events) for n in db.exec(query.where(EVENT.id.in_(some))) if n}


def _add_row(db: Session, to_erase: ErasePlan, kind: RefKind, number: int) -> None:
    row = db.get(NUMBERED[kind].model, number)
    ref = kind.ref(number)
    is_held = row or db.exec(select(ChangeRow.id).where(ChangeRow.ref == ref).limit(1)).first()
    if not is_held or (isinstance(row, BeliefRow) and row.forgotten):
        raise NotFoundError(f"There is no {ref}, so nothing was forgotten. Check the ref.")
    numbers = _with_members(db, number) if kind is RefKind.PROJECT else (number,)
    if kind in _EVENTS_OF:
        events = db.exec(select(EventRow.id).where(_EVENTS_OF[kind].in_(numbers))).all()
        to_erase.events.update(events)
        if kind is not RefKind.EVENT:
            to_erase.named_sessions |= sessions_of(db, events)
    if kind in to_erase.records:
        to_erase.records[kind].add(number)
    elif kind is RefKind.PROJECT:
        _add_projects(db, to_erase, numbers)
    elif kind is RefKind.IMPORT:
        _add_imported(db, to_erase, number)


def _with_members(db: Session, project: int) -> tuple[int, ...]:
    """A project's ref stands for all that were merged into it. A member's stands for it alone."""
    family = identity.family(db, project)
    return family if family[0] == project else (project,)


def _add_imported(db: Session, to_erase: ErasePlan, run: int) -> None:
    to_erase.imports.add(run)
    made = db.exec(select(ImportedRow.ref).where(ImportedRow.import_id == run))
    own = to_erase.records | {
        RefKind.PAGE: to_erase.pages.pages,
        RefKind.FOLDER: to_erase.pages.folders,
        RefKind.COMPACTION: to_erase.pieces.runs,
    }
    for kind, number in map(parse_ref, made):
        own.get(kind, set()).add(number)


def _add_projects(db: Session, to_erase: ErasePlan, numbers: tuple[int, ...]) -> None:
    to_erase.projects.update(numbers)
    to_erase.pages.add_projects(db, numbers)
    to_erase.pieces.add_projects(db, numbers)
    for kind, own in to_erase.records.items():
        columns = NUMBERED[kind].table.c
        query = select(columns.id).where(columns.project_id.in_(numbers))
        own.update(
            db.exec(query.where(RuleRow.scope != "global") if kind is RefKind.RULE else query)
        )
    # A record whose making was undone is in the history alone.
    for ref, made in _rows(db, ChangeRow, "ref after"):
        kind, number = parse_ref(ref)
        is_theirs = made and made.get("project_id") in numbers and kind in to_erase.records
        if is_theirs and made.get("scope") != "global":
            to_erase.records[kind].add(number)


def _add_matching_events(db: Session, to_erase: ErasePlan, holds: TextMatch) -> None:
    long_texts = _rows(db, BlobRow, "digest content")
    held = {key for key, content in long_texts if holds(blobs.unpack(content))}
    sessions = {row["id"] for row in _holding(db, BY_NAME["session"], holds)}
    to_erase.transcripts.update(row["id"] for row in _holding(db, BY_NAME["transcript"], holds))
    places = "id session_id transcript_id whole_text whole_output"
    events = _rows(db, EventRow, " ".join((places, *BY_NAME["event"].words)))
    for number, session, file, whole_text, whole_output, *values in events:
        is_within = session in sessions or file in to_erase.transcripts
        if is_within or whole_text in held or whole_output in held or holds(*values):
            to_erase.events.add(number)


def _add_blanks(db: Session, to_erase: ErasePlan, spec: TableSpec, holds: TextMatch) -> None:
    (key,) = spec.table.primary_key
    for row in _holding(db, spec, holds):
        for column in (name for name in spec.words if holds(row[name])):
            value, left = row[column], ""
            if (spec.name, column) in _FOUND_BY:
                if not holds(row.get("location")):  # `PagesToErase` takes such a folder
                    to_erase.named_projects.add(row["project_id"])
                continue
            if (spec.name, column) == ("project", "name"):
                left = RefKind.PROJECT.ref(row["id"])
            kept = [item for item in value if not holds(item)] if isinstance(value, list) else left
            to_erase.blanks.append(Blank(spec, row[key.name], column, kept))


def _holding(db: Session, spec: TableSpec, holds: TextMatch) -> list[Any]:
    rows = _streamed(db, spec.table.select()).mappings()
    return [row for row in rows if holds([row[name] for name in spec.words])]


def _rows(db: Session, model: Any, columns: str) -> Iterator[Any]:
    yield from _streamed(db, select_columns(*(getattr(model, name) for name in columns.split())))


def _streamed(db: Session, query: Any) -> Any:
    return db.connection().execute(query.execution_options(yield_per=200))
