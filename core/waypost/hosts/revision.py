"""Corrects stored events by what their transcript says of them later.

A hook, or an import halfway through a session, cannot know that a turn will be rewound, and a hook
may not know who wrote a prompt. The events keep their words; only their details change.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import islice
from uuid import uuid4

from sqlmodel import Session, col, func, select, update

from waypost.beliefs.detectors.proposals import cited_by
from waypost.beliefs.scan import BeliefScan, findings
from waypost.events import deduplicate, facets, queries
from waypost.events.deduplicate import TWIN
from waypost.events.jsonl import Json
from waypost.events.model import (
    BOOKKEEPING,
    RETRACTED,
    TYPED,
    Actor,
    Channel,
    Cue,
    Draft,
    Event,
    EventType,
    Retraction,
)
from waypost.events.preparation import corrects
from waypost.events.queries import EVENT, EVENTS
from waypost.events.workspace import Workspace
from waypost.hosts.transcripts import Log
from waypost.store.bulk import delete_among
from waypost.store.columns import chunks
from waypost.store.tables.bookkeeping import ArrivalRow
from waypost.store.tables.derived import ConsumerRow, DigestRow, ExperienceRow
from waypost.store.tables.evidence import EventRow, SessionRow
from waypost.store.tables.memories import AMENDED, IndexMarkRow
from waypost.work.experience import ExperienceRecord
from waypost.work.projector import Projector

# --- Changes the details of stored events, and with them what was derived from those events.

_BY_SESSION = ((Projector(), DigestRow), (ExperienceRecord(), ExperienceRow))


def amend(db: Session, details: Mapping[int, Json]) -> bool:
    """Returns whether all is up to date. If not, the next `catch_up` finishes it."""
    events = queries.by_number(db, details)
    sessions = sorted({event.session_id for event in events.values() if event.session_id})
    taught = _taught(db, sessions)
    for event in events.values():
        kind = _type_with(event, details[event.id])
        if kind is not event.type and event.id <= _mark(db, facets.FacetIndex.name):
            facets.recount(db, event, kind)
        changed = update(EventRow).values(details=details[event.id], type=kind.value)
        db.exec(changed.where(EVENT.id == event.id))
    # Nothing else would tell the hook's cache: no event is new, and no mark moves.
    for project in {event.project_id for event in events.values()}:
        db.merge(IndexMarkRow(name=f"{AMENDED}{project}", mark=uuid4().hex))
    for consumer, table in _BY_SESSION:
        delete_among(db, table.session_id, sessions)
        consumer.consume(db, _read_by(db, consumer.name, sessions))
        db.flush()
    # A belief adds up many sessions in their order, so the scan starts again, but only if it must.
    state = db.get(ConsumerRow, BeliefScan.name)
    if state and (_taught(db, sessions) != taught or _is_cited(db, events)):
        state.version = 0
        db.add(state)
    return not state or state.version > 0


def _type_with(event: Event, details: Json) -> EventType:
    is_correction = event.type in TYPED and corrects(event.text, details)
    return EventType.USER_CORRECTION if is_correction else event.type


def _taught(db: Session, sessions: Collection[int]) -> list[object]:
    found = findings(db, _read_by(db, BeliefScan.name, sessions))
    return [
        (event.id, replace(finding, evidence=()), [cited.id for cited in finding.evidence])
        for event, finding in found
    ]


def _is_cited(db: Session, events: Mapping[int, Event]) -> bool:
    projects = {event.project_id for event in events.values()}
    proposals = EVENTS.where(EVENT.project_id.in_(projects), EVENT.type == EventType.PROPOSAL)
    return any(number in events for one in queries.fetch(db, proposals) for number in cited_by(one))


def _read_by(db: Session, consumer: str, sessions: Collection[int]) -> list[Event]:
    read = EVENTS.where(EVENT.session_id.in_(sessions), EVENT.id <= _mark(db, consumer))
    return queries.fetch(db, read.order_by(EVENT.id))


def _mark(db: Session, consumer: str) -> int:
    state = db.get(ConsumerRow, consumer)
    return state.mark if state else 0


# --- Corrects stored events by what their transcript says of them later.

_DRAFTS_AT_ONCE = 200
_OPENING = 300


@dataclass(frozen=True, slots=True)
class _Told:
    """What a transcript says of one event of its main conversation."""

    keys: tuple[bytes, ...]
    at: datetime
    is_rewound: bool
    cue: str


@dataclass
class _Corrections:
    """What one transcript says of one session."""

    erases: bool
    told: list[_Told] = field(default_factory=list)
    typed: set[str] = field(default_factory=set)
    not_typed: set[str] = field(default_factory=set)


class Reviser:
    """Pass each transcript's drafts through `follow`, and `finish` once they are stored."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._accounts: list[tuple[str, str, _Corrections]] = []
        self._passed: set[bytes] = set()
        with workspace.store.read() as db:
            self._newest = db.exec(select(func.max(EVENT.id))).one() or 0

    def follow(self, log: Log, drafts: Iterable[Draft]) -> Iterator[Draft]:
        accounts: dict[str, _Corrections] = {}
        for draft in self._under_known_keys(iter(drafts)):
            if draft.session not in accounts:
                accounts[draft.session] = _Corrections(log.erases)
                self._accounts.append((draft.host, draft.session, accounts[draft.session]))
            account = accounts[draft.session]
            if draft.type is EventType.USER_MESSAGE:
                openings = account.not_typed if draft.actor is Actor.HOST else account.typed
                openings.add(draft.text[: _OPENING * 2])
                if draft.actor is Actor.HOST:
                    continue
            if not (draft.echo or draft.thread):
                cue, is_rewound = draft.details.get("cue", ""), RETRACTED in draft.details
                account.told.append(_Told(tuple(_keys(draft)), draft.at, is_rewound, cue))
            yield draft

    def finish(self) -> bool:
        """Returns whether it changed anything of which the listeners are yet to be told."""
        store, is_news = self._workspace.store, False
        for host, session, account in self._accounts:
            with store.read() as db:
                events = self._stored(db, host, session, account)
                changes = (
                    self._changes(events, _matched(db, account.told), account) if events else {}
                )
            if changes:
                with store.write() as db:
                    is_news = amend(db, changes)
        return is_news

    def _under_known_keys(self, drafts: Iterator[Draft]) -> Iterator[Draft]:
        """One that is stored under an alias goes by that, and its own key is remembered."""
        while some := list(islice(drafts, _DRAFTS_AT_ONCE)):
            asked = [key for draft in some if draft.aliases for key in _keys(draft)]
            known: dict[bytes, int | None] = {}
            if asked:
                with self._workspace.store.read() as db:
                    known = deduplicate.known(db, asked)
            for draft in some:
                keys = _keys(draft)
                arrived = [key for key in keys if key in known or key in self._passed]
                best = min(arrived, key=lambda key: known.get(key) == TWIN, default=None)
                if best and keys[best] != draft.key and not draft.echo:
                    yield replace(draft, echo=True)
                    draft.key = keys[best]
                if not draft.echo:
                    self._passed.add(best or next(iter(keys)))
                yield draft

    def _stored(self, db: Session, host: str, session: str, account: _Corrections) -> list[Event]:
        """In their order. Nothing, if all of them have just come from this reading as they are."""
        name = self._workspace.redactor.name(session)
        ids = db.exec(select(SessionRow.id).where(SessionRow.name == name, SessionRow.host == host))
        own = (
            EVENT.session_id.in_(ids.all()),
            EVENT.channel.in_((Channel.HOOK, Channel.TRANSCRIPT)),
            EVENT.type.not_in(sorted(BOOKKEEPING)),
        )
        first = db.exec(select(func.min(EVENT.id)).where(*own)).one() or 0
        if first > self._newest and not any(told.is_rewound for told in account.told):
            return []
        return queries.fetch(db, EVENTS.where(*own).order_by(EVENT.at, EVENT.id))

    def _changes(
        self, events: Sequence[Event], matched: dict[int, _Told], account: _Corrections
    ) -> dict[int, Json]:
        """The details that each event should have, where it has others."""
        clean = self._workspace.redactor.text
        not_typed, typed = (
            {_opening(clean(text)) for text in texts} if account.not_typed else set()
            for texts in (account.not_typed, account.typed)
        )
        disowned = {
            event.id
            for event in events
            if event.type in TYPED and _opening(event.text) in not_typed - typed
        }
        others = [event for event in events if event.id not in disowned]
        rewound = _rewound(others, matched, account)
        changes = {}
        for event in events:
            details = dict(event.details)
            if event.id in disowned or details.get(RETRACTED) == Retraction.NOT_TYPED:
                details[RETRACTED] = Retraction.NOT_TYPED.value
            elif event.id in rewound:
                details[RETRACTED] = Retraction.REWOUND.value
            else:
                details.pop(RETRACTED, None)
            # A hook sees that a prompt cut in, and not that the person had stopped the agent.
            told = matched.get(event.id)
            if told and told.cue in (Cue.INTERRUPT, Cue.REJECTION) and event.type in TYPED:
                details["cue"] = told.cue
            if details != event.details:
                changes[event.id] = details
        return changes


