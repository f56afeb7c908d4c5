"""Markdown pages: where they are, and reading, writing and citing them."""

import sys
import threading
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from waypost import (
    Citation,
    Claim,
    ClaimStatus,
    FolderScope,
    Happened,
    InputError,
    PageChange,
    PageHit,
    Resolved,
    Severity,
    SourceState,
)
from waypost.describe.times import ago
from waypost.text import counted
from waypost_console.cli import plain_output, streams
from waypost_console.cli.command import Area, Call, DryRun, Limit, Reason
from waypost_console.cli.layout import (
    BAD,
    GOOD,
    REF,
    WARN,
    Cell,
    columns,
    diff,
    done,
    hint,
    joined,
    listing,
    warning,
)
from waypost_console.cli.page_rows import change_rows, finding_rows, report
from waypost_console.cli.shapes import citation_shape, folder_shape, page_shape, whole_shape
from waypost_console.views.display import plain
from waypost_console.views.inputs import not_utf8, text_of, text_of_stdin

# --- The `pages` prefix, and the arguments that its commands share.

area = Area("Pages", prefix="pages", about="Search, write and check the team's markdown pages.")

Name = Annotated[str, typer.Argument(metavar="PAGE", help="Its ref, id, path or title.")]
Tag = Annotated[str | None, typer.Option(metavar="T", help="Only pages with this tag.")]


# --- Where pages are.


@area.command("init")
def init(
    call: Call,
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="By default, knowledge/ in the project.")
    ] = None,
) -> None:
    """Start a page folder with an index page."""
    report(call, call.wp.pages.init(folder))


@area.command("add")
def add(
    call: Call,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder or a vault.")],
    shared: Annotated[bool, typer.Option("--shared", help="For every project.")] = False,
    inherited: Annotated[
        bool, typer.Option("--inherited", help="Read and cite it, but never write there.")
    ] = False,
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="Qualifies its ids, as in NAME:id.")
    ] = "",
    reason: Reason = "",
) -> None:
    """Index a folder of markdown files where it is."""
    if shared and inherited:
        raise InputError("A folder is either shared or inherited. Choose one of the two.")
    chosen = {FolderScope.SHARED: shared, FolderScope.INHERITED: inherited}
    scope = next((scope for scope, given in chosen.items() if given), FolderScope.PROJECT)
    added = call.wp.pages.folders.add(folder, scope=scope, name=name, reason=reason)
    shape = folder_shape(added.folder, call.wp.pages.list())
    findings = call.wp.pages.folders.left_out(added.folder)
    left_out = list(finding_rows(findings))
    headline = f"Indexed {counted(shape['pages'], 'page')} in {added.folder.location}"
    if added.operation:
        call.decided(added.operation, headline, *left_out, **shape)
    else:
        call.answer({"op": None, "refs": [], **shape}, [done(headline), *left_out])
    if unread := [each.path for each in findings if each.severity is Severity.ERROR]:
        raise not_utf8(unread, "The folder was added, and takes in a page as soon as it is saved.")


@area.command("folders")
def folders(call: Call) -> None:
    """List the page folders that this project sees."""
    pages = call.wp.pages.list()
    shapes = [folder_shape(folder, pages) for folder in call.wp.pages.folders.list()]
    cells = (
        (
            plain(each["ref"] or "", REF),
            each["name"],
            each["scope"],
            f"{each['pages']:5,}",
            each["path"],
        )
        for each in shapes
    )
    empty = "No page folder yet. Start one with `waypost pages init`."
    call.answer(shapes, listing(("ref", "name", "scope", "pages", "path"), cells, empty=empty))


@area.command("remove")
def remove(
    call: Call,
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="Its ref, name or path.")],
    reason: Reason = "",
) -> None:
    """Stop searching a folder. Its files stay."""
    operation = call.wp.pages.folders.remove(folder, reason)
    call.decided(operation, f"Removed {operation.changes[0].label}")


# --- Reading pages.

_NONE = "No pages yet. Start with `waypost pages init`, or `waypost pages add DIR`."
_ALL = 10**6
_MOST_NAMED = 3


@area.command("list")
def list_(
    call: Call,
    tag: Tag = None,
    kind: Annotated[str | None, typer.Option(metavar="K", help="Only pages of this kind.")] = None,
) -> None:
    """List the pages of every folder."""
    pages = call.wp.pages.list(tag=tag, kind=kind)
    cells = (
        (
            plain(page.ref, REF),
            joined(page.title, plain("(invalidated)" * page.invalidated, WARN), hint(page.path)),
        )
        for page in pages
    )
    view = listing(("ref", "page"), cells, empty="No page matches." if tag or kind else _NONE)
    call.answer([page_shape(page) for page in pages], view)
    _tell_of_unread(call)


