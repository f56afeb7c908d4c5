"""`wp.distiller`: digests of the sessions that no model has read, and having one read them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

from pydantic import ValidationError
from sqlmodel import col, select

from waypost.beliefs.proposing import Proposals, Proposed
from waypost.beliefs.verifying import REFUSALS, Verifier
from waypost.checkout import Checkout
from waypost.distill import digests, models, prompt, run
from waypost.distill.background import Background, Following
from waypost.distill.chat import ChatModel, ModelChoice, TooLongError
from waypost.distill.digests import Digest, UnreadSession
from waypost.distill.merging import Merging
from waypost.distill.reading import Readings
from waypost.distill.run import NAME, Distillation, DistillPlan, Run, is_paused, plan, plan_of
from waypost.distill.standing import Consent, Consents, Resting, StandingYes
from waypost.errors import (
    InputError,
    ModelError,
    NotFoundError,
    RefusedError,
    SettingsError,
    StoreError,
)
from waypost.events.coordinator import Coordinator, cause_of, logger
from waypost.events.journal import Journal
from waypost.events.model import Event, EventType
from waypost.events.outside import Extractor, Fact, lock_on
from waypost.events.stream import Events
from waypost.events.workspace import Workspace
from waypost.progress import OnProgress
from waypost.settings.model import DistillSettings
from waypost.store.tables.derived import DigestRow
from waypost.store.tables.evidence import CheckoutRow, SessionRow

# --- `wp.distiller.by_agent`: the same two steps, where the reader is an agent that calls tools.
#
# It fetches each question and brings the answer back, perhaps to another process, so the refs that
# come with a question say all that is needed to take its answer.

_TOKENS = 7000
"""Hosts cut a tool's output short at about 10,000."""


@dataclass(frozen=True)
class AgentQuestion:
    text: str
    refs: Sequence[str]
    more: bool


class AgentReading:
    def __init__(self, workspace: Workspace, proposals: Proposals) -> None:
        self._workspace = workspace
        self._proposals = proposals

    def question(self, *, besides: str = "", merge: bool = False) -> AgentQuestion | None:
        """The next digest; or the notes, once all is read or if `merge`."""
        plan = run.plan(self._workspace, besides=besides, limit=1, size=_TOKENS)
        if plan.digests and not merge:
            (digest,) = plan.digests
            return AgentQuestion(prompt.reading_question(digest.text), digest.ends, plan.more)
        notes = Merging(self._workspace).round(_TOKENS) if plan else None
        return AgentQuestion(notes.question, notes.readings, notes.more) if notes else None

    def answer(self, refs: Iterable[str], reply: str = "") -> Proposed:
        """Without a reply, the sessions that the refs stand for are only offered no more."""
        events = [Events(self._workspace).of_project(ref) for ref in refs]
        if events and all(event.type is EventType.READING for event in events):
            readings = [event.ref for event in events]
            return Merging(self._workspace).save(readings, reply, self._proposals)
        ends = [event for event in events if event.session_id]
        if reply:
            return self._save(ends, reply)
        with self._workspace.store.write() as db:
            for event in ends:
                digests.mark_reviewed(db, event.session_id or 0, event.id)
        return Proposed()

    def _save(self, ends: Sequence[Event], reply: str) -> Proposed:
        through = {event.session_id or 0: event.id for event in ends}
        unread = [
            replace(own, events=[e for e in own.events if e.id <= through[own.session_id]])
            for own in digests.unread(self._workspace.store, through)
        ]
        parts = list(run.packer(self._workspace).whole_parts(unread))
        readings = Readings(self._workspace, self._proposals)
        missing = readings.save(parts, prompt.sessions_in(reply))
        self._proposals.journal.derive()
        if missing:
            names = ", ".join(part.session for part in missing)
            raise InputError(f"The answer leaves out {names}, which will be offered again.")
        return Proposed(refused=readings.refused)


# --- A model's notes as the facts that an outside store is sent.


