import json
import re

import pytest

from tests.redaction.corpus import cases
from tests.support import ran, session, stored_bytes
from waypost.redaction.redactor import Redactor

SEEDS = pytest.mark.parametrize("seed", range(3))


def prefixed(prefix):
    def shown(text):
        return "\n".join(prefix.format(n) + line for n, line in enumerate(text.split("\n"), 8))

    return shown


SHOWN = {
    "read": prefixed("{:6}→"),
    "cat -n": prefixed("{:6}\t"),
    "grep": prefixed("src/app.txt:{}:"),
    "diff": prefixed("+"),
    "log": prefixed("2031-04-05T10:00:00.123Z "),
    "json": lambda text: json.dumps({"stdout": text}, ensure_ascii=False),
    "crlf": lambda text: text.replace("\n", "\r\n") + "\r\n",
    "colour": lambda text: re.sub(r"(?<![\x1b\[;\d])[a-z]{3}", "\x1b[31m\\g<0>\x1b[0m", text),
    "among others": lambda text: f"Some text before.\n\n{text}\n\nAnd some after it.\n",
}


@SEEDS
def test_no_secret_of_the_corpus_is_left(seed):
    secrets = cases("secrets.txt", seed)
    assert [c.line for c in secrets if c.leaks_in("\n".join(c.redacted(Redactor())))] == []


@pytest.mark.parametrize("shown", SHOWN.values(), ids=SHOWN)
def test_it_makes_no_difference_how_a_tool_shows_the_text(shown):
    texts = [c for c in cases("secrets.txt") if not c.command and not c.text.startswith("2031")]
    assert [c.line for c in texts if c.leaks_in(Redactor().text(shown(c.text)))] == []
    texts = [case for case in cases("ordinary.txt") if not case.command]
    assert [c.line for c in texts if "[redacted" in Redactor().text(shown(c.text))] == []


@SEEDS
def test_no_look_alike_of_the_corpus_is_changed(seed):
    ordinary = cases("ordinary.txt", seed)
    assert [c.line for c in ordinary if c.redacted(Redactor()) != (c.command, c.text)] == []


def test_no_recorded_secret_of_the_corpus_is_stored_and_doctor_finds_none_left(wp):
    secrets = [case for case in cases("secrets.txt") if "‹word›" not in case.line]
    wp.record(session("s", *(ran(case.command or "make", case.text, 1) for case in secrets)))
    stored = stored_bytes(wp).decode(errors="replace")
    assert [case.line for case in secrets if any(s in stored for s in case.secrets)] == []
    assert wp.stored_secrets.preview().secrets == []


def test_recorded_look_alikes_are_stored_as_they_were(wp):
    ordinary = cases("ordinary.txt")
    wp.record(session("s", *(ran(case.command or "make", case.text) for case in ordinary)))
    stored = {(event.command, event.output) for event in wp.events.list(limit=len(ordinary))}
    assert [c.line for c in ordinary if (c.command or "make", c.text) not in stored] == []