def _rewound(events: Sequence[Event], matched: dict[int, _Told], account: _Corrections) -> set[int]:
    """What the transcript does not show, such as a subagent's work, goes with its turn."""
    prompts = [event.id for event in events if event.type in TYPED]
    shown = [number for number, prompt in enumerate(prompts) if prompt in matched]
    erased = set(prompts[: shown[-1]]) if shown and account.erases else set()
    # An older copy of the transcript does not know of the rewind, and so cannot undo it.
    is_current = bool(prompts) and prompts[-1] in matched
    found, turn_is_rewound, threads = set[int](), False, dict[str, bool]()
    for event in events:
        was_rewound = event.details.get(RETRACTED) == Retraction.REWOUND
        if event.thread:
            is_rewound = threads.setdefault(event.thread, turn_is_rewound)
        elif told := matched.get(event.id):
            is_rewound = told.is_rewound
        elif event.type in TYPED:
            is_rewound = was_rewound or event.id in erased
        elif account.told and (account.erases or event.channel is Channel.HOOK):
            is_rewound = turn_is_rewound
        else:
            is_rewound = was_rewound
        if is_rewound or (was_rewound and not is_current):
            found.add(event.id)
        turn_is_rewound = turn_is_rewound if event.thread else event.id in found
    return found


def _matched(db: Session, told: Sequence[_Told]) -> dict[int, _Told]:
    """By the number of its event: the one that it made, or the hook's that it was a twin of."""
    by_key, matched = {key: one for one in told for key in one.keys}, {}
    twins = defaultdict(list)
    arrivals = select(ArrivalRow.key, ArrivalRow.likeness, ArrivalRow.event_id)
    for keys in chunks(by_key):
        for key, likeness, number in db.exec(arrivals.where(col(ArrivalRow.key).in_(keys))):
            if number:
                matched[number] = by_key[key]
            elif number == TWIN:
                twins[likeness].append(by_key[key])
    live = defaultdict(list)
    reports = select(ArrivalRow.likeness, EVENT.id, EVENT.at).where(
        EVENT.id == ArrivalRow.event_id, ArrivalRow.channel == Channel.HOOK
    )
    for some in chunks(twins):
        same = reports.where(col(ArrivalRow.likeness).in_(some)).order_by(EVENT.id)
        for likeness, number, at in db.exec(same):
            live[likeness].append((number, at))
    for likeness, events in live.items():
        alike = sorted(twins[likeness], key=lambda one: one.at)
        if len(alike) == len(events):
            matched |= {number: one for (number, _), one in zip(events, alike, strict=True)}
        else:
            matched |= {_nearest(events, one.at): one for one in alike}
    return matched


def _nearest(events: Sequence[tuple[int, datetime]], at: datetime) -> int:
    return min(events, key=lambda event: abs(event[1] - at))[0]


def _keys(draft: Draft) -> dict[bytes, str]:
    """Its own first, each by the form in which it is stored."""
    named = (draft, *(replace(draft, key=alias) for alias in draft.aliases))
    return {deduplicate.key_of(one, Channel.TRANSCRIPT): one.key for one in named}


def _opening(text: str) -> str:
    return text[:_OPENING].strip()
