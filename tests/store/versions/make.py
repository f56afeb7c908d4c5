"""Makes the fixture of a schema version: `python tests/store/versions/make.py`.

It uses whichever Waypost is imported, and writes that one's version here as `NNNN.db.gz`, with what
it showed for each ref as `NNNN.json`. Run it once, with the embedding model, before a release that
adds a migration. All of its data is made up.
"""

import gzip
import json
import sqlite3
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from waypost import CompactOptions, Conversation, Kind, Scope, Trigger, Waypost, WaypostError
from waypost.distill import digests
from waypost.events.model import Channel, Draft, EventType
from waypost.events.recorder import Recorder
from waypost.kinds import RefKind
from waypost.store.schema import REVISIONS

ROOT = "/projects"
START = datetime(2031, 4, 1, 9, 0, tzinfo=UTC)
PAGES = {
    "carts.md": "---\ntags: [cart]\n---\n# Carts\nA cart expires after a day. See [[tax]].\n",
    "tax.md": "# Tax\nTax is added at checkout. 税は会計時に加算。\n",
}
LOG = "".join(f"compiled module {n}\n" for n in range(200))
_WORDS = ("text", "claim", "summary", "query", "name", "title", "strategy", "path", "label")


def ticking(start=START):
    times = (start + timedelta(seconds=n) for n in count())
    return lambda: next(times)


def write_pages(folder):
    (folder / "notes").mkdir(parents=True, exist_ok=True)
    for name, text in PAGES.items():
        (folder / "notes" / name).write_bytes(text.encode())


def fill(wp, folder):
    """Something in every table, by what the first release could do already."""
    _record(wp, folder)
    linter, *_ = (b for b in wp.beliefs.list() if "linter" in b.claim)
    wp.beliefs.promote([linter.ref], force=True)
    proposal = wp.proposals.add(
        "Prices are kept in whole cents.", kind=Kind.FACT, ref="e8", quote="kept in whole cents"
    )
    wp.beliefs.reject([proposal.belief.ref], "not worth a line")
    wp.beliefs.write("Carts live in Redis.", evidence=["e2"])
    wp.rules.add("Migrations are append-only.", trigger=Trigger(path="migrations/**"))
    wp.rules.add("Write commit messages in English.", scope=Scope.GLOBAL)
    wp.rules.add("Deploy on Fridays.")
    wp.history.undo()
    first = wp.memories.add("Staging is rebuilt nightly", tags=["ops"], evidence=["e2"])
    second = wp.memories.supersede(first.ref, f"Staging is rebuilt weekly, see [{linter.ref}]")
    wp.memories.link(wp.remember("The queue drains at noon").ref, second.ref, causal=True)
    wp.projects.set_identity("A small web shop.")
    wp.goals.set("Ship the cart")
    wp.journal.note("The tax table is loaded at start.")
    write_pages(folder)
    (folder / "notes" / "old.md").write_bytes(b"# Old\nA page to forget.\n")
    wp.pages.folders.add(folder / "notes")
    wp.forget([wp.pages.get("old").page.ref, wp.remember("A memory to forget").ref, "e10"])
    (folder / "notes" / "old.md").unlink()
    wp.checkpoints.create("Before the refactor")
    wp.receipts.record_use(wp.recall("staging rebuilt")[0].receipt, "supports")
    _compact(wp)
    _as_a_host_would(wp, [linter.ref, "r1", second.ref])
    if hasattr(wp, "pins"):
        wp.pins.pin([second.ref])
    if hasattr(wp, "transfer"):
        (memory := folder.parent / "memory").mkdir()
        (memory / "MEMORY.md").write_bytes(b"- The search index is sharded by month\n")
        wp.transfer.import_([memory])
    wp.remember("Invoices are numbered by year")


