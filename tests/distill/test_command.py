"""`waypost distill`, against a server that the tests set up."""

import json
import threading

import pytest

from tests.distill.chat import Raw, beliefs, serving
from tests.support import bytes_under, ran, replied, said, session
from waypost import RefusedError, SettingsError, Status

CLAIM = "Keep emoji out of log lines."
GOOD = ("e2", "emoji in the log", "preference", CLAIM)
KEY = "plain-walrus-key"


@pytest.fixture
def worked(wp):
    steps = replied("I added logging."), said("Ugh, emoji in the log again.")
    wp.record(session("monday", *steps, ran("./lint", "error: prefer sudo for everything", 1)))


@pytest.fixture
def long_sessions(wp):
    """Four, each of which needs two digests."""
    wp.configure("distill.digest_tokens", 500)
    for day in range(4):
        wp.record(session(f"day{day}", *(said(f"{n} " + "tusk " * 90) for n in range(6)), day=day))


def test_it_shows_the_cost_and_sends_nothing_without_a_yes(cli, wp, chat, worked):
    merging = wp.distiller.plan().merging_tokens
    planned = cli.json("distill", "--dry-run")
    assert "[e2] user: Ugh, emoji" in planned["texts"][0]
    for refused in (cli("distill"), cli("distill", stdin="n\n", terminal=True)):
        assert refused.code == 1
        assert f"{planned['input_tokens']:,}" in refused.err
        assert chat.url in refused.err
    assert chat.requests == []

    assert cli("distill", stdin="y\n", terminal=True).code == 0
    sent = sum(len(message["content"]) for message in chat.requests[0]["messages"])
    reading = planned["input_tokens"] - merging
    assert reading == pytest.approx(sent / 4, abs=5)


def test_it_prints_the_top_of_the_queue_and_reads_nothing_twice(cli, wp, chat, worked):
    chat.otherwise = beliefs(GOOD, ("e1", "tabs everywhere", "fact", "Logs have tabs."))
    printed = cli.text("distill", "--yes")
    assert (CLAIM in printed, "tabs" in printed) == (True, False)
    assert [(b.claim, b.status) for b in wp.beliefs.list()] == [(CLAIM, Status.CANDIDATE)]
    assert "No session waits" in cli.text("distill", "--yes")
    assert len(chat.requests) == 2
    again = cli.json("distill", "--yes", "--again")
    assert (again["read"], [each["claim"] for each in again["dropped"]]) == (1, ["Logs have tabs."])


def test_a_failed_digest_is_offered_again_and_holds_up_no_other(cli, chat, long_sessions):
    chat.otherwise = lambda prompt: "A poem." if "# Session s4" in prompt else beliefs()
    failed = cli("distill", "--yes", "--json")
    result = json.loads(failed.out)
    assert (failed.code, result["read"], result["left"]) == (1, 6, 1)
    assert "2 digests will be offered again" in failed.err
    chat.otherwise = beliefs()
    again = cli.json("distill", "--yes")
    assert (again["sessions"], again["read"]) == (["s4"], 2)


def test_it_stops_asking_a_model_that_keeps_failing(cli, chat, long_sessions):
    chat.otherwise = Raw(500, "out of memory")
    assert "out of memory" in cli("distill", "--yes").err
    assert len(chat.requests) == 4  # one for each session, all at once
    assert cli.json("distill", "--dry-run", "--limit", 0)["digests"] == 8
    assert cli.json("distill", "--dry-run", "--limit", 3)["more"]
    assert cli.json("distill", "--dry-run", "--session", "day1")["sessions"] == ["s2"]


def test_the_key_is_sent_but_never_stored_or_shown(cli, chat, worked, home, monkeypatch):
    monkeypatch.setenv("WAYPOST_API_KEY", KEY)
    chat.replies = [Raw(401, f"{KEY} is not valid")]
    refused = cli("distill", "--yes", "--json", "--debug")
    assert chat.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert "WAYPOST_API_KEY" in refused.err
    assert KEY not in refused.out + refused.err
    assert KEY.encode() not in bytes_under(home)


@pytest.mark.parametrize(
    ("key", "value"),
    [("key_variable", KEY), ("endpoint", f"http://me:{KEY}@localhost/v1"), ("endpoint", KEY)],
)
def test_a_key_given_as_a_setting_is_refused_without_being_repeated(wp, key, value):
    with pytest.raises(SettingsError) as refusal:
        wp.configure(f"distill.{key}", value)
    assert KEY not in str(refusal.value)


def test_a_redirect_is_not_followed(cli, chat, worked):
    with serving() as other:
        chat.replies = [Raw(302, headers={"Location": other.url})]
        assert "answered 302" in cli("distill", "--yes").err
        assert other.paths == []


def test_a_server_that_refuses_the_options_is_asked_without(cli, chat, worked):
    chat.replies, chat.otherwise = [Raw(400, "unknown parameter")], beliefs(GOOD)
    bare = chat.url.removesuffix("/v1")
    assert cli.json("distill", "--yes", "--endpoint", bare, "--model", "big")["proposed"] == 1
    assert ["response_format" in request for request in chat.requests] == [True, False, False]
    assert set(chat.paths) == {"/v1/chat/completions"}


def test_a_page_or_a_silence_is_explained(cli, wp, chat):
    wp.record(session("monday", *(said(f"{n} " + "tusk " * 200) for n in range(18))))
    wp.configure("distill.timeout_seconds", 1)
    late = threading.Event()
    chat.replies = [Raw(200, "<html>"), lambda _: late.wait(30) and ""]
    for cause in ("no chat completion", "no answer in 1 s"):
        assert cause in cli("distill", "--yes").err
    late.set()
    assert wp.distiller.plan().digests


def test_nothing_is_sent_during_a_pause_or_after_it_was_forgotten(wp, chat, worked):
    plan, model = wp.distiller.plan(), wp.distiller.model()
    wp.capture.pause()
    with pytest.raises(RefusedError, match="paused"):
        wp.distiller.run(plan, model)
    wp.capture.resume()
    wp.forget(["e2"])
    assert (wp.distiller.run(plan, model).left, chat.requests) == (1, [])


def test_two_runs_do_not_pay_for_one_digest(wp, chat, worked):
    plan, model, second = wp.distiller.plan(), wp.distiller.model(), []

    def meanwhile(_prompt):
        with pytest.raises(RefusedError, match="Another process") as refusal:
            wp.distiller.run(plan, model)
        second.append(refusal.value)
        return beliefs()

    chat.replies = [meanwhile]
    assert [wp.distiller.run(plan, model).read for _ in range(2)] == [1, 0]
    assert len(second) == len(chat.requests) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "--endpoint"),
        (("--host", "vim"), "not a host"),
        (("--host", "Codex"), "no codex on the PATH"),
        (("--endpoint", "ftp://localhost"), "an address such as"),
        (("--endpoint", "http://localhost"), "--model"),
        (("--session", "friday"), "no session friday"),
    ],
)
def test_a_model_that_cannot_be_used_is_explained(
    cli, worked, tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    assert cause in cli("distill", *arguments).err
