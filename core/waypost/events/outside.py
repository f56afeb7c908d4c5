"""`wp.stores`."""

from waypost.events.coordinator import Coordinator
from waypost.events.workspace import Workspace


class OutsideStores:
    def __init__(self, workspace: Workspace, coordinator: Coordinator) -> None:
        self._workspace = workspace
