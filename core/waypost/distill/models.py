"""The chat model: the user's own host, or an OpenAI-compatible endpoint."""

import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from waypost.distill import prompt
from waypost.errors import InputError, ModelError
from waypost.events.delivery import lock_on
from waypost.home import Home, make_private_folder
from waypost.hook.registry import HOSTS, part_of
from waypost.hosts.headless import Question, Room
from waypost.settings.model import DistillSettings

# Hosts attach the file that `@path` names, even in a headless prompt, and a digest is full of
# other people's `@`. The reply gets them back, so that its quotes match.
_AT, _INERT_AT = "@", "＠"
_INERT_AT_IN_JSON = re.compile(r"＠|\\u[fF][fF]20")


class TooLongError(ModelError):
    """The text is more than the model's window holds. A part of it may not be."""


class ChatModel(Protocol):
    @property
    def name(self) -> str:
        """Where the text goes, for a person to read."""

    def ask(self, text: str) -> str:
        """Raises `ModelError`."""


@dataclass(frozen=True)
class HostModel:
    host: str
    program: Path
    home: Home
    model: str
    seconds: int

    @property
    def name(self) -> str:
        return f"{self.host} ({self.model})" if self.model else self.host

    def ask(self, text: str) -> str:
        # Always the same folder, since hosts keep a list of those that they have run in.
        room = Room(self.program, self.home.data / "headless")
        question = Question(prompt.ROLE, text.replace(_AT, _INERT_AT), self.model, self.seconds)
        try:
            with lock_on(self.home, "headless"):
                make_private_folder(room.folder)
                reply: str = part_of(self.host, "headless", "ask")(room, question)
        except OSError as error:
            raise ModelError(f"Cannot work in {room.folder}: {error.strerror}.") from error
        return _INERT_AT_IN_JSON.sub(_AT, reply)


def choose(settings: DistillSettings, home: Home, used: Iterable[str]) -> ChatModel:
    """The endpoint if there is one; else the host named; else the first of `used` that is here."""
    if settings.endpoint:
        from waypost.distill.endpoint import Endpoint

        return Endpoint(settings)
    if settings.host and settings.host not in HOSTS:
        raise InputError(f"{settings.host} is not a host. The hosts are {', '.join(HOSTS)}.")
    wanted = [settings.host] if settings.host else [*(h for h in used if h in HOSTS), *HOSTS]
    programs = {host: part_of(host, "install", "INSTALLER").program for host in wanted}
    for host, program in programs.items():
        if found := shutil.which(program):
            path = Path(found).absolute()
            return HostModel(host, path, home, settings.model, settings.timeout_seconds)
    raise ModelError(
        f"There is no {' or '.join(programs.values())} on the PATH. Install it, or name an "
        "endpoint: waypost distill --endpoint http://localhost:11434/v1 --model NAME"
    )
