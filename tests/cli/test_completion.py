import shutil
import subprocess

import pytest

ASKING = {
    "bash": """source "$0"; read -ra COMP_WORDS <<< "$1"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _waypost; printf '%s\\n' "${COMPREPLY[@]}" """,
    # Outside its line editor, zsh has none of the three helpers that are defined here.
    "zsh": """compdef() {}; _files() {}; _describe() { print -l -- ${(M)${offers%%:*}:#$PREFIX*} }
        source "$0"; words=(${=1}); CURRENT=$#words; PREFIX=$words[-1]; _waypost""",
    "fish": "source $argv[1]; complete -C $argv[2] | string split -f1 \\t",
}
OFFERED = {
    "waypost bel": ["beliefs"],
    "waypost beliefs prom": ["promote"],
    "waypost beliefs promote b1 --fo": ["--force"],
    "waypost completion z": ["zsh"],
}


@pytest.mark.parametrize("shell", ASKING)
def test_the_real_shell_completes_commands_options_and_choices(cli, shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    (script := tmp_path / "completion").write_text(cli.text("completion", shell))
    command = [shell, "-c", ASKING[shell], script]
    answers = {line: subprocess.check_output([*command, line], text=True) for line in OFFERED}
    assert {line: answer.split() for line, answer in answers.items()} == OFFERED
