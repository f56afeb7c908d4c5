import json
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from tests.hosts.hooking import LiveSession
from tests.hosts.importing import events_of, save_lines, scrambled, told
from tests.support import ClaudeSession, bytes_under, make_repo
from waypost import Actor
from waypost.hosts.codex import transcript
from waypost.hosts.codex.transcript import zstd

PATCH = "*** Begin Patch\n*** Update File: cart.py\n@@\n-a\n+b\n*** End Patch"
MISSING = "ModuleNotFoundError: No module named 'redis'\n"


class Rollout:
    def __init__(self, folder, name="s1", *, paginated=False, day=1, **meta):
        self.name, self.paginated, self.day, self.lines = name, paginated, day, []
        self.line("session_meta", id=name, cwd=str(folder), git={"branch": "cart"}, **meta)

    def line(self, kind, /, **payload):
        time = f"2031-04-{self.day:02}T09:{len(self.lines):02}:00Z"
        self.lines.append({"timestamp": time, "type": kind, "payload": payload})
        return self

    def event(self, kind, /, **fields):
        return self.line("event_msg", type=kind, **fields)

    def item(self, kind, /, **fields):
        return self.line("response_item", type=kind, **fields)

    def completed(self, kind, /, **fields):
        return self.event("item_completed", item={"type": kind, **fields})

    def shown(self, role, text):
        return self.item("message", role=role, content=[{"type": "input_text", "text": text}])

    def user(self, text, *, new_turn=True):
        if new_turn:
            self.event("task_started", turn_id=f"{self.name} {len(self.lines)}")
        self.shown("user", text)
        if self.paginated:
            return self.completed("UserMessage", content=[{"type": "text", "text": text}])
        return self.event("user_message", message=text)

    def reply(self, text, hidden=""):
        if self.paginated:
            self.completed("AgentMessage", content=[{"type": "Text", "text": text}])
        else:
            self.event("agent_message", message=text)
        return self.shown("assistant", text + hidden).event("task_complete")

    def call(self, name, arguments, output, ending=None, **fields):
        call_id = f"call {self.name} {len(self.lines)}"
        arguments = json.dumps(arguments)
        self.item("function_call", name=name, arguments=arguments, call_id=call_id, **fields)
        if ending and self.paginated:
            self.completed(ending.pop("type"), id=call_id, **ending)
        return self.item("function_call_output", call_id=call_id, output=output)

    def shell(self, command, output="", code=0):
        header = f"Chunk ID: 1\nWall time: 1 seconds\nProcess exited with code {code}\nOutput:\n"
        words = ["/bin/zsh", "-lc", command]
        ending = {"command": words, "exit_code": code, "aggregated_output": output}
        ending["type"] = "CommandExecution"
        return self.call("exec_command", {"cmd": command}, header + output, ending)

    def script(self, source, *printed, status="completed", name="exec"):
        call_id = f"call {self.name} {len(self.lines)}"
        self.item("custom_tool_call", name=name, call_id=call_id, input=source)
        texts = f"Script {status}\nWall time 1.0 seconds\nOutput:\n", *printed
        output = [{"type": "input_text", "text": text} for text in texts]
        return self.item("custom_tool_call_output", call_id=call_id, output=output)

    def save(self, folder):
        return save_lines(folder / f"rollout-{self.name}.jsonl", self.lines)


@pytest.fixture
def codex(repo):
    return Rollout(repo)


@pytest.fixture
def imported(wp, tmp_path):
    def run(*rollouts):
        wp.transcripts.import_([rollout.save(tmp_path / "t") for rollout in rollouts])
        return told(wp)

    return run


