"""The console against a bare Textual app, and on a large store against a small one. Linux only.

    python -m tests.benchmarks.console [PROJECT SMALL_HOME LARGE_HOME]

Without arguments it fills stores of 10,000 and 1,000,000 events. Given ones are added to.
Starting, memory, idling and latency are those of the installed program in a pseudo-terminal.
"""

import asyncio
import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import termios
import time
import uuid
from contextlib import AsyncExitStack, contextmanager
from multiprocessing import Event, Process, Value
from pathlib import Path

from tests.benchmarks.stores import on_small_and_large
from tests.hosts.hooking import ProcessSession, run_hook
from tests.support import edited, replied, session, wait_for_worker, waypost_command
from tests.tui.driver import operating
from waypost import Waypost
from waypost.events import records

BARE = """
from textual.app import App
from textual.widgets import Label
class Bare(App):
    def compose(self):
        yield Label("painted")
Bare().run()
"""
ROUNDS = 9
MOVES = {"paging": ["pageup"] * 6, "to the start": ["g"], "to the end": ["G"]}
FILTERS = (
    "type:run",
    "type:edit,user",
    "type:delete",
    "host:rare",
    "session:s7",
    "file:cart",
    "file:rare",
    "file:nowhere",
    "failed",
    "failed host:rare",
    "cart",
    "rare",
    "quokka",
    "rename simplify",
    "failed cart",
)
EMPTY = ("type:delete", "file:nowhere", "failed host:rare", "quokka", "rename simplify")


class Terminal:
    def __init__(self, command, project, home):
        self.ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 48, 160, 0, 0))
        env = os.environ | {"TERM": "xterm-256color", "WAYPOST_HOME": str(home)}
        self.began = time.perf_counter()
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        self.process = subprocess.Popen(command, cwd=project, env=env, **streams)
        os.close(theirs)

    def until(self, words, keys=""):
        """Seconds from typing the keys until the words are painted."""
        began, seen = time.perf_counter(), b""
        os.write(self.ours, keys.encode())
        while words.encode() not in seen:
            assert time.perf_counter() - began < 120, f"never saw {words!r}"
            if select.select([self.ours], [], [], 1)[0]:
                seen = seen[-200:] + os.read(self.ours, 1 << 20)
        return time.perf_counter() - began

    def wait(self, seconds):
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            if select.select([self.ours], [], [], left)[0]:
                os.read(self.ours, 1 << 20)

    @property
    def cpu(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    @property
    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024


@contextmanager
def running(project, home, *command):
    terminal = Terminal(command or [waypost_command()], project, home)
    try:
        yield terminal
    finally:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.ours)


def starting(project, small, large):
    taken = {}

    def note(name, terminal, words):
        terminal.until(words)
        taken.setdefault(name, []).append((terminal.cpu, time.perf_counter() - terminal.began))

    for _ in range(ROUNDS):
        with running(project, small, sys.executable, "-c", BARE) as terminal:
            note("bare app", terminal, "painted")
        for name, home in (("small", small), ("large", large)):
            with running(project, home) as terminal:
                note(f"first content, {name} store", terminal, "Where the work stands")
                note(f"whole Overview, {name} store", terminal, "Activity, by active day")
    medians = {name: [*map(statistics.median, zip(*t, strict=True))] for name, t in taken.items()}
    for name, (cpu, wall) in medians.items():
        bare_cpu, bare_wall = medians["bare app"]
        print(f"{name}: CPU {cpu:.2f} s ({cpu / bare_cpu:.1f}x), ", end="")
        print(f"wall {wall:.2f} s ({wall / bare_wall:.1f}x)")


