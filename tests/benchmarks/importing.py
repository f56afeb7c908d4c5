"""Import against a bare `json.loads` of the same lines: time, memory, and growth with the input.

    python -m tests.benchmarks.importing [FOLDER_OF_TRANSCRIPTS] [MEGABYTES]

The transcripts are copied under new ids and dates until they reach the size. Each copy's long
strings are made unique, so that storing equal output once does not flatter the result.

Memory is the largest process's peak, and the greatest sum of the peaks so far of the processes that
ran at one time. Pages that they share count in each. The sum needs Linux's /proc.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from itertools import count
from pathlib import Path

from tests.conftest import SHARED

IDS = re.compile(rb"[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}")
YEAR = re.compile(rb'(?<="timestamp":")\d{4}')
LINE_BREAK = re.compile(rb'(?<=[^\\]\\n)(?=[^"\\]{0,200}")')  # before a string's last line
PEAK = re.compile(r"VmHWM:\s*(\d+)")
IMPORT = """
import resource, sys
from waypost import Waypost
with Waypost.open(project=sys.argv[2], home=sys.argv[2]) as wp:
    events = wp.transcripts.import_([sys.argv[1]], here=True).events
    assert not any(consumer.lag for consumer in wp.health())
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(events, peak / (1e6 if sys.platform == "darwin" else 1e3))
"""


def copy_of(text, number):
    text = IDS.sub(lambda old: str(uuid.uuid5(uuid.UUID(int=number), old[0].hex())).encode(), text)
    text = YEAR.sub(lambda year: b"%d" % (int(year[0]) + 2 * number), text)
    return LINE_BREAK.sub(rb"\g<0>%d " % number, text)


def corpus(sources, target, megabytes):
    target.mkdir()
    size = 0
    for number in count():
        for index, source in enumerate(sources):
            size += (target / f"{number}-{index}.jsonl").write_bytes(
                copy_of(source.read_bytes(), number)
            )
            if size >= megabytes * 1e6:
                return target
    return target


def parse_seconds(folder):
    started = time.perf_counter()
    for path in folder.iterdir():
        with path.open(encoding="utf-8") as lines:
            for line in lines:
                try:
                    json.loads(line)
                except ValueError:
                    continue
    return time.perf_counter() - started


def peaks_together(parent):
    """`getrusage` will not do: a child inherits its parent's peak, as it is until it starts."""
    peaks = []
    with suppress(OSError):
        children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
        readers = [c for c in children if b"reader_" in Path(f"/proc/{c}/cmdline").read_bytes()]
        for process in (parent, *readers):
            peaks += PEAK.findall(Path(f"/proc/{process}/status").read_text())
    return sum(map(int, peaks)) / 1e3


def import_run(folder):
    """Its wall time, its CPU time, its events, and its memory in one process and in all."""
    with tempfile.TemporaryDirectory() as home:
        command, together = [sys.executable, "-c", IMPORT, folder, home], 0
        environment = os.environ | {"HOME": home}
        started, before = time.perf_counter(), sum(os.times()[2:4])
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
            while process.poll() is None:
                together = max(together, peaks_together(process.pid))
                time.sleep(0.02)
            seconds, cpu = time.perf_counter() - started, sum(os.times()[2:4]) - before
            events, peak = process.stdout.read().split()
        return seconds, cpu, int(events), float(peak), together


def main(source=SHARED / "data" / "claude-code", megabytes=200):
    sources = sorted(Path(source).rglob("*.jsonl"))
    if not sources:
        sys.exit(f"There are no transcripts in {source}. Name a folder that has some.")
    with tempfile.TemporaryDirectory() as scratch:
        small = corpus(sources, Path(scratch, "small"), int(megabytes) / 10)
        large = corpus(sources, Path(scratch, "large"), int(megabytes))
        baseline = min(parse_seconds(large) for _ in range(3))
        tenth, *_ = import_run(small)
        seconds, cpu, events, peak, together = import_run(large)
    print(f"{megabytes} MB, {events:,} events: {seconds:.1f} s; json.loads {baseline:.2f} s")
    print(f"time against json.loads: {seconds / baseline:.1f}x (target: at most 10)")
    print(f"CPU time of all its processes, likewise: {cpu / baseline:.1f}x")
    print(f"peak memory: {peak:.0f} MB in one process, {together:.0f} MB in all at once")
    print(f"time against a tenth of the input: {seconds / tenth:.1f}x (target: at most 12)")


if __name__ == "__main__":
    main(*sys.argv[1:])
