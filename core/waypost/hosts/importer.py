"""`wp.transcripts`: finds and imports the history that hosts keep."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sqlmodel import col, select

from waypost.events import tombstones
from waypost.events.coordinator import Coordinator
from waypost.events.model import Channel, Draft, Skip
from waypost.events.placement import checkout_of
from waypost.events.recorder import Intake, Recorder
from waypost.events.workspace import Workspace
from waypost.fingerprint import Fingerprint, network_remote
from waypost.gc_tuning import FrozenGc
from waypost.hosts.revision import Reviser
from waypost.hosts.transcripts import (
    FoundLog,
    Header,
    Log,
    Read,
    found_at,
    in_usual_places,
    read_through,
    unreadable,
)
from waypost.progress import OnProgress
from waypost.redaction.redactor import Redactor
from waypost.store import identity
from waypost.store.bulk import drop_cached_pages, insert_missing
from waypost.store.tables.evidence import TranscriptRow

_GROUP_BYTES = 8_000_000
_GROUP_FILES = 200
_BYTES_A_PROCESS = 8_000_000
"""Less is read in about the time that a process takes to start and to compile its patterns."""
_MOST_PROCESSES = 3
"""More would only wait for the one that stores and derives."""
_LARGEST_FOR_A_READER = 100_000_000
_DERIVING_SHARE = 0.3
"""About how long the last deriving takes, as a share of the rest. It shapes the progress bar."""


@dataclass(frozen=True)
class Transcript:
    """One conversation: a file, or a session of a database."""

    path: Path
    host: str
    log: Log = field(repr=False, compare=False)
    size: int
    fingerprint: str
    is_new: bool
    """Never imported, or changed since."""
    is_unread: bool = field(default=False, repr=False)
    """No import has begun it. So one that killed a reader is next read by the import itself."""

    @property
    def header(self) -> Header:
        return self.log.header


class Transcripts:
    def __init__(self, workspace: Workspace, coordinator: Coordinator) -> None:
        self._workspace = workspace
        self._coordinator = coordinator

    def find(self, *, everywhere: bool = False) -> list[Transcript]:
        """This project's transcripts in each host's usual place, or every project's."""
        return self._survey(self._admitted(self._usual(everywhere, [])), [])

    def import_(
        self,
        paths: Iterable[str | os.PathLike[str]] | None = None,
        *,
        everywhere: bool = False,
        here: bool = False,
        revive: bool = False,
        on_progress: OnProgress | None = None,
        run: int | None = None,
    ) -> Intake:
        """Import files and folders, or with no `paths` whatever `find` finds.

        A session goes to the project of its recorded folder, or with `here` to the current one.
        `revive` lets in events that were forgotten. To cancel, raise from `on_progress`: what was
        saved stays, and the next import carries on. `run` numbers an import that this is part of.
        """
        pinned = here and not (paths is None and everywhere)
        recorder = Recorder(self._workspace, Channel.TRANSCRIPT, pinned=pinned, revive=revive)
        recorder.intake.import_id, skipped = run, recorder.intake.skipped
        if paths is None:
            logs = self._usual(everywhere, skipped)
        else:
            logs = found_at(paths, self._workspace.checkout.root, skipped)
        admitted = self._admitted(logs)
        recorder.intake.excluded_sessions = len(logs) - len(admitted)
        found = self._survey(admitted, skipped)
        due = [transcript for transcript in found if transcript.is_new or revive]
        recorder.intake.unchanged = len(found) - len(due)
        if not pinned:
            self._note_moved(transcript.header for transcript in due)
        with FrozenGc():
            self._import(due, recorder, on_progress or (lambda _done, _total: None))
        return recorder.intake

    def read_again(self, paths: Iterable[Path], member: str = "") -> int:
        """Store what is new in a live session's files, and return the bytes that were read.

        Of a database, only the session `member` is read. This is no import, and derives nothing.
        """
        logs = found_at(paths, self._workspace.checkout.root, [])
        own = self._admitted([one for one in logs if one.log.member in ("", member)])
        due = [transcript for transcript in self._survey(own, []) if transcript.is_new]
        recorder = Recorder(self._workspace, Channel.TRANSCRIPT, pinned=False, as_import=False)
        for group in _groups(due):
            if self._import_group(group, recorder, read_through):
                self._workspace.changed()
        return sum(transcript.size for transcript in due)

    def _import(self, due: Sequence[Transcript], recorder: Recorder, report: OnProgress) -> None:
        reading = sum(transcript.size for transcript in due)
        deriving, done = int(reading * _DERIVING_SHARE) + 1, 0
        redactor = self._workspace.redactor
        with _reader(due, redactor) as read_ahead:
            for group in _groups(due):
                report(done, reading + deriving)
                # Settings that are changed meanwhile may redact more.
                read = read_ahead if redactor is self._workspace.redactor else read_through
                # While anything is left to derive, the listeners would act on half an import.
                if self._import_group(group, recorder, read) and self._coordinator.is_caught_up():
                    self._workspace.changed()
                self._coordinator.keep_up()
                with self._workspace.store.read() as db:
                    drop_cached_pages(db)
                done += sum(transcript.size for transcript in group)
        self._coordinator.catch_up(
            on_progress=lambda some, of: report(
                reading + deriving * some // max(of, 1), reading + deriving
            )
        )
        report(reading + deriving, reading + deriving)

    def _admitted(self, found: Sequence[FoundLog]) -> list[FoundLog]:
        """Less the sessions that began in an excluded folder, and their subagents wherever."""
        exclusion = self._workspace.exclusion
        kept = [one for one in found if not exclusion.covers_folder(one.log.header.folder)]
        if len(kept) == len(found):
            return kept
        paths = {(one.path, one.log.member) for one in kept}
        left_out = (one for one in found if (one.path, one.log.member) not in paths)
        sessions = {_session_of(one) for one in left_out if not one.log.header.is_subagent}
        return [o for o in kept if not (o.log.header.is_subagent and _session_of(o) in sessions)]

    def _usual(self, everywhere: bool, skipped: list[Skip]) -> list[FoundLog]:
        found = in_usual_places(self._workspace.checkout.root, skipped)
        if everywhere:
            return found
        family, places = self._workspace.family, {_place(one.log.header) for one in found}
        ours = {place for place in places if self._project_at(*place) in family}
        return [one for one in found if _place(one.log.header) in ours]

    def _project_at(self, folder: str, remote: str) -> int | None:
        known = self._workspace.known_project(checkout_of(folder))
        if known or not remote:
            return known
        with self._workspace.store.read() as db:
            return identity.recognise(db, Fingerprint(checkout_of(folder).root, remote))

    def _note_moved(self, headers: Iterable[Header]) -> None:
        """A folder that is gone is still known by its remote, where the transcript has that."""
        for folder, remote in dict.fromkeys(map(_place, headers)):
            checkout = checkout_of(folder)
            is_plain = self._workspace.redactor.name(folder) == folder
            if remote and is_plain and not self._workspace.known_project(checkout):
                with self._workspace.store.write() as db:
                    identity.register(db, Fingerprint(checkout.root, remote))

    def _survey(self, found: Sequence[FoundLog], skipped: list[Skip]) -> list[Transcript]:
        """How each stands against its last import, in the order in which they are best imported."""
        with self._workspace.store.read() as db:
            imported = dict(db.exec(select(TranscriptRow.path, TranscriptRow.fingerprint)).all())
        transcripts = []
        for (path, host, log), name in zip(found, self._names(found), strict=True):
            try:
                size, mark = log.measure()
            except OSError as error:
                skipped.append(unreadable(path / log.member, error))
                continue
            last = imported.get(name)
            transcripts.append(Transcript(path, host, log, size, mark, last != mark, last is None))
        return sorted(transcripts, key=_in_order)

    def _import_group(self, group: Sequence[Transcript], recorder: Recorder, read: Read) -> bool:
        """Returns whether it corrected stored events, and what was derived from them."""
        store, names = self._workspace.store, self._names(group)
        with store.write(recorder.generation) as db:
            insert_missing(db, TranscriptRow, [{"path": name} for name in names])
            known = db.exec(select(TranscriptRow).where(col(TranscriptRow.path).in_(names)))
            rows = {row.path: row for row in known}
        revision, skipped = Reviser(self._workspace), recorder.intake.skipped
        recorder.append(
            draft
            for name, one in zip(names, group, strict=True)
            for draft in revision.follow(one.log, self._drafts(one, rows[name], skipped, read))
        )
        is_news = revision.finish()
        with store.write(recorder.generation) as db:
            db.add_all(rows.values())
        return is_news

    def _drafts(
        self, transcript: Transcript, row: TranscriptRow, skipped: list[Skip], read: Read
    ) -> Iterator[Draft]:
        """A changed file is read from its start: a late line can finish what an early one began."""
        for item in read(transcript.path, transcript.log):
            if isinstance(item, Draft):
                item.transcript_id = row.id
                yield item
                continue
            if item.failure:
                skipped.append(item.failure)
            else:
                row.fingerprint = transcript.fingerprint
            skipped.extend(self._grouped(transcript.path / transcript.log.member, item.skips))

    def _names(self, logs: Iterable[FoundLog | Transcript]) -> list[str]:
        """A path that held a forgotten text is not written down again."""
        clean = self._workspace.redactor.name
        names = [clean(str(Path(os.path.realpath(one.path), one.log.member))) for one in logs]
        marks = [*map(tombstones.of_path, names)]
        with self._workspace.store.read() as db:
            buried = tombstones.buried(db, marks)
        return [
            f"forgotten-{mark.hex()}" if mark in buried else name
            for name, mark in zip(names, marks, strict=True)
        ]

    def _grouped(self, path: Path, skips: Sequence[tuple[int, str]]) -> Iterable[Skip]:
        """A broken line is reported with its place; lines of one unknown type are counted."""
        groups: dict[tuple[str, int], Skip] = {}
        for line, why in skips:
            key = (why, 0 if why.startswith("unknown") else line)
            if first := groups.get(key):
                groups[key] = replace(first, count=first.count + 1)
            else:
                groups[key] = Skip(str(path), line, self._workspace.redactor.text(why))
        return groups.values()


