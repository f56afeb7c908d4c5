"""A record's description, styled for the console."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich.text import Text

from waypost.describe.records import Description, DetailSection
from waypost.describe.words import local
from waypost_console.views.display import line
from waypost_console.views.document import (
    GAP,
    Document,
    Paragraph,
    bullet,
    heading,
    labelled,
    link,
    linked,
    prose,
    with_code,
)
from waypost_console.views.ink import Ink
from waypost_console.views.markdown import rendered

_MOST_LINES = 500


@dataclass(frozen=True)
class Card:
    title: str
    document: Document
    words: str = ""
    """What is worth copying."""


def card_of(about: Description, document: Document | None = None) -> Card:
    body = paragraphs(about) if document is None else document
    return Card(f"{about.ref} · {about.title}", body, about.text)


def paragraphs(about: Description) -> list[Paragraph]:
    card = [Paragraph(with_code(about.headline, Ink.STRONG)), GAP] if about.headline else []
    card += facts(about)
    for part in about.parts:
        card += [GAP, *rendered(part.text)] if part.is_markdown else _part(part, about.ref)
    return card


def facts(about: Description) -> list[Paragraph]:
    width = max((len(label) for label, _ in about.facts), default=0)
    return [labelled(label.ljust(width), linked(value, about.refs)) for label, value in about.facts]


def _part(part: DetailSection, ref: str) -> Iterator[Paragraph]:
    yield from heading(part.title)
    if part.text:
        yield prose(part.text)
    yield from (bullet(*each) for each in part.lines[:_MOST_LINES])
    if part.lines[_MOST_LINES:]:
        yield prose(f"`waypost show {ref}` lists the rest.", Ink.MUTED)
    width = max((len(event.ref) for event in part.events), default=0) + 1
    for event in part.events:
        when = " " * (width - len(event.ref)) + f"{local(event.at)[5:16]} "
        lead = Text.assemble(link(event.ref), (when, Ink.MUTED))
        yield Paragraph(line(event.summary), lead, wrap=False)
