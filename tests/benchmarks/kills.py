"""`python -m tests.benchmarks.kills [KILLS] [--postgresql]`: kill -9 at random moments.

The jobs of `tests/faults/jobs.py` share them. Each kill comes at a seeded step: every second one
just before a commit or a change to a file, the others up to 3 ms after any step, wherever the
process then is. A run that ends before its signal is not counted.
"""

import os
import random
import sys
import tempfile
import traceback
from pathlib import Path

from tests import postgres
from tests.faults.jobs import JOBS, Migration
from tests.faults.killing import Range

SEED, LONGEST_DELAY = 1, 0.003


def soak(job, kills, folder, chance, server):
    """Returns how many kills broke a promise."""
    place = Range(job, folder / job.__name__, server)
    done = failed = acknowledged = 0
    while done < kills:
        if done % 2:
            step, delay = chance.randrange(len(place.steps)), chance.uniform(0, LONGEST_DELAY)
        else:
            step, delay = chance.choice(place.lasting_steps), 0
        try:
            kill = place.kill_at(step, delay)
        except AssertionError:
            print(f"{job.__name__}, step {step}, after {delay:.4f} s:\n{traceback.format_exc()}")
            done, failed = done + 1, failed + 1
        else:
            done += kill.was_killed
            acknowledged += kill.was_killed and kill.acknowledged > 0
    print(
        f"{job.__name__:<11} {done} kills in {len(place.steps)} steps, "
        f"{acknowledged} after a call had returned: {failed} failed"
    )
    return failed


def main(arguments):
    kills = next((int(word) for word in arguments if word.isdecimal()), 200)
    server = postgres.Server() if "--postgresql" in arguments else None
    jobs, chance = [job for job in JOBS if not (server and job is Migration)], random.Random(SEED)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ.pop("WAYPOST_DB", None)
            os.environ.update(HOME=scratch, WAYPOST_EMBEDDINGS="off")
            failed = sum(
                soak(job, len(range(n, kills, len(jobs))), Path(scratch).resolve(), chance, server)
                for n, job in enumerate(jobs)
            )
    finally:
        if server:
            server.remove()
    print(f"{failed} of {kills} kills lost or doubled something, or left `doctor` a complaint")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
