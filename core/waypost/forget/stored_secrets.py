"""`wp.stored_secrets`: what today's redaction catches in a store that older rules have filled."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, union
from sqlmodel import Session, col, delete, func, select, update

from waypost.brief import front_page
from waypost.events import blobs
from waypost.events.coordinator import Coordinator
from waypost.events.deduplicate import likeness_of
from waypost.events.model import EventType
from waypost.events.workspace import Workspace
from waypost.files import read_json, write_json
from waypost.forget import aftermath, copies, in_files
from waypost.forget.aftermath import Aftermath
from waypost.forget.copies import Traces
from waypost.forget.in_files import DocumentCopies
from waypost.forget.text_match import SHORTEST_MATCH, TextMatch
from waypost.index.lexical import ItemKind
from waypost.kinds import RefKind
from waypost.pages.entries import drop_entries
from waypost.pages.files import digest_of
from waypost.pages.indexing import distrust
from waypost.redaction import values
from waypost.redaction.redactor import MARKER, RULES, places
from waypost.redaction.terms import STRONG
from waypost.store import database, fulltext
from waypost.store.bulk import delete_among, insert_missing
from waypost.store.columns import chunks
from waypost.store.database import take_time
from waypost.store.table_specs import BY_NAME, TABLE_SPECS, TableSpec
from waypost.store.tables.bookkeeping import ArrivalRow
from waypost.store.tables.decided import ChangeRow
from waypost.store.tables.derived import PAGE_TEXT
from waypost.store.tables.evidence import BlobRow, EventRow, SessionRow
from waypost.store.tables.folders import PlaceRow
from waypost.store.tables.memories import VectorRow
from waypost.store.tables.pages import EntryRow, PageRow, PendingRow, VersionRow
from waypost.text import ELLIPSIS, one_line
from waypost.transfer.cleaning import cleaned, draft_of, each_text, reread
from waypost.transfer.layout import Row

# --- Reads a store's rows through today's redaction, and writes them back without their secrets.

# Their texts are names by which something is recognised. A blob is read with its event.
_LEFT = (
    "project",
    "checkout",
    "transcript",
    "session",
    "page_folder",
    "page_place",
    "page",
    "blob",
)
EVENTS = BY_NAME["event"]
TABLES = [each for each in TABLE_SPECS if each.name not in _LEFT and (each.words or each.packed)]

_LONG = {"text": blobs.LONGEST_TEXT, "output": blobs.LONGEST_OUTPUT}
_NOUNS = {"page_version": "a page", "piece_text": "a compaction", "change": "the history"}
_NAMED_BY_PATH = (RefKind.PROJECT, RefKind.PAGE, RefKind.FOLDER)
_PAGE = 500
_SHORTEST_HALF = 8


@dataclass(frozen=True)
class StoredSecret:
    """A record that holds one or more."""

    ref: str
    kind: str
    context: str
    """The words around the first, with a marker in its place."""


def key_of(spec: TableSpec, row: Row) -> Any:
    return row[next(iter(spec.table.primary_key)).name]


def rows_of(db: Session, spec: TableSpec, *where: ColumnElement[bool]) -> Iterator[Row]:
    """In the order of their keys, with long and packed texts whole."""
    key = next(iter(spec.table.primary_key))
    query = spec.table.select().where(*where).order_by(key).limit(_PAGE)
    page = db.connection().execute(query).mappings().all()
    while page:
        for row in map(dict, page):
            if not (spec.name == "change" and row["ref"].startswith(_NAMED_BY_PATH)):
                yield _whole(db, spec, row)
        page = db.connection().execute(query.where(key > page[-1][key.name])).mappings().all()


def _whole(db: Session, spec: TableSpec, row: Row) -> Row:
    if spec is EVENTS:
        return row | {name: blobs.fetch(db, row[f"whole_{name}"], row[name]) for name in _LONG}
    return row | {name: row[name] and blobs.unpack(row[name]) for name in spec.packed.split()}


def secret_in(spec: TableSpec, row: Row, clean: Row) -> StoredSecret | None:
    for _, marker in _changes(spec, row, clean):
        around = marker.string[max(marker.start() - 40, 0) : marker.end() + 20]
        kind = marker[0].removeprefix("[redacted:")[:-1]
        return StoredSecret(_ref_of(spec, row), kind, one_line(around))
    return None


def first_passage(spec: TableSpec, row: Row, clean: Row) -> str:
    """A secret that is an ordinary word can be looked for only with the words before it."""
    was, marker = next(_changes(spec, row, clean))
    return was[max(marker.start() - 12, 0) : marker.start() + 6]


def _changes(spec: TableSpec, row: Row, clean: Row) -> Iterator[tuple[str, re.Match[str]]]:
    """Each text that has a new marker, and the first of those."""
    if spec is EVENTS:
        row, clean = _as_reported(row), _as_reported(clean)
    changed = (name for name in row if row[name] != clean[name])
    for name in sorted(changed, key=lambda name: name not in ("command", *_LONG)):
        for was, now in zip(_texts(row[name]), _texts(clean[name]), strict=False):
            if was != now and (marker := _first_new_marker(was, now)):
                yield was, marker


def _as_reported(event: Row) -> Row:
    """Without what was read from its texts: cut and joined, that may look like a secret."""
    return event | {"summary": "", "signatures": [], "details": event["details"] | {"error": ""}}


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [part for pair in value.items() for part in pair]
    if isinstance(value, list):
        yield from (text for item in value for text in _texts(item))
    else:
        yield str(value)


def _first_new_marker(was: str, now: str) -> re.Match[str] | None:
    same = _common_start(was, now)
    return next((found for found in re.finditer(MARKER, now) if found.end() > same), None)


def _common_start(one: str, other: str) -> int:
    differing = (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))


def _ref_of(spec: TableSpec, row: Row) -> str:
    if spec.name == "change":
        return RefKind.OPERATION.ref(row["operation_id"])
    return spec.kind.ref(row["id"]) if spec.kind else _NOUNS.get(spec.name, spec.name)


class AnyOf(TextMatch):
    """Finds any of several texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        matches = [TextMatch(text) for text in texts if len(text.strip()) >= SHORTEST_MATCH]
        self._forms = {form for match in matches for form in match._forms}
        self._cues = {cue for match in matches for cue in match._cues}


