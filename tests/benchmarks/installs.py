"""Installs as users do, and runs the main job: `python -m tests.benchmarks.installs [WAY...]`.

Each way installs what is committed, from a wheel or a git URL, into a scratch home outside the
checkout. It needs `uv` and `pipx` on the PATH, a package index, and the Hugging Face hub.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.learning import unpacked
from tests.hosts.hooking import LiveSession
from tests.support import wait_for_worker

ROOT = Path(__file__).resolve().parents[2]
WORDS_ALONE = "printf '%s\\n' onnxruntime numpy tokenizers huggingface-hub | uv tool install"
WAYS = {
    "pip": '"$PYTHON" -m venv ~/venv && ~/venv/bin/pip install -q "$FROM"',
    "pipx": 'pipx install -q --backend pip --python "$PYTHON" "$FROM"',
    "uv": 'uv tool install -q --python "$PYTHON" "$FROM"',
    "words": f'{WORDS_ALONE} -q --python "$PYTHON" --excludes - "$FROM"',
}
RULE, MEMORY = "Keep commits small.", "Releases are cut from the stable branch."


def main_job(scratch, environment):
    """Returns whether a search went by meaning, and the bytes that are installed."""
    program = next(
        path for folder in ("venv", ".local") if (path := scratch / folder / "bin/waypost").exists()
    )
    repo, sessions = unpacked(scratch, "oh-my-posh")

    def waypost(*arguments, given=None):
        options = {"cwd": repo, "env": environment, "input": given, "text": True}
        return json.loads(subprocess.check_output([program, *arguments], **options))

    assert waypost("import", min(sessions.iterdir()), "--project", repo, "--json")["events"]
    waypost("rules", "add", RULE, "--json")
    waypost("remember", MEMORY, "--json")
    waypost("sync", "--json")
    start = json.dumps(LiveSession(repo).payload("SessionStart", source="startup"))
    assert RULE in json.dumps(waypost("hook", "claude-code", given=start))
    assert RULE in waypost("brief", "--json")["text"]
    assert waypost("recall", "stable branch", "--json")[0]["text"] == MEMORY
    waypost("doctor", "--json")
    waypost("keys", "--json")  # loads every view of the console
    hits = waypost("recall", "where do we publish new versions", "--in", "memories", "--json")
    waypost("hook", "claude-code", given=json.dumps(LiveSession(repo).payload("SessionEnd")))
    wait_for_worker(scratch / "waypost")
    files = (file for file in program.resolve().parents[1].rglob("*") if file.is_file())
    return bool(hits), sum(file.lstat().st_size for file in files)


def main():
    with tempfile.TemporaryDirectory() as built:
        subprocess.run(["git", "clone", "-q", ROOT, f"{built}/clone"], check=True)
        subprocess.run(["uv", "build", "-q", "--wheel", "-o", built, f"{built}/clone"], check=True)
        sources = {"wheel": next(Path(built).glob("*.whl")), "git": f"git+file://{built}/clone"}
        for way in sys.argv[1:] or WAYS:
            for name, source in sources.items():
                with tempfile.TemporaryDirectory() as scratch:
                    own = {k: v for k, v in os.environ.items() if not k.startswith(("WAY", "XDG"))}
                    own |= {"HOME": scratch, "WAYPOST_HOME": f"{scratch}/waypost"}
                    own |= {"FROM": str(source), "PYTHON": os.path.realpath(sys.executable)}
                    subprocess.run(WAYS[way], shell=True, cwd=scratch, env=own, check=True)
                    by_meaning, size = main_job(Path(scratch), own)
                    assert by_meaning == (way != "words")
                    print(f"{way}, from a {name}: {size / 1e6:.0f} MB, by meaning: {by_meaning}")


if __name__ == "__main__":
    main()
