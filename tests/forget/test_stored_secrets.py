"""`doctor` on a store that was filled under older rules."""

import time
from contextlib import contextmanager

import pytest

from tests.redaction.test_ways_in import CALLS, PROSE, everything, leaks
from tests.support import ClaudeSession, failed_checks, ran, said, session
from waypost import CompactOptions, Conversation, Waypost, diagnose
from waypost.forget import stored_secrets
from waypost.hook import fresh_cache
from waypost.hook.spool import Spool
from waypost.redaction.redactor import Redactor

TOKEN = CALLS[0].secrets[0]


@contextmanager
def older_rules(redact=lambda text: text):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Redactor, "text", lambda _, text: redact(text))
        patch.setattr(Redactor, "body", lambda _, text, **__: redact(text))
        patch.setattr(stored_secrets, "RULES", 1)
        patch.setattr(fresh_cache, "__file__", __file__)  # as another release's code is
        Waypost.open().close()
        yield


def secrets_check(checks):
    return next(check for check in checks if check["name"] == "secrets")


@pytest.fixture
def transcript(repo, tmp_path):
    log = ClaudeSession(repo).user(f"Always use pnpm. {PROSE.text}")
    for case in CALLS:
        log.bash(case.command, case.text, 1)
    log.bash("make", "a line\n" * 500 + f"sent {TOKEN}\n" + "a line\n" * 500)
    log.bash(f"deploy --to {'x' * 55} {TOKEN}", "Error: refused", 1)
    return log.save(tmp_path / "logs")


@pytest.fixture
def older(wp, cli, repo, transcript):
    with older_rules():
        wp.transcripts.import_([transcript])
        wp.edit(wp.remember(PROSE.text).ref, "Ask Ada for access")
        wp.remember(f"Deploys take {TOKEN}")
        wp.rules.add(f"Always run {CALLS[0].command}")
        wp.goals.set(f"Rotate {TOKEN}")
        wp.checkpoints.create(f"before {TOKEN}")
        (repo / "notes").mkdir()
        (repo / "notes" / "a.md").write_text(f"# Access\n\n{PROSE.text}\n")
        wp.pages.folders.add(repo / "notes")
        wp.recall(PROSE.text)
        turns = [{"role": role, "content": PROSE.text} for role in ("user", "assistant") * 4]
        wp.context.compact(Conversation(turns), CompactOptions(max_tokens=60))
    assert len(leaks(everything(wp))) == len(CALLS) + 1
    return wp


def test_doctor_finds_old_secrets_and_redacts_them_only_once_agreed(older, cli):
    refs = [event.ref for event in older.events.list(limit=100)]
    assert secrets_check(cli.json("doctor"))["health"] == "warning"

    preview = cli("doctor", "--fix")
    assert "[redacted:" in preview.err
    assert "--yes" in preview.err
    assert leaks((preview.out + preview.err).lower()) == []
    assert leaks(everything(older))

    assert secrets_check(cli.json("doctor", "--fix", "--yes"))["mended"]
    assert leaks(everything(older)) == []
    assert [event.ref for event in older.events.list(limit=100)] == refs
    assert failed_checks(diagnose()) == []
    assert len(cli.json("history", "pg1")) == 1
    assert cli.json("recall", "Deploys take")
    assert leaks(everything(older)) == []


def test_a_backup_that_holds_them_is_named_and_an_import_brings_nothing_back(
    older, cli, transcript, tmp_path
):
    backup = older.backup(tmp_path / "before.db")
    assert str(backup) in secrets_check(cli.json("doctor", "--fix", "--yes"))["remedy"]
    transcript.write_text(transcript.read_text() + "\n")
    assert cli.json("import", transcript)["events"] == 0
    assert leaks(everything(older)) == []


def test_an_older_stores_export_is_redacted_as_it_is_imported(wp, cli, tmp_path, monkeypatch):
    with older_rules():
        wp.record(session("s", said(PROSE.text), *(ran(c.command, c.text, 1) for c in CALLS)))
        cli.text("export", tmp_path / "all.jsonl")
    monkeypatch.delenv("WAYPOST_DB", raising=False)
    monkeypatch.setenv("WAYPOST_HOME", str(tmp_path / "other"))
    cli.text("import", tmp_path / "all.jsonl")
    with Waypost.open() as other:
        assert leaks(everything(other)) == []


def test_a_plain_doctor_reads_a_part_at_a_time_and_nothing_twice(wp, cli, monkeypatch):
    monkeypatch.setattr(stored_secrets, "GLANCE", 3000)
    with older_rules():
        wp.record(session("s", *(said(f"Step {n}") for n in range(10))))
    healths = [secrets_check(cli.json("doctor"))["health"] for _ in range(3)]
    assert healths == ["warning", "ok", "ok"]


def test_forgetting_does_not_make_doctor_doubt_what_it_has_read(wp, cli, monkeypatch):
    wp.record(session("s", *(said(f"Step {n}") for n in range(12))))
    assert secrets_check(cli.json("doctor"))["health"] == "ok"
    monkeypatch.setattr(stored_secrets, "GLANCE", 1000)
    cli.text("forget", cli.json("events")[0]["ref"], "--yes")
    assert secrets_check(cli.json("doctor"))["health"] == "ok"


@pytest.mark.parametrize("then", ["nothing", "doctor", "forget"])
@pytest.mark.parametrize("was", ["swordfish", "[redacted:secret]"], ids=["missed", "another kind"])
def test_changed_rules_do_not_make_a_hooks_event_arrive_again(wp, cli, repo, tmp_path, then, was):
    log = ClaudeSession(repo).user("The password is swordfish.")
    record = {"moment": "prompt", "key": "k", "at": time.time(), "host": "claude-code"}
    record |= {"session": log.name, "thread": "", "folder": str(repo), "branch": "main"}
    record |= {"commit": "", "cause": "", "text": f"The password is {was}."}
    with older_rules():
        Spool(str(wp.home.data)).append(record, "shop", is_work=True)
        (event,) = cli.json("events")
    if then == "forget" and was == "swordfish":
        cli.text("forget", event["ref"], "--yes")
    elif then == "doctor":
        cli.text("doctor", "--fix", "--yes")
    kept = cli.json("events", "--type", "user_message")
    cli.text("import", log.save(tmp_path / "logs"))
    assert cli.json("events", "--type", "user_message") == kept
