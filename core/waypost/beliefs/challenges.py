"""Reasons to doubt a promoted belief. Each is worked out afresh, so new evidence clears it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime

from sqlalchemy import ColumnElement, and_, or_, true
from sqlmodel import Session, delete, select

from waypost.anchors import first_gone
from waypost.beliefs.claims import claim_in
from waypost.beliefs.detectors.faults import is_slip, main_step, setup_fault, spelled, steps_of
from waypost.beliefs.mentions import advised_steps
from waypost.beliefs.model import Belief, Challenge, Doubt, Kind, Status
from waypost.beliefs.wording import Agreement, gist, related
from waypost.events import queries
from waypost.events.loss import Loss
from waypost.events.model import TYPED, Event, Outcome
from waypost.events.queries import EVENT, EVENTS
from waypost.kinds import RefKind
from waypost.shell.analysis import parse_command
from waypost.shell.model import Step
from waypost.store.bulk import delete_among, insert_all, table_of
from waypost.store.columns import chunks, digest
from waypost.store.tables.derived import RunRow
from waypost.text import counted

# --- The consumer that keeps how each command has lately fared, which is what challenges a belief.

_MOST_FAILURES, _MOST_SOUGHT = 12, 30
_TABLE = table_of(RunRow)


@dataclass(slots=True)
class Runs:
    """One command in one project."""

    key: bytes
    last_at: datetime
    passed: int = 0
    """The number of the event in which it last passed."""
    failures: list[int] = field(default_factory=list)
    """The latest since then, oldest first."""


class RunRecord:
    name = "runs"
    version = 1

    def consume(self, db: Session, events: Sequence[Event]) -> None:
        _note_runs(db, [(key, event) for event, _, key in _runs_in(events)])

    def reset(self, db: Session) -> None:
        db.exec(delete(RunRow))

    def mend(self, loss: Loss) -> None:
        """A command is gone over again unless it has passed since, which wipes its slate."""
        db, lost = loss.db, [*_runs_in(loss.events)]
        known = read_runs(db, {key for *_, key in lost})
        due = {key: step for e, step, key in lost if key in known and known[key].passed <= e.id}
        delete_among(db, RunRow.key, due)
        projects = {event.project_id for event, _, key in lost if key in due}
        may_run = or_(*map(_may_run, due.values())) if 0 < len(due) <= _MOST_SOUGHT else true()
        numbers = select(EVENT.id).where(
            EVENT.project_id.in_(projects), EVENT.id <= loss.mark, EVENT.command != "", may_run
        )
        for some in chunks(sorted(db.exec(numbers)) if due else ()):
            events = queries.fetch(db, EVENTS.where(EVENT.id.in_(some)).order_by(EVENT.id))
            _note_runs(db, [(key, event) for event, _, key in _runs_in(events) if key in due])


def _runs_in(events: Iterable[Event]) -> Iterator[tuple[Event, Step, bytes]]:
    commands = (event for event in events if event.command)
    return ((e, step, key_of(e.project_id, step)) for e in commands for step in _judged(e))


def _note_runs(db: Session, ran: Sequence[tuple[bytes, Event]]) -> None:
    known = read_runs(db, {key for key, _ in ran})
    delete_among(db, RunRow.key, known)
    for key, event in ran:
        runs = known.get(key) or known.setdefault(key, Runs(key, event.at))
        if event.at < runs.last_at:
            continue  # an old session that was imported late
        runs.last_at = event.at
        if event.failed:
            runs.failures = [*runs.failures, event.id][-_MOST_FAILURES:]
        else:
            runs.passed, runs.failures = event.id, []
    insert_all(db, RunRow, [asdict(runs) for runs in known.values()])


def _may_run(step: Step) -> ColumnElement[bool]:
    """A step is spelt with the words of its line, so only lines that have them need parsing."""
    words = sorted(set(re.findall("[a-z]{2,20}", spelled(step))), key=len)[-3:]
    return and_(true(), *map(EVENT.command.contains, words))


def key_of(project_id: int, step: Step) -> bytes:
    return digest(project_id, spelled(step))


def read_runs(db: Session, keys: Iterable[bytes]) -> dict[bytes, Runs]:
    queries = (_TABLE.select().where(_TABLE.c.key.in_(some)) for some in chunks(keys))
    rows = (row for query in queries for row in db.connection().execute(query).mappings())
    return {row["key"]: Runs(**row) for row in rows}


def _judged(event: Event) -> Sequence[Step]:
    """A line that passed speaks for all its steps. One that failed speaks only if it had one."""
    steps = steps_of(event)
    if not event.failed:
        return steps
    main = main_step(event)
    return [main] if main and all(s is main or s.text.endswith("activate") for s in steps) else ()


# --- Reasons to doubt a promoted belief. Each is worked out afresh, so new evidence clears it.

SESSIONS_IN_THE_RED = 3
"""A check that finds fault is doing its job, until it has not passed in so many sessions."""

_FINDINGS = re.compile(  # 2 failed; FAIL cart.test.ts; error TS2304; src/a.py:3:1
    r"(?i:\b[1-9]\d* (?:\w+ )?(?:fail\w*|errors?|problems?|issues?|warnings?|offen[sc]es?)\b)"
    r"|\bFAIL|Assertion|error(?:\[| TS)|\w\.\w{1,4}[:(]\d+|(?i:would reformat)"
)
_OCCASION = re.compile(r"When `([^`]+)` fails")
_NOT_ABOUT_A_COMMAND = (Kind.PITFALL, Kind.DECISION, Kind.PROCEDURE)

_Cited = Mapping[str, Event]


@dataclass(frozen=True)
class _Lately:
    """A command's last pass, and its failures since."""

    passed: Event | None = None
    failures: Sequence[Event] = ()


