"""Candidates that are true, but not worth the operator's time beside the others."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import timedelta

from sqlmodel import Session, col, select

from waypost.beliefs.detectors.commands import job_of
from waypost.beliefs.detectors.together import tallies_behind
from waypost.beliefs.model import Kind, Status
from waypost.store.bulk import chunks
from waypost.store.tables.decided import VerdictRow
from waypost.store.tables.derived import CandidateRow

STALE_AFTER = timedelta(days=30)
"""A command that has not been run for so long, while another did its job, has been replaced."""
LEAST_SHARE_TOGETHER = 0.7

_IN_PLAY = (Status.CANDIDATE, Status.PROMOTED, Status.SNOOZED)
_UNEXPLAINED = re.compile(r"`[^`]+` keeps failing")

Rows = Mapping[int, CandidateRow]


def overshadowed(db: Session, candidates: Rows, verdicts: Mapping[int, VerdictRow]) -> set[int]:
    """The numbers of undecided beliefs to leave out. One that was turned down hides no other."""
    in_play = {
        number: row
        for number, row in candidates.items()
        if row.listed and (number not in verdicts or verdicts[number].status in _IN_PLAY)
    }
    hidden = {*_second_commands(in_play), *_explained(in_play), *_together_by_chance(db, in_play)}
    return hidden - verdicts.keys() - {verdict.merged_into for verdict in verdicts.values()}


def _second_commands(candidates: Rows) -> Iterator[int]:
    """One command for each job: the project's own task, else the tool that is used most."""
    jobs = defaultdict(list)
    for number, row in candidates.items():
        if row.kind == Kind.COMMAND and row.topic and (job := job_of(row.command)):
            jobs[job.purpose, job.folder].append((number, row, job))
    broken = {row.command for row in candidates.values() if _UNEXPLAINED.match(row.claim)}
    for every in jobs.values():
        rivals = [rival for rival in every if rival[1].command not in broken] or every
        yield from (number for number, *_ in every if all(number != n for n, *_ in rivals))
        latest = max(row.last_seen for _, row, _ in rivals)
        standing = {
            number: (
                latest - row.last_seen < STALE_AFTER,
                _sessions(row) * (2 if job.is_task else 1),
                row.reinforcements - row.setbacks,
                -number,
            )
            for number, row, job in rivals
        }
        for number, _, job in rivals:
            if any(standing[n] > standing[number] and other.covers(job) for n, _, other in rivals):
                yield number


def _explained(candidates: Rows) -> Iterator[int]:
    """That a command keeps failing adds nothing to its fix, or to its being flaky."""
    bare = {n: row for n, row in candidates.items() if _UNEXPLAINED.match(row.claim) and row.topic}
    known = {
        signature
        for number, row in candidates.items()
        if number not in bare
        for signature in row.signatures[:1]
    }
    return (number for number, row in bare.items() if known.intersection(row.signatures[:1]))


def _together_by_chance(db: Session, candidates: Rows) -> Iterator[int]:
    """Two files that are edited in most sessions meet often without belonging together."""
    pairs = {n: topics for n, row in candidates.items() if (topics := tallies_behind(row.topic))}
    projects = {candidates[number].project_id for number in pairs}
    edited_in: dict[tuple[int, str], int] = {}
    for some in chunks({topic for topics in pairs.values() for topic in topics}):
        rows = select(CandidateRow).where(
            col(CandidateRow.project_id).in_(projects), col(CandidateRow.topic).in_(some)
        )
        edited_in |= {(row.project_id, row.topic): _sessions(row) for row in db.exec(rows)}
    for number, topics in pairs.items():
        row = candidates[number]
        busiest = max(edited_in.get((row.project_id, topic), 0) for topic in topics)
        if _sessions(row) < LEAST_SHARE_TOGETHER * busiest:
            yield number


def _sessions(row: CandidateRow) -> int:
    return len(row.sessions) + row.earlier_sessions
