"""Walks a project's sessions, and lists what each repeated of those before it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from heapq import heappop, heappush
from itertools import count

from sqlmodel import Session, col, func, select

from waypost.beliefs.assembly import assemble
from waypost.beliefs.detectors.faults import fault
from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.gates import gates_for
from waypost.beliefs.model import Belief, Kind, Status
from waypost.beliefs.scan import Known, Tally, findings
from waypost.events import queries
from waypost.events.model import TYPED, Event
from waypost.kinds import RefKind
from waypost.progress import OnProgress
from waypost.reports.model import Case, Measure, Rating, Records, Report
from waypost.settings.model import BeliefSettings
from waypost.store.sqlite.file import scratch_tables
from waypost.store.tables.bookkeeping import BeliefKeyRow
from waypost.store.tables.evidence import BeliefRow, EventRow
from waypost.text import counted, day, one_line

# --- What Waypost would have known at each moment, learned again in the order of time.
#
# The real detectors and tally run over tables in memory, so nothing in the store changes.

Sighting = tuple[Event, Finding]


@dataclass(frozen=True)
class Earlier:
    """What came before one repeat."""

    event: int
    """The number of the event in which it first happened."""
    candidate: Belief | None
    """What the review queue then had about it. Its ref is the replay's own."""


class ReplayState:
    def __init__(self, scratch: Session, project_id: int, policy: BeliefSettings) -> None:
        self._scratch, self._project_id, self._policy = scratch, project_id, policy
        self._ahead: list[tuple[datetime, int, Event, Finding | None]] = []
        self._order = count()
        self._first_failure: dict[str, int] = {}
        self._now = datetime.min  # noqa: DTZ901 - nothing is known, so it is never compared

    def expect(self, failures: Iterable[Event], sightings: Iterable[Sighting]) -> None:
        """These become known as their time comes. Sessions overlap, so that is not at once."""
        for event, finding in (*((failure, None) for failure in failures), *sightings):
            heappush(self._ahead, (event.at, next(self._order), self._own(event), finding))

    def advance_to(self, moment: datetime) -> None:
        found: list[Sighting] = []
        while self._ahead and self._ahead[0][0] < moment:
            *_, event, finding = heappop(self._ahead)
            if finding:
                found.append((event, finding))
            else:
                for signature in event.signatures:
                    self._first_failure.setdefault(signature, event.id)
        if found:
            tally = Tally(self._scratch, found)
            for sighting in found:
                tally.add(*sighting)
            tally.save()
            self._scratch.expire_all()
            self._now = moment
            vars(self).pop("_queue", None)

    def of_failure(self, failure: Event) -> Earlier | None:
        """A candidate fits as a hook's hint does: by any signature."""
        fitting = (b for b in self._queue.values() if {*b.signatures} & {*failure.signatures})
        candidate = min(fitting, key=lambda belief: not belief.passes_every_gate, default=None)
        first = self._first_failure.get(fault(failure))
        if candidate and not first:
            first = RefKind.EVENT.number(candidate.evidence[0])
        return Earlier(first, candidate) if first else None

    def of_instructions(self, sightings: Sequence[Sighting]) -> list[Earlier | None]:
        tally = Tally(self._scratch, ())
        return [self._earlier(tally.known(self._own(e), finding)) for e, finding in sightings]

    def _earlier(self, known: Known | None) -> Earlier | None:
        return Earlier(known.first_event, self._queue.get(known.belief_id or 0)) if known else None

    @cached_property
    def _queue(self) -> Mapping[int, Belief]:
        """By number, best first."""
        return {
            RefKind.BELIEF.number(belief.ref): replace(
                belief, gates=gates_for(belief, self._policy, opposed=(), same=())
            )
            for belief in assemble(self._scratch, [self._project_id], self._now)
        }

    def _own(self, event: Event) -> Event:
        """Projects that were merged since learn as one."""
        is_own = event.project_id == self._project_id
        return event if is_own else replace(event, project_id=self._project_id)


_INSTRUCTING = (Kind.PREFERENCE, Kind.CONVENTION)


class Sort(StrEnum):
    FAILURE = "failure"
    INSTRUCTION = "instruction"


@dataclass(frozen=True)
class Repeat:
    """Something that happened in an earlier session, happening again. Once for each session."""

    sort: Sort
    event: Event
    text: str
    first: str
    warning: Belief | None
    """The candidate that was in the queue when the session began, as it was worded then."""
    today: str
    """That candidate's ref in the store, if it still is one."""
    is_borne_out: bool
    """The warning would have been right: its cure is the one that the session went on to find."""

    @property
    def was_warned(self) -> bool:
        return bool(self.warning) and self.is_borne_out


def replay(records: Records, on_progress: OnProgress | None = None) -> Report:
    with records.workspace.store.read() as db:
        starts = _session_starts(db, records.family)
    repeats = list(_repeats(records, starts, on_progress))
    warned = [repeat for repeat in repeats if repeat.was_warned]
    ready = sum(r.warning.passes_every_gate for r in warned if r.warning)
    failures, instructions = (_warned_of(sort, repeats) for sort in Sort)
    return Report(
        "replay",
        "Replay",
        Rating.UNKNOWN if not repeats else Rating.GOOD if warned else Rating.ATTENTION,
        f"{len(warned):,} of {counted(len(repeats), 'repeat')} in "
        f"{counted(len(starts), 'session')} would rightly have been warned of."
        if repeats
        else f"Nothing repeats from one to another of {counted(len(starts), 'session')}.",
        [
            Measure("sessions", "Sessions", len(starts)),
            Measure("repeated_failures", "Repeated failures", failures.out_of or 0),
            failures,
            Measure("repeated_instructions", "Repeated instructions", instructions.out_of or 0),
            instructions,
            Measure("past_every_gate", "Warnings then past every gate", ready, len(warned)),
        ],
        [_case(r) for r in sorted(repeats, key=lambda r: (not r.was_warned, r.sort, r.event.at))],
        "A warning supposes that you had promoted the candidate before that session began."
        if warned
        else "",
    )


