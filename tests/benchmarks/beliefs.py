"""Measures the review queue on real sessions: precision, recall, and the detectors' cost.

    python tests/benchmarks/beliefs.py [data folder] [--show]

Precision is judged by belief_labels.toml, recall by the keywords of the data's expected.md.
"""

import json
import os
import re
import sys
import tempfile
import time
import tomllib
from collections import defaultdict, deque
from pathlib import Path

from waypost import Waypost
from waypost.beliefs.detectors import DETECTORS
from waypost.beliefs.detectors.finding import LOOKBACK

LEAST_PRECISION = 0.8
LEAST_RECALL = 0.6
SETS = ("chkit", "entire-cli", "native-layout")
HERE = Path(__file__).resolve().parent
GOOD = set(tomllib.loads((HERE / "belief_labels.toml").read_text(encoding="utf-8"))["good"])


def expected(data: Path, name: str) -> list[list[list[str]]]:
    """For each lesson its groups of keywords; a claim must hold one word of every group."""
    text = (data / "expected.md").read_text(encoding="utf-8")
    section = text.partition(f"\n## {name}\n")[2].partition("\n## ")[0]
    cells = [row.split(" | ")[-1] for row in section.splitlines() if row.endswith("` |")]
    return [[re.findall("`(.+?)`", group.lower()) for group in cell.split(";")] for cell in cells]


def teaches(claim: str, lesson: list[list[str]]) -> bool:
    return all(any(word in claim.lower() for word in group) for group in lesson)


def label(wp: Waypost, belief) -> str:
    event = wp.events.get(belief.evidence[0])
    return f"{belief.kind} {Path(event.transcript).name[:8]}:{event.line}"


def detector_seconds(events) -> float:
    threads = defaultdict(lambda: deque(maxlen=LOOKBACK))
    start = time.process_time()
    for event in events:
        thread = threads[event.session_id, event.thread]
        before = tuple(thread)
        for detect in DETECTORS:
            list(detect(event, before))
        thread.append(event)
    return time.process_time() - start


def parsing_seconds(folder: Path) -> float:
    lines = [line for file in folder.rglob("*.jsonl") for line in file.read_bytes().splitlines()]
    decode = json.JSONDecoder().raw_decode
    start = time.process_time()
    for line in filter(None, lines):
        decode(line.decode())
    return time.process_time() - start


def measure(data: Path, name: str, scratch: Path, *, show: bool) -> tuple[float, int, int]:
    """Precision, and how many lessons were found out of how many. A set counts as one project."""
    source, project = data / "claude-code" / name, scratch / name
    project.mkdir()
    with Waypost.open(project, home=scratch / f"{name}-home") as wp:
        wp.transcripts.import_([source], here=True)
        queue = wp.beliefs.list()
        top = [(label(wp, belief), belief.claim) for belief in queue[:20]]
        events = sorted(wp.events.all(), key=lambda event: event.id)
    good = sum(place in GOOD for place, _ in top)
    lessons = expected(data, name)
    found = sum(any(teaches(b.claim, lesson) for b in queue[:40]) for lesson in lessons)
    cost = detector_seconds(events)
    print(
        f"{name}: {good} of the top {len(top)} are good; {found} of {len(lessons)} lessons;"
        f" detectors take {cost / parsing_seconds(source):.1f}x parsing the JSON"
        f" ({cost / len(events) * 1e6:.0f} µs an event)"
    )
    for place, claim in top if show else ():
        print(f"  {'+' if place in GOOD else '-'} {place:24} {claim}")
    return good / max(len(top), 1), found, len(lessons)


def main() -> int:
    folders = [argument for argument in sys.argv[1:] if argument != "--show"]
    data = Path(folders[0]) if folders else HERE.parents[2] / "shared" / "data"
    if not (data / "expected.md").is_file():
        print(f"Skipped: {data} has no expected.md. Name the folder of the real sessions.")
        return 0
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = os.environ["USERPROFILE"] = os.environ["WAYPOST_HOME"] = scratch
        results = [measure(data, name, Path(scratch), show="--show" in sys.argv) for name in SETS]
    precisions, found, lessons = zip(*results, strict=True)
    recall = sum(found) / sum(lessons)
    print(f"lowest precision {min(precisions):.0%}, recall {recall:.0%}")
    return int(min(precisions) < LEAST_PRECISION or recall < LEAST_RECALL)


if __name__ == "__main__":
    sys.exit(main())
