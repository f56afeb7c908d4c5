"""Forgetting one event among 50,000 against among 3,000.

    python -m tests.benchmarks.forgetting [PROJECT SMALL_HOME LARGE_HOME]

Without arguments it measures made-up events, and then real ones: one history against all seven, in
one project. The large store starts with the small one's events, so the same event is forgotten in
both, each time from a fresh copy. Times are medians of CPU time, and of wall time after the slash.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from tests.benchmarks.learning import DATA
from tests.benchmarks.stores import fill
from tests.support import make_repo, said, session, waypost_command
from waypost import EventFilter, EventType, Waypost

ROUNDS = 3
SMALL_HISTORY = "cee"
A_RULE = session("rule", said("Always run the linter before committing."), said("Go on"))
"""Recorded after it, since no candidate comes of that history without a model."""


def unpack_histories(folder):
    """Each history's folder of transcripts, the small one first."""
    for archive in DATA.glob("*.tar.xz"):
        with tarfile.open(archive) as tar:
            tar.extraction_filter = getattr(tarfile, "data_filter", None)
            tar.extractall(folder)
    return sorted(folder.glob("*/sessions"), key=lambda p: (p.parent.name != SMALL_HISTORY, p))


def timed(work, *arguments):
    def now():
        return sum(os.times()[2:4]) + time.process_time(), time.perf_counter()

    began = now()
    work(*arguments)
    return [after - before for before, after in zip(began, now(), strict=True)]


def victims(wp):
    typed = wp.events.list(EventFilter(types=(EventType.USER_MESSAGE,)), limit=10_000)
    failed = [e for e in wp.events.list(EventFilter(failed=True), limit=10_000) if e.command]
    cited = [ref for belief in wp.beliefs.list(None) for ref in belief.evidence]
    return {
        "a user's message": typed[len(typed) // 2].ref,
        "a failed command": failed[len(failed) // 2].ref,
        **({"one that a candidate cites": cited[0]} if cited else {}),
    }


def by_library(project, home, ref):
    with Waypost.open(project, home=home) as wp:
        return timed(wp.forget, [ref])


def by_command(project, home, ref):
    def run(*arguments):
        env = os.environ | {"WAYPOST_HOME": str(home)}
        command = [waypost_command(), *arguments]
        subprocess.run(command, cwd=project, env=env, check=True, capture_output=True)

    run("status")  # the copy's cache is brought up to date
    return timed(run, "forget", ref, "--yes")


def on_a_copy(way, project, home, ref):
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(home, Path(scratch, "home"))
        os.sync()
        return way(project, copy, ref)


def measure(project, small, large):
    for home in (large, small):
        with Waypost.open(project, home=home) as wp:
            print(f"{sum(each.events for each in wp.projects.list()):,} events")
            refs = victims(wp)
    for kind, ref in refs.items():
        for way in (by_library, by_command):
            rounds = [
                [t for home in (small, large) for t in on_a_copy(way, project, home, ref)]
                for _ in range(ROUNDS)
            ]
            few, few_wall, many, many_wall = map(statistics.median, zip(*rounds, strict=True))
            print(
                f"{kind}, {way.__name__.replace('_', ' ')}: {many / few:.2f}x / "
                f"{many_wall / few_wall:.2f}x ({many:.2f} s against {few:.2f} s)",
                flush=True,
            )
    print("target: at most 1.5x")


def main():
    os.environ["WAYPOST_EMBEDDINGS"] = "off"
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = scratch
        if sys.argv[1:]:
            measure(*(Path(argument).absolute() for argument in sys.argv[1:]))
            return
        project = make_repo(Path(scratch, "shop"))
        homes = {total: Path(scratch, str(total)) for total in (3000, 50_000)}
        for total, home in homes.items():
            with Waypost.open(project, home=home) as wp:
                fill(wp, total)
        measure(project, *homes.values())
        if histories := unpack_histories(Path(scratch, "histories")):
            real = {Path(scratch, "one"): histories[:1], Path(scratch, "all"): histories}
            for home, folders in real.items():
                with Waypost.open(project, home=home) as wp:
                    for folder in folders:
                        wp.transcripts.import_([folder], here=True)
                        wp.record(A_RULE)
            measure(project, *real)


if __name__ == "__main__":
    main()
