import json
import sqlite3
import zlib
from contextlib import closing, suppress

import pytest

from tests.compaction.talk import chatter, used, user
from tests.hosts.hooking import LiveSession, run_worker
from tests.store.versions import make
from tests.support import ClaudeSession, bytes_under, edited, ran, said, session, stored_bytes
from tests.transfer.sources import csm_database, csm_event, csm_memory, exported, memory_folder
from waypost import Author, CompactOptions, Conversation, Kind, Trigger, Waypost
from waypost.beliefs.scan import BeliefScan
from waypost.events import queries, word_index
from waypost.hook.spool import Spool
from waypost.index.terms import terms
from waypost.kinds import parse_ref
from waypost.store import fulltext
from waypost.store.table_specs import BY_NAME, DECIDED
from waypost.store.tables.catalog import metadata
from waypost.store.tables.derived import ITEM_TEXT

LEAK = "Zorbelating"
(STEM,) = terms(LEAK)
PADDING = "an ordinary line\n" * 600


def traces(wp):
    """Every byte under its home, with each value that is compressed in its store unpacked."""
    found = [bytes_under(wp.home.data), exported(wp, everything=True)]
    with wp._workspace.store.read() as db:
        for table in metadata.sorted_tables:
            for value in (value for row in db.execute(table.select()) for value in row):
                found.append(repr(value).encode())
                with suppress(TypeError, zlib.error):
                    found.append(zlib.decompress(value))
    # An index keeps a term without the start that it shares with the one before.
    return sum(each.lower().count(STEM[2:].encode()) for each in found)


def plant(wp, repo, tmp_path):
    """By every way in. Returns what could be imported again."""
    long = f"{PADDING}{LEAK.upper()}\n{PADDING}"
    steps = said(f"Always greet with {LEAK}."), ran("env", long), edited(f"{LEAK}.py"), said(long)
    wp.record(session("a", *steps, said("Add a cart")) + session(f"{LEAK}-b", said("Hello")))
    wp.proposals.add(f"We greet with {LEAK}.", kind=Kind.FACT, ref="e1", quote=f"greet with {LEAK}")
    wp.beliefs.write(f"The door says {LEAK}.", evidence=["e1"])
    wp.rules.add("Mind the door.", trigger=Trigger(command=LEAK), reason=f"because of {LEAK}")
    wp.edit(wp.rules.add(f"Keep {LEAK} out of logs.").refs[0], "Keep codes out of logs.")
    wp.pins.pin([wp.remember(f"The word is {LEAK}").ref])
    wp.remember("It is tagged", tags=[LEAK])
    wp.memories.add("An agent wrote this", author=Author("codex", LEAK))
    wp.journal.note(f"Saw {LEAK} today.")
    wp.goals.set(f"Retire {LEAK}")
    wp.checkpoints.create(f"Before {LEAK}")
    wp.projects.set_identity(f"The {LEAK} project.")
    wp.projects.rename(f"{LEAK} shop")
    wp.capture.pause(f"{LEAK}-b")
    for text in (f"# Door\nSay {LEAK}.\n", "# Door\nSay nothing.\n"):
        wp.pages.apply(f"---FILE: knowledge/door.md---\n{text}---END FILE---\n")
    wp.pages.apply(f"---FILE: knowledge/word.md---\n# Word\n{LEAK} [[{LEAK}]]\n---END FILE---\n")
    messages = [user("Go"), *used("bash", long, command="./list"), *chatter(6)]
    wp.context.compact(Conversation(messages, "a"), CompactOptions(300, "evict"))
    sources = [
        ClaudeSession(repo).user(f"Say {LEAK}").bash("env", long).save(tmp_path / LEAK),
        csm_database(
            tmp_path / "csm.db",
            memories=[csm_memory(1, f"CSM says {LEAK}")],
            agentbook_events=[csm_event("a", "note", LEAK)],
            agentbook_rules=[{"rule_id": "a", "instruction": f"Never say {LEAK}."}],
            belief_knowledge_store=[{"claim": f"People like {LEAK}"}],
        ),
        memory_folder(
            tmp_path,
            MEMORY=f"- Always sign with {LEAK} here.",
            door=f"---\ntype: project\n---\nThe gate opens for {LEAK}.\nThe gate is green.\n",
        ),
    ]
    wp.transfer.import_(sources)
    live = LiveSession(repo)
    assert LEAK in live.start()
    live.prompt(f"What is {LEAK}?")
    run_worker(wp.home.data)
    wp.sync()
    assert wp.recall(LEAK)
    spool = Spool(str(wp.home.data))
    spool.note_fault("worker", f"KeyError: {LEAK}")
    for name in ("0-torn.json.bad", "9-killed.json.7.tmp"):
        (wp.home.data / "spool" / name).write_text(f'{{"text": "{LEAK}')
    wp.transfer.export(tmp_path / "earlier.jsonl")
    return [*sources, tmp_path / "earlier.jsonl"]


