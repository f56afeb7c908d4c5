"""The brief: its exact text, where its budget goes, and why each item is in or out."""

from collections.abc import Iterator
from itertools import cycle

from rich.text import Text

from waypost import Brief, Item
from waypost.text import counted
from waypost_console.display import line, plain
from waypost_console.themes import Ink
from waypost_console.widgets.document import GAP, Paragraph, Phrases, heading, link, prose

_LAYER_INKS = (Ink.ACCENT, Ink.GOOD, Ink.PLAIN, Ink.WARNING, Ink.MUTED)


def exact_text(brief: Brief) -> list[Paragraph]:
    if not brief.text:
        return [prose("Nothing fits in this budget. Press + to raise it.", Ink.MUTED)]
    refs = {item.ref for item in brief.items}
    return [_text_line(text, refs) for text in brief.text.split("\n")]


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


def reasons(brief: Brief) -> list[Paragraph]:
    dropped = [item for layer in brief.layers for item in layer.dropped]
    card = [prose("Left out", Ink.HEADING)] if dropped else [prose("Nothing is left out.")]
    for item in dropped:
        card += _reason(item, ("✗ ", Ink.BAD))
    for layer in brief.layers:
        if layer.items:
            card += heading(f"{layer.name.capitalize()} · {layer.tokens:,} tokens")
            card += [part for item in layer.items for part in _reason(item, ("✓ ", Ink.GOOD))]
    return card


def _reason(item: Item, mark: tuple[str, Ink]) -> Iterator[Paragraph]:
    cost = "" if "token" in item.reason else f" · {counted(item.tokens, 'token')}"
    yield Paragraph(line(item.text), Text.assemble(mark, link(item.ref), " "), wrap=False)
    yield prose(f"{item.reason}{cost}", Ink.MUTED, "  ")


def _text_line(text: str, refs: set[str]) -> Paragraph:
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
