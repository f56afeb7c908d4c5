"""Whole commands against a bare Python: `python -m tests.benchmarks.commands [HISTORY]`.

The store holds one real history, with rules, memories and promoted beliefs. Runs alternate with
their baselines. Times are medians of CPU time, that of `git` included, and of wall time.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.learning import unpacked
from tests.support import waypost_command
from waypost import Waypost

ROUNDS = 15
AGAINST = {
    "json": ("--version", "status", "status --json", "brief", "brief --json", "--help"),
    "sqlmodel": ("recall why does the test fail", "beliefs list"),
}


def seconds(command, folder):
    def clocks():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime, time.perf_counter()

    before = clocks()
    subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return [after - was for after, was in zip(clocks(), before, strict=True)]


def filled(scratch, name):
    repo, sessions = unpacked(scratch, name)
    seconds([waypost_command(), "import", sessions, "--project", repo], repo)
    with Waypost.open(repo) as wp:
        wp.rules.add("Keep commits small.")
        wp.remember("Releases are cut from the stable branch.", importance=0.9)
        for belief in wp.beliefs.list()[:2]:
            wp.beliefs.promote(belief.ref, force=True)
    return repo


def measure(repo):
    for module, lines in AGAINST.items():
        commands = {line: [waypost_command(), *line.split()] for line in lines}
        commands[""] = [sys.executable, "-c", f"import {module}"]
        rounds = [[seconds(each, repo) for each in commands.values()] for _ in range(ROUNDS)]
        *own, (bare_cpu, bare_wall) = (
            [*map(statistics.median, zip(*runs, strict=True))] for runs in zip(*rounds, strict=True)
        )
        for line, (cpu, wall) in zip(lines, own, strict=True):
            print(f"{line}: CPU {cpu / bare_cpu:.2f}x `import {module}`", end=" ")
            print(f"({cpu * 1000:.0f} ms), wall {wall / bare_wall:.2f}x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"HOME": folder, "WAYPOST_HOME": f"{folder}/home"}
        os.environ["WAYPOST_EMBEDDINGS"] = "off"
        measure(filled(Path(folder), *sys.argv[1:] or ["mise"]))