class KnownValues:
    """Secrets that were recognised in one record, and that others may quote with no context."""

    def __init__(self, kinds: Mapping[str, str]) -> None:
        self._kinds = {
            value.lower(): kinds[value] for value in sorted(kinds, key=len, reverse=True)
        }

    def without(self, spec: TableSpec, row: Row) -> Row:
        names = [*spec.words, *spec.packed.split()]
        clean = row | {name: each_text(row[name], self._redacted) for name in names}
        if spec.name == "page_version" and clean != row:
            clean["exact"] = False
        return reread(row, clean) if spec is EVENTS else clean

    def _redacted(self, text: str) -> str:
        lowered = text.replace("İ", "I").lower()
        for value in [value for value in self._kinds if value[:_SHORTEST_HALF] in lowered]:
            spans = {*places(lowered, value), *_halves(lowered, value)}
            for start, end in sorted(spans, reverse=True):
                text = f"{text[:start]}[redacted:{self._kinds[value]}]{text[end:]}"
            lowered = text.replace("İ", "I").lower()
        return text


def _halves(text: str, value: str) -> Iterator[tuple[int, int]]:
    """Where a summary or an excerpt was cut in the middle of the value."""
    for found in re.finditer(re.escape(value[:_SHORTEST_HALF]), text):
        start = found.start()
        end = start + _common_start(value, text[start : start + len(value)])
        if end - start < len(value) and text.startswith((ELLIPSIS, f"\n{ELLIPSIS}"), end):
            yield start, end


def save(db: Session, spec: TableSpec, row: Row, clean: Row) -> None:
    changed = {name: value for name, value in clean.items() if value != row[name]}
    if spec is EVENTS:
        changed |= _set_aside(db, changed)
        _keep_twins(db, row, clean)
        # A rebuild keeps the vectors of events.
        read = row["source_id"] if row["type"] == EventType.READING else None
        session = RefKind.SESSION.number(read) if read else row["session_id"] or 0
        stale = [ItemKind.EVENT.key(row["id"]), ItemKind.EPISODE.key(session)]
        delete_among(db, VectorRow.key, stale)
    elif spec.name == "page_version":
        _replace_version(db, row["digest"], clean["text"])
        return
    changed |= {name: blobs.pack(changed[name]) for name in spec.packed.split() if name in changed}
    key = next(iter(spec.table.primary_key))
    db.connection().execute(spec.table.update().where(key == row[key.name]).values(changed))


def _set_aside(db: Session, changed: Row) -> Row:
    long_texts: dict[bytes, bytes] = {}
    columns: Row = {}
    for name in _LONG.keys() & changed.keys():
        columns[name], columns[f"whole_{name}"] = blobs.set_aside(
            changed[name], _LONG[name], long_texts
        )
    insert_missing(db, BlobRow, [{"digest": key, "content": v} for key, v in long_texts.items()])
    return columns


def drop_unused_blobs(db: Session) -> None:
    columns = (col(EventRow.whole_text), col(EventRow.whole_output))
    used = union(*(select(column).where(column.is_not(None)) for column in columns))
    db.exec(delete(BlobRow).where(col(BlobRow.digest).not_in(used)))


