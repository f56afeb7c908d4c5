"""Beliefs and rules."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from rich.text import Text

from waypost import (
    Actor,
    Belief,
    Challenge,
    Effect,
    Event,
    Gate,
    Mode,
    RefKind,
    Rule,
    Status,
    Waypost,
    parse_ref,
)
from waypost.text import counted, one_line
from waypost_console.cards.event import evidence, type_word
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
from waypost_console.widgets.side_by_side import SideBySide, contrasted

_METER_CELLS = 4
_MOST_CONVERSATIONS = 20
_MOST_HELD_BACK = 3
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
    obstacles: Sequence[Belief | Rule] = ()
    """What it contradicts or repeats, or is challenged by."""
    against: Sequence[Event] = ()
    conversations: Mapping[str, Sequence[Event]] = field(default_factory=dict)
    """The events around the latest pieces of evidence, by ref."""

    @classmethod
    def read(cls, wp: Waypost, belief: Belief, *, in_conversation: bool = False) -> Self:
        in_the_way = [ref for gate in belief.failed_gates for ref in gate.refs]
        raising = [c.ref for c in belief.challenges if c.ref]
        others = [wp.show(ref) for ref in dict.fromkeys([*raising, *in_the_way])]
        settled = belief.status in (Status.PROMOTED, Status.MERGED)
        cited = sorted(wp.events.many(belief.evidence), key=lambda event: (event.at, event.id))
        shown = cited[-_MOST_CONVERSATIONS:] if in_conversation else []
        return cls(
            cited,
            None if settled else wp.reentry.effect_of_promoting(belief.ref, replaces=belief.rivals),
            [other for other in others if isinstance(other, Belief | Rule)],
            [other for other in others if isinstance(other, Event)],
            {event.ref: wp.events.around(event.ref, before=2, after=2) for event in shown},
        )


def wording(record: Belief | Rule) -> str:
    return record.claim if isinstance(record, Belief) else record.text


def terms(record: Belief | Rule) -> str:
    """What a filter looks through."""
    if isinstance(record, Rule):
        return f"{record.ref} {record.scope} {record.mode} {record.text}"
    state = "is:held" if record.failed_gates or record.challenges else "is:ready"
    clash = "is:clash" if any(gate.refs for gate in record.failed_gates) else ""
    return f"{record.ref} {record.kind} {state} {clash} {record.claim}"


def repeats(belief: Belief) -> list[str]:
    """The beliefs that say the same."""
    same = (ref for gate in belief.failed_gates if gate.name == "duplicate" for ref in gate.refs)
    return [ref for ref in same if parse_ref(ref)[0] is RefKind.BELIEF]


def cited(belief: Belief) -> Paragraph:
    return Paragraph(sentence(belief.claim), link(belief.ref) + " " * max(5 - len(belief.ref), 1))


def held_back(held: Sequence[Belief]) -> str:
    """Which gates fail, and the keys that pass them."""
    failures = "; ".join(
        f"{belief.ref}: {', '.join(gate.figure for gate in belief.failed_gates)}"
        for belief in held[:_MOST_HELD_BACK]
    )
    more = f"; and {len(held) - _MOST_HELD_BACK} more" if held[_MOST_HELD_BACK:] else ""
    rivals = ", ".join(dict.fromkeys(ref for belief in held for ref in belief.rivals))
    way = f"P supersedes {rivals}; A keeps both" if rivals else "P promotes anyway"
    return f"Held back ({failures}{more}). {way}."


def peek(record: Belief | Rule, grounds: Grounds) -> list[Paragraph]:
    """Enough to decide on, where there is no room for the detail. What matters most is first."""
    words = Paragraph(sentence(one_line(wording(record), 210)), Text(f"{record.ref} ", Ink.MUTED))
    if isinstance(record, Rule):
        return [words, *rule_card(record)[3:]]
    if grounds.obstacles:
        other = grounds.obstacles[0]
        both = contrasted(one_line(record.claim, 100), one_line(wording(other), 100))
        card: list[Paragraph] = [SideBySide(_standing(record), other=_standing(other)), both]
    else:
        card = [words]
    if record.challenges:
        card.append(_doubt(record.challenges[0]))
    else:
        card.append(gates(record.failed_gates or [g for g in record.gates if g.need]))
    if grounds.effect:
        card.append(next(effect_lines(grounds.effect)))
    telling = sorted(grounds.evidence, key=lambda e: (e.actor is Actor.USER, e.failed, e.at))
    return [*card, *(_step(event, cited=True, wrap=False) for event in telling[:-4:-1])]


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
    if belief.trigger:
        card.append(prose(f"It is also brought up when {belief.trigger}.", Ink.MUTED))
    for other in grounds.obstacles:
        card += [
            *heading(f"It {'repeats' if other.ref in repeats(belief) else 'clashes with'} another"),
            SideBySide(_standing(belief), other=_standing(other)),
            contrasted(belief.claim, wording(other)),
            SideBySide(_weight(belief), other=_weight(other)),
        ]
    if grounds.effect:
        card += [GAP, *effect_lines(grounds.effect)]
    if grounds.evidence:
        seen = f", last seen {ago(belief.last_seen)}" if belief.last_seen else ""
        title = Text.assemble(("Evidence", Ink.HEADING), (seen, Ink.MUTED))
        earlier = [event for event in grounds.evidence if event.ref not in grounds.conversations]
        card += [GAP, Paragraph(title), *evidence(earlier), *_conversations(grounds)]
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
        return ("promote", "reword", "reject")
    if belief.rivals and belief.status.is_open:
        return ("force", "alongside", "reject")
    if repeats(belief) and belief.status.is_open:
        return ("merge", "reject", "force")
    if belief.failed_gates and belief.status.is_open:
        return ("force",)
    return ("promote", "everywhere") if belief.also_in and belief.status.is_open else ()


def _doubt(challenge: Challenge) -> Paragraph:
    words = Text.assemble(sentence(challenge.reason, Ink.WARNING), " ", link(challenge.ref))
    return Paragraph(words, Text("? ", Ink.BAD))


def _standing(record: Belief | Rule) -> Text:
    status = record.status if isinstance(record, Belief) else "rule"
    return Text.assemble(link(record.ref), (f" {status}", Ink.MUTED))


def _weight(record: Belief | Rule) -> Text:
    if isinstance(record, Rule):
        return line(f"{record.scope}, priority {record.priority}", Ink.MUTED)
    seen = (
        f"{counted(record.sessions, 'session')}, last {ago(record.last_seen)}"
        if record.last_seen
        else "your own"
    )
    return line(f"{record.confidence:.2f}, {seen}", Ink.MUTED)


def _conversations(grounds: Grounds) -> Iterator[Paragraph]:
    """Stretches that overlap are told as one."""
    stretches: list[dict[int, Event]] = []
    for around in grounds.conversations.values():
        own = {event.id: event for event in around}
        if joined := next((each for each in stretches if each.keys() & own.keys()), None):
            joined |= own
        else:
            stretches.append(own)
    refs = {event.ref for event in grounds.evidence}
    for stretch in stretches:
        first, *_ = steps = [stretch[number] for number in sorted(stretch)]
        where = " · ".join(filter(None, (local(first.at)[:16], first.host, first.branch)))
        yield from (GAP, Paragraph(line(where, Ink.MUTED), wrap=False))
        for event in steps:
            is_cited = event.ref in refs
            yield _step(event, cited=is_cited, wrap=is_cited or not (event.command or event.tool))


def _step(event: Event, *, cited: bool, wrap: bool) -> Paragraph:
    """Evidence has a mark, and what only surrounds it is quiet."""
    mark = ("✗ ", Ink.BAD) if event.failed else ""
    lead = Text.assemble(
        ("» " if cited else "  ", Ink.ACCENT),
        link(event.ref),
        (f"{' ' * max(6 - len(event.ref), 1)}{type_word(event.type):<8}", Ink.MUTED),
    )
    said = event.command or (event.summary if event.tool else event.text) or event.summary
    said = f"{event.error} ({said})" if event.error else said
    words = line(said, Ink.PLAIN if cited else Ink.MUTED, limit=400 if cited else 160)
    return Paragraph(Text.assemble(mark, words), lead, wrap=wrap)


def effect_lines(effect: Effect) -> Iterator[Paragraph]:
    lead = Text.assemble(("If promoted: ", Ink.MUTED))
    if not effect.fits:
        why = (
            f"{effect.left_out[0].ref} is left out: {effect.left_out[0].reason}"
            if effect.left_out
            else "left out of the brief"
        )
        yield prose(why, Ink.WARNING, lead)
        return
    displaced = counted(len(effect.displaced), "item") if effect.displaced else "nothing"
    yield prose(f"{effect.tokens:+} tokens in the brief, {displaced} displaced", lead=lead)
    for item in effect.displaced:
        yield Paragraph(line(item.text), Text.assemble("− ", link(item.ref), " "), wrap=False)


def _meter(share: float) -> str:
    cells, half = divmod(round(share * _METER_CELLS * 2), 2)
    return ("━" * cells + "╸" * half).ljust(_METER_CELLS)
