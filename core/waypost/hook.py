"""`waypost hook HOST`, for the command line. It loads the standard library alone."""

from waypost.hosts.hook.process import NESTED, main

__all__ = ["NESTED", "main"]
