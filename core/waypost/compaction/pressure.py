"""How full a session's context window is, and with what."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqlmodel import Session, col, select

from waypost.events import queries
from waypost.events.model import (
    LARGE_WINDOW,
    MODEL_WINDOW,
    RETRACTED,
    TYPED,
    USED,
    WINDOW,
    Event,
    EventType,
    Outcome,
    Retraction,
)
from waypost.events.queries import EVENT, EVENTS
from waypost.store.tables.context import CompactionRow
from waypost.store.tables.evidence import SessionRow
from waypost.text import estimate_tokens

RECOMMEND_AT, DEMAND_AT = 0.65, 0.85

_USUAL_WINDOW = 200_000
_WINDOWS = {"gemini": LARGE_WINDOW}
_MOST_EVENTS = 5000
_LEFT_OUT = re.compile(r"\n… ([\d,]+) characters more\n")


class Bucket(StrEnum):
    SYSTEM = "system"
    USER = "user"
    ASSISTANT = "assistant"
    TOOL_CALLS = "tool calls"
    TOOL_RESULTS = "tool results"
    INJECTED = "injected"


class PressureLevel(StrEnum):
    FINE = "fine"
    RECOMMEND = "recommend"
    DEMAND = "demand"


@dataclass(frozen=True)
class Pressure:
    buckets: Mapping[Bucket, int]
    window: int
    measured: bool = False
    """The total rests on the host's own figure; `system` is then all that no event explains."""

    @property
    def tokens(self) -> int:
        return sum(self.buckets.values())

    @property
    def share(self) -> float:
        return self.tokens / self.window

    @property
    def level(self) -> PressureLevel:
        if self.share >= DEMAND_AT:
            return PressureLevel.DEMAND
        return PressureLevel.RECOMMEND if self.share >= RECOMMEND_AT else PressureLevel.FINE


def session_pressure(db: Session, session_id: int, window: int = 0) -> Pressure:
    """Of the main conversation since its host last compacted it. A `window` of 0 is the host's."""
    events = in_window(db, session_id)
    buckets = dict.fromkeys(Bucket, 0)
    figure: Event | None = None
    explained = 0
    for event in events:
        # The calls of one reply all carry the size of the request before it.
        if (used := event.details.get(USED)) and not (figure and figure.details[USED] == used):
            figure, explained = event, sum(buckets.values())
        for bucket, tokens in _shares(event).items():
            buckets[bucket] += tokens
    estimate = sum(buckets.values())
    if figure:
        total = figure.details[USED] + estimate - explained
    else:
        total = max(estimate - _saved_live(db, events), 0)
    if total < estimate:
        buckets = {bucket: tokens * total // estimate for bucket, tokens in buckets.items()}
    buckets[Bucket.SYSTEM] += total - sum(buckets.values())
    return Pressure(buckets, window or _window(db, session_id), measured=figure is not None)


def in_window(db: Session, session_id: int) -> list[Event]:
    """The events that the agent still has before it, oldest first."""
    main = EVENTS.where(EVENT.session_id == session_id, EVENT.thread == "")
    newest_first = main.order_by(EVENT.at.desc(), EVENT.id.desc())
    for cut in queries.fetch(db, newest_first.where(EVENT.type == EventType.COMPACTION).limit(1)):
        newest_first = newest_first.where(queries.POSITION > (cut.at, cut.id))  # noqa: SIM300
    events = queries.fetch(db, newest_first.limit(_MOST_EVENTS))
    return [
        event for event in reversed(events) if event.details.get(RETRACTED) != Retraction.REWOUND
    ]


def whole_tokens(excerpt: str) -> int:
    """Of the text that an event's excerpt stands for, without unpacking it."""
    tokens, more = estimate_tokens(excerpt), _LEFT_OUT.search(excerpt)
    return tokens + (tokens * int(more[1].replace(",", "")) // len(excerpt) if more else 0)


def _shares(event: Event) -> dict[Bucket, int]:
    text, output = whole_tokens(event.text), whole_tokens(event.output)
    if event.type is EventType.INJECTION:
        # What a tool returned is counted with its call.
        counts = event.details.get("sent", True) and "via" not in event.details
        return {Bucket.INJECTED: text if counts else 0}
    if event.type is EventType.RECALL:
        return {Bucket.TOOL_CALLS: text, Bucket.INJECTED: output}
    if event.type in TYPED:
        return {Bucket.USER: text}
    if not (event.tool or event.command or event.files):
        return {Bucket.ASSISTANT: text + output}
    call = text + estimate_tokens(" ".join((event.tool, event.command, *event.files)))
    if event.type in _WRITTEN and event.outcome is Outcome.OK:
        return {Bucket.TOOL_CALLS: call + output}
    return {Bucket.TOOL_CALLS: call, Bucket.TOOL_RESULTS: output}


_WRITTEN = (EventType.FILE_CREATED, EventType.FILE_MODIFIED)


def _saved_live(db: Session, events: Sequence[Event]) -> int:
    """A live compaction is no event, but the model is sent that much less."""
    if not events:
        return 0
    runs = select(CompactionRow).where(
        CompactionRow.session == events[0].session,
        CompactionRow.live,
        CompactionRow.at >= events[0].at,
    )
    run = db.exec(runs.order_by(col(CompactionRow.id).desc()).limit(1)).first()
    return run.before - run.after if run else 0


def _window(db: Session, session_id: int) -> int:
    """From the whole session, since a compaction does not shrink the window."""
    own = select(EVENT.details).where(EVENT.session_id == session_id, EVENT.thread == "")
    latest = db.exec(own.order_by(EVENT.at.desc(), EVENT.id.desc()).limit(_MOST_EVENTS)).all()
    if told := next((details[WINDOW] for details in latest if details.get(WINDOW)), 0):
        return int(told)
    figures = [details for details in latest if details.get(USED)]
    implied = figures[0].get(MODEL_WINDOW) if figures else None
    if implied or any(details[USED] > _USUAL_WINDOW for details in figures):
        return LARGE_WINDOW
    host = db.exec(select(SessionRow.host).where(SessionRow.id == session_id)).first()
    return _WINDOWS.get(host or "", _USUAL_WINDOW)