@area.command("search")
def search(
    call: Call,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="A title, a phrase or words.")],
    tag: Tag = None,
    invalidated: Annotated[
        bool, typer.Option("--invalidated", help="Also invalidated pages.")
    ] = False,
    limit: Limit = 10,
) -> None:
    """Search pages alone, by their text and links."""
    hits = call.wp.pages.search(query, limit=limit or _ALL, invalidated=invalidated, tag=tag)
    found = "section line snippet score tier reasons".split()
    call.answer(
        [page_shape(hit.page) | {name: getattr(hit, name) for name in found} for hit in hits],
        columns(row for hit in hits for row in _hit(hit)) if hits else ["No page matches."],
    )
    _tell_of_unread(call)


@area.command("read")
def read(call: Call, name: Name) -> None:
    """Print a page. Its ref and digest go to stderr."""
    whole = call.wp.pages.get(name)
    if not call.as_json:
        streams.tell([hint(f"{whole.ref} {whole.page.path} digest={whole.page.digest}")])
    call.answer(whole_shape(whole), _lines(whole.text))


@area.command("history")
def history(
    call: Call,
    name: Name,
    at: Annotated[
        str | None, typer.Option(metavar="OP", help="Print the text that this operation left.")
    ] = None,
    changed: Annotated[
        bool, typer.Option("--diff", help="Show what each version changed.")
    ] = False,
) -> None:
    """List a page's versions, even after it was deleted.

    `waypost restore REF --to OP` brings one back.
    """
    versions = call.wp.pages.versions
    if at:
        version = versions.get(name, at)
        text = versions.text(version.digest)
        call.answer(asdict(version) | {"text": text}, _lines(text))
        return
    shapes, cells = [], list[tuple[Cell, ...]]()
    for each in versions.list(name):
        hunks = versions.diff(each.previous, each.digest) if changed else ""
        shapes.append(asdict(each) | ({"diff": hunks} if changed else {}))
        what = joined(each.what, each.ref, each.path, hint(each.reason and f"({each.reason})"))
        cells.append((plain(each.op, REF), hint(ago(each.at)), hint(each.actor), what))
        cells += [("", "", "", line) for line in diff(hunks)]
    call.answer(shapes, columns(cells) if cells else ["Its earlier versions were forgotten."])


def _tell_of_unread(call: Call) -> None:
    unread = [each for each in call.wp.pages.left_out() if each.severity is Severity.ERROR]
    streams.tell(warning(f"Left out {each.path}. {each.message}") for each in unread[:_MOST_NAMED])
    if rest := unread[_MOST_NAMED:]:
        streams.tell([hint(f"And {len(rest):,} more, which `waypost pages validate` lists.")])


def _hit(hit: PageHit) -> Iterator[tuple[Cell, Cell, Cell]]:
    page = hit.page
    place = joined(page.title, hit.section if hit.section != page.title else "", by=" › ")
    yield (
        plain(page.ref, REF),
        hint(f"{hit.score:.2f}"),
        joined(place, hint(f"{page.path}:{hit.line}")),
    )
    if hit.snippet:
        yield "", "", hit.snippet
    yield "", "", hint("; ".join(hit.reasons))


def _lines(text: str) -> list[str]:
    return text.removeprefix("\ufeff").splitlines()


# --- Writing pages, and following what others write.


@area.command("apply")
def apply(
    call: Call,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The blocks, or - for stdin.")],
    allow_duplicates: Annotated[
        bool, typer.Option("--allow-duplicates", help="Write a page that is much like another.")
    ] = False,
    dry_run: DryRun = False,
    reason: Reason = "",
) -> None:
    """Write every page in a file of write blocks, or none.

    A block is `---FILE: knowledge/topic.md---`, the page, and `---END FILE---`.
    """
    blocks = text_of_stdin() if str(file) == "-" else text_of(file)
    written = call.wp.pages.apply(
        blocks, reason=reason, allow_duplicates=allow_duplicates, dry_run=dry_run
    )
    report(call, written, dry_run=dry_run)


@area.command("validate")
def validate(
    call: Call,
    strict: Annotated[
        bool, typer.Option("--strict", help="Every page needs an id and a title.")
    ] = False,
    limit: Limit = 25,
) -> None:
    """Check ids, links, sources and invalidations. Exit 1 on an error.

    It prints the errors last, and at most --limit findings of each severity. --json has all.
    """
    findings = call.wp.pages.validate(strict=strict)
    errors, warnings, orphans = (sum(f.severity is s for f in findings) for s in Severity)
    counts = (counted(errors, "error"), counted(warnings, "warning"), counted(orphans, "orphan"))
    summary = f"{counted(len(call.wp.pages.list()), 'page')}: {', '.join(counts)}"
    graded = ([each for each in findings if each.severity is severity] for severity in Severity)
    shown = [each for own in reversed([*graded]) for each in own[: limit or None]]
    more = f"{len(findings) - len(shown):,} more are not shown: --limit 0 lists all."
    rest = [hint(more)] if len(shown) < len(findings) else []
    view = [*finding_rows(shown), *rest, summary if errors else done(summary)]
    call.answer([asdict(finding) for finding in findings], view)
    if errors:
        streams.tell([f"Mend the {counts[0]}, and validate again."])
        raise typer.Exit(1)


