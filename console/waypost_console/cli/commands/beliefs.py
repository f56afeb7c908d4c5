"""Reviewing what Waypost has learned."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from waypost import InputError, Kind, RefusedError, Status, Trigger
from waypost.describe.words import local, occasion
from waypost.text import counted
from waypost_console.cli import rows, shapes, streams
from waypost_console.cli.command import (
    Area,
    Call,
    CommandOption,
    DryRun,
    Limit,
    PathOption,
    Reason,
    ToolOption,
)
from waypost_console.cli.layout import (
    Cell,
    OutputRow,
    View,
    cited,
    diff,
    done,
    hint,
    joined,
    warning,
)
from waypost_console.views.display import NO_PROCEDURES

if TYPE_CHECKING:
    from waypost import Operation, SkillExport

area = Area("Beliefs", prefix="beliefs", about="Review what Waypost has learned.")

Refs = Annotated[list[str], typer.Argument(metavar="REF", help="Beliefs, such as b7.")]
Shown = StrEnum("Shown", [*(status.value for status in Status), "all"])  # type: ignore[misc]
_CANDIDATES = Shown(Status.CANDIDATE)


@area.command("list")
def list_(
    call: Call,
    status: Annotated[
        Shown, typer.Option(metavar="S", case_sensitive=False, help=f"One of {', '.join(Shown)}.")
    ] = _CANDIDATES,
    kind: Annotated[
        Kind | None,
        typer.Option(metavar="K", case_sensitive=False, help=f"One of {', '.join(Kind)}."),
    ] = None,
    limit: Limit = 0,
) -> None:
    """List the candidates that wait for review, the best first."""
    wanted = Status(status.value) if status.value in list(Status) else None
    found = [belief for belief in call.wp.beliefs.list(wanted) if kind in (None, belief.kind)]
    found = found[: limit or None]
    challenged = call.wp.beliefs.list(Status.CHALLENGED) if wanted is Status.CANDIDATE else ()
    view = [*rows.challenged_rows(challenged), *rows.queue_rows(found, wanted)]
    call.answer([shapes.belief(belief) for belief in found], view)


@area.command("promote")
def promote(
    call: Call,
    refs: Refs,
    claim: Annotated[
        str | None, typer.Option("--as", metavar="TEXT", help="Reword it as you promote it.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Pass failed gates, and supersede what it contradicts.")
    ] = False,
    keep_both: Annotated[
        bool, typer.Option("--keep-both", help="With --force: supersede nothing.")
    ] = False,
    replaces: Annotated[
        list[str] | None, typer.Option(metavar="REF", help="A belief that it supersedes.")
    ] = None,
    everywhere: Annotated[
        bool, typer.Option("--global", help="A preference, for every project.")
    ] = False,
    reason: Reason = "",
) -> None:
    """Put beliefs in the brief, or stand by challenged ones."""
    operation = call.wp.beliefs.promote(
        refs,
        claim=claim,
        force=force,
        keep_both=keep_both,
        replaces=replaces or (),
        everywhere=everywhere,
        reason=reason,
    )
    ended = [c for c in operation.changes if c.after and c.after["status"] == Status.SUPERSEDED]
    promoted = [(change.ref, change.label) for change in operation.changes if change not in ended]
    call.decided(
        operation,
        f"Promoted {counted(len(promoted), 'belief')}{' for every project' * everywhere}",
        *cited(promoted),
        *(warning(f"Superseded {change.ref}: {change.label}") for change in ended),
        *_unfit(call, operation),
        *_exports(call),
    )


@area.command("reject")
def reject(call: Call, refs: Refs, reason: Reason = "") -> None:
    """Turn beliefs down. They do not come back."""
    operation = call.wp.beliefs.reject(refs, reason)
    call.decided(operation, f"Rejected {_some(operation)}", *_claims(operation), *_exports(call))


@area.command("snooze")
def snooze(
    call: Call,
    refs: Refs,
    days: Annotated[
        int | None, typer.Option(metavar="N", help="In place of the setting beliefs.snooze_days.")
    ] = None,
    reason: Reason = "",
) -> None:
    """Take candidates out of the queue for a while."""
    operation = call.wp.beliefs.snooze(refs, days=days, reason=reason)
    until = call.wp.beliefs.get(operation.refs[0]).snoozed_until
    headline = joined(f"Snoozed {_some(operation)}", f"until {local(until)}" if until else "")
    call.decided(operation, headline, *_claims(operation), until=until)


@area.command("retire")
def retire(call: Call, refs: Refs, reason: Reason = "") -> None:
    """Take out of the brief what is no longer true."""
    operation = call.wp.beliefs.retire(refs, reason)
    call.decided(operation, f"Retired {_some(operation)}", *_claims(operation), *_exports(call))


@area.command("trigger")
def trigger(
    call: Call,
    ref: Annotated[str, typer.Argument(metavar="REF", help="A belief, such as b7.")],
    tool: ToolOption = "",
    path: PathOption = "",
    command: CommandOption = "",
    only: Annotated[
        bool | None,
        typer.Option("--only/--also", help="Give it only at --path, or in every brief as well."),
    ] = None,
    reason: Reason = "",
) -> None:
    """Bring a promoted belief up at certain tool calls.

    For a belief that has a scope, --path sets another: globs, parted by commas. With no option,
    its trigger and its scope are removed.
    """
    when = Trigger(tool=tool, path=path, command=command)
    operation = call.wp.beliefs.set_trigger(ref, when, reason, only=only)
    call.decided(operation, f"It is given {occasion(call.wp.beliefs.get(ref))}")


@area.command("merge")
def merge(
    call: Call,
    refs: Refs,
    into: Annotated[
        str | None, typer.Option(metavar="REF", help="The one to keep, if not the first.")
    ] = None,
    reason: Reason = "",
) -> None:
    """Fold beliefs into one, which gains their evidence."""
    kept, *others = [into, *refs] if into else refs
    if not others:
        raise typer.BadParameter("a merge takes two beliefs or more, the one to keep first.")
    operation = call.wp.beliefs.merge(kept, others, reason)
    belief = call.wp.beliefs.get(kept)
    headline = f"Merged {', '.join(operation.refs)} into {belief.ref}"
    call.decided(operation, headline, *cited([(belief.ref, belief.claim)]), ref=belief.ref)


@area.command("add")
def add(
    call: Call,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The claim, as one sentence.")],
    more: Annotated[
        list[str] | None, typer.Argument(metavar="REF", help="More events, as in --from e4 e9.")
    ] = None,
    evidence: Annotated[
        list[str] | None,
        typer.Option("--from", metavar="REF", help="An event that bears it out."),
    ] = None,
    kind: Annotated[
        Kind, typer.Option(metavar="K", case_sensitive=False, help=f"One of {', '.join(Kind)}.")
    ] = Kind.FACT,
    candidate: Annotated[
        bool, typer.Option("--candidate", help="Leave it in the queue instead of promoting it.")
    ] = False,
    reason: Reason = "",
) -> None:
    """Write a belief of your own, and promote it."""
    # An option takes one value, so the refs after the first in `--from e1 e2` arrive as `more`.
    if more and not evidence:
        raise typer.BadParameter("put the claim in quotes, and name events after --from.")
    cites = [*(evidence or ()), *(more or ())]
    operation = call.wp.beliefs.write(
        text, kind=kind, evidence=cites, promote=not candidate, reason=reason
    )
    headline = "Added a candidate" if candidate else "Added and promoted a belief"
    call.decided(operation, headline, *_claims(operation), ref=operation.refs[0])
    # One's own belief is promoted past the gates, so nothing else would tell of a clash.
    clashes = [gate for gate in call.wp.beliefs.get(operation.refs[0]).failed_gates if gate.refs]
    if clashes and not candidate:
        figures = " and ".join(gate.figure for gate in clashes)
        streams.tell([warning(f"It {figures}. Retire or reject the one that should go.")])


@area.command("propose")
def propose(call: Call) -> None:
    """Propose beliefs from stdin, one JSON object a line, the best first.

    Each has `claim`, `kind` and `quotes`, and may have `why`, `paths` and `steps`. Every quote
    must occur in this project's sessions. A bad line is refused, and the rest go on.
    """
    if sys.stdin.isatty():
        streams.tell([hint("Reading claims, one JSON object a line, until the end of input.")])
    outcome = call.wp.propose_lines(sys.stdin.buffer)
    refused = [
        asdict(each) | {"reason": f"Line {each.line}: {each.reason}"} for each in outcome.refused
    ]
    listed = f"Proposed {counted(len(outcome.beliefs), 'belief')} for review"
    view: View = [
        done(listed) if outcome.beliefs else "Nothing was proposed.",
        *cited((belief.ref, belief.claim) for belief in outcome.beliefs),
        *(warning(each["reason"]) for each in refused),
    ]
    call.answer({"proposed": [belief.ref for belief in outcome.beliefs], "refused": refused}, view)
    if outcome.is_unreadable:
        raise InputError(
            f"No line could be used. {refused[0]['reason'].rstrip('.')}. "
            "Send one JSON object a line, with no list around them: see --help."
        )


@area.command("auto")
def auto(call: Call, dry_run: DryRun = False) -> None:
    """Promote your own words that pass every gate.

    Never what rests on tool output alone, or what a model proposed. With the setting
    beliefs.policy at `auto`, this happens by itself.
    """
    operation = None if dry_run else call.wp.beliefs.promote_by_policy()
    if operation:
        call.decided(operation, f"Promoted {_some(operation)}", *_claims(operation))
        return
    due = call.wp.beliefs.due_by_policy()
    headline = f"It would promote {counted(len(due), 'belief')}" if due else "Nothing is due."
    view: View = [headline, *cited((belief.ref, belief.claim) for belief in due)]
    call.answer({"op": None, "refs": [belief.ref for belief in due]}, view)


@area.command("export")
def export(
    call: Call,
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE",
            help="By default AGENTS.md or CLAUDE.md. With --skills, a folder.",
        ),
    ] = None,
    skills: Annotated[
        bool, typer.Option("--skills", help="Write each procedure as NAME/SKILL.md instead.")
    ] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take out what was written.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Write the promoted beliefs into a marked block of a file, or the procedures as skills.

    The rest of the file is left as it is, and so is a skill that you have edited. Run it again to
    bring them up to date.
    """
    if skills:
        _export_skills(call, call.wp.skills.plan(file, remove=remove), dry_run=dry_run)
        return
    plan = call.wp.exports.plan(file, remove=remove)
    if not dry_run:
        call.wp.exports.write(plan)
    holds = f"{plan.path}: {counted(len(plan.refs), 'belief')} in its block"
    holds = f"{plan.path}, without the block" if remove else holds
    written: OutputRow | str = "Nothing was written." if dry_run else done(f"Wrote {holds}")
    view: View = [*diff(plan.diff), written]
    if plan.is_current:
        view = [f"Nothing to change in {holds}"]
    shape = {"path": plan.path, "refs": plan.refs, "diff": plan.diff, "dry_run": dry_run}
    call.answer(shape, view)


