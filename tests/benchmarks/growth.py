"""What everyday calls cost in a large store against a small one.

    python -m tests.benchmarks.growth [PROJECT SMALL_HOME LARGE_HOME]

Without arguments it fills stores of 10,000 and 1,000,000 events. Given ones are added to.
An append is a whole `record`: it stores, derives, and rewrites the hook's cache.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from uuid import uuid4

from tests.benchmarks.stores import fill, steps
from waypost import EventFilter, EventType, Waypost

ROUNDS = 41
MOST = 1.5


def calls():
    name, stream = uuid4().hex, steps(Random(3))
    return {
        "appending an event": lambda wp: wp.record([next(stream) | {"session": name}]).events,
        "the last five of a common type": lambda wp: last_five(wp, EventType.FILE_READ),
        "the last five of a rare type": lambda wp: last_five(wp, EventType.DECISION),
        "the brief": lambda wp: wp.brief().text,
    }


def last_five(wp, kind):
    return len(wp.events.list(EventFilter(types=(kind,)), limit=5)) == 5


def compare(few, many):
    stores = {few: calls(), many: calls()}
    old = {"session": uuid4().hex, "type": "decision", "at": "2001-01-01T00:00:00Z"}
    for wp in stores:
        wp.record([old | {"text": f"Use format {n}."} for n in range(5)])
    worst = 0
    for name in stores[few]:
        times = {few: [], many: []}
        for _ in range(ROUNDS):  # in turns, so that both feel the same load
            for wp, taken in times.items():
                started = time.process_time()
                assert stores[wp][name](wp)
                taken.append(time.process_time() - started)
        base, grown = (statistics.median(taken) for taken in times.values())
        print(f"{name}: {base * 1e3:.1f} ms and {grown * 1e3:.1f} ms, {grown / base:.2f}x")
        worst = max(worst, grown / base)
    print(f"target: at most {MOST}x")
    return int(worst > MOST)


def main(*given):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = os.environ["USERPROFILE"] = os.environ["WAYPOST_HOME"] = scratch
        project, small, large = given or (scratch, Path(scratch, "small"), Path(scratch, "large"))
        with Waypost.open(project, home=small) as few, Waypost.open(project, home=large) as many:
            if not given:
                fill(few, 10_000)
                fill(many, 1_000_000)
            return compare(few, many)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
