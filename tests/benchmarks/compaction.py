"""What each strategy keeps of what a real session goes on to use, and how its time grows.

    python -m tests.benchmarks.compaction FOLDER... [--cuts 0.3,0.5,0.7,0.9] [--share 0.25]
    python -m tests.benchmarks.compaction FOLDER... --scaling

Each transcript is cut at each point, and the part before the cut is compacted to a share of its
tokens. A fact is a path or an identifier from before the cut that the agent itself writes after
it, or an error line from before the cut that comes up again. It is kept if its own text is in the
compacted messages: a ref does not count. An instruction is a user message, kept only if whole.
The patterns here are the benchmark's own, not those of `evidence`.
"""

import argparse
import json
import re
import time
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

from waypost import InputError, compact, read_conversation

STRATEGIES = ("evict", "clear", "clear,evict", "summarize", "evidence")
KINDS = ("paths", "identifiers", "errors", "instructions")
SMALLEST = 4000
"""Tokens before a cut. Nobody compacts less."""

PATH = re.compile(r"(?<![\w.@-])(?:[\w.@-]+/)*[\w.@-]+/[\w@-]+(?:\.\w+)+")
IDENTIFIER = re.compile(r"\b(?=\w*(?:[a-z][A-Z]|[A-Za-z0-9]_[A-Za-z]))[A-Za-z_]\w{4,}")
ERROR = re.compile(r"(?:\b\w*Error: |\b(?:error|fatal|panic)(?: \w+)?: |\bFAIL\b|\(fail\)).{8,}")


def texts(message):
    if message.get("content"):
        yield message["content"]
    for call in message.get("tool_calls", ()):
        yield from map(str, json.loads(call["function"]["arguments"]).values())


def text_of(messages, *roles):
    return "\n".join(t for m in messages if not roles or m["role"] in roles for t in texts(m))


def errors_in(messages):
    """The error lines that commands printed, from the word that makes them one."""
    printed = [
        result
        for call, result in pairwise(messages)
        if result["role"] == "tool"
        and re.search('"command"|"cmd"', call["tool_calls"][0]["function"]["arguments"])
    ]
    return {" ".join(line.split())[:60] for line in ERROR.findall(text_of(printed))}


def facts(before, after):
    had, written = text_of(before), text_of(after, "assistant")
    again = " ".join(text_of(after).split())
    return {
        "paths": set(PATH.findall(had)) & set(PATH.findall(written)),
        "identifiers": set(IDENTIFIER.findall(had)) & set(IDENTIFIER.findall(written)),
        "errors": {error for error in errors_in(before) if error in again},
        "instructions": {m["content"] for m in before if m["role"] == "user"},
    }


def missing(wanted, messages):
    context = text_of(messages)
    flat, words = " ".join(context.split()), set(re.findall(r"\w+", context))
    holder = {"paths": context, "identifiers": words, "errors": flat, "instructions": context}
    return {kind: [f for f in found if f not in holder[kind]] for kind, found in wanted.items()}


def conversations(folders):
    for folder in folders:
        for file in sorted(Path(folder).rglob("*.json*")):
            try:
                if (conversation := read_conversation(file)).session:
                    yield conversation.messages
            except InputError:
                continue  # a side file, or another program's


def cuts(messages, points):
    starts = [n for n, message in enumerate(messages) if n and message["role"] != "tool"]
    for place in sorted({starts[int(len(starts) * point)] for point in points if starts}):
        tokens = compact(messages[:place], 10**9).before
        if tokens >= SMALLEST:
            yield messages[:place], messages[place:], tokens


def retention(folders, points, share):
    total, lost, count = Counter(), defaultdict(Counter), 0
    for messages in conversations(folders):
        for before, after, tokens in cuts(messages, points):
            wanted, limit, count = facts(before, after), int(tokens * share), count + 1
            total.update({kind: len(found) for kind, found in wanted.items()} | {"limit": limit})
            for strategy in STRATEGIES:
                result = compact(before, limit, strategy)
                gone = missing(wanted, result.messages)
                lost[strategy].update({kind: len(found) for kind, found in gone.items()})
                lost[strategy].update(over=not result.fits, used=result.after)
    heads = (*KINDS, "all", "over limit", "of limit")
    print(f"{count} cuts".ljust(18), *(head.rjust(12) for head in heads))
    for name, row in {"facts": total, **{f"{s} loses": lost[s] for s in STRATEGIES}}.items():
        cells = [*(row[kind] for kind in KINDS), sum(row[kind] for kind in KINDS)]
        cells += [row["over"], f"{row['used'] / total['limit']:.0%}"] if row is not total else []
        print(name.ljust(18), *(str(cell).rjust(12) for cell in cells))


def scaling(folders):
    """The same real messages once and ten times over, each copy with names of its own."""
    longest = max(conversations(folders), key=len)[:300]
    text = json.dumps(longest)
    copies = [
        json.loads(re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]|\.(?:ts|go|md)\b)", "qwzjkvxyhb"[n], text))
        for n in range(10)
    ]
    few, many = copies[0], [message for copy in copies for message in copy]
    for strategy in STRATEGIES:
        small, large = (seconds(messages, strategy) for messages in (few, many))
        print(
            f"{strategy:12} {len(few)} messages {small:.3f} s, {len(many)} {large:.3f} s: "
            f"{large / small:.1f} times"
        )


def seconds(messages, strategy):
    limit, times = compact(messages, 10**9).before // 4, []
    for _ in range(5):
        start = time.process_time()
        compact(messages, limit, strategy)
        times.append(time.process_time() - start)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--cuts", default="0.3,0.5,0.7,0.9")
    parser.add_argument("--share", type=float, default=0.25)
    parser.add_argument("--scaling", action="store_true")
    given = parser.parse_args()
    if given.scaling:
        scaling(given.folders)
    else:
        retention(given.folders, [float(point) for point in given.cuts.split(",")], given.share)


if __name__ == "__main__":
    main()
