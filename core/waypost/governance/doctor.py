"""Checks an installation, and says how to mend what is wrong. It needs no working store."""

import os
import shutil
import stat
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from waypost.beliefs.export import Exports
from waypost.errors import ModelError, RefusedError, SettingsError
from waypost.events.coordinator import ConsumerHealth
from waypost.events.spool import Spool
from waypost.home import Home
from waypost.search import embeddings
from waypost.settings import load_settings
from waypost.text import counted

_FAULTS_SHOWN_FOR = timedelta(days=1)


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
        if consumer.failures and consumer.outside:
            remedy = (
                "No event is lost. `waypost sync` asks the model again; a store is retried by its "
                "own program, or dropped by `waypost stores --remove NAME`."
            )
            yield Check(name, Health.WARNING, f"{behind}: {consumer.last_error}", remedy)
        elif consumer.failures:
            remedy = "No event is lost. `waypost sync` tries again; `--debug` shows the traceback."
            yield Check(name, Health.FAILED, f"{behind}: {consumer.last_error}", remedy)
        else:
            yield Check(name, Health.OK, behind if consumer.lag else "up to date")


def check_model(home: Home, note: str) -> Check:
    """`note` is what recall has to say of it. Having no model is no fault."""
    try:
        model = embeddings.load(home)
    except ModelError as error:
        return Check("model", Health.WARNING, str(error))
    return Check("model", Health.OK, note or (model.name if model else "none"))


def check_exports(exports: Exports) -> Iterator[Check]:
    for path in exports.files():
        try:
            is_current = exports.plan(path).is_current
        except RefusedError as error:
            yield Check("export", Health.WARNING, str(error))
            continue
        if is_current:
            yield Check("export", Health.OK, f"{path} has the promoted beliefs")
        else:
            detail = f"{path} differs from the promoted beliefs"
            remedy = f"`waypost beliefs export {path.name} --dry-run` shows how."
            yield Check("export", Health.WARNING, detail, remedy)


def check_spool(home: Home, now: datetime) -> Iterator[Check]:
    """The hook stays silent whatever goes wrong, so this is where its troubles show."""
    spool = Spool(str(home.data))
    if problem := _cannot_write(home):
        remedy = "Until that is mended, hooks record nothing; `waypost import` then catches up."
        yield Check("spool", Health.FAILED, f"cannot write in {home.data}: {problem}", remedy)
    elif unreadable := spool.unreadable():
        detail = f"{counted(len(unreadable), 'record')} in {spool.folder} could not be read"
        remedy = "`waypost import` gets those events from the transcripts. Delete the .bad files."
        yield Check("spool", Health.WARNING, detail, remedy)
    else:
        waiting = len(spool.pending())
        yield Check(
            "spool", Health.OK, f"{counted(waiting, 'event')} waiting" if waiting else "empty"
        )
    since = (now - _FAULTS_SHOWN_FOR).timestamp()
    recent = [fault for fault in spool.faults() if fault["at"] > since]
    causes = Counter((fault["where"], fault["cause"]) for fault in recent)
    for (where, cause), times in causes.most_common(5):
        detail = f"{cause} ({counted(times, 'time')} in the last day)"
        yield Check(where, Health.WARNING, detail, "`waypost import` adds whatever was missed.")


def _cannot_write(home: Home) -> str:
    try:
        with tempfile.TemporaryFile(dir=home.data, buffering=0) as probe:
            probe.write(b"\0" * 4096)
    except OSError as error:
        return error.strerror or str(error)
    return ""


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
