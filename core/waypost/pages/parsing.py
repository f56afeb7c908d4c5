"""A page's text as a `Document`. Any text is a page: what is wrong with it becomes a flaw."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, Self
from urllib.parse import unquote

from waypost.limits import MOST_PAGE_LINES, MOST_PAGE_LINKS
from waypost.pages.frontmatter import Frontmatter, lowered, read_frontmatter, text_of
from waypost.pages.markup import Markup, Written, read_markup
from waypost.pages.model import Relation
from waypost.pages.names import anchor_key, is_page, without_extension

VERSION = 3
"""Raise it when a text would be read differently: every folder is then indexed again."""

URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://|//|(?:mailto|tel|data|doi|urn|isbn|arxiv):", re.I)
_DENDRON_VAULT = re.compile(r"dendron://[^/]*/")
_DOTTED_NAME = re.compile(r"[\w-]+(?:\.[\w-]+)+(?:#.*)?")
_ATTACHMENT = re.compile(
    r"(?i)\.(?:png|jpe?g|gif|svg|webp|bmp|avif|pdf|mp[34]|m4a|wav|ogg|mov|webm|canvas|base)$"
)
_PARTLY_READ = (
    f"Only {MOST_PAGE_LINKS:,} links, and the headings and links of its first "
    f"{MOST_PAGE_LINES:,} lines, are known. Split it."
)
_STILL_VALID = ("", "false", "no", "none")
_LISTED = {"sources": Relation.SOURCE, "cites": Relation.CITES, "contradicts": Relation.CONTRADICTS}


class Reference(NamedTuple):
    relation: Relation
    line: int
    label: str
    readings: Sequence[str]
    """What it may name, each with any `#anchor`. The first that exists is meant."""


@dataclass(frozen=True)
class Outline:
    """What is kept of a page beside its names."""

    body_line: int
    headings: Sequence[tuple[int, str]]
    anchors: Sequence[str]
    references: Sequence[Reference]
    flaws: Sequence[tuple[str, str]]
    """The code and the message of each finding that takes no other page to see."""

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> Self:
        references = [Reference(Relation(kind), *rest) for kind, *rest in stored["references"]]
        return cls(**{**stored, "references": references})


@dataclass(frozen=True)
class Document:
    id: str
    title: str
    kind: str
    tags: Sequence[str]
    aliases: Sequence[str]
    invalidated: bool
    body: str
    outline: Outline


def normalised(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def body_of(text: str, body_line: int) -> str:
    lines = normalised(text).split("\n", body_line - 1)
    return lines[-1] if len(lines) == body_line else ""


def parse(path: str, text: str) -> Document:
    """`path` is within the page's folder."""
    front = read_frontmatter(normalised(text))
    body = body_of(text, front.lines + 1)
    markup = read_markup(body, front.lines + 1)
    title = front.text("title") or next((heading for _, heading in markup.headings), "")
    invalidation = _invalidation(front)
    references = list(_references(path, front, markup))
    if invalidation and invalidation.successor:
        references.append(Reference(Relation.SUPERSEDED_BY, 1, "", [cited(invalidation.successor)]))
    flaws = {
        "broken-frontmatter": front.problem and f"The frontmatter is broken. {front.problem}",
        "bad-invalidation": invalidation and invalidation.problem,
        "too-long": not markup.is_whole and _PARTLY_READ,
        "missing-id": not front.text("id") and "It has no id. Add `id:` to its frontmatter.",
        "missing-title": not title and "It has no title. Add `title:`, or a heading.",
    }
    anchors = (*front.texts("anchors"), *markup.block_ids, *(text for _, text in markup.headings))
    return Document(
        id=front.text("id") or without_extension(path),
        title=title or without_extension(posixpath.basename(path)),
        kind=front.text("kind").lower(),
        tags=[bare for tag in front.texts("tags", "tag") if (bare := tag.lstrip("#"))],
        aliases=front.texts("aliases", "alias"),
        invalidated=invalidation is not None,
        body=body,
        outline=Outline(
            body_line=front.lines + 1,
            headings=markup.headings,
            anchors=list(dict.fromkeys(map(anchor_key, anchors))),
            references=references,
            flaws=[(code, message) for code, message in flaws.items() if message],
        ),
    )


def cited(text: str) -> str:
    """`[[page|label]]` and `[^source]` cite what stands inside."""
    inside = re.fullmatch(r"\[\[(.+?)(?:\|.*)?\]\]|\[\^(.+)\]", text.strip())
    return (inside[1] or inside[2] if inside else text).strip()


class _Invalidation(NamedTuple):
    successor: str
    problem: str


def _invalidation(front: Frontmatter) -> _Invalidation | None:
    value = front.values.get("invalidation", "")
    if not value or (isinstance(value, str) and text_of(value).lower() in _STILL_VALID):
        return None
    fields = lowered(value) if isinstance(value, dict) else {"reason": value}

    def first(*keys: str) -> str:
        return next(iter(Frontmatter(fields).texts(*keys)), "")

    reason, date = text_of(fields.get("reason")), first("at", "date", "invalidatedat")
    successor, problem = first("supersededby", "replacedby"), ""
    if reason.lower() in ("", "true", "yes"):
        problem = "Its invalidation gives no reason. Write `invalidation: {reason: …}`."
    elif date and not _is_date(date):
        problem = f"Its invalidation is dated {date!r}. Write the date as 2031-04-05."
    return _Invalidation(successor, problem)


def _is_date(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return True


def _references(path: str, front: Frontmatter, markup: Markup) -> Iterator[Reference]:
    for key, relation in _LISTED.items():
        yield from (Reference(relation, 1, "", [cited(each)]) for each in front.texts(key))
    # Dendron gives every note these keys.
    is_dendron = "id" in front.values and (
        "desc" in front.values or front.text("created").isdecimal()
    )
    in_body = (
        *(Reference(Relation.SOURCE, mark.line, "", [mark.target]) for mark in markup.marks),
        *(_wikilink(path, link, is_dendron) for link in markup.wikilinks),
        *(_link(path, link) for link in markup.links),
    )
    yield from sorted((each for each in in_body if each.readings), key=lambda each: each.line)


def _wikilink(path: str, link: Written, is_dendron: bool) -> Reference:
    """Obsidian writes `[[target|label]]`, and Dendron `[[label|target]]`."""
    target, _, label = (part.strip() for part in link.target.partition("|"))
    if label and (is_dendron or _DENDRON_VAULT.match(label)):
        target, label = label, target
    targets = [_DENDRON_VAULT.sub("", target)]
    if label and (is_dendron or _DOTTED_NAME.fullmatch(label)):
        targets.append(label)
    name = targets[0].partition("#")[0]
    if not name or _ATTACHMENT.search(name) or URL.match(name):
        targets = []
    elif name.startswith(("./", "../", "/")):
        targets[0] = _beside(path, targets[0])
    return Reference(Relation.LINK, link.line, label, targets)


def _link(path: str, link: Written) -> Reference:
    """Relative to its page; failing that, by name, which is how Obsidian writes them."""
    target = unquote(re.sub(r"\?[^#]*", "", link.target))
    name = target.partition("#")[0]
    is_bare = bool(re.fullmatch(r"(?:\.{1,2}/)*\w[^.:]*(?<!/)", name))
    readings = [_beside(path, target), target] if is_page(name) or is_bare else []
    local = [] if URL.match(target) else list(dict.fromkeys(readings))
    return Reference(Relation.LINK, link.line, link.label, local)


def _beside(path: str, target: str) -> str:
    name, mark, anchor = target.partition("#")
    joined = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
    return joined.lstrip("/") + mark + anchor
