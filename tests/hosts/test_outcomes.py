"""A command has passed only if it was seen to, by a hook and by a transcript alike."""

import pytest

from tests.hosts.hooking import SHELLS, LiveSession
from tests.hosts.importing import told
from tests.hosts.live import hear
from tests.hosts.test_codex_import import Rollout
from tests.hosts.test_gemini_import import Chat
from tests.hosts.test_opencode_import import Talk
from tests.support import ClaudeSession, ran, session

ASKED = {"command": "pytest"}
REMOTE = '<untrusted_context source="shell_remote">\n{}\n</untrusted_context>'
TIMEOUT = "<shell_metadata>\nshell tool terminated command after exceeding timeout 9 ms."
ENDINGS = [
    ("gemini", "Command was automatically cancelled because it exceeded the timeout", {}, "failed"),
    ("gemini", REMOTE.format("Command was cancelled by user before it"), {}, "interrupted"),
    ("gemini", "Command moved to background (PID: 77). Output hidden.", {}, ""),
    ("gemini", REMOTE.format("Output: no\nExit Code: 1\nProcess Group PGID: 7"), {}, "failed"),
    ("gemini", "Output: (empty)\nSignal: 9\nProcess Group PGID: 7", {}, "failed"),
    ("gemini", "A model's summary of the output.", {}, ""),
    ("gemini", REMOTE.format("Output: fine\nProcess Group PGID: 7"), {}, "ok"),
    ("opencode", TIMEOUT, {"exit": None}, "failed"),
    ("opencode", "<shell_metadata>\nUser aborted the command", {"exit": None}, "interrupted"),
    ("opencode", "Killed by SIGKILL", {"signal": "SIGKILL"}, "failed"),
    ("opencode", "Timed out before completion", {"timeout": True}, "failed"),
    ("opencode", "collecting", {}, ""),
    ("claude-code", "Command was manually backgrounded by user with ID: b1", {}, ""),
    ("claude-code", "collecting", {"timedOutAfterMs": 9}, ""),
    ("codex", "Chunk ID: 1\nProcess running with session ID 4\nOutput:\n", {}, ""),
]


@pytest.mark.parametrize(("host", "output", "data", "outcome"), ENDINGS)
def test_a_command_that_was_not_seen_to_pass_has_not(
    wp, repo, tmp_path, host, output, data, outcome
):
    tool = SHELLS[host]
    response, transcript = {
        "gemini": ({"llmContent": output}, Chat(repo).tool(tool, ASKED, output).save),
        "opencode": (
            {"output": output, "metadata": data},
            Talk(repo).tool(tool, ASKED, output, **data).as_export,
        ),
        "claude-code": (
            {"stdout": output} | data,
            ClaudeSession(repo).tool(tool, ASKED, output, data=data).save,
        ),
        "codex": (
            output,
            Rollout(repo).call("exec_command", {"cmd": "pytest"}, output).reply("").save,
        ),
    }[host]

    live = LiveSession(repo, host)
    hear(wp, live, "PostToolUse", tool_name=tool, tool_input=ASKED, tool_response=response)
    wp.transcripts.import_([transcript(tmp_path)])

    assert [event[1] for event in told(wp)] == [outcome] * 2


@pytest.mark.parametrize(
    ("command", "outcome"),
    [("pytest > log &", ""), ("pytest & wait $!", "ok"), ("redis-server & pytest", "ok")],
)
def test_a_shell_that_exits_before_its_command_proves_nothing(wp, command, outcome):
    wp.record(session("s1", ran(command)))

    assert [event[1] for event in told(wp)] == [outcome]
