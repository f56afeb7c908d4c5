"""Runs git."""

import os
import subprocess

_TIMEOUT_SECONDS = 30
_THE_USERS_OWN = ("GIT_CONFIG_", "GIT_EXEC_PATH")


def ask_git(
    folder: str, *arguments: str, given: str = "", seconds: float = _TIMEOUT_SECONDS
) -> str:
    """What git prints; nothing if it fails or is not installed."""
    # Inside a git hook, GIT_DIR and its kin point at another repository.
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_THE_USERS_OWN)
    }
    try:
        result = subprocess.run(
            ["git", "-C", folder, *arguments],
            input=given.encode("utf-8", "replace"),
            capture_output=True,
            env=environment | {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"},
            timeout=seconds,
            check=False,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return ""
    return "" if result.returncode else result.stdout.decode("utf-8", "replace")