def _keep_twins(db: Session, row: Row, clean: Row) -> None:
    """An event with no id is matched with its transcript's twin by its words."""
    if row["session_id"] and (session := db.get(SessionRow, row["session_id"])):
        was, now = (
            likeness_of(draft_of(each, session.host, session.name)) for each in (row, clean)
        )
        db.exec(update(ArrivalRow).where(col(ArrivalRow.likeness) == was).values(likeness=now))


def _replace_version(db: Session, was: str, text: str) -> None:
    """A version is known by the digest of its text, in its page and in the history."""
    now = digest_of(text)
    db.exec(delete(VersionRow).where(col(VersionRow.digest) == was))
    insert_missing(db, VersionRow, [{"digest": now, "text": text, "exact": False}])
    db.exec(update(PageRow).where(col(PageRow.version) == was).values(version=now))
    db.exec(update(PendingRow).where(col(PendingRow.replaces) == was).values(replaces=now))
    for change in db.exec(select(ChangeRow).where(col(ChangeRow.ref).startswith(RefKind.PAGE))):
        for side in ("before", "after"):
            if (state := getattr(change, side)) and state.get("version") == was:
                setattr(change, side, state | {"version": now})
    db.flush()


# --- `wp.stored_secrets`: what today's redaction catches in a store that older rules have filled.

GLANCE = 5_000_000
"""Characters that one quick check reads."""
_ROW = 400  # what a row costs beside its text, in characters


@dataclass(frozen=True)
class SecretCheck:
    found: Sequence[StoredSecret]
    is_complete: bool
    """False while some of what older rules let in has not been read."""


@dataclass(frozen=True)
class _RedactionPlan:
    known: KnownValues
    holds: AnyOf
    """Tells the files that have a copy."""
    rows: dict[TableSpec, list[Any]]


@dataclass(frozen=True)
class Redaction:
    """What redacting a store in place changes, and what it cannot reach."""

    secrets: Sequence[StoredSecret]
    copies: Sequence[Path] = ()
    """Backups, exports and files of yours that still hold one of the values."""
    scrubbed: bool = False
    """No byte of them is left in the store's files. False while another process pins the log."""
    _plan: _RedactionPlan | None = field(default=None, repr=False)


@dataclass
class _Checked:
    """How much is known to be clean."""

    rules: str
    lineage: str
    recorded_under_them: int
    """The events after this one."""
    events: int = 0
    tables: list[str] = field(default_factory=list)


