"""Memories, pages, hits and receipts, as rows and in full."""

from dataclasses import dataclass
from pathlib import PurePath

from rich.text import Text

from waypost import (
    Claim,
    Duplicates,
    Hit,
    HitKind,
    Memory,
    MemoryStatus,
    Page,
    PageFinding,
    PageFolder,
    PageSource,
    Receipt,
    Severity,
    Written,
)
from waypost.describe.records import describe
from waypost.describe.times import ago
from waypost.text import counted, one_line
from waypost_console.views.card import facts
from waypost_console.views.display import hit_title, line, plain
from waypost_console.views.document import (
    GAP,
    Paragraph,
    SideBySide,
    contrasted,
    labelled,
    link,
    prose,
    sentence,
)
from waypost_console.views.ink import Ink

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


@dataclass(frozen=True)
class Listed:
    """A row for what has no ref of its own, or shares one."""

    ref: str
    about: PageFolder | PageFinding | PageSource | Claim

    @property
    def record(self) -> str:
        match self.about:
            case PageSource():
                return self.about.page.ref
            case Claim():
                return self.about.ledger.ref
        return self.about.ref or ""


Known = Hit | Memory | Page | Pair | Receipt | Listed


def row(known: Known) -> Text:
    match known:
        case Hit():
            label = known.title if known.kind is HitKind.EVENT else known.kind
            found = sentence(known.snippet)
            if known.path:
                name = line(PurePath(known.path).name, Ink.MUTED)
                found = Text.assemble(line(hit_title(known)), "  ", name)
            words = Text.assemble(plain(f"{ago(known.at):<11}", Ink.MUTED), found)
        case Memory():
            is_active = known.status is MemoryStatus.ACTIVE
            label, words = known.type if is_active else known.status, sentence(known.text)
        case Page():
            label = "invalid" if known.invalidated else known.kind or "page"
            words = Text.assemble(line(known.title), "  ", line(known.inner_path, Ink.MUTED))
        case Pair(duplicates):
            label, words = f"{duplicates.likeness:.0%} alike", sentence(duplicates.older.text)
        case Receipt():
            uses = ", ".join(dict.fromkeys(known.uses.values()))
            found = line(f"{counted(len(known.hits), 'hit')} · {known.actor} {uses}", Ink.MUTED)
            label, words = ago(known.at), Text.assemble(line(known.query), "  ", found)
        case Listed(_, about):
            label, title, more = _listed(about)
            words = Text.assemble(line(title), "  ", line(more, Ink.MUTED))
    return Text.assemble(plain(f"{label[:10]:<11}", Ink.MUTED), words)


def _listed(about: PageFolder | PageFinding | PageSource | Claim) -> tuple[str, str, str]:
    match about:
        case PageFolder():
            return about.scope, about.name, about.location
        case PageFinding():
            return about.severity, about.message, about.path + f":{about.line}" * bool(about.line)
        case PageSource():
            return about.state, about.page.id, about.origin
        case Claim():
            sides = (("for", about.supports), ("against", about.contradicts))
            cited = "; ".join(f"{side} {', '.join(ids)}" for side, ids in sides if ids)
            return about.status, about.text, cited


def listed_card(listed: Listed) -> list[Paragraph]:
    """What stands above the page that it is about."""
    label, name, more = _listed(listed.about)
    return [prose(name, Ink.STRONG), prose(" · ".join(filter(None, (label, more))), Ink.MUTED), GAP]


def peek(known: Known) -> list[Paragraph]:
    """The gist, where there is no room for the detail."""
    match known:
        case Pair(both):
            return [contrasted(one_line(both.older.text, 140), one_line(both.newer.text, 140))]
        case Hit():
            return [why(known)[0], Paragraph(sentence(known.snippet))]
        case Listed():
            return listed_card(known)
        case Memory():
            return [
                Paragraph(sentence(one_line(known.text, 300)), Text(f"{known.ref} ", Ink.MUTED))
            ]
        case Page():
            return [prose(known.title, Ink.STRONG), prose(known.path, Ink.MUTED)]
        case Receipt():
            return facts(describe(known))


def written_card(written: Written) -> list[Paragraph]:
    card = [labelled(change.what, change.path) for change in written.pages]
    for finding in written.findings:
        mark, ink = _MARKS[finding.severity]
        card.append(prose(f"{finding.path}: {finding.message}", ink, mark))
    return card


def why(hit: Hit) -> list[Paragraph]:
    """What stands above a record that was found."""
    found = [prose(f"{hit.score:.2f} · {' · '.join(hit.reasons)}", Ink.MUTED)]
    if hit.path and hit.snippet:
        section = plain(f"§ {hit.section}: " if hit.section else "", Ink.STRONG)
        found.append(Paragraph(Text.assemble(section, sentence(hit.snippet)), wrap=False))
    return [*found, GAP]


def pair_card(pair: Pair) -> list[Paragraph]:
    """The words that only one of the two has are marked."""
    both = (pair.duplicates.older, pair.duplicates.newer)
    heads = [
        Text.assemble(link(m.ref), plain(f" {m.type}, {ago(m.created_at)}", Ink.MUTED))
        for m in both
    ]
    tags = [plain(", ".join(memory.tags), Ink.MUTED) for memory in both]
    return [
        SideBySide(heads[0], other=heads[1]),
        contrasted(both[0].text, both[1].text),
        *([SideBySide(tags[0], other=tags[1])] if any(tags) else []),
        GAP,
        prose(
            "m keeps the left wording and M the right. Either gains the other's tags.", Ink.MUTED
        ),
    ]
