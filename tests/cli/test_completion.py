import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import waypost_command

ASKING = {
    "bash": """source "$0"; read -ra COMP_WORDS <<< "$1"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _waypost_completion waypost; printf '%s\\n' "${COMPREPLY[@]}" """,
    # Outside its line editor, zsh has neither of the helpers that are defined here.
    "zsh": """compdef() {}; _arguments() { print -r -- $1 | cut -d'"' -f2 }
        source "$0"; words=(${=1}); CURRENT=$#words; _waypost_completion""",
    "fish": "source $argv[1]; complete -C $argv[2] | cut -f1",
}
OFFERED = {
    "waypost bel": ["beliefs"],
    "waypost beliefs promote b1 --fo": ["--force"],
    "waypost completion z": ["zsh"],
}


@pytest.mark.parametrize("shell", ASKING)
def test_the_real_shell_completes_commands_options_and_choices(cli, shell, tmp_path, monkeypatch):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    monkeypatch.setenv("PATH", str(Path(waypost_command()).parent), prepend=os.pathsep)
    (script := tmp_path / "completion").write_text(cli.text("completion", shell))
    command = [shell, "-c", ASKING[shell], script]
    answers = {line: subprocess.check_output([*command, line], text=True) for line in OFFERED}
    assert {line: answer.split() for line, answer in answers.items()} == OFFERED