def _session_starts(db: Session, family: Sequence[int]) -> Sequence[tuple[int, datetime]]:
    start = func.min(EventRow.at)
    sessions = select(EventRow.session_id, start).where(col(EventRow.project_id).in_(family))
    session = col(EventRow.session_id)
    rows = db.exec(sessions.group_by(session).order_by(start, session))
    return [(number, at) for number, at in rows if number]


def _repeats(
    records: Records, starts: Sequence[tuple[int, datetime]], on_progress: OnProgress | None
) -> Iterator[Repeat]:
    workspace, beliefs = records.workspace, {belief.ref: belief for belief in records.beliefs}
    with scratch_tables() as scratch:
        state = ReplayState(scratch, records.family[0], workspace.settings.beliefs)
        for done, (number, start) in enumerate(starts):
            if on_progress:
                on_progress(done, len(starts))
            state.advance_to(start)
            with workspace.store.read() as db:
                failures, sightings = _read_session(db, number)
                seen = set[tuple[Sort, object]]()
                for sort, event, text, earlier in _recognised(state, failures, sightings):
                    matter = (sort, earlier.candidate.ref if earlier.candidate else earlier.event)
                    if matter not in seen:
                        seen.add(matter)
                        standing = _standing(db, scratch, earlier.candidate, beliefs)
                        first = RefKind.EVENT.ref(earlier.event)
                        is_right = sort is Sort.INSTRUCTION or _cures(earlier.candidate, sightings)
                        yield Repeat(sort, event, text, first, *standing, is_right)
            state.expect(failures, sightings)


def _read_session(db: Session, number: int) -> tuple[list[Event], list[Sighting]]:
    """A model's proposals are left out: they are made afterwards, with hindsight."""
    own = queries.EVENTS.where(queries.EVENT.session_id == number)
    events = queries.fetch(db, own.order_by(queries.EVENT.id))
    failures = [event for event in events if event.failed and event.command and event.signatures]
    return failures, [pair for pair in findings(db, events) if not pair[1].proposal]


def _recognised(
    state: ReplayState, failures: Sequence[Event], sightings: Sequence[Sighting]
) -> Iterator[tuple[Sort, Event, str, Earlier]]:
    for failure in failures:
        if earlier := state.of_failure(failure):
            text = f"`{one_line(failure.command, 80)}`: {one_line(fault(failure), 120)}"
            yield Sort.FAILURE, failure, text, earlier
    asked = [
        (event, finding)
        for event, finding in sightings
        if event.type in TYPED and finding.kind in _INSTRUCTING and not finding.withdraws
    ]
    for (event, finding), earlier in zip(asked, state.of_instructions(asked), strict=True):
        if earlier:
            yield Sort.INSTRUCTION, event, one_line(finding.claim, 200), earlier


def _cures(candidate: Belief | None, sightings: Sequence[Sighting]) -> bool:
    """Whether this session got past the same error by the same command."""
    return candidate is not None and any(
        found.command == candidate.command and {*found.signatures} & {*candidate.signatures}
        for _, found in sightings
    )


def _standing(
    db: Session, scratch: Session, candidate: Belief | None, beliefs: Mapping[str, Belief]
) -> tuple[Belief | None, str]:
    """The warning and its ref today. What the operator rejected or forgot warns of nothing."""
    if candidate is None:
        return None, ""
    number = RefKind.BELIEF.number(candidate.ref)
    keys = scratch.exec(select(BeliefKeyRow.key).where(BeliefKeyRow.belief_id == number).limit(50))
    filed = select(BeliefRow).join(BeliefKeyRow, col(BeliefKeyRow.belief_id) == BeliefRow.id)
    rows = db.exec(
        filed.where(col(BeliefKeyRow.key).in_(keys.all())).order_by(col(BeliefRow.id))
    ).all()
    known = [beliefs[ref] for row in rows if (ref := RefKind.BELIEF.ref(row.id)) in beliefs]
    today = [beliefs.get(belief.merged_into or "", belief) for belief in known]
    if any(row.forgotten for row in rows) or any(b.status is Status.REJECTED for b in today):
        return None, ""
    return candidate, today[0].ref if today else ""


def _warned_of(sort: Sort, repeats: Sequence[Repeat]) -> Measure:
    own = [repeat for repeat in repeats if repeat.sort is sort]
    return Measure(f"{sort}s_warned", "  warned of", sum(r.was_warned for r in own), len(own))


def _case(repeat: Repeat) -> Case:
    event, warning = repeat.event, repeat.warning
    session = RefKind.SESSION.ref(event.session_id or 0)
    note = f"{day(event.at)} in {session}, first in {repeat.first}"
    if warning:
        note += f". {' '.join(filter(None, ('Warning', repeat.today)))}: {warning.claim}"
    unwarned = "with a warning that was not borne out" if warning else "with no warning"
    group = f"Repeated {repeat.sort}s, {'warned of' if repeat.was_warned else unwarned}"
    refs = tuple(filter(None, (session, repeat.first, repeat.today)))
    return Case(event.ref, group, repeat.text, note, refs)
