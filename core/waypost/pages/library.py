"""`wp.pages`."""

from waypost.events.journal import Journal
from waypost.events.workspace import Workspace


class Pages:
    def __init__(self, workspace: Workspace, journal: Journal) -> None:
        self._workspace = workspace
        self._journal = journal
