"""The process that `reading_ahead` starts: transcripts go in, and pickled drafts come out.

It loads nothing of the store, so it starts quickly and stays small, and it writes to no file.
"""

import os
import pickle
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty, Queue
from threading import Thread

from waypost.events.model import Draft
from waypost.events.redacting import redact_ahead
from waypost.hosts.transcripts import Log, ReadResult, read_through
from waypost.redaction.redactor import Redactor

READY = b"\x06"
_PARCEL_CHARACTERS, _CHARACTERS_A_DRAFT = 250_000, 500
_MOST_PARCELS = 32
"""How far it works ahead: enough to carry on while the import derives a batch."""
_SWITCH_SECONDS = 0.0005
"""The import waits this long for each parcel, until the thread that sends it gets its turn."""
_LULL_SECONDS = 0.2


def main() -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    _write(READY)
    jobs, redactor = pickle.load(sys.stdin.buffer)
    waiting: Queue[bytes] = Queue(_MOST_PARCELS)
    Thread(target=_send, args=[waiting], daemon=True).start()
    for parcel in _parcels(jobs, redactor):
        waiting.put(data := pickle.dumps(parcel, pickle.HIGHEST_PROTOCOL))
        for _ in range(len(data) // _PARCEL_CHARACTERS - 1):
            waiting.put(b"")  # one with a long text takes the room of several
    waiting.join()


def _parcels(
    jobs: Iterable[tuple[Path, Log]], redactor: Redactor
) -> Iterator[list[Draft | ReadResult]]:
    parcel: list[Draft | ReadResult] = []
    size = 0
    for path, log in jobs:
        for item in read_through(path, log):
            parcel.append(item)
            if isinstance(item, Draft):
                with suppress(Exception):  # the import then tries, and can say what went wrong
                    redact_ahead(item, redactor)
                size += len(item.text) + len(item.output) + len(item.command) + _CHARACTERS_A_DRAFT
            if size >= _PARCEL_CHARACTERS:
                yield parcel
                parcel, size = [], 0
    yield parcel


def _send(waiting: Queue[bytes]) -> None:
    """In a lull it sends empty parcels: a write that fails shows that the import is gone."""
    try:
        while True:
            try:
                _write(waiting.get(timeout=_LULL_SECONDS))
                waiting.task_done()
            except Empty:
                _write(pickle.dumps([]))
    finally:
        os._exit(1)


def _write(data: bytes) -> None:
    """Not through a buffered stream, whose lock a thread must not hold at an exit."""
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(sys.stdout.fileno(), rest) :]


if __name__ == "__main__":
    main()
