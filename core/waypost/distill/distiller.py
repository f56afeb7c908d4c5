"""`wp.distiller`."""

from waypost.beliefs.proposing import Proposals
from waypost.events.coordinator import Coordinator
from waypost.events.workspace import Workspace


class Distiller:
    def __init__(
        self, workspace: Workspace, coordinator: Coordinator, proposals: Proposals
    ) -> None:
        self._workspace = workspace
