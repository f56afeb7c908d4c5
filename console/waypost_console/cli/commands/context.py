"""Compaction and the context cache."""

import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from waypost import (
    Compacted,
    CompactOptions,
    Conversation,
    GoalStatus,
    InputError,
    Pressure,
    PressureLevel,
    conversation_in,
    endpoint_summarizer,
    in_openai_format,
    read_conversation,
)
from waypost.describe.times import ago
from waypost.describe.words import piece_line, run_in_words
from waypost.text import counted
from waypost_console.cli import streams
from waypost_console.cli.command import Area, Call, DryRun, Limit
from waypost_console.cli.layout import (
    REF,
    Cell,
    OutputRow,
    cited,
    done,
    fields,
    hint,
    joined,
    listing,
    section,
    warning,
)
from waypost_console.cli.shapes import piece_shape, run_shape
from waypost_console.views.display import plain

area = Area("Context")
cache_area = Area("Context", prefix="context", about="A session's pressure, and all that it saw.")

Session = Annotated[
    str, typer.Option("--session", metavar="S", help="Which session; by default the latest.")
]
_MOST_PIECES_SHOWN = 12
_ADVICE = {
    PressureLevel.RECOMMEND: "Compaction or a checkpoint is recommended.",
    PressureLevel.DEMAND: "Compact or roll over now.",
}


@area.command("compact")
def compact(
    call: Call,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A message list or a transcript; - is stdin.")
    ],
    max_tokens: Annotated[
        int, typer.Option("--max-tokens", metavar="N", min=1, max=10**12, help="The limit.")
    ],
    strategy: Annotated[
        str, typer.Option(metavar="S", help="evidence, summarize, clear or evict; commas compose.")
    ] = "",
    keep: Annotated[
        int, typer.Option(metavar="N", min=0, help="How many tool results `clear` keeps.")
    ] = 3,
    goal: Annotated[str, typer.Option(metavar="TEXT", help="If not this branch's goal.")] = "",
    session: Annotated[str, typer.Option(metavar="S", help="In a file that holds several.")] = "",
    endpoint: Annotated[
        str, typer.Option(metavar="URL", help="An OpenAI-compatible address, for `summarize`.")
    ] = "",
    model: Annotated[str, typer.Option(metavar="NAME", help="The model to ask there.")] = "",
    same_shape: Annotated[
        bool, typer.Option("--same-shape", help="Do not turn the messages into the chat format.")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Compact a message list or a host's transcript. The file is not changed.

    --json prints the messages, redacted. Each removed piece gets a ref that `show` prints.
    """
    conversation = _read(file, session)
    if not same_shape:
        conversation = replace(conversation, messages=in_openai_format(conversation.messages))
    settings = call.wp.settings
    strategy = strategy or ("summarize" if endpoint else settings.context.strategy)
    options = CompactOptions(max_tokens, strategy, keep, goal or _active_goal(call))
    if endpoint or model:
        if dry_run or "summarize" not in strategy.lower():
            raise InputError("A model is asked only by --strategy summarize, without --dry-run.")
        asking = endpoint_summarizer(endpoint, model, settings.distill.key_variable)
        options = replace(options, summarizer=asking)
    context = call.wp.context
    result = (context.preview if dry_run else context.compact)(conversation, options)
    skipped = [f"Left out {skip}" for skip in conversation.skipped[:_MOST_PIECES_SHOWN]]
    streams.tell(map(warning, (*skipped, *result.remarks)))
    data = {key: getattr(result, key) for key in ("before", "after", "fits", "reason", "reused")}
    data |= {"ref": result.ref or None, "strategy": strategy, "messages": result.messages}
    call.answer(data | {"removed": list(map(piece_shape, result.removed))}, _report(result))


@cache_area.command("pressure")
def pressure(call: Call, session: Session = "") -> None:
    """Show how full a session's context is, with what, and its context faults."""
    found, faults = call.wp.context.pressure(session), call.wp.context.cache.faults(session)
    data = asdict(found) | {key: getattr(found, key) for key in ("tokens", "share", "level")}
    counts = (
        f"{counted(faults.total, 'context fault')}: {faults.answered:,} answered from the cache, "
        f"{faults.changed:,} changed since, {faults.reread:,} read again"
    )
    view = [*_gauge(found), *([counts] if faults.total else [])]
    call.answer(data | {"faults": asdict(faults) | {"total": faults.total}}, view)


@cache_area.command("manifest")
def manifest(call: Call, session: Session = "") -> None:
    """List what can be fetched from a session, within 1,000 tokens."""
    text = call.wp.context.cache.manifest(session)
    call.answer({"text": text}, [text or "Nothing is cached yet."])


@cache_area.command("search")
def search(
    call: Call,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="Words that must all be there.")],
    session: Session = "",
    limit: Limit = 10,
) -> None:
    """Search all that a session has seen, whether or not it was compacted away."""
    found = call.wp.context.cache.search(query, session, limit)
    rows = (
        (plain(e.ref, REF), e.kind, joined(e.label, hint(f"{e.line}: {e.match}"), by="\n"))
        for e in found
    )
    empty = "Nothing in this session holds all of those. `waypost recall` searches every session."
    call.answer(list(map(asdict, found)), listing(("ref", "kind", "what"), rows, empty=empty))