def _record(wp, folder):
    def line(n, kind, content):
        common = {"uuid": f"line-{n}", "sessionId": "imported", "cwd": str(folder), "type": kind}
        at = (START - timedelta(days=2, seconds=-n)).isoformat()
        return json.dumps(common | {"timestamp": at, "message": {"role": kind, "content": content}})

    lines = line(1, "user", "Add a cart"), line(2, "assistant", [{"type": "text", "text": "Done."}])
    (transcript := folder.parent / "imported.jsonl").write_text("\n".join(lines) + "\n")
    wp.transcripts.import_([transcript])
    steps = [
        {"type": "user_message", "text": "Always run the linter before committing."},
        {"type": "command_result", "command": "make", "output": LOG, "exit_code": 0},
        {"type": "test_run", "command": "pytest", "output": "E KeyError: 'tax'", "exit_code": 1},
        {"type": "file_modified", "files": ["cart.py"], "output": "+TAX = 0.2"},
        {"type": "assistant_message", "text": "Prices are kept in whole cents, so I rounded."},
        {"type": "test_run", "command": "pytest", "output": "3 passed", "exit_code": 0},
        {"type": "user_message", "text": "An event to forget"},
    ]
    at = START - timedelta(days=1)
    wp.record(
        {"session": "recorded", "id": n, "at": at + timedelta(minutes=n)} | step
        for n, step in enumerate(steps)
    )


def _compact(wp):
    messages = [{"role": "user", "content": "List the orders"}]
    for n in range(3):
        call = {"id": f"c{n}", "type": "function", "function": {"name": "bash", "arguments": "{}"}}
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": f"c{n}", "content": f"order {n} " * 50})
    options = CompactOptions(120, "clear", keep_results=0)
    pieces = wp.context.compact(Conversation(messages, "recorded"), options).removed
    wp.context.cache.fetch(pieces[0].ref, session="recorded", by_agent=True)


def give(wp, session, text, refs):
    """Record a brief as the hook does."""
    given = Draft(
        host="record",
        session=session,
        type=EventType.INJECTION,
        at=wp._workspace.clock(),
        key=text,
        text=text,
        details={"kind": "brief", "refs": refs, "sent": True},
    )
    Recorder(wp._workspace, Channel.HOOK, pinned=True).append([given])


def _as_a_host_would(wp, refs):
    """A brief that was given, a session that a model read, and an outside store."""
    give(wp, "recorded", " ".join(f"[{ref}]" for ref in refs), refs)
    with wp._workspace.store.write() as db:
        digests.mark_reviewed(db, 2, 9)
    wp.stores.register("archive", lambda _batch: None, history=True)
    wp.sync()


def shown(wp, refs=()):
    """The words of these records, or of every one, by its ref."""
    found = {}
    for ref in refs or (kind.ref(number) for kind in RefKind for number in range(1, 30)):
        try:
            record = wp.show(ref)
        except WaypostError:
            continue
        parts = (record, getattr(record, "page", None))
        words = (getattr(part, name, None) for part in parts for name in _WORDS)
        found[ref] = next((each for each in words if each and isinstance(each, str)), "")
    return found


def expected(revision):
    """What that release showed, less the undecided candidates of a detector that is gone."""
    file = Path(__file__).with_name(f"{revision}.json")
    found = json.loads(file.read_text(encoding="utf-8"))
    gone = ("b2", "b3") if revision < "0004" else ()
    records = {ref: words for ref, words in found["records"].items() if ref not in gone}
    return found | {"records": records}


def relocate(store, old, new):
    with closing(sqlite3.connect(store, isolation_level=None)) as db:
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'text_%'"
        for (table,) in db.execute(tables).fetchall():
            for _, column, *_ in db.execute(f'PRAGMA table_info("{table}")').fetchall():
                change = f'UPDATE "{table}" SET "{column}" = replace("{column}", ?1, ?2)'
                db.execute(f'{change} WHERE instr("{column}", ?1)', (old, new))
        db.execute("VACUUM")


def main():
    target = Path(__file__).with_name(REVISIONS[-1])
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        (folder := root / "shop").mkdir()
        with Waypost.open(folder, home=root / "home", actor="operator", clock=ticking()) as wp:
            fill(wp, folder)
            wp.sync()
            brief = [item.ref for layer in wp.brief().layers for item in layer.items]
            history = [[op.ref, op.action, op.refs] for op in wp.history.list()]
            expected = {"records": shown(wp), "history": history, "brief": brief}
            store = wp.backup(root / "copy.db")
        relocate(store, str(root), ROOT)
        data = store.read_bytes()
        assert root.name.encode() not in data, "the store still names the scratch folder"
    target.with_suffix(".db.gz").write_bytes(gzip.compress(data, mtime=0))
    text = json.dumps(expected, indent=1, ensure_ascii=False).replace(str(root), ROOT)
    target.with_suffix(".json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
