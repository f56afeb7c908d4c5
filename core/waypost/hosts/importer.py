"""`wp.transcripts`: finds and imports the history that hosts keep."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sqlmodel import col, select

from waypost.errors import NotFoundError
from waypost.events.coordinator import Coordinator, OnProgress
from waypost.events.model import Draft
from waypost.events.placement import checkout_of
from waypost.events.recorder import Intake, Recorder, Skip
from waypost.events.vocabulary import Channel
from waypost.events.workspace import Workspace
from waypost.hosts.claude_code import transcript as claude_code_transcript
from waypost.hosts.transcripts import Header, TranscriptFormat
from waypost.store.bulk import insert_missing
from waypost.store.tables.evidence import TranscriptRow

FORMATS: tuple[TranscriptFormat, ...] = (claude_code_transcript.TRANSCRIPTS,)

_SEARCHED_SUFFIXES = (".jsonl", ".json")
_GROUP_BYTES = 8_000_000
_GROUP_FILES = 200
_DERIVING_SHARE = 0.4
"""About how long deriving takes, as a share of reading; it only shapes the progress bar."""


@dataclass(frozen=True)
class Transcript:
    path: Path
    format: TranscriptFormat
    header: Header
    size: int
    fingerprint: str
    is_new: bool
    """Never imported, or changed since."""

    @property
    def host(self) -> str:
        return self.format.host


class Transcripts:
    def __init__(self, workspace: Workspace, coordinator: Coordinator) -> None:
        self._workspace = workspace
        self._coordinator = coordinator

    def find(self, *, everywhere: bool = False) -> list[Transcript]:
        """This project's transcripts in each host's usual place, or every project's."""
        found = self._survey(((path, True) for form in FORMATS for path in form.usual_place()), [])
        if everywhere:
            return found
        family = self._workspace.family
        ours = {
            folder
            for folder in {transcript.header.folder for transcript in found}
            if folder and self._workspace.known_project(checkout_of(folder)) in family
        }
        return [transcript for transcript in found if transcript.header.folder in ours]

    def import_(
        self,
        paths: Iterable[str | os.PathLike[str]] | None = None,
        *,
        everywhere: bool = False,
        here: bool = False,
        revive: bool = False,
        on_progress: OnProgress | None = None,
    ) -> Intake:
        """Import files and folders, or with no `paths` whatever `find` finds.

        A session goes to the project of its recorded folder, or with `here` to the current one.
        `revive` lets in events that were forgotten. To cancel, raise from `on_progress`: what was
        saved stays, and the next import carries on.
        """
        pinned = here and not (paths is None and everywhere)
        recorder = Recorder(self._workspace, Channel.TRANSCRIPT, pinned=pinned, revive=revive)
        skipped = recorder.intake.skipped
        if paths is None:
            found = self.find(everywhere=everywhere)
        else:
            found = self._survey(dict(_expand(paths)).items(), skipped)
        due = [transcript for transcript in found if transcript.is_new or revive]
        recorder.intake.unchanged = len(found) - len(due)
        report = on_progress or (lambda _done, _total: None)
        reading = sum(transcript.size for transcript in due)
        deriving, done = int(reading * _DERIVING_SHARE) + 1, 0
        for group in _groups(due):
            report(done, reading + deriving)
            self._import_group(group, recorder)
            done += sum(transcript.size for transcript in group)
        self._coordinator.catch_up(
            on_progress=lambda some, of: report(
                reading + deriving * some // max(of, 1), reading + deriving
            )
        )
        report(reading + deriving, reading + deriving)
        return recorder.intake

    def _survey(self, files: Iterable[tuple[Path, bool]], skipped: list[Skip]) -> list[Transcript]:
        """The transcripts among `files`, in the order in which they are best imported."""
        with self._workspace.store.read() as db:
            imported = dict(db.exec(select(TranscriptRow.path, TranscriptRow.fingerprint)).all())
        found = []
        for path, worth_opening in files:
            try:
                status = path.stat()
                known = _recognise(path) if worth_opening and status.st_size else None
            except OSError as error:
                skipped.append(_unreadable(path, error))
                continue
            if known:
                mark = f"{status.st_size} {status.st_mtime_ns}"
                is_new = imported.get(self._name(path)) != mark
                found.append(Transcript(path, *known, status.st_size, mark, is_new))
            elif status.st_size:
                skipped.append(Skip(str(path), 0, _why_not(path)))
        return sorted(found, key=_in_order)

    def _import_group(self, group: Sequence[Transcript], recorder: Recorder) -> None:
        store, names = self._workspace.store, [self._name(found.path) for found in group]
        with store.write() as db:
            insert_missing(db, TranscriptRow, [{"path": name} for name in names])
            known = db.exec(select(TranscriptRow).where(col(TranscriptRow.path).in_(names)))
            rows = {row.path: row for row in known}
        recorder.append(
            draft
            for name, transcript in zip(names, group, strict=True)
            for draft in self._drafts(transcript, rows[name], recorder.intake.skipped)
        )
        with store.write() as db:
            db.add_all(rows.values())

    def _drafts(
        self, transcript: Transcript, row: TranscriptRow, skipped: list[Skip]
    ) -> Iterator[Draft]:
        """A changed file is read from its start: a late line can finish what an early one began."""
        path = transcript.path
        skips: list[tuple[int, str]] = []
        try:
            for draft in transcript.format.read(path, lambda *skip: skips.append(skip)):
                draft.transcript_id = row.id
                yield draft
        except OSError as error:
            skipped.append(_unreadable(path, error))
        else:
            row.fingerprint = transcript.fingerprint
        skipped.extend(self._grouped(path, skips))

    def _name(self, path: Path) -> str:
        return self._workspace.redactor.text(os.path.realpath(path))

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


def _expand(paths: Iterable[str | os.PathLike[str]]) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether it is worth opening: named itself, or with a likely suffix."""
    for path in (Path(given).expanduser() for given in paths):
        if path.is_dir():
            inside = sorted(found for found in path.rglob("*") if found.is_file())
            yield from ((found, found.suffix.lower() in _SEARCHED_SUFFIXES) for found in inside)
        elif path.is_file():
            yield path, True
        else:
            raise NotFoundError(f"There is no file or folder {path}. Check the path.")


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


def _recognise(path: Path) -> tuple[TranscriptFormat, Header] | None:
    return next(((form, header) for form in FORMATS if (header := form.header(path))), None)


def _why_not(path: Path) -> str:
    if path.suffix.lower() == ".jsonl":
        return f"not a transcript of a known host ({', '.join(form.host for form in FORMATS)})"
    return "not a transcript"


def _unreadable(path: Path, error: OSError) -> Skip:
    return Skip(str(path), 0, f"unreadable: {error.strerror}")


def _in_order(transcript: Transcript) -> tuple[float, bool, int, Path]:
    """Oldest first. A resumed copy starts when its original did, but is the longer of the two."""
    header = transcript.header
    started = header.started.timestamp() if header.started else 0
    return started, header.is_subagent, transcript.size, transcript.path
