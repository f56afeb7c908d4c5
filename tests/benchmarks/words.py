"""The filter by words at a million events against ten thousand.

    python -m tests.benchmarks.words [PROJECT SMALL_HOME LARGE_HOME]

Without arguments it fills two stores. Each figure is the CPU time of the query behind the console's
first page, without any painting: `console` has that. "Typed" asks once for each letter.
"""

import statistics
import time
from contextlib import ExitStack
from dataclasses import replace

from tests.benchmarks.stores import on_small_and_large
from tests.support import said, session
from waypost import EventFilter, EventType, Waypost
from waypost_console.tui.screens.events import REACH

ROUNDS = 7
FILTERS = {
    "common": EventFilter(text="cart"),
    "in one event of twenty": EventFilter(text="now parcel"),
    "in one event of a hundred": EventFilter(text="ModuleNotFound"),
    "only in the oldest session": EventFilter(text="zeppelin"),
    "absent": EventFilter(text="quokka"),
    "absent, of two letters": EventFilter(text="zq"),
    "absent, in Chinese": EventFilter(text="缓存"),
    "absent, a path of common words": EventFilter(text="shop.py"),
    "common and rare": EventFilter(text="the zeppelin"),
    "common words that never meet": EventFilter(text="rename simplify"),
    "common, with a type": EventFilter(text="cart", types=(EventType.USER_MESSAGE,)),
    "common, with a type that lacks it": EventFilter(text="cart", types=(EventType.TEST_RUN,)),
    "common, with a file": EventFilter(text="shop", file="cart"),
    "common, with a file that lacks it": EventFilter(text="passed", file="cart"),
    "common, with a rare host": EventFilter(text="the", host="rare"),
    "absent, among failures": EventFilter(text="quokka", failed=True),
}
TYPED = ("common", "only in the oldest session", "absent")


def seconds(wp, filters):
    began = time.process_time()
    for where in filters:
        wp.events.list(where, limit=REACH)
    return time.process_time() - began


def measure(project, *homes):
    oldest = session("airship", *[said("Moor the zeppelin") | {"host": "rare"}] * 5, day=-5000)
    cases = {name: [where] for name, where in FILTERS.items()}
    for name in TYPED:
        where = FILTERS[name]
        letters = range(1, len(where.text) + 1)
        cases[f"{name}, typed"] = [replace(where, text=where.text[:n]) for n in letters]
    with ExitStack() as stack:
        stores = [stack.enter_context(Waypost.open(project, home=home)) for home in homes]
        for wp in stores:
            wp.record(oldest)
            print(f"{wp.status().events:,} events")
        for name, filters in cases.items():
            rounds = [[seconds(wp, filters) for wp in stores] for _ in range(ROUNDS)]
            few, many = (statistics.median(each) * 1000 for each in zip(*rounds, strict=True))
            print(f"{name}: {many / few:.2f}x ({many:.1f} ms against {few:.1f} ms)")
    print("target: at most 3x")


if __name__ == "__main__":
    on_small_and_large(measure)
