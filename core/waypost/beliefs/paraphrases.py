"""Joins candidates that say the same in other words. It needs the model, and so may lag."""

from waypost.events.coordinator import Coordinator
from waypost.events.workspace import Workspace


def join_paraphrases(workspace: Workspace, coordinator: Coordinator) -> None:
    """Does nothing without the embedding model."""
