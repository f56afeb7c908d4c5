"""The command by which a host starts Waypost, with no help from the user's PATH."""

import os
import re
import shlex
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from waypost.home import Home

# Gemini CLI takes a missing program's exit code for a veto of the tool or the prompt.
NEVER_FAILS = " || true"
_AS_MODULE = ("-P", "-m", "waypost_console")


@dataclass(frozen=True)
class Launcher:
    program: tuple[str, ...]
    home: Home
    on_windows: bool = os.name == "nt"

    @classmethod
    def of_this_installation(cls, home: Home) -> "Launcher":
        name = "waypost.exe" if os.name == "nt" else "waypost"
        script = Path(sysconfig.get_path("scripts"), name)
        return cls((str(script),) if script.is_file() else (sys.executable, *_AS_MODULE), home)

    def words(self, *command: str) -> list[str]:
        config = ("--config", str(self.home.config)) if self.home.config != self.home.data else ()
        return [*self.program, *command, "--home", str(self.home.data), *config]

    def shell_line(self, *command: str) -> str:
        """On Windows, for PowerShell, where a quoted path is only a text unless `&` calls it."""
        if not self.on_windows:
            return shlex.join(self.words(*command))
        words = (word.replace("\\", "/") for word in self.words(*command))
        line = " ".join(map(_for_powershell, words))
        return f"& {line}" if line.startswith("'") else line

    @property
    def is_temporary(self) -> bool:
        """`uvx` and `pipx run` keep a program in a cache that they may empty at any time."""
        parts = {part.lower() for part in Path(self.program[0]).parts}
        return (
            not parts.isdisjoint({"archive-v0", "environments-v2"}) or {"pipx", ".cache"} <= parts
        )


def _for_powershell(word: str) -> str:
    """Only single quotes keep it from expanding `$`. It takes curly ones for quotes too."""
    doubled = re.sub("['‘’‚‛]", lambda quote: quote[0] * 2, word)
    return f"'{doubled}'" if re.search(r"[^\w/:.-]", word) else word


def words_of(shell_line: str) -> list[str]:
    if shell_line.startswith("& "):
        shell_line = shell_line.replace("''", "'\"'\"'")  # from PowerShell's quoting to the shell's
    try:
        return shlex.split(shell_line.removeprefix("& ").removesuffix(NEVER_FAILS))
    except ValueError:
        return []


def is_ours(words: list[str], command: str) -> bool:
    """Whether these words run `waypost COMMAND`, of any installation, and do nothing else."""
    if command not in words[1:]:
        return False
    program, rest = words[: words.index(command, 1)], words[words.index(command, 1) :]
    is_script = len(program) == 1 and PureWindowsPath(program[0]).stem.lower() == "waypost"
    is_alone = not {"&&", "||", ";", "|"}.intersection(rest)
    return is_alone and (is_script or tuple(program[1:]) == _AS_MODULE)
