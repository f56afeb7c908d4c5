"""Text for reading: paragraphs, and how they are laid out for a width."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from string import punctuation

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.text import Text

from waypost import RefKind
from waypost.text import one_line
from waypost_console.views.display import plain
from waypost_console.views.ink import Ink

_LONGEST_WRAPPED = 20_000
"""Beyond this, lines are broken at the edge: finding the words of megabytes takes seconds."""
_CODE = re.compile(r"`[^`\n]+`")
REF_LIKE = re.compile(rf"(?<![\w/.-])(?:{'|'.join(RefKind)})[1-9][0-9]{{0,14}}(?![\w/-])")


@dataclass(frozen=True)
class Paragraph:
    text: Text
    lead: Text = field(default_factory=Text)
    """Stands before the first line; the others are indented by its width."""
    wrap: bool = True

    def lines(self, console: Console, width: int) -> Iterator[Text | str]:
        """A `str` is a line without any style, which is far cheaper to keep."""
        indent = self.lead.cell_len
        room = max(width - indent, 8)
        if not self.wrap:
            yield cut(self.lead + self.text, width)
        elif len(self.text) > _LONGEST_WRAPPED:
            if indent:
                yield self.lead
            yield from (" " * indent + piece for piece in _chopped(self.text.plain, room))
        else:
            for number, piece in enumerate(self.text.wrap(console, room, no_wrap=False)):
                yield Text.assemble(" " * indent if number else self.lead, piece)


@dataclass(frozen=True)
class Phrases(Paragraph):
    """Breaks only at double spaces, which keeps each figure beside its mark."""

    def lines(self, console: Console, width: int) -> Iterator[Text | str]:
        first, *others = self.text.split("  ")
        for phrase in others:
            if first.cell_len + 2 + phrase.cell_len > width:
                yield first
                first = phrase
            else:
                first = Text.assemble(first, "  ", phrase)
        yield first


Document = Sequence[Paragraph]
GAP = Paragraph(Text())


def prose(text: str, ink: Ink = Ink.PLAIN, lead: Text | str = "") -> Paragraph:
    return Paragraph(plain(text, ink), Text.assemble(lead))


def heading(title: str) -> list[Paragraph]:
    return [GAP, prose(title, Ink.HEADING)]


def labelled(label: str, value: Text | str) -> Paragraph:
    text = plain(value) if isinstance(value, str) else value
    return Paragraph(text, Text.assemble(plain(f"{label:<9} ", Ink.MUTED)))


def link(ref: str) -> Text:
    return Text.assemble(plain(ref, Ink.REF))


def linked(text: str, refs: Sequence[str], ink: Ink = Ink.PLAIN) -> Text:
    """Text in which these refs, and nothing that merely looks like one, can be opened."""
    marked = Text.assemble(plain(text, ink))
    for ref in refs:
        marked.highlight_regex(rf"\b{re.escape(ref)}\b", Ink.REF)
    return marked


def ref_at(text: str, column: int) -> str | None:
    """The word in this column of a line, if it has the form of a ref."""
    found = REF_LIKE.finditer(text)
    return next(
        (m[0] for m in found if 0 <= column - cell_len(text[: m.start()]) < len(m[0])), None
    )


def sentence(text: str, ink: Ink = Ink.PLAIN) -> Text:
    """A claim or a rule on one line, with its `code` set off."""
    return with_code(one_line(text, 4000), ink)


def bullet(refs: str, words: str) -> Paragraph:
    text = Text(" ").join(filter(None, (sentence(words), *map(link, refs.split()))))
    return Paragraph(text, Text.assemble(("• ", Ink.MUTED)))


def with_code(text: str, ink: Ink = Ink.PLAIN) -> Text:
    marked = Text.assemble(plain(text, ink))
    marked.highlight_regex(_CODE, Ink.ACCENT)
    return marked


def diff_lines(hunks: str) -> list[Paragraph]:
    inks = {"+": Ink.GOOD, "-": Ink.BAD}
    return [
        prose(each[1:], ink, plain(each[0], ink))
        if (ink := inks.get(each[:1]))
        else prose(each, Ink.MUTED)
        for each in hunks.splitlines()
    ]


def cut(text: Text, width: int) -> Text:
    shown = text.copy()
    shown.truncate(max(width, 1), overflow="ellipsis")
    return shown


def _chopped(text: str, width: int) -> Iterator[str]:
    for whole in text.expandtabs().split("\n"):
        if whole.isascii():
            yield from (whole[start : start + width] for start in range(0, len(whole) or 1, width))
        else:
            yield from chop_cells(whole, width)


@dataclass(frozen=True)
class ListedPassage:
    own: Document
    before: Document = ()
    """Such as a heading: it comes into view with the passage, and is no part of it."""
    after: Document = ()
    sign: str = " "
    """One character in the gutter."""


# --- Two texts in two columns, for telling them apart.


@dataclass(frozen=True)
class SideBySide(Paragraph):
    other: Text | None = None

    def lines(self, console: Console, width: int) -> Iterator[Text | str]:
        half = max((width - 3) // 2, 8)
        columns = (text.wrap(console, half) for text in (self.text, self.other or Text()))
        for left, right in zip_longest(*columns, fillvalue=Text()):
            yield Text.assemble(left, " " * (half - left.cell_len), (" │ ", Ink.MUTED), right)


def contrasted(left: str, right: str) -> SideBySide:
    """The words that only one of the two has are marked."""
    return SideBySide(_marked(left, right), other=_marked(right, left))


def _marked(own: str, other: str) -> Text:
    text, start = Text.assemble(plain(own)), 0
    shared = {word.strip(punctuation) for word in other.casefold().split()}
    for word in text.plain.split():
        start = text.plain.index(word, start) + len(word)
        if word.casefold().strip(punctuation) not in shared:
            text.stylize(Ink.WARNING, start - len(word), start)
            text.stylize("underline", start - len(word), start)
    return text
