"""The consumer that runs the detectors over new events, and adds findings up into candidates."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from functools import partial

from sqlmodel import Session, col, delete, func, select

from waypost.beliefs import sightings
from waypost.beliefs.detectors import listed
from waypost.beliefs.detectors.finding import LOOKBACK, Finding
from waypost.beliefs.detectors.instructions import reversals
from waypost.beliefs.detectors.proposals import cited_by, proposed
from waypost.beliefs.model import Kind
from waypost.beliefs.wording import Agreement, gist, overlap, related, take_one_side
from waypost.events import queries
from waypost.events.loss import Loss
from waypost.events.model import TYPED, Event, EventType
from waypost.events.queries import EVENT, EVENTS
from waypost.limits import fitted
from waypost.store.bulk import insert_all, insert_missing, table_of
from waypost.store.columns import chunks, digest
from waypost.store.tables.bookkeeping import BeliefKeyRow
from waypost.store.tables.derived import CandidateRow, SightingRow
from waypost.store.tables.evidence import BeliefRow
from waypost.text import one_line

# --- Adds findings up into candidates, and keeps each candidate under the ref that it first had.

LONGEST_CLAIM = 400
MOST_EVIDENCE = 24
MOST_SESSIONS = 100
REMEMBERED = 1000
"""How many of the latest worded findings wait, unlisted, to be said again."""

_TABLE = table_of(CandidateRow)
_RULES = {Kind.PREFERENCE.value, Kind.CONVENTION.value, Kind.PROCEDURE.value, Kind.DECISION.value}


@dataclass(slots=True)
class _CandidateDraft:
    """A `CandidateRow` in the making: a batch touches one many times, and the ORM is slow."""

    id: int
    project_id: int
    kind: str
    topic: str
    gist: str
    claim: str
    first_seen: datetime
    last_seen: datetime
    belief_id: int | None = None
    listed: bool = False
    typed: bool = False
    proposed: str = ""
    proposal: int = 0
    strength: float = 0.0
    explicit: bool = False
    command: str = ""
    reinforcements: int = 0
    signatures: list[str] = field(default_factory=list)
    sessions: list[int] = field(default_factory=list)
    earlier_sessions: int = 0
    evidence: list[int] = field(default_factory=list)
    unfiled_keys: list[str] = field(default_factory=list)


_COLUMNS = [column.name for column in fields(_CandidateDraft)]


@dataclass(frozen=True)
class Known:
    first_event: int
    belief_id: int | None


@dataclass
class _Pool:
    """A project's worded candidates, oldest first."""

    ids: list[int] = field(default_factory=list)
    gists: list[str] = field(default_factory=list)
    listed: set[int] = field(default_factory=set)