@pytest.mark.parametrize("paginated", [False, True])
def test_what_a_rollout_tells_twice_counts_once(wp, repo, imported, paginated):
    codex = Rollout(repo, paginated=paginated)
    codex.shown("developer", "Be brief").shown("user", "# AGENTS.md instructions for /x\nUse tabs")
    codex.shown("user", "<some_new_context>Never ask</some_new_context>")
    codex.user("Add a cart").shell("pytest", MISSING, 2)
    changed = {"type": "FileChange", "changes": {f"{repo}/cart.py": {"type": "update"}}}
    codex.call("apply_patch", {"input": PATCH}, "Success. Updated the following files", changed)
    codex.shell("pytest", "1 passed").reply("Done.", "<oai-mem-citation>x</oai-mem-citation>")
    codex.line("compacted", message="Always use tabs").event("context_compacted")
    codex.user("yes").reply("Done.").user("yes").reply("Done.")

    assert imported(codex) == [
        ("user_message", "", "Add a cart"),
        ("test_run", "failed", "pytest"),
        ("file_modified", "ok", "cart.py"),
        ("test_run", "ok", "pytest"),
        ("assistant_message", "", "Done."),
        ("compaction", "", "The host compacted the conversation"),
        *[("user_message", "", "yes"), ("assistant_message", "", "Done.")] * 2,
    ]
    failure = events_of(wp)[1]
    assert (failure.exit_code, failure.output, failure.branch) == (2, MISSING, "cart")
    assert failure.origin.endswith("rollout-s1.jsonl:9")


def test_the_earliest_rollouts_have_a_bare_header_and_unwrapped_items(wp, repo):
    def message(role, text):
        return {"type": "message", "role": role, "content": [{"text": text}]}

    def call(call_id, words, output, code):
        arguments = json.dumps({"command": words})
        packed = json.dumps({"output": output, "metadata": {"exit_code": code}})
        yield {"type": "function_call", "name": "shell", "arguments": arguments, "call_id": call_id}
        yield {"type": "function_call_output", "call_id": call_id, "output": packed}

    lines = [
        {"id": "old", "timestamp": "2025-08-01T09:00:00Z", "instructions": None},
        {"record_type": "state"},
        message("user", "<user_instructions>Always use tabs</user_instructions>"),
        message("user", f"<environment_context>\n  <cwd>{repo}</cwd>\n</environment_context>"),
        message("user", "Add a cart"),
        *call("a", ["bash", "-lc", "pytest"], MISSING, 1),
        *call("b", ["apply_patch", PATCH], "Success.", 0),
        message("assistant", "Done."),
    ]
    save_lines(Path.home() / ".codex/sessions/rollout-old.jsonl", lines)

    assert wp.transcripts.import_().skipped == []
    assert told(wp) == [
        ("user_message", "", "Add a cart"),
        ("test_run", "failed", "pytest"),
        ("file_modified", "ok", "cart.py"),
        ("assistant_message", "", "Done."),
    ]


def test_what_an_editor_writes_above_the_request_is_not_the_users(codex, imported):
    codex.user("# Context from my IDE setup:\n\n## Open tabs:\n\n## My request for Codex:\nWhy?\n")
    assert imported(codex) == [("user_message", "", "Why?")]


def test_interrupts_rejections_and_steering_mark_what_the_user_says_next(codex, imported):
    codex.user("Add a cart").user("in Redis", new_turn=False)
    codex.call("exec_command", {"cmd": "npm install"}, "exec command rejected by user")
    codex.event("turn_aborted", reason="interrupted").user("use pnpm here")
    codex.call("exec_command", {"cmd": "pnpm dev"}, "Wall time: 9 seconds\naborted by user")
    codex.shown("user", "<turn_aborted>It was on purpose.</turn_aborted>")
    codex.event("turn_aborted", reason="interrupted").user("leave the server alone")
    codex.call("apply_patch", {"input": PATCH}, "patch rejected by user approval settings")

    assert imported(codex.user("thanks"))[1:] == [
        ("user_message", "queued", "in Redis"),
        ("command_result", "refused", "npm install"),
        ("user_correction", "rejection", "use pnpm here"),
        ("command_result", "interrupted", "pnpm dev"),
        ("user_correction", "interrupt", "leave the server alone"),
        ("tool_call", "refused", "cart.py"),
        ("user_message", "", "thanks"),
    ]


