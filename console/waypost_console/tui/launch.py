"""Starts the console before anything that needs the store is imported."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from waypost.checkout import Checkout
from waypost.files import usual_folders
from waypost.gc_tuning import defer_gc
from waypost.hook.fresh_cache import FreshCache
from waypost.settings.read import in_force
from waypost_console.tui.app import WaypostApp
from waypost_console.tui.preferences import read_look

if TYPE_CHECKING:
    from waypost import Waypost

PROJECT_VARIABLE = "WAYPOST_WEB_PROJECT"


def launch(project: str | None) -> int | None:
    """Returns the exit code, or None if the store could not be opened."""
    data, config = usual_folders()

    def look_in_cache() -> FreshCache | None:
        with suppress(OSError):  # the folder is gone, which opening the store explains
            return FreshCache.find(data, config, Checkout.around(project or os.getcwd()))
        return None

    def open_store() -> "Waypost":
        from waypost import Waypost

        return Waypost.open(project, catch_up=False)

    look = read_look(Path(config), in_force(data, config)[0]["console.theme"])
    app = WaypostApp(open_store, look, look_in_cache)
    app.run()
    return None if app.failed_to_open else app.return_code or 0


if __name__ == "__main__":  # as `waypost web` starts it, once for each tab
    defer_gc()
    sys.exit(launch(os.environ[PROJECT_VARIABLE]))