def facts_in(
    workspace: Workspace, proposals: Proposals, model: ChatModel, events: Sequence[Event]
) -> Iterator[Fact]:
    sessions: dict[int, list[Event]] = {}
    for event in events:
        sessions.setdefault(event.session_id or 0, []).append(event)
    readings, verifier = Readings(workspace, proposals), Verifier(workspace)
    unread = (UnreadSession(number, 0, own) for number, own in sessions.items())
    for whole in run.packer(workspace).digests(unread):
        for digest, reply in _answers(workspace, model, whole):
            said = prompt.sessions_in(reply)
            for part in digest.parts:
                if part.session not in said:
                    raise ModelError(f"The model's reply leaves out {part.session}.")
                for note in readings.verified(part, said[part.session]).claims:
                    with suppress(*REFUSALS):
                        claim, (first, *_) = verifier.claim(note)
                        yield Fact(claim.text, claim.kind, first.event.ref, first.text)


def _answers(
    workspace: Workspace, model: ChatModel, digest: Digest
) -> Iterator[tuple[Digest, str]]:
    """The model's reply to the digest, or to each of the pieces that its window holds."""
    try:
        reply = model.ask(prompt.reading_question(digest.text))
    except TooLongError:
        if not (halves := digest.halves(workspace.redactor)):
            raise
        for half in halves:
            yield from _answers(workspace, model, half)
    else:
        yield digest, reply


# --- `wp.distiller`: digests of the sessions that no model has read, and having one read them.