def test_a_text_planted_every_way_is_in_no_byte_afterwards_and_stays_away(
    model, wp, repo, tmp_path
):
    sources = plant(wp, repo, tmp_path)
    assert traces(wp) > 100

    preview, erased = wp.forgetting.preview(matching=LEAK), wp.forget(matching=LEAK)
    assert (erased.scrubbed, erased.events, erased.memories) == (
        True,
        preview.events,
        preview.memories,
    )
    assert traces(wp) == 0
    assert [rule.text for rule in wp.rules.list()] == ["Keep codes out of logs."]
    assert "Add a cart" in wp.brief().text

    edit = f"---\ntype: project\n---\nThe gate opens for {LEAK}.\nThe gate was painted red.\n"
    memory_folder(tmp_path, door=edit)
    intake = wp.transfer.import_(sources)
    wp.sync()
    wp.rebuild()
    assert (intake.events, intake.records) == (0, {"memory": 1})
    assert [hit.text for hit in wp.recall("gate", within=["memories"])] == [
        "The gate was painted red."
    ]
    assert traces(wp) == 0


@pytest.mark.slow
def test_a_text_is_forgotten_from_every_column_that_holds_words(shop, filled, tmp_path):
    """Each row has it in one column, in turn, so no column is covered for by another."""
    lines = [*map(json.loads, filled.export.read_text(encoding="utf-8").splitlines())]
    known_by = ("checkout.path", "page_place.root")

    def planted(spec, row, turn):
        own = [n for n in (*spec.words, *spec.packed.split()) if row.get(n) is not None]
        own = [n for n in own if f"{spec.name}.{n}" not in known_by]
        name = own[turn % len(own)] if own else None
        if spec.name == "change":
            planted(DECIDED[parse_ref(row["ref"])[0]], row[name], turn)
        elif name in ("files", "tags", "signatures"):
            row[name].append(LEAK)
        elif name in ("details", "sections"):
            row[name][LEAK] = []
        elif name in ("pauses", "anchors"):
            row[name].append([LEAK, *[make.START.isoformat()] * (1 + (name == "pauses"))])
        elif name and not (name == "source_id" and row["type"] == "proposal"):
            row[name] += f" {LEAK}"

    for turn, line in enumerate(lines[1:-1]):
        planted(BY_NAME[line["table"]], line["row"], turn)
    (file := tmp_path / "planted.jsonl").write_text("".join(json.dumps(n) + "\n" for n in lines))
    shop.transfer.import_([file])
    assert traces(shop) > 100
    shop.forget(matching=LEAK)
    assert traces(shop) == 0


def test_forgetting_by_ref_leaves_no_copy_in_a_brief_a_checkpoint_or_an_index(wp):
    wp.record(session("a", said("Add a cart"), said(f"Now move the {LEAK} server to the attic")))
    wp.record(session("b", said(f"Start {LEAK}"), day=-1))
    memory, rule = wp.remember(f"The word is {LEAK}"), wp.rules.add(f"Never say {LEAK}.")
    wp.checkpoints.create()
    for item in (item for layer in wp.brief().layers for item in layer.items):
        make.give(wp, "c", item.text, [item.ref])
    assert sum(LEAK in given.text for given in wp.capture.given()) >= 3
    wp.recall("server attic word")
    for ref in ("e2", "s2", memory.ref, rule.refs[0]):
        wp.forget([ref])
    assert traces(wp) == 0


