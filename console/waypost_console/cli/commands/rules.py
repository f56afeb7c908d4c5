"""The operator's standing instructions."""

from typing import Annotated

import typer

from waypost import Mode, Operation, Rule, Scope, Trigger
from waypost_console.cli import rows, shapes, streams
from waypost_console.cli.command import Area, Call, CommandOption, PathOption, Reason, ToolOption
from waypost_console.cli.layout import REF, Cell, cited, columns, hint, joined, warning
from waypost_console.views.display import plain

area = Area("Rules", prefix="rules", about="Write instructions that need no evidence.")

Ref = Annotated[str, typer.Argument(metavar="REF", help="A rule, such as r2.")]


@area.command("add")
def add(
    call: Call,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The rule, as one sentence.")],
    everywhere: Annotated[bool, typer.Option("--global", help="For every project.")] = False,
    session: Annotated[str, typer.Option(metavar="NAME", help="For this session alone.")] = "",
    priority: Annotated[
        int, typer.Option(metavar="N", help="The higher, the earlier it comes in the brief.")
    ] = 0,
    mode: Annotated[
        Mode, typer.Option(metavar="M", case_sensitive=False, help=f"One of {', '.join(Mode)}.")
    ] = Mode.AUGMENT,
    tool: ToolOption = "",
    path: PathOption = "",
    command: CommandOption = "",
    reason: Reason = "",
) -> None:
    """Add a rule. Rules are the last thing to leave a brief."""
    operation = call.wp.rules.add(
        text,
        scope=Scope.GLOBAL if everywhere else Scope.PROJECT,
        session=session,
        priority=priority,
        mode=mode,
        trigger=Trigger(tool=tool, path=path, command=command),
        reason=reason,
    )
    _report(call, operation, "Added a rule")
    if mode is Mode.BLOCK and not call.wp.rules.get(operation.refs[0]).trigger:
        way_out = "To deny one, add the rule with --tool, --path or --command."
        streams.tell([warning(f"It has no trigger, so it denies no call. {way_out}")])


@area.command("list")
def list_(
    call: Call,
    include_off: Annotated[bool, typer.Option("--all", help="Also those that are off.")] = False,
) -> None:
    """List the rules in force here, the strongest first."""
    found = call.wp.rules.list(include_off=include_off)
    view = columns((plain(rule.ref, REF), _words(rule)) for rule in found)
    empty = ["No rules are on. Write one with `waypost rules add TEXT`."]
    call.answer([shapes.rule(rule) for rule in found], view if found else empty)


@area.command("off")
def off(call: Call, ref: Ref, reason: Reason = "") -> None:
    """Take a rule out of the brief."""
    _report(call, call.wp.rules.off(ref, reason), "Turned a rule off")


@area.command("on")
def on(call: Call, ref: Ref, reason: Reason = "") -> None:
    """Put a rule back in the brief."""
    _report(call, call.wp.rules.on(ref, reason), "Turned a rule on")


def _report(call: Call, operation: Operation, headline: str) -> None:
    rule = call.wp.rules.get(operation.refs[0])
    call.decided(operation, headline, *cited([(rule.ref, _words(rule))]), ref=rule.ref)


def _words(rule: Rule) -> Cell:
    terms = rows.rule_terms(rule)
    return joined(rule.text, hint(f"({terms})") if terms else "")
