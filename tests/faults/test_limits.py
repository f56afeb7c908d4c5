import io
import json
import random
import re
import resource
import tracemalloc
from pathlib import Path

import pytest

from tests.faults.support import in_child, linux_only, troubles
from tests.hosts.hooking import LiveSession, call_hook, run_hook
from tests.hosts.importing import events_of
from tests.hosts.test_codex_import import Rollout
from tests.hosts.test_gemini_import import Chat
from tests.pages.vault import Vault, block, codes
from tests.support import ClaudeSession, edited, ran, said, session
from tests.transfer.sources import csm_database, csm_event, csm_memory, exported, memory_folder
from waypost import Author, EventFilter, InputError, Waypost, limits
from waypost.hook.spool import Spool
from waypost.hosts.codex.transcript import zstd

ROOM = 200_000_000
"""What a test may use beyond what its process had. The inputs are larger."""


def capped(work):
    def run():
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + ROOM, used + ROOM))
        work()

    in_child(run)


def with_a_hole(path, before, size, after=b""):
    """The hole reads as NULs, and takes no room on the disk."""
    with path.open("wb") as file:
        file.write(before)
        file.seek(size, io.SEEK_CUR)
        file.write(after or b"\n")
    return path


def test_the_manual_states_every_limit_as_it_is():
    manual = (Path(__file__).parents[2] / "docs" / "reference.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\|[^|]+\| ([\d,]+) (\w+) \|[^|]+\| `([A-Z_]+)` \|$", manual)
    stated = {name: int(n.replace(",", "")) * 10 ** (6 * (unit == "MB")) for n, unit, name in rows}
    assert stated == {name: value for name, value in vars(limits).items() if type(value) is int}


@linux_only
@pytest.mark.parametrize("way", ["claude-code", "gemini", "codex, compressed", "record"])
def test_an_endless_line_is_skipped_in_little_memory_and_the_rest_is_kept(wp, repo, tmp_path, way):
    wp.close()
    chat = Chat(repo).user("before").user("after")
    first, *others = {
        "claude-code": ClaudeSession(repo).user("before").user("after").lines,
        "gemini": [chat.header, *chat.records],
        "codex, compressed": Rollout(repo).user("before").user("after").lines,
        "record": session("a", said("before"), said("after")),
    }[way]
    before = json.dumps(first).encode() + b'\n{"text": "'
    after = b'"}\n' + b"".join(json.dumps(line).encode() + b"\n" for line in others)
    path = tmp_path / "big.jsonl"
    if "compressed" in way:
        megabyte = zstd.compress(b"x" * 10**6)
        path.write_bytes(zstd.compress(before) + megabyte * 210 + zstd.compress(after))
    else:
        with_a_hole(path, before, ROOM + 10**7, after)

    def work():
        with Waypost.open(repo) as own, path.open("rb") as file:
            intake = own.record_lines(file) if way == "record" else own.transcripts.import_([path])
            assert [(s.line, s.reason) for s in intake.skipped] == [
                (2, "a line of over 100 MB: shorten it")
            ]
            assert [event.text for event in events_of(own)] == ["before", "after"]

    capped(work)


@linux_only
def test_what_is_within_the_limits_but_not_the_memory_costs_only_itself(wp, repo, tmp_path):
    wp.close()
    opening = json.dumps(Chat(repo).header)[:-1].encode() + b', "messages": ['
    huge = with_a_hole(tmp_path / "huge.json", opening, limits.LARGEST_DOCUMENT)
    large = with_a_hole(tmp_path / "large.json", opening, 2 * ROOM)
    lists = ClaudeSession(repo).user("before").line("user", message="LISTS").user("after")
    path = tmp_path / "lists.jsonl"
    path.write_text(lists.text().replace('"LISTS"', "[" + '"ab",' * 5_000_000 + "0]"))

    def work():
        with Waypost.open(repo) as own:
            intake = own.transcripts.import_([huge, large, path])
            assert {Path(skip.file).name: skip.reason for skip in intake.skipped} == {
                "huge.json": "unreadable: one JSON value of over 1,000 MB",
                "large.json": "too large for the memory that is free",
                "lists.jsonl": "a line of over 2,000,000 values: shorten it",
            }
            assert [event.text for event in events_of(own)] == ["before", "after"]

    capped(work)


