"""Turns that were taken back are history only, and history that a fork repeats counts once."""

import copy
import json
import uuid
from datetime import timedelta

import pytest

from tests.hosts.hooking import LiveSession
from tests.hosts.importing import events_of, save_document, save_lines, told
from tests.hosts.live import claims, hear, under_auto
from tests.hosts.test_codex_import import Rollout
from tests.hosts.test_gemini_import import Chat
from tests.hosts.test_opencode_import import Talk
from tests.support import START, ClaudeSession, git
from waypost import Waypost

RULE, TODO = "Always use pnpm.", "Rewrite the lockfile"
THREAD, LATER = (f"01a2cb77-0c1{n}-7380-8eb7-315199bd72d5" for n in (1, 2))


class Tree(ClaudeSession):
    """Each line names the one before it, unless it is given another."""

    def line(self, kind, **fields):
        above = self.lines[-1]["uuid"] if self.lines else None
        return super().line(kind, **{"parentUuid": above} | fields)


# Each gives a session's file as it is before the rewind, and then as it is afterwards.
def claude_code(repo, folder):
    session = Tree(repo, THREAD).user("Add a cart").assistant("Added.")
    fork = session.lines[-1]["uuid"]
    session.user(RULE).tool("TodoWrite", {"todos": [{"content": TODO, "status": "pending"}]})
    yield session.save(folder)
    yield session.user("Add a till", parentUuid=fork).assistant("Done.").save(folder)


def _rollout(repo, **options):
    rollout = Rollout(repo, THREAD, **options).user("Add a cart").reply("Added.")
    kept = len(rollout.lines)
    plan = {"plan": [{"step": TODO, "status": "pending"}]}
    return rollout.user(RULE).call("update_plan", plan, "Plan updated"), kept


def codex_rollback(repo, folder):
    rollout, _ = _rollout(repo)
    yield rollout.save(folder)
    yield rollout.event("thread_rolled_back", num_turns=1).user("Add a till").save(folder)


def codex_revert(repo, folder):
    rollout, kept = _rollout(repo, paginated=True)
    rollout.lines = [line | {"ordinal": n} for n, line in enumerate(rollout.lines)]
    yield rollout.save(folder)
    base = {"thread_id": THREAD, "end_ordinal_exclusive": kept}
    sequel = Rollout(repo, THREAD, paginated=True, day=2, history_base=base).user("Add a till")
    yield save_lines(folder / f"rollout-{THREAD}_{LATER}.jsonl", sequel.lines)


def _chat(repo):
    chat = Chat(repo, THREAD).user("Add a cart").message("gemini", "Added.").user(RULE)
    return chat.tool("write_todos", {"todos": [{"description": TODO, "status": "pending"}]}, "ok")


def gemini_rewind(repo, folder):
    yield (chat := _chat(repo)).save(folder)
    yield chat.record({"$rewindTo": "m2"}).user("Add a till").save(folder)


def gemini_removal(repo, folder):
    yield (chat := _chat(repo)).save(folder)
    yield chat.record({"$patch": {"removeIds": ["m2", "m3"]}}).user("Add a till").save(folder)


def _talk(repo):
    talk = Talk(repo, THREAD).user("Add a cart").reply("Added.").user(RULE)
    return talk.tool("todowrite", {"todos": [{"content": TODO, "status": "pending"}]})


def opencode_undo(repo, folder):
    yield (path := _talk(repo).as_export(folder))
    whole = json.loads(path.read_text())
    whole["info"]["revert"], whole["messages"][2]["info"]["id"] = {"messageID": "m"}, "m"
    yield save_document(path, whole)


def opencode_deletion(repo, folder):
    yield (talk := _talk(repo)).as_export(folder)
    del talk.user("Add a till").messages[2:4]
    yield talk.as_export(folder)


KEEPING = [claude_code, codex_rollback, codex_revert, gemini_rewind, gemini_removal, opencode_undo]


def switch_to_its_branch(wp):
    git(wp.reentry.state_file.parent, "switch", "-C", wp.sessions.list()[0].branch or "main")


def assert_history_only(wp):
    switch_to_its_branch(wp)
    assert RULE in [event.text for event in events_of(wp)]
    assert claims(wp) == []
    brief = wp.brief().text
    assert "pnpm" not in brief
    assert TODO not in brief
    assert "Add a " in brief
    digests = repr(wp.distiller.plan())
    assert "Add a cart" in digests
    assert "pnpm" not in digests


@pytest.mark.parametrize("story", KEEPING)
def test_a_rewound_turn_is_kept_but_neither_taught_nor_resumed(wp, repo, tmp_path, story):
    list(story(repo, tmp_path / "t"))

    wp.transcripts.import_([tmp_path / "t"])

    assert_history_only(wp)