def _export_skills(call: Call, plan: "SkillExport", *, dry_run: bool) -> None:
    if not dry_run:
        call.wp.skills.write(plan)
    view: list[OutputRow | Cell] = []
    for file in plan.changes:
        if dry_run:
            view += [str(file.path), *diff(file.diff)]
        else:
            view.append(done(f"{'Wrote' if file.after else 'Removed'} {file.path}"))
    view += [warning(f"Left {path} as it is: it was edited by hand") for path in plan.edited]
    if not plan.changes:
        view.append("Nothing to change." if plan.files or plan.edited else NO_PROCEDURES)
    elif dry_run:
        view.append("Nothing was written.")
    shape = {
        "folders": plan.folders,
        "skills": [{"ref": file.refs[0], "path": file.path} for file in plan.files if file.after],
        "written": [file.path for file in plan.changes if file.after],
        "removed": [file.path for file in plan.changes if not file.after],
        "edited": plan.edited,
        "dry_run": dry_run,
    }
    call.answer(shape, view)


def _exports(call: Call) -> Iterator[OutputRow]:
    if call.wp.skills.folders():
        with suppress(RefusedError):  # the export itself says why
            if call.wp.skills.plan().changes:
                yield warning("The skills are as they were: waypost beliefs export --skills")
    for path in call.wp.exports.files():
        yield warning(f"{path.name} holds the beliefs as they were: waypost beliefs export")


def _some(operation: "Operation") -> str:
    return counted(len(operation.refs), "belief")


def _claims(operation: "Operation") -> Iterator[OutputRow]:
    return cited((change.ref, change.label) for change in operation.changes)


def _unfit(call: Call, operation: "Operation") -> Iterator[OutputRow]:
    for layer in call.wp.brief().layers:
        for item in layer.dropped:
            if item.ref in operation.refs:
                yield warning(f"{item.ref} is left out of the brief: {item.reason}")
