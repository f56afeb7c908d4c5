"""How much redaction catches, how much it damages, and that it takes linear time.

    python -m tests.benchmarks.redaction corpus [SEEDS]
    python -m tests.benchmarks.redaction markers FOLDER…
    python -m tests.benchmarks.redaction growth [MEGABYTES]

`corpus` records each case in a scratch store and reads it back. `markers` imports each folder of
transcripts and counts the markers in its events. `growth` is the cost per byte of hostile input at
full size over that at a tenth: 1 is linear, 10 is quadratic.
"""

import os
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.redaction.corpus import cases
from waypost import Waypost

MAX_GROWTH = 3
PROSE = "The build finished and 12 files were written to the output folder.\n"
REPEATED = [
    *("a", '"', "'", " ", "\n", "\\", "1.", "a:", "a@", "a=", "://", "://a:", "sk-", "-eyJ"),
    *("<private>", "<private ", "[redacted:secret]", "-----BEGIN " + "PRIVATE KEY-----"),
    *("token", "token=$", 'password="', "password is ", "curl ", "cookie: a", "-pypi-"),
    *(".env", "echo a > .env ", "cat <<A > .env\n", '" > .env\n', "+++ b/.env\n", "cat .env "),
    *(
        "\x1b[0m",
        "\\n",
        "%3D",
        "a:bcd@",
        "aB1!",
        "aB1! ",
        "q7Zx",
        "q7Zx" * 5 + "/",
        "q7Zx" * 16 + "\n",
    ),
    *("secrets:\n", "password,a\n", "password) values ('a'", "login(", "mysql -p ", "a -p b \\\n"),
    *(
        "echo a | passwd ",
        "name: token\n",
        "kind: Secret\n data:\n",
        "hooks/",
        "admin:",
        "A=q7Zx" * 4,
    ),
    *("printenv TOKEN; ", "recovery codes: 1234 ", "$6$", "sk_", "EAAA/", "private-lines: 1 "),
]


@contextmanager
def scratch_store():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=scratch, WAYPOST_EMBEDDINGS="off")
        with Waypost.open(project=scratch, home=Path(scratch, "waypost")) as wp:
            yield wp


def as_stored(some):
    """Each case with its event."""
    with scratch_store() as wp:
        wp.record(
            {
                "session": "s",
                "type": "command_result",
                "id": n,
                "command": c.command,
                "output": c.text,
            }
            for n, c in enumerate(some)
        )
        return [(some[int(event.source_id)], event) for event in wp.events.all()]


def corpus(seeds=5):
    secrets, ordinary = (
        as_stored([case for seed in range(int(seeds)) for case in cases(name, seed)])
        for name in ("secrets.txt", "ordinary.txt")
    )
    left = sum(case.leaks_in(f"{e.command}\n{e.output}\n{e.summary}") for case, e in secrets)
    damaged = sum((case.command, case.text) != (e.command, e.output) for case, e in ordinary)
    print(f"secrets stored: {left:,} of {len(secrets):,} ({left / len(secrets):.1%})")
    print(f"look-alikes damaged: {damaged:,} of {len(ordinary):,} ({damaged / len(ordinary):.1%})")


def markers(*folders):
    for folder in folders:
        with scratch_store() as wp:
            started = time.process_time()
            wp.transcripts.import_([Path(folder)], here=True)
            seconds = time.process_time() - started
            events = [wp.events.whole(e.ref) if e.shortened else e for e in wp.events.all()]
        count = sum((e.command + e.text + e.output).count("[redacted:") for e in events)
        print(f"{folder}: {count:,} markers in {len(events):,} events, {seconds:.1f} s", flush=True)


def cost_per_byte(unit, size):
    from waypost.redaction.redactor import Redactor

    redactor = Redactor(emails=True, phones=True, ip_addresses=True)
    text = unit * (size // len(unit))
    start = time.process_time()
    redactor.body(text, command=text)
    redactor.body(text, files=[".env"])
    return (time.process_time() - start) / len(text)


def growth(megabytes=1):
    size = int(float(megabytes) * 1_000_000)
    prose = cost_per_byte(PROSE, size)
    worst = 0.0
    print(f"{'repeated':34}{'growth':>8}{'vs prose':>10}")
    for unit in REPEATED:
        small, large = cost_per_byte(unit, size // 10), cost_per_byte(unit, size)
        worst = max(worst, large / small)
        print(f"{unit[:24]!r:34}{large / small:8.1f}{large / prose:10.1f}", flush=True)
    return int(worst > MAX_GROWTH)


if __name__ == "__main__":
    name, *arguments = sys.argv[1:] or ["corpus"]
    sys.exit({"corpus": corpus, "markers": markers, "growth": growth}[name](*arguments))