def _reader(due: Sequence[Transcript], redactor: Redactor) -> AbstractContextManager[Read]:
    unread = [(one.path, one.log, one.size) for one in due if _is_for_a_reader(one)]
    if not (count := _processes_for(sum(size for _, _, size in unread))):
        return nullcontext(read_through)
    from waypost.hosts.reading_ahead import reading_ahead

    return reading_ahead(unread, count, redactor)


def _is_for_a_reader(transcript: Transcript) -> bool:
    """A reader redacts all, even what is stored already, and its texts are in memory twice."""
    return transcript.is_unread and transcript.size <= _LARGEST_FOR_A_READER


def _processes_for(size: int) -> int:
    """How many should read beside this one, which keeps a core for itself."""
    allowed = getattr(os, "sched_getaffinity", None)
    cores = len(allowed(0)) if allowed else os.cpu_count() or 1
    return min(size // _BYTES_A_PROCESS, cores - 1, _MOST_PROCESSES)


def _place(header: Header) -> tuple[str, str]:
    """Its folder; and its remote, if the folder cannot be asked for that."""
    is_gone = header.folder and not os.path.isdir(header.folder)
    return header.folder, network_remote(header.remote) if is_gone else ""


def _session_of(found: FoundLog) -> tuple[str, str] | None:
    with suppress(Exception):  # it is reported if it is imported
        return next((draft.host, draft.session) for draft in found.log.read(lambda *_: None))
    return None


def _groups(transcripts: Sequence[Transcript]) -> Iterator[list[Transcript]]:
    """Small files share their transactions; a small import still moves its progress bar."""
    enough = min(_GROUP_BYTES, sum(transcript.size for transcript in transcripts) // 20)
    group: list[Transcript] = []
    for transcript in transcripts:
        group.append(transcript)
        if len(group) == _GROUP_FILES or sum(member.size for member in group) >= enough:
            yield group
            group = []
    if group:
        yield group


def _in_order(transcript: Transcript) -> tuple[float, bool, int, Path]:
    """Oldest first. A resumed copy starts when its original did, but is the longer of the two."""
    header = transcript.header
    started = header.started.timestamp() if header.started else 0
    return started, header.is_subagent, transcript.size, transcript.path
