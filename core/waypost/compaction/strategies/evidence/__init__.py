"""`evidence`: what the work rests on stays whole, and the rest leaves its names and a ref."""

from waypost.compaction.strategies.evidence.keeping import evidence

__all__ = ["evidence"]
