"""`wp.distiller`: digests of the sessions that no model has read, and having one read them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice

from pydantic import ValidationError
from sqlmodel import col, select

from waypost.beliefs.proposing import Proposals
from waypost.beliefs.review import Beliefs
from waypost.checkout import Checkout
from waypost.distill import models, prompt, replies, reviews
from waypost.distill.digests import Digest, Packer, Unread
from waypost.distill.following import Following
from waypost.distill.models import ChatModel
from waypost.distill.reading import NAME, Distillation, Reading, answers, is_paused, kind_of
from waypost.errors import InputError, NotFoundError, RefusedError, StoreError
from waypost.events import attempts
from waypost.events.batches import Extractor, Fact
from waypost.events.coordinator import Coordinator
from waypost.events.delivery import lock_on
from waypost.events.journal import Journal
from waypost.events.model import Event
from waypost.events.stream import Events, sessions_named
from waypost.events.workspace import Workspace
from waypost.progress import OnProgress
from waypost.settings.model import DistillSettings
from waypost.store.tables.derived import DigestRow
from waypost.store.tables.evidence import CheckoutRow, SessionRow
from waypost.text import estimate_tokens

_PROMPT_TOKENS = estimate_tokens(prompt.ROLE + prompt.question(""))


@dataclass(frozen=True)
class DistillPlan:
    """What a run would send, to show before it does."""

    digests: tuple[Digest, ...]
    more: bool = False
    """The limit left some out."""
    again: bool = False
    """It includes what was reviewed before."""

    @property
    def sessions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(ref for digest in self.digests for ref in digest.sessions))

    @property
    def input_tokens(self) -> int:
        """With the instructions, but without what a host adds to each request."""
        return sum(digest.tokens + _PROMPT_TOKENS for digest in self.digests)

    @property
    def output_tokens(self) -> int:
        """If every reply is a full one. A model that thinks first uses more."""
        return prompt.REPLY_TOKENS * len(self.digests)


class Distiller:
    def __init__(
        self, workspace: Workspace, coordinator: Coordinator, proposals: Proposals
    ) -> None:
        self._workspace = workspace
        self._coordinator = coordinator
        self._proposals = proposals
        self._following = Following(workspace)
        coordinator.attach(self._following)

    def plan(
        self, *, session: str = "", besides: str = "", limit: int = 0, again: bool = False
    ) -> DistillPlan:
        """The latest sessions first, in at most `limit` digests. It sends and changes nothing."""
        workspace = self._workspace
        if workspace.known_project(workspace.checkout) is None:
            return DistillPlan(())
        family = workspace.family
        with workspace.store.read() as db:
            only, other = (
                {row.id for row in sessions_named(db, name, family)} if name else set()
                for name in (session, besides)
            )
            grown = [n for n in reviews.grown(db, family, again=again) if n not in other]
        if session and not only:
            raise NotFoundError(f"This project has no session {session}. See `waypost sessions`.")
        chosen = [n for n in grown if n in only or not session]
        digests = _packer(workspace).digests(reviews.unread(workspace.store, chosen, again=again))
        taken = tuple(islice(digests, limit or None))
        return DistillPlan(taken, next(digests, None) is not None, again)

    def mark_reviewed(self, refs: Iterable[str]) -> None:
        """Offer each of these events, and what came before it in its session, no more."""
        events = [Events(self._workspace).of_project(ref) for ref in refs]
        with self._workspace.store.write() as db:
            for event in events:
                if event.session_id:
                    reviews.mark(db, event.session_id, event.id)

    def model(self, *, host: str = "", endpoint: str = "", name: str = "") -> ChatModel:
        """The one in the settings, unless another is named. Nothing is sent to it yet."""
        if host and endpoint:
            raise InputError("A host and an endpoint were both named. Leave one out.")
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
        return _model(self._workspace, chosen)

    def run(
        self, plan: DistillPlan, model: ChatModel, on_progress: OnProgress | None = None
    ) -> Distillation:
        """Each digest is saved as it is read, so a failure or an interrupt loses no other."""
        with self._alone() as is_alone:
            if not is_alone:
                raise RefusedError("Another process is distilling. Try again when it has finished.")
            reading = Reading(self._workspace, self._proposals, model)
            return reading.through(plan.digests, on_progress, again=plan.again)

    def extractor(self, model: ChatModel) -> Extractor:
        """For an outside store that takes facts. They pass a proposal's checks, but are not one."""

        def extract(events: Sequence[Event]) -> Iterator[Fact]:
            workspace = self._workspace
            sessions: dict[int, list[Event]] = {}
            for event in events:
                sessions.setdefault(event.session_id or 0, []).append(event)
            packer = Packer(workspace.settings.distill, workspace.redactor)
            for digest in packer.digests(Unread(n, 0, own) for n, own in sessions.items()):
                said = (reply for _, reply in answers(model, digest))
                for fact in chain.from_iterable(map(replies.facts_in, said)):
                    with suppress(InputError, NotFoundError, RefusedError):
                        kind = kind_of(fact, digest)
                        draft, _ = self._proposals.checked(fact.claim, kind, fact.ref, fact.quote)
                        yield Fact(draft.text, kind, fact.ref, draft.output)

        return extract

    def heed_setting(self) -> None:
        """Start or stop following live sessions, as `distill.auto` now says."""
        self._following.heed_setting()

    def follow(self, *, flush: bool = False) -> None:
        """With `distill.auto`, read the live sessions that are due, in every project.

        `flush` reads all that wait, whatever the back-off. A failure goes to `health`.
        """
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
        outcomes = [self._follow(*each) for each in self._following.due(flush=flush).items()]
        if tried := [failure for failure in outcomes if failure is not None]:
            self._following.note(max(tried, key=bool))

    def _follow(self, project_id: int, sessions: Sequence[Unread]) -> str | None:
        """What went wrong; empty if nothing did; None if there was nothing to ask."""
        try:
            place = self._place_of(project_id)
            if is_paused(place):
                return None
            if not (digests := list(_packer(place).digests(sessions))):
                self._following.release(sessions)
                return None
            proposals = Proposals(place, Journal(place, self._coordinator))
            model = _model(place, place.settings.distill)
            result = Reading(place, proposals, model).through(digests)
            if not (result.failed or result.left):
                self._following.release(sessions)
        except Exception as error:  # noqa: BLE001 - the boundary: `doctor` shows it
            cause = attempts.cause_of(error, self._workspace.redactor)
            attempts.logger.warning("%s failed: %s", NAME, cause)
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


def _packer(workspace: Workspace) -> Packer:
    return Packer(workspace.settings.distill, workspace.redactor, Beliefs(workspace).list(None))


def _model(workspace: Workspace, settings: DistillSettings) -> ChatModel:
    """By default the host that this project's sessions last went to anyway."""
    used: Sequence[str] = ()
    if workspace.known_project(workspace.checkout):
        query = select(SessionRow.host).where(
            DigestRow.session_id == SessionRow.id, col(DigestRow.project_id).in_(workspace.family)
        )
        with workspace.store.read() as db:
            used = db.exec(query.order_by(col(DigestRow.last_at).desc()).limit(100)).all()
    return models.choose(settings, workspace.home, used)
