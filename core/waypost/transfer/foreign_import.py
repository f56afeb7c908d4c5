"""Stores what another tool remembered. None of it instructs an agent until the operator says so.

Memories are quoted as data, rules arrive switched off, and claims are proposals, which not even
the policy `auto` promotes. Each part is saved once, so an import that was cut off carries on.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TypeVar

from sqlmodel import Session, col, select

from waypost.beliefs.model import Kind
from waypost.beliefs.rules import MOST_PRIORITY, Mode, Scope
from waypost.beliefs.scan import LONGEST_CLAIM
from waypost.errors import InputError
from waypost.events import deduplicate, tombstones
from waypost.events.model import Channel, Draft, EventType, Skip
from waypost.events.own_text import strip_own_text
from waypost.events.placement import checkout_of
from waypost.events.recorder import Recorder
from waypost.events.workspace import Workspace
from waypost.history.imports import IMPORTING
from waypost.kinds import RefKind, parse_ref
from waypost.limits import LONGEST_MEMORY, MOST_TAGS
from waypost.memories import model
from waypost.memories.likeness import essence
from waypost.memories.memories import CONFIDENCE, IMPORTANCE
from waypost.memories.model import MemoryRelation, MemoryStatus
from waypost.memories.reading import classify
from waypost.redaction.redactor import Redactor
from waypost.store import identity
from waypost.store.bulk import delete_among
from waypost.store.columns import chunks, digest
from waypost.store.operations import OpenOperation, snapshots
from waypost.store.tables.bookkeeping import ImportedRow, TombstoneRow
from waypost.store.tables.decided import Decided, OperationRow, RuleRow
from waypost.store.tables.evidence import ImportRow
from waypost.store.tables.memories import MemoryRow
from waypost.text import one_line
from waypost.transfer.imported import Imported

# --- What another tool remembered, in terms that are the same for all of them.


@dataclass(frozen=True, kw_only=True)
class ForeignEntry:
    name: str
    """Stands for it in its source, in any wording and wherever the source is copied."""
    text: str
    at: datetime
    folder: str = ""
    """That of its project; empty for the current one."""


@dataclass(frozen=True, kw_only=True)
class ForeignMemory(ForeignEntry):
    type: str | None = None
    tags: tuple[str, ...] = ()
    importance: float | None = None
    confidence: float | None = None
    session: str = ""
    archived: bool = False
    replaced_by: str = ""
    links: tuple[tuple[MemoryRelation, str], ...] = ()
    """These two hold the `name`s of other memories."""


@dataclass(frozen=True, kw_only=True)
class ForeignRule(ForeignEntry):
    scope: Scope
    mode: Mode
    priority: int


@dataclass(frozen=True, kw_only=True)
class ForeignClaim(ForeignEntry):
    kind: Kind


@dataclass
class ForeignSource:
    host: str
    path: str
    memories: list[ForeignMemory] = field(default_factory=list)
    rules: list[ForeignRule] = field(default_factory=list)
    claims: list[ForeignClaim] = field(default_factory=list)
    events: list[Draft] = field(default_factory=list)
    once_memories: list[ForeignMemory] = field(default_factory=list)
    """Events that a store may hold, or have forgotten, as memories. The name is the event's key."""
    skipped: list[Skip] = field(default_factory=list)

    def skip(self, reason: str, count: int = 1) -> None:
        for index, skip in enumerate(self.skipped):
            if (skip.file, skip.reason) == (self.path, reason):
                self.skipped[index] = Skip(self.path, 0, reason, skip.count + count)
                return
        self.skipped.append(Skip(self.path, 0, reason, count))


# --- Stores what another tool remembered. None of it instructs an agent until the operator says so.

Some = TypeVar("Some", bound=ForeignEntry)


