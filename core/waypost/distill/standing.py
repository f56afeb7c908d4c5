"""`wp.distiller.standing`: this project's standing yes, and the first reading that it covers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import ceil

from sqlmodel import col, select

from waypost.distill import models, planning, reviews
from waypost.distill.consent import Consent, Consents, named_in
from waypost.distill.digests import Unread
from waypost.distill.models import ChatModel, ModelChoice
from waypost.distill.planning import DistillPlan
from waypost.distill.resting import Resting
from waypost.distill.run import AT_ONCE
from waypost.errors import InputError, RefusedError
from waypost.events.model import Event
from waypost.events.queries import EVENT
from waypost.events.workspace import Workspace
from waypost.files import short_key
from waypost.fingerprint import fingerprint

FIRST_READING = 60
"""The most digests that one yes covers: some 300 sessions."""
_WRITTEN_A_SECOND, _SECONDS_TO_START = 50, 20


@dataclass(frozen=True)
class Offer:
    """What a standing yes would cover."""

    model: ChatModel
    plan: DistillPlan
    """The first reading."""
    daily_tokens: int

    @property
    def is_to_a_host(self) -> bool:
        return isinstance(self.model, models.HostModel)

    @property
    def minutes(self) -> int:
        """Roughly, for a hosted model."""
        plan = self.plan
        rounds = ceil(len(plan.digests) / AT_ONCE) + plan.merging_calls
        each = _SECONDS_TO_START + plan.output_tokens / max(plan.calls, 1) / _WRITTEN_A_SECOND
        return ceil(rounds * each / 60)


@dataclass(frozen=True)
class Allowance:
    """How a standing yes is faring."""

    model: str
    used: int
    """Tokens in the last 24 hours."""
    daily_tokens: int
    waiting: int
    """New sessions that are not read yet, ended or not."""
    paused: str = ""
    trouble: str = ""
    """Why nothing is read, if that will not pass by itself."""


class StandingYes:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._consents = Consents(workspace.home)

    @property
    def choice(self) -> ModelChoice | None:
        """The reader that is allowed, if one is."""
        consent = self._in_force()
        return consent.choice if consent else None

    @property
    def was_declined(self) -> bool:
        project = self._project()
        return project is not None and self._consents.was_declined(project)

    def state(self) -> Allowance | None:
        if not (consent := self._given()):
            return None
        settings, resting = self._workspace.settings.distill, resting_of(self._workspace, consent)
        rest = resting.last
        trouble = rest.why if rest.failures else ""
        if consent.is_overruled_by(settings):
            trouble = "The settings have since named another reader."
        return Allowance(
            self._workspace.redactor.text(consent.choice.name),
            consent.used(self._workspace.clock().timestamp()),
            settings.daily_tokens,
            len(consent.live),
            rest.why if resting.is_on and not rest.failures else "",
            trouble,
        )

    def offer(self, model: ChatModel, import_id: int | None = None) -> Offer:
        """It sends and changes nothing.

        A shared store has teammates' sessions, so there the first reading is of one import only.
        """
        workspace = self._workspace
        if workspace.store.database.is_shared:
            plan = self._plan(self._unread(import_id) if import_id else (), FIRST_READING)
        else:
            plan = planning.plan(workspace, limit=FIRST_READING)
        return Offer(model, plan, workspace.settings.distill.daily_tokens)

    def allow(self, offer: Offer) -> None:
        """In place of any earlier one. Nothing is sent yet."""
        workspace = self._workspace
        if not (choice := models.choice_of(offer.model)):
            raise InputError("A standing yes needs a model that `distiller.model()` gave.")
        planned = {part.session_id for each in offer.plan.digests for part in each.parts}
        sessions = reviews.unread(workspace.store, planned)
        consent = Consent(
            workspace.project_id,
            fingerprint(workspace.checkout),
            choice,
            named_in(workspace.settings.distill),
            first={_key_of(each.events[0]): _end_of(each) for each in sessions if each.events},
        )
        self._consents.give(consent)
        resting_of(workspace, consent).end()

    def decline(self) -> None:
        """The offer is not made again after an import."""
        if (project := self._project()) is not None:
            self._consents.decline(project)

    def withdraw(self) -> bool:
        """False if there was none. A reading that is under way on its strength stops."""
        workspace = self._workspace
        family = workspace.family if self._project() else ()
        ours = [
            consent
            for consent in self._consents.all()
            if consent.project in family or consent.repository.path == workspace.checkout.repository
        ]
        for consent in ours:
            self._consents.withdraw(consent.project)
        self.decline()
        return bool(ours)

    def unfinished(self, model: ChatModel, limit: int = 0) -> DistillPlan:
        """What is left of the first reading, if `model` is the one that was allowed it."""
        consent = self._in_force()
        if not (consent and consent.first and consent.choice == models.choice_of(model)):
            return DistillPlan()
        return self._plan((each for each in self._unread() if is_in_first(consent, each)), limit)

    def check(self, model: ChatModel) -> None:
        """Cheap enough to call several times a second."""
        check_still_allowed(self._consents.get(self._workspace.project_id), model)

    def _plan(self, sessions: Iterable[Unread], limit: int) -> DistillPlan:
        if self._project() is None:
            return DistillPlan()
        return planning.plan_of(self._workspace, sessions, limit=limit)

    def _unread(self, import_id: int | None = None) -> Iterator[Unread]:
        family, store = self._workspace.family, self._workspace.store
        with store.read() as db:
            grown = reviews.grown(db, family)
            if import_id:
                brought = select(EVENT.session_id).where(col(EVENT.import_id) == import_id)
                own = set(db.exec(brought.distinct()))
                grown = [session for session in grown if session in own]
        yield from reviews.unread(store, grown)

    def _project(self) -> int | None:
        return self._workspace.known_project(self._workspace.checkout)

    def _given(self) -> Consent | None:
        project = self._project()
        consent = self._consents.get(project) if project else None
        return consent if consent and consent.holds_in(self._workspace) else None

    def _in_force(self) -> Consent | None:
        consent, settings = self._given(), self._workspace.settings.distill
        return consent if consent and not consent.is_overruled_by(settings) else None


def check_still_allowed(consent: Consent | None, model: ChatModel) -> Consent:
    if consent is None or consent.choice != models.choice_of(model):
        raise RefusedError("The standing yes was withdrawn. What was read is kept.")
    return consent


def is_in_first(consent: Consent, session: Unread) -> bool:
    """Not once it has grown: nobody has agreed to what a later import adds."""
    if not session.events:
        return False
    agreed = consent.first.get(_key_of(session.events[0]))
    return agreed is not None and _end_of(session) <= agreed


def resting_of(workspace: Workspace, consent: Consent) -> Resting:
    """A new cap ends a rest, which the old one may have caused."""
    return Resting(workspace, f"{consent.project} {workspace.settings.distill.daily_tokens}")


def _key_of(event: Event) -> str:
    """It outlives the session, so it does not hold its name."""
    return short_key(f"{event.host} {event.session}")


def _end_of(session: Unread) -> float:
    return max(event.at for event in session.events).timestamp()
