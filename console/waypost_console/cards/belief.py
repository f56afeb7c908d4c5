"""Beliefs and rules."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from rich.text import Text

from waypost import Belief, Challenge, Effect, Event, Gate, Mode, Rule, Status, Waypost
from waypost.text import counted, one_line
from waypost_console.cards.event import evidence
from waypost_console.display import ago, circumstances, line, local
from waypost_console.themes import Ink
from waypost_console.widgets.document import (
    GAP,
    Paragraph,
    Phrases,
    heading,
    labelled,
    link,
    linked,
    prose,
    sentence,
)

_METER_CELLS = 4
_CLASHES = ("contradiction", "duplicate")
_MODES = {
    Mode.AUGMENT: "holds beside whatever else the agent was told",
    Mode.OVERRIDE: "holds in place of anything weaker that says otherwise",
    Mode.BLOCK: "forbids what its trigger matches",
}


@dataclass(frozen=True)
class Grounds:
    """What the store knows about a belief, beyond the belief itself."""

    evidence: Sequence[Event] = ()
    effect: Effect | None = None
    obstacles: Mapping[str, str] = field(default_factory=dict)
    """The words of each belief or rule that stands in its way, by ref."""
    against: Sequence[Event] = ()

    @classmethod
    def read(cls, wp: Waypost, belief: Belief) -> Self:
        in_the_way = [ref for gate in belief.failed_gates for ref in gate.refs]
        raising = [c.ref for c in belief.challenges if c.ref]
        others = [wp.show(ref) for ref in dict.fromkeys([*raising, *in_the_way])]
        settled = belief.status in (Status.PROMOTED, Status.MERGED)
        return cls(
            wp.events.many(belief.evidence),
            None if settled else wp.reentry.effect_of_promoting(belief.ref),
            {other.ref: wording(other) for other in others if isinstance(other, Belief | Rule)},
            [other for other in others if isinstance(other, Event)],
        )


def wording(record: Belief | Rule) -> str:
    return record.claim if isinstance(record, Belief) else record.text


def terms(record: Belief | Rule) -> str:
    """What a filter looks through."""
    sort = record.kind if isinstance(record, Belief) else f"{record.scope} {record.mode}"
    return f"{record.ref} {sort} {wording(record)}"


def peek(record: Belief | Rule) -> list[Paragraph]:
    """Enough to decide on, where there is no room for the detail."""
    words = Paragraph(sentence(one_line(wording(record), 210)), Text(f"{record.ref} ", Ink.MUTED))
    if isinstance(record, Rule):
        return [words]
    if record.challenges:
        return [words, _doubt(record.challenges[0])]
    return [words, gates(record.failed_gates or [g for g in record.gates if g.need])]


def belief_row(belief: Belief) -> Text:
    clash = any(gate.refs for gate in belief.failed_gates)
    flag = ("↔", Ink.BAD) if clash else ("!" if belief.failed_gates else " ", Ink.WARNING)
    flag = ("?", Ink.BAD) if belief.challenges else flag
    meter = (_meter(belief.confidence), Ink.MUTED)
    kind = (f"{belief.kind:<11}", Ink.MUTED)
    return Text.assemble(kind, meter, " ", flag, " ", sentence(belief.claim))


def belief_title(belief: Belief) -> str:
    return f"{belief.ref} · {belief.kind} · {belief.status}"


def belief_card(belief: Belief, grounds: Grounds) -> list[Paragraph]:
    card = [Paragraph(sentence(belief.claim, Ink.STRONG))]
    if belief.snoozed_until:
        card.append(prose(f"Snoozed until {local(belief.snoozed_until)[:16]}.", Ink.MUTED))
    if belief.merged_into:
        card.append(Paragraph(linked(f"Merged into {belief.merged_into}.", [belief.merged_into])))
    if notes := "; ".join(circumstances(belief)):
        successors = [belief.superseded_by] if belief.superseded_by else []
        card.append(Paragraph(linked(f"{notes[0].upper()}{notes[1:]}.", successors, Ink.MUTED)))
    if belief.challenges:
        card += [*heading("In doubt, and out of the brief"), *map(_doubt, belief.challenges)]
        card += evidence(grounds.against)
    card += [GAP, gates(belief.gates)]
    if belief.explicit:
        card.append(prose("A person laid this down, so once is enough.", Ink.MUTED))
    card += [Paragraph(sentence(text), link(ref) + " ") for ref, text in grounds.obstacles.items()]
    if grounds.effect:
        card += [GAP, *_effect(grounds.effect)]
    if grounds.evidence:
        seen = f", last seen {ago(belief.last_seen)}" if belief.last_seen else ""
        title = Text.assemble(("Evidence", Ink.HEADING), (seen, Ink.MUTED))
        card += [GAP, Paragraph(title), *evidence(grounds.evidence)]
    return card


def gates(judged: Sequence[Gate]) -> Paragraph:
    """Failures first. A count that is neither had nor needed says nothing, and is left out."""
    figures = (
        Text.assemble(("✓ ", Ink.GOOD), line(gate.figure, Ink.MUTED))
        if gate.passed
        else line(f"✗ {gate.figure}", Ink.BAD)
        for gate in sorted(judged, key=lambda gate: gate.passed)
        if gate.have or gate.need or gate.name in _CLASHES
    )
    return Phrases(Text("  ").join(figures))


def rule_row(rule: Rule) -> Text:
    state = ("on  ", Ink.GOOD) if rule.active else ("off ", Ink.MUTED)
    text = sentence(rule.text, Ink.PLAIN if rule.active else Ink.MUTED)
    return Text.assemble(state, (f"{rule.scope:<8}{rule.mode:<9}", Ink.MUTED), text)


def rule_title(rule: Rule) -> str:
    return f"{rule.ref} · rule · {'on' if rule.active else 'off'}"


def rule_card(rule: Rule) -> list[Paragraph]:
    return [
        Paragraph(sentence(rule.text, Ink.STRONG)),
        *heading("When it holds"),
        labelled("scope", f"{rule.scope} {rule.session}"),
        labelled("trigger", f"when {rule.trigger}" if rule.trigger else "always"),
        labelled("mode", f"{rule.mode}: {_MODES[rule.mode]}"),
        labelled("priority", str(rule.priority)),
    ]


def apt_actions(belief: Belief) -> Sequence[str]:
    """Those that this belief in particular calls for."""
    if belief.challenges:
        return ("promote", "reword", "retire")
    if belief.rivals and belief.status.is_open:
        return ("force", "alongside", "reject")
    return ("promote", "everywhere") if belief.also_in and belief.status.is_open else ()


def _doubt(challenge: Challenge) -> Paragraph:
    words = Text.assemble(sentence(challenge.reason, Ink.WARNING), " ", link(challenge.ref))
    return Paragraph(words, Text("? ", Ink.BAD))


def _effect(effect: Effect) -> Iterator[Paragraph]:
    lead = Text.assemble(("If promoted: ", Ink.MUTED))
    if not effect.fits:
        yield prose("left out of the brief; Re-entry would say why", Ink.WARNING, lead)
        return
    displaced = counted(len(effect.displaced), "item") if effect.displaced else "nothing"
    yield prose(f"{effect.tokens:+} tokens in the brief, {displaced} displaced", lead=lead)
    for item in effect.displaced:
        yield Paragraph(line(item.text), Text.assemble("− ", link(item.ref), " "), wrap=False)


def _meter(share: float) -> str:
    cells, half = divmod(round(share * _METER_CELLS * 2), 2)
    return ("━" * cells + "╸" * half).ljust(_METER_CELLS)