class ForeignImport:
    def __init__(
        self,
        workspace: Workspace,
        source: ForeignSource,
        result: Imported,
        *,
        here: bool,
        revive: bool,
    ) -> None:
        self._workspace = workspace
        self._source = source
        self._result = result
        self._here = here
        self._revive = revive
        self._refs: dict[str, str] = {}

    def run(self) -> None:
        source = self._source
        self._record(self._new_events(), Channel.TRANSCRIPT)
        by_folder: defaultdict[str, list[ForeignMemory | ForeignRule]] = defaultdict(list)
        decided: list[ForeignMemory | ForeignRule] = [*source.memories, *source.rules]
        for entry in self._fresh(decided):
            by_folder["" if self._here else entry.folder].append(entry)
        for folder, entries in by_folder.items():
            self._decide(folder, entries)
        self._propose(self._fresh(source.claims))
        self._result.skipped += source.skipped
        self._result.sources.append(source.path)

    def _new_events(self) -> list[Draft]:
        """Without those that are here as memories, or were forgotten as such, even in part."""
        former = [m for m in self._source.once_memories if 0 < len(m.text) <= LONGEST_MEMORY]
        whole = {m.name: m.text for m in self._usable(former)}
        settled = whole.keys() - {m.name for m in self._fresh(former) if m.text == whole[m.name]}
        return [draft for draft in self._source.events if draft.key not in settled]

    def _record(self, drafts: Sequence[Draft], channel: Channel) -> None:
        if drafts:
            recorder = Recorder(self._workspace, channel, pinned=self._here, revive=self._revive)
            recorder.intake.import_id = self._result.import_id
            recorder.append(drafts)
            self._result.add(recorder.intake)

    def _fresh(self, entries: Sequence[Some]) -> list[Some]:
        """As they would be stored, without those that were imported before or are gone."""
        usable = list(self._usable(entries))
        with self._workspace.store.read() as db:
            known, taken_back = _made(db, map(self._key, usable))
            own = (m for e in usable for m in (self._key(e), *tombstones.of_lines(e.text)))
            buried = set() if self._revive else tombstones.buried(db, own) | taken_back
        fresh = []
        for entry in usable:
            if ref := known.get(self._key(entry)):
                self._refs[entry.name] = ref
                self._result.records_known += 1
            elif self._key(entry) in buried or not (rest := _unburied(entry, buried)):
                self._result.records_forgotten += 1
            else:
                fresh.append(rest)
        return fresh

    def _usable(self, entries: Sequence[Some]) -> Iterator[Some]:
        workspace = self._workspace
        for entry in entries:
            try:
                if isinstance(entry, ForeignMemory):
                    text = model.checked_text(entry.text, workspace.redactor)
                else:
                    text = workspace.statement(strip_own_text(entry.text), "entry")
            except InputError:
                self._source.skip("too long" if entry.text[1000:].strip() else "empty")
            else:
                yield replace(entry, text=text)

    def _key(self, entry: ForeignEntry) -> bytes:
        return digest(self._source.host, entry.name, entry.text)

    def _decide(self, folder: str, entries: Sequence[ForeignMemory | ForeignRule]) -> None:
        workspace, result = self._workspace, self._result
        checkout = checkout_of(Redactor().text(folder)) if folder else workspace.checkout
        project = workspace.project_of(checkout)
        row = OperationRow(
            project_id=project, at=workspace.clock(), actor=workspace.actor, action=IMPORTING
        )
        with workspace.store.write() as db:
            op, held = OpenOperation(db, row), _wordings(db, identity.family(db, project))
            known, _ = _made(db, map(self._key, entries))  # another import may have been quicker
            made: list[tuple[ForeignEntry, Decided]] = []
            for entry in entries:
                wording = (type(entry), essence(entry.text))
                if ref := known.get(self._key(entry)) or held.get(wording):
                    result.records_known += 1
                else:
                    made.append((entry, record := op.add(self._row(entry, project))))
                    ref = known[self._key(entry)] = record.ref
                    held |= {} if _is_ended(entry) else {wording: ref}
                self._refs[entry.name] = ref
            if made:
                self._file(op, made)
                op.close()

    def _file(self, op: OpenOperation, made: Sequence[tuple[ForeignEntry, Decided]]) -> None:
        db, result = op.db, self._result
        if result.import_id is None:
            db.add(run := ImportRow(at=self._workspace.clock()))
            db.flush()
            result.import_id = run.id
        for entry, record in made:
            slot = digest(self._source.host, entry.name)
            if isinstance(entry, ForeignMemory) and isinstance(record, MemoryRow):
                self._link(entry, record)
                _supersede(op, slot, record)
            key, run_id = self._key(entry), result.import_id
            db.merge(ImportedRow(key=key, slot=slot, import_id=run_id, ref=record.ref))
            result.records[str(record.__tablename__)] += 1
            result.rules_off += isinstance(record, RuleRow)
        delete_among(db, TombstoneRow.key, (self._key(entry) for entry, _ in made))

    def _link(self, entry: ForeignMemory, row: MemoryRow) -> None:
        links = {self._refs[to]: relation for relation, to in entry.links if to in self._refs}
        row.links = [[relation.value, ref] for ref, relation in links.items() if ref != row.ref]
        if lost := sum(to not in self._refs for _, to in entry.links):
            self._source.skip("a link to a memory that is not here", lost)
        if (successor := self._refs.get(entry.replaced_by)) and successor != row.ref:
            row.replaced_by = RefKind.MEMORY.number(successor)

    def _row(self, entry: ForeignMemory | ForeignRule, project: int) -> Decided:
        redactor = self._workspace.redactor
        if isinstance(entry, ForeignRule):
            return RuleRow(
                project_id=project,
                text=entry.text,
                scope=entry.scope.value,
                mode=entry.mode.value,
                priority=max(-MOST_PRIORITY, min(entry.priority, MOST_PRIORITY)),
                active=False,
            )
        ended = MemoryStatus.SUPERSEDED if entry.replaced_by else MemoryStatus.ARCHIVED
        tags = [tag for given in entry.tags for tag in given.split(",")][:MOST_TAGS]
        return MemoryRow(
            project_id=project,
            text=entry.text,
            type=str(entry.type or classify(entry.text)),
            status=(ended if _is_ended(entry) else MemoryStatus.ACTIVE).value,
            tags=model.checked_tags(tags, redactor),
            importance=IMPORTANCE if entry.importance is None else entry.importance,
            confidence=CONFIDENCE if entry.confidence is None else entry.confidence,
            created_at=entry.at,
            author=self._source.host,
            session=redactor.name(entry.session),
        )

    def _propose(self, claims: Sequence[ForeignClaim]) -> None:
        """Two events each: the source's words, and the proposal that cites them."""
        if long := sum(len(claim.text) > LONGEST_CLAIM for claim in claims):
            self._source.skip("too long for a belief", long)
        claims = [claim for claim in claims if len(claim.text) <= LONGEST_CLAIM]
        quotes = [self._quote(claim) for claim in claims]
        self._record(quotes, Channel.TRANSCRIPT)
        keys = [deduplicate.key_of(quote, Channel.TRANSCRIPT) for quote in quotes]
        with self._workspace.store.read() as db:
            stored = deduplicate.known(db, keys)
        proposals = [
            replace(quote, details={"kind": claim.kind.value}, source_id=RefKind.EVENT.ref(number))
            for claim, quote, key in zip(claims, quotes, keys, strict=True)
            if (number := stored.get(key))
        ]
        before = self._result.events
        self._record(proposals, Channel.JOURNAL)
        self._result.records["proposal"] += self._result.events - before
        self._result.records = +self._result.records

    def _quote(self, claim: ForeignClaim) -> Draft:
        """In a session of bookkeeping alone, which takes the handoff from no other."""
        host, folder = self._source.host, claim.folder or self._workspace.checkout.root
        return Draft(
            host=host,
            session=f"memory-{digest(folder).hex()[:8]}",
            type=EventType.PROPOSAL,
            at=claim.at,
            key=digest(claim.name, one_line(claim.text)).hex(),
            text=claim.text,
            folder=folder,
        )