def test_answers_and_commands_that_the_user_typed_are_theirs(wp, codex, imported):
    asked = {
        "questions": [{"id": "a", "question": "Which store?", "options": [{"label": "Redis"}]}]
    }
    codex.call("request_user_input", asked, json.dumps({"answers": {"a": {"answers": ["Redis"]}}}))
    words = ["bash", "-lc", "make"]
    codex.event("exec_command_end", call_id="u", source="user_shell", command=words, exit_code=2)
    for command in ("make", "ls"):
        result = "<result>\nExit code: 0\nDuration: 1 seconds\nOutput:\nfine\n</result>"
        codex.shown("user", f"<user_shell_command>\n<command>\n{command}\n</command>\n{result}")

    assert imported(codex)[1:] == [
        ("user_message", "choice", "Redis"),
        ("command_result", "failed", "make"),
        ("command_result", "ok", "ls"),
    ]
    assert {event.actor for event in events_of(wp)[1:]} == {Actor.USER}


def test_a_running_command_has_the_outcome_that_a_later_poll_reports(wp, codex, imported):
    header = "Chunk ID: 1\nWall time: 1 seconds\nProcess {}\nOutput:\n".format
    codex.call("exec_command", {"cmd": "pytest"}, header("running with session ID 7") + "...\n")
    codex.call("exec_command", {"cmd": "npm start"}, header("running with session ID 8"))
    codex.call("write_stdin", {"session_id": 7}, header("running with session ID 7"))
    assert imported(codex) == []
    codex.call("write_stdin", {"session_id": 7}, header("exited with code 1") + MISSING)

    assert imported(codex.event("task_complete").event("task_complete")) == [
        ("test_run", "failed", "pytest"),
        ("command_result", "", "npm start"),
    ]
    assert events_of(wp)[0].output == f"...\n{MISSING}"


def test_a_script_in_code_mode_counts_as_the_calls_that_it_made(repo, imported):
    codex = Rollout(repo, paginated=True)
    codex.item("custom_tool_call", name="exec", call_id="c", input="await tools.exec_command()")
    codex.completed("CommandExecution", id="exec-1", command=["make", "all"], exit_code=2)
    codex.completed("FileChange", id="exec-2", changes={f"{repo}/a.py": {"type": "add"}})
    codex.item("custom_tool_call_output", call_id="c", output="Script completed")
    assert imported(codex) == [
        ("command_result", "failed", "make all"),
        ("file_created", "ok", "a.py"),
    ]


def returned(**fields):
    return json.dumps({"chunk_id": "a1", "wall_time_seconds": 1.5, **fields}, separators=",:")


RUN = "const r = await tools.exec_command({cmd: 'pytest', \"yield_time_ms\": 1000}); "
POLL = 'text(await tools.write_stdin({session_id: 7, chars: ""}))'


@pytest.mark.parametrize(
    ("source", "printed", "expected"),
    [
        (RUN + "text(r)", [returned(exit_code=2, output=MISSING)], [("pytest", "failed", MISSING)]),
        (RUN + "text(r.output)", ["exit 0"], [("pytest", "", "exit 0")]),
        (
            RUN + "text(r.output); text(`EXIT=${r.exit_code}`)",
            ["a", "EXIT=0"],
            [("pytest", "ok", "a")],
        ),
        (
            'const cmd = "echo \\"tools.a(\\"\\nls"; ' + RUN + "await tools.exec_command({cmd})",
            [returned(exit_code=0, output="é"), returned(exit_code=1, output="b")],
            [("pytest", "ok", "é"), ('echo "tools.a("\nls', "failed", "b")],
        ),
    ],
)
def test_a_legacy_rollouts_commands_are_read_from_its_scripts(
    wp, codex, imported, source, printed, expected
):
    imported(codex.script(source, *printed))
    assert [(e.command, e.outcome, e.output) for e in events_of(wp)] == expected


@pytest.mark.parametrize(
    "source",
    [
        "await tools.exec_command({cmd: `pytest ${file}`})",
        "await tools.exec_command({cmd: 'pytest ' + file})",
        "if (ready) { await tools.exec_command({cmd: 'pytest'}) }",
        "await tools.exec_command({cmd: 'ls'}); " + RUN,
        "await tools.exec_command(" + "{a:[" * 2000,
    ],
    ids=lambda source: source[:50],
)
def test_a_script_whose_commands_are_in_doubt_stays_one_call(wp, codex, imported, source):
    imported(codex.script(source, "1 failed"))
    assert [(event.tool, event.command) for event in events_of(wp)] == [("exec", "")]


