"""Checking, copying, erasing and rederiving the store."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from waypost import (
    ConsumerHealth,
    Erasure,
    Health,
    Home,
    RefusedError,
    StoreError,
    diagnose,
    restore_backup,
)
from waypost.text import counted
from waypost_console.cli import streams
from waypost_console.cli.command import Area, Call, Yes
from waypost_console.cli.layout import (
    BAD,
    GOOD,
    WARN,
    Cell,
    Row,
    View,
    columns,
    done,
    hint,
    joined,
    warning,
)
from waypost_console.display import plain

area = Area("Upkeep")

_MARKS = {Health.OK: ("✓", GOOD), Health.WARNING: ("!", WARN), Health.FAILED: ("✗", BAD)}
_MOST_REFS = 12
_NOT_SCRUBBED = (
    "Another process has the store open, so the erased bytes may remain in its files. "
    "Close any console or other `waypost`: they go when the last one exits."
)


@area.command("doctor")
def doctor(call: Call) -> None:
    """Check the installation, and say how to mend it."""
    checks = diagnose(project=call.project)
    view = columns(
        (
            joined(plain(*_MARKS[check.health]), check.name),
            joined(check.detail, hint(check.remedy), by="\n"),
        )
        for check in checks
    )
    call.answer([asdict(check) for check in checks], view)
    if failed := [check for check in checks if check.health is Health.FAILED]:
        causes = (f"{check.name}: {check.detail} {check.remedy}".strip() for check in failed)
        # A person has just read the causes; a script's log has not.
        said = counted(len(failed), "check") + " failed."
        raise RefusedError(said if streams.is_interactive() else " ".join([said, *causes]))


@area.command("backup")
def backup(
    call: Call,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The backup.")],
    restore: Annotated[
        bool, typer.Option("--restore", help="Replace the store with FILE, even a damaged store.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Copy the whole store to one file, or restore it from one."""
    file = file.expanduser()
    if restore:
        _restore(call, file, yes=yes)
        return
    if file.is_file():
        call.confirm(f"{file} exists. Overwrite it?", yes=yes)
    written = call.wp.backup(file).absolute()
    size = written.stat().st_size
    view: View = [
        done(f"Backed up to {written} ({size / 1e6:,.1f} MB)"),
        hint(f"To restore it: waypost backup --restore {written}"),
    ]
    call.answer({"path": written, "bytes": size}, view)


@area.command("forget")
def forget(
    call: Call,
    refs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="REF", help="Events, sessions, imports, beliefs, rules or projects."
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
    if erasure.is_empty:
        view: View = ["Nothing in the store holds that.", *_remains(erasure)]
    elif dry_run:
        view = ["This would erase:", *_erased(erasure), *_remains(erasure)]
    else:
        if not yes:
            streams.tell(["This will erase:", *_erased(erasure)])
        call.confirm("It cannot be undone. Forget it?", yes=yes)
        erasure = call.wp.forget(refs or (), matching=matching)
        view = [done("Forgot, for good:"), *_erased(erasure), *_remains(erasure)]
        if not erasure.scrubbed:
            streams.tell([warning(_NOT_SCRUBBED)])
    call.answer(asdict(erasure) | {"dry_run": dry_run}, view)


@area.command("sync")
def sync(call: Call) -> None:
    """Finish deriving from all that is recorded, and retry what failed.

    The first run fetches the embedding model, by which recall finds other words for a thing.
    """
    with streams.progress("Embedding") as on_progress:
        consumers = call.wp.sync(on_progress)
    if note := call.wp.search.status().note:
        streams.tell([warning(note)])
    _derived(call, consumers, "Everything is up to date.")


@area.command("rebuild")
def rebuild(call: Call, yes: Yes = False) -> None:
    """Derive everything afresh from the events.

    Every ref and every decision is kept, so it asks for no confirmation.
    """
    with streams.progress("Rebuilding") as on_progress:
        consumers = call.wp.rebuild(on_progress)
    _derived(call, consumers, "Rebuilt from the events. Refs and decisions are as they were.")


def _restore(call: Call, file: Path, *, yes: bool) -> None:
    if file.is_file() and Home.locate().store.exists():
        call.confirm(f"Replace the store, with every project in it, by {file}?", yes=yes)
    kept = restore_backup(file)
    way_back = [hint(f"The store that it replaced is kept as {kept}")] if kept else []
    view: View = [done(f"Restored the store from {file}"), *way_back]
    call.answer({"path": file.absolute(), "replaced": kept}, view)


def _erased(erasure: Erasure) -> Iterator[Row]:
    """Refs and counts alone: the words of these records may be the secret."""
    kinds = {
        "event": erasure.events,
        "belief": erasure.beliefs,
        "rule": erasure.rules,
        "memory": erasure.memories,
        "receipt": erasure.receipts,
        "goal": erasure.goals,
        "checkpoint": erasure.checkpoints,
        "cached piece": erasure.pieces,
        "compaction": erasure.compactions,
        "page": erasure.pages,
        "project": erasure.projects,
    }
    cells: list[tuple[Cell, Cell]] = [
        (
            counted(len(refs), noun, "memories" if noun == "memory" else ""),
            hint(" ".join(refs[:_MOST_REFS]) + " …" * bool(refs[_MOST_REFS:])),
        )
        for noun, refs in kinds.items()
        if refs
    ]
    if erasure.history:
        cells.append((counted(erasure.history, "entry", "entries"), hint("in the history")))
    return columns(cells, indent=2)


def _remains(erasure: Erasure) -> Iterator[Row | Cell]:
    if erasure.backups:
        listed = "\n".join(map(str, erasure.backups))
        yield warning(f"These backups may still hold it. Delete them to be sure:\n{listed}")
    yield hint("Your own backups, your pages' files and the hosts' transcripts are not touched.")


def _derived(call: Call, consumers: Sequence[ConsumerHealth], success: str) -> None:
    failing = [consumer for consumer in consumers if consumer.failures]
    failed = [consumer for consumer in failing if not consumer.outside]
    streams.tell([warning(f"{c.name} failed: {c.last_error}") for c in failing if c.outside])
    call.answer(
        {"consumers": [asdict(each) for each in consumers]}, [] if failed else [done(success)]
    )
    if failed:
        causes = "; ".join(f"{consumer.name} failed: {consumer.last_error}" for consumer in failed)
        raise StoreError(f"{causes}. No event is lost. `waypost sync --debug` shows the traceback.")
