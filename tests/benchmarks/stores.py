"""Fills a store with any number of made-up events, through the public API."""

import os
import random
import sys
import tempfile
from itertools import count, islice
from pathlib import Path

from tests.support import edited, make_repo, ran, replied, said, session
from waypost import Waypost

NOUNS = "cart invoice tax coupon stock parcel refund basket price order ledger receipt".split()
VERBS = "Add Rename Split Test Document Simplify Validate Cache".split()
EVENTS_A_SESSION = 200


def steps(chance):
    while True:
        noun, other = chance.sample(NOUNS, 2)
        yield said(f"{chance.choice(VERBS)} the {noun} {other} step {chance.randrange(10**6)}")
        for _ in range(4):
            yield {"type": "file_read", "files": [f"shop/{chance.choice(NOUNS)}.py"]}
        yield edited(f"shop/{noun}.py")
        if chance.random() < 0.1:
            yield ran("pytest", f"E   ModuleNotFoundError: No module named '{other}'", 2)
            yield ran(f"pip install {other}")
        yield ran("pytest", "41 passed in 1.2s")
        yield replied(f"The {noun} now handles each {other}.")


def events(total):
    stream = steps(random.Random(1))
    sessions = (
        session(f"session-{n}", *islice(stream, EVENTS_A_SESSION), day=n / 4 - 4000)
        for n in count()
    )
    return islice((event for some in sessions for event in some), total)


def fill(wp, total):
    assert wp.record(events(total)).events == total


def on_small_and_large(measure):
    """Calls it with a project and two homes: those on the command line, or new ones."""
    os.environ["WAYPOST_EMBEDDINGS"] = "off"
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = scratch
        if sys.argv[1:]:
            measure(*(Path(argument).absolute() for argument in sys.argv[1:]))
            return
        project = make_repo(Path(scratch, "shop"))
        homes = {total: Path(scratch, str(total)) for total in (10_000, 1_000_000)}
        for total, home in homes.items():
            with Waypost.open(project, home=home) as wp:
                fill(wp, total)
        measure(project, *homes.values())