def test_a_scripted_command_is_followed_through_polls_and_waits(wp, codex, imported):
    codex.user("Add a cart").script(RUN + "text(r)", returned(session_id=7, output="...\n"))
    codex.script(POLL, status="running with cell ID 3")
    codex.script('{"cell_id": "3"}', returned(exit_code=2, output=MISSING), name="wait")

    assert len(imported(codex.reply("Redis is missing."))) == 3
    assert events_of(wp)[1].output == f"...\n{MISSING}"
    assert wp.sessions.get("s1").failing == ("pytest",)


def test_a_script_that_is_stored_whole_is_not_stored_again_as_commands(wp, repo, imported):
    for source in ("unreadable", RUN + RUN):
        imported(Rollout(repo).script(source, "a", "b"))
    assert [event.tool for event in events_of(wp)] == ["exec"]


def test_a_scripted_command_that_a_hook_saw_is_stored_once(wp, repo, codex, imported, tmp_path):
    call = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_use_id": "exec-1"}
    rollout = str(codex.save(tmp_path / "t"))
    LiveSession(repo, "codex", "s1").send("PostToolUse", **call, transcript_path=rollout)
    wp.capture.drain()
    imported(codex.script(RUN + "text(r.output)", "3 passed"))
    assert [event.command for event in events_of(wp) if event.tool] == ["pytest"]


def test_a_fork_adds_only_its_own_turns(wp, repo, codex, imported):
    codex.user("Add a cart").shell("make").reply("Done.")
    fork = Rollout(repo, "s2", day=2, forked_from_id="s1")
    fork.lines += [line | {"timestamp": "2031-04-02T09:00:00Z"} for line in codex.lines]

    imported(fork.user("Add tax"), codex.user("Add tax"))

    assert [(event.session, event.summary) for event in events_of(wp)] == [
        *[("s1", summary) for summary in ("Add a cart", "make", "Done.", "Add tax")],
        ("s2", "Add tax"),
    ]


def test_a_subagents_work_joins_its_session_and_its_prompt_is_not_the_users(
    wp, repo, codex, imported
):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "s1"}}}
    child = Rollout(repo, "s2", source=source, subagent_history_start_ordinal=3)
    child.shown("assistant", "Inherited").shown("user", "Also inherited")
    child.user("Always search first").shell("rg cart")
    child.lines = [line | {"ordinal": number} for number, line in enumerate(child.lines)]

    imported(codex.user("Add a cart"), child)

    assert [(e.session, e.thread, e.actor, e.summary) for e in events_of(wp)] == [
        ("s1", "", Actor.USER, "Add a cart"),
        ("s1", "s2", Actor.SUBAGENT, "rg cart"),
    ]


def test_a_rollout_that_grows_and_is_then_archived_and_compressed_counts_once(
    wp, codex, tmp_path, monkeypatch
):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    path = codex.user("Add a cart").shell("make").save(tmp_path / "codex/sessions/2031/04/01")
    path.write_bytes(path.read_bytes()[:-30])
    first = wp.transcripts.import_()
    assert [(skip.line, skip.reason) for skip in first.skipped] == [(6, "half-written last line")]

    whole = codex.reply("Done.").save(path.parent).read_bytes()
    path.unlink()
    archived = tmp_path / "codex/archived_sessions" / f"{path.name}.zst"
    archived.parent.mkdir()
    archived.write_bytes(zstd.compress(whole[:300]) + zstd.compress(whole[300:]))

    assert [first.events, *(wp.transcripts.import_().events for _ in range(2))] == [2, 2, 0]


