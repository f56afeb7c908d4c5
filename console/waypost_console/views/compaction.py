"""A session's pressure, what each strategy would make of it, and what past runs removed."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from rich.text import Text

from waypost import (
    Bucket,
    Compacted,
    CompactionRun,
    Fate,
    Faults,
    PartKind,
    Piece,
    Pressure,
    PressureLevel,
    SessionSummary,
)
from waypost.describe.times import ago
from waypost.text import counted
from waypost_console.views.display import line, plain
from waypost_console.views.document import GAP, Paragraph, Phrases, heading, prose
from waypost_console.views.ink import Ink

_FATES = {
    Fate.KEPT: ("✓", Ink.GOOD),
    Fate.SHORTENED: ("~", Ink.WARNING),
    Fate.CLEARED: ("○", Ink.WARNING),
    Fate.SUMMARIZED: ("≡", Ink.ACCENT),
    Fate.DROPPED: ("✗", Ink.BAD),
}
_SPEAKERS = {PartKind.ASSISTANT: "agent", PartKind.CALL: "call", PartKind.RESULT: "result"}
_BUCKET_OF = {
    PartKind.SYSTEM: Bucket.SYSTEM,
    PartKind.USER: Bucket.USER,
    PartKind.CALL: Bucket.TOOL_CALLS,
    PartKind.RESULT: Bucket.TOOL_RESULTS,
}
_BUCKET_INKS = (Ink.MUTED, Ink.GOOD, Ink.PLAIN, Ink.WARNING, Ink.ACCENT, Ink.BAD)
_LEVELS = {
    PressureLevel.FINE: ("", Ink.PLAIN),
    PressureLevel.RECOMMEND: (" · compact soon", Ink.WARNING),
    PressureLevel.DEMAND: (" · compact now", Ink.BAD),
}


def gauge(
    session: SessionSummary, pressure: Pressure, result: Compacted, faults: Faults, width: int
) -> list[Paragraph]:
    """The bar and its legend. Gaps and order tell the buckets apart, where colour cannot."""
    buckets = _buckets(pressure, result)
    title = Text.assemble(
        (f"{result.before:,} tokens in the messages", Ink.STRONG),
        f" · the window of {pressure.window:,} is {pressure.share:.0%} full",
        _LEVELS[pressure.level],
        (f" · {counted(faults.total, 'context fault')}" if faults.total else "", Ink.WARNING),
        " ",
        line(f"· {session.ref} {session.host} · {session.title}", Ink.MUTED),
    )
    bar, legend, spent = Text(), [], 0
    for bucket, ink in zip(Bucket, _BUCKET_INKS, strict=True):
        if tokens := buckets[bucket]:
            spent += tokens
            if (cells := width * spent // max(pressure.window, buckets.total()) - len(bar)) > 0:
                bar.append("━" * (cells - 1) + "╸", ink)
            legend.append(Text.assemble(("■", ink), (f" {bucket} {tokens:,}", Ink.MUTED)))
    bar.append("·" * (width - len(bar)), Ink.MUTED)
    return [
        Paragraph(title, wrap=False),
        Paragraph(bar, wrap=False),
        Phrases(Text("  ").join(legend)),
    ]


def _buckets(pressure: Pressure, result: Compacted) -> Counter[Bucket]:
    """Counted as the table counts them. What the host's own figure has on top is `system`."""
    buckets = Counter[Bucket]()
    for piece in result.pieces:
        buckets[_BUCKET_OF.get(piece.kind, Bucket.ASSISTANT)] += piece.tokens
    buckets[Bucket.INJECTED] = pressure.buckets[Bucket.INJECTED]
    if pressure.measured:
        buckets[Bucket.SYSTEM] += max(pressure.tokens - buckets.total(), 0)
    return buckets


def comparison(results: Mapping[str, Compacted], chosen: str, limit: int) -> list[Paragraph]:
    room = max(10, *map(len, results))
    heads = (
        f"{f'limit {limit:,}':<{room + 7}}{'tokens':>8}{'kept':>8}{'cleared':>9}{'summarized':>12}"
    )
    rows = [Text(f"{heads}{'dropped':>9}{'user kept':>11}", Ink.MUTED)]
    for name, result in results.items():
        fates = [piece.fate for piece in result.pieces]
        users = [piece.fate for piece in result.pieces if piece.kind is PartKind.USER]
        cleared = fates.count(Fate.CLEARED) + fates.count(Fate.SHORTENED)
        rows.append(
            Text.assemble(
                (
                    f"{'›' if name == chosen else ' '} {name:<{room}}",
                    Ink.HEADING * (name == chosen),
                ),
                ("     " if result.fits else " over", Ink.BAD),
                f"{result.after:>8,}{fates.count(Fate.KEPT):>8,}{cleared:>9,}",
                f"{fates.count(Fate.SUMMARIZED):>12,}{fates.count(Fate.DROPPED):>9,}",
                f"{users.count(Fate.KEPT)} of {len(users)}".rjust(11),
            )
        )
    return [Paragraph(row, wrap=False) for row in rows]


def piece_row(piece: Piece) -> Text:
    mark, ink = _FATES[piece.fate]
    return Text.assemble(
        (f"{mark} {piece.fate:<11}", ink),
        (f"{_SPEAKERS.get(piece.kind, piece.kind):<7}{piece.tokens:>6,}  ", Ink.MUTED),
        line(piece.label, Ink.STRONG if piece.kind is PartKind.USER else Ink.PLAIN),
    )


def piece_card(piece: Piece) -> list[Paragraph]:
    mark, ink = _FATES[piece.fate]
    why = f": {piece.why}" if piece.why else ""
    card = [prose(f"{mark} {piece.fate}{why} · {counted(piece.tokens, 'token')}", ink)]
    if piece.kind in (PartKind.CALL, PartKind.RESULT):
        card.append(prose(piece.label, Ink.MUTED))
    if piece.stand_in:
        card += [*heading("In its place"), prose(piece.stand_in)]
    return [*card, *([GAP] if piece.fate is Fate.KEPT else heading("Original")), *_words(piece)]


def _words(piece: Piece) -> list[Paragraph]:
    """A call's arguments by their names, not as the JSON that they are sent in."""
    try:
        given = json.loads(piece.text) if piece.kind is PartKind.CALL else None
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        return [prose(piece.text)]
    values = {k: "\n".join(map(str, v)) if isinstance(v, list) else v for k, v in given.items()}
    return [
        part for k, v in values.items() for part in (prose(k, Ink.MUTED), prose(str(v), lead="  "))
    ]


def session_row(session: SessionSummary) -> Text:
    facts = f"{session.ref:<5}{ago(session.last_at):<11} {session.host:<12}"
    return Text.assemble(plain(facts, Ink.MUTED), line(session.title))


def run_row(run: CompactionRun) -> Text:
    return Text.assemble(
        (f"{run.ref:<5}{ago(run.at):<11} ", Ink.MUTED),
        (f"{run.before:,} → {run.after:,}  ", Ink.PLAIN if run.fits else Ink.BAD),
        line(f"{run.strategy} · {Path(run.source).name}"),
    )
