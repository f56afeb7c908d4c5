"""The standing yes as it is kept: a private file for each project, in this home alone.

It is never in the store, so no server, export or backup can hand it to anyone else.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from waypost.checkout import Checkout
from waypost.distill.models import ModelChoice
from waypost.errors import SettingsError, cannot_write
from waypost.events.delivery import lock_on
from waypost.events.placement import Place
from waypost.events.workspace import Workspace
from waypost.fingerprint import Fingerprint, is_still
from waypost.home import Home, make_private_file, make_private_folder, write_atomically
from waypost.settings.model import DistillSettings

DAY = 86_400


@dataclass
class Consent:
    project: int
    repository: Fingerprint
    """A project's number alone could be another's after a restore."""
    choice: ModelChoice
    settings: ModelChoice
    """What the settings named when it was given."""
    first: dict[str, float] = field(default_factory=dict)
    """The first reading: for each session's `key_of`, the time of its last event."""
    live: set[tuple[str, str]] = field(default_factory=set)
    """The host and name of each session that this home has captured since, until it is read."""
    owes_merging: bool = False
    spent: list[tuple[float, int]] = field(default_factory=list)
    """When the background used how many tokens."""

    @property
    def checkout(self) -> Checkout:
        return Checkout.of_repository(self.repository.path)

    def used(self, now: float) -> int:
        """In the last 24 hours. The clock may have been set back."""
        return sum(tokens for at, tokens in self.spent if abs(now - at) < DAY)

    def spend(self, now: float, tokens: int) -> None:
        self.spent = [*(each for each in self.spent if abs(now - each[0]) < DAY), (now, tokens)]

    def is_overruled_by(self, settings: DistillSettings) -> bool:
        """Who has since named another reader no longer expects this one to be asked."""
        return named_in(settings) not in (self.settings, self.choice)

    def holds_in(self, workspace: Workspace) -> bool:
        """Whether its repository is still there, and is still that project."""
        was, checkout = self.repository, self.checkout
        return (
            os.path.isdir(was.path)
            and is_still(checkout, was.remote, was.root_commit, was.birth)
            and workspace.known_project(checkout) == self.project
        )


_FORM = TypeAdapter(Consent)


def named_in(settings: DistillSettings) -> ModelChoice:
    host = "" if settings.endpoint else settings.host
    return ModelChoice(host, settings.endpoint, settings.model)


class Consents:
    """A file that cannot be read is no yes."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._folder = home.data / "consent"

    def get(self, project: int) -> Consent | None:
        return _read(self._file(project))

    def all(self) -> list[Consent]:
        return [consent for file in self._folder.glob("p*.json") if (consent := _read(file))]

    def give(self, consent: Consent) -> None:
        """What the last one had spent still counts, and the same reader goes on where it was."""
        with self._writing():
            if last := self.get(consent.project):
                consent.spent = last.spent
                if last.choice == consent.choice:
                    consent.first, consent.live = last.first | consent.first, last.live
            self._save(consent)
            self._no(consent.project).unlink(missing_ok=True)

    def withdraw(self, project: int) -> None:
        with self._writing():
            self._file(project).unlink(missing_ok=True)

    def decline(self, project: int) -> None:
        with self._writing():
            make_private_file(self._no(project))

    def was_declined(self, project: int) -> bool:
        return self._no(project).exists()

    @contextmanager
    def changing(self, project: int) -> Iterator[Consent | None]:
        """One process at a time, so that none writes back what another has withdrawn."""
        with self._writing():
            consent = self.get(project)
            before = consent and _FORM.dump_python(consent)
            yield consent
            if consent and _FORM.dump_python(consent) != before:
                self._save(consent)

    def note_live(self, places: Iterable[Place]) -> None:
        """Only here is a session known to be this person's: the store has teammates' too."""
        for place in places:
            if place.session and self._file(place.project_id).exists():
                with suppress(SettingsError), self.changing(place.project_id) as consent:
                    if consent:
                        consent.live.add((place.host, place.session))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            make_private_folder(self._folder)
            with lock_on(self._home, "consent"):
                yield
        except OSError as error:
            raise SettingsError(cannot_write(self._folder, error)) from error

    def _save(self, consent: Consent) -> None:
        write_atomically(self._file(consent.project), _FORM.dump_json(consent).decode())

    def _file(self, project: int) -> Path:
        return self._folder / f"p{project}.json"

    def _no(self, project: int) -> Path:
        return self._folder / f"p{project}.no"


def _read(file: Path) -> Consent | None:
    try:
        return _FORM.validate_json(file.read_bytes())
    except (OSError, ValidationError):
        return None
