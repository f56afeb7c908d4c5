"""A contradiction or a duplicate holds a person back. The gates that count hold back `auto`."""

import pytest

from tests.support import ran, said, session
from waypost import Kind, ProposedClaim, Quote, RefusedError

FIXED = ran("npm test", "sh: 1: vitest: not found", 127), ran("npm ci"), ran("npm test", "4 passed")
REMARK = "no, leave the emoji out of the log lines"
CLAIM = ProposedClaim("Keep emoji out of log lines.", Kind.PREFERENCE, (Quote(REMARK),))


def unmet(belief):
    return [gate.figure for gate in belief.gates if not gate.passed]


@pytest.fixture
def strict(wp):
    wp.configure("beliefs.min_confidence", 0.99)
    wp.configure("beliefs.min_evidence", 9)


@pytest.mark.usefixtures("strict")
def test_a_person_promotes_a_fix_that_was_seen_once(wp):
    wp.record(session("a", *FIXED))
    (fix,) = wp.beliefs.list()
    assert ("1 session (auto needs 2)" in unmet(fix), fix.failed_gates) == (True, ())
    wp.beliefs.promote(fix.ref)
    assert fix.claim in wp.brief().text


@pytest.mark.usefixtures("strict")
def test_a_verified_claim_and_a_rewording_pass_every_gate_but_wait_for_a_person(wp):
    wp.record(session("a", *FIXED, said(REMARK)))
    wp.beliefs.reword("b1", "Run `npm ci` in a fresh checkout.")
    wp.proposals.propose([CLAIM])
    assert [unmet(belief) for belief in wp.beliefs.list()] == [[], []]
    assert wp.beliefs.due_by_policy() == []
    wp.beliefs.promote(["b1", "b2"])
    assert wp.beliefs.list() == []


def test_a_verified_claim_is_still_held_back_by_a_rule_that_says_otherwise(wp):
    wp.record(session("a", said("no, use pnpm for it")))
    wp.rules.add("Use npm.")
    wp.proposals.propose([ProposedClaim("Use pnpm.", Kind.PREFERENCE, (Quote("use pnpm for it"),))])
    with pytest.raises(RefusedError, match=r"contradicts r1.*--force"):
        wp.beliefs.promote("b1")


def test_auto_waits_for_a_second_session_unless_it_was_put_as_a_rule(wp):
    wp.record(session("a", said("Use uv, not pip."), said("Never push to main.")))
    assert [belief.ref for belief in wp.beliefs.due_by_policy()] == ["b2"]
    wp.record(session("b", said("Use uv, not pip."), day=1))
    assert len(wp.beliefs.due_by_policy()) == 2
    wp.configure("beliefs.min_sessions", 3)
    assert [belief.ref for belief in wp.beliefs.due_by_policy()] == ["b2"]
