"""Questions answered in recall's top three: `python -m tests.benchmarks.questions [NAME…]`.

Each history is imported into a fresh repository and synced. A hit answers if its text holds a word
from each of the question's groups. With --command CMD, a chat model reads the sessions first. Set
WAYPOST_EMBEDDINGS=off for words alone.
"""

import argparse
import json
import tarfile
import tempfile
from collections import Counter
from pathlib import Path

from tests.benchmarks.learning import DATA
from tests.support import git
from waypost import Waypost


def holds(groups, hit):
    return all(any(word.lower() in hit.text.lower() for word in group) for group in groups)


def answered(wp, questions):
    counts = Counter()
    for question in questions:
        hits = wp.recall(question["question"], limit=3)
        chinese = any("\u4e00" <= character <= "\u9fff" for character in question["question"])
        for group in (
            "all",
            *["reversed"] * (question["kind"] == "reversed"),
            *["Chinese"] * chinese,
        ):
            counts[group, "asked"] += 1
            counts[group, "found"] += any(holds(question["match"], hit) for hit in hits)
    return counts


def in_words(counts):
    groups = dict.fromkeys(group for group, _ in counts)
    return "; ".join(f"{g} {counts[g, 'found']} of {counts[g, 'asked']}" for g in groups)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--command", default="")
    given, total = parser.parse_args(), Counter()
    for name in given.names or sorted(p.name.split(".")[0] for p in DATA.glob("*.labels.json")):
        labels = json.loads((DATA / f"{name}.labels.json").read_text(encoding="utf-8"))
        with tempfile.TemporaryDirectory() as scratch, tarfile.open(DATA / f"{name}.tar.xz") as tar:
            tar.extractall(scratch, filter="data")
            repo = Path(scratch, name, "instructions")
            git(repo, "init")
            with Waypost.open(repo, home=Path(scratch, "home")) as wp:
                wp.transcripts.import_([Path(scratch, name, "sessions")], here=True)
                if given.command:
                    wp.distiller.run(wp.distiller.plan(), wp.distiller.model(command=given.command))
                wp.sync()
                counts = answered(wp, labels["questions"])
        total += counts
        print(f"{name}: {in_words(counts)}", flush=True)
    print(in_words(total))


if __name__ == "__main__":
    main()