class Tally:
    """One batch's changes to the candidates."""

    def __init__(self, db: Session, found: Sequence[tuple[Event, Finding]]) -> None:
        self._db = db
        self._open: dict[int, _CandidateDraft] = {}
        self._by_topic: dict[tuple[int, str], _CandidateDraft | None] = {}
        self._by_belief: dict[int, _CandidateDraft] = {}
        self._pools: dict[int, _Pool] = {}
        self._last_id = db.exec(select(func.max(CandidateRow.id))).one() or 0
        self._new_keys: dict[bytes, int] = {}
        self._filed = _filed_beliefs(db, found)

    def add(self, event: Event, finding: Finding) -> None:
        if finding.withdraws:
            self._withdraw(event, finding)
            return
        keys = keys_of(event, finding)
        candidate = self._candidate_for(event, finding, keys)
        if finding.proposal:
            _take_proposal(candidate, finding)
        else:
            _reinforce(candidate, event, finding)
        if not candidate.listed and len(candidate.sessions) >= finding.listed_from:
            self._list(candidate)
        if candidate.belief_id is None:
            known = candidate.unfiled_keys
            known += [key.hex() for key in keys if key.hex() not in known][
                : MOST_EVIDENCE - len(known)
            ]
        else:
            self._file(keys, candidate.belief_id)

    def known(self, event: Event, finding: Finding) -> Known | None:
        """What a finding would add to. Asking changes nothing."""
        found = self._saying_the_same(event, finding, _topic(finding), _words(finding))
        return Known(found.evidence[0], found.belief_id) if found and found.evidence else None

    def save(self) -> None:
        for some in chunks(self._open):
            self._db.connection().execute(_TABLE.delete().where(_TABLE.c.id.in_(some)))
        kept = self._open.values()
        insert_all(self._db, CandidateRow, [{n: getattr(c, n) for n in _COLUMNS} for c in kept])
        keys = [{"key": key, "belief_id": number} for key, number in self._new_keys.items()]
        insert_missing(self._db, BeliefKeyRow, keys)

    def _withdraw(self, event: Event, finding: Finding) -> None:
        if finding.replaces:
            candidate = self._of_belief(finding.replaces)
        else:
            candidate = self._saying_the_same(event, finding, _topic(finding), _words(finding))
        if candidate:
            candidate.listed = False
            if not candidate.topic:
                self._pool(candidate.project_id).listed.discard(candidate.id)

    def _of_belief(self, number: int) -> _CandidateDraft | None:
        return self._by_belief.get(number) or self._load(belief_id=number)

    def _candidate_for(self, event: Event, finding: Finding, keys: list[bytes]) -> _CandidateDraft:
        """The ref that this place or topic once had comes first; only then do words count."""
        topic, words = _topic(finding), _words(finding)
        belief_id = next((self._filed[key] for key in keys if key in self._filed), None)
        belief_id = belief_id or finding.replaces or None
        if belief_id is not None:
            found = self._of_belief(belief_id)
        elif finding.reverses:
            found = None
        else:
            found = self._saying_the_same(event, finding, topic, words)
        return found or self._create(event, finding, topic, words, belief_id)

    def _saying_the_same(
        self, event: Event, finding: Finding, topic: str, words: str
    ) -> _CandidateDraft | None:
        if topic:
            return self._with_topic(event.project_id, topic)
        found = self._with_words(event.project_id, words)
        if not found and finding.proposal:
            return self._found_in(event, finding, words)
        return found

    def _with_topic(self, project_id: int, topic: str) -> _CandidateDraft | None:
        if topic and (project_id, topic) not in self._by_topic:
            self._by_topic[project_id, topic] = self._load(project_id=project_id, topic=topic)
        return self._by_topic.get((project_id, topic))

    def _with_words(self, project_id: int, words: str) -> _CandidateDraft | None:
        pool = self._pool(project_id)
        oldest = len(pool.ids) - REMEMBERED
        for index in related(words, pool.gists, Agreement.SAME):
            if index >= oldest or pool.ids[index] in pool.listed:
                return self._by_id(pool.ids[index])
        return None

    def _found_in(self, cited: Event, proposal: Finding, words: str) -> _CandidateDraft | None:
        """The candidate that a rule made of the same event, if the proposal is about the same."""
        listed = select(CandidateRow.id, CandidateRow.evidence).where(
            CandidateRow.project_id == cited.project_id, col(CandidateRow.listed).is_(True)
        )
        citing = {number for number, evidence in self._db.exec(listed) if cited.id in evidence}
        best, most = None, 1
        for candidate in map(self._by_id, sorted({*citing, *self._open})):
            is_a_rules = candidate.listed and (candidate.typed or candidate.topic)
            if is_a_rules and cited.id in candidate.evidence and _is_of_a_kind(candidate, proposal):
                theirs = gist(candidate.claim)
                shared, fewer, _ = overlap(words, theirs)
                agrees = candidate.topic or take_one_side(words, theirs)
                if shared > max(most, fewer) and agrees:
                    best, most = candidate, shared
        return best

    def _by_id(self, number: int) -> _CandidateDraft:
        found = self._open.get(number) or self._load(id=number)
        assert found is not None
        return found

    def _pool(self, project_id: int) -> _Pool:
        if project_id not in self._pools:
            worded = select(CandidateRow.id, CandidateRow.gist, CandidateRow.listed).where(
                CandidateRow.project_id == project_id, CandidateRow.topic == ""
            )
            latest = worded.order_by(col(CandidateRow.id).desc()).limit(REMEMBERED)
            listed = worded.where(col(CandidateRow.listed).is_(True))
            rows = sorted({*self._db.exec(latest), *self._db.exec(listed)})
            self._pools[project_id] = _Pool(
                [row[0] for row in rows], [row[1] for row in rows], {r[0] for r in rows if r[2]}
            )
        return self._pools[project_id]

    def _load(self, **where: object) -> _CandidateDraft | None:
        query = _TABLE.select().filter_by(**where).order_by(_TABLE.c.id).limit(1)
        row = self._db.connection().execute(query).mappings().first()
        if row is None:
            return None
        stored = _CandidateDraft(**{name: row[name] for name in _COLUMNS})
        return self._track(self._open.get(stored.id, stored))

    def _create(
        self, event: Event, finding: Finding, topic: str, words: str, belief_id: int | None
    ) -> _CandidateDraft:
        self._last_id += 1
        project_id = event.project_id
        created = _CandidateDraft(
            self._last_id, project_id, finding.kind.value, topic, words, "", event.at, event.at
        )
        created.belief_id = belief_id
        if not topic:
            pool = self._pool(project_id)
            pool.ids.append(created.id)
            pool.gists.append(words)
        elif not self._with_topic(project_id, topic):
            self._by_topic[project_id, topic] = created
        return self._track(created)

    def _track(self, candidate: _CandidateDraft) -> _CandidateDraft:
        self._open[candidate.id] = candidate
        if candidate.belief_id is not None:
            self._by_belief[candidate.belief_id] = candidate
        return candidate

    def _list(self, candidate: _CandidateDraft) -> None:
        """A candidate gets its ref when it first becomes worth showing."""
        if candidate.belief_id is None:
            belief = BeliefRow(project_id=candidate.project_id)
            self._db.add(belief)
            self._db.flush()
            candidate.belief_id = belief.id
        candidate.listed = True
        self._file([bytes.fromhex(key) for key in candidate.unfiled_keys], candidate.belief_id)
        candidate.unfiled_keys = []
        self._track(candidate)
        if not candidate.topic:
            self._pool(candidate.project_id).listed.add(candidate.id)

    def _file(self, keys: list[bytes], belief_id: int) -> None:
        for key in keys:
            if key not in self._filed:
                self._filed[key] = self._new_keys[key] = belief_id


