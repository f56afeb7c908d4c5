"""Works out what a `forget` would erase."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from sqlmodel import Session, SQLModel, col, select

from waypost.context.erasure import DoomedPieces
from waypost.errors import InputError, NotFoundError
from waypost.events import blobs
from waypost.events.queries import EVENT
from waypost.pages.erasure import DoomedPages
from waypost.refs import RefKind, parse_ref
from waypost.store import identity
from waypost.store.bulk import table_of
from waypost.store.tables.decided import ChangeRow, OperationRow, ProjectRow, RuleRow, VerdictRow
from waypost.store.tables.derived import CandidateRow
from waypost.store.tables.evidence import (
    BeliefRow,
    BlobRow,
    EventRow,
    ImportRow,
    SessionRow,
    TranscriptRow,
)
from waypost.store.tables.recall import MemoryRow, ReceiptRow
from waypost.store.tables.work import CheckpointRow, GoalRow

SHORTEST_MATCH = 4

TABLES: dict[RefKind, type[SQLModel]] = {
    RefKind.EVENT: EventRow,
    RefKind.BELIEF: BeliefRow,
    RefKind.RULE: RuleRow,
    RefKind.PROJECT: ProjectRow,
    RefKind.SESSION: SessionRow,
    RefKind.IMPORT: ImportRow,
    RefKind.MEMORY: MemoryRow,
    RefKind.RECEIPT: ReceiptRow,
    RefKind.GOAL: GoalRow,
    RefKind.CHECKPOINT: CheckpointRow,
}
_OTHERWISE = {
    RefKind.OPERATION: "To reverse it, use `waypost undo {ref}`.",
    RefKind.FOLDER: "Use `waypost pages remove {ref}`.",
    RefKind.WORK: "Forget its edits, which `waypost show {ref}` lists.",
}
_EVENTS_OF = {
    RefKind.EVENT: EVENT.id,
    RefKind.PROJECT: EVENT.project_id,
    RefKind.SESSION: EVENT.session_id,
    RefKind.IMPORT: EVENT.import_id,
}
_SEARCHED = "summary text output command tool branch files signatures details source_id".split()


@dataclass
class Doomed:
    """Row numbers, by what they number."""

    events: set[int] = field(default_factory=set)
    beliefs: set[int] = field(default_factory=set)
    rules: set[int] = field(default_factory=set)
    memories: set[int] = field(default_factory=set)
    receipts: set[int] = field(default_factory=set)
    goals: set[int] = field(default_factory=set)
    checkpoints: set[int] = field(default_factory=set)
    projects: set[int] = field(default_factory=set)
    pages: DoomedPages = field(default_factory=DoomedPages)
    pieces: DoomedPieces = field(default_factory=DoomedPieces)
    changes: set[int] = field(default_factory=set)
    """Entries of the history that hold the text, in a record that is otherwise kept."""
    reasons: set[int] = field(default_factory=set)
    identities: set[int] = field(default_factory=set)

    @property
    def records(self) -> dict[RefKind, set[int]]:
        """Those that hold no others."""
        return {
            RefKind.BELIEF: self.beliefs,
            RefKind.RULE: self.rules,
            RefKind.MEMORY: self.memories,
            RefKind.RECEIPT: self.receipts,
            RefKind.GOAL: self.goals,
            RefKind.CHECKPOINT: self.checkpoints,
        }

    @property
    def refs(self) -> set[str]:
        kinds = (*self.records.items(), (RefKind.EVENT, self.events))
        return {kind.ref(number) for kind, numbers in kinds for number in numbers}

    def __bool__(self) -> bool:
        return any(vars(self).values())


def add_refs(db: Session, doomed: Doomed, refs: Iterable[str]) -> None:
    for ref in refs:
        kind, number = parse_ref(ref)
        if kind in _OTHERWISE:
            raise InputError(f"{ref} is {kind.noun}. {_OTHERWISE[kind].format(ref=ref)}")
        if kind is RefKind.PAGE:
            doomed.pages.add_page(db, number)
        elif kind in (RefKind.PIECE, RefKind.COMPACTION):
            doomed.pieces.add_ref(db, kind, number)
        else:
            _add_row(db, doomed, kind, number)


def _add_row(db: Session, doomed: Doomed, kind: RefKind, number: int) -> None:
    row = db.get(TABLES[kind], number)
    if row is None or (isinstance(row, BeliefRow) and row.forgotten):
        ref = kind.ref(number)
        raise NotFoundError(f"There is no {ref}, so nothing was forgotten. Check the ref.")
    numbers = identity.family(db, number) if kind is RefKind.PROJECT else (number,)
    if kind in _EVENTS_OF:
        doomed.events.update(db.exec(select(EventRow.id).where(_EVENTS_OF[kind].in_(numbers))))
    if kind in doomed.records:
        doomed.records[kind].add(number)
    elif kind is RefKind.PROJECT:
        _add_projects(db, doomed, numbers)


def add_matching(db: Session, doomed: Doomed, text: str) -> None:
    """Everything that holds `text`, in any case and in any project: a secret has no borders."""
    if len(text.strip()) < SHORTEST_MATCH:
        raise InputError(f"That would match too much. Give at least {SHORTEST_MATCH} characters.")
    needle = text.strip().casefold()
    quoted = json.dumps(needle, ensure_ascii=False)[1:-1]

    def holds(*values: object) -> bool:
        return any(
            needle in value.casefold()
            if isinstance(value, str)
            else value and quoted in json.dumps(value, ensure_ascii=False).casefold()
            for value in values
        )

    rows = db.connection().execution_options(yield_per=200).execute
    long_texts = select(BlobRow.digest, BlobRow.content)
    held = {key for key, content in rows(long_texts) if holds(blobs.unpack(content))}
    sessions = {row.id for row in db.exec(select(SessionRow)) if holds(row.name, row.folder)}
    files = {row.id for row in db.exec(select(TranscriptRow)) if holds(row.path)}
    places = (EVENT.id, EVENT.session_id, EVENT.transcript_id, EVENT.whole_text, EVENT.whole_output)
    searched = select(EventRow.id).with_only_columns(*places, *(EVENT[name] for name in _SEARCHED))
    for number, session, file, whole_text, whole_output, *values in rows(searched):
        if (
            session in sessions
            or file in files
            or {whole_text, whole_output} & held
            or holds(*values)
        ):
            doomed.events.add(number)
    _add_decided(db, doomed, holds)
    doomed.pages.add_matching(db, holds)
    doomed.pieces.add_matching(db, holds)


def _add_projects(db: Session, doomed: Doomed, numbers: tuple[int, ...]) -> None:
    doomed.projects.update(numbers)
    doomed.pages.add_projects(db, numbers)
    doomed.pieces.add_projects(db, numbers)
    beliefs = select(BeliefRow.id).where(col(BeliefRow.project_id).in_(numbers))
    doomed.beliefs.update(db.exec(beliefs))
    rules = select(RuleRow.id).where(
        col(RuleRow.project_id).in_(numbers), RuleRow.scope != "global"
    )
    doomed.rules.update(db.exec(rules))
    for kind in (RefKind.MEMORY, RefKind.RECEIPT, RefKind.GOAL, RefKind.CHECKPOINT):
        columns = table_of(TABLES[kind]).c
        doomed.records[kind].update(
            db.exec(select(columns.id).where(columns.project_id.in_(numbers)))
        )


def _add_decided(db: Session, doomed: Doomed, holds: Callable[..., bool]) -> None:
    for change in db.exec(select(ChangeRow)):
        if holds(*(change.before or {}).values(), *(change.after or {}).values()):
            doomed.changes.add(change.id)
    doomed.beliefs.update(
        row.id for row in db.exec(select(VerdictRow)) if holds(row.claim, row.path, row.command)
    )
    # A claim that a detector worded holds the text only while the events behind it do.
    for candidate in db.exec(select(CandidateRow).where(col(CandidateRow.belief_id).is_not(None))):
        if holds(candidate.claim) and not doomed.events.intersection(candidate.evidence):
            doomed.beliefs.add(candidate.belief_id or 0)
    doomed.rules.update(r.id for r in db.exec(select(RuleRow)) if holds(r.text, r.path, r.command))
    memories = db.exec(select(MemoryRow))
    doomed.memories.update(m.id for m in memories if holds(m.text, m.tags, m.session, m.branch))
    doomed.receipts.update(q.id for q in db.exec(select(ReceiptRow)) if holds(q.query, q.session))
    doomed.goals.update(
        g.id for g in db.exec(select(GoalRow)) if holds(g.text, g.branch, g.session)
    )
    checkpoints = db.exec(select(CheckpointRow))
    doomed.checkpoints.update(
        c.id for c in checkpoints if holds(c.text, c.sections, c.branch, c.session)
    )
    doomed.reasons.update(row.id for row in db.exec(select(OperationRow)) if holds(row.reason))
    doomed.identities.update(row.id for row in db.exec(select(ProjectRow)) if holds(row.identity))