class StoredSecrets:
    def __init__(
        self,
        workspace: Workspace,
        coordinator: Coordinator,
        drop_copies: Callable[[], None],
    ) -> None:
        self._workspace = workspace
        self._coordinator = coordinator
        self._drop_copies = drop_copies
        self._file = str(workspace.home.data / "redaction-checked.json")

    def note_rules(self) -> None:
        """Once the rules or the settings have changed. What is recorded from now on is clean."""
        if not self._noted():
            with self._workspace.store.read() as db:
                self._note(self._nothing_checked(db))

    def check(self) -> SecretCheck:
        """Quick on any store: it reads a bounded part, going on from where it last found none."""
        found: list[StoredSecret] = []
        with self._workspace.store.read() as db:
            checked = self._noted()
            if not checked or checked.lineage != database.lineage(db):
                checked = self._nothing_checked(db)
            # Newer events are clean, unless a process with older settings recorded them.
            left = GLANCE // (10 if checked.events >= checked.recorded_under_them else 1)
            for spec, row in _unchecked(db, checked):
                found += filter(None, [secret_in(spec, row, self._clean(spec, row, {}))])
                left -= _ROW + sum(len(text) for text in row.values() if isinstance(text, str))
                if left < 0 and (spec is EVENTS or found):
                    break
        if not found:
            self._note(checked)
        return SecretCheck(found, checked.events >= checked.recorded_under_them)

    def preview(self) -> Redaction:
        """Reads the whole store. It changes nothing there."""
        kinds: dict[str, str] = {}
        sought: set[str] = set()
        caught: defaultdict[TableSpec, set[Any]] = defaultdict(set)
        with self._workspace.store.read() as db:
            for spec, row in _everything(db):
                found: dict[str, str] = {}
                if secret_in(spec, row, clean := self._clean(spec, row, found)):
                    caught[spec].add(key_of(spec, row))
                    kinds |= found
                    sought.update(found or [first_passage(spec, row, clean)])
            if not caught:
                self._note_clean(db)
                return Redaction([])
            # In the rest of the store, a value that could be a name is more likely one.
            telling = {value: kind for value, kind in kinds.items() if values.fits(STRONG, value)}
            known, rows = KnownValues(telling), defaultdict(list)
            secrets: list[StoredSecret] = []
            for spec, row in _everything(db):
                key = key_of(spec, row)
                clean = self._clean(spec, row, {}) if key in caught[spec] else row
                if (clean := known.without(spec, clean)) != row:
                    rows[spec].append(key)
                    secrets += filter(None, [secret_in(spec, row, clean)])
        holds = AnyOf(sought)
        backups, exports = copies.holding(self._workspace.home, Traces(), holds)
        plan = _RedactionPlan(known, holds, dict(rows))
        return Redaction([*dict.fromkeys(secrets)], [*backups, *exports], _plan=plan)

    def redact(self, previewed: Redaction) -> Redaction:
        """Put markers in place of the values. Records and refs stay. It cannot be undone."""
        if not (plan := previewed._plan):
            return previewed
        workspace, holds = self._workspace, plan.holds
        home, store = workspace.home, workspace.store
        documents = DocumentCopies(workspace)
        with aftermath.turn(home, wait=True):
            passing = copies.passing_files_holding(home, holds)
            written = documents.holding(set(), holds)
            with store.write() as db:
                take_time(db)
                # If this process is killed, the next command clears the rest, as after a `forget`.
                aftermath.note(home, _aftermath(db, passing, written))
                self._rewrite(db, plan)
                self._coordinator.reset(db)
                _drop_page_index(db)
                database.renew_generation(db)
                self._drop_copies()
            copies.sweep(home, passing, by_text=False)
            self._coordinator.catch_up(flush=True)
            workspace.changed()
            front_page.keep_state_files(workspace)
            _, edited = documents.rewrite(set(), holds, {*written}, projects_went=False)
            scrubbed = store.scrub()
            aftermath.drop(home)
        with store.read() as db:
            self._note_clean(db)
            edited += in_files.blocks_holding(in_files.instruction_files(db, workspace), holds)
        return replace(previewed, copies=sorted({*previewed.copies, *edited}), scrubbed=scrubbed)

    def _rewrite(self, db: Session, plan: _RedactionPlan) -> None:
        """Each row is read again, since it may have changed after the preview."""
        for spec, keys in plan.rows.items():
            among = next(iter(spec.table.primary_key)).in_
            for row in (row for some in chunks(keys) for row in rows_of(db, spec, among(some))):
                if (clean := plan.known.without(spec, self._clean(spec, row, {}))) != row:
                    save(db, spec, row, clean)
        drop_unused_blobs(db)

    def _clean(self, spec: TableSpec, row: Row, found: dict[str, str]) -> Row:
        return cleaned(spec, row, self._workspace.redactor.remembering(found))

    @property
    def _rules(self) -> str:
        return digest_of(f"{RULES} {self._workspace.settings.redaction.model_dump_json()}")

    def _noted(self) -> _Checked | None:
        try:
            checked = _Checked(**read_json(self._file))
        except TypeError:
            return None
        return checked if checked.rules == self._rules else None

    def _nothing_checked(self, db: Session) -> _Checked:
        last = db.exec(select(func.max(EventRow.id))).one()
        return _Checked(self._rules, database.lineage(db), last or 0)

    def _note_clean(self, db: Session) -> None:
        checked = self._nothing_checked(db)
        tables = [spec.name for spec in TABLES if spec is not EVENTS]
        self._note(replace(checked, events=checked.recorded_under_them, tables=tables))

    def _note(self, checked: _Checked) -> None:
        with suppress(OSError):  # it only saves time
            write_json(self._file, asdict(checked))


def _unchecked(db: Session, checked: _Checked) -> Iterator[tuple[TableSpec, Row]]:
    """It moves `checked` along as it goes."""
    for spec in TABLES:
        if spec is not EVENTS and spec.name not in checked.tables:
            yield from ((spec, row) for row in rows_of(db, spec))
            checked.tables.append(spec.name)
    for row in rows_of(db, EVENTS, EVENTS.table.c.id > checked.events):
        checked.events = row["id"]
        yield EVENTS, row
    checked.events = max(checked.events, checked.recorded_under_them)


def _everything(db: Session) -> Iterator[tuple[TableSpec, Row]]:
    return ((spec, row) for spec in TABLES for row in rows_of(db, spec))


def _drop_page_index(db: Session) -> None:
    """Each folder is read again when it is next used."""
    drop_entries(db, db.exec(select(EntryRow.page_id)).all())
    distrust(db, db.exec(select(PlaceRow.id)).all())
    fulltext.purge(db, PAGE_TEXT)


def _aftermath(db: Session, passing: list[Path], documents: list[Path]) -> Aftermath:
    return Aftermath(
        generation=database.lineage(db),
        refs=[],
        by_text=False,
        projects_went=False,
        passing_files=[*map(str, passing)],
        documents=[*map(str, documents)],
        block_lines={},
    )
