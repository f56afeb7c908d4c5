"""What following one edit costs beside a full index, and whether titles find their pages.

    python tests/benchmarks/pages.py [VAULT…]

In each VAULT, every title that only one page has is searched for. Nothing is written there.
"""

import os
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from waypost import Waypost

PAGES, EDITS = 5000, 9
MOST_FOR_ONE_EDIT = 0.05
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]


def fill(folder: Path) -> list[Path]:
    """Pages of about 1,400 characters, in words that are as unevenly common as real ones."""
    chance = random.Random(1)
    vocabulary = ["".join(chance.choices(SYLLABLES, k=3)) for _ in range(20_000)]

    def words(count: int) -> str:
        return " ".join(vocabulary[int(20_000 ** chance.random()) - 1] for _ in range(count))

    files = [folder / f"area-{number % 50}" / f"page-{number}.md" for number in range(PAGES)]
    for file in files:
        sections = (
            f"## {words(2)}\n{words(55)} [[page-{chance.randrange(PAGES)}]]\n" for _ in range(3)
        )
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"---\ntitle: {words(4)}\ntags: [{words(1)}]\n---\n{''.join(sections)}")
    return files


def one_edit(scratch: Path) -> bool:
    files = fill(scratch / "project" / "knowledge")
    with Waypost.open(scratch / "project", home=scratch / "home") as wp:
        start = time.perf_counter()
        assert len(wp.pages.refresh()) == PAGES
        whole, edits = time.perf_counter() - start, []
        for number, file in enumerate(random.Random(2).sample(files, EDITS)):
            word = f"walrus{chr(ord('a') + number)}x"
            start = time.perf_counter()
            file.write_text(f"{file.read_text()}\n{word}\n")
            hits = wp.pages.search(word)
            edits.append(time.perf_counter() - start)
            assert hits[0].page.file == file.resolve()
    share = statistics.median(edits) / whole
    print(f"full index of {PAGES:,} pages: {whole:.2f} s")
    print(f"edit one and find it: median {share:.1%} of that, worst {max(edits) / whole:.1%}")
    return share <= MOST_FOR_ONE_EDIT


def titles(scratch: Path, vault: str) -> bool:
    with Waypost.open(scratch, home=scratch / "home") as wp:
        wp.pages.folders.add(vault)
        pages = wp.pages.list()
        times = Counter(page.title for page in pages)
        unique = [page for page in pages if times[page.title] == 1]
        missed = [p for p in unique if [hit.page for hit in wp.pages.search(p.title)[:1]] != [p]]
    first = len(unique) - len(missed)
    print(f"{vault}: {len(pages):,} pages; {first:,} of {len(unique):,} unique titles come first")
    for page in missed:
        print(f"  missed {page.path}")
    return not missed


def main() -> int:
    os.environ["WAYPOST_EMBEDDINGS"] = "off"
    with tempfile.TemporaryDirectory() as scratch:
        passed = [one_edit(Path(scratch, "edit"))]
        passed += [titles(Path(scratch, str(n)), vault) for n, vault in enumerate(sys.argv[1:])]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
