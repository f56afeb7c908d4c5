"""The whole hook process against `python -c "import json"`, on a small store and a large one.

    python -m tests.benchmarks.hook [EVENTS]

Each store has a settings file, rules with triggers and promoted beliefs. Runs alternate with the
baseline, and the worker is live, as it is in a busy session. A start is timed with the worker
idle, so it also pays for starting one.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from tests.benchmarks.stores import fill
from tests.support import make_repo, wait_for_worker, waypost_command
from waypost import Trigger, Waypost

OUTPUT = "".join(f"tests/test_cart.py::test_case_{n} PASSED\n" for n in range(40))


def seconds(command, stdin=b""):
    started = time.perf_counter()
    printed = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout
    return time.perf_counter() - started, printed


def ratio(home, payload, runs, *, expect, idle=False):
    hook, baseline = [], []
    for _ in range(runs):
        if idle:
            wait_for_worker(home)
        baseline.append(seconds([sys.executable, "-c", "import json"])[0])
        ids = {"session_id": str(uuid.uuid4()) if idle else "s", "tool_use_id": uuid.uuid4().hex}
        command = [waypost_command(), "hook", "claude-code", "--home", home]
        taken, printed = seconds(command, json.dumps(payload | ids).encode())
        assert expect in printed
        hook.append(taken)
    wait_for_worker(home)
    hook, baseline = statistics.median(hook), statistics.median(baseline)
    return f"{hook / baseline:.2f}x ({hook * 1000:.1f} ms against {baseline * 1000:.1f} ms)"


def measure(scratch, events):
    repo, home = make_repo(scratch / "shop"), scratch / "waypost"
    with Waypost.open(project=repo, home=home) as wp:
        fill(wp, events)
        wp.configure("redaction.emails", True)
        wp.rules.add("Releases go through CI.", trigger=Trigger(command="npm publish"))
        wp.beliefs.promote([belief.ref for belief in wp.beliefs.list()[:20]], force=True)
    capture = {
        "cwd": str(repo),
        "hook_event_name": "PostToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": "pytest -v tests/test_cart.py"},
        "tool_response": {"stdout": OUTPUT, "stderr": ""},
    }
    start = {"cwd": str(repo), "hook_event_name": "SessionStart", "source": "startup"}
    print(f"{events:,} events")
    print("  capture (target: at most 1.4):", ratio(home, capture, 100, expect=b"{}"))
    print("  start (target: at most 2.5):", ratio(home, start, 15, expect=b"Promoted", idle=True))


def main(events=1_000_000):
    for size in (1000, int(events)):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["HOME"] = scratch
            measure(Path(scratch), size)


if __name__ == "__main__":
    main(*sys.argv[1:])