@area.command("watch")
def watch(call: Call) -> None:
    """Index pages as they change, until interrupted. With --json, one object a line."""

    def show(changes: Sequence[PageChange]) -> None:
        if call.as_json:
            for change in changes:
                plain_output.write_json_line(asdict(change))
        else:
            first = sum(change.what is Happened.INDEXED for change in changes)
            streams.write([f"Indexed {counted(first, 'page')}."] if first else [])
            streams.write(change_rows(c for c in changes if c.what is not Happened.INDEXED))
        sys.stdout.flush()

    places = ", ".join(folder.location for folder in call.wp.pages.folders.list())
    streams.tell([hint(f"Watching {places or 'for a page folder'}. Ctrl-C stops.")])
    call.wp.pages.watch(threading.Event(), show)


# --- Citations, the source registry and claim ledgers.

Folder = Annotated[str, typer.Option(metavar="NAME", help="The page folder to write in.")]
Status = Annotated[
    ClaimStatus | None,
    typer.Option(metavar="S", case_sensitive=False, help=f"One of {', '.join(ClaimStatus)}."),
]

_STYLES = {Resolved.FOUND: GOOD, Resolved.MISSING: BAD, Resolved.AMBIGUOUS: WARN}
_AMISS = (SourceState.CHANGED, SourceState.GONE)


@area.command("resolve")
def resolve(
    call: Call,
    ids: Annotated[list[str], typer.Argument(metavar="ID", help="Such as handbook:releases.")],
) -> None:
    """Say what each citation means. Exit 1 if one is missing or ambiguous."""
    citations = call.wp.pages.resolve(ids)
    cells = ((plain(each.status, _STYLES[each.status]), _meaning(each)) for each in citations)
    call.answer([citation_shape(each) for each in citations], columns(cells))
    if any(each.status is not Resolved.FOUND for each in citations):
        streams.tell(["Not every citation was found. `waypost pages list --json` has the ids."])
        raise typer.Exit(1)


@area.command("source")
def source(
    call: Call,
    origin: Annotated[str, typer.Argument(metavar="ORIGIN", help="A file or a URL.")],
    name: Annotated[str, typer.Option("--id", metavar="ID", help="What pages cite it by.")] = "",
    title: Annotated[str, typer.Option(metavar="TEXT", help="Its title.")] = "",
    anchor: Annotated[
        list[str] | None, typer.Option(metavar="A", help="A part that can be cited. Repeatable.")
    ] = None,
    folder: Folder = "",
    reason: Reason = "",
) -> None:
    """Register a source, or bring its hash up to date."""
    written = call.wp.pages.sources.add(
        origin, id=name, title=title, anchors=anchor or (), folder=folder, reason=reason
    )
    report(call, written)


@area.command("sources")
def sources(call: Call) -> None:
    """List the sources, and whether their files have changed."""
    found = call.wp.pages.sources.list()
    cells = (
        (plain(s.page.ref, REF), s.page.id, plain(s.state, WARN * (s.state in _AMISS)), s.origin)
        for s in found
    )
    empty = "No sources yet. Register one with `waypost pages source FILE`."
    call.answer(
        [page_shape(each.page) | _without(each, "page") for each in found],
        listing(("ref", "id", "file", "origin"), cells, empty=empty),
    )


@area.command("claim")
def claim(
    call: Call,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The claim, as one sentence.")],
    supports: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A source for it. Repeatable.")
    ] = None,
    contradicts: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A source against it. Repeatable.")
    ] = None,
    status: Status = None,
    ledger: Annotated[str, typer.Option(metavar="NAME", help="The ledger to add to.")] = "ledger",
    folder: Folder = "",
    reason: Reason = "",
) -> None:
    """Add a claim to a ledger, or add sources to one that is there."""
    written = call.wp.pages.claims.add(
        text,
        ledger=ledger,
        supports=supports or (),
        contradicts=contradicts or (),
        status=status,
        folder=folder,
        reason=reason,
    )
    report(call, written)


@area.command("claims")
def claims(
    call: Call,
    ledger: Annotated[str, typer.Argument(metavar="LEDGER", help="One ledger alone.")] = "",
    status: Status = None,
) -> None:
    """List claims with their status and sources."""
    found = call.wp.pages.claims.list(ledger, status=status)
    cells = ((plain(each.ledger.ref, REF), each.status, _claimed(each)) for each in found)
    empty = "No claim matches. Add one with `waypost pages claim TEXT`."
    call.answer(
        [{"ref": c.ledger.ref, "path": c.ledger.path} | _without(c, "ledger") for c in found],
        listing(("ledger", "status", "claim"), cells, empty=empty),
    )


def _meaning(citation: Citation) -> Cell:
    if citation.problem or citation.page is None:
        return citation.problem
    return joined(f"{citation.text}:", plain(citation.page.ref, REF), citation.page.path)


def _claimed(claim: Claim) -> Cell:
    sides = (("for", claim.supports), ("against", claim.contradicts))
    return joined(claim.text, *(hint(f"({side}: {', '.join(ids)})") for side, ids in sides if ids))


def _without(record: object, name: str) -> dict[str, object]:
    return {key: value for key, value in vars(record).items() if key != name}