@linux_only
def test_a_huge_page_query_or_set_of_blocks_is_refused_or_cut_in_little_memory(cli, wp, repo):
    wp.close()
    vault = Vault(repo / "knowledge")
    vault.save("a.md", "walrus")
    huge = with_a_hole(vault.root / "huge.md", b"walrus", 10 * ROOM)

    def work():
        with Waypost.open(repo) as own:
            assert codes(own) == [("huge.md", "not-indexed")]
            with pytest.raises(InputError, match="4,000,000 bytes"):
                own.pages.apply(block("b.md", "x" * limits.LARGEST_PAGE))
            words = " ".join(f"w{n}" for n in range(300_000))
            assert [hit.path for hit in own.recall(f"walrus {words}")] == ["knowledge/a.md"]
            assert own.events.list(EventFilter(text=words, file=words, session=words)) == ()
            assert own.events.list(EventFilter(text="x" * 60_000, file="x" * 60_000)) == ()
        assert "has over 100 MB" in cli("pages", "apply", huge).err

    capped(work)


@pytest.mark.parametrize("depth", [500, 100_000])
def test_deep_nesting_is_cut_or_skipped_and_the_rest_is_kept(wp, repo, tmp_path, depth):
    deep = "[" * depth + "]" * depth
    talk = ClaudeSession(repo).user("before").tool("Probe", {"deep": "DEEP"}).user("after")
    (path := tmp_path / "t.jsonl").write_text(talk.text().replace('"DEEP"', deep))
    payload = LiveSession(repo).payload("PostToolUse", tool_name="Live", tool_input={"a": "DEEP"})

    intake = wp.transcripts.import_([path])
    run_hook(json.dumps(payload).replace('"DEEP"', deep).encode(), "claude-code")
    wp.capture.drain()

    kept = {event.tool or event.text for event in events_of(wp)}
    if depth == 500:
        assert (kept, intake.skipped) == ({"before", "Probe", "after", "Live"}, [])
    else:
        assert kept >= {"before", "after"}
        assert intake.skipped_by_reason == {"nested too deeply to be read": 1}


def test_an_export_with_an_overlong_line_is_refused_by_that_limit(wp, tmp_path, monkeypatch):
    wp.remember("walrus " * 2000)
    (path := tmp_path / "export.jsonl").write_bytes(exported(wp))
    monkeypatch.setattr("waypost.events.jsonl.LONGEST_LINE", 10_000)
    with pytest.raises(
        InputError, match=r"line \d+ is a line of over \d+ MB. Nothing was imported"
    ):
        wp.transfer.import_([path])


@pytest.mark.parametrize("way", ["claude-code", "codex", "gemini, one value", "record"])
def test_of_an_overlong_text_whole_words_are_kept_and_the_cut_is_reported(
    wp, repo, tmp_path, monkeypatch, way
):
    monkeypatch.setattr("waypost.events.jsonl.LONGEST_TEXT", 1000)
    long, path = "walrus " * 500, tmp_path / "t.jsonl"
    chat = Chat(repo).user(long).user("after")
    lines = {
        "claude-code": ClaudeSession(repo).user(long).user("after").lines,
        "codex": Rollout(repo).user(long).user("after").lines,
        "gemini, one value": [chat.header | {"messages": chat.records}],
        "record": session("a", said(long), said("after")),
    }[way]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    with path.open("rb") as file:
        intake = wp.record_lines(file) if way == "record" else wp.transcripts.import_([path])

    kept = "walrus " * 142 + "\n… 2,506 characters more were not kept"
    assert [event.text for event in events_of(wp)] == [kept, "after"]
    assert ["over 1,000 characters" in reason for reason in intake.skipped_by_reason] == [True]


def test_only_values_count_against_a_lines_limit_and_not_commas_in_its_texts(wp, monkeypatch):
    monkeypatch.setattr("waypost.events.jsonl.MOST_VALUES", 100)
    prose, lists = session("a", said('"a", [b], ' * 200), said("no") | {"more": [[]] * 200})
    intake = wp.record_lines(io.BytesIO(f"{json.dumps(prose)}\n{json.dumps(lists)}\n".encode()))
    assert (intake.events, [skip.line for skip in intake.skipped]) == (1, [2])


def test_an_overlong_mcp_request_is_refused_by_its_id_and_the_next_is_read(monkeypatch):
    from waypost.mcp import server

    monkeypatch.setattr(server, "LARGEST_REQUEST", 200)
    params = {"arguments": {"text": "x" * 5000, "id": 9}}
    sent = [
        {"jsonrpc": "2.0", "id": 1, "params": params},
        {"method": "tools/call", "params": params, "jsonrpc": "2.0", "id": "b"},
        {"params": params},
        {"id": 4},
    ]
    refused = []
    stream = io.BytesIO("".join(json.dumps(each) + "\n" for each in sent).encode())
    assert server.Requests(stream, refused.append).readline() == '{"id": 4}\n'
    assert refused == [1, "b", None]


