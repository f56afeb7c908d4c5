"""Reading under a standing yes: this person's new sessions, once they end, within the day's cap."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, delete, func, select, update

from waypost.beliefs.proposing import Proposals
from waypost.distill import digests, models, prompt, run
from waypost.distill.chat import ChatModel, TooLongError
from waypost.distill.digests import UnreadSession
from waypost.distill.run import NAME, DistillPlan, Run, is_paused
from waypost.distill.standing import Consent, Consents, check_still_allowed, is_in_first, resting_of
from waypost.errors import QuotaError, RefusedError, StoreError
from waypost.events import coordinator
from waypost.events.coordinator import ConsumerHealth, Coordinator, cause_of, logger
from waypost.events.journal import Journal
from waypost.events.model import Channel, EventType
from waypost.events.outside import EveryTurns
from waypost.events.queries import EVENT
from waypost.events.workspace import Workspace
from waypost.store.tables.bookkeeping import OutletRow, ReviewRow
from waypost.store.tables.evidence import SessionRow
from waypost.text import estimate_tokens

# --- The model as a consumer: which live sessions are due, and how it is faring.
#
# Its mark only notices sessions that grew. They stay watched until all of them is read, so a
# failure skips nothing. Imports are not followed: nobody has agreed to what they would cost.

OVER_AFTER = timedelta(minutes=30)
"""A host that is killed, and OpenCode always, reports no end of a session."""

_ID = (0, NAME)  # of no one project
_LIVE = (Channel.HOOK.value, Channel.RECORD.value)
_ENDS_A_TURN = (EventType.ASSISTANT_MESSAGE, EventType.SESSION_END, EventType.SESSION_START)


class Following:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._store = workspace.store

    def request(self) -> None:
        """A command never waits for a model. This only makes sure that there is a mark."""
        if self._workspace.settings.distill.auto and not self._is_on():
            with self._store.write() as db:
                if db.get(OutletRow, _ID) is None:
                    db.add(OutletRow(project_id=_ID[0], name=NAME, mark=_end_of_stream(db)))

    def heed_setting(self) -> None:
        """Once it is turned off, turning it on again starts from then."""
        if not self._workspace.settings.distill.auto and self._is_on():
            with self._store.write() as db:
                db.exec(delete(OutletRow).where(col(OutletRow.project_id) == _ID[0]))
                db.exec(update(ReviewRow).values(watched=False))
        self.request()

    def health(self) -> Sequence[ConsumerHealth]:
        with self._store.read() as db:
            if not self._workspace.settings.distill.auto or not (state := db.get(OutletRow, _ID)):
                return []
            waiting = select(func.count()).where(
                col(ReviewRow.watched),
                EVENT.session_id == ReviewRow.session_id,
                EVENT.id > ReviewRow.through,
                EVENT.id <= state.mark,
            )
            unseen = select(func.count()).where(*_live_after(state.mark))
            lag = db.exec(waiting).one() + db.exec(unseen).one()
        return [ConsumerHealth(NAME, lag, state.failures, state.last_error, outside=True)]

    def has_request(self) -> bool:
        """Only the end of a turn is one, so a busy agent's tool calls use up no patience."""
        with self._store.read() as db:
            if (state := db.get(OutletRow, _ID)) is None:
                return False
            ends = select(EVENT.id).where(*_live_after(state.mark), EVENT.type.in_(_ENDS_A_TURN))
            return db.exec(ends.limit(1)).first() is not None

    def due(self, *, flush: bool) -> dict[int, list[UnreadSession]]:
        """Take one request, and return what is to be read for it, by project."""
        with self._store.write() as db:
            if (state := db.get(OutletRow, _ID)) is None:
                return {}
            grown = select(EVENT.session_id).where(*_live_after(state.mark)).distinct()
            for session_id in db.exec(grown).all():
                digests.review_of(db, session_id).watched = True
            state.mark = _end_of_stream(db)
            if not (flush or coordinator.takes_its_turn(state)):
                return {}
            watched = select(SessionRow.id, SessionRow.project_id).where(
                col(ReviewRow.watched), ReviewRow.session_id == SessionRow.id
            )
            projects = dict(db.exec(watched).all())
        due = defaultdict(list)
        for session in digests.unread(self._store, projects):
            if flush or self._is_ripe(session):
                due[projects[session.session_id]].append(session)
        return due

    def release(self, sessions: Sequence[UnreadSession]) -> None:
        """Stop watching these until they grow."""
        with self._store.write() as db:
            for session in sessions:
                digests.review_of(db, session.session_id).watched = False

    def note(self, failure: str) -> None:
        with self._store.write() as db:
            if (state := db.get(OutletRow, _ID)) and failure:
                coordinator.note_failure(state, failure)
            elif state:
                coordinator.note_success(state)

    def _is_ripe(self, session: UnreadSession) -> bool:
        quiet_since = self._workspace.clock() - OVER_AFTER
        is_over = all(event.at < quiet_since for event in session.events)
        return is_over or EveryTurns(self._workspace.settings.distill.turns)(session.events)

    def _is_on(self) -> bool:
        with self._store.read() as db:
            return db.get(OutletRow, _ID) is not None


