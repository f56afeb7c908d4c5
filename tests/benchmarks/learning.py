"""The queue on whole histories: `python -m tests.benchmarks.learning FOLDER [--command CMD]`.

Each history is imported into a fresh repository that holds its instruction files, and read by CMD
if one is given. FOLDER gets each queue with its quotes, for a judge. A lesson counts as found if
one of the top 25 claims holds a word from each of its groups.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.conftest import SHARED
from tests.support import git, waypost_command
from waypost import Waypost

DATA = SHARED / "data" / "histories"
TOP = 25


def is_match(lesson, claim):
    return all(any(word.lower() in claim.lower() for word in group) for group in lesson["match"])


def lessons_of(name):
    file = DATA / f"{name}.labels.json"
    lessons = json.loads(file.read_text(encoding="utf-8"))["lessons"] if file.exists() else []
    return [lesson for lesson in lessons if not lesson["in_instructions"]]


def for_a_judge(wp, belief):
    quotes = [(quote.ref, quote.text) for quote in belief.quotes]
    cited = [(e.ref, e.summary) for e in wp.events.many(belief.evidence)]
    shown = {name: getattr(belief, name) for name in ("ref", "kind", "claim", "paths", "steps")}
    return shown | {"evidence": quotes or cited}


def unpacked(scratch, name):
    """A new repository with a real history's instruction files, and that history's folder."""
    subprocess.run(["tar", "-xf", DATA / f"{name}.tar.xz", "-C", scratch], check=True)
    repo = Path(shutil.copytree(scratch / name / "instructions", scratch / "repo" / name))
    for step in ("init", "add .", "commit -m first", f"remote add origin git@example.org:a/{name}"):
        git(repo, *step.split())
    return repo, scratch / name / "sessions"


def measure(name, command, scratch):
    repo, history = unpacked(scratch, name)
    environment = {"HOME": str(scratch), "WAYPOST_HOME": str(scratch / "home")}
    environment |= {"PATH": os.environ["PATH"], "WAYPOST_EMBEDDINGS": "off"}

    def waypost(*arguments):
        words = [waypost_command(), *map(str, arguments), "--project", str(repo), "--json"]
        return json.loads(subprocess.check_output(words, env=environment))

    sessions = waypost("import", history)["sessions"]
    reading = ("distill", "--command", command, "--limit", 0, "--yes")
    runs = [waypost(*reading) for _ in range(2 * bool(command))]
    tokens = [run["tokens_sent"] + run["tokens_received"] for run in runs]
    with Waypost.open(repo, home=scratch / "home") as wp:
        return sessions, tokens, [for_a_judge(wp, belief) for belief in wp.beliefs.list()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--command", default="")
    given = parser.parse_intermixed_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    for name in given.names or sorted(path.name.split(".")[0] for path in DATA.glob("*.xz")):
        with tempfile.TemporaryDirectory() as scratch:
            sessions, tokens, queue = measure(name, given.command, Path(scratch))
        text = json.dumps(queue, ensure_ascii=False, indent=1)
        (given.folder / f"{name}.json").write_text(text, encoding="utf-8")
        lessons = lessons_of(name)
        found = sum(any(is_match(each, b["claim"]) for b in queue[:TOP]) for each in lessons)
        cost = f"; {tokens[0] / sessions:,.0f} tokens a session, then {tokens[1]}" if tokens else ""
        print(f"{name}: {len(queue)} listed; {found} of {len(lessons)} lessons{cost}", flush=True)


if __name__ == "__main__":
    main()
