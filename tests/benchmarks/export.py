"""`waypost export` against that of an earlier release, on the same real histories.

    python -m tests.benchmarks.export EARLIER_WAYPOST

The argument is the path of that release's program. It imports one history, and then all seven into
the same project. This release migrates a copy of its store, so both export the same rows.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.forgetting import unpack_histories
from tests.support import make_repo, waypost_command

ROUNDS = 5


def run(program, home, project, *arguments):
    """CPU seconds, wall seconds and peak megabytes."""
    began, env = time.perf_counter(), os.environ | {"WAYPOST_HOME": str(home)}
    with subprocess.Popen(
        [program, *arguments], cwd=project, env=env, stdout=subprocess.DEVNULL
    ) as process:
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return used.ru_utime + used.ru_stime, time.perf_counter() - began, used.ru_maxrss / 1024


def measure(earlier, home, project):
    with tempfile.TemporaryDirectory() as scratch:
        file, copy = Path(scratch, "export.jsonl"), shutil.copytree(home, Path(scratch, "home"))
        run(waypost_command(), copy, project, "sync")
        rounds = [
            [
                figure
                for place in ((earlier, home), (waypost_command(), copy))
                for figure in run(*place, project, "export", file, "--yes")
            ]
            for _ in range(ROUNDS)
        ]
        print(f"{file.stat().st_size / 1e6:.0f} MB:")
    medians = [*map(statistics.median, zip(*rounds, strict=True))]
    for name, then, now in zip(("CPU", "wall", "peak MB"), medians, medians[3:], strict=False):
        print(f"  {name}: {now / then:.2f}x ({now:.2f} against {then:.2f})", flush=True)


def main(earlier):
    os.environ["WAYPOST_EMBEDDINGS"] = "off"
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = scratch
        project, home = make_repo(Path(scratch, "shop")), Path(scratch, "home")
        if not (histories := unpack_histories(Path(scratch, "histories"))):
            sys.exit("There are no histories in ../shared/data.")
        for folders in (histories[:1], histories[1:]):
            run(earlier, home, project, "import", *folders, "--project", project)
            measure(earlier, home, project)
    print("target: at most 0.35x")


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]))
