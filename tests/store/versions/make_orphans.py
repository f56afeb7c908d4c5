"""Makes `0002-orphans.db.gz`. Run it with a Waypost of schema 0002, which let this happen.

The project p2 is forgotten while an import of it runs, and while a console has it open.
"""

import gzip
import json
import tempfile
from pathlib import Path

from make import ROOT, START, relocate, ticking

from waypost import Waypost


def transcript(folder, name, text):
    line = {"uuid": name, "sessionId": name, "cwd": str(folder), "type": "user"}
    line |= {"timestamp": START.isoformat(), "message": {"role": "user", "content": text}}
    (path := folder.parent / f"{name}.jsonl").write_text(json.dumps(line) + "\n")
    return path


def main():
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        for name in ("shop", "blog"):
            (root / name).mkdir()
        shop, blog = (
            Waypost.open(root / name, home=root / "home", actor="operator", clock=ticking())
            for name in ("shop", "blog")
        )
        shop.record([{"session": "own", "type": "user_message", "text": "Add a cart"}])
        said = {"early": "Always draft in haiku.", "later": "Always publish on Mondays, at noon."}
        files = [transcript(root / "blog", name, text) for name, text in said.items()]

        def forget_once(done, _total):
            if done and not forgotten:
                forgotten.append(shop.forget(["p2"]))

        forgotten = []
        blog.transcripts.import_(files, on_progress=forget_once)
        blog.remember("Posts are written in Markdown")
        relocate(store := shop.backup(root / "copy.db"), str(root), ROOT)
        data = gzip.compress(store.read_bytes(), mtime=0)
    Path(__file__).with_name("0002-orphans.db.gz").write_bytes(data)


if __name__ == "__main__":
    main()
