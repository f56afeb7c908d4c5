"""What holds for every command."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from hypothesis import given, strategies as st

from tests.commandline import on_first_use
from tests.support import briefly, make_repo, ran, said, session
from waypost_console.cli.app import by_title
from waypost_console.cli.command import Call

WAYPOST = [sys.executable, "-m", "waypost_console"]
READERS = [
    *"status brief state imports events sessions history doctor sync rebuild".split(),
    *(f"{group} list" for group in ("beliefs", "rules", "projects", "config")),
]
AWKWARD = "Keep list[int] out of [/tmp/x] and [bold]this"
ESCAPES = "\x1b]0;title\x07\x1b[2J\u202e"


@pytest.mark.parametrize("command", READERS)
def test_a_reading_command_answers_on_an_empty_store_in_both_forms(cli, repo, command):
    assert cli.text(*command.split(), "--project", repo).strip()
    assert isinstance(cli.json(*command.split(), "--debug"), dict | list)


def test_every_command_takes_the_shared_options_and_is_in_the_help(cli):
    overview = cli.text("--help-all")
    for name in (name for names in by_title().values() for name in names):
        assert f"  {name}  " in overview
        assert {"--project", "--json", "--debug"} <= set(cli.text(*name.split(), "-h").split())


def test_the_manual_is_up_to_date():
    script = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "write_commands.py"))
    written = script["PAGE"].read_text(encoding="utf-8")
    assert written == script["page"](), "run python docs/write_commands.py"
    assert "| None" not in written, "a parameter has no help"


def test_the_version_is_printed(cli):
    assert cli.text("--version").startswith("waypost 0.")


@pytest.mark.parametrize(
    "line",
    ["nonsense", "events --type nonsense", "events --limit -1", "forget", "--project . status"],
)
def test_bad_usage_is_exit_2_with_nothing_on_stdout(cli, line):
    result = cli(*line.split())
    assert (result.code, result.out) == (2, "")
    assert "Usage:" in result.err


@pytest.mark.parametrize("arguments", [(), ("demo",)])
@on_first_use
def test_the_console_says_that_it_needs_a_terminal(cli, home, arguments):
    result = cli(*arguments)
    assert result.code == 1
    assert "needs a terminal" in result.err
    assert not home.exists()


def test_project_chooses_another_folder_and_refuses_a_missing_one(cli, tmp_path):
    assert cli.json("status", "--project", make_repo(tmp_path / "blog"))["project"] == "blog"
    result = cli("events", "--project", tmp_path / "typo", "--json")
    assert (result.code, result.out) == (1, "")
    assert "There is no folder" in result.err


def test_only_debug_shows_a_traceback(cli):
    assert "Traceback" not in cli("show", "e9").err
    assert "Traceback" in cli("show", "e9", "--debug").err


def test_an_error_that_nothing_foresaw_is_one_line(capsys):
    with pytest.raises(typer.Exit) as leaving:
        Call(None).perform(lambda _call: int("many"))
    (line,) = capsys.readouterr().err.splitlines()
    assert leaving.value.exit_code == 1
    assert line.startswith("error: Unexpected ValueError")


@pytest.mark.parametrize("terminal", [False, True])
@pytest.mark.parametrize(
    "line", ["events", "show e1", "show e2", "sessions", "state", "brief --explain", "history"]
)
def test_markup_and_escape_codes_in_recorded_text_are_only_text(cli, line, terminal):
    cli.record(*session("one", said(ESCAPES + AWKWARD), ran("make", ESCAPES + AWKWARD, 2)))
    cli.text("rules", "add", AWKWARD, "--reason", ESCAPES)
    shown = cli.text(*line.split(), terminal=terminal)
    assert "list[int]" in shown
    assert not any(code in shown for code in ("\x1b]", "\x1b[2J", "\u202e", "\x07"))


@pytest.mark.parametrize("command", [("import",), ("events", "--type"), ()])
def test_markup_and_escape_codes_in_an_error_are_only_text(cli, command):
    error = cli(*command, f"[/x]{ESCAPES}").err
    assert str(Path("[/x]")) in error or "[/x]" in error
    assert "\x1b" not in error


@briefly(15)
@given(st.text(st.characters(), max_size=30))
def test_any_argument_is_used_or_refused_with_a_cause(cli, text):
    result = cli("rules", "add", "--json", "--reason", text, "--", text)
    assert "Unexpected" not in result.err
    assert json.loads(result.out)["op"] if result.code == 0 else result.err.startswith("error: ")


def test_an_argument_is_read_as_utf8_in_any_locale_or_refused(cli):
    refused = cli("rules", "add", "Caf\udce9 au lait")
    assert (refused.code, "not UTF-8" in refused.err) == (1, True)
    cli.text("rules", "add", "Caf\udcc3\udca9 \ud800")
    assert [rule["text"] for rule in cli.json("rules", "list")] == ["Café \ufffd"]


@pytest.mark.parametrize(
    "locale",
    [
        {"PYTHONIOENCODING": "cp1252"},
        {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"},
    ],
)
def test_text_goes_in_and_out_as_utf8_under_any_locale(cli, locale):
    def waypost(*arguments, stdin=""):
        options = {"env": os.environ | locale, "input": stdin.encode()}
        return subprocess.check_output([*WAYPOST, *arguments], **options).decode()

    waypost("record", stdin='{"session": "s", "type": "note", "text": "缓存 ✓"}')
    assert "缓存 ✓" in cli.text("events")
    assert "Écris 日本語" in waypost("rules", "add", "Écris 日本語")


def test_a_reader_that_stops_early_is_no_error(cli):
    cli.record(*session("long", *(said(f"message {n} " * 12) for n in range(1500))))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    for form in ([], ["--json"]):
        with subprocess.Popen([*WAYPOST, "events", "--limit", "0", *form], **pipes) as process:
            process.stdout.readline()
            process.stdout.close()
            assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_headless_commands_never_load_textual_and_only_the_mcp_server_loads_its_sdk(cli):
    code = (
        "import contextlib, sys\n"
        "from waypost_console.cli import run\n"
        f"for line in {['--help', *READERS]}:\n"
        "    with contextlib.suppress(SystemExit): run(line.split())\n"
        "loaded = ['sqlalchemy' in sys.modules, 'textual' in sys.modules]\n"
        "import waypost_console.tui.app\n"
        "print(*loaded, 'mcp' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.split()[-3:] == ["True", "False", "False"]


@pytest.mark.parametrize(
    ("loaded", "spared"),
    [
        ("waypost_console.tui.app", "sqlalchemy"),  # the console's frame is painted before it
        ("waypost_console.cli.app", "numpy"),
        ("waypost.hook.call, waypost.brief.in_checkout", "subprocess"),
    ],
)
def test_what_is_slow_to_load_is_loaded_only_when_it_is_needed(loaded, spared):
    code = f"import sys, {loaded}; print({spared!r} in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
