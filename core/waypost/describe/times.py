"""How long ago something was. `status` loads this without the store."""

from datetime import UTC, datetime

_SPANS = ((60, 1, "s"), (3600, 60, "m"), (86400, 3600, "h"), (14 * 86400, 86400, "d"))


def now() -> datetime:
    return _clock()


def _clock() -> datetime:
    """The one place where a screen asks the time, for a snapshot to fix."""
    return datetime.now(UTC)


def ago(time: datetime, now: datetime | None = None) -> str:
    """`4s ago`, `3d ago`; from two weeks on, the local date."""
    seconds = ((now or _clock()) - time).total_seconds()
    for below, unit, letter in _SPANS:
        if -60 < seconds < below:
            return f"{max(int(seconds // unit), 0)}{letter} ago"
    return f"{time.astimezone():%Y-%m-%d}"
