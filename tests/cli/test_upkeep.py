"""Settings, checks, backups and forgetting."""

import json

import pytest

from tests.commandline import on_first_use
from tests.support import bytes_under, said, session

SECRET = "tangerine-walrus"


@pytest.fixture
def leak(cli):
    cli.record(*session("one", said(f"the door opens to {SECRET}"), said("hello")))


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("brief.budget", "900", 900),
        ("redaction.emails", "true", True),
        ("console.theme", "1984", "1984"),
        ("redaction.patterns", r"ACME-\d+", [r"ACME-\d+"]),
        ("redaction.patterns", "['a+', 'b+']", ["a+", "b+"]),
    ],
)
def test_a_setting_is_read_by_its_own_type(cli, key, typed, value):
    cli.text("config", "set", key, typed)
    assert cli.json("config", "get", key)["value"] == value


@pytest.mark.parametrize("line", ["get nope", "set nope 1", "set brief.budget lots"])
def test_a_bad_key_or_value_is_refused(cli, home, line):
    assert cli("config", *line.split()).code == 1
    assert not (home / "settings.toml").exists()


@on_first_use
def test_broken_settings_can_be_found_diagnosed_and_mended(cli, home):
    home.mkdir(mode=0o700)
    (home / "settings.toml").write_text("[brief]\nbudget = 'lots'\n")
    assert cli.text("config", "path").strip() == str(home / "settings.toml")
    result = cli("doctor")
    assert result.code == 1
    assert "brief.budget" in result.err
    cli.text("config", "set", "brief.budget", "800")
    assert cli("doctor").code == 0


@pytest.mark.sqlite_only("spoils the file")
def test_a_corrupt_store_is_diagnosed_and_restored_from_a_backup(cli, home, leak, tmp_path):
    cli.text("backup", tmp_path / "copy.db")
    (home / "waypost.db").write_bytes(b"not a database" * 500)
    checks = cli("doctor", "--json")
    assert checks.code == 1
    assert [c["name"] for c in json.loads(checks.out) if c["health"] == "failed"] == ["store"]
    assert "--yes" in cli("backup", "--restore", tmp_path / "copy.db").err
    cli.text("backup", "--restore", tmp_path / "copy.db", "--yes")
    assert len(cli.json("events")) == 2


def test_a_backup_overwrites_a_file_only_with_consent(cli, tmp_path):
    file = tmp_path / "notes"
    file.write_text("mine")
    assert (cli("backup", file).code, file.read_text()) == (1, "mine")
    assert cli.json("backup", file, "--yes")["bytes"] == file.stat().st_size > 4


@pytest.mark.parametrize(
    ("options", "asked", "code", "erased"),
    [
        ([], {}, 1, False),
        (["--dry-run", "--yes"], {}, 0, False),
        ([], {"terminal": True, "stdin": "\n"}, 1, False),
        ([], {"terminal": True, "stdin": "y\n"}, 0, True),
        (["--yes", "--json"], {}, 0, True),
    ],
)
def test_forget_needs_consent_and_never_echoes_the_text(
    cli, home, leak, options, asked, code, erased
):
    result = cli("forget", "--matching", SECRET, *options, **asked)
    assert result.code == code
    assert "e1" in result.out + result.err
    assert SECRET not in result.out + result.err
    assert (SECRET.encode() not in bytes_under(home)) is erased


def test_forget_names_the_backups_that_may_still_hold_it(cli, leak, tmp_path):
    cli.text("backup", tmp_path / "copy.db")
    kept = cli.json("backup", "--restore", tmp_path / "copy.db", "--yes")["replaced"]
    assert kept in cli.text("forget", "e1", "--yes")


def test_forgetting_what_is_not_there_needs_no_consent(cli, leak):
    assert "Nothing" in cli.text("forget", "--matching", "never said")


def test_a_rebuild_keeps_refs_and_decisions(cli, candidate):
    cli.text("beliefs", "promote", candidate)
    before = cli.text("brief")
    assert {consumer["lag"] for consumer in cli.json("rebuild")["consumers"]} == {0}
    assert cli.text("brief") == before