class Distiller:
    def __init__(
        self, workspace: Workspace, coordinator: Coordinator, proposals: Proposals
    ) -> None:
        self._workspace = workspace
        self._coordinator = coordinator
        self._proposals = proposals
        self.by_agent = AgentReading(workspace, proposals)
        self.standing = StandingYes(workspace)
        self._consents = Consents(workspace.home)
        self._following = Following(workspace)

    def plan(
        self,
        *,
        session: str = "",
        besides: str = "",
        limit: int = 0,
        again: bool = False,
        size: int = 0,
    ) -> DistillPlan:
        """The latest sessions first, in at most `limit` digests. It sends and changes nothing."""
        return plan(
            self._workspace, session=session, besides=besides, limit=limit, again=again, size=size
        )

    def model(
        self, *, host: str = "", endpoint: str = "", name: str = "", command: str = ""
    ) -> ChatModel:
        """The one named; else that of the standing yes, or of the settings. Nothing is sent yet."""
        if len([each for each in (host, endpoint, command) if each]) > 1:
            raise InputError("Name only one of a host, an endpoint and a command.")
        if command and name:
            raise InputError("A command picks its own model. Leave out --model.")
        workspace = self._workspace
        if command:
            choice = ModelChoice(command=command, folder=_folder_for_a_command(workspace))
        elif host or endpoint or name:
            choice = self._named(host, endpoint, name)
        else:
            choice = self.standing.choice or _choice(workspace, workspace.settings.distill)
        return models.model_of(choice, workspace.settings.distill, workspace.home)

    def _named(self, host: str, endpoint: str, name: str) -> ModelChoice:
        settings = self._workspace.settings.distill
        given = settings.model_dump()
        if endpoint or (host and (settings.endpoint or host.lower() != settings.host)):
            # The model's name in the settings is that of another provider.
            kept = settings.model if endpoint and endpoint == settings.endpoint else ""
            given |= {"host": host, "endpoint": endpoint, "model": kept}
        try:
            chosen = DistillSettings.model_validate(given | ({"model": name} if name else {}))
        except ValidationError as error:
            cause = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise InputError(f"The endpoint cannot be used: {cause}.") from None
        return _choice(self._workspace, chosen)

    def run(
        self, plan: DistillPlan, model: ChatModel, on_progress: OnProgress | None = None
    ) -> Distillation:
        """Each digest is saved as it is read, so a failure or an interrupt loses no other."""
        with self._alone() as is_alone:
            if not is_alone:
                raise RefusedError("Another process is distilling. Try again when it has finished.")
            return Run(self._workspace, self._proposals, model).through(plan, on_progress)

    def extractor(self, model: ChatModel) -> Extractor:
        """For an outside store that takes facts. They pass a proposal's checks, but are not one."""
        return partial(facts_in, self._workspace, self._proposals, model)

    def heed_setting(self) -> None:
        """Start or stop following live sessions, as `distill.auto` now says."""
        self._following.heed_setting()

    @property
    def may_follow(self) -> bool:
        """Whether `follow` could have anything to do. It does not ask the store."""
        return self._workspace.settings.distill.auto or bool(self._with_work())

    def follow(self, *, flush: bool = False) -> None:
        """Read the live sessions that are due under `distill.auto` or a standing yes, anywhere.

        `flush` does not back off, and with `distill.auto` reads all that wait. A failure goes to
        `health`, or to `standing.state`.
        """
        self._follow_setting(flush=flush)
        goes_on = True
        while goes_on and self._with_work():  # a session may have ended during the last round
            goes_on = False
            with suppress(SettingsError, StoreError), self._alone(wait=flush) as is_alone:
                for consent in self._with_work() if is_alone else ():
                    background = Background(self._workspace, self._coordinator, consent)
                    goes_on |= background.read(flush=flush)

    def _with_work(self) -> list[Consent]:
        return [each for each in self._consents.all() if each.live or each.owes_merging]

    def _follow_setting(self, *, flush: bool) -> None:
        with suppress(StoreError):  # nothing is marked as read, so the next request tries again
            # Looking again after the lock is let go finds a request that was turned away by it.
            while self._workspace.settings.distill.auto and (
                flush or self._following.has_request()
            ):
                with self._alone(wait=flush) as is_alone:
                    if not is_alone:
                        return
                    self._serve(flush=flush)
                if flush:
                    return

    def _serve(self, *, flush: bool) -> None:
        due = self._following.due(flush=flush)
        outcomes = [self._follow(*each, flush=flush) for each in due.items()]
        if tried := [failure for failure in outcomes if failure is not None]:
            self._following.note(max(tried, key=bool))

    def _follow(
        self, project_id: int, sessions: Sequence[UnreadSession], *, flush: bool
    ) -> str | None:
        """What went wrong; empty if nothing did; None if there was nothing to ask."""
        try:
            place = self._place_of(project_id)
            if is_paused(place):
                return None
            if not (plan := plan_of(place, sessions)):
                self._following.release(sessions)
                return None
            proposals = Proposals(place, Journal(place, self._coordinator))
            settings = place.settings.distill
            model = models.model_of(_choice(place, settings), settings, place.home)
            resting = Resting(place, model.name)
            if resting.is_on and not flush:
                return None
            result = Run(place, proposals, model).through(plan)
            if result.paused:
                resting.for_quota(result.paused, result.resets_in)
                return None
            resting.end()
            if not (result.failed or result.left):
                self._following.release(sessions)
        except Exception as error:  # noqa: BLE001 - the boundary: `doctor` shows it
            cause = cause_of(error, self._workspace.redactor)
            logger.warning("%s failed: %s", NAME, cause)
            return cause
        return f"ModelError: {result.failed[-1].error}" if result.failed else ""

    def _place_of(self, project_id: int) -> Workspace:
        """The worker stands in no project, and a project's folder may be gone."""
        with self._workspace.store.read() as db:
            paths = db.exec(select(CheckoutRow.path).where(CheckoutRow.project_id == project_id))
            checkouts = [Checkout(path) for path in paths]
        for checkout in checkouts:
            if self._workspace.known_project(checkout) == project_id:
                return self._workspace.at(checkout)
        raise NotFoundError(f"Another repository has taken the folder of project p{project_id}.")

    @contextmanager
    def _alone(self, *, wait: bool = False) -> Iterator[bool]:
        """Two runs at once would pay for the same digests twice."""
        lock = lock_on(self._workspace.home, NAME)
        with suppress(TimeoutError):
            lock.acquire(blocking=wait)
        try:
            yield lock.is_locked
        finally:
            lock.release()


def _folder_for_a_command(workspace: Workspace) -> str:
    """Where it was typed, so that a path in it means the same in the background."""
    try:
        return os.getcwd()
    except OSError:
        return workspace.checkout.root


def _choice(workspace: Workspace, settings: DistillSettings) -> ModelChoice:
    """By default the host that this project's sessions last went to anyway."""
    used: Sequence[str] = ()
    if workspace.known_project(workspace.checkout):
        query = select(SessionRow.host).where(
            DigestRow.session_id == SessionRow.id, col(DigestRow.project_id).in_(workspace.family)
        )
        with workspace.store.read() as db:
            used = db.exec(query.order_by(col(DigestRow.last_at).desc()).limit(100)).all()
    return models.choose(settings, used)