def belief_of(db: Session, finding: Finding) -> int | None:
    """The number of the belief that a tallied finding went to; None while it is unlisted."""
    filed = db.get(BeliefKeyRow, keys_of(finding.evidence[0], finding)[0])
    return filed.belief_id if filed else None


def _reinforce(candidate: _CandidateDraft, event: Event, finding: Finding) -> None:
    # The user's words come before the agent's, which the policy `auto` must never promote.
    typed = finding.evidence[0].type in TYPED
    is_better = (typed, finding.strength) > (candidate.typed, candidate.strength)
    if not candidate.claim or is_better:
        candidate.kind, candidate.strength = finding.kind.value, finding.strength
        candidate.typed = typed
        candidate.claim = one_line(finding.claim, LONGEST_CLAIM)
        candidate.command = finding.command
        candidate.signatures = list(finding.signatures)
    candidate.explicit |= finding.explicit
    # Evidence from several sessions says more than the same thing ten times in one.
    if _count(candidate, event) or len(candidate.evidence) < MOST_EVIDENCE // 4:
        _cite(candidate, [source.id for source in finding.evidence])


def _count(candidate: _CandidateDraft, event: Event) -> bool:
    """One more sighting. Returns whether it is in a session that had none."""
    candidate.reinforcements += 1
    candidate.first_seen = min(candidate.first_seen, event.at)
    candidate.last_seen = max(candidate.last_seen, event.at)
    is_new_session = event.session_id not in candidate.sessions
    if is_new_session and event.session_id is not None:
        candidate.sessions.append(event.session_id)
        if len(candidate.sessions) > MOST_SESSIONS:
            del candidate.sessions[0]
            candidate.earlier_sessions += 1
    return is_new_session


def _cite(candidate: _CandidateDraft, events: Sequence[int]) -> None:
    cited = list(dict.fromkeys([*candidate.evidence, *events]))
    half = MOST_EVIDENCE // 2
    candidate.evidence = cited[:half] + cited[half:][-half:]


def _take_proposal(candidate: _CandidateDraft, proposal: Finding) -> None:
    """The latest wording stands. A decision keeps the claim that it was made on."""
    claim = one_line(proposal.claim, LONGEST_CLAIM)
    if not candidate.claim:
        candidate.claim = claim
    if proposal.replaces or _is_of_a_kind(candidate, proposal):
        candidate.kind = proposal.kind.value
        candidate.proposed, candidate.proposal = claim, proposal.proposal
    candidate.strength = max(candidate.strength, proposal.strength)
    if not candidate.signatures:
        candidate.command, candidate.signatures = proposal.command, list(proposal.signatures)
    for event in proposal.evidence:
        if event.session_id not in candidate.sessions:  # it adds nothing to one that is counted
            _count(candidate, event)
    _cite(candidate, [event.id for event in proposal.evidence])


def _is_of_a_kind(candidate: _CandidateDraft, proposal: Finding) -> bool:
    """A fact needs no word of the user's behind it, so it may not reword a preference."""
    return candidate.kind == proposal.kind or {candidate.kind, proposal.kind.value} <= _RULES


