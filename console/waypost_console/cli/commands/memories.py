"""Tending memories."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Annotated

import typer

from waypost import Memory, MemoryStatus, Operation
from waypost.describe.records import describe
from waypost.describe.times import ago
from waypost.text import counted
from waypost_console.cli.command import Area, Call, DryRun, Limit, Reason
from waypost_console.cli.commands.recall import (
    ConfidenceOption,
    ImportanceOption,
    TagsOption,
    TypeOption,
)
from waypost_console.cli.layout import (
    REF,
    Cell,
    OutputRow,
    View,
    cited,
    fields,
    hint,
    listing,
    section,
)
from waypost_console.views.display import line, plain

area = Area("Memories", prefix="memories", about="List, change, merge and archive memories.")

Ref = Annotated[str, typer.Argument(metavar="REF", help="A memory, such as m31.")]
Refs = Annotated[list[str], typer.Argument(metavar="REF", help="Memories, such as m31.")]


@area.command("list")
def list_(
    call: Call,
    kind: TypeOption = None,
    every: Annotated[
        bool, typer.Option("--all", help="Archived, superseded and merged ones too.")
    ] = False,
    limit: Limit = 50,
) -> None:
    """List memories and the episodes that sessions came to, the latest first."""
    memories = call.wp.memories
    known = (*memories.list(None if every else MemoryStatus.ACTIVE), *memories.episodes())
    wanted = [memory for memory in known if not kind or memory.type == kind.strip().lower()]
    found = sorted(wanted, key=lambda memory: memory.created_at, reverse=True)[: limit or None]
    titles = ("ref", "saved", "type", "text")
    view = listing(titles, map(_row, found), empty="None yet. `waypost remember TEXT` saves one.")
    call.answer([asdict(memory) for memory in found], view)


@area.command("edit")
def edit(
    call: Call,
    ref: Ref,
    text: Annotated[str | None, typer.Argument(metavar="TEXT", help="Its new wording.")] = None,
    kind: TypeOption = None,
    tags: TagsOption = None,
    importance: ImportanceOption = None,
    confidence: ConfidenceOption = None,
    reason: Reason = "",
) -> None:
    """Change a memory's wording, type, tags, importance or confidence."""
    operation = call.wp.memories.edit(
        ref, text, type=kind, tags=tags, importance=importance, confidence=confidence, reason=reason
    )
    call.decided(operation, "Changed a memory", *_texts(operation))


@area.command("supersede")
def supersede(
    call: Call,
    ref: Ref,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What is true now.")],
    reason: Reason = "",
) -> None:
    """Replace a memory that is out of date, and keep the old one hidden."""
    saved = call.wp.memories.supersede(ref, text, reason)
    shown = cited([(saved.ref, line(saved.memory.text))])
    call.decided(saved.operation, f"{saved.ref} supersedes {ref}", *shown, ref=saved.ref)


@area.command("duplicates")
def duplicates(call: Call) -> None:
    """List pairs of memories that are much alike."""
    pairs = call.wp.memories.duplicates()
    view: list[OutputRow | Cell] = []
    for pair in pairs:
        title = (
            f"{pair.likeness:.0%} alike: waypost memories merge {pair.older.ref} {pair.newer.ref}"
        )
        view += section(title, cited((m.ref, m.text) for m in (pair.older, pair.newer)))
    call.answer([asdict(pair) for pair in pairs], view[1:] or ["No two memories are much alike."])


@area.command("merge")
def merge(
    call: Call,
    refs: Refs,
    text: Annotated[
        str | None, typer.Option("--as", metavar="TEXT", help="The wording, if not the first's.")
    ] = None,
    dry_run: DryRun = False,
    reason: Reason = "",
) -> None:
    """Fold memories into the first, which gains their tags, evidence and links."""
    kept, *others = refs
    merged = call.wp.memories.preview_merge(kept, others, text)
    result = [*cited([(merged.ref, merged.text)]), *fields(describe(merged).facts)]
    if dry_run:
        hidden = cited((memory.ref, memory.text) for memory in map(call.wp.memories.get, others))
        view: View = ["It would leave", *result, "and hide", *hidden, hint("Nothing was changed.")]
        call.answer({"op": None, "memory": asdict(merged)}, view)
        return
    operation = call.wp.memories.merge(kept, others, text, reason)
    call.decided(
        operation, f"Merged {', '.join(others)} into {merged.ref}", *result, ref=merged.ref
    )


@area.command("archive")
def archive(call: Call, refs: Refs, reason: Reason = "") -> None:
    """Hide memories from recall and the brief."""
    operation = call.wp.memories.archive(refs, reason)
    call.decided(operation, f"Archived {_some(operation)}", *_texts(operation))


@area.command("unarchive")
def unarchive(call: Call, refs: Refs, reason: Reason = "") -> None:
    """Make hidden memories active again."""
    operation = call.wp.memories.unarchive(refs, reason)
    call.decided(operation, f"Revived {_some(operation)}", *_texts(operation))


@area.command("link")
def link(
    call: Call,
    ref: Ref,
    to: Annotated[str, typer.Argument(metavar="TO", help="Any record, such as m4 or e812.")],
    causal: Annotated[bool, typer.Option("--causal", help="TO is its cause.")] = False,
    reason: Reason = "",
) -> None:
    """Link a memory to another record, so that recall finds the one with the other."""
    operation = call.wp.memories.link(ref, to, causal=causal, reason=reason)
    call.decided(operation, f"{ref} {'follows from' if causal else 'refers to'} {to}")


def _row(memory: Memory) -> Sequence[Cell]:
    kind = memory.type if memory.status is MemoryStatus.ACTIVE else f"{memory.status} {memory.type}"
    return plain(memory.ref, REF), hint(ago(memory.created_at)), kind, line(memory.text)


def _some(operation: Operation) -> str:
    return counted(len(operation.refs), "memory", "memories")


def _texts(operation: Operation) -> Iterator[OutputRow]:
    return cited((change.ref, line(change.label)) for change in operation.changes)
