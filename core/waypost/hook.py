"""`waypost hook HOST`, for the command line. It loads the standard library alone."""

from waypost.hosts.hook.process import NESTED, main
from waypost.hosts.registry import HOSTS

__all__ = ["HOSTS", "NESTED", "main"]
