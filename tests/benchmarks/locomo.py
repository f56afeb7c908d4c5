"""Turn-level evidence recall@10 on LoCoMo: `python -m tests.benchmarks.locomo [FILE]`.

Each conversation is a project, and each turn a message. Set WAYPOST_EMBEDDINGS=off for words alone.
"""

import json
import re
import sys
import tempfile
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean

from tests.conftest import SHARED
from waypost import Waypost

DATA = SHARED / "data" / "locomo" / "locomo5.json"


def turns(conversation):
    for name, session in conversation.items():
        if re.fullmatch(r"session_\d+", name):
            began = conversation[f"{name}_date_time"] + " +0000"
            at = datetime.strptime(began, "%I:%M %p on %d %B, %Y %z").astimezone(UTC)
            for turn in session:
                image = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                yield {
                    "session": name,
                    "type": "user_message",
                    "id": turn["dia_id"],
                    "at": at.isoformat(),
                    "text": f"{turn['speaker']}: {turn['text']}{image}",
                }


def shares_found(sample, folder):
    """For each question, its category and the share of its evidence among the first ten hits."""
    project = folder / sample["sample_id"]
    project.mkdir()
    with Waypost.open(project, home=folder / "home") as wp:
        wp.record(turns(sample["conversation"]))
        wp.sync()
        for question in sample["qa"]:
            if question["category"] <= 4 and (evidence := set(question.get("evidence", ()))):
                found = {hit.source_id for hit in wp.recall(question["question"], limit=10)}
                yield question["category"], len(evidence & found) / len(evidence)


def main(file=DATA):
    by_category = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for sample in json.loads(Path(file).read_text(encoding="utf-8")):
            shares = list(shares_found(sample, Path(folder)))
            print(f"{sample['sample_id']}: {mean(share for _, share in shares):.3f}")
            for category, share in shares:
                by_category[category].append(share)
    for category, shares in sorted(by_category.items()):
        print(f"category {category}: {mean(shares):.3f} of {len(shares)}")
    print(f"recall@10: {mean(share for shares in by_category.values() for share in shares):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
