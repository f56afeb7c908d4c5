"""Headings, links and source marks in markdown. What stands in code is none of these."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from waypost.limits import MOST_PAGE_LINES, MOST_PAGE_LINKS
from waypost.text import one_line

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_CODE_SPAN = re.compile(
    r"(?<![`\\])(`+)(?!`).{1,2000}?(?<!`)\1(?!`)|<!--(?:(?!<!--).)*?-->", re.DOTALL
)
_REFERENCE = re.compile(
    r"""(?<!\\)(?:
        \[\[ (?P<wiki>[^\[\]\n]{1,500}) \]\]                              # [[page#heading|label]]
      | \[\^ (?P<mark>[^\[\]\s]{1,200}) \]                                # [^source#anchor]
      | \[ (?P<label>(?:[^\[\]]|\[[^\[\]]{0,200}\]){0,500}) \] \( [ ]*    # [label](page.md "title")
        (?: <(?P<angled>[^<>\n]{1,500})> | (?P<bare>(?:[^()\s]|\([^()\s]{0,200}\)){1,500}) )
        (?: [ ]+ ["'][^\n]{0,200}?["'] )? [ ]* \)
    )""",
    re.VERBOSE,
)
_FOOTNOTE = re.compile(r"^ {0,3}\[\^([^\[\]\s]+)\]:", re.MULTILINE)
_BLOCK_ID = re.compile(r"(?:^|[ \t])\^([\w-]+)[ \t]*$", re.MULTILINE)
_EMPHASIS = re.compile(r"(\*{1,3}|`+)(\S.*?)\1")


@dataclass(frozen=True)
class Written:
    """A reference as it stands in the text."""

    target: str
    line: int
    label: str = ""


@dataclass
class Markup:
    headings: list[tuple[int, str]] = field(default_factory=list)
    block_ids: list[str] = field(default_factory=list)
    wikilinks: list[Written] = field(default_factory=list)
    links: list[Written] = field(default_factory=list)
    marks: list[Written] = field(default_factory=list)
    is_whole: bool = True
    """False if there was more than the limits allow."""

    @property
    def is_full(self) -> bool:
        return len(self.wikilinks) + len(self.links) + len(self.marks) >= MOST_PAGE_LINKS


def read_markup(body: str, first_line: int = 1) -> Markup:
    *lines, rest = (body + "\n").split("\n", MOST_PAGE_LINES)
    found, body = Markup(is_whole=not rest.strip()), "\n".join(lines)
    seen: dict[str, Any] = {"references": {}}
    footnotes = set(_FOOTNOTE.findall(body))
    opened = ""
    # Without its colon, a footnote of one word is not taken for a link's definition.
    plain = _FOOTNOTE.sub(r"\1 ", body)
    for token in blocks_in(plain, lambda token: token.type in ("inline", "heading_open"), seen):
        if token.type == "inline" and token.map:
            line = first_line + token.map[0]
            if opened == "heading_open" and (heading := _plain(token.content)):
                found.headings.append((line, heading))
            _read_inline(found, token.content, line, footnotes)
        opened = token.type
    for label, defined in seen["references"].items():
        found.links.append(Written(defined["href"], first_line + defined["map"][0], label.lower()))
    return found


def blocks_in(
    text: str,
    is_wanted: Callable[["Token"], bool],
    seen: dict[str, Any] | None = None,
    *,
    html: bool = False,
) -> list["Token"]:
    """Blocks alone: parsing what is inside them too would take most of an index's time."""

    class Wanted(list["Token"]):
        """One line may open twenty blocks, and each token takes half a kilobyte."""

        def append(self, token: "Token") -> None:
            if is_wanted(token):
                super().append(token)

    parser, tokens = _parser(html), Wanted()
    parser.block.parse(text, parser, {} if seen is None else seen, tokens)
    return tokens


def _read_inline(found: Markup, content: str, first_line: int, footnotes: set[str]) -> None:
    if "[" not in content and "^" not in content:
        return
    prose = _CODE_SPAN.sub(lambda code: re.sub(r"[\[\]^]", " ", code[0]), content)
    found.block_ids += _BLOCK_ID.findall(prose)
    for line, match in _with_lines(prose, first_line):
        if found.is_full:
            found.is_whole = False
            return
        if match["wiki"]:
            found.wikilinks.append(Written(match["wiki"].replace("\\|", "|"), line))
        elif not match["mark"]:
            target = match["angled"] or match["bare"]
            found.links.append(Written(target, line, one_line(match["label"])))
        elif match["mark"] not in footnotes and not match["mark"].isdecimal():
            found.marks.append(Written(match["mark"], line))


def _with_lines(prose: str, line: int) -> Iterator[tuple[int, re.Match[str]]]:
    counted = 0
    for match in _REFERENCE.finditer(prose):
        line += prose.count("\n", counted, match.start())
        counted = match.start()
        yield line, match


def _plain(heading: str) -> str:
    def words(match: re.Match[str]) -> str:
        return (match["wiki"] or match["label"] or "").rpartition("|")[2]

    return one_line(_EMPHASIS.sub(r"\2", _REFERENCE.sub(words, _BLOCK_ID.sub("", heading[:1000]))))


@cache
def _parser(html: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": html})
