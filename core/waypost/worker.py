"""The process that drains the spool: `python -m waypost.worker DATA CONFIG`.

Loading it costs as much as forty hooks, so it stays while a session is at work. Each round costs
several more, so it lets tool calls gather until a turn ends or a hook waits for them.
"""

import os
import sys
import time
from pathlib import Path

from waypost.files import remove
from waypost.gc_tuning import defer_gc
from waypost.hook import marks
from waypost.hook.spool import Spool, due_file, leave_file, starting_file, take_worker_lock

STAY_SECONDS = 30.0
"""The silence after which it leaves."""
IDLE_SECONDS = 1.0
"""The same, once a session has ended."""
_LONGEST_WAIT = 120.0
"""How far behind a long turn the store may be for teammates, who do not see the spool."""
_POLL_SECONDS = 0.1
_ABANDONED_SECONDS = 3600


def main(data: str, config: str, inherited_lock: str = "") -> None:
    lock = _detach(int(inherited_lock)) if inherited_lock else take_worker_lock(data)
    os.chdir(os.path.abspath(os.sep))  # so that it keeps no folder from being deleted
    spool, distils = Spool(data), False
    try:
        while lock is not None:
            distils = _drain_until_idle(spool, Path(data), Path(config))
            os.close(lock)
            # A hook that wrote just now saw the lock held, and started no other worker.
            lock = take_worker_lock(data) if spool.pending() else None
        if distils:
            _distil(Path(data), Path(config))
    except Exception as error:  # noqa: BLE001 - logged for `doctor`; the events stay in the spool
        if os.path.isdir(spool.folder):
            spool.note_fault("worker", f"{type(error).__name__}: {error}")


def _detach(lock: int) -> int:
    """Let go of every descriptor that came down from the host."""
    if sys.platform != "win32":
        os.closerange(3, lock)
        os.closerange(lock + 1, min(os.sysconf("SC_OPEN_MAX"), 65_536))
        os.set_inheritable(lock, False)
    return lock


def _drain_until_idle(spool: Spool, data: Path, config: Path) -> bool:
    """Returns whether a model may have something to read."""
    from waypost import Home, Waypost
    from waypost.hosts.catch_up import When

    remove(starting_file(str(data)))
    stay = _Stay(spool, str(data))
    while True:
        remove(due_file(str(data)))
        if not os.path.isdir(spool.folder):
            return False  # the home was removed; opening the store would bring it back
        # Opened for each round, so that it reads the settings afresh and holds nothing while idle.
        with Waypost.open(data, home=Home.installed(data, config), catch_up=False) as wp:
            wp.distiller.heed_setting()
            wp.capture.drain(When.AFTER_A_TURN)
            wp.retention.follow_setting()
        if not stay.until_due():
            marks.prune(str(data))
            for path in spool.abandoned(_ABANDONED_SECONDS):
                remove(path)
            return wp.distiller.may_follow


class _Stay:
    def __init__(self, spool: Spool, data: str) -> None:
        self._spool, self._due, self._leave = spool, due_file(data), leave_file(data)
        self._is_leaving = False

    def until_due(self) -> bool:
        """False when nothing is waiting, and no more is expected."""
        began = heard = time.monotonic()
        seen: list[str] = []
        while not os.path.exists(self._due):
            if os.path.exists(self._leave) or not os.path.isdir(self._spool.folder):
                remove(self._leave)
                self._is_leaving = True
            now, waiting = time.monotonic(), self._spool.pending()
            if waiting != seen:
                seen, heard = waiting, now
            if waiting and (self._is_leaving or now - began > _LONGEST_WAIT):
                break
            if now - heard > (IDLE_SECONDS if self._is_leaving else STAY_SECONDS):
                self._is_leaving = True
                return bool(waiting)
            time.sleep(_POLL_SECONDS)
        return True


def _distil(data: Path, config: Path) -> None:
    """Without the worker's lock: while the model thinks, the next hook starts another worker."""
    from waypost import Home, Waypost

    if data.is_dir():
        with Waypost.open(data, home=Home.installed(data, config), catch_up=False) as wp:
            wp.distiller.follow()


if __name__ == "__main__":
    defer_gc()
    main(*sys.argv[1:])
