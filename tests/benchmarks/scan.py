"""What it costs to scan 100 new events, in a large store against a small one.

    python -m tests.benchmarks.scan [LARGE] [SMALL]

Only the belief scan is timed: its detectors, its reads and its writes.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from tests.benchmarks.stores import fill, steps
from tests.support import session
from waypost import Waypost
from waypost.beliefs.scan import BeliefScan

NEW_EVENTS = 100
ROUNDS = 31
MOST = 2


class Stopwatch:
    """Stands around the scan's `consume`, which the coordinator calls."""

    def __init__(self):
        self.seconds, self.events, consume = 0.0, 0, BeliefScan.consume

        def timed(scan, db, events):
            started = time.process_time()
            consume(scan, db, events)
            self.seconds += time.process_time() - started
            self.events += len(events)

        BeliefScan.consume = timed

    def of(self, wp, events):
        self.seconds, self.events = 0.0, 0
        wp.record(events)
        assert self.events == NEW_EVENTS
        return self.seconds


def main(large=1_000_000, small=10_000):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = os.environ["USERPROFILE"] = os.environ["WAYPOST_HOME"] = scratch
        with (
            Waypost.open(scratch, home=Path(scratch, "small")) as few,
            Waypost.open(scratch, home=Path(scratch, "large")) as many,
        ):
            fill(few, int(small))
            fill(many, int(large))
            watch, stream, times = Stopwatch(), steps(Random(2)), {few: [], many: []}
            for day in range(ROUNDS):  # in turns, so that both feel the same load
                events = session(f"new-{day}", *(next(stream) for _ in range(NEW_EVENTS)), day=day)
                for wp, taken in times.items():
                    taken.append(watch.of(wp, events))
    base, grown = (statistics.median(taken) for taken in times.values())
    print(f"{NEW_EVENTS} new events after {int(small):,}: {base * 1e3:.1f} ms")
    print(f"{NEW_EVENTS} new events after {int(large):,}: {grown * 1e3:.1f} ms")
    print(f"ratio: {grown / base:.2f}x (target: at most {MOST})")
    return int(grown / base > MOST)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