def _topic(finding: Finding) -> str:
    return fitted(_whole_topic(finding))


def _whole_topic(finding: Finding) -> str:
    return finding.topic and f"{finding.kind.value} {finding.topic}"


def _words(finding: Finding) -> str:
    return "" if finding.topic else gist(finding.wording or finding.claim)


def _filed_beliefs(db: Session, found: Sequence[tuple[Event, Finding]]) -> dict[bytes, int]:
    """By their keys. A session that went to another project leaves its beliefs behind."""
    projects = {key: pair[0].project_id for pair in found for key in keys_of(*pair)}
    rows = select(BeliefKeyRow.key, BeliefRow.id, BeliefRow.project_id).where(
        BeliefRow.id == BeliefKeyRow.belief_id
    )
    filed = {}
    for some in chunks(projects):
        for key, number, project_id in db.exec(rows.where(col(BeliefKeyRow.key).in_(some))).all():
            if project_id == projects[key]:
                filed[key] = number
            else:
                db.delete(db.get_one(BeliefKeyRow, key))
                db.flush()
    return filed


def keys_of(event: Event, finding: Finding) -> list[bytes]:
    place = digest("place", event.id, finding.kind.value, finding.part)
    topic = _whole_topic(finding)
    return [place, digest("topic", event.project_id, topic)] if topic else [place]


# --- The consumer that runs the detectors over new events.

MOST_TURNS = 200
"""How many of the user's messages back an instruction can be taken back."""

_NOT_EVIDENCE = (EventType.INJECTION, EventType.RECALL, EventType.PROPOSAL, EventType.READING)


class BeliefScan:
    name = "beliefs"
    version = listed.VERSION

    def consume(self, db: Session, events: Sequence[Event]) -> None:
        _add_up(db, list(findings(db, events)))

    def reset(self, db: Session) -> None:
        for table in (CandidateRow, SightingRow):
            db.exec(delete(table))

    def mend(self, loss: Loss) -> None:
        """A detector only looks back, so what followed a loss in its session is scanned again.

        A candidate adds up many sessions in their order, so all are added up again if that differs.
        """
        db, before = loss.db, sightings.load(loss.db)
        now = {
            number: own
            for number, own in before.items()
            if loss.numbers.isdisjoint([number, *(n for one in own for n in one["evidence"])])
        }
        for session, first in loss.sessions.items():
            later = loss.left_of(session, after=first)
            for event in later:
                now.pop(event.id, None)
            now |= sightings.packed(findings(db, later))
        if now != before:
            self.reset(db)
            for some in chunks(sorted(now)):
                _add_up(db, list(sightings.unpacked(db, {n: now[n] for n in some})))


def _add_up(db: Session, found: Sequence[tuple[Event, Finding]]) -> None:
    tally = Tally(db, found)
    for event, finding in found:
        tally.add(event, finding)
    tally.save()
    sightings.save(db, sightings.packed(found))


def findings(db: Session, events: Sequence[Event]) -> Iterator[tuple[Event, Finding]]:
    threads: dict[tuple[int, str], deque[Event | None]] = {}
    for event in events:
        # A proposal is a sighting where its evidence is, not in the session that made it.
        cited = cited_by(event)
        if cited and (claimed := proposed(event, queries.by_number(db, cited))):
            yield claimed.evidence[0], claimed
        if event.session_id is None:
            continue
        thread = (event.session_id, event.thread)
        if thread not in threads:
            # One that does not stand keeps its place, so that batches make no difference.
            earlier = queries.thread_before(db, event, LOOKBACK)
            threads[thread] = deque((one if one.stands else None for one in earlier), LOOKBACK)
        stands = event.stands
        if stands and event.type not in _NOT_EVIDENCE:
            before = tuple(filter(None, threads[thread]))
            for detect in listed.DETECTORS:
                yield from ((event, finding) for finding in detect(event, before))
            taken_back = reversals(event, partial(_typed_before, db, event))
            yield from ((event, finding) for finding in taken_back)
        threads[thread].append(event if stands else None)


def _typed_before(db: Session, event: Event) -> list[Event]:
    typed = EVENTS.where(
        EVENT.session_id == event.session_id,
        EVENT.thread == event.thread,
        EVENT.type.in_(TYPED),
        EVENT.id < event.id,
    )
    latest = queries.fetch(db, typed.order_by(EVENT.id.desc()).limit(MOST_TURNS))
    return [earlier for earlier in reversed(latest) if earlier.stands]
