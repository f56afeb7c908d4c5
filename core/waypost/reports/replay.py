"""Walks a project's sessions, and lists what each repeated of those before it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlmodel import Session, col, func, select

from waypost.beliefs.detectors.faults import fault
from waypost.beliefs.model import Belief, Kind, Status
from waypost.beliefs.scan import findings
from waypost.events import queries
from waypost.events.model import Event
from waypost.events.vocabulary import TYPED
from waypost.progress import OnProgress
from waypost.refs import RefKind
from waypost.reports.hindsight import Earlier, Hindsight, Sighting
from waypost.reports.model import Case, Measure, Rating, Report
from waypost.reports.records import Records
from waypost.store.sqlite.scratch import scratch_tables
from waypost.store.tables.evidence import BeliefKeyRow, BeliefRow, EventRow
from waypost.text import counted, day, one_line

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
        hindsight = Hindsight(scratch, records.family[0], workspace.settings.beliefs)
        for done, (number, start) in enumerate(starts):
            if on_progress:
                on_progress(done, len(starts))
            hindsight.advance_to(start)
            with workspace.store.read() as db:
                failures, sightings = _read_session(db, number)
                seen = set[tuple[Sort, object]]()
                for sort, event, text, earlier in _recognised(hindsight, failures, sightings):
                    matter = (sort, earlier.candidate.ref if earlier.candidate else earlier.event)
                    if matter not in seen:
                        seen.add(matter)
                        standing = _standing(db, scratch, earlier.candidate, beliefs)
                        first = RefKind.EVENT.ref(earlier.event)
                        is_right = sort is Sort.INSTRUCTION or _cures(earlier.candidate, sightings)
                        yield Repeat(sort, event, text, first, *standing, is_right)
            hindsight.expect(failures, sightings)


def _read_session(db: Session, number: int) -> tuple[list[Event], list[Sighting]]:
    """A model's proposals are left out: they are made afterwards, with hindsight."""
    own = queries.EVENTS.where(queries.EVENT.session_id == number)
    events = queries.fetch(db, own.order_by(queries.EVENT.id))
    failures = [event for event in events if event.failed and event.command and event.signatures]
    return failures, [pair for pair in findings(db, events) if not pair[1].proposal]


def _recognised(
    hindsight: Hindsight, failures: Sequence[Event], sightings: Sequence[Sighting]
) -> Iterator[tuple[Sort, Event, str, Earlier]]:
    for failure in failures:
        if earlier := hindsight.of_failure(failure):
            text = f"`{one_line(failure.command, 80)}`: {one_line(fault(failure), 120)}"
            yield Sort.FAILURE, failure, text, earlier
    asked = [
        (event, finding)
        for event, finding in sightings
        if event.type in TYPED and finding.kind in _INSTRUCTING and not finding.withdraws
    ]
    for (event, finding), earlier in zip(asked, hindsight.of_instructions(asked), strict=True):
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