def _live_after(mark: int) -> tuple[ColumnElement[bool], ...]:
    # `+ 0` keeps the planner off the sessions' index: the new rows are at the table's end.
    return (EVENT.id > mark, (EVENT.session_id + 0).is_not(None), EVENT.channel.in_(_LIVE))


def _end_of_stream(db: Session) -> int:
    return db.exec(select(func.max(EVENT.id))).one() or 0


_BOUNDS = (EventType.SESSION_START, EventType.USER_MESSAGE, EventType.SESSION_END)
_INSTRUCTIONS, _SMALLEST_DIGEST = 2000, 500
_WRAPPING = 12
"""The tags that a command gets around its role."""
_DIGESTS_A_DAY = 4
"""At the least. A call that merges may be as large as three, and has to fit in a day too."""


class Background:
    """One project's. It is made for one look."""

    def __init__(self, workspace: Workspace, coordinator: Coordinator, consent: Consent) -> None:
        self._workspace = _within_the_cap(workspace.at(consent.checkout))
        self._coordinator = coordinator
        self._consents, self._consent = Consents(workspace.home), consent
        self._resting = resting_of(workspace, consent)

    def read(self, *, flush: bool) -> bool:
        """True if it got somewhere, so that it is worth looking again."""
        workspace, settings = self._workspace, self._workspace.settings.distill
        if not self._consent.holds_in(workspace):
            self._consents.withdraw(self._consent.project)
            return False
        if self._consent.is_overruled_by(settings) or not settings.daily_tokens:
            return False
        if self._resting.is_on and not flush:
            return False
        try:
            return not is_paused(workspace) and self._read()
        except (RefusedError, StoreError):
            return False  # it was withdrawn or paused meanwhile, or the store is away
        except Exception as error:  # noqa: BLE001 - the boundary: `doctor` shows it
            cause = cause_of(error, workspace.redactor)
            logger.warning("%s failed: %s", NAME, cause)
            self._resting.after_failure(cause.removeprefix("ModelError: "))
            return False

    def _read(self) -> bool:
        workspace = self._workspace
        if not (plan := self._plan(list(self._due()))):
            return False
        model = models.model_of(self._consent.choice, workspace.settings.distill, workspace.home)
        metered = _Metered(workspace, self._consents, self._consent.project, model)
        self._owe_merging(True)
        proposals = Proposals(workspace, Journal(workspace, self._coordinator))
        result = Run(workspace, proposals, metered).through(plan, metered.check)
        if result.failed:
            self._resting.after_failure(result.failed[-1].error)
        elif result.paused:
            self._resting.for_quota(result.paused, result.resets_in)
        else:
            self._resting.end()
            self._owe_merging(False)
        return bool(result.tokens_sent) and not (result.failed or result.paused or result.left)

    def _plan(self, sessions: Sequence[UnreadSession]) -> DistillPlan:
        """As much as the day has room to read and to merge, or the queue would never get it."""
        workspace, consent = self._workspace, self._consent
        if not (sessions or consent.owes_merging):
            return DistillPlan()
        whole = run.plan_of(workspace, sessions)
        left = workspace.settings.distill.daily_tokens - consent.used(_now(workspace))
        for taken in range(len(whole.digests), 0, -1):
            plan = replace(whole, digests=whole.digests[:taken])
            if plan.input_tokens + plan.output_tokens <= left:
                return plan
        if consent.owes_merging and (merging := run.plan_of(workspace, ())):
            return merging
        self._owe_merging(False)
        return replace(whole, digests=whole.digests[:1]) if whole.digests else DistillPlan()

    def _due(self) -> Iterator[UnreadSession]:
        """The latest first. One with nothing to send is let go, until it is captured again."""
        workspace, family = self._workspace, self._workspace.family
        over = []
        for name in self._consent.live:
            with workspace.store.read() as db:
                session = _number_of(db, name, family)
                if session and not self._is_over(db, session):
                    continue
            found = next(digests.unread(workspace.store, [session])) if session else None
            if found and self._is_covered(found):
                over.append(found)
            else:
                self._let_go(name, found)
        yield from sorted(over, key=lambda each: each.events[-1].at, reverse=True)

    def _is_over(self, db: Session, session: int) -> bool:
        own = EVENT.session_id == session
        last = db.exec(select(func.max(EVENT.at)).where(own)).one()
        bounds = select(EVENT.type).where(own, EVENT.thread == "", EVENT.type.in_(_BOUNDS))
        bound = db.exec(bounds.order_by(EVENT.at.desc(), EVENT.id.desc()).limit(1)).first()
        is_silent = last is None or last < self._workspace.clock() - OVER_AFTER
        return is_silent or bound == EventType.SESSION_END

    def _is_covered(self, session: UnreadSession) -> bool:
        """Resuming a session that an import brought does not agree to sending that import."""
        workspace = self._workspace
        if not any(run.packer(workspace).whole_parts([session])):
            return False
        with workspace.store.read() as db:
            imported = select(EVENT.id).where(
                EVENT.session_id == session.session_id, col(EVENT.import_id).is_not(None)
            )
            brought = set(db.exec(imported))
        past = replace(session, events=[e for e in session.events if e.id in brought])
        return not past.events or is_in_first(self._consent, past)

    def _let_go(self, name: tuple[str, str], seen: UnreadSession | None) -> None:
        family = self._workspace.family
        with self._consents.changing(self._consent.project) as consent:
            with self._workspace.store.read() as db:
                own = EVENT.session_id == (_number_of(db, name, family) or 0)
                last = db.exec(select(func.max(EVENT.id)).where(own)).one() or 0
            known = max([seen.after, *(event.id for event in seen.events)]) if seen else 0
            if consent and last <= known:
                consent.live.discard(name)

    def _owe_merging(self, owes: bool) -> None:
        with self._consents.changing(self._consent.project) as consent:
            if consent:
                consent.owes_merging = owes


