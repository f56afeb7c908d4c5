"""Lists the queue that the detectors alone make of real histories, for a judge to read.

    python -m tests.benchmarks.beliefs HISTORIES > queue.json

HISTORIES holds a folder for each project, with its transcripts in `sessions/` and its own
AGENTS.md and the like in `instructions/`.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from tests.support import make_repo
from waypost import Waypost
from waypost.text import one_line

MOST_EVENTS = 6


def in_brief(event):
    if not event.command:
        return f"{event.actor}: {one_line(event.text, 600)}"
    return f"$ {one_line(event.command, 200)} -> {event.outcome} {event.error}".strip()


def queue_of(history, scratch):
    project = make_repo(scratch / history.name)
    if (history / "instructions").is_dir():
        shutil.copytree(history / "instructions", project, dirs_exist_ok=True)
    with Waypost.open(project, home=scratch / f"{history.name}-home") as wp:
        wp.transcripts.import_([history / "sessions"], here=True)
        return [
            {
                "claim": belief.claim,
                "kind": belief.kind,
                "sessions": belief.sessions,
                "evidence": [in_brief(wp.events.get(ref)) for ref in belief.evidence[:MOST_EVENTS]],
            }
            for belief in wp.beliefs.list()
        ]


def main(folder=""):
    histories = sorted(path.parent for path in Path(folder).glob("*/sessions")) if folder else []
    if not histories:
        return __doc__
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = os.environ["USERPROFILE"] = os.environ["WAYPOST_HOME"] = scratch
        queues = {history.name: queue_of(history, Path(scratch)) for history in histories}
    print(json.dumps(queues, indent=1, ensure_ascii=False))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
