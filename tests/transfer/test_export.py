import json
import os

import pytest
from hypothesis import given, strategies as st
from sqlalchemy import BigInteger, Integer

from tests.store.versions import make
from tests.support import bytes_under, make_repo, ran, said, session
from tests.transfer.sources import exported
from waypost import InputError, RefusedError, Waypost
from waypost.store.table_specs import BY_NAME, LEFT_BEHIND, TABLE_SPECS
from waypost.store.tables.catalog import metadata
from waypost.transfer.merging import MERGED, NOT_MERGED

QUANTITIES = "line exit_code priority reinforcements max_tokens before after message tokens".split()


def test_every_table_and_every_number_in_it_is_classified():
    assert sorted([*BY_NAME, *LEFT_BEHIND]) == sorted(metadata.tables)
    assert sorted([*MERGED, *NOT_MERGED]) == sorted(BY_NAME)
    for spec in TABLE_SPECS:
        numbers = {c.name for c in spec.columns if isinstance(c.type, Integer | BigInteger)}
        known = {"id", *spec.links, *spec.positions.split(), *QUANTITIES}
        assert numbers <= known, spec.name
        assert set(spec.links.values()) <= BY_NAME.keys(), spec.name


def test_an_export_has_every_table_and_no_forgotten_word(filled):
    text = filled.export.read_text(encoding="utf-8")
    header, *rows, end = map(json.loads, text.split("\n")[:-1])
    assert (header["format"], header["version"], end["rows"]) == ("waypost-export", 1, len(rows))
    assert {row["table"] for row in rows} == BY_NAME.keys()
    assert "to forget" not in text


def test_an_empty_store_becomes_the_same_store(shop, filled):
    shop.brief()  # which makes the folder a project
    intake = shop.transfer.import_([filled.export])

    assert exported(shop, everything=True) == filled.export.read_bytes()
    assert (intake.events, intake.sessions) == (shop.events.count(), len(shop.sessions.list()))
    assert (intake.records["memory"], intake.records["rule"]) == (5, 2)
    assert (shop.brief().text, make.shown(shop)) == (filled.brief, filled.shown)
    used = exported(shop, everything=True)  # a server has now named the pages' machine
    assert shop.transfer.import_([filled.export]).is_empty
    assert exported(shop, everything=True) == used
    assert shop.history.undo().action == "undo"
    assert shop.remember("A new one").ref == "m7"


def test_the_export_of_one_project_has_all_of_it_and_nothing_of_another(
    origin, shop, filled, tmp_path
):
    own = exported(origin)
    assert own == filled.export.read_bytes()
    with Waypost.open(make_repo(tmp_path / "quokka"), home=origin.home) as other:
        steps = said("Always feed the quokka first."), ran("feed", "quokka\n" * 900)
        other.record(session("quokka", *steps))
        other.remember("The quokka bites")
        other.rules.add("Mind the quokka.")
        other.history.undo()
        other.rules.add("Answer briefly.", scope=make.Scope.GLOBAL)
        other.record(session("everywhere", said("Always sign your commits.")))
        (signing,) = (b.ref for b in other.beliefs.list() if "sign" in b.claim)
        other.beliefs.promote([signing], everywhere=True, force=True)

    origin.transfer.export(tmp_path / "shop.jsonl")
    assert b"quokka" not in (tmp_path / "shop.jsonl").read_bytes()
    shop.transfer.import_([tmp_path / "shop.jsonl"])
    assert shop.brief().text == origin.brief().text
    assert "Answer briefly." in shop.brief().text
    assert shop.beliefs.get(signing).everywhere
    assert [project.name for project in shop.projects.list()] == ["shop"]
    assert origin.transfer.import_([tmp_path / "shop.jsonl"]).is_empty


def test_a_global_rule_outlives_its_project_and_the_others_are_still_listed(wp, tmp_path):
    wp.remember("Tax is due in May")
    with Waypost.open(make_repo(tmp_path / "blog")) as blog:
        blog.rules.add("Answer briefly.", scope=make.Scope.GLOBAL)
        wp.forget([blog.projects.current().ref])
    assert [rule.text for rule in wp.rules.list()] == ["Answer briefly."]
    assert [project.name for project in wp.projects.list()] == ["shop"]


def test_an_export_goes_to_the_project_that_is_named(wp, filled):
    wp.transfer.import_([filled.export], here=True)
    assert len(wp.rules.list()) == 2
    assert len(wp.projects.list()) == 1


def damaged(lines):
    middle = len(lines) // 2
    event = next(line for line in lines if '"table":"event"' in line)
    edited = {
        "newer Waypost": ('"version":1', '"version":2'),
        "no table that": ('"table":"tombstone"', '"table":"wish"'),
        "'colour' is unknown": ('"thread":""', '"colour":""'),
        "'type' has no usable": ('"type":"user_message"', '"type":"wish"'),
        "cites no event": ('"source_id":"e8"', '"source_id":"m8"'),
        "'evidence' has no usable": ('"evidence":[2]', '"evidence":["2"]'),
    }
    yield from ((why, "".join(lines).replace(*pair)) for why, pair in edited.items())
    yield "cut off", "".join(lines[:-1])
    yield "cut off in line", "".join(lines[:middle]) + lines[middle][:30]
    yield "not as many", "".join(line for line in lines if line != event)
    yield "out of order", "".join(line * (1 + (line == event)) for line in lines)
    yield "not valid JSON", "".join([*lines[:middle], "{oops\n", *lines[middle:]])
    yield "follows the end", "".join(lines * 2)


