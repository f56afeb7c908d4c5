"""A user's text is read in UTF-8 or by its BOM. In another encoding, it is named and not used."""

import json

import pytest

from tests.hosts.importing import events_of
from tests.pages.vault import Vault, block
from tests.support import ClaudeSession, said, session
from tests.transfer.sources import exported

WORDS = "Meet at the café by the bridge"
LINES = "".join(
    json.dumps(event, ensure_ascii=False) + "\r\n"
    for event in session("a", said("First"), said(WORDS))
)
MARKED = pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])


def with_bom(text, encoding):
    return f"\ufeff{text}".encode(encoding)


def names_the_cause(result, file):
    message = " ".join(result.err.split())
    return result.code == 1 and file in result.out + message and "not UTF-8" in message


@MARKED
def test_whatever_has_a_bom_is_read_from_stdin_like_plain_utf8(cli, wp, encoding):
    cli.text("record", stdin=with_bom(LINES, encoding))
    cli.text("remember", "-", stdin=with_bom(WORDS, encoding))
    cli.text("pages", "apply", "-", stdin=with_bom(block("a.md", WORDS), encoding))
    assert [event.text for event in events_of(wp)][:2] == ["First", WORDS]
    assert (wp.show("m1").text, wp.pages.get("a").text) == (WORDS, f"{WORDS}\n")


@MARKED
def test_an_export_that_was_saved_with_a_bom_is_imported(wp, tmp_path, encoding):
    wp.remember(WORDS)
    (path := tmp_path / "a.jsonl").write_bytes(with_bom(exported(wp).decode(), encoding))
    assert wp.transfer.import_([path]).records_known


@pytest.mark.parametrize("command", ["remember", "recall", "pages apply"])
def test_stdin_in_another_encoding_is_refused(cli, wp, command):
    result = cli(*command.split(), "-", stdin=block("a.md", WORDS).encode("cp1252"))
    assert names_the_cause(result, "stdin")
    assert (wp.memories.list(), wp.pages.list()) == ([], [])


def test_record_leaves_out_a_line_in_another_encoding_and_fails(cli, wp):
    assert names_the_cause(cli("record", stdin=LINES.encode("cp1252")), "stdin:2")
    assert [event.text for event in events_of(wp)] == ["First"]


def test_a_memory_file_or_an_export_in_another_encoding_is_left_out(cli, wp, repo):
    (repo / "CLAUDE.md").write_bytes(WORDS.encode("cp1252"))
    assert names_the_cause(cli("import", "CLAUDE.md"), "CLAUDE.md")
    assert cli("import", "CLAUDE.md", "--json").code == 1
    assert wp.memories.list() == []

    wp.remember(WORDS)
    (repo / "a.jsonl").write_bytes(exported(wp).decode().encode("cp1252"))
    assert names_the_cause(cli("import", "a.jsonl"), "a.jsonl")


def test_a_page_in_another_encoding_is_named_until_it_is_converted(cli, wp, repo):
    vault = Vault(repo / "notes")
    vault.save("fine.md", "# Fine")
    vault.save_bytes("lunch.md", WORDS.encode("cp1252"))

    assert names_the_cause(cli("pages", "add", "notes"), "notes/lunch.md")
    assert names_the_cause(cli("pages", "read", "lunch"), "notes/lunch.md")
    assert cli("pages", "validate").code == 1
    assert all("lunch.md" in cli("pages", *how).err for how in (["list"], ["search", "bridge"]))
    assert [page.id for page in wp.pages.list()] == ["fine"]

    vault.save("lunch.md", WORDS)
    assert (wp.pages.get("lunch").text, cli("pages", "list").err) == (WORDS, "")


def test_a_stray_byte_in_a_hosts_transcript_costs_no_event(wp, repo, tmp_path):
    talk = ClaudeSession(repo).user("Cut HERE").user("after").text().encode()
    (path := tmp_path / "t.jsonl").write_bytes(talk.replace(b"HERE", b"\xe6\x97 \xff"))
    assert wp.transfer.import_([path]).skipped == []
    assert [event.text for event in events_of(wp)] == ["Cut \ufffd \ufffd", "after"]
