"""A chat model's help, and the outside stores that programs have registered."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

import typer

from waypost import Distillation, DistillPlan, ModelError
from waypost.text import counted
from waypost_console.cli import shapes, streams
from waypost_console.cli.command import Area, Call, Yes
from waypost_console.cli.layout import Cell, Row, cited, done, hint, joined, listing, section

area = Area("Distilling")

_MOST_DROPS_SHOWN = 10
_NOTHING_WAITS = "No session waits for review."


@area.command("distill")
def distill(
    call: Call,
    host: Annotated[
        str, typer.Option("--host", metavar="HOST", help="claude-code, codex, gemini or opencode.")
    ] = "",
    endpoint: Annotated[
        str, typer.Option(metavar="URL", help="An OpenAI-compatible address, instead of a host.")
    ] = "",
    model: Annotated[str, typer.Option(metavar="NAME", help="The model to ask there.")] = "",
    session: Annotated[str, typer.Option(metavar="S", help="Only this session.")] = "",
    limit: Annotated[
        int,
        typer.Option("--limit", "-n", metavar="N", min=0, max=10**9, help="N digests; 0 is all."),
    ] = 20,
    again: Annotated[bool, typer.Option("--again", help="Also what was reviewed before.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show the digests and their cost.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Have a chat model read unreviewed sessions and propose beliefs.

    It uses the host that you already have, or an endpoint. It shows the cost and asks first.
    """
    distiller = call.wp.distiller
    plan = distiller.plan(session=session, limit=limit, again=again)
    planned = _planned(plan) | {"dry_run": dry_run}
    if dry_run or not plan.digests:
        texts = [digest.text for digest in plan.digests]
        view = [*texts, *_cost(plan, "a model")] if texts else [_NOTHING_WAITS]
        call.answer(planned | _outcome(Distillation()) | {"model": None, "texts": texts}, view)
        return
    chosen = distiller.model(host=host, endpoint=endpoint, name=model)
    streams.tell(_cost(plan, chosen.name))
    call.confirm("Send it?", yes=yes)
    with streams.progress("Distilling") as on_progress:
        result = distiller.run(plan, chosen, on_progress)
    call.answer(planned | _outcome(result) | {"model": chosen.name}, _report(result))
    if result.failed:
        unread = counted(len(result.failed) + result.left, "digest")
        raise ModelError(f"{result.failed[-1].error} {unread} will be offered again.")


@area.command("stores")
def stores(
    call: Call,
    remove: Annotated[
        str, typer.Option(metavar="NAME", help="Drop a store that no program uses any more.")
    ] = "",
    yes: Yes = False,
) -> None:
    """List the outside stores of this project, with their lag and last error."""
    if remove:
        if any(store.name == remove for store in call.wp.stores.health()):
            call.confirm(
                f"What {remove} has not been sent will not be kept for it. Drop it?", yes=yes
            )
        call.wp.stores.remove(remove)
        call.answer({"removed": remove}, [done(f"Dropped the store {remove}")])
        return
    found = call.wp.stores.health()
    rows = ((each.name, f"{each.lag:,}", str(each.failures), each.last_error) for each in found)
    titles, empty = ("store", "lag", "failures", "last error"), "No program has registered a store."
    call.answer([asdict(each) for each in found], listing(titles, rows, empty=empty))


def _planned(plan: DistillPlan) -> shapes.Json:
    return {
        "sessions": plan.sessions,
        "digests": len(plan.digests),
        "more": plan.more,
        "input_tokens": plan.input_tokens,
        "output_tokens": plan.output_tokens,
    }


def _outcome(result: Distillation) -> shapes.Json:
    return asdict(result) | {"beliefs": [shapes.belief(belief) for belief in result.beliefs]}


def _cost(plan: DistillPlan, receiver: str) -> Iterator[Cell]:
    yield (
        f"{counted(len(plan.digests), 'redacted digest')} of "
        f"{counted(len(plan.sessions), 'session')} for {receiver}: about {plan.input_tokens:,} "
        f"tokens in, and up to {plan.output_tokens:,} out."
    )
    yield hint("A host adds some tokens of its own, and so does a model that thinks first.")
    if plan.more:
        yield hint("More sessions wait. Run it again, or give --limit 0.")


def _report(result: Distillation) -> Iterator[Row | Cell]:
    if result.read:
        yield done(
            f"Read {counted(result.read, 'digest')}: {counted(result.proposed, 'proposal')} kept, "
            f"{len(result.dropped):,} dropped."
        )
    yield from section(
        "Beliefs", cited((b.ref, joined(b.claim, hint(b.status))) for b in result.beliefs)
    )
    shown = result.dropped[:_MOST_DROPS_SHOWN]
    yield from section(
        "Dropped", cited((d.ref, joined(d.claim, hint(d.reason), by="\n")) for d in shown)
    )
    if result.beliefs:
        yield from ("", hint("To review them: waypost"))
