"""Memories, pages, hits and receipts, as rows and in full."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import PurePath

from rich.console import Console
from rich.text import Text

from waypost import (
    Duplicates,
    Event,
    Hit,
    HitKind,
    Memory,
    MemoryLink,
    MemoryStatus,
    Page,
    Receipt,
    Resolved,
    Severity,
    WholePage,
)
from waypost_console.display import (
    ago,
    hit_title,
    line,
    link_in_words,
    local,
    memory_facts,
    plain,
    receipt_facts,
)
from waypost_console.themes import Ink
from waypost_console.widgets.document import (
    GAP,
    Paragraph,
    cited_under,
    labelled,
    link,
    prose,
    sentence,
)
from waypost_console.widgets.markdown import rendered

_MARKS = {
    Severity.ERROR: ("✗ ", Ink.BAD),
    Severity.WARNING: ("! ", Ink.WARNING),
    Severity.INFO: ("· ", Ink.MUTED),
}


@dataclass(frozen=True)
class Pair:
    """Two memories that are much alike, as one row."""

    duplicates: Duplicates

    @property
    def ref(self) -> str:
        return f"{self.duplicates.older.ref} {self.duplicates.newer.ref}"


Known = Hit | Memory | Page | Pair


@dataclass(frozen=True)
class SideBySide(Paragraph):
    other: Text | None = None

    def lines(self, console: Console, width: int) -> Iterator[Text | str]:
        half = max((width - 3) // 2, 8)
        columns = (text.wrap(console, half) for text in (self.text, self.other or Text()))
        for left, right in zip_longest(*columns, fillvalue=Text()):
            yield Text.assemble(left, " " * (half - left.cell_len), (" │ ", Ink.MUTED), right)


def row(known: Known) -> Text:
    match known:
        case Hit():
            label = known.title if known.kind is HitKind.EVENT else known.kind
            found = sentence(known.snippet)
            if known.path:
                name = line(f"  {PurePath(known.path).name}", Ink.MUTED)
                found = Text.assemble(line(hit_title(known)), name)
            words = Text.assemble(plain(f"{ago(known.at):<11}", Ink.MUTED), found)
        case Memory():
            is_active = known.status is MemoryStatus.ACTIVE
            label, words = known.type if is_active else known.status, sentence(known.text)
        case Page():
            label = "invalid" if known.invalidated else known.kind or "page"
            words = Text.assemble(line(known.title), "  ", line(known.inner_path, Ink.MUTED))
        case Pair(duplicates):
            label, words = f"{duplicates.likeness:.0%} alike", sentence(duplicates.older.text)
    return Text.assemble(plain(f"{label[:10]:<11}", Ink.MUTED), words)


def why(hit: Hit) -> list[Paragraph]:
    """What stands above a record that was found."""
    found = [prose(f"{hit.score:.2f} · {' · '.join(hit.reasons)}", Ink.MUTED)]
    if hit.path and hit.snippet:
        section = plain(f"§ {hit.section}: " if hit.section else "", Ink.STRONG)
        found.append(Paragraph(Text.assemble(section, sentence(hit.snippet)), wrap=False))
    return [*found, GAP]


def memory_card(
    memory: Memory, links: Sequence[MemoryLink] = (), evidence: Sequence[Event] = ()
) -> list[Paragraph]:
    return [
        prose(memory.text, Ink.STRONG),
        GAP,
        *(labelled(name, value) for name, value in memory_facts(memory)),
        *cited_under("Replaced by", [(memory.replaced_by, "")] if memory.replaced_by else []),
        *cited_under("Links", ((each.ref, link_in_words(each)) for each in links)),
        *cited_under("Evidence", ((event.ref, event.summary) for event in evidence)),
    ]


def pair_card(pair: Pair) -> list[Paragraph]:
    """The words that only one of the two has are marked."""
    both = (pair.duplicates.older, pair.duplicates.newer)
    texts = [Text.assemble(plain(memory.text)) for memory in both]
    for text, other in zip(texts, reversed(both), strict=True):
        shared, start = set(other.text.casefold().split()), 0
        for word in text.plain.split():
            start = text.plain.index(word, start) + len(word)
            if word.casefold() not in shared:
                text.stylize(Ink.WARNING, start - len(word), start)
                text.stylize("underline", start - len(word), start)
    heads = [
        Text.assemble(link(m.ref), plain(f" {m.type}, {ago(m.created_at)}", Ink.MUTED))
        for m in both
    ]
    tags = [plain(", ".join(memory.tags), Ink.MUTED) for memory in both]
    return [
        *(SideBySide(left, other=right) for left, right in (heads, texts, tags) if left or right),
        GAP,
        prose(
            "m keeps the left wording and M the right. Either gains the other's tags.", Ink.MUTED
        ),
    ]


def page_card(whole: WholePage) -> list[Paragraph]:
    page = whole.page
    about = (page.path, f"changed {local(page.modified)}", ", ".join(page.tags))
    card = [prose(" · ".join(filter(None, about)), Ink.MUTED)]
    if page.invalidated:
        card.append(prose("It is invalidated, and so left out of searches.", Ink.WARNING, "! "))
    for finding in whole.findings:
        mark, ink = _MARKS[finding.severity]
        card.append(
            prose(f"line {finding.line}: " * bool(finding.line) + finding.message, ink, mark)
        )
    found = (each.target for each in whole.links if each.target.status is Resolved.FOUND)
    targets = {target.page.ref: target.page.title for target in found if target.page}
    return [
        *card,
        GAP,
        *rendered(whole.body),
        *cited_under("Links", targets.items()),
        *cited_under("Backlinks", ((other.ref, other.title) for other in whole.backlinks)),
    ]


def receipt_card(receipt: Receipt) -> list[Paragraph]:
    facts = (labelled(name, value) for name, value in receipt_facts(receipt))
    return [
        *facts,
        *cited_under("Hits", ((ref, receipt.uses.get(ref, "")) for ref in receipt.hits)),
    ]