async def browsing(project, home):
    """CPU seconds of each step, with its painting."""
    taken = {}
    async with AsyncExitStack() as stack:
        wp = stack.enter_context(Waypost.open(project, home=home))
        operator = await stack.enter_async_context(operating(wp, (160, 48)))
        await operator.press("2")
        await operator.press(*(key for keys in MOVES.values() for key in keys))  # first uses import
        for _ in range(2):
            for name in (*MOVES, *FILTERS):
                began = time.process_time()
                if name in MOVES:
                    await operator.press(*MOVES[name])
                else:
                    await operator.press("/", "ctrl+u")
                    for letter in name:  # each half-typed filter is a query too
                        await operator.press(letter)
                    await operator.press("enter")
                taken.setdefault(name, []).append(time.process_time() - began)
                assert bool(operator.app.page.listing.rows) != (name in EMPTY), name
            await operator.press("escape")
    return taken


def steps(project, small, large):
    runs = [[asyncio.run(browsing(project, home)) for home in (small, large)] for _ in range(2)]
    for name in (*MOVES, *FILTERS):
        few, many = (statistics.median(t for run in runs for t in run[n][name]) for n in (0, 1))
        print(f"{name}: {many / few:.2f}x ({many * 1000:.0f} ms against {few * 1000:.0f} ms)")


def flood(project, home, stop, written):
    """It only appends: deriving too takes most of a core at this rate, and would set the pace."""
    with Waypost.open(project, home=home) as wp:
        began, name = time.monotonic(), uuid.uuid4().hex
        while not stop.wait(max(began + written.value / 1000 - time.monotonic(), 0)):
            due = max(int((time.monotonic() - began) * 1000) - written.value, 250)
            batch = [replied("More.") | {"session": name}] * due
            written.value += records.record(wp._workspace, batch).events


def living(project, home):
    with running(project, home) as terminal, Waypost.open(project, home=home) as wp:
        terminal.until("Where the work stands")
        terminal.wait(5)
        before = terminal.cpu
        terminal.wait(60)
        print(f"idle: {(terminal.cpu - before) / 60:.2%} of a core")

        terminal.until("following", "2")
        for keys in ("g", "G", *(f"/{text}\r" for text in ("failed", " file:cart"))):
            terminal.until("", keys)
            terminal.wait(1)
        terminal.until("", "\x1b")
        agent, delays = ProcessSession(project), {"record": [], "hook": []}
        for _ in range(ROUNDS):
            terminal.wait(1.1)
            wp.record([replied(words := uuid.uuid4().hex[:12]) | {"session": "latency"}])
            delays["record"].append(terminal.until(words))
            terminal.wait(1.1)
            payload = agent.payload("UserPromptSubmit", prompt=(words := uuid.uuid4().hex[:12]))
            run_hook(payload, agent.host, "--home", str(home))
            delays["hook"].append(terminal.until(words))
        for name, seconds in delays.items():
            print(f"from a {name} to the screen: {spread(seconds)}")
        wait_for_worker(Path(home))

        stop, written, answers = Event(), Value("i"), []
        writer = Process(target=flood, args=(project, home, stop, written))
        writer.start()
        began = time.monotonic()
        for _ in range(20):
            terminal.wait(0.4)
            answers += [terminal.until("paused", "k"), terminal.until("following", "f")]
        stop.set()
        rate = written.value / (time.monotonic() - began)
        writer.join()
        print(f"keys under {rate:,.0f} events a second: {spread(answers)}")
        print(f"peak memory: {terminal.peak_megabytes:.0f} MB")


def spread(seconds):
    return f"median {statistics.median(seconds) * 1000:.0f} ms, worst {max(seconds) * 1000:.0f} ms"


def measure(project, small, large):
    """A host and a file that only the oldest session has are a filter's worst case."""
    oldest = session("rare", *[edited("rare.py") | {"host": "rare"}] * 50, day=-5000)
    for home in (small, large):
        with Waypost.open(project, home=home) as wp:
            wp.record(oldest)
            print(f"{wp.status().events:,} events")
    starting(project, small, large)
    steps(project, small, large)
    living(project, large)


if __name__ == "__main__":
    on_small_and_large(measure)