def test_a_page_beyond_the_limits_is_searched_whole_and_says_so(wp, repo, monkeypatch):
    for name in ("parsing.MOST_PAGE_LINES", "parsing.MOST_PAGE_LINKS"):
        monkeypatch.setattr(f"waypost.pages.{name}", 20)
    vault = Vault(repo / "knowledge")
    vault.save("headings.md", "# h\n" * 30 + "walrus")
    vault.save("links.md", "[[headings]] " * 30 + "walrus")
    vault.save("fits.md", "# i\n" * 20)
    vault.save("tags.md", "walrus", tags=["tag"] * 20_000)
    assert len(wp.pages.search("walrus")) == 3
    assert codes(wp) == [
        ("headings.md", "too-long"),
        ("links.md", "too-long"),
        ("tags.md", "broken-frontmatter"),
    ]


def test_a_page_of_nested_blocks_takes_memory_in_step_with_its_size(wp, repo):
    vault = Vault(repo / "knowledge")
    vault.save("first.md", "# Loads the parser")
    wp.pages.refresh()
    vault.save("quotes.md", text := ("> " * 19 + "a\n\n") * 500)
    tracemalloc.start()
    try:
        assert len(wp.pages.refresh()) == 1
        assert tracemalloc.get_traced_memory()[1] < 100 * len(text)
    finally:
        tracemalloc.stop()


def test_a_memory_file_of_too_many_lines_is_skipped_by_that_limit(wp, tmp_path):
    folder = memory_folder(tmp_path, MEMORY="a\n\n" * 25_001, other="Carts expire after a day")
    intake = wp.transfer.import_([folder])
    assert (intake.records, "50,000 lines" in intake.skipped[0].reason) == ({"memory": 1}, True)


@pytest.mark.parametrize("depth", [900, 100_000])
def test_deep_nesting_in_another_tools_memory_costs_only_its_field(wp, tmp_path, depth):
    deep = "[" * depth + "]" * depth
    database = csm_database(
        tmp_path / "csm.db",
        memories=[csm_memory(1, "Totals are in cents", tags=deep, metadata=f'{{"role": {deep}}}')],
        agentbook_events=[csm_event("a", "note", "Hi", files=deep, metadata=f'{{"a": {deep}}}')],
    )
    folder = memory_folder(tmp_path, a=f"---\ntype: user\nmetadata: {deep[:9000]}\n---\nAda")
    assert wp.transfer.import_([database, folder]).records["memory"] == 2
    assert sorted(memory.tags for memory in wp.memories.list()) == [(), ("user",)]


def test_names_of_any_length_or_content_are_stored_and_stay_apart(wp, repo, tmp_path):
    long = random.Random(0).randbytes(6000).hex()  # no index takes it, even compressed
    for name in (f"{long}a", f"{long}b"):
        for folder, thread in ((repo, long), (f"/{long}/\0\ud800", "\udcff\0")):
            live = LiveSession(folder, name=name + thread[:1])
            call_hook(live.payload("PostToolUse", tool_name="Bash", agent_id=thread))
            call_hook(live.payload("PreCompact"))
        call_hook(LiveSession(repo, name=name).payload("UserPromptSubmit", prompt="Add a cart"))
        talk = ClaudeSession(f"/{long}/\0\ud800", name).user("Add a cart").user("Add the tax")
        (path := tmp_path / "t.jsonl").write_text(talk.text())
        wp.capture.drain()
        assert wp.transcripts.import_([path]).skipped == []
        wp.journal.note("Done.", Author("claude-code", name))
        texts = [event.text for event in wp.events.list(EventFilter(session=name)) if event.text]
        assert sorted(texts) == ["Add a cart", "Add the tax", "Done."]
    assert sum(project.sessions for project in wp.projects.list()) == 6
    assert troubles(repo) == []


def test_a_command_of_any_length_does_not_stop_the_search_for_beliefs(wp):
    long = random.Random(0).randbytes(3000).hex()
    failure = ran(f"cd app && npx vitest{long} run", f"KeyError: '{long}'", 1)
    steps = failure, failure, edited(f"{long}.py"), ran(f"make {long}"), ran(f"pytest {long}")
    wp.record([*session("a", *steps), *session("b", *steps)])
    assert [each.last_error for each in wp.health() if each.failures] == []


def test_a_spool_record_that_cannot_be_stored_holds_up_no_other(wp, repo, home):
    for text in ("one", "two", "three"):
        call_hook(LiveSession(repo).payload("UserPromptSubmit", prompt=text))
    second = Path(Spool(str(home)).pending()[1])
    second.write_text(json.dumps(json.loads(second.read_text()) | {"branch": {"not": "text"}}))
    with Waypost.open(repo) as after:
        assert [event.text for event in events_of(after)] == ["one", "three"]
    assert [path.name for path in home.glob("spool/*.json*")] == [f"{second.name}.bad"]