@pytest.mark.parametrize("story", [*KEEPING, opencode_deletion])
def test_a_rewind_takes_back_what_was_imported_before_it(repo, tmp_path, monkeypatch, story):
    files = story(repo, tmp_path / "t")
    with under_auto(repo, monkeypatch) as wp:
        wp.transcripts.import_([next(files)])
        switch_to_its_branch(wp)
        assert RULE in wp.brief().text
        assert TODO in wp.brief().text

        wp.transcripts.import_([next(files)])

        assert_history_only(wp)


@pytest.mark.parametrize("story", [claude_code, codex_revert, gemini_rewind, opencode_deletion])
def test_a_rewind_takes_back_what_hooks_captured(wp, repo, tmp_path, story):
    host = story.__name__.partition("_")[0].replace("claude", "claude-code")
    live, began = LiveSession(repo, host, THREAD), START.replace(year=2030)
    hear(wp, live, "UserPromptSubmit", prompt="Add a cart", at=began)
    hear(wp, live, "UserPromptSubmit", prompt=RULE, at=began + timedelta(seconds=1))
    assert claims(wp) == [RULE]

    wp.transcripts.import_([list(story(repo, tmp_path / "t"))[-1]])

    assert_history_only(wp)


def test_a_rewind_outlasts_a_rebuild_an_older_copy_and_an_export(wp, repo, tmp_path, monkeypatch):
    files = claude_code(repo, tmp_path / "t")
    (older := tmp_path / "older.jsonl").write_bytes(next(files).read_bytes())
    wp.transcripts.import_([next(files)])

    wp.transcripts.import_([older])
    wp.rebuild()
    assert_history_only(wp)

    wp.transfer.export(tmp_path / "export.jsonl")
    monkeypatch.setenv("WAYPOST_HOME", str(tmp_path / "other"))
    with Waypost.open(project=repo) as other:
        other.transfer.import_([tmp_path / "export.jsonl"])
        assert_history_only(other)


def test_a_subagents_work_goes_with_the_turn_that_started_it(wp, repo, tmp_path):
    session = Tree(repo, "s1").user("Add a cart").assistant("Added.").user("Test it")
    inner = {"isSidechain": True, "agentId": "a", "timestamp": session.lines[-1]["timestamp"]}
    subagent = ClaudeSession(repo, "s1").bash("pytest", "1 failed", 1, **inner)
    session.user("Add a till", parentUuid=session.lines[1]["uuid"])

    for file in (session.save(tmp_path), subagent.save(tmp_path / "subagents")):
        wp.transcripts.import_([file])

    assert [e.command or e.text for e in events_of(wp) if not e.stands] == ["Test it", "pytest"]
    assert "pytest" not in wp.brief().text


def test_a_redo_brings_a_turn_back(wp, repo, tmp_path):
    wp.transcripts.import_([list(opencode_undo(repo, tmp_path))[-1]])
    assert claims(wp) == []

    wp.transcripts.import_([_talk(repo).as_export(tmp_path)])

    assert claims(wp) == [RULE]


def test_a_promotion_by_a_person_outlasts_a_rewind(wp, repo, tmp_path):
    files = claude_code(repo, tmp_path / "t")
    wp.transcripts.import_([next(files)])
    wp.beliefs.promote([wp.beliefs.list()[0].ref])

    wp.transcripts.import_([next(files)])
    wp.beliefs.promote_by_policy()

    assert RULE in wp.brief().text
    assert TODO not in wp.brief().text


def test_parallel_calls_compaction_and_a_second_terminal_are_no_rewind(wp, repo, tmp_path):
    session = Tree(repo).user(RULE).bash("ls")
    session.bash("pwd", parentUuid=session.lines[1]["uuid"]).assistant("Done.")
    last = session.lines[-1]["uuid"]
    session.line("system", subtype="compact_boundary", parentUuid=None, logicalParentUuid=last)
    fork = session.user("A summary", isCompactSummary=True).lines[-1]["uuid"]
    first = session.user("Add a cart").lines[-1]["uuid"]
    session.user("Add a till", parentUuid=fork).assistant("A cart.", parentUuid=first)
    chat = Chat(repo).user("Use tabs").message("gemini", "Yes.").user("Add a bin")
    chat.user("<state_snapshot>Tabs</state_snapshot>").user("Add a bin")
    chat.record({"$patch": {"removeIds": ["m0", "m1", "m2"]}})

    wp.transcripts.import_([session.save(tmp_path), chat.save(tmp_path)])

    assert [event.summary for event in events_of(wp) if not event.stands] == []

    wp.transcripts.import_([chat.record({"$rewindTo": "m4"}).save(tmp_path)])
    assert [event.summary for event in events_of(wp) if not event.stands] == ["Add a bin"]


