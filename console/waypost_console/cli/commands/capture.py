"""Getting events in: from a host's transcripts, or from any agent."""

import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from waypost import Imported, InputError, Intake, Project, Skip, Waypost
from waypost.describe.times import ago
from waypost.describe.words import size
from waypost.text import NOT_UTF8, counted
from waypost_console.cli import shapes, streams
from waypost_console.cli.command import Area, Call
from waypost_console.cli.commands.distill import offer_reading
from waypost_console.cli.layout import (
    REF,
    Cell,
    OutputRow,
    View,
    cited,
    done,
    hint,
    joined,
    listing,
    warning,
)
from waypost_console.views import offer_words
from waypost_console.views.display import plain
from waypost_console.views.inputs import not_utf8

area = Area("Capture")
_MOST_REASONS = 8
_RECORD_COUNTS = ("records", "records_known", "records_forgotten", "conflicts")
_PLURALS = {"memory": "memories"}


@area.command("import")
def import_(
    call: Call,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="PATH",
            help="Transcripts or their folders, exports, CSM databases, memory files.",
        ),
    ] = None,
    everywhere: Annotated[
        bool, typer.Option("--all", help="With no PATH: every project's transcripts.")
    ] = False,
    revive: Annotated[
        bool, typer.Option("--revive", help="Also bring back what was forgotten.")
    ] = False,
    memories: Annotated[
        bool, typer.Option("--memories", help="With no PATH: Claude Code's memory files instead.")
    ] = False,
) -> None:
    """Import what is new in your agents' transcripts, or in an export or another tool's memory.

    With no PATH, it looks for this project's transcripts in each host's usual place. A session
    goes to the project of its recorded folder, or to --project if that is given.
    """
    wp = call.wp
    with streams.progress("Importing") as on_progress:
        intake = wp.transfer.import_(
            paths or None,
            everywhere=everywhere,
            here=call.project is not None,
            revive=revive,
            memories=memories,
            on_progress=on_progress,
        )
    gains = _gains(wp, intake)
    view: View
    if not intake.is_empty:
        view = _imported(intake, gains)
    elif intake.records_known or intake.records_forgotten:
        view = ["Nothing new: all of it is here already, or was forgotten."]
    elif intake.sources and intake.skipped and not intake.known:
        view = ["Nothing new."]
    elif memories and not paths:
        view = ["Nothing new: no memory file with notes in it was found.", hint("Name its folder.")]
    else:
        view = _nothing_new(wp, intake, paths, everywhere)
    counts = {name: getattr(intake, name) for name in _RECORD_COUNTS}
    call.answer(shapes.intake(intake) | {"projects": gains} | counts, view)
    if not call.as_json:
        streams.tell([*_left_out(intake), *_records_left_out(intake)])
    _fail_if_undecoded(intake)
    if not (call.as_json or memories):
        _offer_notes(call, is_news=any(gain["current"] for gain in gains))
        offer_reading(call, intake)


@area.command("imports")
def imports(call: Call) -> None:
    """List past imports, of every project."""
    runs = call.wp.imports.list()
    more = {run.ref: f", {counted(run.records, 'record')}" for run in runs if run.records}
    cells = ((plain(run.ref, REF), ago(run.at), size(run) + more.get(run.ref, "")) for run in runs)
    view = listing(("ref", "when", "added"), cells, empty="No imports yet. Run `waypost import`.")
    call.answer([asdict(run) for run in runs], view)


@area.command("record")
def record(call: Call) -> None:
    """Record events from stdin, one JSON object a line.

    An event has `session` and `type`, and may have `at`, `id`, `text`, `command`, `exit_code`,
    `output`, `files`, `host` and `branch`. The same `session` and `id` is recorded once. A bad
    line is reported, and the rest are kept.
    """
    if sys.stdin.isatty():
        streams.tell([hint("Reading events, one JSON object a line, until the end of input.")])
    intake = call.wp.record_lines(sys.stdin.buffer)
    unusable = intake.skipped and not (
        intake.events or intake.known or intake.forgotten or intake.excluded
    )
    known = f" {counted(intake.known, 'event')} had been recorded before." if intake.known else ""
    recorded = done(f"Recorded {counted(intake.events, 'event')}.{known}")
    call.answer(shapes.intake(intake), [] if unusable else [recorded])
    others = (skip for skip in intake.skipped if skip.reason != NOT_UTF8)
    streams.tell(warning(f"{_place(skip)}: {skip.reason}") for skip in others)
    streams.tell(_excluded(intake))
    _fail_if_undecoded(intake)
    if unusable:
        raise InputError("No line could be used. `waypost record --help` describes an event.")


def _offer_notes(call: Call, *, is_news: bool) -> None:
    folders = call.wp.pages.folders
    if not (found := folders.suggested()):
        return
    project = ["--project", str(call.project)] if call.project else []
    paths = (os.path.relpath(each.root) if not project else str(each.root) for each in found)
    command = "; ".join(shlex.join(["waypost", "pages", "add", path, *project]) for path in paths)
    if not (streams.can_ask() and streams.is_interactive()):
        if is_news:
            streams.write([hint(f"To search this repository's notes too: {command}")])
        return
    streams.discard_typed()
    streams.tell(["", offer_words.notes_found(call.wp, found)])
    if streams.ask("Let agents search them as pages?"):
        with streams.progress("Indexing"):
            for each in found:
                folders.add(each.root)
        streams.write([done(f"Added {counted(len(found), 'folder')} of pages")])
    else:
        folders.decline(found)
        streams.tell([hint(f"If you change your mind: {command}")])


