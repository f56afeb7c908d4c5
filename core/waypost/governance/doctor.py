"""Checks an installation, and says how to mend what is wrong. It needs no working store."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from waypost.errors import SettingsError
from waypost.events.coordinator import ConsumerHealth
from waypost.home import Home
from waypost.settings import load_settings
from waypost.text import counted


class Health(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


@dataclass(frozen=True)
class Check:
    name: str
    health: Health
    detail: str
    remedy: str = ""


def check_settings(home: Home) -> Check:
    try:
        load_settings(home.settings)
    except SettingsError as error:
        return Check("settings", Health.FAILED, str(error))
    detail = str(home.settings) if home.settings.exists() else f"defaults; no {home.settings}"
    return Check("settings", Health.OK, detail)


def check_store(home: Home, damage: list[str]) -> Check:
    if damage:
        remedy = "Restore a backup with `waypost backup --restore FILE`; this file is then kept."
        return Check("store", Health.FAILED, f"{home.store} is damaged: {damage[0]}", remedy)
    size = home.store.stat().st_size / 1e6
    return Check("store", Health.OK, f"{home.store}, {size:,.1f} MB, intact")


def check_consumers(consumers: Iterable[ConsumerHealth]) -> Iterator[Check]:
    for consumer in consumers:
        name, behind = f"consumer {consumer.name}", f"{counted(consumer.lag, 'event')} behind"
        if consumer.failures:
            remedy = "No event is lost. `waypost sync` tries again; `--debug` shows the traceback."
            yield Check(name, Health.FAILED, f"{behind}: {consumer.last_error}", remedy)
        else:
            yield Check(name, Health.OK, behind if consumer.lag else "up to date")


def check_privacy(home: Home) -> Check:
    if os.name == "nt":
        return Check("privacy", Health.OK, "as private as the folder's access list makes it")
    shared = stat.S_IRWXG | stat.S_IRWXO
    paths = (home.data, home.store, home.backups, *home.backups.glob("*"))
    if exposed := [path for path in paths if path.exists() and path.stat().st_mode & shared]:
        detail = f"other users have access to {exposed[0]}"
        return Check("privacy", Health.WARNING, detail, f"Run `chmod -R go= '{home.data}'`.")
    return Check("privacy", Health.OK, "only you can read the data folder")


def check_git() -> Check:
    if path := shutil.which("git"):
        return Check("git", Health.OK, path)
    detail = "not found, so a moved or recloned repository is taken for a new project"
    return Check("git", Health.WARNING, detail, "Install git, or use `waypost projects merge`.")