def challenged_by_events(
    db: Session, family: Sequence[int], beliefs: Sequence[Belief]
) -> list[Belief]:
    beliefs = _with_reversals(beliefs)
    promoted = [belief for belief in beliefs if belief.status is Status.PROMOTED]
    fixes = (belief for belief in promoted if belief.kind is Kind.FIX)
    mendable = {signature for fix in fixes for signature in fix.signatures}
    statements = [belief for belief in beliefs if _is_open_statement(belief)]
    reversals = [b for b in beliefs if b.reverses and b.status.is_open and not b.withdrawn]
    quoting = (b for b in (*promoted, *statements, *reversals) if b.verified)
    numbers = (RefKind.EVENT.number(ref) for belief in quoting for ref in belief.evidence)
    cited = {e.ref: e for e in queries.by_number(db, numbers if promoted else ()).values()}
    advised = {belief.ref: _advised(belief, cited) for belief in promoted}
    lately = _read_lately(
        db, family, (s for b in promoted for s in (*advised[b.ref], *_watched(b)))
    )

    def doubts(belief: Belief) -> Iterator[Challenge]:
        if not belief.everywhere:  # what is said in one project is no word on the others
            yield from _reversed(belief, reversals, cited)
            yield from _said_otherwise(belief, statements, cited)
        for step in advised[belief.ref]:
            yield from _fails(belief, step, lately[step], mendable - set(belief.signatures))
            for occasion in _occasion(belief):
                yield from _did_not_help(belief, lately[step], lately[occasion])
        if belief.kind is Kind.PITFALL and belief.withdrawn and not belief.verified:
            yield from (c for step in _watched(belief) for c in _passes(belief, step, lately[step]))

    return [_doubted(b, doubts(b)) if b.status is Status.PROMOTED else b for b in beliefs]


def challenged_by_checkout(beliefs: Sequence[Belief], root: str) -> list[Belief]:
    def doubts(belief: Belief) -> Iterator[Challenge]:
        if gone := first_gone(root, belief.anchors):
            yield Challenge(Doubt.GONE, gone)

    return [_doubted(b, doubts(b)) if b.status.is_held else b for b in beliefs]


def _with_reversals(beliefs: Sequence[Belief]) -> list[Belief]:
    """Each `reverses` names a belief that is in force, or none. A global one yields here alone."""
    leaders = {belief.ref: belief.merged_into or belief.ref for belief in beliefs}
    held = {belief.ref for belief in beliefs if belief.status.is_held}
    exceptions = {b.reverses: b.ref for b in beliefs if b.ref in held and not b.everywhere}

    def placed(belief: Belief) -> Belief:
        if belief.everywhere and belief.ref in held and belief.ref in exceptions:
            return replace(belief, status=Status.SUPERSEDED, superseded_by=exceptions[belief.ref])
        old = leaders.get(belief.reverses, "")
        old = old if old in held and old != belief.ref else ""
        return belief if old == belief.reverses else replace(belief, reverses=old)

    return [*map(placed, beliefs)]


def _reversed(belief: Belief, reversals: Sequence[Belief], cited: _Cited) -> Iterator[Challenge]:
    """Once the operator has stood by it, the same words in a new wording are no news."""
    for other in (other for other in reversals if other.reverses == belief.ref):
        events = [cited[ref] for ref in other.evidence if ref in cited]
        found = min((e.id for e in events if (c := claim_in(e)) and c.reverses), default=0)
        if (
            max(found, *(RefKind.EVENT.number(q.ref) for q in other.quotes))
            > belief.reviewed_through
        ):
            yield _contradicted_by(other)