def test_the_transcript_tells_an_interrupt_from_a_queued_message(wp, repo, tmp_path):
    hear(wp, LiveSession(repo, name="s1"), "UserPromptSubmit", prompt="Use tabs", cut_in=True)
    session = ClaudeSession(repo, "s1").user("[Request interrupted by user]").user("Use tabs")

    wp.transcripts.import_([session.save(tmp_path)])

    assert told(wp) == [("user_correction", "interrupt", "Use tabs")]


def codex_forks(repo, folder, turn=None):
    parent = Rollout(repo, "parent").event("task_started", turn_id=turn or "")
    parent.user(RULE, new_turn=False).reply("I will.")
    yield parent.save(folder)
    for name, origin in (("one", "parent"), ("two", "one" if turn else "parent")):
        fork = Rollout(repo, name, day=2, forked_from_id=origin)
        fork.lines += [line | {"timestamp": "2031-04-02T09:00Z"} for line in parent.lines[1:]]
        yield fork.user(f"Add {name}").save(folder)


def codex_forks_of_forks(repo, folder):
    return codex_forks(repo, folder, turn=THREAD)


def claude_code_forks(repo, folder):
    parent = ClaudeSession(repo).line("queue-operation", operation="enqueue", content=RULE)
    yield parent.user(RULE).assistant("I will.").save(folder)
    for name in ("one", "two"):
        fork = ClaudeSession(repo, day=1)
        fork.lines = [line | {"sessionId": fork.name} for line in parent.lines[1:]]
        yield fork.user(f"Add {name}").save(folder)


def gemini_copies(repo, folder):
    parent = Chat(repo, "parent").user(RULE, id=str(uuid.uuid4()))
    yield parent.save(folder)
    for name in ("one", "two"):
        fork = Chat(repo, name)
        fork.records = list(parent.records)
        yield fork.user(f"Add {name}").save(folder)


def opencode_forks(repo, folder):
    yield (parent := Talk(repo).user(RULE).reply("I will.")).as_export(folder)
    for name in ("one", "two"):
        fork = Talk(repo, name, hour=1)
        fork.messages = copy.deepcopy(parent.messages)
        yield fork.user(f"Add {name}").as_export(folder)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2)])
@pytest.mark.parametrize(
    "family", [codex_forks, codex_forks_of_forks, claude_code_forks, gemini_copies, opencode_forks]
)
def test_what_forks_repeat_is_seen_once(wp, repo, tmp_path, family, order):
    files = list(family(repo, tmp_path))

    for number in order:
        wp.transcripts.import_([files[number]], here=True)

    prompts = sorted(text for kind, _, text in told(wp) if kind == "user_message")
    assert prompts == ["Add one", "Add two", RULE]


def test_a_call_or_a_reply_that_is_under_way_waits_for_the_next_reading(wp, repo, tmp_path):
    whole = Talk(repo).user("Test it").shell("pytest", "1 failed", 1).reply("One test fails.")
    for number, unfinished in ((1, {"state": {"status": "running"}}), (2, {"text": "One"})):
        early = copy.deepcopy(whole)
        del early.messages[number + 1 :]
        last = early.messages[-1]
        del last["info"]["time"]["completed"]
        last["parts"] = [{"type": "step-start"}, last["parts"][0] | unfinished]
        wp.transcripts.import_([early.as_export(tmp_path)])

    wp.transcripts.import_([whole.as_export(tmp_path)])

    assert [event[1:] for event in told(wp)] == [
        ("", "Test it"),
        ("failed", "pytest"),
        ("", "One test fails."),
    ]


@pytest.mark.parametrize("story", [claude_code, codex_rollback, gemini_rewind])
def test_reading_a_transcript_as_it_grows_gives_what_reading_it_once_does(
    wp, repo, tmp_path, monkeypatch, story
):
    path = list(story(repo, tmp_path / "t"))[-1]
    whole = path.read_bytes()
    wp.transcripts.import_([path])
    monkeypatch.setenv("WAYPOST_HOME", str(tmp_path / "other"))

    with Waypost.open(project=repo) as other:
        for size in (*range(200, len(whole), 200), len(whole)):
            path.write_bytes(whole[:size])
            other.transcripts.import_([path])

        assert told(other) == told(wp)
        assert [e.stands for e in events_of(other)] == [e.stands for e in events_of(wp)]


def test_a_rewound_turn_says_so_where_it_is_shown(cli, repo, tmp_path):
    talk = ClaudeSession(repo).user("Add a cart").assistant("Done.")
    talk.user("Always use conda.").assistant("Noted.").user("Add the tax").assistant("Done too.")
    for line, parent in zip(talk.lines[1:], (0, 1, 2, 1, 4), strict=True):
        line["parentUuid"] = talk.lines[parent]["uuid"]
    cli.text("import", talk.save(tmp_path / "t"))
    assert "(rewound) Always" in cli.text("events")
    assert "rewound" in cli.text("show", "e4")
