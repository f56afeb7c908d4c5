"""Getting events in, and reading them back."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ClaudeSession, edited, make_repo, ran, said, session


@pytest.fixture
def transcript(repo, tmp_path):
    talk = ClaudeSession(repo).user("Always write dates in ISO order.").bash("make", "built")
    return talk.save(tmp_path / "transcripts")


def test_an_import_says_what_it_added_and_how_to_take_it_back(cli, transcript):
    report = cli.text("import", transcript)
    assert "1 new session" in report
    assert "shop: 3 events, " in report
    assert f"waypost forget {cli.json('imports')[0]['ref']}" in report


def test_a_second_import_adds_nothing(cli, transcript):
    first, second = cli.json("import", transcript), cli.json("import", transcript)
    assert (first["sessions"], first["events"], first["ref"]) == (1, 3, "i1")
    assert first["projects"][0]["candidates"] == len(cli.json("beliefs", "list")) > 0
    assert (second["sessions"], second["events"], second["ref"]) == (0, 0, None)
    assert "Nothing new" in cli.text("import", transcript)


def test_without_a_path_the_usual_place_is_searched(cli, repo, tmp_path):
    assert "--all" in cli.text("import")
    usual = Path.home() / ".claude" / "projects" / "any"
    ClaudeSession(repo).user("Add a cart").save(usual)
    ClaudeSession(make_repo(tmp_path / "blog")).user("Add a feed").save(usual)
    assert [project["name"] for project in cli.json("import")["projects"]] == ["shop"]
    assert [project["name"] for project in cli.json("import", "--all")["projects"]] == ["blog"]


def test_an_import_names_the_other_project_that_has_the_events(cli, transcript, tmp_path):
    blog = make_repo(tmp_path / "blog")
    (gain,) = cli.json("import", transcript, "--project", blog)["projects"]
    report = cli.text("import", transcript.parent)
    assert gain["name"] == "blog"
    assert "Already imported into another project" in report
    assert f"waypost projects merge {gain['ref']}" in report


def test_a_session_from_a_folder_that_is_gone_can_be_merged_in(cli, tmp_path):
    talk = ClaudeSession(tmp_path / "gone").user("Always write dates in ISO order.")
    report = cli.text("import", talk.save(tmp_path / "transcripts"))
    assert "1 candidate waiting" in report
    cli.text(*report.partition("belong here: waypost ")[2].splitlines()[0].split())
    assert cli.json("status")["sessions"] == 1


def test_a_foreign_folder_is_not_credited_with_this_projects_candidates(cli, candidate, tmp_path):
    talk = ClaudeSession("elsewhere/blog").user("Add a feed")
    (gain,) = cli.json("import", talk.save(tmp_path / "transcripts"))["projects"]
    assert (gain["current"], gain["candidates"]) == (False, None)


def test_what_was_forgotten_stays_out_until_it_is_revived(cli, transcript):
    cli.text("forget", cli.json("import", transcript)["ref"], "--yes")
    assert "forgotten earlier" in cli("import", transcript).err
    assert cli.json("import", transcript, "--revive")["events"] == 3


def test_an_import_says_what_a_pause_kept_out(cli, repo, tmp_path):
    cli.text("pause")
    later = ClaudeSession(repo, day=36_500).user("Add a cart").save(tmp_path / "transcripts")
    assert "2 events because capture was paused" in cli("import", later).err
    assert cli.json("import", later, "--revive")["events"] == 2


def test_a_broken_line_is_reported_with_its_place_and_the_rest_is_imported(cli, transcript):
    transcript.write_text(transcript.read_text() + "{broken\n")
    report = cli.json("import", transcript)
    (skip,) = report["skipped"]
    assert (report["events"], skip["file"], skip["line"]) == (3, str(transcript), 4)
    assert report["skipped_by_reason"] == {skip["reason"]: 1}
    assert f"{transcript}:4" in cli("import", transcript, "--revive").err


def test_the_progress_bar_is_for_a_terminal_and_stays_off_stdout(cli, transcript):
    result = cli("import", transcript, "--json", terminal=True)
    assert "Importing" in result.err
    assert json.loads(result.out)["events"] == 3
    assert cli("import", transcript).err == ""


@pytest.mark.parametrize(
    ("lines", "code", "events"),
    [(['{"session": "s", "type": "note"}', "{broken"], 0, 1), (["", "{broken"], 1, 0)],
)
def test_record_fails_only_when_no_line_is_usable(cli, lines, code, events):
    result = cli("record", "--json", stdin="\n".join(lines) + "\n")
    assert (result.code, json.loads(result.out)["events"]) == (code, events)
    assert "stdin:2" in result.err


def test_recording_nothing_is_no_error(cli):
    assert cli.record()["events"] == 0


@pytest.mark.parametrize(
    ("options", "refs"),
    [
        ("", "e4 e3 e2 e1"),
        ("--limit 2", "e4 e3"),
        ("--type user_message --type file_modified", "e4 e2 e1"),
        ("--session two", "e4"),
        ("--host codex", "e4"),
        ("--file cart", "e2"),
        ("--failed --limit 0", "e3"),
        ("--matching basket", "e1"),
        ("--matching absent", ""),
    ],
)
def test_events_are_filtered_and_come_newest_first(cli, options, refs):
    cli.record(
        *session("one", said("Add a basket"), edited("cart.py"), ran("make", "error: no", 2)),
        *session("two", said("Add a till") | {"host": "codex"}, day=1),
    )
    assert [event["ref"] for event in cli.json("events", *options.split())] == refs.split()


def test_an_event_is_shown_with_the_whole_of_its_output(cli):
    output = "".join(f"line {n}\n" for n in range(9000)) + "sh: 1: vitest: not found"
    cli.record(*session("one", ran("npm test", output, 127)))
    shown = cli.json("show", "e1")
    assert shown["text"] == f"npm test\n{output}"
    assert (shown["exit_code"], shown["outcome"], shown["source_id"]) == (127, "failed", "0.0")
    assert shown["at"] == "2031-04-01T09:00:00Z"
    assert shown["signatures"]
    assert output in cli.text("show", "e1")


@pytest.mark.parametrize("ref", ["e1", "b1", "r1", "op1", "p1", "s1", "i1"])
def test_every_kind_of_ref_can_be_shown(cli, transcript, ref):
    cli.text("import", transcript)
    cli.text("rules", "add", "Ask before deleting.")
    shown = cli.json("show", ref)
    assert shown["ref"] == ref
    assert shown["text"]
    assert cli.text("show", ref).startswith(f"{ref} ")


@pytest.mark.skipif(os.name == "nt", reason="Ctrl-C cannot be sent to one process")
def test_following_prints_events_as_they_arrive_until_ctrl_c(cli):
    cli.record(*session("one", said("before")))
    command = [sys.executable, "-m", "waypost_console", "events", "--follow", "--json"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A test run in the background inherits an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert json.loads(process.stdout.readline())["summary"] == "before"
            cli.record(*session("one", said("after"), day=1))
            assert json.loads(process.stdout.readline())["summary"] == "after"
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 0)
