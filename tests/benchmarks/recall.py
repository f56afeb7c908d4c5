"""Warm recall at 100,000 items against 10,000: `python -m tests.benchmarks.recall [ITEMS]`.

The items are messages of made-up words, drawn by Zipf's law as real words are. With the model on,
every item is embedded first, which takes some minutes.
"""

import random
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import accumulate, product
from pathlib import Path
from statistics import mean

from tests.support import replied, said, session
from waypost import Waypost

SYLLABLES = "ba co di fu ga he jo ki lu ma ne po ra si tu vo wa xe zi on".split()
WORDS = ["".join(parts) for parts in product(SYLLABLES, repeat=3)]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
TURNS_A_SESSION, QUERIES = 50, 100


def sentence(chance, length):
    return " ".join(chance.choices(WORDS, cum_weights=WEIGHTS, k=length))


def events(total):
    chance = random.Random(1)
    for number in range(total // TURNS_A_SESSION):
        turns = [
            (replied if turn % 2 else said)(sentence(chance, chance.randint(5, 20)))
            for turn in range(TURNS_A_SESSION)
        ]
        yield from session(f"session-{number}", *turns, day=number / 4 - 4000)


def seconds(wp, query):
    started = time.perf_counter()
    assert wp.recall(query)
    return time.perf_counter() - started


def main(items=100_000):
    chance, sizes = random.Random(2), (int(items) // 10, int(items))
    queries = [sentence(chance, chance.randint(1, 6)) for _ in range(QUERIES)]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        stores = [
            stack.enter_context(Waypost.open(folder, home=Path(folder, f"{n}"))) for n in sizes
        ]
        for wp, size in zip(stores, sizes, strict=True):
            wp.record(events(size))
            wp.sync()
            seconds(wp, queries[0])
        # Turn about, so that whatever else the machine does weighs on both alike.
        times = [[seconds(wp, query) for wp in stores] for query in queries]
        print(f"model: {stores[0].search.status().model or 'off'}")
    small, large = map(mean, zip(*times, strict=True))
    print(f"{sizes[0]:,} items: {small * 1000:.0f} ms; {sizes[1]:,} items: {large * 1000:.0f} ms")
    print(f"ratio: {large / small:.1f}x (target: at most 4)")


if __name__ == "__main__":
    main(*sys.argv[1:])
