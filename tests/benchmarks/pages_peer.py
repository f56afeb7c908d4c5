"""Indexing and searching one vault from the command line, beside basic-memory. Text only.

    unshare --net python tests/benchmarks/pages_peer.py VAULT PATH/TO/bm

It takes minutes, and is not part of CI. basic-memory 0.23.2 needs Python 3.12, and so a virtual
environment of its own. Both programs get a scratch HOME and their own copy of the vault, without
the `created:` and `updated:` lines for which basic-memory passes a page over.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

LEAST_FOR_INDEXING, LEAST_FOR_SEARCH = 20, 5
QUERIES = ("publishing", "note references", "schema template", "daily journal", "graph view")
SETTINGS = {
    "BASIC_MEMORY_SEMANTIC_SEARCH_ENABLED": "false",
    "BASIC_MEMORY_AUTO_UPDATE": "false",
    "BASIC_MEMORY_NO_PROMOS": "1",
    "WAYPOST_EMBEDDINGS": "off",
}


class Program:
    def __init__(self, command: str, home: Path, vault: Path) -> None:
        self.vault = home / "vault"
        self._command, self._project = command, home / "project"
        self._variables = {"PATH": os.environ["PATH"], "HOME": str(home), **SETTINGS}
        self._variables["WAYPOST_HOME"] = str(home / "waypost")
        self._project.mkdir(parents=True)
        for file in vault.rglob("*.md"):
            copy = self.vault / file.relative_to(vault)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(re.sub(rb"(?m)^(?:created|updated):.*\n", b"", file.read_bytes()))

    def run(self, *arguments: object) -> tuple[float, str]:
        start = time.perf_counter()
        done = subprocess.run(
            [self._command, *map(str, arguments)],
            env=self._variables,
            cwd=self._project,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
        return time.perf_counter() - start, done.stdout


def compare(what: str, ours: float, theirs: float, least: int) -> bool:
    print(f"{what}: {ours:.2f} s against {theirs:.2f} s, {theirs / ours:.1f}× faster", flush=True)
    return theirs / ours >= least


def main(vault: Path, bm: str, scratch: Path) -> int:
    ours = Program(str(Path(sysconfig.get_path("scripts"), "waypost")), scratch / "ours", vault)
    peer = Program(os.path.abspath(bm), scratch / "peer", vault)
    # Each makes its empty store first, so that indexing alone is timed.
    ours.run("status")
    peer.run("project", "add", "bench", peer.vault)
    our_index, added = ours.run("pages", "add", ours.vault, "--json")
    assert json.loads(added)["pages"] == len(list(vault.rglob("*.md")))
    their_index, _ = peer.run("reindex", "--project", "bench")
    passed = compare("index", our_index, their_index, LEAST_FOR_INDEXING)
    our_times, their_times = [], []
    for query in QUERIES:
        seconds, hits = ours.run("recall", query, "--in", "pages", "--json")
        assert json.loads(hits)
        our_times.append(seconds)
        seconds, hits = peer.run("tool", "search-notes", query, "--project", "bench")
        assert json.loads(hits)["results"]
        their_times.append(seconds)
    medians = statistics.median(our_times), statistics.median(their_times)
    return int(not (compare("search", *medians, LEAST_FOR_SEARCH) and passed))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(sys.argv[1]), sys.argv[2], Path(folder)))