@cache_area.command("fetch")
def fetch(
    call: Call,
    what: Annotated[
        str, typer.Argument(metavar="REF|PATH", help="Such as x12, e812 or src/cart.ts.")
    ],
    lines: Annotated[str, typer.Option(metavar="A-B", help="Only these lines.")] = "",
    session: Session = "",
) -> None:
    """Print a piece or an event, or a file as the session last read it."""
    got = call.wp.context.cache.fetch(what, lines, session, by_agent=not streams.is_interactive())
    if got.changed:
        streams.tell([warning(f"{got.file} has changed since {got.ref}. This is how it was.")])
    call.answer(asdict(got), [got.text])


@cache_area.command("runs")
def runs(
    call: Call,
    session: Annotated[str, typer.Option(metavar="S", help="Only this session's.")] = "",
    limit: Limit = 20,
) -> None:
    """List past compactions, the newest first."""
    found = call.wp.context.runs(session, limit)
    rows = ((plain(r.ref, REF), ago(r.at), Path(r.source).name, run_in_words(r)) for r in found)
    view = listing(("ref", "when", "of", "what"), rows, empty="Nothing has been compacted yet.")
    call.answer(list(map(run_shape, found)), view)


def _read(file: Path, session: str) -> Conversation:
    if str(file) == "-":
        return conversation_in(sys.stdin.buffer, "stdin", session)
    return read_conversation(file, session)


def _report(result: Compacted) -> Iterator[OutputRow | Cell]:
    removed = result.removed
    if result.fits and not removed:
        yield done(f"{counted(result.before, 'token')}: within the limit, so nothing changes.")
        return
    figures = (
        f"{result.before:,} → {result.after:,} tokens, {counted(len(removed), 'piece')} removed"
    )
    yield done(figures) if result.fits else warning(f"{figures}. {result.reason}")
    largest = sorted(removed, key=lambda piece: -piece.tokens)[:_MOST_PIECES_SHOWN]
    yield from section("The largest", cited(map(piece_line, largest)))
    rest = f"`waypost show {result.ref}` lists all." if result.ref else "Nothing was stored."
    yield from ("", hint(f"--json prints the messages. {rest}"))


def _gauge(found: Pressure) -> Iterator[OutputRow | Cell]:
    basis = "by the host's own count" if found.measured else "estimated from its events"
    yield f"{found.tokens:,} of {found.window:,} tokens ({found.share:.0%}), {basis}"
    yield from fields((bucket, f"{tokens:,}") for bucket, tokens in found.buckets.items())
    if advice := _ADVICE.get(found.level):
        yield warning(advice)


def _active_goal(call: Call) -> str:
    if not call.wp.is_project:
        return ""
    branch = call.wp.status().branch
    active = (g for g in call.wp.goals.list() if g.status is GoalStatus.ACTIVE and not g.inferred)
    return next((goal.text for goal in active if goal.branch in ("", branch)), "")
