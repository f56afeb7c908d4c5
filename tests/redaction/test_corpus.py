import pytest

from tests.redaction.corpus import cases
from tests.support import ran, session, stored_bytes
from waypost.redaction.redactor import Redactor

SEEDS = pytest.mark.parametrize("seed", range(3))


@SEEDS
def test_no_secret_of_the_corpus_is_left(seed):
    secrets = cases("secrets.txt", seed)
    assert [c.line for c in secrets if c.leaks_in("\n".join(c.redacted(Redactor())))] == []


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
