"""Runs the real agent clients, headless and offline, against the scripted model.

A client only ever runs from `clients/node_modules`, with a scratch HOME, in a network namespace
that has nothing but loopback.
"""

import json
import os
import shutil
import subprocess
import sys
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from tests.e2e.scripted_model import PORT
from waypost import Installation

HERE = Path(__file__).parent
PACKAGES = HERE / "clients" / "node_modules"
MODEL = f"http://127.0.0.1:{PORT}"
SYSTEM_PROGRAMS = (
    "bash sh env git rg cat ls touch mkdir rm uname ps grep sed head tail node".split()
)


@dataclass(frozen=True)
class Client:
    program: str
    """A glob below `node_modules`."""
    arguments: list[str]
    shell: tuple[str, str]
    """Its shell tool, and the argument that holds the command."""
    environment: dict[str, str]
    files: dict[str, str]
    """Its settings for an offline run, by their path in the home folder."""


OPENCODE_PLUGIN_PACKAGE = {"dependencies": {"@opencode-ai/plugin": "1.19.5"}}
CLIENTS = {
    "claude-code": Client(
        "@anthropic-ai/claude-code-linux-*/claude",
        ["--allowedTools", "Bash,Read,Write,Edit,mcp__waypost", "-p"],
        ("Bash", "command"),
        {
            "ANTHROPIC_BASE_URL": MODEL,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
        },
        {".claude/settings.json": json.dumps({"skipWebFetchPreflight": True})},
    ),
    "codex": Client(
        "@openai/codex/bin/codex.js",
        ["exec", "-s", "workspace-write", "--dangerously-bypass-hook-trust"],
        ("exec_command", "cmd"),
        {},
        {
            ".codex/config.toml": f"""model = "m"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false

[model_providers.mock]
name = "mock"
base_url = "{MODEL}/v1"
wire_api = "responses"
"""
        },
    ),
    "gemini": Client(
        "@google/gemini-cli/bundle/gemini.js",
        ["-m", "gemini-2.5-flash", "-p"],
        ("run_shell_command", "command"),
        {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": MODEL,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        },
        {
            ".gemini/settings.json": json.dumps(
                {
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "privacy": {"usageStatisticsEnabled": False},
                    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
                    "tools": {
                        "allowed": ["run_shell_command", "write_file", "replace", "mcp_waypost_*"]
                    },
                }
            )
        },
    ),
    "opencode": Client(
        "opencode-linux-*/bin/opencode",
        ["run", "-m", "mock/m"],
        ("bash", "command"),
        {
            f"OPENCODE_DISABLE_{what}": "1"
            for what in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        },
        {
            ".config/opencode/opencode.json": json.dumps(
                {
                    "provider": {
                        "mock": {
                            "npm": "@ai-sdk/openai-compatible",
                            "options": {"baseURL": f"{MODEL}/v1", "apiKey": "dummy"},
                            "models": {"m": {}},
                        }
                    }
                }
            ),
            # These three keep it from installing its plugin package there.
            ".config/opencode/node_modules/.keep": "",
            ".config/opencode/package.json": json.dumps(OPENCODE_PLUGIN_PACKAGE),
            ".config/opencode/package-lock.json": json.dumps(
                {"packages": {"": OPENCODE_PLUGIN_PACKAGE}}
            ),
        },
    ),
}
CLIENTS["opencode-2"] = replace(
    CLIENTS["opencode"],
    program="@opencode/cli-linux-*/bin/opencode",
    arguments=["run", "--standalone", "-m", "mock/m"],
    shell=("shell", "command"),
)
NOT_IN_CI = pytest.mark.skipif(
    bool(os.environ.get("CI")), reason="for time, CI runs only some of the OpenCode 2 tests"
)
CLIENTS_IN_CI = [pytest.param(n, marks=NOT_IN_CI) if n == "opencode-2" else n for n in CLIENTS]


def install(host):
    installation = Installation()
    installation.apply(installation.plan_install([host]))


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@contextmanager
def loopback_only():
    """Yields the words that run a command in a fresh network namespace."""
    ip, name = shutil.which("ip"), f"waypost-{uuid.uuid4().hex[:8]}"
    if not ip or subprocess.run([ip, "netns", "add", name], capture_output=True).returncode:
        unavailable("needs a network namespace: Linux, iproute2 and root")
    try:
        subprocess.run([ip, "-n", name, "link", "set", "lo", "up"], check=True)
        yield [ip, "netns", "exec", name]
    finally:
        subprocess.run([ip, "netns", "delete", name], check=True)


class Host:
    """One client, set up in a scratch home."""

    def __init__(self, name, user_home, folder):
        self.name, self.client = name, CLIENTS[name]
        self.home, self.folder = Path(user_home), Path(folder)
        programs = sorted(PACKAGES.glob(self.client.program), key=lambda path: len(str(path)))
        if not programs:
            unavailable("needs the agent clients: run `npm install` in tests/e2e/clients")
        self.program = programs[0]
        for path, text in self.client.files.items():
            (self.home / path).parent.mkdir(parents=True, exist_ok=True)
            (self.home / path).write_text(text)

    def shell(self, command):
        tool, argument = self.client.shell
        return [tool, {argument: command} | ({"description": "Run it"} if tool == "bash" else {})]

    def run(self, prompt, *script):
        """One session. Returns each request that the model got, as text."""
        return self._beside_the_model([self.program, *self.client.arguments, prompt], script)[1]

    def serve(self, command, *script):
        """Runs a command that has this client on its PATH. Returns its output, and the requests."""
        return self._beside_the_model(command, script, WAYPOST_HOME=os.environ["WAYPOST_HOME"])

    def converse(self, command, answer, *script):
        """The same in a terminal, where a yes-or-no question gets `answer`."""
        return self.serve([sys.executable, HERE / "terminal.py", answer, *command], *script)

    def _beside_the_model(self, command, script, **variables):
        scratch = self.home.parent / f"run-{uuid.uuid4().hex[:8]}"
        programs, requests = scratch / "bin", scratch / "requests.jsonl"
        programs.mkdir(parents=True)
        # Only these are on the PATH: neither Waypost nor any client that is already installed.
        for name in SYSTEM_PROGRAMS:
            if found := shutil.which(name):
                (programs / name).symlink_to(found)
        (programs / self.name.partition("-")[0]).symlink_to(self.program)
        (scratch / "script.json").write_text(json.dumps(script))
        environment = {"HOME": self.home, "PATH": programs, "SHELL": programs / "bash"}
        model = [sys.executable, HERE / "scripted_model.py", scratch / "script.json", requests]
        with loopback_only() as inside:
            result = subprocess.run(
                [*inside, *model, *command],
                env=environment | {"PWD": self.folder} | self.client.environment | variables,
                cwd=self.folder,
                capture_output=True,
                text=True,
            )
        assert result.returncode == 0, result.stdout + result.stderr
        assert requests.exists(), result.stdout + result.stderr
        return result.stdout, requests.read_text(encoding="utf-8").splitlines()
