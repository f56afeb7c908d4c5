"""Where hooks leave what they saw, and why they failed.

One file a record, renamed into place: no lock is needed, and a crash leaves no half of one.
"""

from __future__ import annotations

import json
import os
import sys
import time

from waypost.files import DRAFT, names_in, open_private, remove, write_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


_RECORD, _UNREADABLE = ".json", ".bad"
_LONGEST_FAULT_LOG = 64_000
_DAY_SECONDS = 86_400


class Spool:
    def __init__(self, data: str) -> None:
        self.folder = os.path.join(data, "spool")
        self._faults = os.path.join(data, "logs", "faults.jsonl")

    def append(self, record: dict[str, Any], project: str, *, is_work: bool) -> None:
        """`is_work` marks what could change the next brief of the project with this key."""
        name = f"{time.time_ns():020d}-{os.getpid()}-{os.urandom(3).hex()}"
        name += f"-{project}" if is_work else f"-aside.{project}"
        write_json(os.path.join(self.folder, name + _RECORD), record)

    def pending(self, work_of: str = "") -> list[str]:
        """Paths, oldest first: of all records, or of one project's work."""
        return self._ending(f"-{work_of}{_RECORD}" if work_of else _RECORD)

    def projects_waiting(self) -> set[str]:
        """The key of each project that has records. It is empty where that is not known."""
        names = (path.removesuffix(_RECORD) for path in self.pending())
        return {name.rpartition("-")[2].rpartition(".")[2] for name in names}

    def set_aside(self, path: str) -> None:
        os.replace(path, path + _UNREADABLE)

    def unreadable(self) -> list[str]:
        return self._ending(_UNREADABLE)

    def abandoned(self, older_than: float) -> list[str]:
        """Drafts of hooks that were killed before they had finished writing."""
        # One from the future is from before the clock was put back.
        first, last = (f"{int((time.time() + s) * 1e9):020d}" for s in (-older_than, older_than))
        drafts = self._ending(DRAFT)
        return [path for path in drafts if not first <= os.path.basename(path) <= last]

    def note_fault(self, where: str, cause: str) -> None:
        """For `doctor`. Where even this cannot be written, `doctor` finds that out by itself."""
        line = json.dumps({"at": time.time(), "where": where, "cause": cause[:500]}) + "\n"
        try:
            with open(open_private(self._faults, os.O_APPEND), "wb") as log:
                if os.fstat(log.fileno()).st_size > _LONGEST_FAULT_LOG:
                    log.truncate(0)
                log.write(line.encode())
        except OSError:
            return

    def faults(self) -> list[dict[str, Any]]:
        try:
            with open(self._faults, "rb") as log:
                return [json.loads(line) for line in log if line.endswith(b"}\n")]
        except (OSError, ValueError):
            return []

    def recent_faults(self, now: float) -> list[dict[str, Any]]:
        """Those within a day, either way: the clock may have been ahead."""
        return [fault for fault in self.faults() if abs(fault["at"] - now) < _DAY_SECONDS]

    def clear_faults(self) -> None:
        remove(self._faults)

    def _ending(self, suffix: str) -> list[str]:
        names = names_in(self.folder)
        return [os.path.join(self.folder, name) for name in names if name.endswith(suffix)]


# --- Starts the worker unless one is running. The system drops its lock even if it is killed.

WORKER = "waypost.worker"


def take_worker_lock(data: str) -> int | None:
    """A descriptor that holds the worker's lock until it is closed; None if another does."""
    descriptor = open_private(os.path.join(data, "spool", "worker.lock"), 0)
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        os.close(descriptor)
        return None
    return descriptor


def worker_is_running(data: str) -> bool:
    lock = take_worker_lock(data)
    if lock is not None:
        os.close(lock)
    return lock is None


def starting_file(data: str) -> str:
    """It is there from the moment that a worker is started until that has loaded its code."""
    return os.path.join(data, "spool", "worker.starting")


def due_file(data: str) -> str:
    """It is there while something in the spool is needed now."""
    return os.path.join(data, "spool", "worker.due")


def leave_file(data: str) -> str:
    """It tells the worker not to wait for more of a session."""
    return os.path.join(data, "spool", "worker.leave")


def dismiss_worker(data: str) -> None:
    """It stores what is waiting, and leaves."""
    os.close(open_private(leave_file(data), 0))


def wake_worker(data: str, config: str, can_wait: bool = False) -> None:
    """The worker is detached, and holds none of the host's pipes.

    One that is running takes up what `can_wait` later, all at once, which costs far less.
    """
    lock = take_worker_lock(data)
    if lock is None:
        if not can_wait:
            os.close(open_private(due_file(data), 0))
        return
    os.close(open_private(starting_file(data), 0))
    # -P keeps the user's repository, which is the current folder, off the import path.
    command = [sys.executable, "-P", "-m", WORKER, data, config]
    if sys.platform == "win32":
        import subprocess

        os.close(lock)  # a lock cannot be handed down here, so the worker takes it anew
        nowhere = subprocess.DEVNULL
        # A hidden console of its own: with none, each `git` that it runs would open a window.
        hidden = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        subprocess.Popen(
            command, stdin=nowhere, stdout=nowhere, stderr=nowhere, cwd=data, creationflags=hidden
        )
    else:
        # The worker inherits the lock, so there is no moment at which a second one could start.
        os.set_inheritable(lock, True)
        streams = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1, 2)]
        program, command = sys.executable, [*command, str(lock)]
        try:
            os.posix_spawn(program, command, os.environ, file_actions=streams, setsid=True)
        except NotImplementedError:
            # Pythons built for old C libraries, as conda's are. A group of its own also keeps the
            # host's signals from the worker, and `subprocess` would take a third longer.
            os.posix_spawn(program, command, os.environ, file_actions=streams, setpgroup=0)
        finally:
            os.close(lock)
