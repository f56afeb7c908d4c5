"""Reading under a standing yes: this person's new sessions, once they end, within the day's cap."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace

from sqlmodel import Session, col, func, select

from waypost.beliefs.proposing import Proposals
from waypost.distill import models, planning, prompt, reviews
from waypost.distill.consent import Consent, Consents
from waypost.distill.digests import Unread
from waypost.distill.following import OVER_AFTER
from waypost.distill.models import ChatModel, TooLongError
from waypost.distill.planning import DistillPlan
from waypost.distill.run import NAME, Run, is_paused
from waypost.distill.standing import check_still_allowed, is_in_first, resting_of
from waypost.errors import QuotaError, RefusedError, StoreError
from waypost.events import attempts
from waypost.events.coordinator import Coordinator
from waypost.events.journal import Journal
from waypost.events.queries import EVENT
from waypost.events.vocabulary import EventType
from waypost.events.workspace import Workspace
from waypost.store.tables.evidence import SessionRow
from waypost.text import estimate_tokens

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
            cause = attempts.cause_of(error, workspace.redactor)
            attempts.logger.warning("%s failed: %s", NAME, cause)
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

    def _plan(self, sessions: Sequence[Unread]) -> DistillPlan:
        """As much as the day has room to read and to merge, or the queue would never get it."""
        workspace, consent = self._workspace, self._consent
        if not (sessions or consent.owes_merging):
            return DistillPlan()
        whole = planning.plan_of(workspace, sessions)
        left = workspace.settings.distill.daily_tokens - consent.used(_now(workspace))
        for taken in range(len(whole.digests), 0, -1):
            plan = replace(whole, digests=whole.digests[:taken])
            if plan.input_tokens + plan.output_tokens <= left:
                return plan
        if consent.owes_merging and (merging := planning.plan_of(workspace, ())):
            return merging
        self._owe_merging(False)
        return replace(whole, digests=whole.digests[:1]) if whole.digests else DistillPlan()

    def _due(self) -> Iterator[Unread]:
        """The latest first. One with nothing to send is let go, until it is captured again."""
        workspace, family = self._workspace, self._workspace.family
        over = []
        for name in self._consent.live:
            with workspace.store.read() as db:
                session = _number_of(db, name, family)
                if session and not self._is_over(db, session):
                    continue
            found = next(reviews.unread(workspace.store, [session])) if session else None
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

    def _is_covered(self, session: Unread) -> bool:
        """Resuming a session that an import brought does not agree to sending that import."""
        workspace = self._workspace
        if not any(planning.packer(workspace).whole_parts([session])):
            return False
        with workspace.store.read() as db:
            imported = select(EVENT.id).where(
                EVENT.session_id == session.session_id, col(EVENT.import_id).is_not(None)
            )
            brought = set(db.exec(imported))
        past = replace(session, events=[e for e in session.events if e.id in brought])
        return not past.events or is_in_first(self._consent, past)

    def _let_go(self, name: tuple[str, str], seen: Unread | None) -> None:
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
