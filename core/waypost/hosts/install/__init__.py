"""Putting Waypost into a host's settings, checking it there, and taking it out again."""
