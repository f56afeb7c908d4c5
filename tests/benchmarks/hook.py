"""The whole hook process against `python -c "import json"`, on a small store and a large one.

    python -m tests.benchmarks.hook [EVENTS]

Each store has a settings file, rules with triggers and promoted beliefs. Runs alternate with the
baseline, and the worker is live, as it is in a busy session. A start is timed with the worker
idle, so it also pays for starting one. So is a prompt. Times are CPU time.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

from tests.benchmarks.stores import NOUNS, fill
from tests.support import make_repo, replied, said, session, wait_for_worker, waypost_command
from waypost import Trigger, Waypost

OUTPUT = "".join(f"tests/test_cart.py::test_case_{n} PASSED\n" for n in range(40))
ASKED = "Why do the invoice webhooks arrive twice?"
ANSWER = "The gateway resends invoice webhooks, so we store their idempotency key. " * 40
LONG = f"{ASKED}\n發票為什麼重複\n" + "".join(f"Test the {noun} step.\n" for noun in NOUNS) * 9


def cpu_clock():
    """Of the children that have been waited for, which the detached worker is not."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(command, stdin=b""):
    started = cpu_clock()
    printed = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout
    return cpu_clock() - started, printed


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
        for number in range(100):
            wp.remember(f"The {NOUNS[number % 12]} service number {number} runs in zone z{number}")
        wp.record(session("last", said(ASKED), replied(ANSWER)))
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
    for name, text, expect in (("answered", ASKED, b"idempotency"), ("long", LONG, b"{")):
        prompt = {"cwd": str(repo), "hook_event_name": "UserPromptSubmit", "prompt": text}
        figure = ratio(home, prompt, 15, expect=expect, idle=True)
        print(f"  prompt, {name} (target: at most 3):", figure)


def main(events=1_000_000):
    for size in (1000, int(events)):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["HOME"] = scratch
            measure(Path(scratch), size)


if __name__ == "__main__":
    main(*sys.argv[1:])
