"""Measures the review queue on real sessions: precision, recall, and the detectors' cost.

    python -m tests.benchmarks.beliefs [data folder] [--show]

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
SETS = {  # each is read as one project
    "chkit": ["claude-code/chkit"],
    "entire-cli": ["claude-code/entire-cli"],
    "native-layout": ["claude-code/native-layout"],
    "session-bridge": [f"{host}/session-bridge" for host in ("codex", "opencode", "gemini")],
    "agentv": ["codex/agentv"],
    "biome-config": ["opencode/biome-config"],
    "gatomia-vscode": ["opencode/gatomia-vscode"],
}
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
    name = Path(event.transcript).stem
    # The other hosts' files all begin alike.
    short = name[-8:] if name.startswith(("rollout-", "ses_", "session-")) else name[:8]
    return f"{belief.kind} {short}:{event.line}"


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


def parsing_seconds(folders: list[Path]) -> float:
    files = [file for folder in folders for file in folder.rglob("*.json*")]
    texts = ((file.suffix, file.read_bytes()) for file in files)
    lines = [
        line for end, text in texts for line in (text.splitlines() if end == ".jsonl" else [text])
    ]
    decode = json.JSONDecoder().raw_decode
    start = time.process_time()
    for line in filter(None, lines):
        decode(line.decode())
    return time.process_time() - start


def measure(data: Path, name: str, scratch: Path, *, show: bool) -> tuple[float, int, int]:
    """Precision, and how many lessons were found out of how many."""
    sources, project = [data / folder for folder in SETS[name]], scratch / name
    project.mkdir()
    with Waypost.open(project, home=scratch / f"{name}-home") as wp:
        wp.transcripts.import_(sources, here=True)
        queue = wp.beliefs.list()
        top = [(label(wp, belief), belief.claim) for belief in queue[:20]]
        events = sorted(wp.events.all(), key=lambda event: event.id)
    good = sum(place in GOOD for place, _ in top)
    lessons = expected(data, name)
    found = sum(any(teaches(b.claim, lesson) for b in queue[:40]) for lesson in lessons)
    cost = detector_seconds(events)
    print(
        f"{name}: {good} of the top {len(top)} are good; {found} of {len(lessons)} lessons;"
        f" detectors take {cost / parsing_seconds(sources):.1f}x parsing the JSON"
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
    recall = min(some / every for some, every in zip(found, lessons, strict=True) if every)
    print(f"lowest precision {min(precisions):.0%}, lowest recall {recall:.0%}")
    return int(min(precisions) < LEAST_PRECISION or recall < LEAST_RECALL)


if __name__ == "__main__":
    sys.exit(main())
