"""Starts the console before anything that needs the store is imported, which takes a second."""

import os
import sys
from typing import TYPE_CHECKING

from waypost.collector import spare_the_start

if TYPE_CHECKING:
    from waypost import Waypost

PROJECT_VARIABLE = "WAYPOST_WEB_PROJECT"


def launch(project: str | None) -> int | None:
    """Returns the exit code, or None if the store could not be opened."""
    from waypost_console.tui.app import WaypostApp

    def open_store() -> "Waypost":
        from waypost import Waypost

        return Waypost.open(project, catch_up=False)

    app = WaypostApp(open_store)
    app.run()
    return None if app.failed_to_open else app.return_code or 0


if __name__ == "__main__":  # as `waypost web` starts it, once for each tab
    spare_the_start()
    sys.exit(launch(os.environ[PROJECT_VARIABLE]))