def test_only_the_backups_that_hold_it_are_named(wp, tmp_path):
    wp.record(session("a", said("Add a cart")))
    wp.backup(tmp_path / "clean.db")
    wp.record(session("b", ran("env", f"{PADDING}{LEAK}\n{PADDING}")))
    spec = [wp.backup(tmp_path / "elsewhere.db"), wp.backup(wp.home.backups / "kept.db")]
    with closing(sqlite3.connect(spec[0])) as db:
        assert not db.execute("SELECT 1 FROM event WHERE instr(output, ?)", [LEAK]).fetchall()

    assert wp.forgetting.preview(["e2"]).backups == sorted(spec)
    assert wp.forget(matching=LEAK).backups == sorted(spec)
    wp.backup(tmp_path / "after.db")
    spec.pop().unlink()
    again = wp.forgetting.preview(matching=LEAK.lower())
    assert (again.is_empty, again.backups) == (True, spec)


def test_a_project_that_is_known_by_the_text_is_named_rather_than_erased(wp, tmp_path):
    (folder := tmp_path / LEAK).mkdir()
    with Waypost.open(folder, home=wp.home) as other:
        other.remember("Worth keeping")
        assert wp.forget(matching=LEAK).named_projects == ["p1"]
        assert len(other.memories.list()) == 1
    wp.forget(["p1"])
    assert traces(wp) == 0


def derived(wp):
    wp.recall("cart staging tax")
    names = "digest experience candidate sighting ledger run item facet facet_event activity"
    with wp._workspace.store.read() as db:
        found = {"terms": [*fulltext.batches(db, ITEM_TEXT)]}
        for name in (*names.split(), "word_block", "word_bits"):
            found[name] = sorted(map(repr, db.execute(metadata.tables[name].select())))
    return found


@pytest.mark.parametrize("refs", [["m2"], ["r1", "pg1"], ["e6", "s1"]])
def test_a_forget_leaves_what_a_rebuild_would(origin, refs):
    derived(origin)
    origin.forget(refs)
    mended = derived(origin)
    origin.rebuild()
    assert derived(origin) == mended


def test_events_are_forgotten_without_a_rebuild_and_as_if_by_one(wp, monkeypatch, caplog):
    monkeypatch.setattr(word_index, "SIZE", 4)
    monkeypatch.setattr(word_index, "INDEXED_FROM", 4)
    missing = ran("pytest", "E   ModuleNotFoundError: No module named 'tax'", 2)
    rule = said(f"Always greet with {LEAK}.")
    fix = missing, ran("pip install tax"), ran("pytest", "3 passed"), edited("tax.py")
    wp.record(session("a", said("Add tax"), rule, *fix, said("Never mind that rule")))
    wp.record(session("b", said("Add a cart"), missing, ran("pip install tax"), ran("pytest")))
    wp.record(session("late", ran("pytest", "1 failed", 1), edited("tax.py"), day=-1))
    for ref in ("e11", "e7", "e5", "e2", "e6"):
        with monkeypatch.context() as patch:
            patch.setattr(queries, "after_mark", None)  # how one that starts again would read
            wp.forget([ref])
        mended = derived(wp)
        wp.rebuild()
        assert derived(wp) == mended, ref
    assert (traces(wp), caplog.text) == (0, "")


def test_a_consumer_that_cannot_mend_itself_starts_again(wp, monkeypatch):
    wp.record(session("a", said(f"Always greet with {LEAK}."), said("Add a cart")))
    monkeypatch.setattr(BeliefScan, "mend", lambda *_: {}[LEAK])
    assert wp.forget(["e1"]).scrubbed
    assert (traces(wp), wp.beliefs.list(None)) == (0, [])


def test_a_text_that_only_an_unreadable_spool_record_holds_is_forgotten_too(cli, wp, home):
    (home / "spool").mkdir(exist_ok=True)
    (home / "spool" / "1.json.bad").write_text('{"text": "otter-99')
    assert "1 file" in cli.text("forget", "--matching", "otter-99", "--yes")
    assert not list((home / "spool").glob("*.bad"))


def test_the_search_that_found_a_forgotten_event_goes_with_it(wp):
    wp.record(session("s", said("The zebrafish key leaked"), said("Add a cart")))
    hit, other = wp.recall("zebrafish", within=["events"])[0], wp.recall("nothing of the kind")
    assert (wp.forget([hit.ref]).receipts, other) == ([hit.receipt], [])
    assert b"zebrafish" not in stored_bytes(wp)
    assert len(wp.receipts.list()) == 1