class _Metered:
    """A model that is sent nothing beyond the yes or the cap. Its replies count once they come."""

    at_once = 1

    def __init__(
        self, workspace: Workspace, consents: Consents, project: int, model: ChatModel
    ) -> None:
        self.name = model.name
        self.stop = getattr(model, "stop", None)
        self._workspace, self._consents, self._project = workspace, consents, project
        self._model = model

    def check(self, *_: int) -> None:
        check_still_allowed(self._consents.get(self._project), self._model)

    def ask(self, text: str) -> str:
        sent = estimate_tokens(prompt.ROLE + text) + _WRAPPING
        at = self._reserve(sent)
        try:
            reply = self._model.ask(text)
        except QuotaError:
            self._settle(at, sent, 0)
            raise
        self._settle(at, sent, sent + estimate_tokens(reply))
        return reply

    def _reserve(self, tokens: int) -> float:
        """Before the call, so that one that fails or is killed has counted too."""
        cap, now = self._workspace.settings.distill.daily_tokens, _now(self._workspace)
        if tokens > cap:
            raise TooLongError(
                f"One call needs {tokens:,} tokens, and a day has {cap:,}. "
                "Raise distill.daily_tokens, or run `waypost distill`."
            )
        with self._consents.changing(self._project) as given:
            consent = check_still_allowed(given, self._model)
            if consent.used(now) + tokens > cap:
                raise QuotaError("The day's tokens are used up, so the rest waits.")
            consent.spend(now, tokens)
        return now

    def _settle(self, at: float, reserved: int, used: int) -> None:
        with self._consents.changing(self._project) as consent:
            if consent and (at, reserved) in consent.spent:
                consent.spent[consent.spent.index((at, reserved))] = (at, used)


def _within_the_cap(workspace: Workspace) -> Workspace:
    """With digests so small that a session larger than the cap is read over several days."""
    settings = workspace.settings.distill
    size = max((settings.daily_tokens - _INSTRUCTIONS) // _DIGESTS_A_DAY, _SMALLEST_DIGEST)
    smaller = settings.model_copy(update={"digest_tokens": min(size, settings.digest_tokens)})
    other = copy(workspace)
    other.settings = workspace.settings.model_copy(update={"distill": smaller})
    return other


def _number_of(db: Session, name: tuple[str, str], family: Sequence[int]) -> int | None:
    query = select(SessionRow.id).where(SessionRow.host == name[0], SessionRow.name == name[1])
    return db.exec(query.where(col(SessionRow.project_id).in_(family))).first()


def _now(workspace: Workspace) -> float:
    return workspace.clock().timestamp()