def _said_otherwise(
    belief: Belief, statements: Sequence[Belief], cited: _Cited
) -> Iterator[Challenge]:
    # What is said for only some paths is an exception.
    statements = [other for other in statements if other.paths in ((), belief.paths)]
    gists = [gist(statement.claim) for statement in statements]
    for other in (statements[n] for n in related(gist(belief.claim), gists, Agreement.OPPOSED)):
        if other.verified:
            quoted = (cited[quote.ref] for quote in other.quotes if quote.ref in cited)
            said = [(event.id, event.at) for event in quoted if event.type in TYPED]
        else:
            latest = max(map(RefKind.EVENT.number, other.evidence), default=0)
            said = [(latest, other.last_seen)] if other.last_seen else []
        if any(_is_news(belief, *moment) for moment in said):
            yield _contradicted_by(other)


def _contradicted_by(other: Belief) -> Challenge:
    return Challenge(Doubt.CONTRADICTED, f"the user said otherwise: {other.claim}", other.ref)


def _advised(belief: Belief, cited: _Cited) -> Sequence[Step]:
    """The commands whose failure would speak against it.

    A model may name one to warn of it, in any language, so its evidence must show that it worked.
    """
    steps = () if belief.kind in _NOT_ABOUT_A_COMMAND else advised_steps(belief.claim)
    if not belief.verified:
        return steps
    runs = [cited[ref] for ref in belief.evidence if ref in cited and cited[ref].command]
    passed, failed = (
        {s.canonical for e in runs if e.outcome is outcome for s in parse_command(e.command).steps}
        for outcome in (Outcome.OK, Outcome.FAILED)
    )
    return [step for step in steps if step.canonical in passed - failed]


def _fails(belief: Belief, step: Step, lately: _Lately, mendable: set[str]) -> Iterator[Challenge]:
    """A failure that another promoted belief knows how to mend is no surprise."""
    news = [e for e in lately.failures if _is_news(belief, e.id, e.at) and not is_slip(e)]
    if not news or mendable.intersection(news[-1].signatures) or step in _occasion(belief):
        return
    last, sessions = news[-1], len({event.session_id for event in news})
    if setup_fault(last) or not _FINDINGS.search(last.output):
        reason = f"`{step.canonical}` failed, and has not passed since"
        yield Challenge(Doubt.FAILS, reason, last.ref)
    elif sessions >= SESSIONS_IN_THE_RED:
        in_a_row = f"has failed in {counted(sessions, 'session')} in a row"
        yield Challenge(Doubt.FAILS, f"`{step.canonical}` {in_a_row}", last.ref)


def _did_not_help(fix: Belief, remedy: _Lately, occasion: _Lately) -> Iterator[Challenge]:
    if (applied := remedy.passed) is None or not _is_news(fix, applied.id, applied.at):
        return
    for failure in occasion.failures:
        follows = failure.session_id == applied.session_id and failure.id > applied.id
        if follows and failure.signatures[:1] == fix.signatures[:1]:
            yield Challenge(Doubt.FAILS, "the fix was applied, and the error stayed", failure.ref)
            return


def _passes(pitfall: Belief, step: Step, lately: _Lately) -> Iterator[Challenge]:
    if (run := lately.passed) and not lately.failures and _is_news(pitfall, run.id, run.at):
        yield Challenge(Doubt.PASSES, f"`{step.canonical}` passes now", run.ref)


def _is_news(belief: Belief, number: int, at: datetime) -> bool:
    """It arrived after the operator last vouched for the belief, and is newer than its evidence."""
    supported_at = belief.last_seen or belief.promoted_at
    return number > belief.reviewed_through and (supported_at is None or at >= supported_at)


def _is_open_statement(belief: Belief) -> bool:
    is_the_users = belief.kind is Kind.PREFERENCE or belief.explicit
    return is_the_users and belief.status.is_open and not belief.withdrawn


def _occasion(belief: Belief) -> Sequence[Step]:
    """The command at whose failure a fix applies."""
    named = belief.kind is Kind.FIX and _OCCASION.match(belief.detected)
    return parse_command(named[1]).steps[-1:] if named else ()


def _watched(belief: Belief) -> Sequence[Step]:
    if belief.kind is Kind.PITFALL:
        return parse_command(belief.command).steps
    return _occasion(belief)


def _read_lately(db: Session, family: Sequence[int], steps: Iterable[Step]) -> dict[Step, _Lately]:
    keys = {step: [key_of(project, step) for project in family] for step in steps}
    runs = read_runs(db, (key for some in keys.values() for key in some))
    events = queries.by_number(db, (n for r in runs.values() for n in (r.passed, *r.failures)))
    lately = dict.fromkeys(keys, _Lately())
    for step, some in keys.items():
        if known := [runs[key] for key in some if key in runs]:
            last = max(known, key=lambda each: each.last_at)
            failures = [events[number] for number in last.failures if number in events]
            lately[step] = _Lately(events.get(last.passed), failures)
    return lately


def _doubted(belief: Belief, doubts: Iterable[Challenge]) -> Belief:
    found = tuple(dict.fromkeys((*belief.challenges, *doubts)))
    return replace(belief, status=Status.CHALLENGED, challenges=found) if found else belief
