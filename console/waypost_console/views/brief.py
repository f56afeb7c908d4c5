"""The brief: its exact text, where its budget goes, and why each item is in or out."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, groupby

from rich.text import Text

from waypost import Brief, Delivery, Item, LineChange, Pin, PinStatus
from waypost.describe.times import ago
from waypost.describe.words import local
from waypost.text import counted
from waypost_console.views.display import line, plain
from waypost_console.views.document import (
    GAP,
    ListedPassage,
    Paragraph,
    Phrases,
    heading,
    labelled,
    link,
    prose,
)
from waypost_console.views.ink import Ink

_LAYER_INKS = (Ink.ACCENT, Ink.GOOD, Ink.PLAIN, Ink.WARNING, Ink.MUTED)
_SIGNS = {PinStatus.PINNED: "⚑", PinStatus.MUTED: "⊘"}
_MOST_SUMMED_UP = 8
_SURELY_IN_VIEW = 400
_LAPSED = "pinned, but nothing offers it to this brief any more"


@dataclass(frozen=True)
class BriefRow:
    """An item as a row."""

    ref: str
    """Tells it from the other rows: several may cite the same record."""
    item: Item
    pin: Pin | None
    text: str = ""
    """Its line of the brief; empty if it is left out."""
    before: Sequence[str] = ()
    after: Sequence[str] = ()
    line: str = ""
    """What names it alone, where others cite the same record."""

    @property
    def name(self) -> str:
        """As `wp.pins` takes it."""
        return f"{self.item.layer}:{self.item.ref}" + f"/{self.line}" * bool(self.line)

    @property
    def status(self) -> PinStatus | None:
        return self.pin.status if self.pin else None

    @property
    def reason(self) -> str:
        return "muted" if self.status is PinStatus.MUTED else self.item.reason


@dataclass(frozen=True)
class Changed:
    ref: str
    change: LineChange
    opens: bool
    """It is the first under its heading."""


def entries(brief: Brief, pins: Sequence[Pin]) -> tuple[list[BriefRow], list[BriefRow]]:
    """Those that are in, whose lines together are the whole text; and those left out."""
    items = [item for layer in brief.layers for item in (*layer.items, *layer.dropped)]
    citing, numbers = Counter((item.layer, item.ref) for item in items), Counter[str]()
    mutes_first = sorted(pins, key=lambda pin: pin.status is not PinStatus.MUTED)

    def entry(item: Item) -> BriefRow:
        pin = next((pin for pin in mutes_first if pin.covers(item)), None)
        own = item.line if citing[item.layer, item.ref] > 1 else ""
        numbers[name := f"{item.layer}:{item.ref}" + f"/{own}" * bool(own)] += 1
        ref = name if numbers[name] == 1 else f"{name}:{numbers[name]}"
        return BriefRow(ref, item, pin, line=pin.line if pin else own)

    kept, lines, start = [], brief.text.split("\n"), 0
    for item in brief.items:
        own = f"{item.text} [{item.ref}]"
        at = next(n for n in range(start, len(lines)) if lines[n].endswith(own))
        kept.append(replace(entry(item), text=lines[at], before=lines[start:at]))
        start = at + 1
    if kept:
        kept[-1] = replace(kept[-1], after=lines[start:])
    dropped = [entry(item) for layer in brief.layers for item in layer.dropped]
    lapsed = [
        entry(Item(pin.layer, pin.item, f"An item of {pin.layer}", 0, _LAPSED, line=pin.line))
        for pin in pins
        if pin.status is PinStatus.PINNED and not any(map(pin.covers, items))
    ]
    # What someone decided comes first, then what wants only room.
    out = sorted([*dropped, *lapsed], key=lambda each: (not each.pin, each.item.withheld))
    return kept, out


def changed_rows(changes: Sequence[LineChange]) -> list[Changed]:
    return [
        Changed(f"{'+' if change.added else '-'}{change.text}", change, not place)
        for _, own in groupby(changes, key=lambda change: change.heading)
        for place, change in enumerate(own)
    ]


def passage(row: BriefRow | Changed | Delivery) -> ListedPassage:
    match row:
        case BriefRow():
            sign = _SIGNS[row.status] if row.status else " "
            if not row.text:
                return ListedPassage([*_left_out(row)], sign=sign)
            before, after = ([_text_line(t, ()) for t in side] for side in (row.before, row.after))
            return ListedPassage([_text_line(row.text, [row.item.ref])], before, after, sign)
        case Changed(_, change, opens):
            title = [prose(change.heading or "Opening", Ink.HEADING)] if opens else []
            return ListedPassage([_changed_line(change)], title)
        case Delivery():
            return ListedPassage([Paragraph(delivery_row(row), wrap=False)])


def delivery_row(given: Delivery) -> Text:
    return Text.assemble(
        plain(f"{ago(given.at):<11}{given.session:<5} {given.host:<12}", Ink.MUTED),
        plain(f"{given.kind:<9}", Ink.ACCENT if given.kind == "brief" else Ink.PLAIN),
        f"{counted(given.tokens, 'token'):>12}",
        (" by MCP" if given.via == "mcp" else "", Ink.MUTED),
        ("" if given.sent else " not sent", Ink.WARNING),
    )


def delivery_card(given: Delivery) -> list[Paragraph]:
    whom = Text.assemble(link(given.session), " " * bool(given.session), plain(given.host))
    how = (
        f"by {'MCP' if given.via == 'mcp' else 'its hook'}" if given.sent else "previewed, not sent"
    )
    return [
        labelled("to", whom),
        labelled("when", f"{local(given.at)}, {how}"),
        GAP,
        *(_text_line(text, given.refs) for text in given.text.split("\n")),
    ]


def why(entry: BriefRow) -> Paragraph:
    mark = ("✓ ", Ink.GOOD) if entry.text else ("✗ ", Ink.BAD)
    has_cost = "token" in entry.reason or not entry.item.tokens
    cost = "" if has_cost else f" · {counted(entry.item.tokens, 'token')}"
    words = Text.assemble(link(entry.item.ref), plain(f" {entry.reason}{cost}"))
    return Paragraph(words, Text.assemble(mark))


def whole(entry: BriefRow) -> list[Paragraph]:
    """Of an item that may be taller than the list, which scrolls by items."""
    return [GAP, prose(entry.item.text)] if len(entry.item.text) > _SURELY_IN_VIEW else []


def left_out(out: Sequence[BriefRow]) -> Iterator[Paragraph]:
    yield from heading("Left out")
    for entry in out[:_MOST_SUMMED_UP]:
        yield from _left_out(entry, wrap=False)
    if more := len(out[_MOST_SUMMED_UP:]):
        yield prose(f"And {more:,} more, in the list Left out.", Ink.MUTED)
    if not out:
        yield prose("Nothing.", Ink.MUTED)


def since(last: Delivery | None, changes: Sequence[LineChange]) -> Iterator[Paragraph]:
    yield from heading("Since the last session")
    if last is None:
        yield prose("No session has been given a brief yet.", Ink.MUTED)
        return
    given = f" was given to {last.session or 'an agent'} {ago(last.at)}"
    yield Paragraph(Text.assemble(link(last.ref), plain(given, Ink.MUTED)))
    yield from (replace(_changed_line(each), wrap=False) for each in changes[:_MOST_SUMMED_UP])
    if more := len(changes[_MOST_SUMMED_UP:]):
        yield prose(f"And {more:,} more, in the list Changes.", Ink.MUTED)
    if not changes:
        yield prose("Nothing has changed.", Ink.MUTED)


def line_changes(changes: Sequence[LineChange]) -> Iterator[Paragraph]:
    for title, own in groupby(changes, key=lambda change: change.heading):
        yield from heading(title or "Opening")
        yield from map(_changed_line, own)


def budget_bar(brief: Brief, width: int) -> list[Paragraph]:
    """The bar and its legend. Gaps and order tell the layers apart, where colour cannot."""
    shares = {layer.name: layer.tokens for layer in brief.layers if layer.items}
    if (markup := brief.tokens - sum(shares.values())) > 0:
        shares["headings"] = markup
    bar, legend, spent = Text(), [], 0
    for (name, tokens), ink in zip(shares.items(), cycle(_LAYER_INKS)):
        spent += tokens
        cells = width * spent // max(brief.budget, 1) - len(bar)
        bar.append("━" * (cells - 1) + "╸", ink)
        legend.append(Text.assemble(("■", ink), (f" {name} {tokens:,}", Ink.MUTED)))
    bar.append("·" * (width - len(bar)), Ink.MUTED)
    return [Paragraph(bar[:width], wrap=False), Phrases(Text("  ").join(legend))]


def _left_out(entry: BriefRow, *, wrap: bool = True) -> Iterator[Paragraph]:
    yield Paragraph(line(entry.item.text), link(entry.item.ref) + " ", wrap=wrap)
    yield prose(entry.reason, Ink.WARNING if entry.pin else Ink.MUTED, "  ")


def _changed_line(change: LineChange) -> Paragraph:
    mark, ink = ("+ ", Ink.GOOD) if change.added else ("- ", Ink.BAD)
    words, _, ref = change.text.removesuffix("]").rpartition("[")
    text = Text.assemble(plain(change.text, ink))
    if change.text.endswith("]") and ref.isascii() and ref.isalnum():
        text = Text.assemble(plain(f"{words}[", ink), link(ref), ("]", ink))
    return Paragraph(text, Text.assemble((mark, ink)))


def _text_line(text: str, refs: Collection[str]) -> Paragraph:
    if not text:
        return GAP
    if text.startswith(("## ", "<")) and not text.endswith("]"):
        return prose(text, Ink.HEADING if text.startswith("#") else Ink.MUTED)
    bullet = "- " if text.startswith("- ") else ""
    words, _, ref = text.removeprefix(bullet).removesuffix("]").rpartition("[")
    if ref not in refs:
        return prose(text)
    cited = Text.assemble(plain(words), ("[", Ink.MUTED), link(ref), ("]", Ink.MUTED))
    return Paragraph(cited, Text(bullet))
