"""Appends drafts to the event stream: each event once, a batch a transaction."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy.exc import NoResultFound
from sqlmodel import Session

from waypost.events import deduplicate, placement, tombstones
from waypost.events.deduplicate import TWIN, EarlierWordings, Twins
from waypost.events.model import Actor, Channel, Draft, EventType, Place, Skip
from waypost.events.placement import Cutoffs, Placement, session_of
from waypost.events.preparation import columns
from waypost.events.redacting import redacted
from waypost.events.workspace import Workspace
from waypost.kinds import RefKind
from waypost.store.bulk import delete_among, insert_all, insert_missing, next_numbers
from waypost.store.database import OvertakenError
from waypost.store.tables.bookkeeping import ArrivalRow
from waypost.store.tables.evidence import BlobRow, EventRow, ImportRow

BATCH_EVENTS = 2000
BATCH_CHARACTERS = 4_000_000


@dataclass
class Intake:
    """What an import or a `record` added."""

    events: int = 0
    known: int = 0
    """Events that were stored already."""
    forgotten: int = 0
    """Events that were left out because they had been forgotten."""
    paused: int = 0
    """Events that were left out because capture was paused when they happened."""
    excluded: int = 0
    """Events that were left out by the setting `capture.exclude`."""
    excluded_sessions: int = 0
    """Transcripts that were not read, for the same reason."""
    unchanged: int = 0
    """Files that were not read, because they are as they were at their last import."""
    skipped: list[Skip] = field(default_factory=list)
    import_id: int | None = None
    new_sessions: set[int] = field(default_factory=set)
    by_project: Counter[str] = field(default_factory=Counter)
    """New events, by the ref of their project."""

    @property
    def sessions(self) -> int:
        return len(self.new_sessions)

    @property
    def ref(self) -> str | None:
        """Names the import, so that `forget` can take it back."""
        return RefKind.IMPORT.ref(self.import_id) if self.import_id else None

    @property
    def skipped_by_reason(self) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for skip in self.skipped:
            counts[skip.reason] += skip.count
        return dict(counts.most_common())


@dataclass(frozen=True, slots=True)
class _Prepared:
    key: bytes
    likeness: bytes
    place: Place
    row: dict[str, Any]
    echo: bool


class Recorder:
    """A `forget` or a restore meanwhile stops an import. Other events are just placed again."""

    def __init__(
        self,
        workspace: Workspace,
        channel: Channel,
        *,
        pinned: bool,
        revive: bool = False,
        as_import: bool = True,
    ) -> None:
        """Without `as_import`, a transcript's events belong to no import that can be listed."""
        self._is_import = as_import and channel is Channel.TRANSCRIPT
        self.intake = Intake()
        self._workspace = workspace
        self._channel = channel
        self._pinned = pinned
        self._revive = revive
        self._private: set[bytes] = set()
        self._opened: set[tuple[str, str]] = set()
        self._look()

    def append(self, drafts: Iterable[Draft], *, within: Session | None = None) -> None:
        """`within` is a write of the caller's, with which the events stand or fall."""
        for batch in _batches(self._admitted(drafts)):
            while not self._append(batch, within):
                self._look()

    def _admitted(self, drafts: Iterable[Draft]) -> Iterator[Draft]:
        for draft in drafts:
            if admitted := self._placement.admit(draft):
                yield admitted
            else:
                self.intake.excluded += not draft.echo

    def _look(self) -> None:
        store = self._workspace.store
        with store.read() as db:
            self.generation = store.generation(db)
            """Pass it to `store.write`, for rows that belong with these events."""
            is_reported = self._channel in (*tombstones.SELF_NAMING, Channel.RECORD)
            self._cutoffs = Cutoffs(tombstones.cutoffs(db) if is_reported else {})
        self._placement = Placement(self._workspace, pinned=self._pinned)
        self._wordings = EarlierWordings(store)

    def _append(self, batch: list[Draft], within: Session | None) -> bool:
        """False if it must be tried again."""
        store, intake = self._workspace.store, self.intake
        counted = intake.known, intake.forgotten, intake.paused
        long_texts: dict[bytes, bytes] = {}
        try:
            # The slow part happens before the write, so other writers get their turn.
            fresh = self._with_openings(self._unseen(batch, is_guarded=not within))
            prepared = [ready for draft in fresh if (ready := self._prepare(draft, long_texts))]
            if self._channel in placement.OWN_CHANNELS:
                placement.note_own_sessions(
                    self._workspace.home.data, {item.place for item in prepared}
                )
            if prepared or self._private:
                with nullcontext(within) if within else store.write(self.generation) as db:
                    tombstones.bury(db, self._private)
                    self._save(db, prepared, long_texts)
                self._private.clear()
            if self._channel in (Channel.HOOK, Channel.RECORD):
                self._workspace.on_live({item.place for item in prepared if not item.echo})
        except (OvertakenError, NoResultFound):
            if within or store.generation() == self.generation:
                raise
            if self._channel is Channel.TRANSCRIPT:
                raise OvertakenError from None
            intake.known, intake.forgotten, intake.paused = counted
            return False
        return True

    def _unseen(self, batch: list[Draft], *, is_guarded: bool) -> list[Draft]:
        keys = [deduplicate.key_of(draft, self._channel) for draft in batch]
        store = self._workspace.store
        with store.read() as db:
            if is_guarded and store.generation(db) != self.generation:
                raise OvertakenError
            known = deduplicate.known(db, keys)
            if self._channel is Channel.TRANSCRIPT and not self._revive and tombstones.has_any(db):
                unseen = {tombstones.of_report(key): key for key in keys if key not in known}
                known |= {unseen[mark]: None for mark in tombstones.buried(db, unseen)}
        if self._revive:
            known = {key: event for key, event in known.items() if event}
        own = {key for draft, key in zip(batch, keys, strict=True) if not draft.echo}
        self.intake.forgotten += sum(event is None for event in known.values())
        self.intake.known += sum(known[key] is not None for key in own & known.keys())
        return [draft for draft, key in zip(batch, keys, strict=True) if key not in known]

    def _with_openings(self, drafts: list[Draft]) -> Iterator[Draft]:
        """A transcript has no line for its start: a session starts with its first own event."""
        for draft in drafts:
            name = (draft.host, draft.session)
            if self._channel is Channel.TRANSCRIPT and not (draft.echo or name in self._opened):
                self._opened.add(name)
                yield _opening(draft)
            yield draft

    def _prepare(self, draft: Draft, long_texts: dict[bytes, bytes]) -> _Prepared | None:
        key = deduplicate.key_of(draft, self._channel)
        clean = redacted(draft, self._workspace.redactor)
        if clean is None:
            return None
        has_twins = self._channel in (Channel.TRANSCRIPT, Channel.HOOK) and not draft.echo
        likeness = deduplicate.likeness_of(clean) if has_twins else key
        if has_twins and self._channel is Channel.TRANSCRIPT:
            likeness = self._wordings.likeness(draft, clean)
        live = self._channel is Channel.HOOK
        # Before it is placed, which would bring its project back.
        if self._is_cut_off(clean, live=live):
            self.intake.forgotten += not draft.echo
            return None
        place = self._placement.place(clean)
        if has_twins and not self._revive and self._placement.is_paused(clean, place, live=live):
            self.intake.paused += 1
            if not live and self._placement.is_paused_for_good(clean, place):
                self._private.add(tombstones.of_report(key))
            return None
        row = columns(clean, self._channel, self._placement.roots(clean, place), long_texts)
        return _Prepared(key, likeness, place, row, draft.echo)

    def _is_cut_off(self, draft: Draft, *, live: bool) -> bool:
        if self._revive or self._channel not in tombstones.SELF_NAMING:
            return False
        now = self._workspace.clock() if live else None
        return self._cutoffs.cover(draft.host, draft.session, draft.folder, draft.at, now)

    def _save(
        self,
        db: Session,
        prepared: list[_Prepared],
        long_texts: dict[bytes, bytes],
    ) -> None:
        stored = deduplicate.known(db, (item.key for item in prepared))
        twins = Twins(db, {item.likeness for item in prepared})
        numbers = iter(next_numbers(db, EventRow, len(prepared)))
        reports, new = [], []
        seen = {key for key, event in stored.items() if event or not self._revive}
        for item in prepared:
            if item.key in seen:
                continue
            seen.add(item.key)
            number = self._event_told(db, item, stored, twins)
            if number is None:
                number = item.row["id"] = next(numbers)
                new.append(item)
            report = {"key": item.key, "likeness": item.likeness, "event_id": number}
            reports.append(report | {"channel": self._channel.value})
        delete_among(db, ArrivalRow.key, stored.keys() & {report["key"] for report in reports})
        insert_all(db, ArrivalRow, reports)
        if new:
            self._save_events(db, new)
            used = {item.row[column] for item in new for column in ("whole_text", "whole_output")}
            blobs = [{"digest": key, "content": long_texts[key]} for key in used if key]
            insert_missing(db, BlobRow, blobs)

    def _event_told(
        self, db: Session, item: _Prepared, stored: Mapping[bytes, int | None], twins: Twins
    ) -> int | None:
        """The number for a report's arrival; None if its event is to be stored."""
        if item.echo:
            return TWIN
        if item.key in stored:  # only when reviving
            if stored[item.key] is None:
                return None
        elif twins.is_first(item.likeness, self._channel):
            return self._salvaged(db, item)
        forgotten = twins.take_forgotten(item.likeness, self._channel)
        if forgotten and self._revive:
            deduplicate.make_twin(db, forgotten)
            return None
        self.intake.forgotten += bool(forgotten)
        self.intake.known += not forgotten
        return TWIN

    def _salvaged(self, db: Session, item: _Prepared) -> int | None:
        """Its event, if that is stored and a damaged store lost the arrival."""
        until = self._cutoffs.by_mark.get(deduplicate.SALVAGED_UNTIL)
        if not until or item.row["at"] > until or self._channel is Channel.HOOK:
            return None
        likeness = deduplicate.resemblance(item.place.host, item.place.session, item.row)
        number = deduplicate.claim_salvaged(db, likeness)
        self.intake.known += bool(number)
        return number

    def _save_events(self, db: Session, new: list[_Prepared]) -> None:
        intake = self.intake
        if intake.import_id is None and self._is_import:
            run = ImportRow(at=self._workspace.clock())
            db.add(run)
            db.flush()
            intake.import_id = run.id
        sessions: dict[Place, int] = {}
        for item in new:
            if item.place.session and item.place not in sessions:
                sessions[item.place], created = session_of(db, item.place)
                if created:
                    intake.new_sessions.add(sessions[item.place])
            item.row.update(
                project_id=item.place.project_id,
                session_id=sessions.get(item.place),
                import_id=intake.import_id,
            )
        insert_all(db, EventRow, [item.row for item in new])
        intake.events += len(new)
        for project_id, count in Counter(item.place.project_id for item in new).items():
            intake.by_project[RefKind.PROJECT.ref(project_id)] += count


def _opening(first: Draft) -> Draft:
    return Draft(
        host=first.host,
        session=first.session,
        type=EventType.SESSION_START,
        at=first.at,
        key=f"start {first.session}",
        call_id="start",
        actor=Actor.HOST,
        folder=first.folder,
        branch=first.branch,
        transcript_id=first.transcript_id,
        line=first.line,
    )


def _batches(drafts: Iterable[Draft]) -> Iterator[list[Draft]]:
    batch: list[Draft] = []
    size = 0
    for draft in drafts:
        batch.append(draft)
        size += len(draft.text) + len(draft.output) + len(draft.command)
        if len(batch) >= BATCH_EVENTS or size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