def _gains(wp: Waypost, intake: Intake) -> list[shapes.Json]:
    """The projects that got events, with how many."""
    projects = [(wp.projects.get(ref), count) for ref, count in intake.by_project.most_common()]
    return [
        {
            "ref": project.ref,
            "name": project.name,
            "folders": project.folders,
            "current": project.current,
            "events": count,
            "candidates": _candidates(wp, project),
        }
        for project, count in projects
    ]


def _candidates(wp: Waypost, project: Project) -> int | None:
    """None where the recorded folder cannot be named here, as one from another system."""
    if project.current:
        return wp.status().candidates
    if not (project.folders and Path(project.folders[0]).is_absolute()):
        return None
    with Waypost.open(project.folders[0]) as other:
        return other.status().candidates


def _imported(intake: Imported, gains: Sequence[shapes.Json]) -> Iterator[OutputRow | Cell]:
    counts = {"event": intake.events, "new session": intake.sessions, **intake.records}
    *others, last = (
        counted(count, noun.replace("_", " "), _PLURALS.get(noun, ""))
        for noun, count in counts.items()
        if count
    )
    yield done(f"Imported {', '.join(others)}{' and ' * bool(others)}{last}")
    yield from cited((gain["ref"], _gain(gain)) for gain in gains)
    if any(gain["current"] and gain["candidates"] for gain in gains):
        yield hint("To review them: waypost, or waypost beliefs list")
    if intake.rules_off:
        yield hint("Its rules are off. Read them: waypost rules list --all, then rules on REF")
    if gains and not any(gain["current"] for gain in gains):
        merge = _merge(gains[0]["ref"] if len(gains) == 1 else "REF")
        yield hint(f"None went to this project. If they belong here: {merge}")
    if intake.ref:
        yield hint(f"To take it back: waypost forget {intake.ref}")


def _gain(gain: shapes.Json) -> Cell:
    events = f"{gain['name']}: {counted(gain['events'], 'event')}"
    waiting = f", {counted(gain['candidates'], 'candidate')} waiting" if gain["candidates"] else ""
    where = "this project" if gain["current"] else "".join(gain["folders"][:1])
    return joined(events + waiting, hint(f"({where})"))


def _nothing_new(
    wp: Waypost, intake: Intake, paths: Sequence[Path] | None, everywhere: bool
) -> Iterator[OutputRow | Cell]:
    if intake.paused or intake.excluded or intake.excluded_sessions:
        yield "Nothing was imported."
        return
    if not (intake.known or intake.unchanged or intake.forgotten):
        whose = "" if paths or everywhere else " of this project"
        yield f"Nothing new: no transcript{whose} with events in it was found."
        if not paths:
            wider = "" if everywhere else ", or take every project's with --all"
            yield hint(f"Name a file or a folder{wider}.")
        return
    fate = ", or forgotten" * bool(intake.forgotten)
    yield f"Nothing new: all of it was captured or imported before{fate}."
    if everywhere and not paths:
        return
    holders = map(wp.projects.get, wp.imports.holders(paths or _usual(wp)))
    if others := {project.ref: project for project in holders if not project.current}:
        yield "Already imported into another project:"
        yield from cited(
            (ref, joined(p.name, hint("".join(p.folders[:1])))) for ref, p in others.items()
        )
        yield hint(f"If that is this project: {_merge(next(iter(others)))}")


def _usual(wp: Waypost) -> list[Path]:
    return [transcript.path for transcript in wp.transcripts.find()]


def _merge(ref: str) -> str:
    return f"waypost projects merge {ref}"


def _left_out(intake: Imported) -> Iterator[OutputRow | Cell]:
    items = intake.sources
    if intake.forgotten:
        events = counted(intake.forgotten, "event")
        yield warning(f"Left out {events} forgotten earlier. To bring them back, add --revive.")
    if intake.paused:
        events = counted(intake.paused, "event")
        yield warning(f"Left out {events} because capture was paused. --revive imports them.")
    yield from _excluded(intake)
    first = {skip.reason: skip for skip in reversed(intake.skipped)}
    reasons = [each for each in intake.skipped_by_reason.items() if each[0] != NOT_UTF8]
    for reason, count in reasons[:_MOST_REASONS]:
        skip = first[reason]
        what = counted(count, "line" if skip.line else "item" if skip.file in items else "file")
        place = hint(f"({'the first: ' if count > 1 else ''}{_place(skip)})")
        yield warning(joined(f"Skipped {what}: {reason}", place))
    if rest := reasons[_MOST_REASONS:]:
        yield warning(f"Skipped {sum(count for _, count in rest):,} more, for other reasons.")


def _fail_if_undecoded(intake: Intake) -> None:
    if places := [_place(skip) for skip in intake.skipped if skip.reason == NOT_UTF8]:
        raise not_utf8(places, "Whatever else could be used was kept.")


def _excluded(intake: Intake) -> Iterator[OutputRow | Cell]:
    for count, noun in ((intake.excluded_sessions, "session"), (intake.excluded, "event")):
        if count:
            yield warning(f"Left out {counted(count, noun)} by the setting capture.exclude.")


def _records_left_out(intake: Imported) -> Iterator[OutputRow | Cell]:
    if intake.records_forgotten:
        records = counted(intake.records_forgotten, "record")
        yield warning(f"Left out {records} forgotten earlier. To bring them back, add --revive.")
    if intake.conflicts:
        changes = counted(intake.conflicts, "change")
        yield warning(f"Left out {changes} to what this store has since changed in another way.")


def _place(skip: Skip) -> str:
    return f"{skip.file}:{skip.line}" if skip.line else skip.file