def test_a_damaged_or_newer_export_is_refused_and_nothing_of_it_stays(shop, filled, tmp_path):
    lines = filled.export.read_text(encoding="utf-8").splitlines(keepends=True)
    file = tmp_path / "bad.jsonl"
    for has_data in (False, True):
        if has_data:
            shop.record(session("own", said("Hello")))
        before = exported(shop, everything=True).split(b"\n", 1)[1]
        for why, text in list(damaged(lines))[5 * has_data :: 1 + has_data]:
            file.write_bytes(text.encode())
            with pytest.raises(InputError, match=f"{why}.*Nothing was imported"):
                shop.transfer.import_([file])
        assert exported(shop, everything=True).split(b"\n", 1)[1] == before


def test_a_saved_again_export_reads_the_same(shop, filled, tmp_path):
    text = "\ufeff" + filled.export.read_text(encoding="utf-8").replace("\n", "\r\n\r\n")
    (tmp_path / "again.txt").write_bytes(text.encode())
    shop.transfer.import_([tmp_path / "again.txt"])
    assert exported(shop) == filled.export.read_bytes()


def test_every_text_of_an_export_is_redacted(shop, filled, home, tmp_path):
    secret = " DB_PASSWORD=fake-otter-42 ACME-123456"
    shop.configure("redaction.patterns", [r"ACME-\d{6}", r"\b2031\b"])

    def planted(spec, row):
        for name in (*spec.words, *spec.packed.split()):
            if name == "source_id" and row["type"] == "proposal":
                continue
            if isinstance(row.get(name), str) and name not in spec.folders.split():
                row[name] += secret
            elif name in ("files", "tags"):
                row[name].append(secret)
        if spec.name == "change":
            own = next(
                h for h in TABLE_SPECS if h.is_decided and h.kind == row["ref"].rstrip("0123456789")
            )
            planted(own, row["before"] or row["after"])

    lines = [*map(json.loads, filled.export.read_text(encoding="utf-8").splitlines())]
    for line in lines[1:-1]:
        planted(BY_NAME[line["table"]], line["row"])
    (file := tmp_path / "leaky.jsonl").write_text("".join(json.dumps(n) + "\n" for n in lines))

    assert shop.transfer.import_([file]).events
    held = exported(shop, everything=True) + bytes_under(home)
    assert (b"fake-otter" in held, b"ACME-123456" in held) == (False, False)
    assert shop.transfer.import_([file]).is_empty


def test_any_text_survives_the_way_out_and_in(wp, repo, opened, tmp_path):
    texts = [
        "a\u2028b\x85c\r\nd",
        '"\\',
        *(f"{'x' * n} DB_PASSWORD=otter42 y" for n in range(170, 200)),
    ]
    texts += [f"{'x' * n} token=otter42otter42\n{'y' * 1500}" for n in range(975, 1000)]

    @given(st.text(min_size=1))
    def gather(text):
        texts.append(text)

    gather()
    wp.record(session("a", *map(said, texts), *(ran("cat", text) for text in texts)))
    wp.transfer.export(tmp_path / "a.jsonl")
    other = opened(repo)
    other.transfer.import_([tmp_path / "a.jsonl"])
    assert exported(other) == exported(wp)
    lines = (tmp_path / "a.jsonl").read_text(encoding="utf-8").splitlines()
    assert all(map(json.loads, lines))


def test_an_export_never_replaces_the_store_or_a_folder(wp, tmp_path):
    for target in (wp.home.store, tmp_path):
        with pytest.raises(RefusedError, match="Name a"):
            wp.transfer.export(target)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs pipes and symlinks")
def test_a_backup_replaces_neither_the_store_s_log_nor_a_pipe_nor_a_symlink(wp, home, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for target in (home / "waypost.db-wal", tmp_path / "pipe"):
        with pytest.raises(RefusedError):
            wp.backup(target)
    (tmp_path / "latest.db").symlink_to(tmp_path / "monday.db")
    assert wp.backup(tmp_path / "latest.db").is_symlink()
    assert wp.drill(tmp_path / "monday.db").differences == []


def test_the_command_writes_lines_an_array_or_a_file_and_import_reads_each(
    cli, wp, repo, opened, tmp_path
):
    wp.record(session("a", said("Add a cart 🛒")))
    wp.remember("Carts expire")
    lines, array = cli.text("export"), cli.text("export", "--json")
    assert json.loads(array) == [*map(json.loads, lines.splitlines())]
    assert cli.json("export", tmp_path / "a.jsonl")["rows"]["memory"] == 1
    assert (tmp_path / "a.jsonl").read_bytes() == lines.encode()
    assert "--yes" in cli("export", tmp_path / "a.jsonl").err

    (tmp_path / "a.json").write_text(array)
    assert opened(repo).transfer.import_([tmp_path / "a.json"]).events == 1
    again = cli.json("import", tmp_path / "a.jsonl")
    assert (again["events"], again["known"], again["records"], again["ref"]) == (0, 1, {}, None)
    cli.text("forget", "m1", "--yes")
    assert "Left out 1 record forgotten" in cli("import", tmp_path / "a.jsonl").err
    assert "Imported 1 memory" in cli.text("import", tmp_path / "a.jsonl", "--revive")


def test_a_number_that_is_none_is_refused_by_its_column(shop, filled, tmp_path):
    text = filled.export.read_text(encoding="utf-8").replace('"importance":0.5', '"importance":NaN')
    (tmp_path / "nan.jsonl").write_bytes(text.encode())
    with pytest.raises(InputError, match="the column 'importance' has no usable value"):
        shop.transfer.import_([tmp_path / "nan.jsonl"])
