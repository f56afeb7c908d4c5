"""Keeps the pages indexed for as long as the server runs."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from waypost.api import Waypost
from waypost.home import Home

_RETRY_SECONDS = 3
_PARTING_SECONDS = 2

logger = logging.getLogger(__name__)


@contextmanager
def watching_pages(home: Home, project: Path) -> Iterator[None]:
    stop = threading.Event()
    thread = threading.Thread(target=_watch, args=(home, project, stop), name="pages", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(_PARTING_SECONDS)


def _watch(home: Home, project: Path, stop: threading.Event) -> None:
    """Starting a server makes neither a store nor a project, so this waits for both."""
    while not stop.is_set():
        try:
            if home.has_store:
                with Waypost.open(project, home=home, catch_up=False) as wp:
                    if wp.is_project:
                        wp.pages.watch(stop)
        except Exception as error:  # noqa: BLE001 - a search refreshes the index by itself
            logger.info("Pages are not watched just now: %s", error)
        stop.wait(_RETRY_SECONDS)
