"""The one route by which recorded text reaches a screen, in the console and on the command line."""

from datetime import UTC, datetime

from rich.style import Style
from rich.text import Text

from waypost import Belief, Challenge, Event
from waypost.text import one_line, printable

_SPANS = ((60, 1, "s"), (3600, 60, "m"), (86400, 3600, "h"), (14 * 86400, 86400, "d"))


def plain(text: str, style: str | Style = "") -> Text:
    """Shown as it reads: never taken for markup, and with no escape code left in it."""
    return Text(printable(text), style=style)


def line(text: str, style: str | Style = "", limit: int = 1000) -> Text:
    """The same on one line, cut where it meets the edge."""
    return Text(one_line(text, limit), style=style, no_wrap=True, overflow="ellipsis")


def ago(time: datetime, now: datetime | None = None) -> str:
    """`4s ago`, `3d ago`; from two weeks on, the local date."""
    seconds = ((now or datetime.now(UTC)) - time).total_seconds()
    for below, unit, letter in _SPANS:
        if -60 < seconds < below:
            return f"{max(int(seconds // unit), 0)}{letter} ago"
    return f"{time.astimezone():%Y-%m-%d}"


def local(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M:%S}"


def delivery(injection: Event) -> str:
    """`brief`, or `hint, previewed and not sent`."""
    kind = injection.details.get("kind", "text")
    return f"{kind}" if injection.details.get("sent", True) else f"{kind}, previewed and not sent"


def challenge_in_words(challenge: Challenge) -> str:
    return f"{challenge.reason} ({challenge.ref})" if challenge.ref else challenge.reason


def circumstances(belief: Belief) -> list[str]:
    """What sets a belief apart, beyond its status."""
    until = f" until {local(belief.ended_at)[:10]}" if belief.ended_at else ""
    others = ", ".join(belief.also_in)
    notes = (
        f"in force from {local(belief.promoted_at)[:10]}{until}" if belief.promoted_at else "",
        f"superseded by {belief.superseded_by}" if belief.superseded_by else "",
        "holds in every project" if belief.everywhere else "",
        f"also said in {others}, so it could be global" if others else "",
        *(f"{passage.file} says it already" for passage in belief.said_in),
    )
    return [note for note in notes if note]
