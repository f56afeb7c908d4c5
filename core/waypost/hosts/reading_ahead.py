"""Has other processes read and redact an import's transcripts, while this one stores them.

They are fresh interpreters that run `reader_process`. `multiprocessing` would fork a process that
may have threads, or run the caller's main module again.
"""

import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from waypost.errors import WaypostError
from waypost.events.model import Draft
from waypost.hosts import reader_process
from waypost.hosts.transcripts import Log, Read, ReadResult, read_through
from waypost.redaction.redactor import Redactor

logger = logging.getLogger(__name__)

Job = tuple[Path, Log]


@contextmanager
def reading_ahead(
    logs: Sequence[tuple[Path, Log, int]], processes: int, redactor: Redactor
) -> Iterator[Read]:
    """Each comes with its size. Read them in this order and to their ends; others may come between.

    Where no process can be started, all is read in this one.
    """
    with ExitStack() as started:
        reader_of: dict[tuple[Path, str], _Reader] = {}
        try:
            shares = _shared_out(logs, processes)
            readers = [_Reader(started) for _ in shares]
            for reader, share in zip(readers, shares, strict=True):
                reader.begin(share, redactor)
                reader_of |= {(path, log.member): reader for path, log in share}
        except OSError as error:
            logger.info("No process could be started to read transcripts: %s", error)

        def read(path: Path, log: Log) -> Iterator[Draft | ReadResult]:
            reader = reader_of.pop((path, log.member), None)
            return reader.next_log(path) if reader else read_through(path, log)

        yield read


def _shared_out(logs: Sequence[tuple[Path, Log, int]], count: int) -> list[list[Job]]:
    """Each goes to whoever has the least so far, so that all are about as far at any time."""
    shares: list[list[Job]] = [[] for _ in range(count)]
    loads = [0] * count
    for path, log, size in logs:
        least = loads.index(min(loads))
        shares[least].append((path, log))
        loads[least] += size
    return [*filter(None, shares)]


class _Reader:
    """One process, which is ended with `lifetime`. It also leaves by itself if this one dies."""

    def __init__(self, lifetime: ExitStack) -> None:
        if "python" not in Path(sys.executable or "").name.lower():
            raise OSError("Python is frozen or embedded in another program")
        # In a group of its own, Ctrl-C reaches only the import, which then ends it.
        apart: dict[str, Any] = {"start_new_session": True}
        if sys.platform == "win32":
            apart = {
                "creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
            }
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", reader_process.__name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # a traceback could quote a transcript
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            **apart,
        )
        lifetime.callback(self._end)
        assert self._process.stdin
        assert self._process.stdout
        self._orders, self._answers = self._process.stdin, self._process.stdout
        self._items = self._received()

    def begin(self, jobs: Sequence[Job], redactor: Redactor) -> None:
        if self._answers.read(1) != reader_process.READY:
            raise OSError(f"{sys.executable} did not run {reader_process.__name__}")
        pickle.dump((jobs, redactor), self._orders)
        self._orders.flush()

    def next_log(self, path: Path) -> Iterator[Draft | ReadResult]:
        for item in self._items:
            yield item
            if isinstance(item, ReadResult):
                return
        self._process.kill()
        code = self._process.wait()
        raise WaypostError(
            f"A process that read transcripts ended early, by {'signal' if code < 0 else 'code'} "
            f"{abs(code)}, so the import stopped at {path}. It may have run out of memory. "
            "Run the import again: what was saved stays, and it adds the rest."
        )

    def _received(self) -> Iterator[Draft | ReadResult]:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                yield from pickle.load(self._answers)

    def _end(self) -> None:
        self._process.kill()
        with suppress(OSError):  # orders that it never read
            self._orders.close()
        self._answers.close()
        self._process.wait()
