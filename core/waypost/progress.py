"""How long work says how far it is."""

from collections.abc import Callable

OnProgress = Callable[[int, int], None]
"""Told how much is done, and out of how much. It stops the work by raising."""
