"""Taking your data out, trimming it, and erasing it."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from waypost.text import counted
from waypost_console.cli import streams
from waypost_console.cli.command import Area, Call, Yes
from waypost_console.cli.layout import Cell, OutputRow, View, columns, done, hint, warning
from waypost_console.views.display import erased, trimming_in_words

if TYPE_CHECKING:
    from waypost import Erasure

area = Area("Your data")

_MOST_REFS = 12
_NOT_SCRUBBED = (
    "Another process is reading the store, so the erased bytes remain in its files for now. "
    "The first command after that read clears them."
)


@area.command("export")
def export(
    call: Call,
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="Where to write; by default stdout.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every project.")] = False,
    yes: Yes = False,
) -> None:
    """Write all that is recorded and decided as JSONL, which `import` reads back.

    With --json and no FILE, the same lines come as one JSON array.
    """
    transfer = call.wp.transfer
    if not (everything or call.wp.is_project):
        streams.tell([warning("Nothing is recorded for this folder. --all exports every project.")])
    if file is not None and str(file) != "-":
        _export_to(call, file.expanduser(), everything=everything, yes=yes)
    elif call.as_json:
        before = "["
        for line in transfer.lines(everything=everything):
            sys.stdout.write(before + json.dumps(line))
            before = ",\n"
        sys.stdout.write("]\n")
    else:
        sys.stdout.flush()
        transfer.export(sys.stdout.buffer, everything=everything)


@area.command("trim")
def trim(
    call: Call,
    days: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="Older than this; by default retention.days."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    yes: Yes = False,
) -> None:
    """Drop the middle of old, bulky output that nothing cites, in every project.

    Each event stays, with the start and the end of its output.
    """
    trimming = call.wp.retention.preview(days)
    view: View
    if not trimming.events:
        view = [f"No bulky output older than {counted(trimming.days, 'day')} is left to trim."]
    elif dry_run:
        view = [f"This would trim {trimming_in_words(trimming)}."]
    else:
        call.confirm(f"Trim {trimming_in_words(trimming)}? It cannot be undone.", yes=yes)
        trimming = call.wp.retention.trim(days)
        view = [done(f"Trimmed {trimming_in_words(trimming)}")]
    if trimming.kept:
        view = [*view, hint(f"Cited, and so kept whole: {counted(trimming.kept, 'event')}")]
    call.answer(asdict(trimming) | {"dry_run": dry_run}, view)


@area.command("forget")
def forget(
    call: Call,
    refs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="REF", help="Events, sessions, imports, projects, or any other record."
        ),
    ] = None,
    matching: Annotated[
        str | None, typer.Option(metavar="TEXT", help="All that holds this text, in any project.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    yes: Yes = False,
) -> None:
    """Erase a wrong import or a leaked secret, for good.

    What was derived from it goes too, and a later import does not bring it back.
    """
    if not refs and matching is None:
        raise typer.BadParameter("name what to forget: refs, or text with --matching.")
    erasure = call.wp.forgetting.preview(refs or (), matching=matching)
    is_shared = bool(call.wp.home.server)
    if erasure.is_empty:
        view: View = ["Nothing in the store holds that.", *_remains(erasure, is_shared)]
    elif dry_run:
        view = [
            "This would erase:",
            *_erased(erasure),
            *_remains(erasure, is_shared, is_over=False),
        ]
    else:
        if not yes:
            streams.tell(["This will erase:", *_erased(erasure)])
        call.confirm("It cannot be undone. Forget it?", yes=yes)
        erasure = call.wp.forget(refs or (), matching=matching)
        view = [done("Forgot, for good:"), *_erased(erasure), *_remains(erasure, is_shared)]
        if not erasure.scrubbed:
            streams.tell([warning(_NOT_SCRUBBED)])
    call.answer(asdict(erasure) | {"dry_run": dry_run}, view)


def _export_to(call: Call, file: Path, *, everything: bool, yes: bool) -> None:
    if file.is_file() and file.stat().st_size:
        call.confirm(f"{file} exists. Overwrite it?", yes=yes)
    rows = call.wp.transfer.export(file, everything=everything).rows
    events, path = counted(rows.get("event", 0), "event"), file.absolute()
    view: View = [
        done(f"Exported {counted(sum(rows.values()), 'row')}, with {events}, to {path}"),
        hint(f"To read it into a store: waypost import {path}"),
    ]
    call.answer({"path": path, "bytes": file.stat().st_size, "rows": rows}, view)


def _erased(erasure: "Erasure") -> Iterator[OutputRow]:
    cells = [
        (what, hint(" ".join(refs[:_MOST_REFS]) + " …" * bool(refs[_MOST_REFS:])))
        for what, refs in erased(erasure)
    ]
    return columns(cells, indent=2)


def _remains(
    erasure: "Erasure", is_shared: bool, *, is_over: bool = True
) -> Iterator[OutputRow | Cell]:
    for what, paths in (("backups", erasure.backups), ("exports", erasure.exports)):
        if listed := "\n".join(map(str, paths)):
            yield warning(f"These {what} still hold it. Delete them to be rid of it:\n{listed}")
    if erasure.kept_edits:
        edits = " ".join(erasure.kept_edits)
        yield warning(f"These edits of the import stay, since more was changed after: {edits}")
    if erasure.rewritten:
        files = counted(len(erasure.rewritten), "generated file")
        yield f"Written again without it, or removed: {files}"
    if erasure.documents:
        listed = "\n".join(map(str, erasure.documents))
        way_out = (
            "Edit or delete them"
            if is_over
            else "Generated ones that nobody edited are written again"
        )
        yield warning(f"These files hold or cite it. {way_out}:\n{listed}")
    if erasure.readings:
        sessions = ", ".join(erasure.readings)
        yield hint(f"A model's reading of {sessions} goes too. To read again: waypost distill")
    for ref in erasure.named_projects:
        yield warning(
            f"The path of the project {ref} holds it. To erase that: waypost forget {ref}"
        )
    yield hint("Your pages' files, git's history and the hosts' transcripts are not touched.")
    if is_shared:
        yield hint("Nor are the server's own log and backups, or your teammates' files.")
