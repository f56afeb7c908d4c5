"""Keeping knowledge, and finding it again."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Annotated

import typer

from waypost import Hit, MemoryType, Use
from waypost.describe.times import ago
from waypost.text import counted
from waypost_console.cli import streams
from waypost_console.cli.command import Area, Call, Limit, Reason
from waypost_console.cli.layout import REF, OutputRow, cited, columns, done, hint, joined, listing
from waypost_console.views.display import hit_title, line, plain
from waypost_console.views.inputs import text_of_stdin

area = Area("Recall")
receipts = Area("Receipts", prefix="receipts", about="What each search found, and what came of it.")

TypeOption = Annotated[
    str | None, typer.Option("--type", metavar="T", help=f"One of {', '.join(MemoryType)}.")
]
TagsOption = Annotated[
    list[str] | None, typer.Option("--tag", metavar="T", help="A tag; may be repeated.")
]
ImportanceOption = Annotated[float | None, typer.Option(metavar="X", help="From 0 to 1.")]
ConfidenceOption = Annotated[float | None, typer.Option(metavar="X", help="From 0 to 1.")]
_DAY = ["%Y-%m-%d", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%S%z"]


@area.command("remember")
def remember(
    call: Call,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What to keep; - reads stdin.")],
    kind: TypeOption = None,
    tags: TagsOption = None,
    importance: ImportanceOption = None,
    confidence: ConfidenceOption = None,
    evidence: Annotated[
        list[str] | None, typer.Option("--from", metavar="REF", help="An event behind it.")
    ] = None,
    reason: Reason = "",
) -> None:
    """Save a memory. Saving it again reinforces it."""
    saved = call.wp.memories.add(
        _given(text),
        type=kind,
        tags=tags or (),
        importance=importance,
        confidence=confidence,
        evidence=evidence or (),
        reason=reason,
    )
    memory = saved.memory
    headline = "Reinforced a memory" if saved.reinforced else f"Saved a memory ({memory.type})"
    shown = cited([(memory.ref, line(memory.text))])
    more = {"ref": memory.ref, "type": memory.type, "reinforced": saved.reinforced}
    call.decided(saved.operation, headline, *shown, **more)


@area.command("recall")
def recall(
    call: Call,
    query: Annotated[
        list[str] | None,
        typer.Argument(metavar="QUERY", help="A question, words or an error; - reads stdin."),
    ] = None,
    limit: Limit = 10,
    within: Annotated[
        list[str] | None,
        typer.Option("--in", metavar="LIST", help="Some of memories,pages,events,beliefs."),
    ] = None,
    kind: Annotated[
        str, typer.Option("--type", metavar="T", help="Of this type or kind, such as lesson.")
    ] = "",
    tag: Annotated[str, typer.Option(metavar="T", help="With this tag.")] = "",
    entity: Annotated[
        str, typer.Option(metavar="NAME", help="Naming this file, function, error or package.")
    ] = "",
    importance: Annotated[
        float | None, typer.Option(metavar="X", help="At least this important.")
    ] = None,
    session: Annotated[str, typer.Option(metavar="NAME", help="From this session.")] = "",
    since: Annotated[
        datetime | None, typer.Option(metavar="DATE", formats=_DAY, help="From this time on.")
    ] = None,
    until: Annotated[
        datetime | None, typer.Option(metavar="DATE", formats=_DAY, help="Before this time.")
    ] = None,
    superseded: Annotated[
        bool, typer.Option("--superseded", help="Also what is superseded, archived or invalid.")
    ] = False,
    everywhere: Annotated[bool, typer.Option("--all", help="In every project.")] = False,
) -> None:
    """Search memories, pages, beliefs and past sessions at once.

    Put -- before a query that starts with a dash.
    """
    hits = call.wp.recall(
        _given(" ".join(query or ())),
        limit or 1000,
        within=within or (),
        type=kind,
        tag=tag,
        entity=entity,
        importance=importance,
        session=session,
        since=since and since.astimezone(),
        until=until and until.astimezone(),
        superseded=superseded,
        everywhere=everywhere,
    )
    call.answer(
        [asdict(hit) for hit in hits], _hits(hits, everywhere) if hits else ["Nothing matches."]
    )
    if not everywhere and (note := call.wp.search.status().note):
        streams.tell([hint(note)])


@receipts.command("list")
def list_receipts(call: Call, limit: Limit = 20) -> None:
    """List searches, the latest first."""
    found = call.wp.receipts.list(limit or None)
    cells = (
        (
            plain(each.ref, REF),
            hint(ago(each.at)),
            each.actor,
            f"{len(each.hits)}",
            ", ".join(dict.fromkeys(each.uses.values())),
            line(each.query),
        )
        for each in found
    )
    view = listing(("ref", "when", "by", "hits", "use", "query"), cells, empty="No searches yet.")
    call.answer([asdict(each) for each in found], view)


@receipts.command("use")
def use(
    call: Call,
    receipt: Annotated[str, typer.Argument(metavar="RECEIPT", help="Such as q4.")],
    use: Annotated[str, typer.Argument(metavar="USE", help=f"One of {', '.join(Use)}.")],
    refs: Annotated[
        list[str] | None, typer.Argument(metavar="REF", help="The hits; by default all.")
    ] = None,
) -> None:
    """Record what came of a search's hits."""
    updated = call.wp.receipts.record_use(receipt, use, refs or ())
    hits = counted(len(refs or updated.hits), "hit")
    call.answer(asdict(updated), [done(f"Recorded for {hits} of {updated.ref}")])


def _given(text: str) -> str:
    if text != "-" or streams.can_ask():
        return text
    return text_of_stdin()


def _hits(hits: Sequence[Hit], with_project: bool) -> Iterator[OutputRow]:
    cells = []
    for hit in hits:
        session = hit.session if hit.session != hit.ref else ""
        place = (hit.project * with_project, session, ago(hit.at), f"{hit.score:.2f}")
        about = joined(line(hit_title(hit), "bold"), hint(" · ".join(filter(None, place))), by="  ")
        cells.append((plain(hit.ref, REF), about))
        cells += [(plain(""), line(f"asked: {hit.asked}", "dim"))] * bool(hit.asked)
        cells.append((plain(""), plain(hit.snippet)))
        cells.append((plain(""), line("; ".join(hit.reasons), "dim")))
    if hits[0].receipt:
        cells.append(
            (hint(hits[0].receipt), hint("is the receipt. `waypost show REF` has the rest."))
        )
    return columns(cells)
