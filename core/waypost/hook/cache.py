"""What the hook knows without the store: files that other processes keep current for it."""

from __future__ import annotations

import os
import time
from stat import S_ISREG

from waypost.files import SERVER_FILE, STORE_FILE, names_in, read_json, short_key
from waypost.hook.spool import Spool, starting_file, wake_worker, worker_is_running

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from waypost.checkout import Checkout
    from waypost.hook.dialect import Json

FORMAT = 1
"""In every file's name, so that an older and a newer Waypost never misread each other's."""
BRIEF, WATCH = "brief", "watch"
"""A project's brief items; and its mode, pauses, triggers and hints, which each call reads."""
STATUS = "status"
"""Its figures, for `waypost status`."""
INDEX = "recall"
WRITTEN = "written"
"""From what state of the store and of the disk each project's files were made."""
SEEN = "seen-"
"""A note of the transcript of a session that hooks saw, and of how far it has been read."""
EVERYWHERE = "everywhere"
"""The key of what holds in a folder that is no project yet."""


WORK_SECONDS = 2.5
"""How long a hook waits for a worker that has started: it may be stuck on a locked store."""

_BYTES_A_SECOND = 200_000
_NO_WATCH: Json = {"injection": "", "paused": [], "triggers": [], "hints": []}


def cache_folder(data: str) -> str:
    return os.path.join(data, "cache")


def cache_file(data: str, key: str, part: str) -> str:
    return os.path.join(cache_folder(data), f"{key}.{part}.{FORMAT}.json")


def read_file(file: str) -> Any:
    """None unless it is JSON of the right kind: a list of items for a brief, or else an object."""
    value = read_json(file)
    if os.path.basename(file).split(".")[1] == BRIEF:
        return value if isinstance(value, list) and all(type(v) is list for v in value) else None
    return value if isinstance(value, dict) else None


def index_file(data: str, key: str) -> str:
    """What may be recalled at a prompt."""
    return os.path.join(cache_folder(data), f"{key}.{INDEX}.{FORMAT}.db")


def note_file(data: str, project: str, name: str) -> str:
    """In the cache, so that a note does not outlive a `forget` or the store that it is about."""
    return cache_file(data, project, SEEN + short_key(name))


def notes(data: str, project: str = "") -> dict[str, Json]:
    """By their files: those of the project with this key, or of all."""
    folder = cache_folder(data)
    names = (n for n in names_in(folder) if f"{project}.{SEEN}" in n and n.endswith(".json"))
    found = {(file := os.path.join(folder, name)): read_file(file) for name in names}
    return {file: note for file, note in found.items() if note}


def version_of(path: str) -> str:
    """Empty if the transcript is not there. A database changes in its write-ahead log."""
    parts = []
    for file in (path, f"{path}-wal"):
        try:
            status = os.stat(file)
        except (OSError, ValueError):
            continue  # the log comes and goes
        parts += [f"{status.st_size} {status.st_mtime_ns}"] * S_ISREG(status.st_mode)
    return " ".join(parts)


def has_changed(note: Json) -> bool:
    """Whether its transcript is there, and is no longer as it was last read."""
    return version_of(note["path"]) not in ("", note["version"])


def is_cheap_to_read(note: Json) -> bool:
    """A transcript is read from its start, so a long one is read less often: 2% of a core or so."""
    return bool(abs(time.time() - note["read_at"]) * _BYTES_A_SECOND >= note["bytes"])


def is_on_server(config: str) -> bool:
    return bool(os.environ.get("WAYPOST_DB")) or os.path.exists(os.path.join(config, SERVER_FILE))


def _was_cut_short(note: Json) -> bool:
    """Its session went on after the last reading, and no hook has reported its end."""
    return not note["ended"] and has_changed(note)


class ProjectCache:
    """The files of the project in one checkout. They are kept by its path, so they may be those
    of a repository that stood there before, of which nothing must be served.
    """

    def __init__(self, data: str, config: str, checkout: Checkout) -> None:
        self._data, self._config, self._checkout = data, config, checkout
        self.key = short_key(checkout.repository)
        self._load()

    @property
    def is_absent(self) -> bool:
        return self.watch is _NO_WATCH and self._has_store()

    def brief(self) -> Any:
        """Its items, or None."""
        return self._read(self.key, BRIEF) if self._is_ours else None

    @property
    def index(self) -> str:
        """Its file, or nothing."""
        return index_file(self._data, self.key) if self._is_ours else ""

    def wait(self, seconds: float, *, for_brief: bool = False) -> None:
        """Only while the files are known to be behind, and the worker is mending that."""
        spool = Spool(self._data)
        # Taking in this very start shows what a teammate has changed, and what hooks have missed.
        awaits_all = for_brief and (is_on_server(self._config) or self._has_missed_some())
        awaited = set(spool.pending("" if awaits_all else self.key))

        def is_behind() -> bool:
            is_missing = self.watch is _NO_WATCH or (for_brief and self.brief() is None)
            return (is_missing or self._has_changed) and self._has_store()

        try:
            if awaited or is_behind():
                wake_worker(self._data, self._config)
            working_since = time.monotonic()
            deadline = working_since + seconds
            while awaited.intersection(spool.pending()) or is_behind():
                now = time.monotonic()
                if os.path.exists(starting_file(self._data)):
                    working_since = now
                is_late = now - working_since > WORK_SECONDS or now > deadline
                if is_late or not worker_is_running(self._data):
                    break
                time.sleep(0.02)
                self._load(asking_git=False)
        except OSError:
            pass  # on a disk that cannot be written, what is there must do
        self._load()

    def _load(self, *, asking_git: bool = True) -> None:
        own = self._read(self.key, WATCH)
        stamp, *known_by = (own and own.get("checkout")) or ("",) * 4
        self._has_changed = bool(own) and stamp != self._checkout.stamp
        self._is_ours = bool(own)
        if self._has_changed and asking_git:
            from waypost.fingerprint import is_still

            self._is_ours = is_still(self._checkout, *known_by)
        self.watch: Json = own if self._is_ours else self._read(EVERYWHERE, WATCH) or _NO_WATCH

    def _read(self, key: str, part: str) -> Any:
        return read_file(cache_file(self._data, key, part))

    def _has_missed_some(self) -> bool:
        return any(map(_was_cut_short, notes(self._data, self.key).values()))

    def _has_store(self) -> bool:
        return is_on_server(self._config) or os.path.isfile(os.path.join(self._data, STORE_FILE))
