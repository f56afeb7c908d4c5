"""What every area of the API works with: one store, seen from one project."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy

from waypost.checkout import Checkout
from waypost.errors import InputError
from waypost.events.model import OPERATOR_HOST, Author, Place
from waypost.home import Home
from waypost.limits import LONGEST_STATEMENT
from waypost.redaction.exclusion import Exclusion
from waypost.redaction.redactor import Redactor
from waypost.settings.model import Settings, keep_settings
from waypost.store import identity
from waypost.store.columns import Clock
from waypost.store.engine import Store
from waypost.store.operations import OpenOperation
from waypost.store.tables.decided import OperationRow, ProjectRow
from waypost.text import one_line, printable

# --- A check that the next operation runs once it is the store's only writer.

Check = Callable[[], None]

_WAITING: ContextVar[list[Check] | None] = ContextVar("preconditions", default=None)


@contextmanager
def with_precondition(check: Check) -> Iterator[None]:
    """`check` refuses by raising. It may read the store, and must not write to it."""
    token = _WAITING.set([*(_WAITING.get() or ()), check])
    try:
        yield
    finally:
        _WAITING.reset(token)


def enforce_precondition() -> None:
    """Once: an operation that the first sets off, such as the policy's, finds things changed."""
    waiting = _WAITING.get() or []
    while waiting:
        waiting.pop()()


# --- What every area of the API works with: one store, seen from one project.


class Workspace:
    def __init__(
        self, home: Home, settings: Settings, checkout: Checkout, actor: str, clock: Clock
    ) -> None:
        self.home = home
        self.use(settings)
        self.checkout = checkout
        self.actor = actor
        self.session = ""
        """The one that the actor works in, if it is an agent."""
        self.clock = clock
        self.store = Store(home)
        self._projects: dict[tuple[str, str, str], int] = {}
        """By the store's generation and the checkout's root."""
        self._settled: dict[str, int] = {}
        """Folders whose project was named, and so is not looked for."""
        self._listeners: list[Callable[[], None]] = []
        self.on_live: Callable[[Iterable[Place]], None] = lambda _: None
        """Told of the sessions that this process has stored events of as they happened."""

    def use(self, settings: Settings) -> None:
        self.settings = settings
        keep_settings(self.home)
        self.exclusion = Exclusion(settings.capture.exclude)
        self.redactor = Redactor(**settings.redaction.model_dump())

    def at(self, checkout: Checkout) -> "Workspace":
        """The same store, seen from another folder."""
        other = copy(self)
        other.checkout = checkout
        return other

    def in_project(self, project_id: int, checkout: Checkout) -> "Workspace":
        """The same store, seen from another project, whose folder may be gone."""
        other = self.at(checkout)
        other._listeners, other._settled = [], {checkout.root: project_id}
        return other

    def acting_as(self, actor: str) -> "Workspace":
        other = copy(self)
        other.actor = actor
        return other

    def acting_for(self, author: Author) -> "Workspace":
        other = self.acting_as(self.actor if author.host == OPERATOR_HOST else author.host)
        other.session = self.redactor.name(author.session)
        return other

    @property
    def branch(self) -> str:
        """As it is stored."""
        return self.redactor.text(self.checkout.branch)

    @property
    def is_excluded(self) -> bool:
        return self.exclusion.covers_folder(self.checkout.root)

    def on_change(self, listener: Callable[[], None]) -> None:
        """Call `listener` after this process has derived or decided anything."""
        self._listeners.append(listener)

    def changed(self) -> None:
        for listener in self._listeners:
            listener()

    @property
    def project_id(self) -> int:
        """The current project, which is created at first use: never ask inside a write."""
        return self.project_of(self.checkout)

    @property
    def family(self) -> tuple[int, ...]:
        """The current project and those merged with it, the leading one first."""
        project_id = self.project_id
        with self.store.read() as db:
            return identity.family(db, project_id)

    @property
    def project_name(self) -> str:
        lead = self.family[0]
        with self.store.read() as db:
            return db.get_one(ProjectRow, lead).name

    def project_of(self, checkout: Checkout) -> int:
        if checkout.root in self._settled:
            return self._settled[checkout.root]
        key = (self.store.generation(), checkout.root, checkout.stamp)
        if key not in self._projects:
            with self.store.read() as db:
                project_id = identity.project_seen_at(db, checkout)
            if project_id is None:
                found = identity.fingerprint(checkout)
                with self.store.write() as db:
                    project_id = identity.register(db, found)
            self._projects[key] = project_id
        return self._projects[key]

    def known_project(self, checkout: Checkout) -> int | None:
        """The project of a checkout, if it is one yet. Asking does not make it one."""
        with self.store.read() as db:
            return (
                self._settled.get(checkout.root)
                or self._projects.get((self.store.generation(db), checkout.root, checkout.stamp))
                or identity.project_seen_at(db, checkout)
                or identity.recognise(db, identity.fingerprint(checkout))
            )

    @contextmanager
    def operation(
        self, action: str, reason: str = "", *, target: int | None = None
    ) -> Iterator[OpenOperation]:
        """One undoable change to any number of decided records."""
        self.project_of(self.checkout)  # which may part two clones, and so begin a generation
        since = self.store.generation()
        row = OperationRow(
            project_id=self.project_id,
            at=self.clock(),
            actor=self.actor,
            session=self.session,
            action=action,
            reason=self.redactor.text(reason),
            target=target,
        )
        with self.store.write(since) as db:
            enforce_precondition()
            operation = OpenOperation(db, row)
            yield operation
            operation.close()
        self.changed()

    def statement(self, text: str, what: str) -> str:
        """A claim or a rule as it is stored: redacted, on one line, and of a usable length."""
        line = one_line(self.redactor.text(printable(text)))  # an escape code would hide a secret
        if not line:
            raise InputError(f"The {what} is empty. Write it as one sentence.")
        if len(line) > LONGEST_STATEMENT:
            raise InputError(
                f"The {what} has {len(line):,} characters, and {LONGEST_STATEMENT:,} is the most. "
                "Shorten it, or split it in two."
            )
        return line
