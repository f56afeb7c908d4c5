"""The brief: its exact text, where its budget goes, and why each item is in or out."""

from collections.abc import Iterator
from itertools import cycle

from rich.text import Text

from waypost import Brief, Item
from waypost_console.display import line, plain
from waypost_console.themes import Ink
from waypost_console.widgets.document import GAP, Paragraph, Phrases, heading, link, prose

# Neighbours differ in texture as well as in colour.
_FILLS = (
    ("█", Ink.ACCENT),
    ("▒", Ink.GOOD),
    ("▓", Ink.MUTED),
    ("▄", Ink.WARNING),
    ("▚", Ink.ACCENT),
    ("▀", Ink.GOOD),
    ("▞", Ink.WARNING),
)


def exact_text(brief: Brief) -> list[Paragraph]:
    if not brief.text:
        return [prose("Nothing fits in this budget. Press + to raise it.", Ink.MUTED)]
    refs = {item.ref for item in brief.items}
    return [_text_line(text, refs) for text in brief.text.split("\n")]


def budget_bar(brief: Brief, width: int) -> list[Paragraph]:
    """The bar, and its legend."""
    shares = {layer.name: layer.tokens for layer in brief.layers if layer.items}
    shares["headings"] = max(brief.tokens - sum(shares.values()), 0)
    bar, legend, spent = Text(), [], 0
    for (name, tokens), (fill, ink) in zip(shares.items(), cycle(_FILLS)):
        spent += tokens
        if tokens:
            bar.append(fill * max(width * spent // max(brief.budget, 1) - len(bar), 1), ink)
            legend.append(Text.assemble((fill, ink), (f" {name} {tokens:,}", Ink.MUTED)))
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
    yield Paragraph(line(item.text), Text.assemble(mark, link(item.ref), " "), wrap=False)
    yield prose(f"{item.reason} ({item.tokens})", Ink.MUTED, "  ")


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