def test_damage_and_unknown_types_are_reported_and_the_rest_is_imported(wp, codex, tmp_path):
    codex.user("one").line("hologram").event("hologram").completed("Hologram").user("two")
    path = codex.save(tmp_path / "t")
    path.write_text("{broken\n" + path.read_text().partition("\n")[2])
    (tmp_path / "t/rollout-bad.jsonl.zst").write_bytes(zstd.compress(b"{}")[:4] + b"\xff" * 40)

    intake = wp.transcripts.import_([tmp_path / "t"], here=True)

    assert [event.text for event in events_of(wp)] == ["one", "two"]
    assert [(skip.line, skip.reason.partition(" (")[0], skip.count) for skip in intake.skipped] == [
        (0, "unreadable: damaged compressed data", 1),
        (1, "not valid JSON", 1),
        (5, "unknown line type: hologram", 2),
        (7, "unknown line type: Hologram", 1),
    ]


def test_with_no_path_only_this_projects_sessions_are_taken_from_each_host(wp, repo, tmp_path):
    sessions = Path.home() / ".codex/sessions"
    Rollout(repo).user("Add a cart").save(sessions)
    Rollout(make_repo(tmp_path / "blog"), "s2").user("Add a feed").save(sessions)
    Rollout("", "s3").user("Somewhere").save(sessions)
    ClaudeSession(repo).user("Add tax").save(Path.home() / ".claude/projects/shop")

    assert {found.host for found in wp.transcripts.find()} == {"claude-code", "codex"}
    assert wp.transcripts.import_().sessions == 2
    assert wp.transcripts.import_(everywhere=True).sessions == 2
    assert sorted(event.text for event in events_of(wp)) == ["Add a cart", "Add tax"]


def test_waypost_s_own_words_and_secrets_are_no_evidence(wp, codex, imported, home):
    wp.rules.add("Always run the linter before you commit.")
    codex.shown("developer", wp.brief().text).user(wp.brief().text)
    codex.call("recall", {"query": "lint"}, MISSING, namespace="mcp__waypost")
    codex.shell("cat .env", "COLOUR=otter-brown")

    assert imported(codex) == [("recall", "", "lint"), ("command_result", "ok", "cat .env")]
    assert wp.beliefs.list(None) == []
    assert b"otter" not in bytes_under(home)


@given(st.data())
def test_a_field_of_any_shape_costs_no_other_line(tmp_path, data):
    codex = Rollout("/work/shop", paginated=data.draw(st.booleans()), source={"subagent": {}})
    codex.user("hi").shell("make", "boom", 1).call("shell", {"command": ["apply_patch", PATCH]}, "")
    codex.completed("FileChange", id="f", changes={"a": {"type": "add", "content": "x"}})
    codex.event("mcp_tool_call_end", invocation={"tool": "t"}, result={"Ok": {"content": []}})
    codex.item("web_search_call", action={"query": "x"}).reply("Done.")
    codex.lines = scrambled(data, codex.lines)
    path = codex.shown("assistant", "the last word").save(tmp_path)

    assert list(transcript.read(path, lambda *_: None))[-1].text == "the last word"


def test_real_rollouts_import_once_with_nothing_unknown(wp, real_data):
    first = wp.transcripts.import_([real_data / "codex"], here=True)
    assert (first.sessions, first.skipped_by_reason) == (10, {"not a transcript": 1})
    assert wp.transcripts.import_([real_data / "codex"], here=True, revive=True).events == 0
    typed = [event.text for event in events_of(wp) if event.actor is Actor.USER]
    assert len(typed) == 18
    assert not [text for text in typed if text.startswith(("#", "<"))]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_a_fork_of_a_fork_with_no_turn_ids_repeats_nothing(wp, tmp_path, order):
    (tmp_path / "t").mkdir()
    said, files = [], []
    for n in range(3):
        said += [
            {"type": kind, "message": f"Step {n}"} for kind in ("user_message", "agent_message")
        ]
        meta = {"id": f"c{n}", "cwd": "/shop"} | ({"forked_from_id": f"c{n - 1}"} if n else {})
        lines = [("session_meta", meta), *(("event_msg", each) for each in said)]
        files.append(tmp_path / "t" / f"rollout-2031-c{n}.jsonl")
        files[n].write_text("".join(json.dumps({"type": t, "payload": p}) + "\n" for t, p in lines))
    for n in order:
        wp.transcripts.import_([files[n]], here=True)
    asked = [event.text for event in wp.events.all() if event.actor == "user"]
    assert sorted(asked) == ["Step 0", "Step 1", "Step 2"]