def _is_ended(entry: ForeignEntry) -> bool:
    return isinstance(entry, ForeignMemory) and (entry.archived or bool(entry.replaced_by))


def _unburied(entry: Some, buried: set[bytes]) -> Some | None:
    """A file that was edited since still has the forgotten lines, among its new ones."""
    if tombstones.of_line(entry.text) in buried:
        return None
    lines = entry.text.splitlines()
    kept = [
        line
        for line in lines
        if len(line.strip()) < tombstones.SHORTEST_LINE or tombstones.of_line(line) not in buried
    ]
    if kept == lines:
        return entry
    # A short line has no tombstone, and may be the forgotten one.
    rest = "\n".join(line for line in kept if len(line.strip()) >= tombstones.SHORTEST_LINE)
    return replace(entry, text=rest) if rest else None


def _made(db: Session, keys: Iterable[bytes]) -> tuple[dict[bytes, str], set[bytes]]:
    """The records that earlier imports made, and the keys of those that an undo took back."""
    query, key = select(ImportedRow.key, ImportedRow.ref), col(ImportedRow.key)
    made = {k: ref for some in chunks(keys) for k, ref in db.exec(query.where(key.in_(some)))}
    present = snapshots(db, made.values())
    known = {k: ref for k, ref in made.items() if ref in present}
    return known, made.keys() - known.keys()


def _wordings(db: Session, family: Sequence[int]) -> dict[tuple[type[ForeignEntry], str], str]:
    """What the project says already, which an import does not say again."""
    memories = select(MemoryRow.id, MemoryRow.text).where(col(MemoryRow.project_id).in_(family))
    rules = select(RuleRow.id, RuleRow.text).where(col(RuleRow.project_id).in_(family))
    memories = memories.where(MemoryRow.status == MemoryStatus.ACTIVE)
    held: dict[tuple[type[ForeignEntry], str], str] = {}
    held |= {(ForeignMemory, essence(t)): RefKind.MEMORY.ref(n) for n, t in db.exec(memories)}
    return held | {(ForeignRule, essence(t)): RefKind.RULE.ref(n) for n, t in db.exec(rules)}


def _supersede(op: OpenOperation, slot: bytes, newer: MemoryRow) -> None:
    for ref in op.db.exec(select(ImportedRow.ref).where(ImportedRow.slot == slot)).all():
        older = op.db.get(MemoryRow, parse_ref(ref)[1])
        if older and (older.status, older.project_id) == (MemoryStatus.ACTIVE, newer.project_id):
            older = op.edit(MemoryRow, older.id)
            older.status, older.replaced_by = MemoryStatus.SUPERSEDED, newer.id
