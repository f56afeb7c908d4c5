"""What real chat servers do besides answering, to `distill` and to `compact` alike."""

import json
import time
from email.utils import formatdate

import pytest

from tests.compaction.talk import agent, user
from tests.distill.chat import Raw, beliefs
from tests.support import said, session
from waypost import QuotaError, compact, endpoint_summarizer

TOPICS = [f"topic{n:02}" for n in range(18)]


def completion(text, ending="stop", read=0, written=0):
    choice = {"message": {"content": text}, "finish_reason": ending}
    usage = {"prompt_tokens": read, "completion_tokens": written}
    return Raw(200, json.dumps({"choices": [choice], "usage": usage}))


@pytest.fixture
def talked(wp):
    wp.record(session("monday", *(said(f"{topic} " + "tusk " * 200) for topic in TOPICS)))


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(time, "sleep", lambda seconds: seconds > 0.5 and asked.append(seconds))
    return asked


def summarized(chat):
    messages = [*(agent(f"{topic} " + "tusk " * 300) for topic in TOPICS), user("Go on")]
    return compact(messages, 300, "summarize", summarizer=endpoint_summarizer(chat.url, "m"))


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("form", ["seconds", "date"])
def test_a_busy_server_is_asked_again_when_it_says(cli, chat, talked, waits, status, form):
    when = {"seconds": "90", "date": formatdate(time.time() + 90, usegmt=True)}[form]
    busy = Raw(status, headers={"Retry-After": when})
    chat.replies = [busy, beliefs(), busy, "All about tusks."]
    assert cli.json("distill", "--yes")["read"] == 1
    assert "All about tusks." in summarized(chat).messages[0]["content"]
    assert waits == [pytest.approx(90, abs=30)] * 2


@pytest.mark.parametrize(
    ("refusal", "asked"),
    [
        (Raw(429, "slow down", {"Retry-After": "soon"}), 4),
        (Raw(429, '{"error": {"code": "insufficient_quota"}}'), 1),
        (Raw(402, "no credit left"), 1),
        (Raw(400, "Your credit balance is too low"), 1),
    ],
)
def test_a_limit_that_does_not_lift_is_a_pause(cli, wp, chat, talked, waits, refusal, asked):
    chat.otherwise = refusal
    result = cli.json("distill", "--yes")
    assert (refusal.body in result["paused"], result["failed"]) == (True, [])
    assert (len(chat.requests), bool(wp.distiller.plan())) == (asked, True)


def test_a_long_wait_is_named_and_kept_by_later_questions(wp, chat):
    chat.otherwise, model = Raw(429, headers={"Retry-After": "3600"}), wp.distiller.model()
    for _ in range(2):
        with pytest.raises(QuotaError, match="a wait of 60 minutes"):
            model.ask("Hello")
    assert len(chat.requests) == 1


@pytest.mark.parametrize("ending", ["length", "content_filter"])
def test_a_reply_that_was_cut_off_is_not_used_and_marks_nothing(cli, wp, chat, talked, ending):
    chat.otherwise = completion('{"sessions": [{"session": "s1", "notes": [{"quo', ending)
    assert "was cut off" in cli("distill", "--yes").err
    assert wp.distiller.plan().digests
    assert not wp.beliefs.list()
    (remark,) = summarized(chat).remarks
    assert "was cut off" in remark


def test_a_model_that_thinks_until_the_limit_is_given_more(cli, chat, talked):
    chat.replies = [completion("", "length", written=8000)]
    assert cli.json("distill", "--yes")["read"] == 1
    assert [request["max_tokens"] for request in chat.requests] == [8000, 32_000]


SMALL_WINDOWS = {
    "cuts to the window": completion("{}", read=4096),
    "cuts to half of it": completion("{}", read=2050),
    "has no room to reply": completion("{", "length", read=4060, written=36),
    "refuses": Raw(400, "the request exceeds the available context size"),
}


@pytest.mark.parametrize("way", SMALL_WINDOWS)
def test_a_model_with_a_small_window_reads_all_of_it_in_parts(cli, wp, chat, talked, way):
    read = []

    def model(prompt):
        if len(prompt) // 4 > 4000:
            return SMALL_WINDOWS[way]
        read.extend(topic for topic in TOPICS if topic in prompt)
        return beliefs()

    chat.otherwise = model
    assert cli.json("distill", "--yes")["read"] == 1
    assert (read, wp.distiller.plan().digests) == (TOPICS, ())
    assert not summarized(chat).remarks
    assert read == TOPICS * 2


def test_a_window_too_small_for_one_line_is_explained(cli, wp, chat, talked):
    chat.otherwise = completion("{}", read=1024)
    assert "OLLAMA_CONTEXT_LENGTH" in cli("distill", "--yes").err
    assert wp.distiller.plan().digests


def test_a_local_server_is_not_asked_through_a_proxy(cli, chat, talked, monkeypatch):
    monkeypatch.setenv("http_proxy", chat.url.removesuffix("/v1"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert cli.json("distill", "--yes")["read"] == 1
    assert chat.paths == ["/v1/chat/completions"]
