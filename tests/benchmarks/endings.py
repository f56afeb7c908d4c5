"""Measures how sessions are said to have ended against labelled endings, with no model.

    python -m tests.benchmarks.endings HISTORIES LABELS [NAME...]

HISTORIES holds a folder for each project, with its transcripts in `sessions/`. LABELS holds a
`NAME.labels.json` for each, whose `endings` are `{file, outcome, left_failing}`.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support import make_repo
from waypost import EventFilter, Waypost


def measure(history, endings, scratch):
    project = make_repo(scratch / history.name)
    with Waypost.open(project, home=scratch / f"{history.name}-home") as wp:
        wp.transcripts.import_([history / "sessions"], here=True)
        by_file = {
            Path(event.transcript).name: session
            for session in wp.sessions.list()
            for event in wp.events.list(EventFilter(session=session.ref), limit=50)
            if event.transcript
        }
    counts = Counter(endings=len(endings))
    for ending in endings:
        session = by_file.get(ending["file"])
        is_called_failing = bool(session and session.failing)
        counts["agreed"] += bool(session) and session.outcome == ending["outcome"]
        counts["left failing"] += ending["left_failing"]
        counts["found"] += is_called_failing and ending["left_failing"]
        counts["wrongly called failing"] += is_called_failing and not ending["left_failing"]
    return counts


def main(histories="", labels="", *names):
    if not labels:
        return __doc__
    names = names or sorted(p.name.partition(".")[0] for p in Path(labels).glob("*.labels.json"))
    total = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = os.environ["USERPROFILE"] = os.environ["WAYPOST_HOME"] = scratch
        for name in names:
            endings = json.loads(Path(labels, f"{name}.labels.json").read_bytes())["endings"]
            counts = measure(Path(histories, name), endings, Path(scratch))
            total.update(counts)
            print(name, dict(counts))
    print("all", dict(total))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
